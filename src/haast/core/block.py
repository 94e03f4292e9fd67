"""Rows in bulk, as sources yield them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Name = str | int
Value = str | int | float | bool
MISSING = -1
MAX_WEIGHT = 1e100


@dataclass(frozen=True, eq=False)
class Columns:
    """What the cells of a block mean.

    Blocks that mean the same should share one object: a model works out its own codes once per object.
    """

    numeric: tuple[Name, ...]
    categorical: tuple[Name, ...]
    values: tuple[tuple[Value, ...], ...]
    """For each categorical column, the values that its cells point to."""
    classes: tuple[Value, ...]
    order: tuple[Name, ...]
    """Every feature, in the source's order."""

    @cached_property
    def only_classes(self) -> "Columns":
        return Columns((), (), (), self.classes, ())


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows. The arrays are C-contiguous and nobody writes to them; a source checks them, once."""

    columns: Columns
    numbers: NDArray[np.float64]
    """[row, numeric column]. Missing is NaN; there are no infinities."""
    categories: NDArray[np.int32]
    """[row, categorical column]. An index into that column's values, or MISSING."""
    labels: NDArray[np.int32]
    """An index into the classes, or MISSING."""
    weights: NDArray[np.float64]
    """From 0 to MAX_WEIGHT."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(
            self.columns, self.numbers[rows], self.categories[rows], self.labels[rows], self.weights[rows]
        )

    def without_features(self) -> Self:
        return type(self)(
            self.columns.only_classes, self.numbers[:, :0], self.categories[:, :0], self.labels, self.weights
        )

    def row(self, i: int) -> tuple[dict[Name, Value | None], Value | None]:
        """Return row `i` as `(x, y)`, with None for whatever is missing."""
        columns = self.columns
        x: dict[Name, Value | None] = dict.fromkeys(columns.order)
        for name, number in zip(columns.numeric, self.numbers[i].tolist(), strict=True):
            if number == number:
                x[name] = number
        for name, values, code in zip(columns.categorical, columns.values, self.categories[i].tolist(), strict=True):
            if code != MISSING:
                x[name] = values[code]
        label = self.labels[i]
        return x, None if label == MISSING else columns.classes[label]
