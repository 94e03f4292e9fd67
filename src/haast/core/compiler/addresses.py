"""Raw addresses and calls into Python's C API, for the kernel that reads dicts."""

import ctypes
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from haast.core.compiler.routines import Resolved, lowers
from haast.core.layout import address_of, word_at
from haast.core.marks import foreign_functions

I64 = ir.IntType(64)
_TYPES = {ctypes.c_int64: types.int64, ctypes.c_int: types.int32, ctypes.c_double: types.float64}


@lowers(address_of)
def _address_of(array: Any) -> Resolved:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, I64)

    return types.int64, (array,), emit


@lowers(word_at)
def _word_at(address: Any) -> Resolved:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], I64.as_pointer()))

    return types.int64, (types.int64,), emit


def _foreign_call(name: str, pointer: Any, *given: Any) -> Resolved:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(context.get_value_type(signature.return_type), [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), values)

    return _TYPES[pointer.restype], tuple(_TYPES[argument] for argument in pointer.argtypes), emit


def declare_foreign_functions() -> None:
    for function, pointer in foreign_functions.items():
        lowers(function)(partial(_foreign_call, function.__name__, pointer))
