"""Stored rows, oldest first, with a contiguous array for each feature."""

import math
from typing import Annotated

import numpy as np

from haast.core.fields import Axes, Count, Floats, Index, Ints, Row
from haast.core.kernel import compiled
from haast.core.lanes import LANES, larger, largest, load_whole, splat
from haast.core.marks import separately
from haast.core.state import grow


@compiled
class Store:
    """A removed row leaves a hole, with weight 0. Only `add` closes holes, so positions hold until it is called."""

    numbers: Annotated[Floats, Axes("number", "stored", fill=math.nan)]
    categories: Annotated[Floats, Axes("nominal", "stored", fill=-1)]
    labels: Annotated[Ints, Axes("stored"), Index("class")]
    weights: Annotated[Floats, Axes("stored")]
    notes: Annotated[Floats, Axes("note", "stored")]
    """Whatever the owner records about each row. They move with it."""
    distances: Annotated[Floats, Axes("stored", scratch=True)]
    lowest: Annotated[Floats, Axes("number", fill=math.inf)]
    highest: Annotated[Floats, Axes("number", fill=-math.inf)]
    end: Annotated[int, Count("stored")]
    n_rows: Annotated[int, Count("stored")]
    limit: int

    def __init__(self, limit: int, n_notes: int = 0) -> None:
        self.limit = limit
        grow(self, "note", n_notes)
        grow(self, "stored", 2 * LANES)

    def clear(self) -> None:
        self.remove_before(self.end)
        self.close_holes()

    def add(self, x: Row, y: int, w: float) -> int:
        """Store a row, in place of the oldest if there are `limit`, and return its position."""
        if self.n_rows >= self.limit:
            oldest = 0
            while self.weights[oldest] == 0.0:
                oldest += 1
            self.remove(oldest)
        if self.end - self.n_rows > _holes_allowed(self.n_rows):
            self.close_holes()
        if self.end == len(self.weights):
            most = ((self.limit + _holes_allowed(self.limit)) // LANES + 1) * LANES
            grow(self, "stored", most if 4 * self.end >= most else 2 * self.end)
        row = self.end
        for j in range(len(x)):
            self.numbers[j, row] = x[j]
            if x[j] < self.lowest[j]:
                self.lowest[j] = x[j]
            if x[j] > self.highest[j]:
                self.highest[j] = x[j]
        for j in range(len(x.categories)):
            self.categories[j, row] = x.categories[j]
        self.labels[row], self.weights[row] = y, w
        self.end, self.n_rows = row + 1, self.n_rows + 1
        return row

    def remove(self, row: int) -> None:
        if self.weights[row] > 0.0:
            self.weights[row] = 0.0
            self.n_rows -= 1

    def remove_before(self, stop: int) -> None:
        for row in range(stop):
            self.remove(row)

    @separately
    def close_holes(self) -> None:
        """Move the rows together, and let the ranges forget those that have gone."""
        self.close_holes_in(self.numbers)
        self.close_holes_in(self.categories)
        self.close_holes_in(self.notes)
        kept = 0
        for row in range(self.end):
            label, weight = self.labels[row], self.weights[row]
            self.weights[row] = 0.0
            self.labels[kept], self.weights[kept] = label, weight
            kept += 1 if weight > 0.0 else 0
        self.end = kept
        for j in range(len(self.numbers)):
            column, highest, negated_lowest = self.numbers[j], splat(-math.inf), splat(-math.inf)
            for row in range(kept, (kept + LANES - 1) // LANES * LANES):
                column[row] = math.nan
            for start in range(0, kept, LANES):
                values = load_whole(column, start)
                highest, negated_lowest = larger(values, highest), larger(-values, negated_lowest)
            self.lowest[j], self.highest[j] = -largest(negated_lowest), largest(highest)

    def close_holes_in(self, columns: Floats) -> None:
        weights = self.weights
        for j in range(len(columns)):
            column, kept = columns[j], 0
            for row in range(self.end):
                column[kept] = column[row]
                kept += 1 if weights[row] > 0.0 else 0

    def check_state(self) -> bool:
        is_counted = np.count_nonzero(self.weights) == np.count_nonzero(self.weights[: self.end] > 0) == self.n_rows
        has_whole_lanes = len(self.weights) > 0 and len(self.weights) % LANES == 0
        return bool(is_counted and has_whole_lanes and max(self.n_rows, 1) <= self.limit <= 2**31)


def _holes_allowed(n_rows: int) -> int:
    return n_rows // 8 + LANES
