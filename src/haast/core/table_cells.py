"""One column's cells as numbers or as codes, and columns put together as a block."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from haast.core.block import MISSING, Block, Columns, Name, Value


@dataclass(slots=True)
class Coded:
    """Categorical cells: each code is an index into the values, or MISSING."""

    values: tuple[Value, ...]
    codes: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> "Coded":
        codes = self.codes[rows]
        if len(self.values) <= max(len(codes), 1024):
            return Coded(self.values, codes)
        # A block of an id column carries only its own ids.
        used, positions = np.unique(codes, return_inverse=True)
        return coded([None if code == MISSING else self.values[code] for code in used.tolist()], positions)


Cells = NDArray[Any] | Coded


def coded(entries: Sequence[Value | None], codes: Any, values: tuple[Value, ...] | None = None) -> Coded:
    """Turn indices into `entries`, which may repeat or be None, into indices into distinct values.

    Unless given, the values are sorted, so that blocks with the same values can share their Columns.
    """
    if values is None:
        distinct = {entry for entry in entries if entry is not None}
        try:
            values = tuple(sorted(distinct))
        except TypeError:
            values = tuple(sorted(distinct, key=repr))
    position: dict[Value | None, int] = {value: code for code, value in enumerate(values)}
    position[None] = MISSING
    # The extra entry is where a code of MISSING, which is -1, lands.
    return Coded(values, np.array([*map(position.__getitem__, entries), MISSING], np.int32).take(codes))


def seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Convert NumPy's dates or durations to seconds, rounded alike in every unit."""
    unit = "ns" if np.datetime_data(times.dtype)[0] in ("ns", "ps", "fs", "as") else "us"
    ticks = times.astype(f"{times.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    # Nanoseconds since 1970 are too many for a float to hold exactly.
    result = ticks // 1000 / 1e6 + ticks % 1000 / 1e9 if unit == "ns" else ticks / 1e6
    return np.where(np.isnat(times), math.nan, result)


def finite(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return `numbers` itself or, if it has infinities, a copy with NaN in their place."""
    infinite = np.isinf(numbers)
    return np.where(infinite, math.nan, numbers) if np.count_nonzero(infinite) else numbers


def assemble(features: Mapping[Name, Cells], labels: Coded, weights: NDArray[np.float64]) -> Block:
    """Lay columns of equal length out as rows."""
    numeric = {name: cells for name, cells in features.items() if not isinstance(cells, Coded)}
    categorical = {name: cells for name, cells in features.items() if isinstance(cells, Coded)}
    numbers = np.empty((len(labels), len(numeric)))
    for position, column in enumerate(numeric.values()):
        numbers[:, position] = column
    categories = np.empty((len(labels), len(categorical)), np.int32)
    for position, cells in enumerate(categorical.values()):
        categories[:, position] = cells.codes
    values = tuple(cells.values for cells in categorical.values())
    columns = Columns(tuple(numeric), tuple(categorical), values, labels.values, tuple(features))
    return Block(columns, finite(numbers), categories, labels.codes, weights)


def sharing_columns(blocks: Iterable[Block]) -> Iterator[Block]:
    """Give consecutive blocks of one source the same Columns object while their values stay the same."""
    shared = None
    for block in blocks:
        if shared is None or (shared.values, shared.classes) != (block.columns.values, block.columns.classes):
            shared = block.columns
        yield block if shared is block.columns else replace(block, columns=shared)
