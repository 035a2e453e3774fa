"""Compiles a kernel and all that it calls as one piece, which is optimised and assembled once.

numba would optimise and assemble each function with all that it calls, and so the innermost ones many times over.
"""

from __future__ import annotations

import gc
from typing import Any

from llvmlite.binding import Linkage
from numba import _dynfunc
from numba.core import codegen, compiler

# For closures, `with`, arithmetic on whole arrays and `isinstance`, which our kernels do not have.
_NEEDLESS_PASSES = {"InlineClosureLikes", "WithLifting", "NopythonRewrites", "LiteralPropagationSubPipelinePass"}


class _UnlinkedLibrary(codegen.JITCodeLibrary):
    """One function as LLVM's text, with no machine code, and without the functions that it calls."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _KernelLibrary(codegen.JITCodeLibrary):
    def finalize(self) -> None:
        # The linker drops a function that nothing calls yet, so callers come first.
        self._linking_libraries = _callees_first(self, {})[-2::-1]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Leaves out numba's passes for reference counts, which kernels do not have."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:  # then LLVM drops the unused parts of its arrays
                function.linkage = Linkage.internal
        builder = self._codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


def _callees_first(library: Any, found: dict[Any, None]) -> list[Any]:
    for callee in library._linking_libraries:
        if callee not in found and isinstance(callee, _UnlinkedLibrary):
            _callees_first(callee, found)
        found.setdefault(callee)
    found[library] = None
    return list(found)


def _handle(library: Any, description: Any, environment: Any) -> Any:
    """Returns what numba knows a compiled function by. It has no address, so Python cannot call it."""
    return _dynfunc.make_function(description.lookup_module(), description.qualname, "", 0, environment, (library,))


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [entry for entry in pipeline.passes if entry[0].__name__ not in _NEEDLESS_PASSES]
        return [pipeline]


class CompilerForLinking(_Compiler):
    def compile_extra(self, func: Any) -> Any:
        state: Any = self.state
        state.library = _UnlinkedLibrary(state.targetctx.codegen(), func.__qualname__)
        state.targetctx = state.targetctx.subtarget(get_executable=_handle)
        return super().compile_extra(func)


class CompilerForPython(_Compiler):
    def compile_extra(self, func: Any) -> Any:
        state: Any = self.state
        state.library = _KernelLibrary(state.targetctx.codegen(), func.__qualname__)
        state.library.enable_object_caching()
        collects = gc.isenabled()
        gc.disable()  # it would scan numba's growing tables again and again
        try:
            return super().compile_extra(func)
        finally:
            if collects:
                gc.enable()
