"""Reaches the Python of a venv, which reads none of the environment's .pth files."""
import os
import sys

import _envspark_neutral  # noqa: F401


def run_the_one_that_this_hides() -> None:
    behind = sys.path[sys.path.index(os.path.dirname(__file__)) + 1:]
    spec = sys.modules["_frozen_importlib_external"].PathFinder.find_spec(__name__, behind)
    if spec:
        from importlib.util import module_from_spec
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


run_the_one_that_this_hides()
