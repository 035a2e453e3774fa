"""One thread for each device, so that a slow or hung call holds up nothing else."""

from __future__ import annotations

import abc
import contextlib
import math
import statistics
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ..rig.limits import ANALOG_INPUTS, DIGITAL_INPUTS
from .driver import PRODUCTS, USB_202, USB_3114, Device, DeviceError, Driver, InputPort, OutputPort, choose
from .interface import ZERO_COUNT, DaqSetup, Reading

_RETRY_INTERVAL = 0.5
_LONGEST_CALL = 6.0  # a HID write gives up after 5 s
TIMING_ROUNDS = 5
_RATE_WINDOW = 0.1
_LIBRARY_LOCK = threading.Lock()  # neither library says that discovery is safe in two threads


class Worker(abc.ABC):
    """Keeps one device open, and finds it again when it is lost."""

    def __init__(
        self, driver: Driver, setup: DaqSetup, product_id: int, serial: str | None, notify: Callable[[str], None]
    ) -> None:
        self.product = PRODUCTS[product_id]
        self.serial = serial
        self.rate = math.nan  # updates a second, as measured at the start
        self.fault = ""
        self._driver, self._setup, self._product_id, self._notify = driver, setup, product_id, notify
        self._has_opened = False
        self._tried = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name=self.product, daemon=True)

    def start(self) -> None:
        self._thread.start()
        if not self._tried.wait(2 * _LONGEST_CALL) or not self._has_opened:
            self._closing.set()
            raise DeviceError(self.fault or f"the {self.product} does not answer; unplug it and plug it in again")

    def close(self) -> bool:
        """Returns whether the thread ended."""
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(_LONGEST_CALL)
        return not self._thread.is_alive()

    @abc.abstractmethod
    def _open(self, device: Device, cleanup: contextlib.ExitStack) -> Any: ...

    @abc.abstractmethod
    def _serve(self, port: Any) -> None:
        """Returns when closing. Calls `_recovered` once the device works."""

    def _recovered(self) -> None:
        if self.fault:
            self.fault = ""
            self._notify(f"the {self.product} {self.serial} is working again")

    def _work(self) -> None:
        while True:
            is_last_try = self._closing.is_set()
            with contextlib.ExitStack() as cleanup:
                try:
                    with self._driver.explained(self.product):
                        with _LIBRARY_LOCK:
                            device = choose(self._driver.devices(), self._product_id, self.serial)
                            port = self._open(device, cleanup)
                        self.serial, self._has_opened = device.serial, True
                        self._tried.set()
                        self._serve(port)
                        return
                except DeviceError as error:
                    self.fault = self.fault or str(error)  # the first cause says more than "not found"
            self._tried.set()
            if is_last_try or not self._has_opened:
                return
            self._closing.wait(_RETRY_INTERVAL)


class InputWorker(Worker):
    def __init__(self, driver: Driver, setup: DaqSetup, notify: Callable[[str], None]) -> None:
        super().__init__(driver, setup, USB_202, setup.input_serial, notify)
        self._sample = np.full(ANALOG_INPUTS + DIGITAL_INPUTS, np.nan), time.perf_counter()

    def _open(self, device: Device, cleanup: contextlib.ExitStack) -> InputPort:
        return self._driver.open_input(device, self._setup.scan_rate, cleanup)

    def _serve(self, port: InputPort) -> None:
        marker, samples = None, 0
        began = polled = fresh_at = time.perf_counter()
        while not self._closing.is_set():
            time.sleep(max(polled + 0.5 / port.rate - time.perf_counter(), 1e-4))
            previous, polled = polled, time.perf_counter()
            scan = port.newest()
            if scan is None or scan[0] == marker:
                if polled - fresh_at > max(1.0, self._setup.command_timeout):
                    raise DeviceError("USB-202: the input scan delivers no data")
                continue
            marker, fresh_at, bits = scan[0], polled, port.digital()
            # It arrived at some time since the previous look, so count its age from then.
            self._sample = np.array(scan[1] + [bits >> bit & 1 for bit in range(DIGITAL_INPUTS)]), previous
            samples += 1
            if samples == 1:
                began = polled
            elif math.isnan(self.rate) and polled - began > _RATE_WINDOW:
                self.rate = (samples - 1) / (polled - began)
            self._recovered()

    def read(self) -> Reading:
        values, sampled_at = self._sample
        age, fault = time.perf_counter() - sampled_at, self.fault
        if not fault and age > self._setup.command_timeout:
            fault = f"USB-202: no new sample for over {self._setup.command_timeout:g} s"
        return Reading(values, age, fault)


