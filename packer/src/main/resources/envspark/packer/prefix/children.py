"""Adapts the arguments of _posixsubprocess.fork_exec, by which Python starts other programs."""
import os
import sys
from typing import Any, List

COMMAND, CANDIDATES, KEPT, VARIABLES = 0, 1, 3, 5


def adapt(arguments: List[Any], descriptor: int) -> List[Any]:
    if os.path.isdir("/proc/self/fd/%d" % descriptor):  # A daemon may have closed it.
        arguments[KEPT] = tuple(sorted({descriptor, *arguments[KEPT]}))
    if arguments[VARIABLES] is not None and is_for_rdd_pipe():
        inherit_variables(arguments)
    return arguments


def is_for_rdd_pipe() -> bool:
    frame = sys._getframe(3)
    while frame.f_globals.get("__name__") == "subprocess" and frame.f_back:
        frame = frame.f_back
    return frame.f_globals.get("__name__") in ("pyspark.rdd", "pyspark.core.rdd")


def inherit_variables(arguments: List[Any]) -> None:
    """pyspark gives a piped command only the variables that it is told of, so not even a PATH."""
    variables = dict(os.environb)
    variables.update(pair.split(b"=", 1) for pair in arguments[VARIABLES])
    arguments[VARIABLES] = [b"=".join(pair) for pair in variables.items()]
    program = os.fsencode(arguments[COMMAND][0])
    if b"/" not in program:
        arguments[CANDIDATES] = tuple(
            os.path.join(folder, program) for folder in variables.get(b"PATH", b"").split(b":"))
