"""The kinds of element, and the arrays that the compiled step works on."""

from __future__ import annotations

import collections
from typing import TYPE_CHECKING, Any

from ..kernel.memory import FLOAT, Memory, Shape
from ..rig.rig import Rig
from .constraints import records as constraint_records
from .constraints.plan import ConstraintPlan
from .derived import DERIVED, INSTRUCTION, STACK_DEPTH
from .drives import AXIS
from .elements.actuators import Actuators
from .elements.bodies import Bodies
from .elements.connections import Balls, Hinges, Slides
from .elements.contacts import Contacts
from .elements.cylinders import Cylinders
from .elements.ground import Ground
from .elements.joints import Joints
from .elements.rods import Rods
from .elements.ropes import Ropes
from .elements.springs import Springs
from .kind import Kind
from .probes import MEASURANDS_PER_SENSOR, PROBE, RING_LENGTH, delayed_sensors
from .world import WORLD

# In the order in which they are placed: the joints come first.
KINDS: tuple[Kind, ...] = (
    Joints(),
    Bodies(),
    Hinges(),
    Slides(),
    Balls(),
    Springs(),
    Ropes(),
    Rods(),
    Actuators(),
    Cylinders(),
    Contacts(),
    Ground(),
)

_RECORDS = {
    "world": WORLD,
    **{block: dtype for kind in KINDS for block, dtype in kind.records.items()},
    **constraint_records.RECORDS,
    "axes": AXIS,
    "signals": DERIVED,
    "instructions": INSTRUCTION,
    "stack": FLOAT,
    "sensors": PROBE,
    "rings": FLOAT,  # of the sensors with a delay
    "measurands": FLOAT,
    "targets": FLOAT,  # of the checks
    "inputs": FLOAT,  # of the DAQ
}

if TYPE_CHECKING:
    Model = Any
else:
    Model = collections.namedtuple("Model", ["words", *_RECORDS])  # `words` is the buffer behind all the others


def memory_for(rig: Rig, constraints: ConstraintPlan) -> Memory:
    shapes: dict[str, Shape] = {
        "world": 1,
        **{block: shape for kind in KINDS for block, shape in kind.blocks(rig).items()},
        **constraints.blocks(),
        "axes": len(rig.axes),
        "signals": len(rig.signals),
        "instructions": sum(len(derived.program) for derived in rig.signals.values()),
        "stack": STACK_DEPTH if rig.signals else 0,
        "sensors": len(rig.sensors),
        "rings": (len(delayed_sensors(rig)), RING_LENGTH),
        "measurands": MEASURANDS_PER_SENSOR * len(rig.sensors),
        "targets": len(rig.checks),
        "inputs": rig.daq.terminals.input_width,
    }
    return Memory(**{block: (dtype, shapes[block]) for block, dtype in _RECORDS.items()})


def model_of(memory: Memory) -> Model:
    """With no bodies their arrays are None. The step is then compiled without them, sooner and no slower."""
    absent = {} if len(memory["bodies"]) else dict.fromkeys(("bodies", "freedoms"))
    return Model(memory.words, **{**memory.blocks, **absent})
