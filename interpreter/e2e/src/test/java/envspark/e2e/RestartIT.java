package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A restart keeps the application, and leaves nothing else. */
class RestartIT {
  private static final String RESTART = "%envspark.session\nrestart";
  private static final String ID = "%envspark\nprint(sc.applicationId)";

  /**
   * What code can set beyond the SQL session. It must look the same after a restart as at first.
   */
  private static final String LOOK =
      """
      %envspark
      jvm, log4j = sc._jvm, sc._jvm.org.apache.logging.log4j
      on_executor = spark.sql("select reflect('java.lang.System', 'getProperty', 'mine') from range(0, 1, 1, 1)").first()[0]
      def file_system(kind):
          settings = jvm.org.apache.hadoop.conf.Configuration(False)
          settings.set('fs.mine.impl', 'org.apache.hadoop.fs.' + kind)
          return jvm.org.apache.hadoop.fs.FileSystem.get(jvm.java.net.URI('mine:///'), settings)
      opened = file_system('LocalFileSystem')
      if 'left_open' not in dir(): opened.close()
      print('look:', opened.getClass().getSimpleName(), jvm.java.util.TimeZone.getDefault().getID(), spark.conf.get('spark.sql.session.timeZone'),
            jvm.java.util.Locale.getDefault().toString(), jvm.System.getProperty('mine'), jvm.System.getProperty('user.name'), on_executor,
            [log4j.LogManager.getLogger(name).getLevel().toString() for name in ('', 'org.example', 'org.apache.parquet')],
            sc._conf.get('spark.mine'), sc._conf.get('spark.app.name'), spark.conf.get('spark.mine', None), sc.getLocalProperty('mine'),
            jvm.org.apache.hadoop.fs.FileSystem.get(sc._jsc.hadoopConfiguration()).getWorkingDirectory().toString(),
            sorted(each.getClass().getSimpleName() for each in sc._jsc.sc().listenerBus().listeners() if 'Streaming' not in each.getClass().getName()))
      """;

  private static final String MEDDLE =
      """
      %envspark
      from pyspark.java_gateway import ensure_callback_server_started
      jvm.java.util.TimeZone.setDefault(jvm.java.util.TimeZone.getTimeZone('Asia/Tehran'))
      jvm.java.util.Locale.setDefault(jvm.java.util.Locale.GERMANY)
      jvm.System.setProperty('mine', 'set')
      jvm.System.clearProperty('user.name')
      spark.sql("select reflect('java.lang.System', 'setProperty', 'mine', 'set') from range(0, 4, 1, 4)").collect()
      sc.setLogLevel('FATAL')
      for name in 'org.example', 'org.apache.parquet':
          log4j.core.config.Configurator.setLevel(name, log4j.Level.OFF)
      sc._conf.set('spark.mine', 'set').set('spark.app.name', 'renamed')
      sc.setLocalProperty('mine', 'set')
      jvm.org.apache.hadoop.fs.FileSystem.get(sc._jsc.hadoopConfiguration()).setWorkingDirectory(jvm.org.apache.hadoop.fs.Path('/tmp'))
      left_open = file_system('RawLocalFileSystem')
      class Listener:
          def __getattr__(self, name): return lambda *event: None
          class Java: implements = ['org.apache.spark.scheduler.SparkListenerInterface']
      class QueryListener(Listener):
          class Java: implements = ['org.apache.spark.sql.util.QueryExecutionListener']
      ensure_callback_server_started(sc._gateway)
      sc._jsc.sc().addSparkListener(Listener())
      sc._jsc.sc().addSparkListener(jvm.org.apache.spark.scheduler.StatsReportListener())
      spark._jsparkSession.listenerManager().register(QueryListener())
      """;

  private static List<String> applications(Run run) {
    return run.out().lines().filter(line -> line.startsWith("application_")).toList();
  }

  @Test
  void theSlateIsCleanAndEvenPythonChanges() throws Exception {
    String other = World.SPARK.startsWith("3.3") ? "3.9" : "3.11";
    Path folder = World.folder();
    Path note =
        World.note(
            folder,
            "%envspark.session\nspark.sql.shuffle.partitions 3\nspark.executor.instances 1",
            "%envspark.env\n" + World.PYTHON_ONLY,
            ID,
            LOOK,
            """
        %envspark
        import builtins
        spark.range(3).cache().createTempView('temporary')
        spark.table('temporary').count()
        spark.range(1).createGlobalTempView('everywhere')
        spark.range(1000).write.saveAsTable('saved')
        spark.sql('create view lasting as select count(*) n from saved')
        spark.udf.register('mine', lambda: 1)
        spark.conf.set('spark.sql.shuffle.partitions', 9)
        spark.conf.set('spark.sql.session.timeZone', 'Asia/Tokyo')
        sc._jsc.hadoopConfiguration().set('mine', 'set')
        sc.range(2, numSlices=1).cache().foreach(lambda _: setattr(builtins, 'left', True))
        stream = spark.readStream.format('rate').load().writeStream.format('noop').start()
        """,
            MEDDLE,
            LOOK,
            RESTART,
            ID,
            LOOK,
            """
        %envspark
        import builtins
        print('stream' in dir(), spark.catalog.tableExists('temporary'), spark.sql('show views in global_temp').count(), spark.catalog.functionExists('mine'))
        print(spark.conf.get('spark.sql.shuffle.partitions'), spark.conf.get('spark.sql.session.timeZone') == 'Asia/Tokyo', sc._jsc.hadoopConfiguration().get('mine'))
        print(len(sc._jsc.getPersistentRDDs()), spark.range(3).storageLevel.useMemory, spark._jsparkSession.sharedState().activeStreamingQueries().size())
        print(sc.range(1).map(lambda _: hasattr(builtins, 'left')).collect())
        spark.range(3).write.mode('append').saveAsTable('saved')
        """,
            "%envspark.sql\nselect * from lasting",
            "%envspark.env(restart=true)\n" + World.PYTHON_ONLY.replace(World.PYTHON, other),
            ID,
            "%envspark\nimport sys\nprint('python', sc.range(1).map(lambda _: '%d.%d' % sys.version_info[:2]).first())\nsc.addFile('"
                + World.write(folder.resolve("added.txt"), "")
                + "')\nsc._jvm.System.setProperty('javax.net.ssl.trustStore', 'mine.jks');",
            RESTART,
            ID,
            "%envspark\nprint('in the next application:', spark.table('saved').count())");

    Run run = World.envspark(Cluster.shared().variables(), "run", note).succeeds();

    assertThat(run.out())
        .contains(
            "False False 0 False\n3 False None\n0 False 0\n[False]\nn\n1003\n",
            "python " + other,
            "in the next application: 1003");
    List<String> looks = run.out().lines().filter(line -> line.startsWith("look:")).toList();
    assertThat(looks.get(1))
        .contains("RawLocal", "Asia/Tehran", "de_DE set None set", "renamed", "Proxy");
    assertThat(looks.get(2)).isEqualTo(looks.get(0));
    List<String> ids = applications(run);
    assertThat(ids.subList(0, 3)).containsOnly(ids.get(0));
    assertThat(ids.get(3)).isNotEqualTo(ids.get(0));
    assertThat(run.err())
        .contains(
            "the application is replaced, since Spark cannot take back added.txt, the system property javax.net.ssl.trustStore");
  }
}
