"""What plain pyspark's notebooks set before they start Spark."""
import os

from test_fallbacks import WorkerCase


class SubmitArgsTest(WorkerCase):
    def setUp(self):
        self.start()
        self.begin_cell()

    def test_options_become_settings_and_win_over_conf(self):
        line = ("--packages a:b:1 --name=mine --conf spark.app.name=other -c 'spark.x=a b=c' "
                "--packages c:d:2 pyspark-shell")
        self.assertEqual(self.module("submit_args").settings(line), {
            "spark.jars.packages": "c:d:2", "spark.app.name": "mine", "spark.x": "a b=c"})

    def test_no_word_is_dropped(self):
        for line, message in (("--proxy-user ann pyspark-shell", "'--proxy-user'"),
                              ("--jars pyspark-shell", "no value after --jars"),
                              ("pyspark-shell --jars a", "'--jars' after pyspark-shell"),
                              ("--conf a pyspark-shell", "NAME=VALUE"), ("--name 'a", "quotes")):
            with self.assertRaisesRegex(self.module("channel").EnvsparkError, message):
                self.module("submit_args").settings(line)

    def test_spark_starts_with_them_and_a_builder_wins(self):
        os.environ["PYSPARK_SUBMIT_ARGS"] = "--name a --queue q pyspark-shell"
        self.module("findspark").add_jars(["a.jar", "my b.jar"])
        self.spark.start({"spark.app.name": "b"})
        self.assertEqual(self.asked, [
            {"spark.jars": "a.jar,my b.jar", "spark.app.name": "b", "spark.yarn.queue": "q"}])

    def test_a_running_spark_is_told_of_a_change_once(self):
        self.frame()
        os.environ["PYSPARK_SUBMIT_ARGS"] = "--queue late pyspark-shell"
        self.spark.end_cell()
        self.spark.end_cell()
        self.assertEqual(self.asked, [{}, {"spark.yarn.queue": "late"}])

    def test_findspark_names_a_spark_that_it_does_not_use(self):
        findspark = self.module("findspark")
        findspark.init()
        self.assertEqual(self.said.getvalue(), "")
        findspark.init("/opt/other")
        self.assertIn("and not /opt/other", self.said.getvalue())
