"""Reads a bag from its start, with no need of its index, so that one cut short by a kill opens too."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..rig.signals import BETWEEN_SAMPLES
from ..values.errors import InputError
from ..values.reads import note_read
from .notes import Description, RecordedRig, Release, read_note
from .tick_info import stamp_of

TRACES = ("traces/physics", "traces/sensors", "traces/daq")
FORMAT = 1
_REORDER_ROWS = 5000  # how far apart in the bag the traces of one tick may lie


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".mcap" or path.name == "metadata.yaml"


def files_of_bag(path: Path) -> list[Path]:
    """Lists the files that make up the bag that `path` is, or belongs to."""
    folder = path if path.is_dir() else path.parent
    if folder != path and not (folder / "metadata.yaml").is_file():
        return [path, *(folder.glob("*.mcap") if path.name == "metadata.yaml" else ())]
    return [path, *folder.glob("*.mcap"), *(folder / name for name in ("metadata.yaml", "rig.yaml", "plotjuggler.xml"))]


def messages(path: Path, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yields each message of `topics` with its topic. They are relative names, in whichever namespace the run had."""
    from mcap import records
    from mcap.stream_reader import StreamReader
    from rosbags.typesys import Stores, get_typestore

    folder = path.parent if path.name == "metadata.yaml" else path
    files = sorted(folder.glob("*.mcap"), key=lambda file: (len(file.name), file.name)) if folder.is_dir() else [folder]
    if not files or not files[0].is_file():
        raise InputError(f"{path}: no bag is there (a folder with an .mcap file)")
    for file in files_of_bag(path):
        note_read(file)
    types = get_typestore(Stores.ROS2_JAZZY)
    for file in files:
        kinds: dict[int, str] = {}
        channels: dict[int, tuple[str, str]] = {}
        try:
            with file.open("rb") as stream:
                for record in StreamReader(stream).records:
                    if isinstance(record, records.Schema):
                        kinds[record.id] = record.name
                    elif isinstance(record, records.Channel):
                        name = next((topic for topic in topics if record.topic.endswith(f"/{topic}")), None)
                        if name:
                            channels[record.id] = name, kinds[record.schema_id]
                    elif isinstance(record, records.Message) and record.channel_id in channels:
                        name, kind = channels[record.channel_id]
                        yield name, types.deserialize_cdr(record.data, kind)
        except Exception as error:  # a cut can fall anywhere, and so raise anything
            if not kinds:
                raise InputError(f"{file}: not a readable MCAP file ({type(error).__name__})") from None
            logging.getLogger("hitl_sim").warning(f"warning: {file} was cut short; reading what it has")


def recorded_rig(path: Path) -> RecordedRig | None:
    """Returns what our recorder notes of the rig, or None for a bag from another recorder."""
    for topic, message in messages(path, ["rig"]):
        release = read_note(Release, path, topic, message)
        if release.format > FORMAT:
            raise InputError(
                f"{path} was recorded by hitl_sim {release.version}, in a later format; upgrade to read it"
            )
        return read_note(Description, path, topic, message).rig
    return None


def trace_table(path: Path) -> tuple[list[str], Iterator[np.ndarray]]:
    """Returns the traced signals' names, and their rows in pieces, with `time` first. Time runs on across resets."""
    names: dict[str, list[str]] = {}
    for count, (topic, message) in enumerate(messages(path, TRACES)):
        names.setdefault(topic, list(message.name))
        if len(names) == len(TRACES) or count > _REORDER_ROWS:
            break
    if not names:
        raise InputError(f"{path}: the bag has no traces of hitl_sim")
    ordered = {topic: names[topic] for topic in TRACES if topic in names}
    return [name for group in ordered.values() for name in group], _rows(path, ordered)


def _rows(path: Path, names: dict[str, list[str]]) -> Iterator[np.ndarray]:
    ends = np.cumsum([1, *map(len, names.values())])
    columns = {topic: slice(start, end) for topic, start, end in zip(names, ends, ends[1:], strict=False)}
    pending: dict[int, np.ndarray] = {}
    origin, written = None, -1

    def take(count: int) -> np.ndarray:
        nonlocal origin, written
        stamps = sorted(pending)[:count]
        if origin is None:
            origin = stamps[0]
        written = stamps[-1]
        rows = np.array([pending.pop(stamp) for stamp in stamps])
        rows[:, 0] = [(stamp - origin) / 1e9 for stamp in stamps]
        return rows

    for topic, message in messages(path, list(names)):
        if message.header.frame_id == BETWEEN_SAMPLES:
            continue
        if stamp_of(message) > written and len(message.position) == len(names[topic]):
            pending.setdefault(stamp_of(message), np.full(ends[-1], math.nan))[columns[topic]] = message.position
        if len(pending) >= 2 * _REORDER_ROWS:
            yield take(_REORDER_ROWS)
    if pending:
        yield take(len(pending))
