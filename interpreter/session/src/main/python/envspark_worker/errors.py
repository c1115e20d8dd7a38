"""Reports a failed Spark call by its cause, not by the layers that it passed through."""
from __future__ import annotations

import linecache
import os
import sys
import traceback
from types import TracebackType

import envspark_compat as compat
from py4j.protocol import Py4JError, Py4JJavaError

from .channel import Message

CANCELLED = "cancelled. Your variables are kept."
LAYERS = ("/pyspark.zip/", "/py4j/", "/IPython/", "/envspark_worker/", "/envspark_compat.py")


def spark_error(error: BaseException | None, trace: TracebackType | None) -> Message | None:
    """The content of an error message, if Spark raised this. The session finds the cause in it."""
    lost = isinstance(error, ConnectionError) and any(
        "/py4j/" in frame.filename for frame in traceback.extract_tb(trace))
    converted = compat.READ_ERRORS.is_converted(error)
    if not (lost or converted or isinstance(error, Py4JError)):
        return None
    name = type(error).__name__
    lines = ["", "Called from:", own_frames(trace), "Run %jvm_trace for the JVM's trace."]
    from_jvm = converted or isinstance(error, Py4JJavaError)
    report = jvm_trace(error) if from_jvm else f"{name}: {error}"
    if "Traceback (most recent call last):" not in report and converted:
        report = f"{name}: {error}".partition("JVM stacktrace:")[0]
    # Executors lack the source of cells. The report lacks a crash's stack, which may need any.
    cells = {cell: linecache.getlines(cell) for cell in list(linecache.cache)
             if cell.startswith("<ipython-input-")
             and (cell in report or "exited unexpectedly" in report)}
    return {"ename": name, "spark": report, "traceback": lines, "cells": cells}


def own_frames(trace: TracebackType | None) -> str:
    """The user's frames on this machine. A line that a recursion passes again shows only once."""
    frames = compat.READ_ERRORS.on_this_machine(traceback.extract_tb(trace))
    # The standard library's frames at the end only show that py4j was waiting, as in socket.py.
    while frames and os.path.dirname(frames[-1].filename) == os.path.dirname(os.__file__):
        frames.pop()
    own = [frame for frame in frames if not any(layer in frame.filename for layer in LAYERS)]
    once = [frame for at, frame in enumerate(own) if frame not in own[at + 1:]]
    return "".join(traceback.format_list(once)).rstrip()


def passes_layers(trace: TracebackType | None) -> bool:
    """Whether the cell was waiting for Spark or for the session, whose frames tell nothing."""
    return any(layer in frame.filename for frame in traceback.extract_tb(trace)
               for layer in LAYERS if layer != "/IPython/")


def interrupt(trace: TracebackType | None) -> Message:
    own = own_frames(trace)
    return {"ename": "KeyboardInterrupt", "evalue": "", "traceback": [
        own and "Traceback (most recent call last):", own, "KeyboardInterrupt: " + CANCELLED]}


def advice(error: BaseException) -> list[str]:
    """What to add to an ordinary traceback."""
    if isinstance(error, KeyboardInterrupt):
        return ["The cell was " + CANCELLED]
    if isinstance(error, NameError) and "'dbutils'" in str(error):
        return ["dbutils exists only in Databricks. Here, use !hdfs dfs for files, z.input() or a "
                "cell tagged 'parameters' for widgets, environment variables for secrets, %run "
                "for other notebooks, and %pip for libraries."]
    pandas = sys.modules.get("pandas")
    frames = traceback.extract_tb(error.__traceback__)
    if pandas and frames and "/pyspark/pandas/" in frames[-1].filename:
        first_unfit = compat.first_unfit_pandas()
        if (isinstance(error, (ImportError, AttributeError))
                and int(pandas.__version__.split(".")[0]) >= first_unfit):
            return [f"Spark {compat.version()}'s pandas API needs a pandas older than "
                    f"{first_unfit}, and this is {pandas.__version__}. Put pandas<{first_unfit} in "
                    "the environment's dependencies."]
    return []


def jvm_trace(error: BaseException | None) -> str:
    if compat.READ_ERRORS.is_converted(error):
        return compat.READ_ERRORS.jvm_trace(error)
    if isinstance(error, Py4JJavaError):
        try:
            return str(error)
        except Exception:  # The text has to be fetched from a driver that may be gone.
            return "The Spark driver has ended."
    return "The last error did not come from Spark."
