"""Finds the call in which a task has failed, and reports its input as the function received it.

After the report's header comes a pickled dict, which the notebook's failed_calls.py reads. Each of
the user's values in it is a pickle of its own, so that one that cannot be loaded costs no other.
"""
from __future__ import annotations

import datetime
import inspect
import itertools
import json
import numbers
import pickle
import traceback
from types import FrameType
from typing import Any

from envspark_compat import WATCH_CALLS, is_sparks

from . import functions
from .calls import Call, Calls, Copy, InHand, is_pandas, key_text, rows_in
from .saving import LIMIT, Saver, TooLarge

UNCHANGING = (type(None), numbers.Number, str, bytes, range, datetime.date, datetime.time,
              datetime.timedelta)


def report(calls: Calls, error: Exception) -> None:
    steps = list(traceback.walk_tb(error.__traceback__))
    if isinstance(error.__context__, StopIteration) and WATCH_CALLS.is_plumbing(steps[-1][0]):
        steps += traceback.walk_tb(error.__context__.__traceback__)  # pyspark has replaced it.
    frames = [frame for frame, _ in steps]
    summary = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(": ")[:200]

    def send(hint: str, body: dict[str, Any] | None = None) -> None:
        header = {"language": "Python", "error": summary, "hint": hint, "kept": bool(body)}
        calls.report("input", json.dumps(header).encode(), b"\n",
                     pickle.dumps(body, 5) if body else b"")

    call = failed_call(calls, frames)
    has_returned = not call
    call = call or refused_call(calls, frames)
    if not call:
        return send("No input is kept, since it is not known which call of a function led to this.")
    received, saver = Received(calls, call, key_text(frames)), Saver()
    body: dict[str, Any] = {"error": summary, "iterators": received.iterators}
    try:
        if received.is_too_large:
            raise TooLarge
        body["input"] = saver.save((received.arguments, received.keywords))
        hint = ("The function returned, but Spark could not use its result. " * has_returned
                + received.hint(has_returned))
    except TooLarge:
        return send(f"The input of the call that failed{received.about()} is not kept, since it is "
                    f"over {LIMIT}. Try the function on a sample.")
    except Exception as cause:  # Its message could quote a row.
        hint = body["refusal"] = (f"The input of the call that failed{received.about()} is not "
                                  f"kept, since it cannot be pickled ({type(cause).__name__}).")
    own = [] if has_returned else [step for step in steps if not WATCH_CALLS.is_plumbing(step[0])]
    body["frames"] = saver.frames(own)
    send(hint + " %debug opens the function where it failed." * bool(own), body)


def failed_call(calls: Calls, frames: list[FrameType]) -> Call | None:
    """The innermost, since a function that takes rows from an earlier one also gets its error."""
    if any(WATCH_CALLS.is_plumbing(frame) and WATCH_CALLS.reads_input(frame) for frame in frames):
        return None  # Spark could not give the function its next rows.
    for at, frame in reversed(list(enumerate(frames))):
        if not WATCH_CALLS.is_plumbing(frame):
            continue
        found = WATCH_CALLS.call_in(frame)
        if found and not is_sparks(found[0]):
            return Call(found[0], "row", found[1], found[2])
        called = list(itertools.takewhile(lambda inner: not WATCH_CALLS.is_plumbing(inner),
                                          frames[at + 1:]))
        generators = [inner.f_code for inner in called
                      if inner.f_code.co_flags & inspect.CO_GENERATOR]
        reached = {call: functions.codes(call.function, with_globals=True)
                   for call in calls.latest.values()} if generators else {}
        for code in reversed(generators):
            if makers := [call for call in reached if code in reached[call]]:
                return makers[0] if len(makers) == 1 else None
        if isinstance(call := frame.f_locals.get("call"), Call):
            return call
        if called and any(called[0].f_code in functions.codes(stage) for stage in calls.stages):
            return call_from_frame(called[0])
    return None


def call_from_frame(frame: FrameType) -> Call | None:
    code, values = frame.f_code, frame.f_locals
    names, rest, keywords = inspect.getargs(code)
    if functions.rebinds_parameters(code) or code.co_flags & inspect.CO_GENERATOR:
        return None
    first = 1 if names[:1] in (["self"], ["cls"]) else 0
    return Call(None, "row",
                (*map(values.get, names[first:code.co_argcount]), *values.get(rest or "", ())),
                {**{name: values[name] for name in names[code.co_argcount:]},
                 **values.get(keywords or "", {})})


def refused_call(calls: Calls, frames: list[FrameType]) -> Call | None:
    """The call whose result Spark was converting. With several UDFs, it could be that of any."""
    if len(calls.stages) != 1 or any(map(WATCH_CALLS.reads_input, frames)):
        return None
    for frame in filter(WATCH_CALLS.is_plumbing, frames):
        if (arguments := WATCH_CALLS.converted_in(frame)) is not None:
            return Call(calls.stages[0], "row", arguments)
    return next((call for call in calls.latest.values() if call.kind in ("batch", "group")), None)


