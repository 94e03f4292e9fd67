"""Reading Python objects from kernels that hold the interpreter's lock. An object appears as its address."""

from ctypes import c_double, c_int, c_int64

from haast.core.layout import WORD, word_at
from haast.core.marks import python_api

_TYPE_OFFSET = object.__basicsize__ - WORD

next_item = python_api("PyDict_Next", c_int, c_int64, c_int64, c_int64, c_int64)
look_up = python_api("PyDict_GetItem", c_int64, c_int64, c_int64)
set_contains = python_api("PySet_Contains", c_int, c_int64, c_int64)
as_float = python_api("PyFloat_AsDouble", c_double, c_int64)
as_int = python_api("PyLong_AsLongLongAndOverflow", c_int64, c_int64, c_int64)


def type_of(address: int) -> int:
    return word_at(address + _TYPE_OFFSET)
