package envspark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Where spark-submit works, envspark works, with nothing to set. */
@Order(2)
class SiteIT {
  private static final String SPEC = "channels: [conda-forge]\ndependencies: [python, gawk]";
  private static final String ENV = "%envspark.env\n" + SPEC;

  /** Keeps the executors busy with tasks that fail if their packages change under them. */
  private static final String WATCH =
      """
      %envspark
      import concurrent.futures, os, sys, threading, time
      def look():
          names = os.listdir(sys.prefix + '/conda-meta')
          paths = {'six': '/lib/python3.13/site-packages/six.py', 'gawk': '/bin/gawk', 'make': '/bin/make'}
          return tuple((any(record.startswith(name + '-') for record in names), os.path.exists(sys.prefix + path)) for name, path in paths.items())
      def watch(_):
          seen, end = set(), time.time() + 1.5
          while time.time() < end: seen.add(look()); time.sleep(0.01)
          assert len(seen) == 1 and all(recorded == there for recorded, there in look()), seen
          return ''.join(str(int(there)) for _, there in seen.pop())
      def job(): return set(sc.range(4, numSlices=4).map(watch).collect())
      over = threading.Event()
      def load():
          seen = set()
          while not over.is_set(): seen |= job()
          return seen
      def replace_one():
          scala = sc._jsc.sc()
          scala.killAndReplaceExecutor(scala.getExecutorIds().head())
      print(job())
      background = concurrent.futures.ThreadPoolExecutor().submit(load)
      """;

  private static RealSite site;

  @BeforeAll
  static void start() throws Exception {
    site = new RealSite();
  }

  @AfterAll
  static void stop() throws Exception {
    if (site != null) {
      site.close();
    }
  }

  @Test
  void theDoctorPassesAndTellsAUserWithoutAHomeWhatToDo() throws Exception {
    assertThat(site.run("alice", "envspark doctor").succeeds().out())
        .contains(
            "3.5.5 in /srv/spark",
            "/srv/etc/hadoop",
            "2 running node",
            "hdfs://master:8020/user/alice/.envspark")
        .containsPattern("ok +executors +fit the driver: architecture \\w+, glibc 2");
    assertThat(site.run("bob", "envspark doctor").failsWith("problem").out())
        .contains("You have no home folder on HDFS");
  }

  @Test
  void aNotebookRunsOnTheNodesAndNoTaskSeesHalfOfAChangeWhileExecutorsComeAndGo() throws Exception {
    site.give(
        "jaas.conf",
        "Client { com.sun.security.auth.module.UnixLoginModule required; };".getBytes(UTF_8));
    Run run =
        site.note(
                "%envspark.session\nspark.driver.extraJavaOptions -Djava.security.auth.login.config=jaas.conf\nspark.dynamicAllocation.minExecutors 2\nspark.task.maxFailures 1",
                ENV,
                """
        %envspark
        import getpass, os, socket, sys, urllib.request
        prefix = sys.prefix
        def on_nodes(f):
            return sorted(set(sc.range(8, numSlices=8).map(lambda _: f()).collect()))
        print(sys.version_info[1], *on_nodes(lambda: (socket.gethostname()[:4], os.getuid(), os.path.exists(prefix), os.access(os.environ['HOME'], os.W_OK))))
        print(sc.range(100, numSlices=4).map(lambda n: (n % 2, n)).reduceByKey(max).sortByKey().collect())
        print(len(sc._jvm.javax.security.auth.login.Configuration.getConfiguration().getAppConfigurationEntry('Client')))
        page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sc.uiWebUrl + '/jobs/job/?id=0')
        print(page.url.startswith('http://master:8088/proxy/'), b'Details for Job 0' in page.read())
        """,
                WATCH,
                "%envspark\n%conda install six\nprint(job())",
                """
        %envspark
        def added():
            import six
            return six.PY3, os.stat(os.__file__).st_nlink > 1, os.path.exists('conda-meta') or os.path.exists('lib')
        print(*on_nodes(added))
        replace_one()
        """,
                "%envspark\n%conda remove gawk\nprint(job())",
                "%envspark\n%conda install make\nreplace_one()\n%conda remove six\nprint(job())",
                "%envspark\nover.set()\nprint(len(background.result()) > 2, job())")
            .succeeds();

    assertThat(run.out())
        .isEqualTo(
            """
            13 ('node', 2001, False, True)
            [(0, 98), (1, 99)]
            1
            True True
            {'010'}
            {'110'}
            (True, True, False)
            {'100'}
            {'001'}
            True {'001'}
            """);
    assertThat(run.err())
        .containsPattern("\\| yarn \\| application_\\w+ \\| Spark 3.5.5 in /srv/spark\n")
        .containsOnlyOnce("| yarn | application_")
        .doesNotContain("cannot be used");
  }

