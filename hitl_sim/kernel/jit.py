"""The decorators that compile our kernels."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .linking import CompilerForLinking, CompilerForPython
from .machine_code import MachineCodeCache

F = TypeVar("F", bound=Callable[..., Any])

# With no numba runtime there is no reference counting, and code that would allocate does not compile.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "pipeline_class": CompilerForLinking}


def _compiled(function: Callable[..., Any], **options: Any) -> Any:
    # Only the physics may fuse a product with a sum, which rounds differently. It has one compiled form in all runs.
    fuses = function.__module__.startswith(("hitl_sim.physics", "hitl_sim.kernel.vectors"))
    return numba.njit(fastmath={"contract"} if fuses else False, **_OPTIONS, **options)(function)


def kernel(function: F) -> F:
    """Compiles a function that Python calls, and keeps it in the user's cache folder."""
    dispatcher: Any = _compiled(function, pipeline_class=CompilerForPython)
    dispatcher._cache = MachineCodeCache(dispatcher)
    return cast("F", dispatcher)


def inner(function: F) -> F:
    """Compiles a function that only kernels call, directly or through others. Python and plain numba cannot."""
    return cast("F", _compiled(function, forceinline=False, **_INNER))  # or it would inherit its caller's


def inlined(function: F) -> F:
    """Compiles a function into its callers. For each step's small ones, whose many arrays are slow to pass."""
    return cast("F", _compiled(function, forceinline=True, **_INNER))


def unchecked(compiled: F) -> F:
    """Calls a kernel without matching its arguments' types, which takes longer than a tick's steps.

    Every call must have the types of the first, down to each array's layout.
    """
    entry_point = None

    def call(*arguments: Any) -> Any:
        nonlocal entry_point
        entry_point = entry_point or cast("Any", compiled).compile(tuple(map(numba.typeof, arguments)))
        return entry_point(*arguments)

    return cast("F", call)


class _CompileNotice(event.Listener):
    """Says once that the pause is a compile."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("hitl_sim."):
            self.said = True
            logging.getLogger("hitl_sim").warning(
                "Compiling the kernels. This happens once, and takes a minute or two."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
