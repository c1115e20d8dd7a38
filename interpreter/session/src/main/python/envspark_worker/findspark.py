"""Takes the place of the package findspark, since the notebook's Spark has been found already."""
from __future__ import annotations

import os
from typing import Iterable

from . import submit_args
from .channel import EnvsparkError, say

# Read now, because notebooks set the variable to the Spark of their author's machine.
HOME = os.environ.get("SPARK_HOME", "")


def find() -> str:
    """The folder of the notebook's Spark."""
    return HOME


def init(spark_home: str | None = None, python_path: str | None = None, edit_rc: bool = False,
         edit_profile: bool = False) -> None:
    """pyspark can be imported without this. It only names what it is asked for and cannot do."""
    if edit_rc or edit_profile:
        raise EnvsparkError("findspark.init() changes no files here. Remove edit_rc and "
                            "edit_profile.")
    wanted = spark_home or os.environ.get("SPARK_HOME") or HOME
    if os.path.realpath(wanted) != os.path.realpath(HOME):
        say(f"findspark: this notebook's Spark is {HOME}, and not {wanted}. For another, set "
            "SPARK_HOME before the notebook starts.")
    if python_path:
        say(f"findspark: executors use the environment's Python, and not {python_path}.")
    os.environ["SPARK_HOME"] = HOME


def add_packages(packages: str | Iterable[str]) -> None:
    """Adds --packages to PYSPARK_SUBMIT_ARGS."""
    submit_args.prepend("--packages", packages)


def add_jars(jars: str | Iterable[str]) -> None:
    """Adds --jars to PYSPARK_SUBMIT_ARGS."""
    submit_args.prepend("--jars", jars)
