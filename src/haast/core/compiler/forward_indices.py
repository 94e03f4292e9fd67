"""A pass that takes array indices as unsigned, for Haast's own kernels, which never count from the end.

Allowing for a negative index costs a test and a selection at every access. With bounds checks on, one is an error.
"""

from typing import Any

from numba.core import compiler, ir, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonRewrites


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(part) for part in index])
    return types.uint64 if isinstance(index, types.Integer) else index


@register_pass(mutates_CFG=False, analysis_only=False)
class _ForwardIndices(FunctionPass):  # type: ignore[misc]
    _name = "haast_forward_indices"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for access, signature in list(state.calltypes.items()):
            is_access = isinstance(access, ir.SetItem) or getattr(access, "op", None) == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[access]
                state.calltypes[access] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class ForwardIndexCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_ForwardIndices, NopythonRewrites)
        passes.finalize()
        return [passes]
