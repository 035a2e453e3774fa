"""Counts the messages that a recorder missed, from the gaps in their publisher's sequence numbers."""

from __future__ import annotations

from collections.abc import Callable


class LossCount:
    def __init__(self, count_publishers: Callable[[str], int]) -> None:
        self.dropped = 0
        self.shared: set[str] = set()  # topics with several publishers, whose numbers cannot be told apart
        self._count_publishers = count_publishers
        self._latest: dict[str, int] = {}
        self._is_unnumbered = False

    def note(self, topic: str, number: int | None) -> None:
        if not number:
            self._is_unnumbered = True
            return
        gap = number - self._latest.get(topic, number - 1) - 1
        self._latest[topic] = number
        if gap and topic not in self.shared:
            if gap < 0 or self._count_publishers(topic) > 1:
                self.shared.add(topic)
            else:
                self.dropped += gap

    @property
    def figure(self) -> str:
        return "unknown" if self._is_unnumbered else str(self.dropped)

    def __str__(self) -> str:
        if self._is_unnumbered:
            return "an unknown number dropped, as this middleware does not number its messages"
        mixed = f"; not counting {', '.join(sorted(self.shared))}, which another node also publishes"
        return f"{self.dropped} dropped{mixed if self.shared else ''}"
