"""Turns every kind of request to stop a process into one flag. It imports little, so that it is in place early."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from . import windows

SUPERVISED = "HITL_SIM_SUPERVISED"


class Stop:
    def __init__(self, *, is_armed: bool = True) -> None:
        """Installs the handlers. Until armed, there is nothing to clean up, so a request ends the process at once."""
        self.is_requested = False
        self.is_armed = is_armed
        self._may_start = threading.Event()
        self._replaced: dict[int, Any] = {}
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):  # nohup
                self._replaced[number] = signal.signal(number, self.request)
        self._release_console: Callable[[], None] | None = None
        if sys.platform == "win32":
            self._release_console = windows.on_console_close(self.request)

    @contextlib.contextmanager
    def released(self) -> Iterator[None]:
        """Gives the signals back when the block ends."""
        try:
            yield
        finally:
            for number, handler in self._replaced.items():
                signal.signal(number, handler)
            if self._release_console:
                self._release_console()

    def request(self, *_: object) -> None:
        self.is_requested = True
        if not self.is_armed:
            os._exit(0)

    def follow_launcher(self) -> None:
        """Stops when the launcher says so, or is gone."""
        watch = self._wait_for_end_of_input if os.environ.get(SUPERVISED) else self._wait_for_new_parent
        threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()

    def await_launcher(self) -> None:
        """Waits until `hitl-sim run` has checked the rig, if that started this process."""
        if os.environ.get(SUPERVISED):
            self._may_start.wait()

    def _wait_for_end_of_input(self, _: int) -> None:
        if sys.platform == "win32":
            windows.wait_for_end_of_input(self._may_start.set)
        else:
            with contextlib.suppress(OSError):
                while os.read(0, 1):
                    self._may_start.set()
        self.request()

    def _wait_for_new_parent(self, parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        self.request()
