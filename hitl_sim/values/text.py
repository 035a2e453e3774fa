"""Reading a text file in whichever encoding an editor or a spreadsheet saved it."""

from __future__ import annotations

import codecs
from pathlib import Path

from .errors import InputError


def check_size(path: Path, most_bytes: int) -> None:
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than the limit of {most_bytes / 1e6:g} MB")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_text(path: Path, most_bytes: int) -> str:
    check_size(path, most_bytes)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    for encoding in _likely_encodings(data):
        try:
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}: not a text file; save it as UTF-8")


def _likely_encodings(data: bytes) -> list[str]:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ["utf-32"]
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    if b"\0" in data[:2]:
        return ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    return ["utf-8-sig", "cp1252"]
