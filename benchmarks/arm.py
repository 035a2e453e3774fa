"""Exudyn's hydraulic arm to 0.1 %, each solver at the longest step that gets it there."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator

import exudyn
import numpy as np
from exudyn import itemInterface as items
from reference_cases import ARM_CONVERGED, prepare_arm

from .measure import Row, medians, silenced, timed

STEPS = (1e-3, 5e-4, 4e-4, 2.5e-4, 2e-4, 1e-4, 5e-5)
Solver = Callable[[float], tuple[float, list[float]]]  # seconds, and the two pressures and the length


def _ours(step: float) -> tuple[float, list[float]]:
    model, advance = prepare_arm(step)
    return timed(advance), [model.cylinders[0][key] for key in ARM_CONVERGED]


def _exudyn(step: float) -> tuple[float, list[float]]:
    container = exudyn.SystemContainer()
    system, start = container.AddSystem(), math.hypot(0.25, 0.25)
    ground = system.AddObject(items.ObjectGround())
    pin, foot = (
        system.AddMarker(items.MarkerBodyPosition(bodyNumber=ground, localPosition=[0, y, 0])) for y in (0, -0.25)
    )
    node = system.AddNode(items.NodePoint2D(referenceCoordinates=[0.25, 0]))
    system.AddObject(items.MassPoint2D(physicsMass=640, nodeNumber=node))
    arm = system.AddMarker(items.MarkerNodePosition(nodeNumber=node))
    system.AddObject(items.DistanceConstraint(markerNumbers=[pin, arm], distance=0.25))
    system.AddLoad(items.Force(markerNumber=arm, loadVector=[0, -2354.4, 0]))
    oil = system.AddNode(
        items.NodeGenericODE1(referenceCoordinates=[0, 0], initialCoordinates=[2e6, 2e6], numberOfODE1Coordinates=2)
    )
    sizes = {
        "offsetLength": start,
        "strokeLength": start / 2,
        "chamberCrossSection0": 0.01,
        "chamberCrossSection1": 0.01,
        "hoseVolume0": 1,
        "hoseVolume1": 1,
    }
    fluid = {
        "oilBulkModulus": 1e11,
        "actuatorDamping": 2e5,
        "nominalFlow": 2e-5,
        "systemPressure": 2e7,
        "tankPressure": 0,
    }
    ram = system.AddObject(
        items.HydraulicActuatorSimple(
            markerNumbers=[foot, arm], nodeNumbers=[oil], useChamberVolumeChange=False, **sizes, **fluid
        )
    )

    def length() -> float:
        return system.GetObjectOutput(ram, exudyn.OutputVariableType.Distance)

    def control(_: object, time: float) -> bool:
        opening = 2 * (start + 0.1 * (min(max(1 - math.cos(math.pi * time), 0.5), 1.5) - 0.5) - length())
        system.SetObjectParameter(ram, "valveOpening0", opening)
        system.SetObjectParameter(ram, "valveOpening1", -opening)
        return True

    system.SetPreStepUserFunction(control)
    system.Assemble()
    settings = exudyn.SimulationSettings()
    settings.timeIntegration.endTime, settings.timeIntegration.numberOfSteps = 0.4, round(0.4 / step)
    settings.timeIntegration.newton.useModifiedNewton = True
    settings.solutionSettings.writeSolutionToFile = False
    with silenced():
        seconds = timed(lambda: exudyn.SolveDynamic(system, settings))
    return seconds, [*system.GetNodeOutput(oil, exudyn.OutputVariableType.Coordinates), length()]


def _longest_step(solver: Solver) -> tuple[float, float]:
    errors = ((step, np.abs(np.divide(solver(step)[1], list(ARM_CONVERGED.values())) - 1).max()) for step in STEPS)
    return next((step, error) for step, error in errors if error <= 1e-3)


def _seconds(solver: Solver, step: float) -> float:
    return solver(step)[0]


def run() -> Iterator[Row]:
    (our_step, our_error), (their_step, their_error) = _longest_step(_ours), _longest_step(_exudyn)
    ours, theirs = medians(
        functools.partial(_seconds, _ours, our_step), functools.partial(_seconds, _exudyn, their_step)
    )
    detail = (
        f"{1e3 * ours:.2f} ms with an error of {our_error:.3%}, against {1e3 * theirs:.0f} ms with {their_error:.3%}"
    )
    yield Row("the hydraulic arm to 0.1 %, against Exudyn", f"{theirs / ours:.0f}×", detail)
