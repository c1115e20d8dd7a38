"""Remembers which of the project's names went into each variable, view and SQL function.

A function that a variable only refers to is replaced when it is edited. What was computed from it,
or copied from a constant, cannot be, so a cell that uses it is told that it is out of date.
"""
from __future__ import annotations

import ast
import enum
import functools
import re
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Iterable

import envspark_compat as compat

from .project import ProjectCode, Reload, is_code
from .reads import (Read, Use, imported_within, last_name, local_names, reads, simple_statements,
                    texts)
from .references import CACHED

# Stands for every name, where a whole module is used as a value.
ANY = "*"
# Before a name that cells write as text: that of a view, a SQL function or a value of z.put.
SQL = "sql "
DEFINES = re.compile(r"(?is)\b(?:view|cache\s+(?:lazy\s+)?table)\s+`?(\w+)`?\s+(?:\(.*?\)\s*)?as\b")
# With these, a DataFrame holds rows or values, and not just a plan.
ACTIONS = {"collect", "first", "head", "take", "tail", "toPandas", "toLocalIterator", "rdd",
           "pivot", "checkpoint", "localCheckpoint", "approxQuantile", "count", "toArrow"}
PLANS = ("DataFrame", "Column", "GroupedData")
MISSING = object()


class Kind(enum.Enum):
    FUNCTION = enum.auto()
    # Like a function, until it is pickled at its first use.
    UDF = enum.auto()
    # A DataFrame or a view, whose functions have been pickled.
    PLAN = enum.auto()
    VALUE = enum.auto()


@dataclass
class Origin:
    kind: Kind = Kind.VALUE
    # The names whose values or results it holds.
    values: set[str] = field(default_factory=set)
    # The names that it uses only when it runs.
    code: set[str] = field(default_factory=set)
    # What its functions' bodies read, which is looked up anew each time.
    late: set[Read] = field(default_factory=set)
    # The variables that its functions' bodies change in place.
    changes: set[str] = field(default_factory=set)
    out_of_date: bool = False


@dataclass
class Change:
    names: set[str]
    # Of all the project's names, see Reload.without_successor and Reload.sent_by_value.
    without_successor: set[str] = field(default_factory=set)
    sent_by_value: set[str] = field(default_factory=set)
    # The UDFs that have the new values: the ids of their objects, and their names in SQL.
    renewed: set[int | str] = field(default_factory=set)


def kind_of(value: Any) -> Kind:
    kind = type(value)
    if compat.is_udf(value):
        return Kind.UDF
    if kind.__name__ in PLANS and kind.__module__.startswith("pyspark.sql"):
        return Kind.PLAN
    if kind in (list, tuple, dict) and 0 < len(value) < 1000:
        kinds = {kind_of(item) for item in (value.values() if kind is dict else value)
                 if type(item) not in (list, tuple, dict)}
        return kinds.pop() if len(kinds) == 1 and Kind.UDF not in kinds else Kind.VALUE
    return Kind.FUNCTION if is_code(value) or kind is functools.partial else Kind.VALUE


