"""Makes all that refers to an old function, class or module refer to its successor.

So a UDF, a wrapper or a list that holds ``lib.f`` stays what it is and calls the new code, and
pickle, which takes only the very object that a module has, still sends it by its name.
"""
from __future__ import annotations

import contextlib
import functools
import gc
from types import CellType, FunctionType, MemberDescriptorType, MethodType
from typing import Any, Iterator

CACHED: Any = type(functools.lru_cache(len))
CHUNK = 512


class Successors:
    def __init__(self) -> None:
        self._new: dict[int, Any] = {}
        # Kept alive, since they are known by their ids.
        self._old: list[Any] = []

    def add(self, old: Any, new: Any) -> bool:
        """Tells whether ``old`` had none yet."""
        if old is new or id(old) in self._new:
            return False
        self._old.append(old)
        self._new[id(old)] = new
        return True

    def of(self, value: Any) -> Any:
        return self._new.get(id(value), value)

    def replace_everywhere(self, but_in: list[Any]) -> None:
        classes = list(all_classes(object, set()))
        # A class is changed only through setattr, or Python's caches would keep the old value.
        of_classes = [part for kind in classes
                      for part in (kind.__mro__, kind.__bases__, *gc.get_referents(vars(kind)))]
        skipped = set(map(id, [self._old, self._new, of_classes, *of_classes, *but_in]))
        done = 0
        # What cannot be changed, such as a tuple, gets a successor too, for the next round.
        while done < len(self._old):
            wanted, done = set(map(id, self._old[done:])), len(self._old)
            holders = [holder for holder in referrers(wanted)
                       if id(holder) not in skipped and id(holder) not in self._new]
            for holder in holders:
                self._rebuild(holder)
            for holder in holders:
                # An object may refuse, and is then named as out of date where it is used.
                with contextlib.suppress(Exception):
                    self._change(holder)
        for kind in classes:
            if id(kind) not in self._new:
                with contextlib.suppress(Exception):
                    self._change_class(kind)

    def _rebuild(self, holder: Any) -> None:
        kind = type(holder)
        if kind is tuple or kind is frozenset:
            self.add(holder, kind(map(self.of, holder)))
        elif kind is MethodType:
            self.add(holder, MethodType(self.of(holder.__func__), self.of(holder.__self__)))
        elif kind is staticmethod or kind is classmethod:
            self.add(holder, kind(self.of(holder.__func__)))
        elif kind is CACHED:
            self.add(holder, functools.lru_cache(**holder.cache_parameters())(
                self.of(holder.__wrapped__)))

    def _change(self, holder: Any) -> None:
        kind = type(holder)
        if issubclass(kind, type):
            return
        if self.of(kind) is not kind:
            object.__setattr__(holder, "__class__", self.of(kind))
        if issubclass(kind, dict):
            for key, value in list(dict.items(holder)):
                if self.of(key) is not key:
                    del holder[key]
                    holder.setdefault(self.of(key), self.of(value))
                elif self.of(value) is not value:
                    holder[key] = self.of(value)
        elif issubclass(kind, list):
            holder[:] = map(self.of, holder)
        elif kind is set:
            items = set(map(self.of, holder))
            holder.clear()
            holder.update(items)
        elif kind is CellType:
            holder.cell_contents = self.of(holder.cell_contents)
        elif kind is FunctionType:
            holder.__defaults__ = self.of(holder.__defaults__)
        elif kind is functools.partial:
            holder.__setstate__((self.of(holder.func), self.of(holder.args), holder.keywords,
                                 vars(holder)))
        else:
            self._change_attributes(holder)

    def _change_attributes(self, holder: Any) -> None:
        for kind in type(holder).__mro__:
            for slot in vars(kind).values() if "__slots__" in vars(kind) else ():
                if type(slot) is MemberDescriptorType:
                    with contextlib.suppress(AttributeError):  # It is not set.
                        slot.__set__(holder, self.of(slot.__get__(holder)))
        self._change(object.__getattribute__(holder, "__dict__"))

    def _change_class(self, kind: type) -> None:
        for name, value in list(vars(kind).items()):
            if self.of(value) is not value:
                type.__setattr__(kind, name, self.of(value))
        if any(self.of(base) is not base for base in kind.__bases__):
            kind.__bases__ = tuple(map(self.of, kind.__bases__))


def all_classes(kind: type, seen: set[int]) -> Iterator[type]:
    subclasses: list[type] = type.__subclasses__(kind)
    for subclass in subclasses:
        if id(subclass) not in seen:
            seen.add(id(subclass))
            yield subclass
            yield from all_classes(subclass, seen)


def referrers(ids: set[int]) -> list[Any]:
    """As gc.get_referrers, whose time grows with the number of objects that it is asked about."""
    def refer(*objects: Any) -> bool:
        return not ids.isdisjoint(map(id, gc.get_referents(*objects)))

    found: list[Any] = []
    # No closure may hold this list. It would be on it, and keep everything until a full collection.
    everything = gc.get_objects()
    for start in range(0, len(everything), CHUNK):
        if refer(*everything[start:start + CHUNK]):
            found += filter(refer, everything[start:start + CHUNK])
    return found


def instances(kind: type) -> list[Any]:
    """Of a class that is written in Python. Each of them refers to its class."""
    kinds = [kind, *all_classes(kind, set())]
    return [one for one in gc.get_referrers(*kinds) if issubclass(type(one), kind)]
