"""Keeps the table that a cell with saveAs shows, with its types. See the driver's SavedRows."""
from __future__ import annotations

import os
from typing import Any

import envspark_compat as compat

from . import sharing
from .values import is_a

# Where the running cell's table goes. Empty without saveAs.
file = ""


def keep(value: Any, limit: int) -> Any:
    """Returns what to show: for a Spark frame, the very rows that were kept."""
    if file and is_a(value, "pyspark.sql", "DataFrame"):
        spark = value.sparkSession
        saved_rows = compat.JAVA_FRAMES.driver(spark, "SavedRows")
        kept = saved_rows.keep(compat.JAVA_FRAMES.to_java(value), limit, file)
        return compat.JAVA_FRAMES.from_java(kept, spark)
    if file and is_a(value, "pandas", "DataFrame", "Series"):
        refusal = ("its cell showed several tables. Save a cell that shows one."
                   if os.path.getsize(file)
                   else sharing.write(value.to_frame() if value.ndim == 1 else value, file))
        if refusal:
            sharing.write(refusal, file)
    return value
