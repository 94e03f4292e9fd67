"""Decorators that tell the compiler about a function, without importing it."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

primitives: set[Callable[..., Any]] = set()
kept_separate: set[Callable[..., Any]] = set()
foreign_functions: dict[Callable[..., Any], Any] = {}


def primitive(function: F) -> F:
    """Mark a function that `core/compiler` turns into instructions itself. Its body serves interpreted callers."""
    primitives.add(function)
    return function


def separately(function: F) -> F:
    """Keep a function out of its callers, into which all others are copied. Use it on what few rows reach."""
    kept_separate.add(function)
    return function


def python_api(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """Declare a function of Python's C API that kernels may call while they hold the interpreter's lock."""
    pointer = ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))

    def call(*values: float) -> Any:
        return pointer(*values)

    call.__name__ = call.__qualname__ = name
    foreign_functions[call] = pointer
    return primitive(call)
