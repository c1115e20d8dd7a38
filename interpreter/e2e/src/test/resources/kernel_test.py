"""The kernel through Jupyter's own client. Run in a folder with an environment.yml."""
import json
import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import jupyter_kernel_test
from jupyter_client.manager import start_new_kernel
from jupyter_client.session import Session


def run(client, code, **options):
    """The reply's content and the outputs of a cell."""
    outputs = []
    reply = client.execute_interactive(code, timeout=240, output_hook=outputs.append, **options)
    shown = [m for m in outputs if m["msg_type"] not in ("status", "execute_input")]
    return reply["content"], shown


def of(kind, outputs):
    return [message for message in outputs if message["msg_type"] == kind]


def runs(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Protocol(jupyter_kernel_test.KernelTests):
    kernel_name = "envspark"
    language_name = "python"
    file_extension = ".py"
    code_hello_world = "print('hello, world')"
    code_stderr = "import sys; print('oops', file=sys.stderr)"
    completion_samples = [{"text": "'\U0001f600'; zi", "matches": {"zip"}},
                          {"text": "%%sql\nSELE", "matches": {"SELECT"}}]
    complete_code_samples = ["1", "def f():\n  return 1\n\n"]
    incomplete_code_samples = ["def f():", "print('''a"]
    invalid_code_samples = ["import = 7q"]
    code_page_something = "zip?"
    code_generate_error = "raise ValueError('on purpose')"
    code_execute_result = [{"code": "1+2+3", "result": "6"}, {"code": "'a' * 2", "result": "'aa'"}]
    code_display_data = [{"code": "from IPython.display import HTML; display(HTML('<b>1</b>'))",
                          "mime": "text/html"}]
    code_history_pattern = "1?2*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "zip"
    code_clear_output = "from IPython.display import clear_output; clear_output()"

    @classmethod
    def setUpClass(cls):
        with mock.patch.dict(os.environ, HADOOP_CONF_DIR="", YARN_CONF_DIR=""):
            super().setUpClass()
        cls.first = run(cls.kc, "import os")[1]

    def test_the_environment_beside_the_notebook_is_named(self):
        self.assertIn("from environment.yml", str(self.first))

    def test_input(self):
        _, outputs = run(self.kc, "input('Name? ')", allow_stdin=True,
                         stdin_hook=lambda ask: self.kc.input(ask["content"]["prompt"] + "Ada"))
        self.assertEqual(outputs[-1]["content"]["data"]["text/plain"], "'Name? Ada'")

    def test_a_display_is_updated(self):
        _, (shown, update) = run(self.kc, "display(1, display_id=True).update(2)")
        self.assertEqual(update["msg_type"], "update_display_data")
        self.assertEqual(update["content"]["transient"], shown["content"]["transient"])

    def test_an_error_stops_the_queue(self):
        cells = ("import time; time.sleep(0.5); 1 / 0", "ran = 1")
        sent = [self.kc.execute(code) for code in cells]
        replies = [self.kc.get_shell_msg(timeout=10)["content"]["status"] for _ in sent]
        self.assertEqual(replies, ["error", "aborted"])
        self.assertEqual(run(self.kc, "ran")[0]["ename"], "NameError")

    def test_interrupt(self):
        self.kc.execute("kept = 1\nprint('looping')\nwhile True: pass")
        while "looping\n" != self.kc.get_iopub_msg(timeout=10)["content"].get("text"):
            pass
        self.km.interrupt_kernel()
        self.assertEqual(self.kc.get_shell_msg(timeout=10)["content"]["ename"], "KeyboardInterrupt")
        self.assertEqual(run(self.kc, "kept")[0]["status"], "ok")

    def test_widgets_talk_both_ways(self):
        _, outputs = run(self.kc, "import ipywidgets\nslider = ipywidgets.IntSlider()\n"
                                  "ipywidgets.Image(value=b'abc')\nslider")
        opened = of("comm_open", outputs)
        self.assertIn([b"abc"], [[bytes(part) for part in m["buffers"]] for m in opened])
        view = outputs[-1]["content"]["data"]["application/vnd.jupyter.widget-view+json"]
        self.kc.shell_channel.send(self.kc.session.msg("comm_msg", {
            "comm_id": view["model_id"], "data": {"method": "update", "state": {"value": 7}}}))
        self.assertEqual(run(self.kc, "slider.value")[1][-1]["content"]["data"]["text/plain"], "7")
        _, outputs = run(self.kc, "import tqdm.auto\nlist(tqdm.auto.trange(2))")
        self.assertTrue(of("comm_open", outputs))

    def test_a_message_with_another_key_is_ignored(self):
        self.flush_channels()
        Session(key=b"wrong").send(self.kc.shell_channel.socket, "execute_request",
                                   {"code": "forged = 1"})
        self.assertRaises(queue.Empty, self.kc.get_shell_msg, timeout=0.5)
        self.assertEqual(run(self.kc, "forged")[0]["ename"], "NameError")

    def test_sockets_are_only_where_the_connection_file_says(self):
        pid = self.km.provisioner.pid
        own = {os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")}
        rows = [line.split() for table in ("tcp", "tcp6") for line in open(f"/proc/net/{table}")]
        listening = {row[1][-13:] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own}
        self.assertEqual(listening, {"0100007F:%04X" % port for port in self.km.ports})


class Editor(unittest.TestCase):
    """Hidden requests of the kinds that VS Code and Quarto send, with their flags and names."""

    LIST = ("def _VSCODE_getVariable(_, names):\n    print(__import__('json').dumps(names))\n"
            "_VSCODE_getVariable(\"types\", get_ipython().run_line_magic('who_ls', ''))\n"
            "del _VSCODE_getVariable")
    IN_THREAD = """def __jupyter_exec_background__():
    import threading, warnings, IPython.display
    shown = IPython.display.display({"text/plain": ""}, raw=True, display_id=True)
    def work():
        warnings.warn("from the view")
        try:
            found = %s
        except Exception as error:
            found = str(error)
        shown.update({"application/json": [found]}, raw=True)
    threading.Thread(target=work).start()
__jupyter_exec_background__()
del __jupyter_exec_background__"""

    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        Path(folder, "environment.yml").write_text("dependencies: [must not be read")
        Path(folder, "lib.py").write_text("RATE = 1")
        self.lib = Path(folder, "lib.py")
        with mock.patch.dict(os.environ, HADOOP_CONF_DIR="", YARN_CONF_DIR=""):
            manager, self.kc = start_new_kernel(kernel_name="envspark", cwd=folder)
        self.addCleanup(manager.shutdown_kernel)

    def shown(self, code, status="ok", **options):
        reply, outputs = run(self.kc, code, **options)
        self.assertEqual(reply["status"], status, outputs)
        self.count = reply["execution_count"]
        return "".join(m["content"].get("text") or m["content"].get("evalue")
                       or m["content"].get("data", {}).get("text/plain", "") for m in outputs)

    def hidden(self, code, status="ok"):
        return self.shown(code, status, store_history=False, stop_on_error=False)

    def look(self, expression):
        _, outputs = run(self.kc, self.IN_THREAD % expression, store_history=False,
                         stop_on_error=False)
        while not of("update_display_data", outputs):
            outputs.append(self.kc.get_iopub_msg(timeout=30))
        self.assertEqual(of("stream", outputs), [])
        return of("update_display_data", outputs)[0]["content"]["data"]["application/json"][0]

    def test_a_day_in_an_editor(self):
        self.hidden("import ipywidgets as _VSCODE_ipywidgets")
        self.hidden('__vsc_ipynb_file__ = "a.ipynb"\nprint("unseen")')
        self.assertIn("has not run yet", self.hidden("spark.range(1)"))
        self.shown("kernel_deps = {}\n%reset\nquarto = 2", store_history=False)
        self.hidden('__file__ = "a.py"')
        self.assertEqual(json.loads(self.hidden(self.LIST)), [])
        self.assertIn("store_history", self.shown("1", "error", store_history=False))
        self.assertEqual(self.count, 0)

        self.shown("%%envspark.session\nspark.master local[1]")
        self.shown("%%envspark.env code=lib.py\n" + Path("environment.yml").read_text())
        self.assertRegex(self.shown("import lib\nalias = spark\n__file__, quarto"),
                         r"^envspark: [^\n]*start-up code has failed[^\n]*cannot start Spark"
                         r"[^\n]*on\.\('a\.py', 2\)$")
        self.assertEqual(json.loads(self.hidden(self.LIST)), ["alias", "lib", "quarto"])
        self.assertEqual(self.look("[repr(alias), hasattr(sc, 'shape'), repr(sqlContext)]"),
                         ["<SparkSession>", False, "<SQLContext>"])
        self.assertIn("readStream",
                      str(self.look("get_ipython().kernel.do_complete('spark.rea', 9)")))
        self.assertTrue(self.look("get_ipython().kernel.do_inspect('zip', 3, 0)")["found"])
        self.assertIn("cannot start Spark", self.hidden("spark.version", "error"))
        self.lib.write_text("RATE = 22")
        self.assertEqual(self.hidden("lib.RATE"), "1")
        self.assertEqual(self.shown("_, type(spark).__name__, lib.RATE"),
                         "envspark: shipped the edited code"
                         "envspark: reloaded lib\n(('a.py', 2), 'StandIn', 22)")
        self.assertEqual(self.count, 4)

        self.shown("df = spark.range(3)")
        self.assertEqual(self.look("repr(df)"), "DataFrame[id: bigint]")
        self.assertIn("runs no Spark jobs", self.look("df.count()"))
        self.assertIn("runs no Spark jobs",
                      self.hidden("try: df.collect()  # _VSCODE_getDataFrame\nexcept: pass"))
        self.shown("spark.conf.set('spark.sql.repl.eagerEval.enabled', 'true')")
        self.assertTrue(self.kc.inspect("df", reply=True, timeout=30)["content"]["found"])
        self.assertEqual(self.shown("sc.statusTracker().getJobIdsForGroup()"), "[]")
        self.assertEqual(self.shown("df.count()", store_history=False), "3")

        self.shown("%%envspark.session restart")
        self.assertTrue(self.shown("__file__, quarto").endswith("('a.py', 2)"))


class Streams(unittest.TestCase):
    """Streaming queries that die, and views of streaming frames."""

    SETUP = """import os, time
from pyspark.sql.functions import udf
spark.conf.set("spark.sql.shuffle.partitions", 2)
def feed(name, *numbers):
    with open("new", "w") as file:
        file.write("".join(f"{number}\\n" for number in numbers))
    os.rename("new", f"in/{name}")
def read(session=spark):
    return session.readStream.schema("n int").csv("file://" + os.path.abspath("in"))
def ended(query):
    while query.isActive:
        time.sleep(0.1)
def refuse(batch, number):
    raise ValueError("no <b>batch</b>")
fragile = udf(lambda n: 1 // (n - 3))
os.mkdir("in")
feed("a", 1, 2, 3)"""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "environment.yml").write_text(Path("environment.yml").read_text())
        with mock.patch.dict(os.environ, HADOOP_CONF_DIR="", YARN_CONF_DIR=""):
            self.km, self.kc = start_new_kernel(kernel_name="envspark", cwd=self.folder)
        self.addCleanup(self.km.shutdown_kernel)
        self.text("%%envspark.session\nspark.master local[1]")
        self.text(self.SETUP)

    def text(self, code, status="ok"):
        """What a cell shows to a client that takes no input, such as papermill."""
        reply, outputs = run(self.kc, code, allow_stdin=False)
        self.assertEqual(reply["status"], status, outputs)
        return "\n".join(m["content"].get("text") or m["content"].get("evalue")
                         or m["content"].get("data", {}).get("text/plain", "") for m in outputs)

    def death(self, start):
        """Spark tells of the end a moment later, so a later cell may be the one that reports it."""
        text = self.text(f"ended({start})")
        while "has failed" not in text:
            text += self.text("time.sleep(0.1)")
        self.assertNotRegex(text, r"py4j|\tat |pyspark[./]")
        self.assertEqual(self.text("pass"), "")
        return text

    def await_update(self, pattern):
        while True:
            message = self.kc.get_iopub_msg(timeout=120)
            self.assertNotEqual(message["msg_type"], "error", message)
            if message["msg_type"] == "update_display_data" and re.search(
                    pattern, message["content"]["data"]["text/plain"]):
                return

    def test_deaths_and_views(self):
        self.assertRegex(
            self.death("read(spark.newSession()).writeStream.queryName('mine')"
                       ".foreachBatch(refuse).start()"),
            r"query 'mine' has failed.*\nIn foreachBatch:\nTraceback.*\n.*in refuse\n"
            r".*raise ValueError.*\nValueError: no <b>batch</b>")
        self.assertRegex(
            self.death("read().writeStream"
                       ".foreachBatch(lambda b, _: b.select(fragile('n')).collect()).start()"),
            r"(?s)On an executor:.*ZeroDivisionError.*Called from foreachBatch:\n.*<lambda>")
        text = self.text("read().writeStream.foreachBatch(refuse).start().awaitTermination()",
                         "error")
        text += self.text("query = read().writeStream.format('noop').start()\n"
                          "query.processAllAvailable()\nquery.stop()")
        self.assertEqual(text.count("ValueError: no"), 1, text)
        self.assertNotIn("has failed", text)

        # The status line takes the place of a progress bar, and so may come as a later update.
        text = self.text("display(read().groupBy().sum())")
        self.assertIn("stopped after 3 input rows", text)
        self.assertRegex(text, r"(?m)^sum\(n\)\n6$")
        self.text("read().createTempView('s')")
        text = self.text("%%sql limit=2\nselect n from s")
        self.assertIn("newest rows come first.", text)
        self.assertRegex(text, r"(?m)^n\n3\n2$(?!\n1)")
        text = self.text("z.show(read().select(fragile('n')))", "error")
        self.assertIn("ZeroDivisionError", text)
        self.assertNotIn("has failed", text + self.text("pass"))

        self.kc.execute("display(read(), limit=3)", allow_stdin=True)
        self.await_update(r"^n\n3\n2\n1$")
        (self.folder / "new").write_text("4\n5\n")
        (self.folder / "new").rename(self.folder / "in/b")
        self.await_update(r"rows/s, 5 in all")
        self.await_update(r"^n\n5\n4\n3$")
        self.km.interrupt_kernel()
        self.assertEqual(self.kc.get_shell_msg(timeout=60)["content"]["ename"], "KeyboardInterrupt")
        self.assertEqual(self.text(
            "folder = sc._jvm.System.getProperty('java.io.tmpdir')\n"
            "(spark.streams.active, [table.name for table in spark.catalog.listTables()],\n"
            " [name for name in os.listdir(folder) if 'display' in name])"), "([], ['s'], [])")


class Life(unittest.TestCase):
    """Prints the ids of its applications, which must all have ended."""

    def start_spark(self, client):
        _, outputs = run(client, "%%sql limit=1\nselect '<b>$x$</b>' as `<i>` from range(2)")
        table = of("display_data", outputs)[-1]["content"]["data"]["text/html"]
        self.assertRegex(table, r"&lt;i&gt;[\s\S]*&lt;b&gt;\$x\$[\s\S]*first 1 rows")
        print(outputs)

    def test_a_restart_ends_the_application(self):
        manager, client = start_new_kernel(kernel_name="envspark")
        self.start_spark(client)
        manager.restart_kernel()
        client.wait_for_ready(timeout=30)
        self.assertEqual(run(client, "")[0]["execution_count"], 1)
        manager.shutdown_kernel()

    def test_a_killed_kernel_ends_the_application(self):
        manager, client = start_new_kernel(kernel_name="envspark")
        self.start_spark(client)
        os.kill(manager.provisioner.pid, signal.SIGKILL)

    def test_a_killed_server_ends_the_application(self):
        script = ("import kernel_test, time\n"
                  "manager, client = kernel_test.start_new_kernel(kernel_name='envspark')\n"
                  "kernel_test.Life().start_spark(client)\n"
                  "print(manager.provisioner.pid, flush=True)\ntime.sleep(600)")
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as server:
            print(server.stdout.readline())
            kernel = int(server.stdout.readline())
            server.send_signal(signal.SIGKILL)
        for _ in range(300):
            if runs(kernel):
                time.sleep(0.1)
        self.assertFalse(runs(kernel))
