"""What a rig with parameters remembers, so that it can be built again with other values."""

from __future__ import annotations

import dataclasses
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def parameter_in(path: str) -> str | None:
    """Returns the NAME of a path `parameters.NAME`."""
    head, _, name = unicodedata.normalize("NFC", path).partition(".")
    return name if head == "parameters" else None


@dataclasses.dataclass(frozen=True, eq=False)
class Recipe:
    build: Callable[[Mapping[str, Any]], Any]  # returns the rig of the files, with these parameters changed
    written: tuple[Any, ...]  # the data of those files
    values: Mapping[str, Any]  # of all parameters
    changed: Mapping[str, Any]  # the parameters that were set from outside
    result: Mapping[str, Any]  # the rig's sections, to tell if a copy has been altered in some other way
    later: tuple[tuple[Mapping[str, Any], Path], ...] = ()  # the changes by path since, with their tables' folder

    def __eq__(self, other: object) -> bool:
        """Two rigs with the same values are equal, however they were made."""
        return other is None or isinstance(other, Recipe)

    def __hash__(self) -> int:
        return hash(None)

    def __deepcopy__(self, memo: Any) -> Recipe:
        return self
