"""Logs the live changes of a run, which the physics node sends to the other nodes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Change(NamedTuple):
    value: Any
    tick: int  # the first that is sampled with it
    revision: int


@dataclass
class ChangeLog:
    """Keeps only the newest value of each path, so it never grows with time."""

    revision: int = 0
    entries: dict[str, Change] = field(default_factory=dict)

    def add(self, changes: Mapping[str, Any], tick: int) -> None:
        self.revision += 1
        for path, value in changes.items():
            self.entries.pop(path, None)  # so that the order stays that of the revisions
            self.entries[path] = Change(value, tick, self.revision)

    def restart(self, kept: Mapping[str, Any]) -> None:
        self.entries.clear()
        self.add(kept, 0)

    def between(self, after: int, until: int, elements: Collection[str]) -> dict[str, Any]:
        return {
            path: change.value
            for path, change in self.entries.items()
            if after < change.revision <= until and path.partition(".")[0] in elements
        }
