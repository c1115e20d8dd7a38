package envspark.packer.solve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyList;
import static org.mockito.ArgumentMatchers.anyString;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.packer.cache.Cache;
import envspark.packer.model.Additions;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import envspark.packer.model.PythonRange;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.tool.Tools;
import envspark.packer.tool.UnsolvableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.MockedConstruction;
import org.mockito.Mockito;

/** Which versions a spec gets, with a conda tool that has six, app and picky. */
class ResolverTest {
  @TempDir Path folder;
  private final List<List<String>> solves = new ArrayList<>();
  private Cache cache;
  private MockedConstruction<Solver> solvers;
  private String newestSix = "1.16";
  private RuntimeException outage;

  @BeforeEach
  void start() throws Exception {
    cache = Cache.open(Map.of("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString()));
    solvers =
        Mockito.mockConstruction(
            Solver.class,
            (solver, context) ->
                when(solver.solve(anyList(), anyList(), any(), anyString(), anyString(), any()))
                    .thenAnswer(call -> solve(call.getArgument(1), call.getArgument(2))));
  }

  @AfterEach
  void stop() {
    solvers.close();
  }

  /** picky needs six 1.17. */
  private List<CondaPackage> solve(List<String> dependencies, Collection<String> pins) {
    solves.add(List.copyOf(pins));
    if (outage != null) {
      RuntimeException once = outage;
      outage = null;
      throw once;
    }
    boolean old = pins.contains("six==1.16=0") || dependencies.contains("six<1.17");
    if (old && dependencies.contains("picky")) {
      throw new UnsolvableException("picky needs six 1.17");
    }
    if (dependencies.containsAll(List.of("python=3.14", "python>=3.9,<3.13"))) {
      throw new UnsolvableException("no such python");
    }
    String python = dependencies.contains("python>=3.9,<3.13") ? "3.12.1" : "3.14.0";
    String six = old ? "1.16" : pins.contains("six==1.17=0") ? "1.17" : newestSix;
    return dependencies.stream()
        .map(Spec::packageName)
        .distinct()
        .map(
            name ->
                CondaPackage.of(
                        "https://example.org/noarch/"
                            + name
                            + "-"
                            + (name.equals("six") ? six : name.equals("python") ? python : "1")
                            + "-0.conda",
                        "")
                    .orElseThrow())
        .toList();
  }

  private Resolution resolve(String dependencies, Consumer<Ask> details) throws Exception {
    Ask ask = new Ask();
    details.accept(ask);
    Spec spec =
        Spec.in(folder)
            .dependencies(List.of(dependencies.split(" ")))
            .pythonFile(Optional.ofNullable(ask.pythonFile))
            .notes(ask.notes)
            .build();
    Tools real = new Tools(ask.variables, cache, mock(Tools.Helpers.class));
    return Resolver.resolve(
        real,
        spec,
        SolveOptions.of(
            "linux-64",
            "",
            ask.pythons,
            Optional.ofNullable(ask.lock),
            ask.carried,
            ask.stale,
            ask.update,
            ask.additions,
            Optional.ofNullable(ask.running)),
        Progress.NONE);
  }

  private static final class Ask {
    Path lock;
    Path pythonFile;
    List<String> notes = List.of();
    String carried = "";

    SolveOptions.StaleLock stale = SolveOptions.StaleLock.EXTEND;
    boolean update;
    PythonRange pythons = PythonRange.ANY;
    Map<String, String> variables = new HashMap<>(Map.of("ENVSPARK_CONDA", "/bin/sh"));
    Additions additions = Additions.NONE;
    Resolution running;
  }

  private static Additions conda(String line) {
    return Additions.ofConda(List.of(), List.of(line));
  }

  private static String six(Resolution resolution) {
    return resolution.lock.conda().stream()
        .filter(row -> row.name().equals("six"))
        .findAny()
        .orElseThrow()
        .version();
  }

  /** A lock file at six 1.16, after which 1.17 comes out. */
  private Path oldLock(String dependencies) throws Exception {
    Path lock = folder.resolve("env.lock");
    resolve(dependencies, ask -> ask.lock = lock).record();
    newestSix = "1.17";
    return lock;
  }

  @Test
  void aLockFileWinsOverTheCachesSolveWhenAPackageIsInstalled() throws Exception {
    Path lock = oldLock("six");
    String text = Files.readString(lock);
    assertThat(six(resolve("six app", ask -> {}))).isEqualTo("1.17");
    Resolution added =
        resolve(
            "six",
            ask -> {
              ask.lock = lock;
              ask.additions = conda("app");
            });
    added.record();
    assertThat(six(added)).isEqualTo("1.16");
    assertThat(lock).hasContent(text);
  }

  @Test
  void oneNotebooksVersionsNeverReachAnother() throws Exception {
    Resolution running = resolve("six", ask -> {});
    newestSix = "1.17";
    assertThat(six(resolve("six app", ask -> ask.running = running))).isEqualTo("1.16");
    assertThat(six(resolve("six app", ask -> {}))).isEqualTo("1.17");
    solves.clear();
    assertThat(six(resolve("six app", ask -> ask.running = running))).isEqualTo("1.16");
    assertThat(solves).isEmpty();
  }

  @Test
  void aLockGainsAPackageAndIsWrittenOnlyWhenRecorded() throws Exception {
    Path lock = oldLock("six");
    Resolution larger = resolve("six app", ask -> ask.lock = lock);
    assertThat(lock).content().doesNotContain("app");
    larger.record();
    assertThat(lock).content().contains("app-1", "six-1.16");
  }

  @Test
  void looseningABoundMovesNothing() throws Exception {
    Path lock = oldLock("six<1.17");
    Resolution running = resolve("six<1.17", ask -> {});
    assertThat(six(resolve("six", ask -> ask.lock = lock))).isEqualTo("1.16");
    assertThat(six(resolve("six", ask -> ask.running = running))).isEqualTo("1.16");
  }

  @Test
  void onlyAnUpdateMovesALocksVersionsAndAJobRefusesAnyChange() throws Exception {
    Path lock = oldLock("six");
    assertThatThrownBy(() -> resolve("six picky", ask -> ask.lock = lock))
        .hasMessageContainingAll("would move six 1.16 -> 1.17", "update=true");
    assertThatThrownBy(
            () ->
                resolve(
                    "six app",
                    ask -> {
                      ask.lock = lock;
                      ask.stale = SolveOptions.StaleLock.REFUSE;
                    }))
        .hasMessageContaining("no longer fits");
    assertThat(
            six(
                resolve(
                    "six picky",
                    ask -> {
                      ask.lock = lock;
                      ask.update = true;
                    })))
        .isEqualTo("1.17");
  }

  @Test
  void anUpdateReachesOthersOnlyOnceItIsRecorded() throws Exception {
    resolve("six", ask -> {});
    newestSix = "1.17";
    Resolution update = resolve("six", ask -> ask.update = true);
    assertThat(six(resolve("six", ask -> {}))).isEqualTo("1.16");
    update.record();
    assertThat(six(resolve("six", ask -> {}))).isEqualTo("1.17");
  }

  @Test
  void aConflictFreesOnlyThePackagesThatItNames() throws Exception {
    Resolution running = resolve("six app", ask -> {});
    newestSix = "1.17";
    assertThat(six(resolve("six app picky", ask -> ask.running = running))).isEqualTo("1.17");
    assertThat(solves).contains(List.of("app==1=0"));
  }

  @Test
  void aPassingNetworkErrorMovesNothing() throws Exception {
    Resolution running = resolve("six", ask -> {});
    newestSix = "1.17";
    outage = new EnvsparkException("503");
    assertThatThrownBy(() -> resolve("six app", ask -> ask.running = running)).hasMessage("503");
    outage = new UnsolvableException("six 1.16 does not exist (perhaps a missing channel)");
    assertThat(six(resolve("six app", ask -> ask.running = running))).isEqualTo("1.16");
  }

  @Test
  void aLaterRequestReplacesAnEarlierOne() throws Exception {
    assertThat(conda("six=1").plus(conda("six=2")).conda()).containsExactly("six=2");
  }

  /** The environment after an edit to these {@code dependencies}. */
  private Resolution edit(Resolution running, String dependencies, Additions more)
      throws Exception {
    return resolve(
        dependencies,
        ask -> {
          ask.running = running;
          ask.additions = running.additions().plus(more);
        });
  }

  @Test
  void anEditOverrulesEarlierInstallsOfThePackagesThatItNamesAndNoOthers() throws Exception {
    newestSix = "1.17";
    Resolution running = edit(resolve("six", ask -> {}), "six", conda("six<1.17"));
    running = edit(running, "six", conda("app"));
    running = edit(running, "six other", Additions.NONE);
    assertThat(six(running)).isEqualTo("1.16");

    Resolution edited = edit(running, "six=1.17 other", Additions.NONE);
    assertThat(six(edited)).isEqualTo("1.17");
    assertThat(edited.additions().conda()).containsExactly("app");
    assertThat(six(edit(running, "six=1.17 other", conda("six<1.17"))))
        .as("an install that comes after the edit")
        .isEqualTo("1.16");
  }

  @Test
  void anEditBringsBackAPackageThatWasRemoved() throws Exception {
    Resolution running =
        edit(resolve("six app", ask -> {}), "six app", Additions.removing(List.of("six")));
    assertThat(running.toText()).doesNotContain("six");
    assertThat(edit(running, "six<1.17 app", Additions.NONE).toText()).contains("six-1.16");
  }

  @Test
  void anInstallsChannelComesFirstForThatInstallAlone() {
    Spec spec = Spec.in(folder).channels(List.of("main")).build();
    Additions first = Additions.ofConda(List.of("mine"), List.of("app"));
    assertThat(first.withConda(spec).channels()).containsExactly("mine", "main");
    assertThat(first.plus(conda("six")).withConda(spec).channels()).containsExactly("main", "mine");
  }

  @Test
  void anOpenPythonIsSolvedForTheRangeAndOthersKeepTheirOwnAnswer() throws Exception {
    Consumer<Ask> forSpark34 = ask -> ask.pythons = PythonRange.between("Spark 3.4", 9, 12);
    assertThat(resolve("python six", forSpark34).toText()).contains("python-3.12.1");
    int first = solves.size();
    assertThat(resolve("python six", ask -> {}).toText()).contains("python-3.14.0");
    assertThat(resolve("python six", forSpark34).toText()).contains("python-3.12.1");
    assertThat(solves).as("both came from the cache").hasSize(first);
  }

  @Test
  void aPinnedPythonOutsideTheRangeIsRefusedUnlessTheRangeIsOnlyPreferred() throws Exception {
    PythonRange range = PythonRange.between("Spark 3.4", 9, 12);
    assertThatThrownBy(() -> resolve("python=3.14", ask -> ask.pythons = range))
        .hasMessageContainingAll("has Python 3.14", "Spark 3.4 needs 3.9 to 3.12", "python=3.12");
    assertThat(resolve("python=3.14", ask -> ask.pythons = range.preferred()).toText())
        .contains("python-3.14.0");
    assertThat(resolve("python=3.14 r-base", ask -> ask.pythons = range).toText())
        .contains("python-3.14.0");
  }

  @Test
  void virtualPackagesAreInASolvesKeyButNotInTheLockFiles() throws Exception {
    String plain = resolve("six", ask -> {}).toText();
    assertThat(resolve("six", ask -> ask.variables.put("CONDA_OVERRIDE_CUDA", "12")).toText())
        .isEqualTo(plain);
    assertThat(solves).hasSize(2);
  }

  @Test
  void aHostWithAnotherGlibcSolvesForItself() throws Exception {
    Path getconf = Files.writeString(folder.resolve("getconf"), "#!/bin/sh\necho glibc 2.17");
    assertThat(getconf.toFile().setExecutable(true)).isTrue();
    for (int round = 0; round < 2; round++) {
      resolve("six", ask -> {});
      resolve("six", ask -> ask.variables.put("PATH", folder.toString()));
    }
    assertThat(solves).hasSize(2);
  }

  private Resolution withCarried(String dependencies, String carried) throws Exception {
    return resolve(dependencies, ask -> ask.carried = carried);
  }

  /** As a colleague with an empty cache has it, whose conda tool knows only this channel. */
  private String carriedFromElsewhere(String dependencies) throws Exception {
    String text =
        resolve(dependencies, ask -> {})
            .toCarriedText()
            .replace(".conda", ".conda#" + "0".repeat(64));
    newestSix = "1.17";
    resolve(dependencies, ask -> ask.update = true).record();
    solves.clear();
    return text;
  }

  @Test
  void aCarriedLockWinsOverTheCacheWithNoSolve() throws Exception {
    assertThat(withCarried("six", carriedFromElsewhere("six")).toText()).contains("six-1.16");
    assertThat(solves).isEmpty();
  }

  @Test
  void underAnEditedSpecOrAnotherPlatformItsVersionsAreOnlyPreferred() throws Exception {
    String carried = carriedFromElsewhere("six");
    assertThat(withCarried("six app", carried).takeNotes())
        .singleElement()
        .asString()
        .contains("has been edited");
    assertThat(withCarried("six", carried.replace("linux-64", "linux-ppc64le")).takeNotes())
        .singleElement()
        .asString()
        .contains("for linux-ppc64le");
    assertThat(solves).containsExactly(List.of("six==1.16=0"), List.of("six==1.16"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://evil.example.org/noarch/",
        "https://example.org/other/noarch/",
        "https://example.org/noarch/../other/noarch/",
        "file:///tmp/noarch/"
      })
  void aCarriedLockNamesNoOtherSource(String source) throws Exception {
    String forged = carriedFromElsewhere("six").replace("https://example.org/noarch/", source);
    assertThat(withCarried("six", forged).toText())
        .contains("https://example.org/noarch/six-1.16")
        .doesNotContain(source);
  }

  @Test
  void aCarriedLockGoesBeforeRunningVersionsAndAnEmptyFileAndNamesWhatMoves() throws Exception {
    String carried = carriedFromElsewhere("six");
    Resolution running = resolve("six", ask -> {});
    Path empty = Files.createFile(folder.resolve("empty.lock"));
    Resolution edited =
        resolve(
            "six app",
            ask -> {
              ask.carried = carried;
              ask.running = running;
              ask.lock = empty;
            });
    assertThat(six(edited)).isEqualTo("1.16");
    assertThat(withCarried("six picky", carried).takeNotes())
        .singleElement()
        .asString()
        .contains("six 1.16 -> 1.17")
        .doesNotContain("saved versions");
  }

  @Test
  void aCarriedLockBringsNoPipPackageAndNoVariableOfItsOwn() throws Exception {
    String carried = carriedFromElsewhere("six");
    assertThat(withCarried("six", carried + "# variable LD_PRELOAD=\"x\"\n").lock.variables())
        .isEmpty();
    assertThat(
            withCarried(
                    "six",
                    carried
                        + "# pip x @ https://example.org/x-1.tar.gz#sha256="
                        + "0".repeat(64)
                        + "\n")
                .lock
                .pip())
        .isEmpty();
  }

  @Test
  void aFailureAboutPythonNamesTheFileThatChoseIt() {
    Path file = folder.resolve(".python-version");
    Consumer<Ask> pinned = ask -> ask.pythonFile = file;

    outage = new UnsolvableException("python =3.6.9 * does not exist");
    assertThatThrownBy(() -> resolve("python=3.6.9", pinned))
        .hasMessageContaining("Python comes from " + file);
    PythonRange range = PythonRange.between("Spark 3.4", 9, 12);
    assertThatThrownBy(() -> resolve("python=3.14", pinned.andThen(ask -> ask.pythons = range)))
        .hasMessageContainingAll("Spark 3.4 needs", "Python comes from " + file);
    assertThatThrownBy(() -> resolve("picky six<1.17", pinned)).hasMessage("picky needs six 1.17");
  }

  @Test
  void aFailureRepeatsEachNoteAsOneSentence() {
    List<String> notes = List.of("uv.lock is not used.", "two rows were left out");

    assertThatThrownBy(() -> resolve("picky six<1.17", ask -> ask.notes = notes))
        .hasMessageEndingWith("\nNote: uv.lock is not used.\nNote: two rows were left out.");
  }

  /** Here six stands for pyspark, whose version 1.16 needs an older Python. */
  private static final PythonRange FOR_SIX =
      PythonRange.ofPackage(
          "six",
          version -> version.equals("1.16") ? PythonRange.between("six", 9, 12) : PythonRange.ANY);

  @Test
  void aPackageOfTheEnvironmentMayDecideTheRange() throws Exception {
    Consumer<Ask> forSix = ask -> ask.pythons = FOR_SIX;
    newestSix = "1.17";

    assertThat(resolve("python six<1.17", forSix).toText()).contains("python-3.12.1");
    assertThat(resolve("python six", forSix).toText()).contains("python-3.14.0");
    assertThat(resolve("python", forSix).toText()).contains("python-3.14.0");
    assertThat(resolve("python=3.14 six<1.17", forSix).toText()).contains("python-3.14.0");
    solves.clear();
    assertThat(resolve("python six<1.17", forSix).toText()).contains("python-3.12.1");
    assertThat(solves).as("it came from the cache").isEmpty();
  }

  @Test
  void thatPackageMayBePips() throws Exception {
    Lock conda = resolve("python", ask -> {}).lock;
    Lock lock =
        conda.withPip(List.of(PipPackage.of("six", "https://example.org/six-1.16.tar.gz", "")));

    assertThat(FOR_SIX.fits(lock)).isFalse();
    assertThat(FOR_SIX.dependency(lock)).isEqualTo("python>=3.9,<3.13");
  }
}
