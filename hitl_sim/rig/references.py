"""The rules for sections that name parameter paths and signals. They need an otherwise valid rig."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .changes import change_live, read_slider
from .errors import InputError, Location, Problem, RigError
from .rig import Rig
from .signals import find_signal, signals_of


@contextlib.contextmanager
def _noting(problems: list[Problem], location: Location) -> Iterator[None]:
    try:
        yield
    except RigError as error:
        problems += [Problem(location, problem.cause) for problem in error.problems]
    except InputError as error:
        problems.append(Problem(location, str(error)))


def find_reference_problems(rig: Rig) -> list[Problem]:
    problems: list[Problem] = []
    for path, ends in rig.sliders.items():
        with _noting(problems, ("sliders", path)):
            read_slider(rig, path)
            for end in ends:
                change_live(rig, {path: end})
    signals = signals_of(rig) if rig.plots else {}
    for number, plot in enumerate(rig.plots):
        for at, curve in enumerate(plot.signals):
            with _noting(problems, ("plots", number, "signals", at)):
                find_signal(signals, curve.signal)
    return problems
