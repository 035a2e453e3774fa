"""The finished rows of a sweep, kept on disk one by one, so that it can go on after an interruption."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import write_text


class Journal:
    def __init__(self, path: Path, identity: str) -> None:
        self.path = path
        self.rows: dict[int, dict[str, Any]] = {}
        if path.exists():
            # Whatever follows the last line break was cut off by the interruption.
            header, *lines = path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1] or [""]
            if header != identity:
                raise InputError(
                    f"{path} holds the rows of a different, unfinished sweep; finish that one, "
                    f"delete the file, or choose another --out"
                )
            try:
                self.rows = {row["case"]: row for row in map(json.loads, lines)}
            except ValueError:
                raise InputError(f"{path} is damaged; delete it to start the sweep again") from None
        write_text(path, "".join(f"{line}\n" for line in (identity, *map(json.dumps, self.rows.values()))))

    def add(self, row: dict[str, Any]) -> None:
        self.rows[row["case"]] = row
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(json.dumps(row) + "\n")
