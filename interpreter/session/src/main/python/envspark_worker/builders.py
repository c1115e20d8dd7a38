"""Takes the settings that code gives pyspark's own ways of starting Spark to the session."""
from __future__ import annotations

import functools
import os
from typing import Any, Callable

import envspark_compat as compat

from .channel import say
from .pandas_compat import PANDAS_COLUMNS
from .spark import Attachment


def intercept(attachment: Attachment) -> None:
    """Left alone, they would find the notebook's application running and drop their settings."""
    compat.BUILDER_SETTINGS.intercept(functools.partial(session_for, attachment))
    if compat.CONTEXT_SETTINGS.available:
        compat.CONTEXT_SETTINGS.intercept(functools.partial(context_for, attachment),
                                          functools.partial(without_starting, attachment))
    if compat.PIPE_VARIABLES.available:
        compat.PIPE_VARIABLES.intercept(activated_pipe)
    PANDAS_COLUMNS.intercept()


def session_for(attachment: Attachment, plain: Callable[[], Any],
                options: dict[str, Any] | None) -> Any:
    if options is not None:
        return attachment.start(options)["spark"]
    attachment.start({})
    say(compat.BUILDER_SETTINGS.excuse())
    return plain()


def context_for(attachment: Attachment, arguments: dict[str, Any]) -> Any:
    context = attachment.start(compat.context_settings(arguments))["sc"]
    for path in arguments.get("pyFiles") or ():
        context.addPyFile(path)
    return context


def without_starting(attachment: Attachment, create_conf: Callable[..., None], /,
                     *values: Any, **named: Any) -> None:
    with attachment.only_looking():
        create_conf(*values, **named)


def activated_pipe(pipe: Callable[..., Any], rdd: Any, command: str, env: Any = None,
                   *values: Any, **named: Any) -> Any:
    """pyspark gives a piped command no PATH. An archive corrects that, but local tasks use none."""
    if rdd.context.master.startswith("local"):
        env = {**os.environ, **(env or {})}
    return pipe(rdd, command, env, *values, **named)
