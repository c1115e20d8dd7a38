package envspark.packer.solve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.packer.cache.Cache;
import envspark.packer.model.Additions;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.MatchSpecs;
import envspark.packer.model.Platforms;
import envspark.packer.model.PythonRange;
import envspark.packer.model.Spec;
import envspark.packer.support.Folders;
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
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.mockito.MockedConstruction;
import org.mockito.Mockito;

class CommonVersionsTest {
  private static final String NODES = "linux-ppc64le";

  /** Each channel's versions of "numpy" and of "lib", which it needs. */
  private final Map<String, List<Integer>> offered = new HashMap<>();

  private int solves;

  private List<CondaPackage> solve(Collection<String> pins, String platform) {
    solves++;
    List<CondaPackage> rows = new ArrayList<>();
    for (String name : List.of("numpy", "lib")) {
      int version =
          offered.get(platform + " " + name).stream()
              .filter(
                  each ->
                      pins.stream()
                          .filter(pin -> pin.startsWith(name))
                          .allMatch(
                              pin ->
                                  MatchSpecs.allows(pin.substring(name.length()), each.toString())))
              .max(Integer::compare)
              .orElseThrow(() -> new UnsolvableException("no such " + name));
      rows.add(
          CondaPackage.of(
                  "https://example.org/" + platform + "/" + name + "-" + version + "-0.conda", "")
              .orElseThrow());
    }
    return rows;
  }

  private Resolution resolve(Path folder) throws Exception {
    Spec spec = Spec.in(folder).dependencies(List.of("numpy")).build();
    Tools tools =
        new Tools(
            Map.of("ENVSPARK_CONDA", "/bin/sh"),
            Cache.open(Map.of("ENVSPARK_CACHE_DIR", folder.resolve("cache").toString())),
            mock(Tools.Helpers.class));
    try (MockedConstruction<Solver> unused =
        Mockito.mockConstruction(
            Solver.class,
            (solver, context) ->
                when(solver.solve(any(), any(), any(), any(), any(), any()))
                    .thenAnswer(call -> solve(call.getArgument(2), call.getArgument(3))))) {
      return CommonVersions.resolve(
          tools,
          spec,
          spec,
          SolveOptions.of(
              NODES,
              "",
              PythonRange.ANY,
              Optional.empty(),
              "",
              SolveOptions.StaleLock.EXTEND,
              false,
              Additions.NONE,
              Optional.empty()),
          Progress.NONE);
    }
  }

  @Property(seed = "19", tries = 25)
  void bothGetTheNewestVersionThatBothHaveAndTheNextStartSolvesNothing(@ForAll Random random)
      throws Exception {
    for (String platform : List.of(NODES, Platforms.host())) {
      offered.put(platform + " numpy", random.ints(3, 1, 7).boxed().toList());
      offered.put(platform + " lib", List.of(platform.equals(NODES) ? 2 : 1));
    }
    Optional<Integer> common =
        offered.get(NODES + " numpy").stream()
            .filter(offered.get(Platforms.host() + " numpy")::contains)
            .max(Integer::compare);
    Path folder = Files.createTempDirectory("envspark-common");
    try {
      if (common.isEmpty()) {
        assertThatThrownBy(() -> resolve(folder))
            .hasMessageContainingAll("need the same versions", "numpy");
        return;
      }
      Resolution nodes = resolve(folder);

      assertThat(List.of(nodes.lock, nodes.driver().orElseThrow().lock))
          .allMatch(lock -> MatchSpecs.isMet("numpy==" + common.get(), lock));
      assertThat(nodes.notes).singleElement().asString().contains("lib 2 there and 1 here");
      int before = solves;
      assertThat(resolve(folder).lock).isEqualTo(nodes.lock);
      assertThat(solves).isEqualTo(before);
    } finally {
      Folders.delete(folder);
    }
  }
}
