"""What can be told of a function without calling it."""
from __future__ import annotations

import dis
import functools
import inspect
from types import CodeType, FunctionType, MethodType
from typing import Any


def codes(function: Any, with_globals: bool = False) -> set[CodeType]:
    """Its code, and that of the functions which it defines, wraps or closes over."""
    found: set[CodeType] = set()
    seen: dict[int, Any] = {}
    waiting = [function]
    while waiting:
        one = waiting.pop()
        if id(one) in seen:
            continue
        seen[id(one)] = one
        if isinstance(one, CodeType):
            found.add(one)
            waiting += [value for value in one.co_consts if isinstance(value, CodeType)]
        elif isinstance(one, FunctionType):
            waiting.append(one.__code__)
            for cell in one.__closure__ or ():
                try:
                    waiting.append(cell.cell_contents)
                except ValueError:  # The variable has no value yet.
                    pass
            if with_globals:
                waiting += map(one.__globals__.get, one.__code__.co_names)
        elif isinstance(one, MethodType):
            waiting.append(one.__func__)
        elif isinstance(one, functools.partial):
            waiting.append(one.func)
        elif callable(one):
            waiting.append(inspect.getattr_static(type(one), "__call__", None))
    return found


def rebinds_parameters(code: CodeType) -> bool:
    """If not, a frame of this code still has the arguments that it was called with."""
    positional, rest, keywords = inspect.getargs(code)
    names = {*positional, rest, keywords}
    for one in codes(code):
        # An inner function reaches them only through nonlocal.
        writes = ("STORE_DEREF", "DELETE_DEREF", *(("STORE_FAST", "DELETE_FAST") * (one is code)))
        for step in dis.get_instructions(one):
            if step.opname.startswith(writes):
                touched = step.argval if isinstance(step.argval, tuple) else (step.argval,)
                if names.intersection(touched[:1] if "LOAD" in step.opname else touched):
                    return True
    return False


def is_plain(function: Any) -> bool:
    """Whether its frame is sure to show just the arguments of its call."""
    return (isinstance(function, FunctionType) and not function.__defaults__
            and not function.__code__.co_kwonlyargcount
            and not rebinds_parameters(function.__code__))