class Origins:
    def __init__(self, namespace: dict[str, Any], project: ProjectCode) -> None:
        self._namespace = namespace
        self._project = project
        self._origins: dict[str, Origin] = {}
        # For each variable that ``from module import name`` has set, those two.
        self._imports: dict[str, tuple[str, str]] = {}
        self._star_imports: set[str] = set()

    def sql_names(self) -> list[str]:
        return [name[len(SQL):] for name in self._origins if name.startswith(SQL)]

    def out_of_date(self, code: list[ast.stmt]) -> list[str]:
        """What the ``code`` reads that is out of date, and that it does not first make again."""
        stale = {name for name, origin in self._origins.items() if origin.out_of_date}
        found: set[str] = set()
        for parts in simple_statements(code) if stale else ():
            found |= stale & {read.name for read in self._with_late(self._reads(parts))}
            stale -= set(self._targets(parts[0]))
        return sorted(name[len(SQL):] if name.startswith(SQL) else name for name in found)

    def record(self, code: list[ast.stmt], unchanged: Iterable[str] = (),
               seen: Iterable[str] = ()) -> None:
        """After the ``code`` has run, or failed before it set the ``unchanged`` variables.

        ``seen`` is what was seen to be set meanwhile. What no statement names, a function that the
        code called has set, and may come from anything that the code used.
        """
        unexplained, everything = set(seen), Origin()
        for parts in simple_statements(code):
            node = parts[0]
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self._record_import(node)
                unexplained -= {*self._imports, *self._targets(node)}
                continue
            targets = {name: kind for name, kind in self._targets(node).items()
                       if name not in unchanged}
            made = {name: self._origin(parts, kind) for name, kind in targets.items()}
            unexplained -= targets.keys()
            ran = self._origin(parts, Kind.VALUE) if calls_anything(node) else Origin()
            everything.values |= ran.values
            everything.out_of_date |= ran.out_of_date
            changed = {*self._changed_in_place(node)}.union(*(
                self._origins.get(read.name, Origin()).changes
                for read in self._with_late(self._reads(parts)) if calls_anything(node)))
            for name, origin in made.items():
                if origin.kind is Kind.FUNCTION:
                    origin.changes = {name for inner in ast.walk(node)
                                      for name in self._changed_in_place(inner)
                                      if name not in local_names(node)}
                self._imports.pop(name, None)
                self._origins.pop(name, None)
                # Any function is kept, since a name that its body reads may be set later.
                if origin.values or origin.code or origin.late or origin.out_of_date:
                    self._origins[name] = origin
            for name in changed:
                self._add_to(name, self._origin(parts, Kind.VALUE))
        for name in unexplained:
            self._origins.pop(name, None)
            self._imports.pop(name, None)
            self._add_to(name, everything)

    def _add_to(self, name: str, more: Origin) -> None:
        if more.values or more.out_of_date:
            origin = self._origins.setdefault(name, Origin())
            origin.values |= more.values
            origin.out_of_date |= more.out_of_date

    def _record_import(self, node: ast.Import | ast.ImportFrom) -> None:
        module = getattr(node, "module", None) or ""
        is_own = module.partition(".")[0] in self._project.top_names
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            self._origins.pop(name, None)
            self._imports.pop(name, None)
            if is_own and name == "*":
                self._star_imports.add(module)
                self._import_star(module, self._project.loaded().get(module))
            elif is_own:
                self._imports[name] = (module, alias.name)

    def _import_star(self, name: str, module: ModuleType | None) -> None:
        for public, value in public_names(module).items():
            if self._namespace.setdefault(public, value) is value:
                self._origins.pop(public, None)
                self._imports[public] = (name, public)

    def _targets(self, node: ast.AST) -> dict[str, Kind]:
        """The variables, views and SQL functions that a statement makes."""
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            return {node.name: kind_of(self._namespace.get(node.name))}
        names = [alias.asname or alias.name for alias in getattr(node, "names", ())
                 if isinstance(alias, ast.alias)]
        for target in assigned(node):
            names += [part.id for part in ast.walk(target)
                      if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load)]
        targets = {name: kind_of(self._namespace.get(name)) for name in names}
        for call in ast.walk(node):
            if isinstance(call, ast.Call) and call.args and isinstance(call.args[0], ast.Constant):
                method, name = last_name(call.func), SQL + str(call.args[0].value).lower()
                if compat.MAKES_VIEW.fullmatch(method):
                    targets[name] = Kind.PLAN
                elif ast.unparse(call.func) == "z.put":
                    targets[name] = Kind.VALUE
                elif method == "register" and "ud" in last_name(getattr(call.func, "value", call)):
                    targets[name] = Kind.UDF
        for text in texts(node):
            targets.update({SQL + name.lower(): Kind.PLAN for name in DEFINES.findall(text)})
        return targets

    def _changed_in_place(self, node: ast.AST) -> Iterable[str]:
        """As by ``table[key] = ...`` or ``model.fit(...)``."""
        parts = [target for target in assigned(node) if not isinstance(target, ast.Name)]
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            parts += [node.value.func] if isinstance(node.value.func, ast.Attribute) else []
        for part in parts:
            while isinstance(part, (ast.Attribute, ast.Subscript)):
                part = part.value
            value = self._namespace.get(last_name(part))
            if isinstance(part, ast.Name) and not (
                    is_code(value) or issubclass(type(value), ModuleType)
                    or type(value).__module__.startswith(("pyspark", "envspark_worker"))):
                yield part.id

    def _reads(self, parts: tuple[ast.AST, ...]) -> set[Read]:
        found = {read for part in parts for read in reads(part)}
        if isinstance(parts[0], ast.AugAssign) and isinstance(parts[0].target, ast.Name):
            found.add(Read(parts[0].target.id, (), Use.PASSED, False))
        known = self.sql_names()
        for text in texts(parts[0]) if known else ():
            words = set(re.findall(r"\w+", DEFINES.sub("", text).lower()))
            found |= {Read(SQL + name, (), Use.KEPT, isinstance(parts[0], ast.FunctionDef))
                      for name in known if name in words}
        return found

    def _with_late(self, direct: Iterable[Read]) -> set[Read]:
        """With what the notebook's functions among them read, used as those functions are."""
        found, todo = set(), list(direct)
        while todo:
            read = todo.pop()
            if read not in found:
                found.add(read)
                origin = self._origins.get(read.name, Origin())
                use = Use.KEPT if origin.kind is Kind.UDF else read.use
                todo += [late._replace(use=use) for late in origin.late]
        return found

    def _origin(self, parts: tuple[ast.AST, ...], kind: Kind) -> Origin:
        result = Origin(kind)
        direct = self._reads(parts)
        is_function = kind in (Kind.FUNCTION, Kind.UDF)
        if is_function:
            result.late = {read for read in direct if read.in_body}
            direct -= result.late
            result.late.update(*(self._origins.get(read.name, Origin()).late for read in direct))
        for read in direct if is_function else self._with_late(direct):
            self._take(read, result)
        if words := imported_within(parts[0]):
            # Which names of a module it uses shows only in its attributes.
            attributes = {last_name(node) for node in ast.walk(parts[0])}
            result.code |= words | (attributes if words & self._project.top_names else set())
        if kind is Kind.VALUE or kind is Kind.PLAN and any(
                last_name(node) in ACTIONS for node in ast.walk(parts[0])):
            result.values |= result.code
        return result

    def _take(self, read: Read, result: Origin) -> None:
        words, value = self._project_names(read)
        origin = self._origins.get(read.name, Origin())
        result.values |= origin.values
        result.out_of_date |= origin.out_of_date
        if origin.kind in (Kind.UDF, Kind.PLAN) or compat.is_udf(value):
            holds_result = False  # Calling these only builds a query.
        elif words and not is_code(value) and not read.in_body:
            holds_result = True
        else:
            holds_result = read.use is Use.CALLED or (
                read.use is Use.PASSED and result.kind not in (Kind.FUNCTION, Kind.UDF))
        (result.values if holds_result else result.code).update(words | origin.code)

    def _project_names(self, read: Read) -> tuple[set[str], Any]:
        """Those that it reads, and the value of the last."""
        value = self._namespace.get(read.name)
        words = {self._imports[read.name][1]} if read.name in self._imports else set()
        if not self._project.has(value):
            return words, value
        for attribute in read.attributes:
            if not self._project.has(value):
                break
            words.add(attribute)
            value = vars(value).get(attribute)
        return words | ({ANY} if self._project.has(value) else set()), value

    def rebind(self, reload: Reload) -> None:
        """Does the notebook's imports again. Functions and classes have been replaced by now."""
        for name, (module, attribute) in list(self._imports.items()):
            if module in reload.old and name in self._namespace:
                old = vars(reload.old[module]).get(attribute, MISSING)
                new = vars(reload.new.get(module, ModuleType(""))).get(attribute, MISSING)
                if new is MISSING:
                    self._origins[name] = Origin(out_of_date=True)
                elif id(self._namespace[name]) in (id(old), id(reload.successors.of(old))):
                    self._namespace[name] = new
                    self._origins.pop(name, None)
        for module in self._star_imports & reload.new.keys():
            self._import_star(module, reload.new[module])
        for name, value in list(self._namespace.items()):
            if self._project.has(value) and value.__name__ in reload.old.keys() - reload.new.keys():
                self._origins[name] = Origin(out_of_date=True)

    def mark(self, change: Change) -> None:
        """Marks what the ``change`` has made out of date."""
        changed = change.names | ({ANY} if change.names else set())
        for name, origin in self._origins.items():
            whole = Origin(origin.kind, set(origin.values), set(origin.code))
            value = self._namespace.get(name)
            if origin.kind is Kind.UDF or type(value) is CACHED:
                for read in self._with_late(late._replace(use=Use.KEPT) for late in origin.late):
                    self._take(read, whole)
            if type(value) is CACHED and changed & (whole.values | whole.code):
                value.cache_clear()
            is_pickled = origin.kind is Kind.PLAN or (
                origin.kind is Kind.UDF and self._udf_key(name) not in change.renewed)
            held = change.without_successor | (change.sent_by_value if is_pickled else set())
            origin.out_of_date |= bool(changed & (whole.values | whole.code & held))

    def _udf_key(self, name: str) -> int | str:
        if name.startswith(SQL):
            return name[len(SQL):]
        value = self._namespace.get(name)
        return id(compat.RENEW_UDFS.unwrapped(value)) if compat.is_udf(value) else 0


def calls_anything(node: ast.AST) -> bool:
    return not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) and any(
        isinstance(inner, (ast.Call, ast.NamedExpr)) for inner in ast.walk(node))


def assigned(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, (ast.AugAssign, ast.AnnAssign)):
        return [node.target]
    if isinstance(node, ast.Tuple):  # The head of a block.
        return [item.optional_vars for item in node.elts
                if isinstance(item, ast.withitem) and item.optional_vars]
    return list(getattr(node, "targets", ()))


def public_names(module: ModuleType | None) -> dict[str, Any]:
    names = vars(module) if module else {}
    return {name: names[name] for name in names.get("__all__", names)
            if name in names and ("__all__" in names or not name.startswith("_"))}
