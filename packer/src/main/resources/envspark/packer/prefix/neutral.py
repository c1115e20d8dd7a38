"""Makes the path by which packed files name their environment lead to this one.

It runs as any Python of the archive starts, a venv's too. So it imports next to nothing, and
prints nothing on stdout, which is how Spark talks to its workers.
"""
import os
import sys
import _posixsubprocess
from _frozen_importlib_external import SourceFileLoader, cache_from_source

DESCRIPTOR = int("@DESCRIPTOR@")
NEUTRAL = "/proc/self/fd/%d" % DESCRIPTOR
PREFIX = os.path.abspath(os.path.join(__file__, "..", "..", ".."))


def open_descriptor() -> None:
    folder = os.open(PREFIX, os.O_RDONLY)
    try:
        os.dup2(folder, DESCRIPTOR)
    except OSError as error:
        sys.stderr.write("envspark: raise 'ulimit -n' to 1024 or more (%s)\n" % error)
    os.close(folder)


def start_again(executable: str) -> None:
    # A program that embeds Python must not be replaced.
    if os.path.realpath("/proc/self/exe") == os.path.realpath(executable):
        with open("/proc/self/cmdline", "rb") as command:
            arguments = command.read().split(b"\0")[1:-1]
        os.execv(executable, [os.fsencode(executable)] + arguments)


def pass_on_to_children() -> None:
    """subprocess and multiprocessing close every descriptor that they are not told to keep."""
    fork_exec = _posixsubprocess.fork_exec

    def keeping(*arguments: object) -> int:
        from _envspark_children import adapt
        return fork_exec(*adapt(list(arguments), DESCRIPTOR))

    _posixsubprocess.fork_exec = keeping
    vars(os).pop("POSIX_SPAWN_CLOSEFROM", None)  # With it, subprocess takes another way.


def fill_into_sources() -> None:
    """Modules see the real prefix, so that the neutral one gets into nothing that they save."""
    filled = set()
    set_data = SourceFileLoader.set_data

    def source_to_code(self: SourceFileLoader, data: object, path: str, *more: object,
                       **options: object) -> object:
        if isinstance(data, bytes) and NEUTRAL.encode() in data and path.startswith(PREFIX):
            data = data.replace(NEUTRAL.encode(), PREFIX.encode())
            filled.add(cache_from_source(path))
        return super(SourceFileLoader, self).source_to_code(data, path, *more, **options)

    def unless_filled(self: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        if path not in filled:  # Its bytecode would be wrong once the folder has moved.
            set_data(self, path, data, **options)

    setattr(SourceFileLoader, "source_to_code", source_to_code)
    setattr(SourceFileLoader, "set_data", unless_filled)


if PREFIX == NEUTRAL:  # Started by a path in a data file.
    start_again(os.path.realpath(sys.executable))
else:
    open_descriptor()
pass_on_to_children()
# Other characters could end a string, or split a compiler's flag.
if all("a" <= letter.lower() <= "z" or letter in "0123456789_./+@-" for letter in PREFIX):
    fill_into_sources()
