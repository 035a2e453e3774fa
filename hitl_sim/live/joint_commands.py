"""What a JointState of commands means for a rig's axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..physics.hydraulic_figures import unloaded_speeds
from ..physics.plant import Plant
from ..values.errors import InputError


def interpret(
    plant: Plant, names: Sequence[str], position: Sequence[float], velocity: Sequence[float], effort: Sequence[float]
) -> tuple[dict[str, float], list[str]]:
    """Each axis's raw command, and warnings. NaN passes through, and disables its axis."""
    arrays = {"position": position, "velocity": velocity, "effort": effort}
    for kind, values in arrays.items():
        if len(values) not in (0, len(names)):
            raise InputError(
                f"it has {len(names)} names but {len(values)} values of {kind}; "
                f"each array must be empty or as long as the names"
            )
    if len(set(names)) != len(names):
        raise InputError("a name is in it twice")
    rig, commands, warnings = plant.rig, {}, []
    for index, name in enumerate(names):
        if name not in plant.axis_index:
            warnings.append(f"there is no axis {name[:80]!r}")
            continue
        kind = rig.actuators[name].control if name in rig.actuators else "velocity"
        is_usable = len(arrays.get(kind, ())) > 0
        if len(effort) and math.isfinite(effort[index]) and (effort[index] or not is_usable):
            warnings.append(f"effort is refused: '{name}' takes {kind}")
        elif not is_usable:
            warnings.append(f"'{name}' takes {kind}" + (", on its own command topic" if kind not in arrays else ""))
        if is_usable:
            commands[name] = arrays[kind][index] if name in rig.actuators else _opening(plant, name, velocity[index])
    return commands, warnings


def _opening(plant: Plant, name: str, speed: float) -> float:
    """The valve opening that gives this speed with no load."""
    cylinder = plant.rig.cylinders[name]
    if not math.isfinite(speed) or speed == 0:
        return speed
    extending, retracting = unloaded_speeds(
        cylinder, float(plant.model.cylinders["supply_pressure"][plant.index[name]])
    )
    share = abs(speed) / max(extending if speed > 0 else retracting, abs(speed))
    overlap = max(cylinder.valve.overlap, 0.0)
    return math.copysign(overlap + (1 - overlap) * share, speed)
