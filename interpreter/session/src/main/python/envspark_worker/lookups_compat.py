"""Spares py4j the questions whose answers cannot change, which are many for a column expression.

It needs what THREAD_CALLS probes. A py4j with other words for these questions is asked every time.
"""
from __future__ import annotations

from typing import Any


def is_lasting(command: str, answer: str) -> bool:
    """That a full name is a class's, or that a class has a static method.

    A short name depends on imports, a jar may add to a package, and a field's answer is its value.
    """
    _, kind, name = command.split("\n")[:3]
    return (kind == "u" and "." in name and answer == "yc" + name) or (kind, answer) == ("m", "ym")


def remember(gateway: Any) -> None:
    client = gateway._gateway_client
    send = client.send_command
    known: dict[str, str] = {}

    def send_unless_known(command: str, *values: Any, **named: Any) -> Any:
        if not command.startswith("r\n"):
            return send(command, *values, **named)
        answer = known.get(command)
        if answer is None:
            answer = send(command, *values, **named)
            if is_lasting(command, answer):
                known[command] = answer
        return answer
    client.send_command = send_unless_known
