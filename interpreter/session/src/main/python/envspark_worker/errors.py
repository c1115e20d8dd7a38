"""Reports a failed Spark call by its cause, not by the layers that it passed through."""
from __future__ import annotations

import sys
import traceback
from types import TracebackType

from py4j.protocol import Py4JError, Py4JJavaError

from .channel import Message

try:
    from pyspark.errors.exceptions.captured import CapturedException
except ImportError:  # Before Spark 3.4.
    from pyspark.sql.utils import CapturedException

CANCELLED = "cancelled. Your variables are kept."
LAYERS = ("/pyspark.zip/", "/py4j/", "/IPython/", "/envspark_worker/")


def spark_error(error: BaseException | None, trace: TracebackType | None) -> Message | None:
    """The content of an error message, if Spark raised this. The session finds the cause in it."""
    lost = isinstance(error, ConnectionError) and any(
        "/py4j/" in frame.filename for frame in traceback.extract_tb(trace))
    if not lost and not isinstance(error, (Py4JError, CapturedException)):
        return None
    name = type(error).__name__
    lines = ["", "Called from:", own_frames(trace), "Run %jvm_trace for the JVM's trace."]
    from_jvm = isinstance(error, (Py4JJavaError, CapturedException))
    report = jvm_trace(error) if from_jvm else f"{name}: {error}"
    if "Traceback (most recent call last):" not in report and isinstance(error, CapturedException):
        report = f"{name}: {error}".partition("JVM stacktrace:")[0]
    return {"ename": name, "spark": report, "traceback": lines}


def own_frames(trace: TracebackType | None) -> str:
    own = [frame for frame in traceback.extract_tb(trace)
           if not any(layer in frame.filename for layer in LAYERS)]
    return "".join(traceback.format_list(own)).rstrip()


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
    pandas, pyspark = sys.modules.get("pandas"), sys.modules["pyspark"]
    frames = traceback.extract_tb(error.__traceback__)
    if pandas and frames and "/pyspark/pandas/" in frames[-1].filename:
        first_unfit = 2 if pyspark.__version__ < "3.5" else 3
        if (isinstance(error, (ImportError, AttributeError))
                and int(pandas.__version__.split(".")[0]) >= first_unfit):
            return [f"Spark {pyspark.__version__}'s pandas API needs a pandas older than "
                    f"{first_unfit}, and this is {pandas.__version__}. Put pandas<{first_unfit} in "
                    "the environment's dependencies."]
    return []


def jvm_trace(error: BaseException | None) -> str:
    if isinstance(error, CapturedException):
        trace = getattr(error, "_stackTrace", None) or getattr(error, "stackTrace", None)
        return str(trace or error)
    if isinstance(error, Py4JJavaError):
        try:
            return str(error)
        except Exception:  # The text has to be fetched from a driver that may be gone.
            return "The Spark driver has ended."
    return "The last error did not come from Spark."
