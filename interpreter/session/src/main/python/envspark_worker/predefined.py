"""The names that notes for Zeppelin's %spark.pyspark use without an import."""
from __future__ import annotations

import os
import sys
import warnings
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession, SQLContext

from .spark import Attachment, StandIn


def predefined(spark: Attachment) -> dict[str, Any]:
    return {"os": os, "sys": sys, "warnings": warnings, "SparkConf": SparkConf,
            "SparkContext": SparkContext, "SparkSession": SparkSession, "SQLContext": SQLContext,
            "sqlc": StandIn(spark, "sqlContext", SQLContext)}
