"""SQL from within Python, and other notebooks that are run from the middle of a cell."""
from __future__ import annotations

import ast
import json
import threading
from typing import Any

import envspark_compat as compat
from IPython.core.magic import needs_local_scope, no_var_expand

from . import sharing
from .channel import EnvsparkError, Message
from .shell import Shell
from .spark import Attachment

FRAME = "_sqldf"


class Sql:
    def __init__(self, shell: Shell, spark: Attachment) -> None:
        self._shell = shell
        self._spark = spark
        self._seen = None
        self._turn = threading.Lock()

        def sql(line: str, cell: str | None = None, local_ns: Message | None = None) -> None:
            """Runs Spark SQL, shows its rows, and keeps its DataFrame as _sqldf."""
            options, text = ("", line) if cell is None else (line, cell)
            self._run(options, text, local_ns or {}, show=True)

        def sql_frame(line: str, local_ns: Message | None = None) -> Any:
            compat.JAVA_FRAMES.require()
            return self._run("", line, local_ns or {}, show=False)

        shell.register_magic_function(needs_local_scope(no_var_expand(sql)), "line_cell", "sql")
        shell.register_magic_function(
            needs_local_scope(no_var_expand(sql_frame)), "line", "_sql_frame")
        shell.ast_transformers.append(AssignedSql())

    def _run(self, options: str, text: str, scope: Message, show: bool) -> Any:
        channel = self._shell.channel

        def export(request: Message) -> Message:
            """Within a function, :name is its own variable before the notebook's."""
            files = request["files"]
            others = {name: file for name, file in files.items() if name not in scope}
            return {**export_globals({"files": others}),
                    **{name: {"file": file, "refusal": sharing.write(scope[name], file)}
                       for name, file in files.items() if name in scope}}

        with self._turn:
            export_globals, channel.export = channel.export, export
            try:
                channel.ask("RunSql", options=options, text=text, show=show)
            finally:
                channel.export = export_globals
        self._fetch()
        return self._shell.user_ns.get(FRAME)

    def begin_cell(self, code: str, has_application: bool) -> None:
        """Only a notebook that uses the name pays for asking the driver."""
        if has_application and (FRAME in code or self._seen is not None):
            self._fetch()

    def _fetch(self) -> None:
        if not compat.JAVA_FRAMES.available:
            return
        spark = self._spark.attach()["spark"]
        last = compat.JAVA_FRAMES.driver(spark, "Queries").lastAfter(self._seen or 0)
        if last is not None:
            self._seen = last[0]
            self._shell.user_ns[FRAME] = compat.JAVA_FRAMES.from_java(last[1], spark)


class AssignedSql(ast.NodeTransformer):
    """In ``frame = %sql ...`` the DataFrame is wanted, and not its rows."""

    def visit_Assign(self, assignment: ast.Assign) -> ast.AST:
        call = assignment.value
        if (isinstance(call, ast.Call) and ast.unparse(call.func) == "get_ipython().run_line_magic"
                and call.args and ast.unparse(call.args[0]) == "'sql'"):
            call.args[0] = ast.Constant("_sql_frame")
        return assignment


def run_notebooks(shell: Shell) -> None:
    """The host runs a notebook itself, with cells of every kind, where %run starts the cell."""
    run_script = shell.safe_execfile_ipy

    def run(file: Any, **options: Any) -> None:
        if not str(file).endswith(".ipynb"):
            run_script(file, **options)
            return
        with open(file, encoding="utf-8-sig") as notebook:
            cells = ["".join(cell["source"]) for cell in json.load(notebook)["cells"]
                     if cell["cell_type"] == "code"]
        for text in cells:
            if text.lower().split()[:1] in (["%%r"], ["%%sparklyr"]) or "%%envspark." in text[:80]:
                raise EnvsparkError(f"{file} has cells that are neither Python nor SQL. To run "
                                    "them, put %run on the first line of a Jupyter cell.")
        for text in cells:
            if not shell.run_cell(text, silent=True).success:
                raise EnvsparkError(f"A cell of {file} failed.")

    shell.safe_execfile_ipy = run
