"""What every back end must do, with outputs 0-7 wired to inputs 0-7."""

import contextlib
import math

import numpy as np
import pytest
from stand_in import Devices
from support import until

from hitl_sim.daq.interface import DaqSetup
from hitl_sim.daq.mcc import MccDaq
from hitl_sim.daq.virtual import LoopbackDaq

pytestmark = pytest.mark.wall_clock

INPUT_COUNT, OUTPUT_COUNT = 20 / 4096, 20 / 65536


@pytest.fixture(params=["virtual", "mcculw", "uldaq", "mcculw simultaneous", "uldaq simultaneous"])
def rigged(request, monkeypatch):
    """The back end, and a way to see its output terminals."""
    wrapper, _, simultaneous = request.param.partition(" ")
    if wrapper == "virtual":
        daq = LoopbackDaq()
        yield daq, lambda: list(daq.outputs)
        return
    devices = Devices(request.getfixturevalue("stand_in_library"), wrapper)
    for name, value in devices.environment.items():
        monkeypatch.setenv(name, value)
    devices.state.loop_back = 1
    with contextlib.closing(MccDaq(DaqSetup(tuple(range(16)), simultaneous=bool(simultaneous)))) as daq:
        yield daq, lambda: list(devices.state.outputs)
    assert (devices.violation, list(devices.state.open)) == ("", [0, 0])


def until_read(daq, volts, tolerance):
    return until(
        lambda: (reading := daq.read()).is_valid and np.allclose(reading.values[:8], volts, 0, tolerance) and reading
    )


def test_each_output_reaches_its_own_terminal_in_16_bits_and_comes_back_in_12(rigged):
    daq, terminals = rigged
    for volts in np.random.default_rng(0).uniform(-9.9, 9.9, (5, 16)):
        daq.write(volts)
        until(lambda volts=volts: terminals() == pytest.approx(volts, abs=OUTPUT_COUNT / 2))
        reading = until_read(daq, volts[:8], (INPUT_COUNT + OUTPUT_COUNT) / 2)
        assert reading.values[:8] / INPUT_COUNT == pytest.approx(np.round(reading.values[:8] / INPUT_COUNT))
        assert reading.values[8:].tolist() == [0] * 8
        assert 0 <= reading.age <= 0.1


@pytest.mark.parametrize(("volts", "expected"), [(10, 10), (1e30, 10), (-10, -10), (-10.0001, -10), (-1e30, -10)])
def test_the_ends_of_the_range_never_wrap(rigged, volts, expected):
    daq, terminals = rigged
    daq.write(np.full(16, float(volts)))
    until_read(daq, expected, 0.011)
    until(lambda: terminals() == pytest.approx([expected] * 16, abs=0.011))


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_value_that_is_not_finite_is_refused_whole(rigged, bad):
    daq, terminals = rigged
    daq.write(np.full(16, 2.5))
    with pytest.raises(ValueError, match="finite"):
        daq.write(np.array([1.0] * 15 + [bad]))
    daq.close()
    assert terminals() == [2.5] * 16


def test_closing_finishes_the_newest_write(rigged):
    daq, terminals = rigged
    for volts in np.linspace(0, 5, 200):
        daq.write(np.full(16, volts))
    daq.close()
    assert terminals() == [5] * 16
