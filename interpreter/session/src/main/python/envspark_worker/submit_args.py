"""Reads PYSPARK_SUBMIT_ARGS, the options that plain pyspark gives spark-submit, as settings."""
from __future__ import annotations

import os
import shlex
from typing import Iterable

from .channel import EnvsparkError

VARIABLE = "PYSPARK_SUBMIT_ARGS"
PROGRAM = "pyspark-shell"
SETTINGS = {
    "--archives": "spark.archives",
    "--deploy-mode": "spark.submit.deployMode",
    "--driver-class-path": "spark.driver.extraClassPath",
    "--driver-cores": "spark.driver.cores",
    "--driver-java-options": "spark.driver.extraJavaOptions",
    "--driver-library-path": "spark.driver.extraLibraryPath",
    "--driver-memory": "spark.driver.memory",
    "--exclude-packages": "spark.jars.excludes",
    "--executor-cores": "spark.executor.cores",
    "--executor-memory": "spark.executor.memory",
    "--files": "spark.files",
    "--jars": "spark.jars",
    "--keytab": "spark.kerberos.keytab",
    "--master": "spark.master",
    "--name": "spark.app.name",
    "--num-executors": "spark.executor.instances",
    "--packages": "spark.jars.packages",
    "--principal": "spark.kerberos.principal",
    "--py-files": "spark.submit.pyFiles",
    "--queue": "spark.yarn.queue",
    "--repositories": "spark.jars.repositories",
    "--total-executor-cores": "spark.cores.max",
}


def text() -> str:
    return os.environ.get(VARIABLE, "")


def prepend(option: str, values: str | Iterable[str]) -> None:
    value = values if isinstance(values, str) else ",".join(values)
    os.environ[VARIABLE] = f"{option} {shlex.quote(value)} {text() or PROGRAM}"


def settings(line: str) -> dict[str, str]:
    """As in spark-submit, the last of a repeated option counts, and any option wins over --conf."""
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise EnvsparkError(f"{VARIABLE} cannot be read: {error}. Check its quotes.") from None
    named, confs = {}, {}
    while words and words != [PROGRAM]:
        word = words.pop(0)
        option, joined, value = word.partition("=")
        if word == PROGRAM:
            raise EnvsparkError(f"{VARIABLE} has '{words[0]}' after {PROGRAM}, where Spark does "
                                f"not read it. Put {PROGRAM} last.")
        if option not in (*SETTINGS, "--conf", "-c"):
            raise EnvsparkError(f"{VARIABLE} has '{option}', which envspark does not take. "
                                "Remove it, or give its setting with --conf NAME=VALUE.")
        if not joined:
            if words in ([], [PROGRAM]):
                raise EnvsparkError(f"{VARIABLE} has no value after {option}. Add one.")
            value = words.pop(0)
        if option in SETTINGS:
            named[SETTINGS[option]] = value
            continue
        name, equals, value = value.partition("=")
        if not equals:
            raise EnvsparkError(f"{VARIABLE} has '{option} {name}'. Write NAME=VALUE.")
        confs[name] = value
    return {**confs, **named}
