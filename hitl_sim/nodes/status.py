"""The latched `status` topic."""

from __future__ import annotations

from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticArray

from ..live.states import FAILED
from .messages import ERROR, OK, set_stamp, status_entry, values_of

_RUN = "physics: run"


@dataclass
class Status:
    run_id: str
    rig_hash: str
    state: str
    message: str = ""
    daq: str = ""
    resets: int = 0
    origin_ns: int = 0  # the stamp of simulated time zero

    def as_message(self, stamp_ns: int) -> DiagnosticArray:
        values = {key: getattr(self, key) for key in ("run_id", "rig_hash", "state", "daq", "resets", "origin_ns")}
        message = DiagnosticArray(
            status=[status_entry(_RUN, ERROR if self.state == FAILED else OK, self.message, values)]
        )
        set_stamp(message, stamp_ns)
        return message


def read_status(message: DiagnosticArray) -> Status | None:
    entries = {entry.name: entry for entry in message.status}
    try:
        run = values_of(entries[_RUN])
        return Status(
            run["run_id"],
            run["rig_hash"],
            run["state"],
            entries[_RUN].message,
            run["daq"],
            int(run["resets"]),
            int(run["origin_ns"]),
        )
    except (KeyError, ValueError):
        return None
