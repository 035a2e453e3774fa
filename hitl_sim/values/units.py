"""Reads and writes numbers with units. pint converts them; it is slow to start, so its results are kept on disk."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import json
import math
import numbers
import re
import threading
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from . import cache, limits
from .errors import InputError, quoted

_NUMBER = r"[-+]?(?:\d[\d_]{0,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
_QUANTITY = re.compile(rf"({_NUMBER})\s*(.*)", re.DOTALL)
_FACTOR = r"\(?(?:[^\W\d]|[%°²³])+(?:(?:\^|\*\*)?-?\d)?\)?(?:(?:\^|\*\*)-?\d)?"
_SEPARATOR = r"(?: ?[*/·] ?| )"
_UNIT = re.compile(rf"(?:1? ?/ ?)?{_FACTOR}(?:{_SEPARATOR}{_FACTOR}){{0,6}}")
_DEFINITIONS = ("gpm = gallon / minute", "lpm = liter / minute", "rev = revolution", "psig = psi", "barg = bar")
# Learnt together when pint first starts, so that a live change seldom meets a new one.
_COMMON = (
    "m mm cm in ft s ms min kg t lb N kN MN lbf Pa kPa MPa GPa bar psi Hz kHz rad/s V mV K % L L/min gpm m/s "
    "mm/s m/s^2 N/m kN/m MN/m "
    "rad deg rpm N*m N*m/rad N*m*s/rad kg*m^2 N*s/m 1/s 1/K kg/m m^3 m^3/s m^3/s/Pa "
    "gravity V/m V/N mV/V 1/V m/V m/s/V m/s^2/V"
)
_BASE_UNITS = {"[length]": "m", "[mass]": "kg", "[time]": "s", "[current]": "A", "[temperature]": "K", "[angle]": "rad"}
_BASE_UNITS |= {"[substance]": "mol", "[luminosity]": "cd"}
_AMBIGUOUS = {"ton": "t (1000 kg) or short_ton", "tons": "t (1000 kg) or short_ton", "mil": "thou or mm"}
_AMBIGUOUS |= dict.fromkeys(("mt", "MT", "mT", "Mt"), "t for a metric ton")


class Unit(NamedTuple):
    factor: float  # to SI
    dimension: str
    radians: int


class Measured(float):
    """An SI value that remembers its unit, for keys whose dimension depends on another element."""

    unit: str

    def __new__(cls, value: float, unit: str = "") -> Measured:
        self = super().__new__(cls, value)
        self.unit = unit
        return self


_known_units: dict[str, Unit] = {}
_learning = threading.Lock()


@functools.cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def _ask_pint(text: str) -> Unit:
    registry = _registry()
    spelt = re.sub(r"(?<=[^\W\d])(-?\d)", r"^\1", text.replace("²", "^2").replace("³", "^3"))
    try:
        unit = registry.parse_units("1" + spelt if spelt.startswith("/") else spelt)
        # A difference of two readings, so that 5 degC is 5 K.
        one, zero = (registry.Quantity(value, unit).to_base_units() for value in (1.0, 0.0))
        factor = float(f"{one.magnitude - zero.magnitude:.14g}")
    except Exception:  # pint's parser raises many kinds
        raise InputError(f"unknown unit {quoted(text)}") from None
    dimension = " ".join(f"{name}^{power:g}" for name, power in sorted(one.dimensionality.items()))
    return Unit(factor, dimension, int(dict(one.unit_items()).get("radian", 0)))


@functools.cache
def _cache_name() -> str:
    """Returns a name for the cache that changes with this file, and with each installation of pint."""
    pint = importlib.util.find_spec("pint")
    installed = (pint.origin, Path(pint.origin).stat().st_mtime_ns) if pint and pint.origin else None
    return "units-" + hashlib.sha256(Path(__file__).read_bytes() + repr(installed).encode()).hexdigest()[:16]


def _learn(text: str) -> None:
    stored = json.loads(cache.load(_cache_name()) or "{}")  # another process may have learnt it
    _known_units.update({name: Unit(*unit) for name, unit in stored.items()})
    if text in _known_units:
        return
    _known_units.update({unit: _ask_pint(unit) for unit in (text, *_COMMON.split()) if unit not in _known_units})
    cache.store(_cache_name(), json.dumps(_known_units).encode())


def look_up(text: str) -> Unit:
    if not text:
        return Unit(1.0, "", 0)
    if text in _AMBIGUOUS:
        raise InputError(f"the unit '{text}' is ambiguous; write {_AMBIGUOUS[text]}")
    if len(text) > 40 or not _UNIT.fullmatch(text):
        raise InputError(f"unknown unit {quoted(text)}")
    if text not in _known_units:  # a known unit never waits for a thread that is starting pint
        with _learning:
            _learn(text)
    return _known_units[text]


def conversion(given: str, wanted: str) -> float:
    """Returns the factor from one unit to another, which must have the same dimension."""
    if given == wanted:
        return 1.0
    source, target = look_up(given), look_up(wanted)
    if given == "g" and target.dimension == look_up("m/s^2").dimension:
        source = look_up("gravity")
    if source.dimension != target.dimension:
        needed = f"a unit like {wanted}" if wanted else "a plain number or a percentage"
        hint = (
            " (lb and kg are masses; lbf and kgf are forces)" if wanted[:1] == "N" and given[:2] in ("lb", "kg") else ""
        )
        raise InputError(f"'{given}' has the wrong dimension: this needs {needed}{hint}")
    if wanted == "rad/s" and given.endswith("Hz"):
        raise InputError(f"'{given}' is ambiguous for a speed of turning; write rpm, rps or rad/s")
    cycles = (2 * math.pi) ** -source.radians if wanted in ("Hz", "m^3") else 1.0  # so cm^3/rev is that of a turn
    return source.factor / target.factor * cycles


def si_unit_like(written: str) -> str:
    """Returns the SI unit that has the dimension of a written one, such as Pa for psi."""
    given = look_up(written)
    if written.endswith("Hz"):
        return "Hz"
    for unit in ("", *_COMMON.split()):
        if look_up(unit) == given._replace(factor=1.0) and unit != "Hz":
            return unit
    powers = [part.split("^") for part in given.dimension.split()] + [["[angle]", str(given.radians)]]
    return "*".join(f"{_BASE_UNITS[name]}^{power}".removesuffix("^1") for name, power in powers if power != "0")


def per(unit: str, divisor: str) -> str:
    """Returns the unit of a quotient, such as V/(m/s). An empty unit is that of a plain number."""
    if not divisor:
        return unit
    return f"{unit or 1}/{divisor}" if divisor.isalpha() else f"{unit or 1}/({divisor})"


def split_quantity(text: str) -> tuple[Decimal, str] | None:
    """Splits '5 kg' into its number and its unit. Returns None if the text does not have that form."""
    match = _QUANTITY.fullmatch(" ".join(text.replace("\N{MINUS SIGN}", "-").split()))
    if not match or (match[2] and (len(match[2]) > 40 or not _UNIT.fullmatch(match[2]))):
        return None
    return Decimal(match[1].replace("_", "")), match[2]


def to_number(value: object, unit: str | None) -> float:
    """Converts `value` to `unit`. With None any dimension passes: the result is in SI, and keeps its written unit."""
    if isinstance(value, str):
        number = _read_quantity(value, unit)
    elif isinstance(value, Measured):
        number = value
    elif isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value) if abs(value) < 1e300 else math.inf  # type: ignore[operator]
    else:
        raise InputError("needs a value" if value is None else f"needs a number, not {quoted(value)}")
    if not abs(number) <= limits.MAGNITUDE or 0 < abs(number) < 1 / limits.MAGNITUDE**10:
        raise InputError(f"{quoted(value)} is not a finite number of a usable size (up to {limits.MAGNITUDE:g})")
    return number


def _read_quantity(text: str, unit: str | None) -> float:
    parts = split_quantity(text)
    if parts is None:
        hint = "; write decimals with a point, and no thousands separator" if re.search(r"\d[, ]\d", text) else ""
        raise InputError(f"needs a number, with or without a unit, not {quoted(text)}{hint}")
    number, given = parts
    if not given:
        return float(number)
    # Decimal keeps "0.15 %" the very same float as 0.0015.
    if unit is None:
        return Measured(float(number * Decimal(repr(look_up(given).factor))), given)
    return float(number * Decimal(repr(conversion(given, unit))))
