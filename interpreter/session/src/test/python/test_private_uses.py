"""Only the compat modules use what is private in pyspark, py4j, SparkR and sparklyr."""
import ast
import re
import unittest
from pathlib import Path

MAIN = Path(__file__).parents[2] / "main"
PUBLIC_MODULES = {"pyspark", "pyspark.sql", "py4j.protocol"}
# The private names that the worker uses of other libraries, and its own that look like such.
NOT_SPARKS = {
    "_set_running_loop", "_get_running_loop", "_getframe", "_exit", "_replace", "_fields", "_path",
    "_filename", "_map_async", "_to_draw", "_draw_called", "_envspark_owner", "_sqldf",
    "_sql_frame", "_jupyter_types_experimental"}
PRIVATE = re.compile(r"_[a-zA-Z]\w*")
IN_R = re.compile(r"(SparkR|sparklyr):::|(get|assign)(In|From)Namespace|asNamespace|\w@[a-z]"
                  r"|\.sparkR\w|\$(state|backend|jobj)\b|envspark\.driver|computeFunc|spark_worker")


def private_uses(source):
    nodes = list(ast.walk(ast.parse(source)))
    imported = set()
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                module = getattr(node, "module", alias.name) or ""
                if module.startswith(("pyspark", "py4j")):
                    imported.add(alias.asname or alias.name)
                    if module not in PUBLIC_MODULES or alias.name.startswith("_"):
                        yield module

    own = NOT_SPARKS | set(re.findall(r"(?:def |self\.)(_\w+)", source))

    def is_sparks(node):
        return ast.unparse(node).partition(".")[0] in imported

    for node in nodes:
        if isinstance(node, ast.Attribute):
            if PRIVATE.fullmatch(node.attr) and node.attr not in own:
                yield node.attr
            elif isinstance(node.ctx, ast.Store) and is_sparks(node) or node.attr == "envspark":
                yield ast.unparse(node)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            if (PRIVATE.fullmatch(node.value) and node.value not in NOT_SPARKS
                    or node.value.startswith("envspark.driver")):
                yield node.value
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("setattr", "compat.wrap"):
            if is_sparks(node.args[0]):
                yield ast.unparse(node)


class PrivateUsesTest(unittest.TestCase):
    def others(self, pattern):
        files = [file for file in MAIN.glob(pattern) if not file.stem.endswith("compat")]
        self.assertGreater(len(files), 10)
        return files

    def test_python_has_them_in_one_module(self):
        self.assertEqual([(file.name, use) for file in self.others("python/**/*.py")
                          for use in private_uses(file.read_text("utf-8"))], [])

    def test_r_has_them_in_one_file_for_each_library(self):
        self.assertEqual([(file.name, line) for file in self.others("r/*.R")
                          for line in file.read_text("utf-8").split("\n") if IN_R.search(line)], [])

    def test_each_kind_of_use_is_noticed(self):
        for source in ("frame._jdf", "self._frame._jdf", "vars(frame)['_sc']",
                       "import pyspark.worker", "from pyspark.serializers import X",
                       "from pyspark import RDD; RDD.pipe = 1", "jvm.envspark.driver.sql.Tables",
                       "from pyspark import RDD; setattr(RDD, name, 1)"):
            self.assertTrue(list(private_uses(source)), source)
        for source in ("SparkR:::dataFrame(x)", "frame@sdf", "sc$state$status",
                       "utils::assignInNamespace(name, f)"):
            self.assertRegex(source, IN_R)
