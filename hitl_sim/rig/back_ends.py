"""The table of DAQ back ends. Every rule asks a back end's entry, never its name; daq/opening.py opens them."""

from __future__ import annotations

from typing import NamedTuple

from .terminals import MCC_TERMINALS, Terminals


class BackEnd(NamedTuple):
    """One choice for `--daq`."""

    name: str
    terminals: Terminals | None = None  # of real devices; a simulated DAQ has those that the rig declares
    runs_controllers: bool = False  # the rig's software controllers are on its far side
    replays: bool = False  # its inputs come from the recording that `--replay` names
    has_bridge: bool = True  # the `daq` node runs

    @property
    def is_hardware(self) -> bool:
        """Whether real outputs follow the run, so that every safety rule applies."""
        return self.terminals is not None


BACK_ENDS = {
    back_end.name: back_end
    for back_end in (
        BackEnd("virtual", runs_controllers=True),
        BackEnd("mcc", terminals=MCC_TERMINALS),
        BackEnd("replay", replays=True),
        BackEnd("none", has_bridge=False),
    )
}
