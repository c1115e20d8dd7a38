"""What Spark starts in place of pyspark's daemon or worker module, and which then runs that.

The links to the environment and to the project's code move at each change, while a worker must
stay with what it began with. So this first starts Python again, from where the links lead now.
A daemon that outlasts an edit gives its later workers the new code; see ``daemon.py``.

Each task's output then goes into a file for the notebook. The descriptors are redirected, so
printing costs no more than before, and what native code and child processes print is there too.
The executor's TaskOutput reads the files.
"""
from __future__ import annotations

import os
import runpy
import sys

# Importing typing would add several milliseconds to the first start, which only starts again.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def start_again_without_links() -> None:
    link = os.path.dirname(os.path.dirname(os.path.abspath(sys.executable)))
    folder, prefix = os.path.dirname(link), os.path.realpath(link)
    # The first start has activated the environment by the link's name.
    variables = {name: ":".join(prefix if part == link else part.replace(link + "/", prefix + "/")
                                for part in value.split(":"))
                 for name, value in os.environ.items()}
    code = os.path.realpath(os.path.join(folder, "envspark-code"))
    first = [code, os.path.join(folder, "envspark-pyspark.zip")]
    variables["PYTHONPATH"] = ":".join([*filter(os.path.exists, first), variables["PYTHONPATH"]])
    python = prefix + "/bin/python"
    program = "import envspark_task; envspark_task.run_sparks_module()"
    os.execve(python, [python, "-c", program, folder, code, *sys.argv[1:]], variables)


def begin_task(folder: str, task: Any, descriptors: list[int]) -> None:
    from envspark_tasks import crashes
    crashes.begin_task(folder, task)
    again = f", attempt {task.attemptNumber() + 1}" if task.attemptNumber() else ""
    name = f"t{task.taskAttemptId()}~stage {task.stageId()}, task {task.partitionId()}{again}"
    try:
        file = os.open(os.path.join(folder, "envspark-output", name),
                       os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except OSError:
        return  # Its output stays in the executor's log.
    for descriptor in descriptors:
        os.dup2(file, descriptor)
    os.close(file)


def spare_workers_repeated_work() -> None:
    import gc
    import importlib
    # Every worker calls this, and the first call imports importlib.metadata.
    importlib.invalidate_caches()
    # Spark collects garbage after each task, which would go through all of pyspark's objects.
    gc.freeze()


def run_sparks_module() -> None:
    folder, code = sys.argv.pop(1), sys.argv.pop(1)
    sys.path[0] = os.getcwd()  # As under -m.
    from envspark_tasks import crashes
    crashes.watch_workers(folder)
    from envspark_compat import WATCH_CALLS, WATCH_TASKS
    if WATCH_TASKS.available:
        WATCH_TASKS.watch(lambda task: begin_task(
            folder, task, [2] if WATCH_TASKS.spark_reads_stdout() else [1, 2]))
    module = os.environ.pop("ENVSPARK_PYTHON_MODULE", "pyspark.daemon")
    # Without a daemon, the worker's module is run anew as __main__, where no patch reaches it.
    if module != "pyspark.worker" and WATCH_CALLS.available:
        # Each failed attempt has a new worker, which would compile this again.
        import envspark_tasks.failures  # noqa: F401
        from envspark_tasks.calls import Calls
        WATCH_CALLS.watch(lambda: Calls(folder))
    if module == "pyspark.daemon":  # Of a user's own, nothing is known.
        from envspark_tasks import daemon
        daemon.outlast_edits(folder, code)
    spare_workers_repeated_work()
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    start_again_without_links()
