"""Naming machine code by a digest of all that went into it, so that stale code is never found."""

import enum
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from haast.core.layout import Call, Kind, Layout, Member, Part, Several, call_layout, interfaces, layouts
from haast.core.marks import kept_separate, primitives

Exports = Mapping[str, tuple[Callable[..., Any], Call]]
UNREPEATABLE = "once"
"""Starts the name of code that reaches something whose content cannot be seen. Such code is never kept."""
_KNOWN_TO_NUMBA = ("builtins", "math", "numba", "numpy", "operator")


def digest(exports: Exports, *settings: object) -> str:
    reach = _Reach()
    for name, (function, call) in exports.items():
        reach.facts += [name, call.result]
        reach.layout(call)
        reach.value(function, ())
    reach.methods()
    if reach.is_opaque:
        return UNREPEATABLE + os.urandom(14).hex()
    return hashlib.sha256(repr([_toolchain(), settings, reach.facts]).encode()).hexdigest()[:32]


@cache
def _toolchain() -> list[object]:
    """The versions of everything that compiles, found without importing Numba, which takes most of a second."""
    here = Path(__file__).parent
    sources = [here / "code_cache.py", here / "layout.py", *sorted((here / "compiler").glob("*.py"))]
    for package in ("numba", "llvmlite"):
        spec = importlib.util.find_spec(package)
        sources.append(Path(spec.origin if spec and spec.origin else package).with_name("_version.py"))
    return [sys.version, np.__version__, hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def names_in(function: Any) -> tuple[str, ...]:
    return tuple(name for code in _codes(function.__code__) for name in code.co_names)


def outer_values(function: Any) -> dict[str, Any]:
    """The globals and closure variables that a function reads."""
    found = {name: function.__globals__[name] for name in names_in(function) if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return found | {name: cell.cell_contents for name, cell in cells}


def is_ours(value: Any) -> bool:
    """Whether a function, class or module is one whose code Numba does not know by itself."""
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return (module or "").partition(".")[0] not in _KNOWN_TO_NUMBA


class _Reach:
    """Collects the code, constants and layouts that compiling would bake in."""

    def __init__(self) -> None:
        self.facts: list[object] = []
        self.is_opaque = False
        self.seen: set[object] = set()
        self.classes: dict[type, None] = {}
        self.names: dict[str, None] = {}

    def is_new(self, key: object) -> bool:
        new = key not in self.seen
        self.seen.add(key)
        return new

    def layout(self, layout: Layout) -> None:
        for field in layout.fields.values():
            self.facts.append(field.name)
            self.kind(field.kind)

    def kind(self, kind: Kind) -> None:
        if isinstance(kind, Several):
            self.facts.append("list")
            self.kind(kind.item)
        elif isinstance(kind, Part):
            self.facts.append(kind.cls.__qualname__)
            if kind.cls not in self.classes:
                self.classes[kind.cls] = None
                self.layout(layouts[kind.cls])
        elif isinstance(kind, Member):
            self.facts.append(interfaces[kind.interface])
            for name in interfaces[kind.interface] if self.is_new(kind) else ():
                call = call_layout(getattr(kind.interface, name), kind.interface)
                self.facts.append(call.result)
                self.layout(call)
        else:
            self.facts.append(kind)

    def methods(self) -> None:
        """Follow every method whose name the code uses, on every kernel that it can reach."""
        while pairs := [(cls, name) for cls in self.classes for name in self.names if self.is_new((cls, name))]:
            for cls, name in pairs:
                if isinstance(method := getattr(cls, name, None), FunctionType):
                    self.facts += [cls.__qualname__, name]
                    self.value(method, ())

    def value(self, value: Any, names: tuple[str, ...]) -> None:
        if isinstance(value, FunctionType | ModuleType | type):
            self.facts.append(getattr(value, "__qualname__", value.__name__))
            if not is_ours(value) or value in primitives:
                self.facts.append(getattr(value, "__defaults__", None))
            elif isinstance(value, FunctionType):
                self.function(value)
            elif self.is_new((value, names)):
                self.facts.append(getattr(value, "_fields", None))
                for name in filter(vars(value).__contains__, names):
                    self.value(vars(value)[name], names)
        elif isinstance(value, np.ndarray):
            self.facts.append((value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()))
        elif isinstance(value, tuple):
            self.facts.append((len(value), getattr(value, "_fields", None)))
            for item in value:
                self.value(item, names)
        elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | np.ufunc | enum.Enum):
            self.facts.append(value)
        else:
            self.facts.append(getattr(value, "__name__", type(value).__name__))
            # Numba's own decorators freeze whatever their functions read, at a time that is not known here.
            self.is_opaque |= callable(value) and type(value).__module__.startswith("numba.")

    def function(self, function: Any) -> None:
        code = function.__code__
        # Two functions can share a name, so say which one this is even when it has been described already.
        self.facts.append((function.__module__, code.co_code))
        if not self.is_new(function):
            return
        names = names_in(function)
        self.names.update(dict.fromkeys(names))
        for part in _codes(code):
            constants = [c for c in part.co_consts if c is not function.__doc__ and not isinstance(c, CodeType)]
            self.facts.append((part.co_code, part.co_names, part.co_varnames, part.co_exceptiontable, constants))
        as_floats = [name for name, hint in function.__annotations__.items() if hint in (float, "float")]
        self.facts.append((as_floats, function in kept_separate))
        for value in (function.__defaults__, *outer_values(function).values()):
            self.value(value, names)
