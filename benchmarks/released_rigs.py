"""`simulate` on the released rig files, with today's code against the released code."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .measure import REPEATS, Row
from .released import TODAY, python_in, released

RIGS, DURATION = ("stage_hold_down", "crane", "servo_axis", "hanging_stage"), 60
# Only the public interface is the same in both.
_TRIAL = f"""
import sys, time, numpy, hitl_sim
for file in sys.argv[2:]:
    rig = hitl_sim.load_rig(file)
    hitl_sim.simulate(rig, duration=0.1)
    began = time.perf_counter()
    result = hitl_sim.simulate(rig, duration={DURATION})
    print(time.perf_counter() - began)
    places = [result[name] for name in sorted(result) if name.endswith((".x", ".y", ".z"))]
    numpy.save(f"{{sys.argv[1]}}_{{file.rpartition('/')[2]}}", places)
"""


def run() -> Iterator[Row]:
    files = [(released() / "config" / f"{name}.yaml").as_posix() for name in RIGS]
    with tempfile.TemporaryDirectory() as folder:
        codes = {Path(folder, "today"): TODAY, Path(folder, "released"): released()}
        rounds = [
            [python_in(code, "-c", _TRIAL, stem, *files).split() for stem, code in codes.items()]
            for _ in range(REPEATS)
        ]
        for name, (today, before) in zip(RIGS, np.median(np.array(rounds, float), axis=0).T, strict=True):
            ours, theirs = (np.load(f"{stem}_{name}.yaml.npy") for stem in codes)
            apart, travel = 1e3 * np.abs(ours - theirs).max(), 1e3 * np.ptp(theirs, axis=1).max()
            if not apart < 0.01 * travel:
                raise RuntimeError(f"{name} differs from the release by {apart:.2f} of {travel:.0f} mm")
            detail = f"{today:.2f} against {before:.2f} s; the joints agree to {apart:.2f} of {travel:.0f} mm"
            yield Row(f"`{name}` offline, against released", f"{before / today:.1f}×", detail)
