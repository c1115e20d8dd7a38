"""After an edit, what a notebook holds gives what a new import gives, or is named."""
import ast
import contextlib
import io
import random
import sys
import tempfile
import unittest
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from envspark_worker import edits
from envspark_worker.fresh import Freshness

BASE = """
import functools
STEP = {step}
TABLE = {{}}
def register(f):
    TABLE[f.__name__] = f
    return f
def doubled(f):
    @functools.wraps(f)
    def wrapper(x): return {factor} * f(x)
    return wrapper
def bare(f): return lambda x: f(x) + 1
def one(x): return x + 1
def two(x): return x + 2
"""
LIB = """
import enum, functools, pathlib
from base import STEP, TABLE, bare, doubled, register
from base import {picked} as picked
RATE = {rate}
DATA = int((pathlib.Path(__file__).parent / 'data.txt').read_text())
def scale(x): return x * RATE
def clean(x): return x - {offset}
{decorator}
def shifted(x): return x + STEP
@register
def plugin(x): return x * {plugged}
def dispatch(x): return TABLE['plugin'](x)
def read(x): return x + DATA
def lazy(x):
    import base
    return x + base.STEP
def make(): return lambda x, rate=RATE: x * rate
class Colour(enum.Enum):
    RED = 1
    def weight(self): return {weight}
class Model:
    def __init__(self): self.rate = RATE
    def predict(self, x): return x + {weight}
    @classmethod
    def guess(cls, x): return x * {weight}
"""
CHOICES = {"step": [1, 5], "factor": [2, 3], "picked": ["one", "two"], "rate": [2, 10],
           "offset": [1, 4], "plugged": [3, 7], "weight": [1, 6], "data": [10, 20],
           "decorator": ["", "@doubled", "@bare", "@functools.lru_cache"]}
FUNCTIONS = ["scale", "clean", "shifted", "dispatch", "read", "lazy", "picked"]
SETUP = """
import functools, lib
from lib import RATE, Colour, Model, dispatch, picked, shifted as moved
def logged(f):
    @functools.wraps(f)
    def wrapper(x): return -f(x)
    return wrapper
wrapped = logged(lib.scale)
cached = functools.lru_cache(lib.shifted)
bound = functools.partial(lib.clean, 3)
steps, pair = [lib.scale, lib.read], (lib.lazy, lib.shifted)
def own(x, f=lib.scale): return f(x) + RATE
class Child(Model):
    step = staticmethod(lib.clean)
    def predict(self, x): return super().predict(x) + self.step(x)
guess, red, held = Model.guess, Colour.RED, logged(picked)
model, made, copied, result = Model(), lib.make(), lib.RATE, list(map(lib.scale, [1]))
table = {}
table['n'] = own(1)
@functools.cache
def remembered(): return lib.scale(1)
def load():
    global loaded
    loaded = lib.scale(1)
def add(key): added[key] = lib.clean(1)
added = {}
remembered(), load(), add('a'), (walrus := lib.RATE)
"""
# These must follow every edit, and never be called out of date.
LIVE = ["RATE", "wrapped(3)", "cached(3)", "bound()", "own(3)", "moved(3)", "dispatch(3)",
        "picked(3)", "[f(3) for f in steps]", "[f(3) for f in pair]", "Child().predict(3)",
        "Model().rate", "lib.lazy(3)", "remembered()"]
OLDER = ["guess(3)", "red.weight(), red is Colour.RED", "held(3)", "model.predict(3), model.rate",
         "made(3)", "copied", "result", "table", "loaded", "added", "walrus"]


