"""The JSON that a bag holds on its `rig` and `changes` topics, as far as we read it."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ..values.errors import InputError
from ..values.limits import ANALOG_OUTPUTS

Note = TypeVar("Note", bound=BaseModel)


class Release(BaseModel):
    format: int = 1
    version: str = "of an unknown version"


class _Simulation(BaseModel):
    io_rate: FiniteFloat = 100.0


class _Sensor(BaseModel):
    output_channel: Annotated[int, Field(ge=0, lt=ANALOG_OUTPUTS)] | None = None
    safe_voltage: FiniteFloat = 0.0


class RecordedRig(BaseModel):
    simulation: _Simulation = _Simulation()
    sensors: dict[str, _Sensor] = {}


class Description(BaseModel):
    rig: RecordedRig | None = None


class Change(BaseModel):
    resets: int
    tick: int
    cause: str
    set: dict[str, Any]


def read_note(kind: type[Note], bag: Path, topic: str, message: Any) -> Note:
    text = getattr(message, "data", None)
    try:
        return kind.model_validate_json(text if isinstance(text, str) else "")
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{bag}: a message on `{topic}` is not one that hitl_sim writes ({cause})") from None
