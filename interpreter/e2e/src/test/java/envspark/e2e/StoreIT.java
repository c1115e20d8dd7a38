package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Publishing to HDFS. */
class StoreIT {
  /** No other test has this environment, whose applications would keep it from being pruned. */
  private static final String SPEC = World.PYTHON_ONLY + "\nvariables: {ONLY: stores}";

  private final Map<String, String> variables = Cluster.shared().variables();
  private final FileSystem hdfs = FileSystem.get(Cluster.shared().hadoop);
  private final org.apache.hadoop.fs.Path store =
      new org.apache.hadoop.fs.Path("/tmp/team-" + UUID.randomUUID());
  private final Path folder = World.folder();

  StoreIT() throws Exception {
    World.write(folder.resolve("environment.yml"), SPEC);
  }

  /** Publishes, and then has spark-submit show its settings and fail on a job that is not there. */
  private String submit(Object... options) throws Exception {
    List<Object> line =
        new ArrayList<>(
            List.of(
                "submit",
                "--env",
                folder.resolve("environment.yml"),
                "--verbose",
                "--class",
                "None"));
    line.addAll(List.of(options));
    line.add(folder.resolve("none.jar"));
    Run run = World.envspark(variables, line.toArray());
    return run.out() + run.err();
  }

  private String teamsArchive(Object... more) throws Exception {
    Object[] options =
        Stream.concat(Stream.of("--conf", "spark.envspark.store=" + store), Arrays.stream(more))
            .toArray();
    return World.find("(\\w+:/\\S+)#environment", submit(options));
  }

  @Test
  void anArchiveIsPublishedOnceEvenInARaceAndAnOpenStoreIsNotUsed() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    Set<String> uris = new HashSet<>();
    for (Future<String> uri :
        threads.invokeAll(Collections.<Callable<String>>nCopies(2, this::teamsArchive))) {
      uris.add(uri.get());
    }
    threads.shutdown();
    FileStatus[] published = hdfs.listStatus(store, file -> !file.getName().startsWith(".claim-"));
    assertThat(published).as("the site has its own jars").hasSize(1);
    assertThat(uris).containsExactly(published[0].getPath().toString());

    hdfs.setPermission(store, new FsPermission((short) 0777));
    assertThat(submit("--conf", "spark.envspark.store=" + store))
        .contains("the store cannot be used", "can be written by other users")
        .containsPattern("file:\\S+#environment");
  }

  @Test
  @ResourceLock(Cluster.SPARKS_JARS)
  void theStoreIsPrivateAndPruningSparesWhatRuns() throws Exception {
    String id;
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok(
          "%envspark.session\n" + Cluster.NO_SPARK_ON_NODES + "\nspark.envspark.store " + store);
      note.ok("%envspark.env\n" + SPEC);
      id = World.find("application_\\w+", note.ok("%envspark\nsc.applicationId"));
      assertThat(note.ok("%envspark\nsc.range(1).count(), sc.getConf().get('spark.yarn.archive')"))
          .contains("(1,", "'hdfs://", store + "/spark-");
      hdfs.create(new org.apache.hadoop.fs.Path(store, "0".repeat(32) + "-0.tar.gz")).close();
      variables.put("ENVSPARK_CACHE_DIR", World.folder().toString());

      World.envspark(variables, "cache", "prune", "--store", store).succeeds();

      assertThat(
              World.envspark(variables, "cache", "list", "--store", store)
                  .succeeds()
                  .out()
                  .lines()
                  .filter(line -> line.startsWith("store")))
          .hasSize(2)
          .allMatch(line -> line.contains("in use"));
    }
    Cluster.shared().awaitEnd(id);
    World.envspark(variables, "cache", "prune", "--store", store).succeeds();
    assertThat(hdfs.listStatus(store, file -> !file.getName().startsWith(".claim-")))
        .as("once the application has ended")
        .isEmpty();

    assertThat(hdfs.getFileStatus(store).getPermission())
        .as("a store that was made")
        .matches(mode -> mode.getOtherAction() == FsAction.NONE);
  }

  @Test
  void oldFilesGoByAgeAndWhenTheStoreIsOverItsLimit() throws Exception {
    hdfs.mkdirs(store, new FsPermission((short) 0770));
    List<org.apache.hadoop.fs.Path> files = new ArrayList<>();
    for (int days : List.of(2, 4)) {
      org.apache.hadoop.fs.Path file =
          new org.apache.hadoop.fs.Path(store, Integer.toString(days).repeat(32) + "-1.tar.gz");
      try (OutputStream out = hdfs.create(file)) {
        out.write(new byte[1000]);
      }
      long time = Instant.now().minus(Duration.ofDays(days)).toEpochMilli();
      hdfs.setTimes(file, time, time);
      files.add(file);
    }
    Map<String, String> elsewhere = new HashMap<>(variables);
    elsewhere.put("ENVSPARK_CACHE_DIR", World.folder().toString());
    World.envspark(elsewhere, "cache", "prune", "--older-than", "3", "--store", store).succeeds();
    assertThat(files).map(this::exists).containsExactly(true, false);

    String own = teamsArchive("--conf", "spark.envspark.store.maxSize=1000");
    assertThat(exists(files.get(0))).isFalse();
    assertThat(exists(new org.apache.hadoop.fs.Path(own))).isTrue();
  }

  private boolean exists(org.apache.hadoop.fs.Path file) {
    return Uncheck.get(() -> hdfs.exists(file));
  }

  @Test
  void anEnvironmentNearAPublishedOneUploadsOnlyTheDifference() throws Exception {
    try (Registry registry = new Registry().conda("small", "1").conda("small", "2")) {
      variables.put("ENVSPARK_CACHE_DIR", World.folder().toString());
      Path spec = folder.resolve("environment.yml");
      String first =
          registry
              .spec("python=" + World.PYTHON + ", small=1")
              .replace("nodefaults", "conda-forge");
      World.write(spec, first);
      org.apache.hadoop.fs.Path base = new org.apache.hadoop.fs.Path(teamsArchive());
      World.write(spec, first.replace("small=1", "small=2"));
      Path job =
          World.write(
              folder.resolve("job.py"),
              """
        import pyspark, sys
        def version(_): return open(sys.prefix + '/share/small').read()
        assert version(0) == pyspark.SparkContext().range(1).map(version).first() == '2'
        """);

      World.envspark(
              variables,
              "submit",
              "--env",
              spec,
              "--conf",
              "spark.envspark.store=" + store,
              "--deploy-mode",
              "cluster",
              job)
          .succeeds();

      assertThat(hdfs.globStatus(new org.apache.hadoop.fs.Path(store, "*.tar.gz")))
          .filteredOn(file -> !file.getPath().equals(base))
          .singleElement()
          .matches(
              change ->
                  change.getLen() < 5000
                      && change
                          .getPath()
                          .getName()
                          .contains(".on-" + base.getName().substring(0, 32)));
      assertThat(submit("--conf", "spark.envspark.store=" + store + "-other"))
          .as("a store that lacks the base is not given it")
          .contains("#environment")
          .doesNotContain(base.getName());
    }
  }
}
