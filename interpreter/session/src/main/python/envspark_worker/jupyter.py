"""What only Jupyter asks of the worker: help, history, and the comms that widgets run on."""
from __future__ import annotations

import base64
import contextlib
import importlib.util
from typing import Any, Iterator

from IPython.core.completer import provisionalcompleter, rectify_completions
from IPython.utils.tokenutil import token_at_cursor

from .channel import Message
from .shell import Shell


class Kernel:
    """Also stands where libraries look for ipykernel's kernel, to learn that they can draw."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._parent: Message = {}
        self.comm_manager: Any = None

    def get_parent(self, *_: Any) -> Message:
        return self._parent

    @contextlib.contextmanager
    def keeping_parent(self) -> Iterator[None]:
        """After a hidden request, the output of threads belongs to the user's cell again."""
        parent = self._parent
        try:
            yield
        finally:
            self._parent = parent

    def begin(self, request: Message) -> None:
        self._parent = {"header": request["header"]}
        # The package comes with ipywidgets, which may be added at any time.
        if self.comm_manager is None and importlib.util.find_spec("comm"):
            self._open_comms()
        count = request.get("execution_count", 0)
        if request.get("store_history", True) and count > self._shell.execution_count:
            # Cells of other kinds are counted too.
            for inputs in (self._shell.history_manager.input_hist_raw,
                           self._shell.history_manager.input_hist_parsed):
                inputs.extend([""] * (count - len(inputs)))
            self._shell.execution_count = count

    def _open_comms(self) -> None:
        import comm
        channel = self._shell.channel

        class Comm(comm.base_comm.BaseComm):  # type: ignore[misc]
            def publish_msg(self, msg_type: str, data: Any = None, metadata: Any = None,
                            buffers: Any = None, **keys: Any) -> None:
                channel.send(msg_type, {"data": data or {}, "comm_id": self.comm_id, **keys},
                             metadata=metadata or {},
                             buffers=[base64.b64encode(part).decode() for part in buffers or ()])

        comm.create_comm = Comm
        self.comm_manager = comm.get_comm_manager()

    def deliver(self, message: Message) -> bool:
        self.begin(message)
        if self.comm_manager is not None:
            message["buffers"] = [memoryview(base64.b64decode(part)) for part in message["buffers"]]
            getattr(self.comm_manager, message["msg_type"])(None, None, message)
        return self.comm_manager is not None

    def comm_info_request(self, request: Message) -> Message:
        comms = self.comm_manager.comms if self.comm_manager else {}
        return {"comms": {key: {"target_name": comm.target_name} for key, comm in comms.items()
                          if request.get("target_name") in (None, comm.target_name)}}

    def inspect_request(self, request: Message) -> Message:
        name = token_at_cursor(request["code"], request["cursor_pos"])
        data = self._shell.object_inspect_mime(name, detail_level=request.get("detail_level", 0))
        return {"found": True, "data": {"text/plain": data["text/plain"]}, "metadata": {}}

    def completions(self, code: str, cursor: int) -> list[Any]:
        with provisionalcompleter():
            return list(rectify_completions(code, self._shell.Completer.completions(code, cursor)))

    def do_complete(self, code: str, cursor_pos: int) -> Message:
        """VS Code calls this method of ipykernel's in a hidden request, and sends no message."""
        found = self.completions(code, cursor_pos)
        typed = [{"start": one.start, "end": one.end, "text": one.text, "type": one.type}
                 for one in found]
        return {"status": "ok", "matches": [one.text for one in found],
                "cursor_start": found[0].start if found else cursor_pos,
                "cursor_end": found[0].end if found else cursor_pos,
                "metadata": {"_jupyter_types_experimental": typed}}

    def do_inspect(self, code: str, cursor_pos: int, detail_level: int = 0) -> Message:
        """VS Code calls this one likewise."""
        try:
            return {"status": "ok", **self.inspect_request(
                {"code": code, "cursor_pos": cursor_pos, "detail_level": detail_level})}
        except KeyError:
            return {"status": "ok", "found": False, "data": {}, "metadata": {}}

    def is_complete_request(self, request: Message) -> Message:
        status, indent = self._shell.input_transformer_manager.check_complete(request["code"])
        return {"status": status, **({"indent": " " * indent} if status == "incomplete" else {})}

    def history_request(self, request: Message) -> Message:
        history = self._shell.history_manager
        form = {"raw": request.get("raw", True), "output": request.get("output", False)}
        if request["hist_access_type"] == "tail":
            rows = history.get_tail(request.get("n", 10), include_latest=True, **form)
        elif request["hist_access_type"] == "range":
            rows = history.get_range(request.get("session", 0), request.get("start", 1),
                                     request.get("stop"), **form)
        else:
            rows = history.search(request.get("pattern", "*"), n=request.get("n"),
                                  unique=request.get("unique", False), **form)
        return {"history": [(row[0] or history.session_number, *row[1:]) for row in rows]}
