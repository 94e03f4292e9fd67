"""Calls between Python and machine code, in both directions.

Every call passes one pointer, to a frame laid out by `Call`. Its first word says how the call ended.
"""

import ctypes
import os
import pickle
import struct
import threading
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any, TypeVar, cast

import numpy as np

from haast.core import code_cache
from haast.core.layout import WORD, Array, Call, Part, call_layout, interfaces, layouts, object_at
from haast.core.state import resize

F = TypeVar("F", bound=Callable[..., Any])

COMPILER_OFF = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
OK, PYTHON_ERROR = 0, 1  # Any other outcome is the address of Numba's description of an exception.
FAILED = -16
DEBUG_HINT = "To run it in Python, set NUMBA_DISABLE_JIT=1."
GROW_SYMBOL = "haast_grow"
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.error: BaseException | None = None
        self.retired: list[Any] = []
        """Arrays that `grow` replaced, which the running code may still be reading."""


_thread = _PerThread()


def _for_ever(function: F) -> F:
    """Like `cache`, but two threads never get different results: machine code keeps their addresses."""
    results: dict[Any, Any] = {}

    def remembered(*arguments: Any) -> Any:
        return results.get(arguments) or results.setdefault(arguments, function(*arguments))

    return cast(F, remembered)


def native(function: F) -> F:
    """Return a function, or a kernel's bound method, as machine code that runs without the interpreter's lock."""
    if COMPILER_OFF:
        return cast(F, partial(_interpret, function))
    if isinstance(function, MethodType):
        return cast(F, partial(_entry(function.__func__, type(function.__self__)), function.__self__))
    return cast(F, _entry(function, None))


def _interpret(function: Callable[..., Any], *arguments: Any) -> Any:
    with np.errstate(all="ignore"):
        return function(*arguments)


