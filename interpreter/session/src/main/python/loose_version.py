"""Shipped as distutils.version, which Spark 3's pandas functions import and Python 3.12 dropped.

Where the environment has setuptools, its own copy of distutils comes first.
"""

from __future__ import annotations

import functools
import re


@functools.total_ordering
class LooseVersion:
    """Orders versions by their runs of digits and of letters."""

    def __init__(self, text: str) -> None:
        self.vstring = text
        self.version = [int(part) if part.isdigit() else part
                        for part in re.findall(r"\d+|[a-z]+", text)]

    def _key(self) -> list[tuple[bool, int | str]]:
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(str(other))._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(str(other))._key()

    def __str__(self) -> str:
        return self.vstring
