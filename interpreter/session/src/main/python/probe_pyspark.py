"""Prints a line for each capability that Python has or lacks with this pyspark, for the doctor."""
import importlib.util

import envspark_compat as compat
from envspark_worker.pandas_compat import PANDAS_COLUMNS

compat.describe(compat.ALL + ([PANDAS_COLUMNS] if importlib.util.find_spec("pandas") else []))