class Notebook:
    """Runs cells as the worker does."""

    def __init__(self, test, code):
        self.namespace, self.channel = {"__name__": "__main__"}, mock.Mock()
        self.folder = test.folder()
        self.edit = lambda code: self.run("", {"prefix": sys.prefix, "code": code})
        setup = {"folder": self.folder, "environment": {"prefix": sys.prefix, "code": code}}
        with mock.patch("envspark_worker.fresh.Packages"):
            self.freshness = Freshness(self.channel, self.namespace, setup,
                                       mock.Mock(renew=lambda _: set(), take_defined=set))

    def run(self, text, environment=None):
        """Returns what envspark says."""
        with contextlib.redirect_stderr(io.StringIO()) as said:
            if environment:
                self.freshness.follow(environment)
            self.freshness.begin_cell()
            self.freshness.visit(ast.parse(text))
            exec(text, self.namespace)
            self.freshness.end_cell(True)
        return said.getvalue()

    def show(self, expression):
        said = self.run(f"shown = {expression}")
        return self.namespace["shown"], said


@contextlib.contextmanager
def own_modules():
    with mock.patch.dict(sys.modules), mock.patch.object(sys, "path", list(sys.path)), \
            mock.patch.dict("os.environ"):
        for name in ("lib", "base"):
            sys.modules.pop(name, None)
        yield


def fresh(code, expressions):
    with own_modules():
        sys.path[:] = [code, *(path for path in sys.path if not path.endswith("/code"))]
        namespace = {}
        exec(SETUP, namespace)
        return {text: eval(text, namespace) for text in expressions}


