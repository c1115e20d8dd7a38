"""Activates the packed environment that this file is in, as Python starts.

Like _envspark_neutral, it imports next to nothing and prints nothing on stdout.
"""
import os
import sys

from _envspark_neutral import PREFIX, start_again

SHELL = '_envspark_prefix=$1; shift; . "$_envspark_prefix/etc/envspark/activate.sh" >&2; ' \
    'exec /usr/bin/env -0'
SHELLS_OWN = (b"_", b"SHLVL", b"PWD", b"OLDPWD")
# Read once, by the loader or by Python, before this file runs.
READ_AT_START = (b"LD_", b"PYTHON", b"MALLOC_", b"GLIBC_")


def activated_variables(prefix: str) -> "dict[bytes, bytes]":
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(writer, 1)
            # -p keeps bash from running the host's BASH_ENV.
            os.execv("/bin/bash", ["bash", "-p", "-c", SHELL, "bash", prefix])
        finally:
            os._exit(127)
    os.close(writer)
    with open(reader, "rb") as pipe:
        pairs = [pair.partition(b"=") for pair in pipe.read().split(b"\0") if pair]
    try:
        os.waitpid(child, 0)
    except ChildProcessError:
        pass  # The parent of this process ignores SIGCHLD.
    return {name: value for name, _, value in pairs}


def set_variables(prefix: str) -> None:
    variables = activated_variables(prefix)
    if b"ENVSPARK_ACTIVE" not in variables:
        sys.stderr.write("envspark: %s could not be activated. It needs /bin/bash, and no script"
                         " in etc/conda/activate.d may exit.\n" % prefix)
        return
    changed = [name for name in set(variables).union(os.environb)
               if variables.get(name) != os.environb.get(name)
               and name not in SHELLS_OWN and name.replace(b"_", b"").isalnum()]
    for name in changed:
        if name in variables:
            os.environb[name] = variables[name]
        else:
            del os.environb[name]
    if any(name.startswith(READ_AT_START) for name in changed):
        start_again(sys.executable)


def is_sparks(path: str) -> bool:
    """Spark ships its own pyspark, and the job's py-files, through PYTHONPATH."""
    name = os.path.basename(path)
    return (name == "pyspark.zip" or name.startswith("py4j-")
            or os.environ.get("CONTAINER_ID", "\0") in path or "/userFiles-" in path)


def prefer_own_modules() -> None:
    """Moves the host's PYTHONPATH and ~/.local behind the environment's packages."""
    hosts = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":") if path]
    hosts.append(getattr(sys.modules["site"], "USER_SITE", None) or "")
    own = os.path.abspath(sys.prefix) + "/"
    behind = [path for path in sys.path
              if path in hosts and not path.startswith(own) and not is_sparks(path)]
    sys.path[:] = [path for path in sys.path if path not in behind] + behind


if os.path.realpath(os.environ.get("ENVSPARK_ACTIVE") or "/") != os.path.realpath(PREFIX):
    set_variables(PREFIX)
prefer_own_modules()
