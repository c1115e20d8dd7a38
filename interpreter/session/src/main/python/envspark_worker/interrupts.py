"""Keeps an interrupt from being lost in a finalizer, of which py4j has one for each Java object."""
from __future__ import annotations

import _thread
import sys
import threading
from typing import Any


class Again:
    """Interrupts as it is freed. No Python code runs then, in which the interrupt could land."""
    __del__: Any = _thread.interrupt_main


def repeat_discarded() -> None:
    """Python discards what a finalizer raises, so a cancelled cell or program would run on."""
    report = sys.unraisablehook

    def hook(unraisable: Any) -> Any:
        if (issubclass(unraisable.exc_type, KeyboardInterrupt)
                and threading.current_thread() is threading.main_thread()):
            return Again()
        return report(unraisable)
    sys.unraisablehook = hook
