"""Records how a worker ends, which Spark does not know. The executor's DeathWatch reads that.

Each worker has a file wPID.worker. Its first line is the id of the worker's task. At a crash,
faulthandler adds the stack. Spark's daemon, as the parent, adds the status and the memory used.
"""
from __future__ import annotations

import contextlib
import faulthandler
import os
import signal
from typing import Any

# The descriptor of each worker's file, by its process id. A fork inherits its parent's entry.
_files: dict[int, int] = {}


def _path(folder: str, worker: int) -> str:
    return os.path.join(folder, "envspark-output", f"w{worker}.worker")


def watch_workers(folder: str) -> None:
    """Call this in the daemon. It ignores SIGCHLD, with which its workers' statuses are lost."""
    daemon = os.getpid()

    def record_ends(*_: Any) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.wait4(-1, os.WNOHANG))[0]:
                worker, status, usage = ended
                code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                with contextlib.suppress(OSError), open(
                        os.open(_path(folder, worker), os.O_WRONLY | os.O_APPEND), "w") as file:
                    file.write(f"\nended {code} {usage.ru_maxrss}\n")

    def before_fork() -> None:
        # Where Spark uses no daemon, this process is the worker, and its forks are the user's.
        if (os.getpid() == daemon and not _files
                and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN):
            signal.signal(signal.SIGCHLD, record_ends)

    os.register_at_fork(before=before_fork)


def begin_task(folder: str, task: Any) -> None:
    """A full disk must not fail the task."""
    worker = os.getpid()
    with contextlib.suppress(OSError):
        if worker not in _files:
            _files[worker] = os.open(_path(folder, worker),
                                     os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.ftruncate(_files[worker], 0)
        os.write(_files[worker], b"%d\n" % task.taskAttemptId())
        # With spark.python.worker.faulthandler.enabled, the stack goes into Spark's own report.
        if not os.environ.get("PYTHON_FAULTHANDLER_DIR"):
            faulthandler.enable(_files[worker], all_threads=False)
