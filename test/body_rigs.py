"""The rig files of the reference cases for bodies, in test/rigs, and small rigs that several tests share."""

from support import ROOT

from hitl_sim import load_rig


def case_rig(name, **changes):
    rig = load_rig(ROOT / "test" / "rigs" / f"{name}.yaml")
    return rig.with_changes(changes) if changes else rig
