"""Runs a notebook's Python cells in IPython, attached to its Spark application."""
