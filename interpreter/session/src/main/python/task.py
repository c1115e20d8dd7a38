"""Runs one of pyspark's worker modules, with each task's output in a file for the notebook.

The descriptors are redirected, so printing costs no more than before, and what native code and
child processes print is there too. The executor's TaskOutput reads the files.
"""
import os
import runpy
import sys
from typing import Any

FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "envspark-output")


def begin_task(task: Any, attempt_id: int) -> None:
    vars(task)["attempt_id"] = attempt_id
    again = f", attempt {task._attemptNumber + 1}" if task._attemptNumber else ""
    name = f"t{attempt_id}~stage {task._stageId}, task {task._partitionId}{again}"
    try:
        file = os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except OSError:
        return  # Its output stays in the executor's log.
    # Spark's own capture of a worker's logs, where that is on, reads them from stdout.
    for descriptor in (2,) if "PYSPARK_SPARK_SESSION_UUID" in os.environ else (1, 2):
        os.dup2(file, descriptor)
    os.close(file)


def main() -> None:
    sys.path[0] = os.getcwd()  # As under -m.
    del sys.argv[0]
    if sys.argv[0].startswith("pyspark."):
        from pyspark import TaskContext
        # Every Spark's worker sets this last, once it knows which task it has.
        TaskContext._taskAttemptId = property(lambda task: vars(task).get("attempt_id"), begin_task)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
