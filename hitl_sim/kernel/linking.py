"""Compiles a function only as far as its callers need: to LLVM's text, with no machine code of its own.

numba would optimise and assemble each function with all that it calls, and so the innermost ones many times over.
"""

from __future__ import annotations

from typing import Any

from numba import _dynfunc
from numba.core import codegen, compiler

# For closures, `with`, arithmetic on whole arrays and `isinstance`, which our kernels do not have.
_NEEDLESS_PASSES = {"InlineClosureLikes", "WithLifting", "NopythonRewrites", "LiteralPropagationSubPipelinePass"}


class _UnassembledLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Leaves that to the kernel that it is linked into."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


def _handle(library: Any, description: Any, environment: Any) -> Any:
    """Returns what numba knows a compiled function by. It has no address, so Python cannot call it."""
    return _dynfunc.make_function(description.lookup_module(), description.qualname, "", 0, environment, (library,))


class CompilerForLinking(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [entry for entry in pipeline.passes if entry[0].__name__ not in _NEEDLESS_PASSES]
        return [pipeline]

    def compile_extra(self, func: Any) -> Any:
        state: Any = self.state
        state.library = _UnassembledLibrary(state.targetctx.codegen(), func.__qualname__)
        state.targetctx = state.targetctx.subtarget(get_executable=_handle)
        return super().compile_extra(func)