class EditsTest(unittest.TestCase):
    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return folder.name

    def code(self, **given):
        values = {**{name: choices[0] for name, choices in CHOICES.items()}, **given}
        folder = self.folder()
        for name, text in (("base.py", BASE), ("lib.py", LIB), ("data.txt", "{data}")):
            Path(folder, name).write_text(text.format(**values))
        return folder

    def histories(self, count):
        for seed in range(count):
            chance, values, folders = random.Random(seed), {}, []
            for edited in (CHOICES, *(chance.sample(list(CHOICES), 2) for _ in range(3))):
                values.update({name: chance.choice(CHOICES[name]) for name in edited})
                folders.append(self.code(**values))
            yield seed, folders

    def test_a_function_that_is_not_named_as_changed_gives_what_it_gave(self):
        calls = [f"lib.{name}(3)" for name in FUNCTIONS]
        for seed, folders in self.histories(12):
            for before, after in zip(folders, folders[1:]):
                old, new = fresh(before, calls), fresh(after, calls)
                differing = {name for name, call in zip(FUNCTIONS, calls) if old[call] != new[call]}
                changed = edits.changed_by_edit(before, after)
                self.assertLessEqual(differing, changed.names, seed)
                self.assertTrue("lib" in changed.modules or not differing, seed)

    def test_what_an_edit_cannot_have_touched_is_not_named(self):
        def changed(**values):
            return edits.changed_by_edit(self.code(), self.code(**values))
        self.assertEqual(changed(offset=4), ({"clean"}, {"lib"}))
        self.assertEqual(changed(decorator="# A comment").names, set())
        self.assertEqual(changed(rate=10).names & set(FUNCTIONS), {"scale"})

    def test_a_live_notebook_equals_a_fresh_one_or_names_what_is_old(self):
        for seed, (first, *later) in self.histories(12):
            with own_modules():
                notebook = Notebook(self, first)
                notebook.run(SETUP)
                for folder in later:
                    self.assertNotIn("had been changed", notebook.edit(folder))
                    for text, value in fresh(folder, LIVE + OLDER).items():
                        shown, said = notebook.show(text)
                        if text in LIVE or "out of date" not in said:
                            self.assertEqual((shown, said), (value, ""), (seed, text))

    def test_what_is_made_again_is_no_longer_named(self):
        with own_modules():
            notebook = Notebook(self, self.code())
            notebook.run("import lib\nrate = lib.RATE\nother = lib.clean(1)")
            notebook.edit(self.code(rate=10))
            self.assertIn("out of date: rate.", notebook.run("twice = 2 * rate + other"))
            self.assertEqual(notebook.run("rate = lib.RATE\nthrice = 3 * rate"), "")
            self.assertIn("out of date: twice.", notebook.run("twice, thrice"))

    def test_a_name_that_the_notebook_has_set_itself_stays(self):
        with own_modules():
            notebook = Notebook(self, self.code())
            notebook.run("from lib import *\nfrom lib import RATE as mine\nmine = 2")
            notebook.edit(self.code(rate=10))
            self.assertEqual(notebook.show("RATE, mine"), ((10, 2), ""))

    def test_a_change_to_a_module_that_a_reload_undoes_is_named(self):
        with own_modules():
            notebook = Notebook(self, self.code())
            notebook.run("import lib\nlib.RATE = 5")
            self.assertIn("lib.RATE had been changed", notebook.edit(self.code(offset=4)))

    def test_a_module_that_was_imported_before_it_was_shipped_follows_edits(self):
        with own_modules():
            notebook = Notebook(self, self.folder())
            sys.path.append(self.code())  # As the notebook's folder is.
            notebook.run("import lib\nfrom lib import clean")
            self.assertIn("base, lib had been imported from another place",
                          notebook.edit(self.code()))
            self.assertNotIn("another place", notebook.edit(self.code(offset=4)))
            self.assertEqual(notebook.show("lib.clean(5), clean(5)"), ((1, 1), ""))

    def test_a_new_module_takes_the_place_of_an_imported_one_until_it_is_deleted(self):
        with own_modules():
            sys.modules.pop("colorsys", None)
            notebook, code = Notebook(self, self.code()), self.code()
            notebook.run("import colorsys")
            Path(code, "colorsys.py").write_text("ONE_THIRD = 3")
            self.assertNotIn("had been changed", notebook.edit(code))
            self.assertEqual(notebook.show("colorsys.ONE_THIRD"), (3, ""))
            notebook.edit(self.code())
            self.assertEqual(notebook.show("colorsys.ONE_THIRD"), (1 / 3, ""))

    def test_a_module_that_a_package_makes_for_itself_is_from_no_other_place(self):
        before, after = self.code(), self.code(offset=4)
        for code in (before, after):
            Path(code, "made.py").write_text(
                "import sys\nsys.modules['made.part'] = type(sys)('made.part')")
        with own_modules():
            notebook = Notebook(self, before)
            notebook.run("import lib, made")
            self.assertNotIn("another place", notebook.edit(after))

    def test_a_module_that_the_worker_itself_needs_stays_and_every_cell_says_so(self):
        code = self.code()
        for name in ("random.py", "__main__.py", "ast.txt", "tempfile/data.py"):
            Path(code, name).parent.mkdir(exist_ok=True)
            Path(code, name).touch()
        with own_modules():
            notebook = Notebook(self, code)
            for _ in range(2):
                self.assertRegex(notebook.run(""), "Rename random in your code")
            self.assertEqual(notebook.edit(self.code()), "")
            self.assertIs(sys.modules["random"], random)

    def test_a_process_pool_that_outlasts_an_edit_is_named(self):
        with own_modules():
            notebook = Notebook(self, self.code())
            with ProcessPoolExecutor(1) as pool:
                pool.submit(int).result()
                self.assertIn("process pool", notebook.edit(self.code(offset=4)))
            self.assertEqual(notebook.edit(self.code()), "")

    def test_code_that_is_too_deep_to_read_still_runs(self):
        # Libraries that other tests import may have raised it.
        self.addCleanup(sys.setrecursionlimit, sys.getrecursionlimit())
        sys.setrecursionlimit(1000)
        with own_modules():
            notebook = Notebook(self, self.code())
            said = notebook.run("text = 'a'" + " + 'b'" * 1200)
            self.assertEqual(len(notebook.namespace["text"]), 1201)
            self.assertIn("could not be read (RecursionError)", said)

    def test_every_cell_hears_of_a_module_that_cannot_be_imported(self):
        with own_modules():
            notebook = Notebook(self, self.code())
            notebook.run("import lib\nrate = lib.RATE")
            notebook.edit(self.code(rate="10 +"))
            self.assertRegex(notebook.run("pass"), "(?s)lib could not be reloaded.*SyntaxError")
            notebook.edit(self.code(rate=10))
            self.assertEqual(notebook.show("lib.scale(1)"), (10, ""))
            self.assertIn("out of date: rate.", notebook.run("rate"))
