"""Debugs a program as VS Code does, through debugpy's adapter.

The arguments are the interpreter, the program, the line of a breakpoint, and an expression.
It prints where the program stopped, the expression's value there, and the program's exit status.
"""
import json
import subprocess
import sys
from typing import Any

python, program, line, expression = sys.argv[1:]
adapter = subprocess.Popen(
    [sys.executable, "-m", "debugpy.adapter"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
)
unread: list[dict[str, Any]] = []
sent = 0


def send(command: str, **arguments: Any) -> None:
    global sent
    sent += 1
    body = json.dumps({"type": "request", "seq": sent, "command": command, "arguments": arguments})
    adapter.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
    adapter.stdin.flush()


def receive(name: str) -> Any:
    """Returns the body of the event, or of the response to the command, of this name."""
    while True:
        for message in unread:
            if name == message.get("event", message.get("command")):
                unread.remove(message)
                return message.get("body")
        length = int(adapter.stdout.readline().split(b":")[1])
        adapter.stdout.readline()
        message = json.loads(adapter.stdout.read(length))
        if message.get("event") == "output":
            sys.stderr.write(message["body"]["output"])
        elif message.get("success") is False or message.get("event") == "terminated":
            sys.exit(f"While waiting for {name}: {message}")
        unread.append(message)


def ask(command: str, **arguments: Any) -> Any:
    send(command, **arguments)
    return receive(command)


try:
    ask("initialize", adapterID="debugpy", pathFormat="path", linesStartAt1=True)
    send("launch", program=program, python=[python], debugLauncherPython=python)
    receive("initialized")
    ask("setBreakpoints", source={"path": program}, breakpoints=[{"line": int(line)}])
    ask("configurationDone")
    thread = receive("stopped")["threadId"]
    frame = ask("stackTrace", threadId=thread)["stackFrames"][0]
    print("stopped in", frame["name"], "at", frame["line"])
    print(ask("evaluate", expression=expression, frameId=frame["id"], context="watch")["result"])
    send("continue", threadId=thread)
    print("exit", receive("exited")["exitCode"])
finally:
    adapter.stdin.close()
    adapter.wait()
