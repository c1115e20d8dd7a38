package envspark.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;
import static org.mockito.Mockito.withSettings;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.Site;
import envspark.launch.SparkHome;
import envspark.launch.SparkSettings;
import envspark.launch.application.SparkApplication;
import envspark.launch.protocol.Client;
import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Code;
import envspark.launch.workspace.Contents;
import envspark.launch.workspace.Workspace;
import envspark.packer.Environment;
import envspark.packer.model.Additions;
import envspark.packer.model.Change;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.api.Output;
import envspark.session.engine.Processes;
import envspark.session.settings.Settings;
import envspark.session.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A real session with mocks where it would start processes. An env cell's body lists packages, as
 * in {@code a=1 b=2}. A Python cell's is {@code spark [KEY VALUE]}, {@code install PACKAGE}, {@code
 * die}, or anything else. Python has always loaded the package a.
 */
final class FakeNotebook implements AutoCloseable {
  final Session session;
  final List<FakeApplication> applications = new CopyOnWriteArrayList<>();

  /** The packages of each environment that was recorded in the lock file, the latest last. */
  final List<String> recorded = new ArrayList<>();

  /** How many holders the environments have, and how many workers are not closed. */
  final AtomicInteger open = new AtomicInteger();

  /** What Zeppelin would give as the note; null for other hosts. */
  List<Cell> note;

  List<String> deleted = List.of();
  int workersStarted;
  int siteProbes;

  /** The version of the project's code on disk. */
  int code;

  Optional<String> untestedNotice = Optional.empty();

  /** The capabilities that Spark lacks. */
  Set<String> lacking = Set.of();

  /** Whether applications stay in their start until a cell waits for them. */
  boolean startsSlowly;

  /** The packages that the last Python cell ran with. */
  String packages = "";

  /** The code that workers were given to run, the latest last. */
  final List<String> ran = new ArrayList<>();

  FakeNotebook() throws Exception {
    Processes processes = mock(Processes.class, withSettings().stubOnly());
    when(processes.isForPython(any())).thenReturn(true);
    when(processes.lockWithoutAdditions(any(), any())).thenReturn("");
    when(processes.adviseOnSettings(any(), any()))
        .thenAnswer(
            call ->
                call.<Set<String>>getArgument(1).stream()
                    .filter(key -> key.contains("memroy"))
                    .map(key -> key + " is misspelt")
                    .toList());
    when(processes.folder()).thenReturn(Path.of(""));
    when(processes.open(any(), any(), any(), any(), any()))
        .thenAnswer(call -> workspace(call.getArgument(0), call.getArgument(1)));
    when(processes.launchEarly(any(), any()))
        .thenAnswer(call -> Optional.of(application(call.getArgument(1))));
    when(processes.findSite())
        .thenAnswer(
            call -> {
              siteProbes++;
              return Optional.empty();
            });
    when(processes.launch(any(), any())).thenAnswer(call -> application(call.getArgument(1)));
    when(processes.start(any(), any(), any())).thenAnswer(call -> worker());
    session =
        new Session(
            Host.builder(Host.Kind.ZEPPELIN, "test", Path.of("")).build(),
            (context, onUnattended) -> processes);
  }

  private SparkApplication application(Settings settings) throws Exception {
    applications.add(new FakeApplication(settings.spark(), lacking, startsSlowly));
    return application().mock;
  }

  /** The last that was launched. */
  FakeApplication application() {
    return applications.get(applications.size() - 1);
  }

  private Workspace workspace(Cell cell, Additions additions) throws Exception {
    Map<String, String> versions = new TreeMap<>();
    String listed =
        cell.options().containsKey("file")
            ? Files.readString(Path.of(cell.options().get("file")))
            : cell.body();
    Stream.concat(Arrays.stream(listed.split(" ")), additions.conda().stream())
        .forEach(line -> versions.put(Spec.packageName(line), line));
    versions
        .keySet()
        .removeIf(
            name ->
                additions.removed().contains(name)
                    && additions.conda().stream().noneMatch(line -> line.startsWith(name))
                    && !name.equals("needed"));
    if (versions.containsKey("typo")) {
      throw new EnvsparkException("typo cannot be solved.");
    }
    String text = String.join(" ", versions.values());
    Lock lock =
        Lock.of(
            "linux-64",
            versions.values().stream()
                .map(
                    line ->
                        CondaPackage.of(
                                "https://example.org/noarch/" + line.replace('=', '-') + "-0.conda",
                                "")
                            .orElseThrow())
                .toList(),
            List.of(),
            Map.of());
    Environment environment = mock(Environment.class, withSettings().stubOnly());
    when(environment.prefix()).thenReturn(Path.of("/nonexistent"));
    when(environment.filesOf(any()))
        .thenAnswer(call -> List.of(call.<Change>getArgument(0).name()));
    when(environment.hash()).thenReturn(lock.hash());
    when(environment.packages()).thenReturn(new TreeMap<>(versions));
    return workspace(environment, lock, text);
  }

