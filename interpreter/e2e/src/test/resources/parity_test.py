"""Everyday cells through ipykernel and through envspark, on one environment, with equal outputs."""
import os
import re
import sys
import time
import unittest

import nbformat
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

CELLS = r"""
x = 6 * 7; x
---
print(_, In[-1][:5]); import sys; print("late", file=sys.stderr)
---
x;
---
1 / 0
---
def broken(:
---
import pandas as pd
frame = pd.DataFrame({"a": [1.5, None], "b": ["<i>", "null"]}, index=[2021, 2022]); frame
---
display(frame.a, {"k": [1, 2]}); frame.style.set_uuid("s").to_html()
---
import matplotlib.pyplot as plt
plt.plot([1, 2]); plt.title("A");
---
from IPython.display import HTML, JSON, Markdown, clear_output
print("gone"); clear_output(wait=True)
display(Markdown("*a*"), JSON({"a": 1})); display(HTML("1"), display_id=True).update(HTML("2"))
---
import logging, warnings
logging.warning("logged")
---
files = !echo a; echo b
files
---
%%bash
echo "from $0"
---
%%capture taken
print("quiet")
---
taken.stdout
---
%%writefile note.txt
hello
---
%less note.txt
---
%clear
---
%env MODE=fast
---
%who int DataFrame SparkSession SparkContext
---
%store x
%reset -f
%store -r x
x, "frame" in dir()
---
import asyncio
ticks = []
async def tick():
    await asyncio.sleep(0.01); ticks.append(1); return "done"
task = asyncio.create_task(tick())
---
await task
---
import ipywidgets
ipywidgets.IntSlider(3).value, type(get_ipython()).__name__
---
%nonsense
---
raise SystemExit(3)
""".strip().split("\n---\n")


def outputs_of(kernel, first):
    """As a saved notebook has them."""
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(code) for code in [first, "pass", *CELLS]])
    NotebookClient(notebook, kernel_name=kernel, allow_errors=True, timeout=300).execute()
    if os.path.exists("note.txt"):
        os.remove("note.txt")
    return [comparable(cell.outputs) for cell in notebook.cells[2:]]


def comparable(outputs):
    streams, others = {}, []
    for output in outputs:
        if output.output_type == "stream":
            text = re.sub(r"(?m)^\S+:\d+: ", "", output.text)
            streams[output.name] = streams.get(output.name, "") + text
        elif output.output_type == "error":
            others.append((output.ename, re.sub(r"\(\S+, line", "(", output.evalue)))
        else:
            others.append(dict(output))
    return streams, others


class Parity(unittest.TestCase):
    maxDiff = None

    def test_everyday_cells(self):
        theirs = outputs_of("python3", "pass")
        ours = outputs_of("envspark", f"%%envspark.env prefix={sys.prefix}")
        self.assertGreater(sum(bool(streams or others) for streams, others in theirs), 20)
        for code, one, other in zip(CELLS, ours, theirs):
            with self.subTest(code):
                self.assertEqual(one, other)


