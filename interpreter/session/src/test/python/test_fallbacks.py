"""What the worker does with a pyspark that has an internal, and with one that has renamed it."""
import contextlib
import importlib
import io
import os
import sys
import types
import unittest
from pathlib import Path
from unittest import mock

SOURCE = Path(__file__).with_name("small_pyspark.py").read_text("utf-8")
MODULES = ("pyspark", "pyspark.sql", "pyspark.sql.udf", "pyspark.sql.utils", "pyspark.serializers",
           "pyspark.java_gateway", "py4j", "py4j.protocol", "py4j.java_gateway",
           "py4j.clientserver")


class WorkerCase(unittest.TestCase):
    def start(self, renamed=None):
        """Imports the worker anew, with a pyspark in which that word has become another."""
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(mock.patch.dict(os.environ))
        stack.enter_context(mock.patch.dict(sys.modules))
        self.said = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        for name in [name for name in sys.modules if name.startswith(("envspark_", "task"))]:
            del sys.modules[name]
        self.pyspark = types.ModuleType("pyspark")
        exec(SOURCE.replace(renamed, "renamed") if renamed else SOURCE, vars(self.pyspark))
        sys.modules.update(dict.fromkeys(MODULES, self.pyspark))
        self.compat = importlib.import_module("envspark_compat")
        self.compat.probe_all()
        self.application, self.asked, self.names = "first", [], {}
        self.spark = self.module("spark").Attachment(mock.Mock(ask=self.answer), self.names)
        self.names.update(self.spark.names())
        self.module("builders").intercept(self.spark)
        self.udfs = self.module("udfs").Udfs(self.spark)

    def module(self, name):
        return importlib.import_module("envspark_worker." + name)

    def answer(self, _, settings, **details):
        self.asked.append(settings)
        return {"application": self.application, "port": 1, "secret": "s", "executorPython": "p"}

    def begin_cell(self):
        self.spark.begin_cell(self.application, None, "")

    def frame(self):
        return self.names["spark"].sql("select 1")


