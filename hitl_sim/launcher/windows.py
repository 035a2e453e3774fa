"""The calls to the Windows API that a live run needs. Call them on Windows only."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Callable
from typing import Any

_CLOSING_EVENTS = (2, 5, 6)  # CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT, CTRL_SHUTDOWN_EVENT
_CLOSING_TIME = 5.0  # how long Windows waits for a handler
_STD_INPUT_HANDLE = -10
_CURRENT_PROCESS = ctypes.c_void_p(-1)
_BELOW_NORMAL_PRIORITY_CLASS = 0x4000

_ctypes: Any = ctypes  # its Windows names are unknown to a type check on Linux
_handlers: list[Any] = []  # Windows may be calling one at any time, so none is ever freed


def on_console_close(request_stop: Callable[[], None]) -> Callable[[], None]:
    """Calls `request_stop` when the console closes, and gives the process time to finish. Returns how to undo that."""

    def handle(event: int) -> bool:
        if event not in _CLOSING_EVENTS:
            return False  # Ctrl-C and Ctrl-Break go on to Python's signal handlers
        request_stop()
        time.sleep(_CLOSING_TIME)  # Windows ends the process when this returns; a normal exit cuts the wait short
        return True

    kernel = _ctypes.WinDLL("kernel32")
    handler = _ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(handle)
    _handlers.append(handler)
    kernel.SetConsoleCtrlHandler(handler, True)
    return lambda: kernel.SetConsoleCtrlHandler(handler, False)


def wait_for_end_of_input(on_byte: Callable[[], None]) -> None:
    """Polls the pipe, because a thread that blocks on standard input also blocks the loading of libraries."""
    kernel = _ctypes.WinDLL("kernel32")
    kernel.GetStdHandle.restype = ctypes.c_void_p
    pipe = ctypes.c_void_p(kernel.GetStdHandle(_STD_INPUT_HANDLE))
    waiting = ctypes.c_ulong()
    while kernel.PeekNamedPipe(pipe, None, 0, None, ctypes.pointer(waiting), None):
        if waiting.value:
            os.read(0, 1)
            on_byte()
        time.sleep(0.05)


def request_millisecond_timer() -> None:
    """Lasts until the process ends."""
    _ctypes.WinDLL("winmm").timeBeginPeriod(1)


def lower_priority() -> None:
    _ctypes.WinDLL("kernel32").SetPriorityClass(_CURRENT_PROCESS, _BELOW_NORMAL_PRIORITY_CLASS)
