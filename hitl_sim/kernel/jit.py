"""The decorators that compile our kernels, and where the machine code is kept."""

from __future__ import annotations

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from ..rig.units import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# With no numba runtime there is no reference counting, and code that would allocate does not compile.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@functools.cache
def _cache_path() -> str:
    """One folder for each state of the compiled source.

    numba notices an edit to a function's own file, but not to the files of the functions that it calls.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].glob("*/*.py")):
        source = path.read_bytes()
        if b"jit import" in source or b" record(" in source:
            digest.update(source)
    return str(cache_folder() / "kernels" / digest.hexdigest()[:16])


def kernel(function: F) -> F:
    """Compiles a function that Python calls, and keeps it in the user's cache folder."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, _cache_path()
    try:
        return cast("F", numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can be written
        return cast("F", numba.njit(**_OPTIONS)(function))
    finally:
        config.CACHE_DIR = previous


def inner(function: F) -> F:
    """Compiles a function that only other compiled functions call."""
    return cast("F", numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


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
            logging.getLogger("hitl_sim").warning("Compiling the kernels. This happens once, and takes up to a minute.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
