"""The ways in which a command fails: bad input, with its place and cause, and a run that cannot go on."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import NamedTuple

Location = tuple[str | int, ...]


class InputError(ValueError):
    """Bad input. The message names the cause; the commands exit with status 2."""


class Problem(NamedTuple):
    location: Location
    cause: str
    origin: str = ""  # "rig.yaml:12", once it is known

    def __str__(self) -> str:
        return ": ".join(part for part in (self.origin, ".".join(map(str, self.location)), self.cause) if part)


class RigError(InputError):
    """One or more mistakes in a rig."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        shown = [str(problem) for problem in self.problems[:50]]
        if len(self.problems) > len(shown):
            shown.append(f"and {len(self.problems) - len(shown)} more")
        return "\n".join(shown)


def refuse(key: str, cause: str) -> RigError:
    return RigError([Problem((key,), cause)])


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 70 else text[:67] + "..."


def suggestion(word: object, choices: Iterable[str]) -> str:
    """The end of a message: the nearest valid spelling, or else the valid words if they are few."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(word)[:100].lower(), by_lower_case, n=1)
    if nearest:
        return f"; did you mean '{by_lower_case[nearest[0]]}'?"
    if 0 < len(by_lower_case) <= 24:
        return "; choose from " + ", ".join(by_lower_case.values())
    return ""


class RunError(RuntimeError):
    """A run could not start or go on. The message names the cause; the commands exit with status 1."""