class FallbacksTest(WorkerCase):
    def test_without_attaching_cells_run_and_spark_is_refused(self):
        self.start("PYSPARK_GATEWAY_SECRET")
        self.begin_cell()
        builder = self.pyspark.SparkSession.Builder()
        for use in (self.frame, self.pyspark.SparkContext, builder.getOrCreate):
            self.assertRaisesRegex(self.compat.Unavailable, "pyspark 9.9.9.*Use SQL or R", use)
        self.assertEqual(self.asked, [])

    def test_spark_starts_at_its_first_use_or_else_with_the_cell(self):
        for renamed, starts in ((None, 0), ("_activeSession", 1)):
            self.start(renamed)
            self.begin_cell()
            self.assertEqual(len(self.asked), starts)
            self.assertIsNotNone(self.pyspark.SparkContext._active_spark_context)

    def test_a_new_application_is_attached_to(self):
        self.start()
        first = self.frame().sparkSession
        self.application = "second"
        self.begin_cell()
        self.assertIsNot(self.frame().sparkSession, first)

    def test_or_else_cells_run_and_spark_needs_a_restart(self):
        for renamed in ("_accumulatorServer", "_activeSession"):
            self.start(renamed)
            self.frame()
            self.application = "second"
            self.begin_cell()
            self.assertRaisesRegex(self.compat.Unavailable, "needs 'restart'", self.frame)

    def test_no_application_is_started_that_python_could_not_move_to(self):
        self.start("_accumulatorServer")
        self.names["sc"].stop()
        self.assertRaisesRegex(self.compat.Unavailable, "needs 'restart'", self.spark.start, {})
        self.assertEqual(len(self.asked), 1)

    def test_a_builders_settings_are_passed_on_or_said_not_to_be(self):
        for renamed, passed in ((None, {"spark.a": "1"}), ("_options", {})):
            self.start(renamed)
            session = self.pyspark.SparkSession.Builder().config("spark.a", 1).getOrCreate()
            self.assertIs(session, self.names["spark"])
            self.assertEqual(self.asked, [passed])
            self.assertEqual("in a session cell" in self.said.getvalue(), not passed)

    def test_a_new_context_is_the_notebooks_or_else_refused_by_pyspark(self):
        self.start()
        self.assertIs(self.pyspark.SparkContext(appName="a"), self.names["sc"])
        self.assertEqual(self.asked, [{"spark.app.name": "a"}])
        self.start("pyFiles")
        self.assertRaisesRegex(AssertionError, "Only one", self.pyspark.SparkContext, appName="a")

    def test_a_frame_is_shown_or_refused_with_another_way(self):
        self.start()
        self.assertEqual(self.module("tables").table(self.frame(), 5), {"rows": []})
        self.start("_jdf")
        self.assertRaisesRegex(self.compat.Unavailable, r"use \.show\(\)",
                               self.module("tables").table, self.frame(), 5)

    def test_after_a_change_a_frame_is_planned_again(self):
        self.start()
        frame = self.frame()
        self.udfs.plan_again()
        self.assertNotEqual(frame._jdf, "first plan")
        self.assertEqual(self.said.getvalue(), "")

    def test_or_else_the_cell_says_that_results_may_be_old(self):
        for renamed in ("_lazy_rdd", "_jdf", "evalType", "sqlQuery"):
            self.start(renamed)
            self.frame()
            self.udfs.plan_again()
            self.assertRegex(self.said.getvalue(), "old results.*'restart'")

    def test_a_udf_that_cannot_be_sent_again_does_not_count_as_renewed(self):
        for renamed, is_renewed in ((None, True), ("_create_judf", False)):
            self.start(renamed)
            udf = self.pyspark.UserDefinedFunction()
            self.assertEqual(id(udf) in self.udfs.renew(self.udfs.renewable()), is_renewed)

    def test_an_error_is_reported_by_its_cause_or_left_to_python(self):
        self.start()
        report = self.module("errors").spark_error(self.pyspark.CapturedException("No."), None)
        self.assertEqual(report["spark"], "CapturedException: No.")
        self.start("CapturedException")
        self.assertIsNone(self.module("errors").spark_error(self.pyspark.renamed("No."), None))

    def test_each_task_is_seen_to_begin_or_else_just_runs(self):
        for renamed, labels in ((None, ["t70~stage 3, task 0", "t71~stage 3, task 0, attempt 2"]),
                                ("_stageId", [])):
            self.start(renamed)
            task, context = importlib.import_module("task"), self.pyspark.TaskContext()
            task.sys = mock.Mock(argv=["", "folder", "code"], path=[""])
            task.runpy = mock.Mock(run_module=lambda *_, **named: list(map(context.begin, (0, 1))))
            with mock.patch("os.open", side_effect=OSError) as opened, \
                    mock.patch("os.register_at_fork"):
                task.run_sparks_module()
            self.assertEqual([Path(call.args[0]).name for call in opened.call_args_list
                              if "~" in call.args[0]], labels)
            self.assertEqual(context.attemptNumber(), 1)


class CalledFromTest(WorkerCase):
    def frames_shown(self, *calls):
        """Each call is a file and a function's name. The last one raises."""
        self.start()
        scope = {"rest": []}
        for file, name in calls:
            exec(compile(f"def {name}(): rest.pop(0)()\nrest.append({name})", file, "exec"), scope)
        try:
            scope["rest"].pop(0)()
        except IndexError as error:
            shown = self.module("errors").own_frames(error.__traceback__.tb_next)
        return [line.split()[-1] for line in shown.splitlines()]

    def test_the_executors_frames_that_pyspark_adds_are_not_repeated(self):
        self.assertEqual(self.frames_shown(
            ("cell", "job"), ("/pyspark.zip/pyspark/sql/dataframe.py", "transform"),
            ("cell", "step"), ("/pyspark.zip/pyspark/errors/exceptions/captured.py", "deco"),
            ("cell", "udf"), ("cell", "helper")), ["job", "step"])

    def test_a_recursion_shows_each_line_once(self):
        self.assertEqual(self.frames_shown(*[("cell", name) for name in "abcbcbd"]), list("acbd"))
