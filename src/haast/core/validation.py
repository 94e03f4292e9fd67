"""Checking that a kernel's state is one that compiled code, which checks no bounds, can safely run."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from haast.core.fields import Count, Index
from haast.core.layout import layouts
from haast.core.state import children_with_axes, own_axes, parts


def validate(kernel: Any, schema_axes: Mapping[str, int]) -> None:
    """Raise ValueError, naming the field, unless every shape and declared index fits and `check_state` agrees."""
    if type(kernel) not in layouts:
        return
    schema_axes = own_axes(kernel, schema_axes)
    lengths, family = dict(schema_axes), list(parts(kernel))
    for part in family:
        for field, kind in layouts[type(part)].arrays:
            for axis, length in zip(kind.axes, getattr(part, field.name).shape, strict=True):
                if isinstance(axis, str) and lengths.setdefault(axis, length) != length:
                    place = f"{type(part).__name__}.{field.name}"
                    raise ValueError(f"{place} has {length} on the axis {axis!r}, not {lengths[axis]}")
    for part in family:
        for field in layouts[type(part)].fields.values():
            if field.bound and not _in_bounds(getattr(part, field.name), field.bound, lengths[field.bound.axis]):
                raise ValueError(f"{type(part).__name__}.{field.name} points outside the axis {field.bound.axis!r}")
    own = set(map(id, family))
    for part in reversed(family):
        for child, its_axes in children_with_axes(part, schema_axes):
            if id(child) not in own:
                validate(child, its_axes)
        if hasattr(part, "check_state") and not part.check_state():
            raise ValueError(f"the state of a {type(part).__name__} contradicts itself")


def _in_bounds(value: Any, bound: Index | Count, length: int) -> bool:
    lowest, highest = (0, length) if isinstance(bound, Count) else (-bound.optional, length - 1)
    return bool(np.all((lowest <= value) & (value <= highest)))