def cannot_change(value: Any) -> bool:
    if isinstance(value, (tuple, frozenset)):
        return all(map(cannot_change, value))
    module = type(value).__module__
    return (isinstance(value, UNCHANGING) or module.startswith(("pyarrow.", "pandas._libs."))
            or module == "numpy" and getattr(value, "ndim", 1) == 0)


def has_changing_cells(table: Any) -> bool:
    """A copy of a pandas object shares the lists, dicts and arrays in its cells."""
    columns = [column for _, column in table.items()] if table.ndim == 2 else [table]
    return not all(cannot_change(cell) for column in columns if column.dtype == object
                   for cell in column)


class Received:
    """A call's arguments as they were before it, and what the user must be told of them."""

    def __init__(self, calls: Calls, call: Call, key: str) -> None:
        self._calls, self._call, self._key = calls, call, key
        self._twins = self._reloaded() if self._is_first_reader() else {}
        self._may_be_changed = False
        self._in_hand = ""
        self._values: list[Any] = []
        self.is_too_large = False
        arguments, keywords = call.arguments, call.keywords
        if keywords and call.function:
            try:
                bound = inspect.signature(call.function).bind(*arguments, **keywords)
                if any(name in bound.signature.parameters for name in bound.kwargs):
                    bound.apply_defaults()  # These fill the gaps before an argument with a name.
                arguments, keywords = bound.args, bound.kwargs
            except (TypeError, ValueError):
                pass  # That may be the very error.
        self.iterators = [at for at, value in enumerate(arguments) if isinstance(value, InHand)]
        self.arguments = tuple(map(self._original, arguments))
        self.keywords = {name: self._original(value) for name, value in keywords.items()}

    def _is_first_reader(self) -> bool:
        """Whether no other call can have changed a row between its arrival and this call."""
        call, (first, *later) = self._call, self._calls.stages
        if call.function is first and not later:
            return True
        own = functions.codes(call.function)
        # With two arguments, one is what earlier calls have built, as in reduce.
        return (len(call.arguments) == 1 and bool(own) and own <= functions.codes(first)
                and not any(own <= functions.codes(stage) for stage in later))

    def _reloaded(self) -> dict[int, Any]:
        """For the id of each value in the batch of rows, that value as it arrived."""
        twins: dict[int, list[Any]] = {}

        def pair(live: Any, fresh: Any) -> None:
            twins.setdefault(id(live), []).append(fresh)
            if isinstance(live, tuple):
                for parts in zip(live, fresh):
                    pair(*parts)

        if self._calls.batch and not cannot_change(self._call.arguments):
            rows, load = self._calls.batch
            for both in zip(rows, load()):
                pair(*both)
        # A value that several rows share may have been changed by the call for an earlier one.
        return {key: found[0] for key, found in twins.items() if len(found) == 1}

    def _original(self, value: Any) -> Any:
        if isinstance(value, InHand):
            return self._items(value)
        if isinstance(value, Copy):
            value = value.value
            self.is_too_large |= value is None
            self._may_be_changed |= value is not None and has_changing_cells(value)
        elif id(value) in self._twins:
            value = self._twins[id(value)]
        elif type(value) is tuple and any(isinstance(part, Copy) for part in value):
            return tuple(map(self._original, value))
        else:
            self._may_be_changed |= not cannot_change(value)
        self._values.append(value)
        return value

    def _items(self, iterator: InHand) -> list[Any]:
        if iterator.unit == "pickled batch":
            rows = list(self._calls.batch[1]()) if self._calls.batch else []
            self._in_hand = f"batch of {count(len(rows))}" if rows else ""
            self.is_too_large |= self._calls.has_large_batch
            return rows
        self._in_hand = iterator.unit if iterator.items else ""
        return list(map(self._original, iterator.items))

    def about(self) -> str:
        is_table = self._call.kind in ("batch", "group") or any(map(is_pandas, self._values))
        sizes = " and ".join(map(count, rows_in(self._values, self._call.kind) * is_table))
        if self._key:
            return f" (the group {self._key}{sizes and ', with '}{sizes})"
        return sizes and f" (a {'group' if self._call.kind == 'group' else 'batch'} of {sizes})"

    def hint(self, has_returned: bool) -> str:
        call = "that call" if has_returned else "the call that failed"
        text = f"z.failedInput() gives the arguments of {call}{self.about()}."
        if has_returned and self.iterators:
            text += " An earlier batch may be the cause, if the function held its result back."
        if self.keywords:
            text += " Those that only go by name are in z.failedInput().keywords."
        if self._in_hand:
            text += f" Its iterator has only the last {self._in_hand} that the function took."
        elif self.iterators:
            text += " Its iterator is empty, since the function had taken nothing from it."
        if self._call.kind == "partition" and any(
                call.kind == "row" for call in self._calls.latest.values()):
            # An iterator that is built in, such as map(int, words), leaves no frame.
            text += " The error may instead come from an iterator that an earlier flatMap returned."
        if self._may_be_changed:
            text += " If the function changed a value in place, such as a list, it stays changed."
        return text


def count(rows: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}"
