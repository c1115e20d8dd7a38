"""Makes new work give what a new process would after a change, or says what is out of date."""
from __future__ import annotations

import ast
import contextlib
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Iterable

from . import edits, threads
from .channel import Channel, Message, say
from .origins import SQL, Change, Origins
from .packages import Packages
from .project import ProjectCode, ReloadError, is_code

if TYPE_CHECKING:
    from .udfs import Udfs


def has_pool() -> bool:
    """Of multiprocessing, concurrent.futures or joblib."""
    return "multiprocessing" in sys.modules and bool(
        sys.modules["multiprocessing"].active_children())


class Freshness(ast.NodeTransformer):
    """As one of IPython's transformers it sees each cell's code, which it leaves as it is."""

    def __init__(self, channel: Channel, namespace: dict[str, Any], setup: Message,
                 udfs: Udfs) -> None:
        self._channel = channel
        self._namespace = namespace
        self._udfs = udfs
        # These two move on only once a change has been dealt with, which a cancel may cut short.
        self._prefix: str = setup["environment"]["prefix"]
        self._folder: str = setup["environment"]["code"]
        self._packages = Packages(self._prefix)
        self._project = ProjectCode(setup["folder"], self._folder)
        self._origins = Origins(namespace, self._project)
        # What edits have changed that the driver's modules lack, and why they do.
        self._behind: set[str] = set()
        self._failure = ""
        self._ran: list[ast.stmt] = []
        self._before: dict[str, int] = {}

    def state(self) -> Message:
        """For the session, which has Python follow a change before a cell of another language."""
        return {"prefix": self._prefix, "code": self._folder,
                "hasViews": bool(self._origins.sql_names())}

    def follow(self, environment: Message) -> None:
        if environment["code"] != self._folder:
            self._project.point_to(environment["code"])
        if environment["prefix"] != self._prefix:
            self._follow_packages(environment["prefix"], environment["code"])
        # The folder is named by its content.
        if os.path.basename(environment["code"]) != os.path.basename(self._folder):
            self._follow_edit(environment["code"])
        self._folder = environment["code"]

    def _follow_packages(self, prefix: str, code: str) -> None:
        packages = Packages(prefix)
        modules = packages.changed_since(self._packages)
        changed = edits.using(code, modules) if modules else edits.Changed(set(), set())
        self._drop_results(modules, changed)
        self._origins.mark(
            Change(set(self._project.top_names) if modules is None else changed.names))
        self._packages, self._prefix = packages, prefix

    def _follow_edit(self, folder: str) -> None:
        changed = edits.changed_by_edit(self._folder, folder)
        self._drop_results(set(), changed)
        self._behind |= changed.names
        tops = {name.partition(".")[0] for name in (*self._project.loaded(),
                                                    *self._project.namesakes())}
        files = edits.differing_files(self._folder, folder)
        if self._failure or any(edits.top_name(file) in tops or not file.endswith(".py")
                                for file in files):
            self._reload(files)
        else:
            self._origins.mark(Change(self._behind))
            self._behind = set()
        if changed.names and has_pool():
            say("out of date: this notebook's process pool, whose processes keep the code that "
                "they have imported. Make a new pool, or run 'restart' in a session cell.")

    def _drop_results(self, packages: set[str] | None, changed: edits.Changed) -> None:
        """None stands for any of the ``packages``."""
        names = changed.names
        if packages is None or packages or names:
            self._channel.ask("DropResults", changed={
                "allPython": packages is None, "allR": False, "packages": sorted(packages or ()),
                "projectModules": sorted(changed.modules),
                "projectNames": sorted(names | edits.DYNAMIC if names else ())})
            self._udfs.plan_again()

    def _reload(self, files: set[str]) -> None:
        udfs = self._udfs.renewable()
        namesakes = {name.partition(".")[0] for name in self._project.namesakes()}
        try:
            reload = self._project.reload()
        except ReloadError as error:
            self._failure = str(error)
            return
        change = Change(self._behind, reload.without_successor(), reload.sent_by_value())
        reset = [name for name in reload.reset(self._behind)
                 if name.partition(".")[0] not in namesakes]
        reload.successors.replace_everywhere(
            but_in=[reload.old, *map(vars, reload.old.values())])
        self._origins.rebind(reload)
        change.renewed = self._udfs.renew(udfs)
        self._origins.mark(change)
        self._behind, self._failure = set(), ""
        if reload.new:
            say("reloaded " + ", ".join(sorted(reload.new)))
        if namesakes:
            say(f"{', '.join(sorted(namesakes))} had been imported from another place than your "
                "shipped code. Values that earlier cells took from there do not follow edits, so "
                "run those cells again.")
        if reset:
            say(f"{', '.join(reset)} had been changed since the import, and the reload has undone "
                "that. Run the code that changed it again.")
        compiled = sorted(file for file in files if file.endswith(".so") and any(
            (vars(module).get("__file__") or "").endswith("/" + file)
            for module in self._project.loaded().values()))
        if compiled:
            self._failure = (f"Python cannot reload {', '.join(compiled)}, so the driver has the "
                             "old code, and executors the new. Run 'restart' in a session cell.")

    def begin_cell(self) -> None:
        if self._failure:
            say(self._failure)
        for name in self._project.unreachable():
            say(f"the notebook needs another module named {name}, so the driver has that one, and "
                f"executors may have yours or fail to start. Rename {name} in your code.")

    def visit_Module(self, cell: ast.Module) -> ast.AST:
        if threads.hidden_purpose() in ("LOOK", "SETUP"):
            return cell
        self._ran += cell.body
        self._before = self._before or self._identities()
        # IPython would drop this transformer for good. The cell's end reports it.
        with contextlib.suppress(RecursionError):
            self._tell(cell.body)
        return cell

    def _identities(self) -> dict[str, int]:
        variables = self._namespace.copy()  # Another thread may change it.
        return dict(zip(variables, map(id, variables.values())))

    def end_cell(self, succeeded: bool) -> None:
        ran, before, self._ran, self._before = self._ran, self._before, [], {}
        # Of a cell that failed, some statements did not run.
        now = self._identities() if ran else {}
        changed = {name for name, identity in now.items() if before.get(name) != identity}
        seen = set(filter(self._may_be_computed, changed))
        seen.update(SQL + name for name in self._udfs.take_defined())
        try:
            self._origins.record(ran, () if succeeded else now.keys() - changed, seen)
        except Exception as error:  # As for a chain of hundreds of calls, which is nested too deep.
            if self._project.top_names:
                say(f"this cell's code could not be read ({type(error).__name__}), so after an "
                    "edit what it has made is not named as out of date. Run it again then.")

    def _may_be_computed(self, name: str) -> bool:
        """Not what a star import brings, IPython's own such as _i3, or the stand-ins for Spark."""
        value = self._namespace.get(name)
        return name == "_sqldf" or not (
            name.startswith("_") or name in ("spark", "sc", "sqlContext") or is_code(value)
            or issubclass(type(value), ModuleType))

    def see_script(self, file: str) -> None:
        """For a script that %run runs, whose variables become the notebook's."""
        with contextlib.suppress(OSError, SyntaxError, ValueError):  # %run reports these.
            self._ran += ast.parse(Path(file).read_bytes()).body

    def forget(self, variables: Iterable[str]) -> None:
        """Another language has set them."""
        self._origins.record([ast.Delete([ast.Name(name, ast.Del()) for name in variables])])

    def see_text(self, text: str) -> None:
        """For a cell in SQL or R, which may use or make views."""
        statement = ast.Assign([ast.Name("_sqldf", ast.Store())], ast.Constant(text))
        self._tell([statement])
        self._origins.record([statement])

    def _tell(self, code: list[ast.stmt]) -> None:
        if names := self._origins.out_of_date(code):
            them = "it" if len(names) == 1 else "them"
            say(f"out of date: {', '.join(names)}. Code or packages have changed since this "
                f"notebook made {them}, so results may hold old values. Run the code that made "
                f"{them} again.")