class OutputWorker(Worker):
    def __init__(self, driver: Driver, setup: DaqSetup, notify: Callable[[str], None]) -> None:
        super().__init__(driver, setup, USB_3114, setup.output_serial, notify)
        self.updates = 0  # times that the device has gone through every changed channel
        self.lag = 0.0  # from a value's arrival to the end of its write
        self._wanted: tuple[list[int], float] | None = None
        self._written: dict[int, int] = {}
        self._call_began = self._round_began = math.inf
        self._news = threading.Event()

    def write(self, counts: list[int]) -> None:
        """Replaces any values that are still waiting."""
        self._wanted = counts, time.perf_counter()
        self._news.set()

    def problem(self) -> str:
        now, setup = time.perf_counter(), self._setup
        if now - self._call_began > min(setup.command_timeout, setup.output_timeout):
            return "USB-3114: a write has not returned"
        if now - self._round_began > setup.output_timeout:
            return "USB-3114: writing all outputs takes longer than output_timeout"
        return self.fault

    def close(self) -> bool:
        """Returns whether the last values were written."""
        self._closing.set()
        self._news.set()
        has_ended = super().close()
        return self._wanted is None or (
            has_ended
            and all(self._written.get(channel) == self._wanted[0][channel] for channel in self._setup.channels)
        )

    def _open(self, device: Device, cleanup: contextlib.ExitStack) -> OutputPort:
        return self._driver.open_output(device, self._setup.simultaneous, cleanup)

    def _serve(self, port: OutputPort) -> None:
        self._news.set()
        durations: list[float] = []
        try:
            while True:
                self._news.wait()
                self._news.clear()
                is_last = self._closing.is_set()
                if self._wanted is not None:
                    duration = self._write_round(port)
                    self._recovered()
                    if math.isnan(self.rate) and not is_last:
                        # Timed with the rig's own first values, so that no test pattern reaches the controller.
                        durations.append(duration)
                        self._written.clear()
                        self._news.set()
                        if len(durations) > TIMING_ROUNDS:
                            self.rate = 1 / max(statistics.median(durations[1:]), 1e-6)
                if is_last:
                    return
        except Exception:
            self._written.clear()
            self._call_began = self._round_began = math.inf
            raise

    def _write_round(self, port: OutputPort) -> float:
        assert self._wanted is not None
        began = self._round_began = time.perf_counter()
        channels, (counts, arrived) = self._setup.channels, self._wanted
        if not self._setup.simultaneous:
            for channel in channels:
                count = self._wanted[0][channel]  # looked up afresh: a newer value may have come in this round
                if self._written.get(channel) != count:
                    self._call_began = time.perf_counter()
                    port.write(channel, count)
                    self._written[channel] = count
        elif changed := [channel for channel in channels if self._written.get(channel) != counts[channel]]:
            span = range(changed[0], changed[-1] + 1)
            self._call_began = time.perf_counter()
            port.write_together(span[0], [counts[channel] if channel in channels else ZERO_COUNT for channel in span])
            self._written.update({channel: counts[channel] for channel in changed})
        ended = time.perf_counter()
        self._call_began = self._round_began = math.inf
        self.updates, self.lag = self.updates + 1, ended - arrived
        return ended - began