  @Test
  void hiveAndIcebergTablesAreReadAfterARestartAndRRunsOnTheNodes() throws Exception {
    String artifact = "iceberg-spark-runtime-3.5_2.12";
    String stem = ".m2/repository/org/apache/iceberg/" + artifact + "/1/" + artifact + "-1";
    site.give(stem + ".jar", Files.readAllBytes(RealSite.JARS.resolve(artifact + ".jar")));
    site.give(
        stem + ".pom",
        ("<project><groupId>org.apache.iceberg</groupId><artifactId>"
                + artifact
                + "</artifactId><version>1</version></project>")
            .getBytes(UTF_8));

    Run run =
        site.note(
            """
        %%envspark.session
        spark.jars.packages org.apache.iceberg:%s:1
        spark.sql.extensions org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
        spark.sql.catalog.lake org.apache.iceberg.spark.SparkCatalog
        spark.sql.catalog.lake.type hadoop
        spark.sql.catalog.lake.warehouse hdfs:///user/alice/lake
        """
                .formatted(artifact),
            "%envspark.env(slim=true)\nchannels: [conda-forge]\ndependencies: [python, r-base=4.5, r-sparkr]",
            "%envspark.sql\ncreate table towns stored as orc as select 'Graz' name",
            "%envspark\nspark.range(3).writeTo('lake.db.numbers').create()",
            "%envspark.sql\nupdate lake.db.numbers set id = 10 where id = 2",
            "%envspark.session\nrestart",
            "%envspark.sql\nselect sum(id) total from lake.db.numbers",
            "%envspark\nspark.table('towns').first().name, spark.table('towns').inputFiles()[0].rpartition('/')[0]",
            "%envspark.sql\nselect name from towns",
            "%envspark.r\ncat(dapplyCollect(tableToDF('towns'), function(rows) data.frame(x = paste(toupper(rows$name), Sys.info()[['user']])))$x)");
    assertThat(run.succeeds().out().strip())
        .endsWith(
            "total\n11\n('Graz', 'hdfs://master:8020/tmp/warehouse/towns')\nname\nGraz\nGRAZ hadoop");
    assertThat(site.run("alice", "ls").out())
        .as("the site's metastore has it")
        .contains("note.zpln")
        .doesNotContain("metastore_db");
  }

  @Test
  void aJobRunsInClusterModeAndTheShellInClientMode() throws Exception {
    site.give("environment.yml", SPEC.getBytes(UTF_8));
    site.give(
        "job.py",
        """
        import os, socket, sys
        from pyspark import SparkContext
        def facts(n):
            print('said by the driver' if n is None else 'said by a task')
            return socket.gethostname()[:4], '/environment/' in sys.executable, os.path.isdir('sites'), os.path.isdir('mine')
        assert facts(None) == SparkContext().range(1).map(facts).first() == ('node', True, True, True)
        """
            .getBytes(UTF_8));

    Run job =
        site.run(
                "alice",
                "envspark submit --env environment.yml --archives /srv/hadoop/jaxb-api.jar#mine job.py")
            .succeeds();
    assertThat(
            site.run(
                    "alice",
                    "echo \"print(sc.range(1).map(lambda _: __import__('sys').executable).first())\" | PYSPARK_DRIVER_PYTHON_OPTS=-i envspark shell --env environment.yml")
                .succeeds()
                .out())
        .containsPattern("/container_\\w+/(\\./)?environment/bin/python");
    String logs =
        site.run("alice", "envspark logs " + World.find("application_\\w+", job.err()))
            .succeeds()
            .out();
    assertThat(logs)
        .as("from the nodes, since this site aggregates none")
        .contains("said by the driver", "said by a task");
  }
}
