"""pyspark's repeated tries to import ipykernel end as they would without the hints."""
import importlib.util
import sys
import tempfile
import unittest
from importlib.machinery import PathFinder
from pathlib import Path
from unittest import mock

from envspark_worker.libraries import ImportHints


def import_from(module):
    exec("import ipykernel", {"__name__": module})


class MissingKernelTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.hints = ImportHints("JUPYTER")
        self.finder = mock.Mock(wraps=PathFinder)
        for patch in (mock.patch.object(sys, "path", [folder.name]), mock.patch.dict(sys.modules),
                      mock.patch.object(sys, "meta_path", [self.hints, self.finder])):
            patch.start()
            self.addCleanup(patch.stop)
        sys.modules.pop("ipykernel", None)

    def miss(self):
        with self.assertRaisesRegex(ModuleNotFoundError, "^No module named 'ipykernel'$"):
            import_from("pyspark.errors.utils")

    def install(self):
        (self.folder / "ipykernel.py").touch()
        sys.path_importer_cache.pop(str(self.folder), None)

    def test_the_path_is_searched_once_a_cell(self):
        for _ in range(3):
            self.miss()
        self.assertEqual(self.finder.find_spec.call_count, 1)
        self.install()
        self.hints.forget()
        import_from("pyspark.errors.utils")
        self.assertIn("ipykernel", sys.modules)

    def test_other_code_always_searches(self):
        self.miss()
        self.assertIsNone(importlib.util.find_spec("ipykernel"))
        self.install()
        import_from("__main__")
        self.assertIn("ipykernel", sys.modules)
