"""Runs pip as if in the Python of a prefix for another CPU, without running anything from there.

pip's own --platform neither sees what is installed nor evaluates markers for that platform.
The arguments are the CPU, the prefix's Python and its site-packages, and then pip's.
"""
import os
import platform
import sys
import sysconfig


def main() -> int:
    cpu, python, site, *arguments = sys.argv[1:]
    sys.path.remove("")
    setattr(sysconfig, "get_platform", lambda: "linux-" + cpu)
    setattr(platform, "machine", lambda: cpu)
    os.environ["_PIP_USE_IMPORTLIB_METADATA"] = "1"
    from pip._internal.cli.main import main as pip

    # Its packages are listed, and never imported.
    sys.path[:] = [path for path in sys.path if not path.endswith("site-packages")] + [site]
    sys.path_importer_cache[site] = None
    if arguments[0] == "install" and "--dry-run" not in arguments:
        # For the first lines of scripts. Only wheels are installed, so nothing starts it.
        sys.executable = python
        arguments += ["--prefix", os.path.dirname(os.path.dirname(python))]
    return int(pip(arguments))


if __name__ == "__main__":
    sys.exit(main())
