"""Declaring kernels: ordinary annotated classes whose fields compiled code can reach.

A kernel has one form. Its numbers live in a small record, which also holds the addresses of its arrays and parts, so
Python and machine code read and write the same state.
"""

import ctypes
import inspect
import struct
from typing import Any, ClassVar, TypeVar, get_origin, get_type_hints

import numpy as np

from haast.core.errors import KernelError
from haast.core.layout import WORD, Array, Field, Layout, MismatchError, Scalar, Several, interfaces, layouts
from haast.core.state import aligned_copy

T = TypeVar("T", bound=type)

kernels_by_name: dict[str, dict[str, type]] = {}
"""By stable name, and then by module."""
_ID = struct.Struct("q")


def interface(cls: T) -> T:
    """Let a field annotated with this class hold any object that has its public methods, compiled or not."""
    members = inspect.getmembers(cls, inspect.isfunction)
    interfaces[cls] = tuple(name for name, _ in members if not name.startswith("_"))
    return cls


def compiled(cls: T) -> T:
    """Run this class's methods as machine code, and make its state savable and growable.

    Annotate every field. Numbers start at 0, or at the value in the class body, and arrays start empty: the axes
    "class", "number", "nominal" and "category" follow the stream, and `haast.grow` lengthens any other.
    """
    hints = get_type_hints(cls, include_extras=True)
    layout = Layout(cls.__name__, {n: h for n, h in hints.items() if get_origin(h) is not ClassVar}, reserved=1)
    blank = _Blank(layout.size)
    for name, field in layout.fields.items():
        accessor = _Number(cls, field) if isinstance(field.kind, Scalar) else _Reference(cls, field)
        if isinstance(accessor, _Number):
            initial = getattr(cls, name, 0)
            accessor.initial = initial.initial if isinstance(initial, _Number) else initial
            accessor.__set__(blank, accessor.initial)
        elif isinstance(field.kind, Array):
            shape = [length if isinstance(length, int) else 0 for length in field.kind.axes]
            accessor.__set__(blank, np.full(shape, field.fill, field.kind.dtype))
        setattr(cls, name, accessor)
    record_type = type(blank._record)
    never_resized = [field.name for field, _ in layout.arrays if vars(blank)[field.name].size]

    def new(actual: type, *args: Any, **kwargs: Any) -> Any:
        kernel: Any = object.__new__(actual)
        vars(kernel).update(vars(blank), _record=record_type.from_buffer_copy(blank._record))
        _ID.pack_into(kernel._record, 0, id(kernel))
        for name in never_resized:
            setattr(kernel, name, getattr(kernel, name).copy())
        return kernel

    def reduce(kernel: Any, protocol: int) -> tuple[Any, ...]:
        # The fields come first, so that whatever else points back at the kernel finds it whole.
        others = {name: v for name, v in vars(kernel).items() if name not in layout.fields and "_record" not in name}
        return assemble, (type(kernel), {name: getattr(kernel, name) for name in layout.fields}), others or None

    for name, method in {"__new__": staticmethod(new), "__reduce_ex__": reduce}.items():
        setattr(cls, name, method)
    layouts[cls] = layout
    kernels_by_name.setdefault(stable_name(cls), {})[cls.__module__] = cls
    return cls


def assemble(cls: Any, fields: dict[str, Any]) -> Any:
    """Make a kernel from the values of its fields, without calling its `__init__`."""
    kernel = cls.__new__(cls)
    for name, value in fields.items():
        setattr(kernel, name, aligned_copy(value) if isinstance(value, np.ndarray) else value)
    return kernel


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("haast.")


def stable_name(cls: type) -> str:
    """The name under which model files know a kernel. It does not change when its module moves."""
    return f"haast.{cls.__name__}" if is_built_in(cls) else cls.__name__


class _Blank:
    def __init__(self, size: int) -> None:
        self._record = (ctypes.c_int64 * (size // WORD))()


class _Accessor:
    def __init__(self, cls: type, field: Field) -> None:
        self.place = f"{cls.__name__}.{field.name}"
        self.field = field


class _Number(_Accessor):
    initial: Any

    def __get__(self, kernel: Any, owner: type) -> Any:
        if kernel is None:
            return self
        return self.field.kind.unpack(self.field.words.unpack_from(kernel._record, self.field.offset))

    def __set__(self, kernel: Any, value: Any) -> None:
        try:
            self.field.words.pack_into(kernel._record, self.field.offset, *self.field.kind.pack(value))
        except struct.error:
            raise KernelError(f"{self.place} cannot hold {value!r}.") from None


class _Reference(_Accessor):
    """An array, a kernel or a list of kernels. Having no `__get__`, it is read like any attribute."""

    def __set__(self, kernel: Any, value: Any) -> None:
        field, kind, state = self.field, self.field.kind, kernel.__dict__
        try:
            if isinstance(kind, Several):
                value = tuple(value)  # A list could be changed behind the record's back.
                words = [word for item in value for word in kind.item.pack(item)]
                state[f"_record_of_{field.name}"] = items = (ctypes.c_int64 * len(words))(*words)
                packed: Any = ctypes.addressof(items), len(value)
            else:
                if isinstance(kind, Array):
                    value = np.ascontiguousarray(value)
                packed = kind.pack(value)
        except MismatchError as error:
            raise KernelError(f"{self.place} {error}.") from None
        # Python delivers an interrupt only after a call, so these two lines happen together.
        state[field.name] = value
        field.words.pack_into(kernel._record, field.offset, *packed)