  private Workspace workspace(Environment environment, Lock lock, String text) throws Exception {
    int version = code;
    Workspace workspace = mock(Workspace.class, withSettings().stubOnly());
    Site site = mock(Site.class, withSettings().stubOnly());
    SparkHome spark = mock(SparkHome.class, withSettings().stubOnly());
    when(spark.untestedNotice()).thenAnswer(call -> untestedNotice);
    when(workspace.spark()).thenReturn(spark);
    when(workspace.site()).thenReturn(site);
    when(workspace.withEditedCode(any())).thenAnswer(call -> workspace(environment, lock, text));
    when(workspace.environment()).thenReturn(environment);
    when(workspace.describe()).thenReturn("environment " + text);
    when(workspace.contents())
        .thenReturn(
            Contents.of(
                text,
                Optional.of(lock),
                false,
                text.contains("r-base"),
                "4",
                List.of("code " + version),
                Set.of()));
    when(workspace.forWorkers()).thenReturn(new ToWorker.Environment(text, "", Map.of()));
    Code files = mock(Code.class, withSettings().stubOnly());
    when(files.isEdited()).thenAnswer(call -> code != version);
    when(workspace.code()).thenReturn(files);
    when(workspace.settings(any()))
        .thenAnswer(
            call ->
                new SparkSettings(Map.of("spark.master", "yarn"), call.getArgument(0), Map.of()));
    when(workspace.record())
        .thenAnswer(
            call -> {
              recorded.add(text);
              return List.of();
            });
    when(workspace.retain())
        .thenAnswer(
            call -> {
              open.incrementAndGet();
              return workspace;
            });
    when(workspace.reopen(any())).thenAnswer(call -> workspace(environment, lock, text));
    doAnswer(call -> open.decrementAndGet()).when(workspace).close();
    return workspace.retain();
  }

  private Worker worker() throws Exception {
    workersStarted++;
    open.incrementAndGet();
    AtomicBoolean alive = new AtomicBoolean(true);
    Worker worker = mock(Worker.class, withSettings().stubOnly());
    when(worker.loadedFiles()).thenReturn(Optional.of(List.of("/nonexistent/a")));
    when(worker.isAlive()).thenAnswer(call -> alive.get());
    when(worker.execute(any(), any()))
        .thenAnswer(
            call ->
                call.getArgument(0) instanceof ToWorker.Execute cell
                    ? execute(cell, call.getArgument(1), alive)
                    : Json.object().put("status", "ok"));
    doAnswer(call -> open.decrementAndGet()).when(worker).close();
    return worker;
  }

  private JsonNode execute(ToWorker.Execute request, Worker.Requests requests, AtomicBoolean alive)
      throws Exception {
    packages = request.environment.prefix;
    ran.add(request.code);
    String[] words = request.code.split(" ", -1);
    switch (words[0]) {
      case "spark" ->
          requests.answer(
              new FromWorker.NeedSpark(
                  Client.PYSPARK, words.length > 1 ? Map.of(words[1], words[2]) : Map.of(), true));
      case "install", "remove" ->
          packages =
              ((ToWorker.Environment)
                      requests.answer(
                          new FromWorker.Install(
                              "conda", words[0].equals("remove"), List.of(words[1]), "/")))
                  .prefix;
      case "die" -> {
        alive.set(false);
        requests.cancelSpark(() -> {});
        throw new EnvsparkException("The Python process was killed.");
      }
      default -> {}
    }
    return Json.object().put("status", "ok");
  }

  static Cell env(String packages) {
    return Cell.of(Cell.Kind.ENV, Map.of(), packages).withId("env");
  }

  static Cell settings(String id, String text) {
    return Cell.of(Cell.Kind.SESSION, Map.of(), text).withId(id);
  }

  static Cell python(String code) {
    return Cell.of(Cell.Kind.PYSPARK, Map.of(), code).withId("python");
  }

  Output output() {
    return new RecordedOutput() {
      @Override
      public Optional<List<Cell>> notebook() {
        return Optional.ofNullable(note);
      }

      @Override
      public List<String> deletedCells() {
        return deleted;
      }
    };
  }

  /** Runs cells that must succeed, and returns what the last one shows. */
  String ok(Cell... cells) {
    String shown = "";
    for (Cell cell : cells) {
      Output output = output();
      assertThat(session.run(cell, output)).as("%s", output).isTrue();
      shown = output.toString();
    }
    return shown;
  }

  String fails(Cell cell) {
    Output output = output();
    assertThat(session.run(cell, output)).as("%s", output).isFalse();
    return output.toString();
  }

  /** Also checks that nothing is left open. */
  @Override
  public void close() throws IOException {
    session.close();
    assertThat(open).hasValue(0);
    assertThat(applications).allMatch(application -> application.closed);
  }
}
