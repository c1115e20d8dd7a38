"""Turns Poetry's tables, and its lock if there is one, into lines for pip. It runs on poetry-core.

The argument is a JSON file, which envspark.packer.project.Poetry writes.
"""
from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any, Iterator

from poetry.core.constraints.version import Version, parse_constraint
from poetry.core.factory import Factory
from poetry.core.packages.dependency import Dependency
from poetry.core.version.markers import parse_marker

Row = dict[str, Any]
MINORS = range(7, 25)


class Lock:
    """Older locks have no markers, so what a Python needs is found by following dependencies."""

    def __init__(self, lock: Row, folder: Path, project: str) -> None:
        self._project = project
        self._folder = folder
        self._files = {name_of(name): files
                       for name, files in lock.get("metadata", {}).get("files", {}).items()}
        self._rows: dict[str, list[Row]] = {}
        for row in sorted(lock.get("package", []), key=version_of, reverse=True):
            self._rows.setdefault(name_of(row["name"]), []).append(row)

    def needed(self, roots: list[Any], machine: dict[str, str]) -> list[Row]:
        # A package can be locked at several versions, and all that ask for it must agree on one.
        ranges: dict[str, Any] = {}
        while True:
            before, chosen, seen, ahead = dict(ranges), {}, set(), list(roots)
            while ahead:
                need = ahead.pop()
                # A plugin may need the project itself, which no lock lists.
                if need.name == self._project or not need.marker.without_extras().validate(machine):
                    continue
                if not need.is_direct_origin():
                    ranges[need.name] = need.constraint.intersect(
                        ranges.get(need.name, need.constraint))
                row = chosen[need.name] = self._choose(need, ranges.get(need.name), machine)
                if (need.name, need.extras) not in seen:
                    seen.add((need.name, need.extras))
                    ahead.extend(self._dependencies(row, need.extras))
            if ranges == before:
                return list(chosen.values())

    def _choose(self, need: Any, versions: Any, machine: dict[str, str]) -> Row:
        rows = [row for row in self._rows.get(need.name, [])
                if versions is None or versions.allows(version_of(row))]
        if not rows:
            sys.exit(f"It has no {need.name} that fits {versions or 'pyproject.toml'}. "
                     "Run 'poetry lock'.")
        return next((row for row in rows if suits(row, machine)), rows[0])

    def _dependencies(self, row: Row, extras: frozenset[str]) -> Iterator[Any]:
        wanted = {name_of(line.split()[0].split("[")[0])
                  for extra, lines in row.get("extras", {}).items() if name_of(extra) in extras
                  for line in lines}
        for name, constraints in row.get("dependencies", {}).items():
            for constraint in constraints if isinstance(constraints, list) else [constraints]:
                need = Factory.create_dependency(name, constraint, root_dir=self._folder)
                if not need.is_optional() or need.name in wanted:
                    yield need

    def line(self, row: Row, marker: str) -> str:
        source = row.get("source", {})
        kind = source.get("type")
        within = f"#subdirectory={source['subdirectory']}" if source.get("subdirectory") else ""
        if kind == "git":
            url = source["url"]
            url = url if "://" in url else "ssh://" + url.replace(":", "/", 1)
            commit = source.get("resolved_reference", source.get("reference"))
            return f"{row['name']} @ git+{url}@{commit}{within}{marker}"
        pin = (f" @ {source['url']}{within}" if kind == "url"
               else f" @ {self.path(row).as_uri()}{within}" if kind == "file"
               else f"=={row['version']}")
        files = row.get("files", self._files.get(name_of(row["name"]), []))
        return row["name"] + pin + marker + "".join(  # type: ignore[no-any-return]
            f" --hash={file['hash']}" for file in files if file["hash"].startswith("sha"))

    def path(self, row: Row) -> Path:
        return self._folder.joinpath(row["source"]["url"]).resolve()


def version_of(row: Row) -> Any:
    return Version.parse(row["version"])


def name_of(name: str) -> str:
    return str(Dependency(name, "*").name)


def suits(row: Row, machine: dict[str, str]) -> bool:
    markers = row.get("markers", "")
    return bool(parse_constraint(row.get("python-versions") or "*").allows(
        Version.parse(machine["python_full_version"]))) and any(
            parse_marker(marker).without_extras().validate(machine)
            for marker in (markers.values() if isinstance(markers, dict) else [markers]))


def locked(lock: Lock, roots: list[Any], pythons: Any, cpu: str) -> dict[str, list[str]]:
    versions = [f"3.{minor}" for minor in MINORS
                if pythons.allows_any(parse_constraint(f"3.{minor}.*"))]
    uses: dict[int, tuple[Row, list[str]]] = {}
    for version in versions:
        for row in lock.needed(roots, {
                "python_version": version, "python_full_version": version + ".99",
                "os_name": "posix", "sys_platform": "linux", "platform_system": "Linux",
                "platform_machine": cpu, "implementation_name": "cpython",
                "platform_python_implementation": "CPython"}):
            uses.setdefault(id(row), (row, []))[1].append(version)
    answer: dict[str, list[str]] = {"locked": [], "projects": []}
    for row, own in uses.values():
        marker = " or ".join(f'python_version == "{version}"' for version in own)
        if row.get("source", {}).get("type") == "directory":
            answer["projects"].append(str(lock.path(row)))
        else:
            answer["locked"].append(lock.line(row, "" if own == versions else " ; " + marker))
    return answer


def answer_to(question: Row) -> Row:
    folder = Path(question["folder"])
    pythons = parse_constraint(question["python"])
    roots = [Dependency.create_from_pep_508(line, folder) for line in question["lines"]]
    roots += [Factory.create_dependency(name, constraint, root_dir=folder)
              for name, constraint in question["tables"]]
    if question["lock"] is not None:
        lock = Lock(question["lock"], folder, question["project"])
        return {"python": str(pythons), **locked(lock, roots, pythons, question["machine"])}
    return {"python": str(pythons),
            "lines": [f"-e {need.full_path}" if need.is_directory() else need.to_pep_508()
                      for need in roots]}


if __name__ == "__main__":
    try:
        json.dump(answer_to(json.loads(Path(sys.argv[1]).read_bytes())), sys.stdout)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit(f"{type(error).__name__}: {error}")
