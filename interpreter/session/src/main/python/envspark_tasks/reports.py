"""Writes the files that the executor's OutputFolder sends to the driver when a task ends."""
from __future__ import annotations

import os
from typing import Any


def path(folder: str, task: Any, kind: str) -> str:
    """``folder`` has the link to the environment, and ``task`` is the TaskContext."""
    return os.path.join(folder, "envspark-output", f"t{task.taskAttemptId()}.{kind}")


def write(folder: str, task: Any, kind: str, *parts: bytes) -> None:
    """Replaces the task's report of this kind. A full disk must not change how the task ends."""
    final = path(folder, task, kind)
    try:
        with open(os.open(final + "~", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.writelines(parts)
        os.replace(final + "~", final)
    except OSError:
        pass
