"""numba's compiler, changed so that it takes less time over our loops."""

from functools import partial
from typing import Any

from numba.core import compiler, lowering, typed_passes
from numba.core.compiler_machinery import register_pass


class _InliningLower(lowering.Lower):
    """numba would optimize each subroutine and make its machine code, and then do both again in
    every caller. One that is always inlined needs neither for itself. The others keep both, as a
    caller that is compiled for size would not vectorize them."""

    def pre_lower(self) -> None:
        super().pre_lower()
        if self.flags.forceinline:
            self.library._optimize_final_module = partial(_keep_for_callers, self.library)


class _SizeLower(_InliningLower):
    """Unrolling and vectorizing a loop over three hypotheses gains nothing."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


def _keep_for_callers(library: Any) -> None:
    library._finalized = True
    library._get_module_for_linking()  # This keeps the copy that callers will link.
    for function in library._final_module.functions:
        if not function.is_declaration:
            function.linkage = "available_externally"  # LLVM makes no code for such a function.


def _compiler_with(lower: type) -> type:
    usual = typed_passes.NativeLowering

    @register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name, lowering_class = lower.__name__, lower

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            manager.passes = [(Lowering if p is usual else p, text) for p, text in manager.passes]
            manager.finalize()
            return [manager]

    return Compiler


SpeedCompiler, SizeCompiler = _compiler_with(_InliningLower), _compiler_with(_SizeLower)
