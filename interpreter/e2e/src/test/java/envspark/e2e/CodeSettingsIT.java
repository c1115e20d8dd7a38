package envspark.e2e;

import static envspark.e2e.World.ENV;
import static envspark.e2e.World.LOCAL;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Settings that Python gives Spark's builder or context. */
class CodeSettingsIT {
  private static final String IMPORTS =
      "%envspark\nfrom pyspark import SparkConf, SparkContext\nfrom pyspark.sql import SparkSession\n";

  private static Run run(String... paragraphs) throws Exception {
    return World.envspark(
            Cluster.shared().variables(), "run", World.note(World.folder(), paragraphs))
        .succeeds();
  }

  @Test
  void theBuilderTakesEffectAsTheFirstUseAndLaterNamesWhatItCannotApply() throws Exception {
    String builder =
        "spark = SparkSession.builder.appName('mine').config('spark.executor.memory', '%s').config('spark.sql.shuffle.partitions', %d).enableHiveSupport().getOrCreate()\n";
    String show =
        "print(*map(spark.conf.get, ['spark.executor.memory', 'spark.sql.shuffle.partitions', 'spark.sql.catalogImplementation']))";
    Run run =
        run(
            ENV,
            "%envspark.session\nstatus",
            IMPORTS + builder.formatted("1500m", 5) + show,
            "%envspark\n" + builder.formatted("1600m", 6) + show,
            "%envspark\nprint(sc.range(1).map(lambda _: b'-Xmx1500m' in open('/proc/%s/cmdline' % open('/proc/%d/stat' % __import__('os').getppid()).read().split()[3], 'rb').read()).first(), sc.applicationId)");
    assertThat(run.out()).contains("1500m 5 hive\n1500m 6 hive\nTrue ");
    assertThat(Cluster.shared().report(World.find("True (\\w+)", run.out())).getName())
        .isEqualTo("mine");
    assertThat(run.err())
        .containsOnlyOnce("not applied")
        .contains("running: spark.executor.memory.", "restart");
  }

  @Test
  void aContextTakesItsConfAlsoWhereSettingsBringModules() throws Exception {
    Path module = World.write(World.folder().resolve("listed.py"), "VALUE = 2");
    Run run =
        run(
            LOCAL + "\nspark.submit.pyFiles " + module,
            ENV,
            IMPORTS
                + "import listed\nsc = SparkContext(conf=SparkConf().setAppName('mine').set('spark.driver.memory', '700m'))\nprint(sc.appName, sc.getConf().get('spark.driver.memory'), sc.range(1).map(lambda _: listed.VALUE).first())");
    assertThat(run.out()).isEqualTo("mine 700m 2\n");
    assertThat(run.err()).doesNotContain("not applied");
  }

  @Test
  void aStoppedSessionIsBuiltAgainFromACopyOfItsConf() throws Exception {
    Run run =
        run(
            LOCAL,
            ENV,
            IMPORTS
                + "conf = sc.getConf().set('spark.driver.memory', '700m')\nspark.stop()\nspark = SparkSession.builder.config(conf=conf).getOrCreate()\nprint(spark.conf.get('spark.driver.memory'), sc.range(3).sum())");
    assertThat(run.out()).isEqualTo("700m 3\n");
  }
}
