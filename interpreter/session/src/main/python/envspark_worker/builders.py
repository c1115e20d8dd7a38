"""Takes the settings that code gives pyspark's own ways of starting Spark to the session."""
from __future__ import annotations

import functools
import inspect
import os
from typing import Any

from pyspark import RDD, SparkConf, SparkContext
from pyspark.sql import SparkSession

from .spark import Attachment


def intercept(attachment: Attachment) -> None:
    """Left alone, they would find the notebook's application running and drop their settings."""
    _intercept_conf(attachment)
    _intercept_builder(attachment)
    _intercept_context(attachment)
    _intercept_pipe()


def _intercept_conf(attachment: Attachment) -> None:
    create = SparkConf.__init__

    @functools.wraps(create)
    def without_starting(*values: Any, **named: Any) -> None:
        with attachment.only_looking():
            create(*values, **named)
    SparkConf.__init__ = without_starting


def _intercept_builder(attachment: Attachment) -> None:
    get_or_create = SparkSession.Builder.getOrCreate

    @functools.wraps(get_or_create)
    def notebooks(builder: Any) -> Any:
        if "spark.remote" in builder._options:
            return get_or_create(builder)
        options = dict(builder._options)
        # Before Spark 3.4 all builders share one dictionary, which would outlive the application.
        vars(SparkSession.Builder).get("_options", {}).clear()
        return attachment.start(options)["spark"]
    SparkSession.Builder.getOrCreate = notebooks


def _intercept_context(attachment: Attachment) -> None:
    create = SparkContext.__init__

    def new(kind: type, *values: Any, **named: Any) -> Any:
        given = inspect.signature(create).bind(None, *values, **named).arguments
        if kind is not SparkContext or given.get("gateway"):
            return object.__new__(kind)
        settings = dict(given["conf"].getAll()) if given.get("conf") else {}
        for name, key in (("master", "spark.master"), ("appName", "spark.app.name")):
            if given.get(name):
                settings[key] = given[name]
        for name, value in (given.get("environment") or {}).items():
            settings["spark.executorEnv." + name] = value
        context = attachment.start(settings)["sc"]
        for path in given.get("pyFiles") or ():
            context.addPyFile(path)
        return context

    @functools.wraps(create)
    def init(context: Any, *values: Any, **named: Any) -> None:
        if "_jsc" not in vars(context):
            create(context, *values, **named)

    SparkContext.__new__ = staticmethod(new)
    SparkContext.__init__ = init
    SparkContext.getOrCreate = classmethod(lambda _, conf=None: SparkContext(conf=conf))


def _intercept_pipe() -> None:
    """pyspark gives a piped command no PATH. An archive corrects that, but local tasks use none."""
    pipe = RDD.pipe

    @functools.wraps(pipe)
    def activated(rdd: Any, command: str, env: Any = None, *values: Any, **named: Any) -> Any:
        if rdd.context.master.startswith("local"):
            env = {**os.environ, **(env or {})}
        return pipe(rdd, command, env, *values, **named)
    RDD.pipe = activated