@_for_ever
def _entry(function: Callable[..., Any], cls: type | None) -> Callable[..., Any]:
    name = function.__name__
    interface = next((i for i in reversed(interfaces) if cls and i in cls.__mro__ and name in interfaces[i]), None)
    if interface and cls:
        call, address = (
            call_layout(getattr(interface, name), cls),
            _methods(interface, cls)[interfaces[interface].index(name)],
        )
    else:
        call = call_layout(function, cls)
        address = _addresses(f"{cls.__name__}.{name}" if cls else name, {name: (function, call)})[name]
    run, frame_type = _ENTRY(address), ctypes.c_int64 * (call.size // WORD)
    kinds = [field.kind for field in call.fields.values()]
    arguments_format = struct.Struct("".join(kind.format for kind in kinds))

    def enter(*arguments: Any) -> Any:
        frame = frame_type()
        words = [word for kind, argument in zip(kinds, arguments, strict=True) for word in kind.pack(argument)]
        arguments_format.pack_into(frame, 2 * WORD, *words)
        run(frame)
        outcome, result = call.outcome.unpack_from(frame)
        finish(outcome)
        return call.result and call.result.unpack((result,))

    return enter


def finish(outcome: int) -> None:
    """Tidy up after a call into machine code, and raise what it raised."""
    _thread.retired.clear()
    if outcome == PYTHON_ERROR:
        error, _thread.error = _thread.error, None
        # With none recorded, a signal handler raised as the callback began, and ctypes has printed that.
        raise error or KeyboardInterrupt
    if outcome != OK:
        pickled, size = struct.unpack("Pi", ctypes.string_at(outcome, 12))
        error_type, arguments, *_ = pickle.loads(ctypes.string_at(pickled, size))  # A constant of our own code.
        texts = [argument for argument in arguments or () if isinstance(argument, str)]
        raise error_type(*texts or [f"raised in compiled code, which keeps only constant messages. {DEBUG_HINT}"])


def _addresses(label: str, exports: Any, for_python: bool = False) -> dict[str, int]:
    code_cache.provide(GROW_SYMBOL, _GROW)
    return code_cache.addresses(label, exports, for_python)


def method_table(interface: type, cls: type | None) -> int:
    """The address of a table of an interface's methods, for a compiled class or (None) for plain Python objects."""
    return 0 if COMPILER_OFF else ctypes.addressof(_methods(interface, cls))


@_for_ever
def _methods(interface: type, cls: type | None) -> Any:
    names = interfaces[interface]
    if cls is None:
        calls = [call_layout(getattr(interface, name), interface) for name in names]
        return (_ENTRY * len(names))(*map(_callback, [partial(_call_plain, name) for name in names], calls))
    exports = {name: (getattr(cls, name), call_layout(getattr(interface, name), cls)) for name in names}
    return (ctypes.c_int64 * len(names))(*_addresses(cls.__name__, exports).values())


def _callback(function: Callable[[Call, list[Any]], Any], call: Call) -> Any:
    frame_type = ctypes.c_int64 * (call.size // WORD)

    def leave(address: int) -> None:
        try:
            frame = frame_type.from_address(address)
            result = function(call, list(call.arguments_at(frame)))
            call.outcome.pack_into(frame, 0, OK, *(call.result.pack(result) if call.result else (0,)))
        except BaseException as error:  # The caller set the outcome to PYTHON_ERROR beforehand.
            _thread.error = error

    return _ENTRY(leave)


def _call_plain(name: str, call: Call, arguments: list[Any]) -> Any:
    # Plain code may keep what it is given, so it gets copies of memory that Python does not own.
    is_array = [isinstance(field.kind, Array) for field in call.fields.values()]
    receiver, *copies = given = [a.copy() if array else a for a, array in zip(arguments, is_array, strict=True)]
    outer_retired, _thread.retired = _thread.retired, []
    try:
        result = getattr(object_at(receiver), name)(*copies)
    finally:
        _thread.retired = outer_retired
    for field, original, copy in zip(call.fields.values(), arguments, given, strict=True):
        if isinstance(field.kind, Array) and not field.kind.readonly:
            original[...] = copy
    return result


def grow_frame(record: int, axis: int, length: int) -> None:
    """The arguments with which machine code asks for growth."""


def _grow(call: Call, arguments: list[Any]) -> None:
    record, axis, length = arguments
    kernel = Part(object).unpack((record,))
    _thread.retired += resize(kernel, layouts[type(kernel)].axes[axis], length)


_GROW = _callback(_grow, call_layout(grow_frame, None))


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_FASTCALL = 0x80
_new_builtin = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def builtins(kernel: object, *names: str) -> list[Callable[..., int]]:
    """Return methods of `kernel` as builtin functions, which cost a tenth of a `native` call and keep the lock.

    A method gets each argument's address, and returns an integer above FAILED. If it raises, the builtin returns
    a lower one, for `finish_builtin`. Keep the kernel alive, and pass every argument.
    """
    if COMPILER_OFF:
        return [partial(_interpret_addresses, getattr(kernel, name)) for name in names]
    (record,) = Part(type(kernel)).pack(kernel)
    return [_new_builtin(ctypes.addressof(method), record, None) for method in _definitions(type(kernel), names)]


def finish_builtin(returned: int) -> None:
    """Do `finish` for what one of the `builtins` returned."""
    finish(FAILED - returned if returned < FAILED else OK)


def _interpret_addresses(method: Callable[..., int], *arguments: object) -> Any:
    try:
        return _interpret(method, *map(id, arguments))
    except BaseException as error:
        _thread.error = error
        return FAILED - PYTHON_ERROR


@_for_ever
def _definitions(cls: type, names: tuple[str, ...]) -> list[_MethodDefinition]:
    exports = {name: (getattr(cls, name), call_layout(getattr(cls, name), cls)) for name in names}
    found = _addresses(cls.__name__, exports, for_python=True)
    return [_MethodDefinition(name.encode(), found[name], _FASTCALL, None) for name in names]