class Interaction(unittest.TestCase):
    """What a saved notebook cannot show."""

    @classmethod
    def setUpClass(cls):
        cls.manager, cls.client = start_new_kernel(kernel_name="envspark")
        cls.addClassCleanup(cls.manager.shutdown_kernel)
        cls.early = cls.client.complete("%%envspark.e", reply=True)["content"]["matches"]
        cls.client.execute_interactive(f"# packages\n%envspark.env(prefix={sys.prefix})",
                                       output_hook=lambda _: None)

    def run_cell(self, code, answers=(), interrupt_at=None):
        """The reply's content, and all that was shown as text."""
        shown, answers = [], list(answers)

        def take(message):
            content = message["content"]
            shown.extend([content.get("text", ""), *content.get("traceback", []),
                          content.get("data", {}).get("text/plain", "")])
            if interrupt_at and interrupt_at in content.get("text", ""):
                self.manager.interrupt_kernel()

        reply = self.client.execute_interactive(
            code, timeout=120, output_hook=take, allow_stdin=True,
            stdin_hook=lambda _: self.client.input(answers.pop(0)))
        return reply["content"], re.sub(r"\x1b\[[\d;]*m", "", "".join(shown))

    def test_completion_has_types_and_needs_no_spark(self):
        self.assertEqual(self.early, ["%%envspark.env"])
        self.run_cell("%reset -f")
        wanted = {"start": 11, "end": 11, "text": "parquet", "type": "function"}
        # IPython gives types for 400 ms only, and on a busy machine gets further each time.
        for _ in range(20):
            reply = self.client.complete("spark.read.", reply=True)["content"]
            if wanted in reply["metadata"]["_jupyter_types_experimental"]:
                break
        self.assertIn(wanted, reply["metadata"]["_jupyter_types_experimental"])
        self.assertIn("%%sql", self.client.complete("%%sq", reply=True)["content"]["matches"])

    def test_help_and_information(self):
        self.assertIn("Runs Spark SQL", str(self.run_cell("%%sql?")[0]["payload"]))
        self.assertIn('"shell_port"', self.run_cell("%connect_info")[1])
        self.assertRegex(self.run_cell("%conda list")[1], r"\n *pandas +\d")
        self.assertIn("first line", self.run_cell("x = 1\n%envspark.env")[1])

    def test_an_interrupt_shows_where_and_can_be_debugged(self):
        _, text = self.run_cell("import time\ndef slow(depth=7):\n    print('in', flush=True); "
                                "time.sleep(60)\nslow()", interrupt_at="in")
        self.assertRegex(text, r"(?s)in slow.*KeyboardInterrupt")
        self.assertNotIn("envspark_worker", text)
        self.assertIn("700", self.run_cell("%debug", ["p depth * 100", "q"])[1])

    def test_an_interrupt_ends_bash_and_an_await(self):
        _, text = self.run_cell("%%bash\ntrap '' INT; echo in; sleep 20", interrupt_at="in")
        self.assertNotIn("TypeError", text)
        self.assertIn("SIGINT", text)
        self.run_cell("import asyncio\ntry: print('in'); await asyncio.sleep(600)\n"
                      "finally: ended = 1", interrupt_at="in")
        self.assertEqual(self.run_cell("ended")[1], "1")

    def test_tasks_run_between_cells_and_asyncio_run_still_works(self):
        self.run_cell("import asyncio, pathlib\nasync def mark():\n    await asyncio.sleep(0.1)\n"
                      "    pathlib.Path('mark').touch()\ntask = asyncio.create_task(mark())")
        for _ in range(300):
            time.sleep(0 if os.path.exists("mark") else 0.1)
        self.assertTrue(os.path.exists("mark"))
        self.assertEqual(self.run_cell("asyncio.run(asyncio.sleep(0, 5))")[1], "5")

    def test_a_forked_child_can_use_z_and_display(self):
        _, text = self.run_cell(
            "import multiprocessing\nz.put('k', 'shared')\n"
            "def get(key): display(key * 3); return z.get(key)\n"
            "with multiprocessing.get_context('fork').Pool(2) as p: print(p.map(get, 'kk'))")
        self.assertEqual(text, "'kkk''kkk'['shared', 'shared']\n")

    def test_spark_errors_can_be_debugged_and_a_slider_leaves_no_bar(self):
        self.run_cell("1 / 0")
        self.run_cell("def query(table='absent'): spark.table(table).count()\nquery()")
        _, text = self.run_cell("import sys; print(type(sys.last_exc).__name__)")
        self.assertEqual(text, "AnalysisException\n")
        self.assertIn("raise converted", self.run_cell("%debug", ["q"])[1])
        _, text = self.run_cell(
            "import ipywidgets, time\n@ipywidgets.interact(n=1)\n"
            "def f(n): print(sc.range(2).map(lambda _: time.sleep(1)).count())")
        self.assertNotIn("Spark:", text)

    def test_debug_opens_in_the_frames_of_a_udf_that_has_failed(self):
        _, text = self.run_cell(
            "from pyspark.sql.functions import udf\n"
            "def inner(gap): return 1 // gap\n"
            "def outer(x):\n    twice = 2 * x\n    return inner(x - 613)\n"
            "spark.range(1000, numPartitions=1).select(udf(outer)('id')).collect()")
        self.assertIn("z.failedInput()", text)
        self.assertNotIn("1226", text)
        _, text = self.run_cell("%debug", ["p gap + 77", "up", "p twice", "q"])
        self.assertRegex(text, r"(?s)77\n.*1226\n")
        self.assertEqual(self.run_cell("z.failedInput()")[1], "(613,)")

    def test_each_kind_of_function_gives_the_input_that_failed(self):
        script = os.path.join(os.path.dirname(__file__), "failed_inputs.py")
        self.assertRegex(self.run_cell(f"%run -i {script}")[1], r"\d\d inputs are right\n$")

    def test_pandas_conversions_equal_pysparks_own(self):
        script = os.path.join(os.path.dirname(__file__), "pandas_frames.py")
        self.assertRegex(self.run_cell(f"%run -i {script}")[1], r"3 seeds give equal frames\n$")

    def test_a_profile_names_the_costliest_function(self):
        _, text = self.run_cell(
            "%%envspark.pyspark profile=true\nimport time\ndef nap(_): time.sleep(0.2)\n"
            "sc.range(2, numSlices=2).foreach(nap)")
        self.assertRegex(text, r"over 2 tasks:\n.*\n +0\.\d\d +0\.\d\d +2  time.sleep")

    def test_the_pandas_that_spark_needs_is_named(self):
        self.assertIn("pandas<3", self.run_cell("import pyspark.pandas")[1])
