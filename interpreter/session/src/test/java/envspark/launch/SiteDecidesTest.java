package envspark.launch;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockStatic;
import static org.mockito.Mockito.when;

import envspark.launch.application.ApplicationListener;
import envspark.launch.application.Launcher;
import envspark.launch.application.SparkApplication;
import envspark.launch.batch.Submission;
import envspark.launch.process.Payload;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.MockedStatic;
import org.mockito.stubbing.Answer;

/**
 * Compares what a site has set with what reaches its spark-submit, which here only writes that
 * down. A new setting or variable of ours fails these tests until it is listed below. Before you
 * list it, find every other name by which a site can decide the same matter, and have it give way
 * to those.
 */
class SiteDecidesTest {
  /** They lead Spark to the environment, which is what envspark is for. */
  private static final String REPLACED =
      "spark\\.(master|submit\\.deployMode|yarn\\.isPython|pyspark\\.(driver\\.)?python|r\\.(driver\\.|shell\\.)?command"
          + "|(executorEnv|yarn\\.appMasterEnv)\\.(PYSPARK_PYTHON|ENVSPARK_\\w+))"
          + "|PYTHON(PATH|HOME)|PYSPARK_(DRIVER_)?PYTHON|ENVSPARK_\\w+";

  /** The site's value stays, alone or as a part of ours. */
  private static final Set<String> GIVING_WAY =
      Set.of(
          "spark.app.name",
          "spark.authenticate",
          "spark.driver.defaultJavaOptions",
          "spark.driver.extraClassPath",
          "spark.executor.defaultJavaOptions",
          "spark.executorEnv.BASH_ENV",
          "spark.executorEnv.LC_CTYPE",
          "spark.extraListeners",
          "spark.python.daemon.module",
          "spark.rdd.compress",
          "spark.scheduler.minRegisteredResourcesRatio",
          "spark.serializer.objectStreamReset",
          "spark.sql.artifact.isolation.enabled",
          "spark.sql.catalogImplementation",
          "spark.yarn.am.extraJavaOptions",
          "spark.yarn.appMasterEnv.LC_CTYPE",
          "spark.yarn.clientLaunchMonitorInterval",
          "spark.yarn.dist.archives",
          "spark.yarn.dist.pyFiles",
          "spark.yarn.scheduler.initial-allocation.interval",
          "spark.yarn.tags",
          "BASH_ENV",
          "SPARK_LAUNCHER_OPTS",
          "SPARK_SUBMIT_OPTS");

  private static final String RECORD =
      """
      #!/bin/bash
      while [ $# -gt 0 ] && [ "$1" != --properties-file ]; do shift; done
      [ $# -gt 0 ] || exit 0
      cp "$2" "$HOME/settings" && env -0 > "$HOME/draft" && mv "$HOME/draft" "$HOME/variables"
      """;

  @TempDir Path folder;
  private final Map<String, String> host = new HashMap<>();

  @BeforeEach
  void installSpark() throws IOException {
    write("spark/jars/spark-core_2.13-4.1.2.jar", "");
    write("spark/bin/spark-submit", RECORD);
    write("spark/bin/spark-shell", RECORD);
    host.putAll(
        Map.of(
            "PATH", "/usr/bin:/bin",
            "HOME", folder.toString(),
            "JAVA_HOME", System.getProperty("java.home"),
            "SPARK_HOME", folder.resolve("spark").toString(),
            "HADOOP_CONF_DIR", folder.toString(),
            "ENVSPARK_FIND_SPARK", "false",
            "ENVSPARK_CACHE_DIR", folder.resolve("cache").toString()));
  }

