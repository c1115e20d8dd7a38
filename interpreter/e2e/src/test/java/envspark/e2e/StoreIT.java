package envspark.e2e;

import org.junit.jupiter.api.parallel.ResourceLock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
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
import org.apache.commons.io.function.Uncheck;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.junit.jupiter.api.Test;

/** Publishing to HDFS. */
class StoreIT {
/** No other test has this environment, whose applications would keep it from being pruned. */
private static final String SPEC = World.PYTHON_ONLY + "\nvariables: {ONLY: stores}";


  private final Map<String, String> variables = Cluster.shared().variables();
  private final FileSystem hdfs = FileSystem.get(Cluster.shared().hadoop);
  private final org.apache.hadoop.fs.Path store =
      new org.apache.hadoop.fs.Path("/tmp/team-" + UUID.randomUUID());
  private final Path folder = World.folder();

  StoreIT() throws Exception { World.write(folder.resolve("environment.yml"), SPEC);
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

  private String teamsArchive() throws Exception {
    return World.find(
        "(\\w+:/\\S+)#environment", submit("--conf", "spark.envspark.store=" + store));
  }

  @Test
  void anArchiveIsPublishedOnceEvenInARaceAndABadOneIsNeverUsed() throws Exception {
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

    hdfs.setPermission(published[0].getPath(), new FsPermission((short) 0666));
    org.apache.hadoop.fs.Path second =
        new org.apache.hadoop.fs.Path(
            published[0].getPath().toString().replace(".tar.gz", "-1.tar.gz"));
    hdfs.create(second).close();
    assertThat(teamsArchive()).endsWith("-2.tar.gz");
    assertThat(hdfs.getFileStatus(published[0].getPath()).getModificationTime())
        .isEqualTo(published[0].getModificationTime());

    // As from another machine. YARN has not heard of the jobs that these were published for.
    Map<String, String> elsewhere = new HashMap<>(variables);
    elsewhere.put("ENVSPARK_CACHE_DIR", World.folder().toString());
    World.envspark(elsewhere, "cache", "prune", "--store", store).succeeds();
    assertThat(hdfs.exists(published[0].getPath())).as("claimed").isTrue();
    for (FileStatus claim : hdfs.globStatus(new org.apache.hadoop.fs.Path(store, ".claim-*"))) {
      hdfs.setTimes(claim.getPath(), 1, -1);
    }
    World.envspark(elsewhere, "cache", "prune", "--store", store).succeeds();
    assertThat(hdfs.listStatus(store)).as("once the claims are old").isEmpty();

    hdfs.setPermission(store, new FsPermission((short) 0777));
    assertThat(submit("--conf", "spark.envspark.store=" + store))
        .contains("the store cannot be used", "can be written by other users")
        .containsPattern("file:\\S+#environment");
  }

  @Test
  @ResourceLock(Cluster.SPARKS_JARS)
  void theStoreIsPrivateAndPruningSparesWhatRuns() throws Exception {
    String id;
try (Note note = new Note(Zeppelin.shared())) { note.ok("%envspark.session\n" + Cluster.NO_SPARK_ON_NODES + "\nspark.envspark.store " + store); note.ok("%envspark.env\n" + SPEC);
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

    assertThat(submit()).contains("/.envspark/");
    assertThat(
            hdfs.getFileStatus(new org.apache.hadoop.fs.Path(hdfs.getHomeDirectory(), ".envspark"))
                .getPermission())
        .hasToString("rwx------");
  }

  @Test
  void aStoreOverItsLimitLosesItsOldestFilesButNoneThatIsClaimed() throws Exception {
    hdfs.mkdirs(store, new FsPermission((short) 0770));
    List<org.apache.hadoop.fs.Path> files = new ArrayList<>();
    for (int age = 0; age < 3; age++) {
      files.add(
          new org.apache.hadoop.fs.Path(store, Integer.toString(age).repeat(32) + "-1.tar.gz"));
      try (OutputStream out = hdfs.create(files.get(age))) {
        out.write(new byte[1000]);
      }
      hdfs.setTimes(files.get(age), 1000 - age, 1000 - age);
    }
    // A colleague's application, which YARN does not show, has used the oldest for days.
    org.apache.hadoop.fs.Path claim =
        new org.apache.hadoop.fs.Path(store, ".claim-hidden~" + "2".repeat(32));
    hdfs.create(claim).close();
    hdfs.setTimes(claim, 1, -1);
    hdfs.setOwner(claim, "colleague", null);
    org.apache.hadoop.fs.Path own = new org.apache.hadoop.fs.Path(teamsArchive());
    assertThat(files).allMatch(this::exists);

    submit(
        "--conf",
        "spark.envspark.store=" + store,
        "--conf",
        "spark.envspark.store.maxSize=" + (hdfs.getFileStatus(own).getLen() + 2000));

    assertThat(files).map(this::exists).containsExactly(true, false, true);
    assertThat(exists(own)).isTrue();
  }

  private boolean exists(org.apache.hadoop.fs.Path file) {
    return Uncheck.get(() -> hdfs.exists(file));
  }

  @Test
  void anObjectStoresPermissionsDoNotCount() throws Exception {
    // Like S3A, it has that scheme and says that all can write.
    FileSystem.mkdirs(
        hdfs, new org.apache.hadoop.fs.Path(store, "team"), new FsPermission((short) 0777));

    assertThat(
            submit(
                "--conf",
                    "spark.hadoop.fs.s3a.impl=org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
                "--conf",
                    "spark.hadoop.fs.viewfs.mounttable.bucket.link./data="
                        + hdfs.makeQualified(store),
                "--conf", "spark.envspark.store=s3a://bucket/data/team"))
        .containsPattern("s3a://bucket/data/team/\\S+#environment");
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

  @Test
  void aBaseIsPrunedNoSoonerThanAChangeToIt() throws Exception {
    hdfs.mkdirs(store, new FsPermission((short) 0770));
    List<org.apache.hadoop.fs.Path> files = new ArrayList<>();
    for (String name :
        List.of(
            "0".repeat(32) + "-1",
            "1".repeat(32) + "-1",
            "2".repeat(32) + "-1.on-" + "0".repeat(32))) {
      files.add(new org.apache.hadoop.fs.Path(store, name + ".tar.gz"));
      hdfs.create(files.get(files.size() - 1)).close();
    }
    hdfs.setTimes(files.get(0), 1, 1);
    hdfs.setTimes(files.get(1), 1, 1);
    variables.put("ENVSPARK_CACHE_DIR", World.folder().toString());

    World.envspark(variables, "cache", "prune", "--older-than", "1", "--store", store).succeeds();

    assertThat(files).map(this::exists).containsExactly(true, false, true);
  }
}
