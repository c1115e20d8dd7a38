"""The functions that EMR and Databricks add to pyspark, and that their notebooks call."""
from __future__ import annotations

import shlex
from typing import Any

import envspark_compat as compat
from IPython.display import HTML

from .shell import Shell


def add_functions(shell: Shell) -> None:
    def pip(*words: str) -> None:
        # Not by run_line_magic, which would fill in what looks like a variable.
        shell.find_line_magic("pip")(shlex.join(words))

    def install_pypi_package(_: Any, package: str, repository: str | None = None) -> None:
        """Installs a package on the driver and on executors, as %pip install does."""
        pip("install", package, *(["--index-url", repository] if repository else []))

    def uninstall_package(_: Any, package: str) -> None:
        """Removes a package, as %pip uninstall does."""
        pip("uninstall", "-y", package)

    def list_packages(_: Any) -> None:
        """Prints the packages, as %pip list does."""
        pip("list")

    def display_html(html: str) -> None:
        """Shows HTML."""
        shell.display(HTML(html))

    shell.provide(lambda: {"displayHTML": display_html})
    if compat.ADDED_METHODS.available:
        compat.ADDED_METHODS.add_to_context(install_pypi_package, uninstall_package, list_packages)
        compat.ADDED_METHODS.add_to_frames("display", shell.display)
