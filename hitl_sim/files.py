"""Writing a file so that a failed or interrupted run never damages the one that was there."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from .errors import InputError, RunError


@contextlib.contextmanager
def replacing(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """A draft beside `path`, which takes its place only if the block ends well."""
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        is_device = path.exists() and not path.is_file()  # such as /dev/stdout, which must not be replaced
        target = path if is_device else path.resolve()
        if target.is_file() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        draft = target if is_device else target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
        file = draft.open(mode, **text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        if not is_device:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not is_device:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def refuse_overwriting(outputs: Iterable[Path | None], *inputs: str | Path) -> None:
    """Guards against a slip of the hand, such as naming the rig file as the output."""
    taken = {
        Path(str(source).rpartition(".py:")[0] + ".py" if ".py:" in str(source) else source).resolve()
        for source in inputs
    }
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"cannot write {path}: this command already reads or writes that file")
        taken.add(path.resolve())


def refuse_existing(folder: Path) -> None:
    """Makes sure, before a run starts, that a new folder can be made."""
    if os.path.lexists(folder):
        raise InputError(f"cannot record to {folder}: it exists already, and a recording never overwrites")
    try:
        folder.mkdir(parents=True)
        folder.rmdir()
    except OSError as error:
        raise InputError(f"cannot record to {folder}: {error.strerror}") from None