  private void write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    assertThat(Files.writeString(file, text).toFile().setExecutable(true)).isTrue();
  }

  /**
   * The settings and variables that reach Spark on a site with these, for a program or a notebook.
   */
  private Map<String, String> launch(String program, Map<String, String> sites) throws Exception {
    Map<String, String> variables = new HashMap<>(host);
    StringBuilder defaults = new StringBuilder("spark.envspark.store off\n");
    sites.forEach(
        (name, value) -> {
          if (name.startsWith("spark.")) {
            defaults.append(name).append(' ').append(value).append('\n');
          } else {
            variables.put(name, value);
          }
        });
    write("spark/conf/spark-defaults.conf", defaults.toString());
    Cache cache = Cache.open(variables);
    // The build adds the driver's jar only after the tests.
    Answer<?> withoutTheJar =
        call -> call.getArgument(0).equals("envspark-driver.jar") ? folder : call.callRealMethod();
    try (Site site = Site.installed(variables, cache).orElseThrow();
        MockedStatic<Payload> unused = mockStatic(Payload.class, withoutTheJar)) {
      if (program.equals("notebook")) {
        launchNotebook(site, variables);
      } else {
        launchJob(program, site, cache);
      }
    }
    Map<String, String> reached = new TreeMap<>(SparkSettings.load(folder.resolve("settings")));
    for (String entry : Files.readString(folder.resolve("variables")).split("\0", 0)) {
      reached.put(entry.split("=", 2)[0], entry.split("=", 2)[1]);
    }
    Files.delete(folder.resolve("variables"));
    // An inherited variable is no doing of ours: Spark's launcher passes on all of this JVM's.
    reached.entrySet().removeAll(System.getenv().entrySet());
    reached.keySet().removeAll(host.keySet());
    reached.keySet().removeAll(Set.of("_", "PWD", "OLDPWD", "SHLVL", "spark.envspark.store"));
    return reached;
  }

  private void launchNotebook(Site site, Map<String, String> variables) throws Exception {
    Launcher launcher = new Launcher("note", folder, Map.of(), "", mock(ApplicationListener.class));
    try (SparkApplication application =
        launcher.launchEarly(site, Cache.open(variables)).orElseThrow()) {
      while (application.driver().isAlive()) {
        Thread.sleep(10);
      }
    }
  }

  private void launchJob(String program, Site site, Cache cache) throws Exception {
    Workspace workspace = mock(Workspace.class, RETURNS_DEEP_STUBS);
    when(workspace.site()).thenReturn(site);
    when(workspace.spark()).thenReturn(site.spark);
    when(workspace.record()).thenReturn(List.of());
    when(workspace.environments().cache()).thenReturn(cache);
    when(workspace.environment().prefix()).thenReturn(folder);
    when(workspace.environment().forNodes().archives(any())).thenReturn(List.of(folder));
    when(workspace.settings(any())).thenReturn(site.settings(Map.of()));
    when(workspace.variablesWithCode(any())).thenReturn(site.variables());
    Submission.prepare(workspace, new SubmitArguments(List.of(), Map.of()), program, Progress.NONE)
        .run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"notebook", "spark-submit", "spark-shell"})
  void allThatWeSetIsListedAndKeepsTheSitesValue(String program) throws Exception {
    Map<String, String> ours = launch(program, Map.of());
    ours.keySet().removeIf(name -> name.matches(REPLACED));
    assertThat(ours.keySet()).contains("spark.yarn.am.extraJavaOptions").isSubsetOf(GIVING_WAY);

    Map<String, String> sites = new TreeMap<>();
    ours.keySet().forEach(name -> sites.put(name, "site_" + sites.size() + "_"));
    Map<String, String> reached = launch(program, sites);

    sites.forEach(
        (name, value) -> {
          if (name.matches(".*(BASH_ENV|\\.module)")) { // Ours runs the site's.
            assertThat(reached).as(name).containsValue(value);
          } else if (name.matches(".*(Options|_OPTS)")) { // The last option wins.
            assertThat(reached.get(name)).as(name).endsWith(value);
          } else {
            assertThat(reached.get(name)).as(name).matches(value + "([,:].*)?");
          }
        });
  }

  @Test
  void noJvmOptionOfOursStaysWhereTheSiteGivesItByAVariable() throws Exception {
    Map<String, String> ours = launch("notebook", Map.of());
    ours.keySet().removeIf(name -> !name.matches(".*(Options|_OPTS)"));
    String all = String.join(" ", ours.values());
    assertThat(all).contains("TieredStopAtLevel", "java.io.tmpdir");

    Map<String, String> reached =
        launch(
            "notebook",
            Map.of(
                "JAVA_TOOL_OPTIONS", all,
                "spark.executorEnv.JAVA_TOOL_OPTIONS", all,
                "spark.yarn.appMasterEnv.JAVA_TOOL_OPTIONS", all));

    assertThat(
            ours.keySet().stream().map(name -> reached.getOrDefault(name, "")).collect(joining()))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "JAVA_TOOL_OPTIONS, -XX:+UseG1GC, UseSerialGC",
    "JDK_JAVA_OPTIONS, -Xshare:off, ENVSPARK_CLASSES",
    "SPARK_SUBMIT_OPTS, -XX:-TieredCompilation, spark.driver.defaultJavaOptions",
    "spark.executor.extraJavaOptions, -XX:CompileThresholdScaling=0.5, spark.executor.defaultJavaOptions",
    "spark.yarn.am.defaultJavaOptions, -XX:TieredStopAtLevel=4, spark.yarn.am.extraJavaOptions",
    "spark.executorEnv.LANG, ja_JP.eucJP, spark.executorEnv.LC_CTYPE",
    "SPARK_EXECUTOR_CORES, 4, minRegisteredResourcesRatio",
    "spark.dynamicAllocation.enabled, TRUE, minRegisteredResourcesRatio",
    "spark.scheduler.maxRegisteredResourcesWaitingTime, 5m, minRegisteredResourcesRatio"
  })
  void aDefaultGivesWayToAnotherNameForItsMatter(String name, String value, String ours)
      throws Exception {
    assertThat(launch("notebook", Map.of()).toString()).contains(ours);
    assertThat(launch("notebook", Map.of(name, value)).toString()).doesNotContain(ours);
  }

  @Test
  void aJobWaitsForItsExecutorsSinceItsCodeMayAskForMore() throws Exception {
    assertThat(launch("spark-submit", Map.of()))
        .doesNotContainKey("spark.scheduler.minRegisteredResourcesRatio");
  }

  @Test
  void localModeIsOnLoopbackUnlessAnAddressIsChosen() {
    String key = "spark.driver.bindAddress";
    assertThat(new SparkSettings(Map.of(), Map.of(), Map.of()).get(key)).isEqualTo("127.0.0.1");
    assertThat(new SparkSettings(Map.of("spark.driver.host", "edge"), Map.of(), Map.of()).get(key))
        .isEmpty();
    assertThat(
            new SparkSettings(Map.of(), Map.of(), Map.of("SPARK_LOCAL_IP", "192.0.2.1")).get(key))
        .isEmpty();
  }

  @Test
  void aJvmThatOnlyTalksToHadoopGetsTheSitesOptionsToo() {
    Map<String, String> site =
        Map.of(
            "spark.driver.defaultJavaOptions", "-Da=1", "spark.driver.extraJavaOptions", "-Db=1");

    assertThat(new SparkSettings(site, Map.of(), Map.of()).forUtility().asMap())
        .containsAllEntriesOf(site);
  }

  /** The driver and the workers set things too, where the tests above do not see it. */
  @Test
  void noSourceNamesASettingOfHadoopsAsOneOfSparks() throws IOException {
    Pattern named = Pattern.compile("[\"']spark\\.hadoop\\.(?!hive\\.|javax\\.jdo)\\w");
    for (String module : List.of("session", "driver")) {
      try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main"))) {
        for (Path file :
            files.filter(path -> path.toString().matches(".*\\.(java|py|R)")).toList()) {
          assertThat(Files.readString(file)).as(file.toString()).doesNotContainPattern(named);
        }
      }
    }
  }
}
