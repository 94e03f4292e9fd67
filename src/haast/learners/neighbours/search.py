"""Distances from one row to the stored rows, eight at a time, and the nearest of them."""

import math
from typing import Annotated

from haast.core.fields import Axes, Floats, Ints, Row
from haast.core.kernel import compiled
from haast.core.lanes import LANES, any_lane, load_whole, store_whole, where
from haast.core.marks import separately
from haast.core.state import grow
from haast.learners.neighbours.store import Store

# The mean squared difference of two uniform numbers in a range of 1, so a gap neither attracts nor repels.
_COST_OF_A_GAP = 1 / 6
_LEAST_RANGE = 1e-300
_LEAST_DISTANCE = 1e-9


@compiled
class Search:
    """Aim at a row, `measure`, then `find` and `vote`. All distances are squared, and a hole's is infinite."""

    rows: Store
    weighted: bool
    scaled: bool
    numbers: Annotated[Floats, Axes("number", scratch=True)]
    categories: Annotated[Floats, Axes("nominal", scratch=True)]
    distances: Annotated[Floats, Axes("neighbour", scratch=True)]
    """The neighbours', nearest first; infinite where there are too few."""
    neighbours: Annotated[Ints, Axes("neighbour", scratch=True)]

    def __init__(self, rows: Store, n_neighbors: int, weighted: bool, scaled: bool) -> None:
        self.rows, self.weighted, self.scaled = rows, weighted, scaled
        grow(self, "neighbour", n_neighbors)

    def measure_all(self, x: Row) -> None:
        for j in range(len(x)):
            self.numbers[j] = x[j]
        for j in range(len(x.categories)):
            self.categories[j] = x.categories[j]
        self.measure(0, self.rows.end)

    def measure_from(self, row: int, start: int, stop: int) -> None:
        for j in range(len(self.numbers)):
            self.numbers[j] = self.rows.numbers[j, row]
        for j in range(len(self.categories)):
            self.categories[j] = self.rows.categories[j, row]
        self.measure(start, stop)

    @separately
    def measure(self, start: int, stop: int) -> None:
        rows, first = self.rows, start // LANES * LANES
        sums = rows.distances
        for i in range(first, stop, LANES):
            store_whole(where(load_whole(rows.weights, i) > 0.0, 0.0, math.inf), sums, i)
        for j in range(len(self.numbers)):
            value, column = self.numbers[j], rows.numbers[j]
            if not math.isnan(value):
                span = max(rows.highest[j], value) - min(rows.lowest[j], value)
                scale = 1.0 / max(span, _LEAST_RANGE) if self.scaled else 1.0
                gap = _COST_OF_A_GAP * (1.0 if self.scaled or span == 0.0 else span * span)
                for i in range(first, stop, LANES):
                    difference = (load_whole(column, i) - value) * scale
                    square = where(difference == difference, difference * difference, gap)
                    store_whole(load_whole(sums, i) + square, sums, i)
        for j in range(len(self.categories)):
            code, column = self.categories[j], rows.categories[j]
            if code >= 0.0:
                for i in range(first, stop, LANES):
                    store_whole(load_whole(sums, i) + where(load_whole(column, i) == code, 0.0, 1.0), sums, i)

    def find(self, start: int, stop: int) -> None:
        """Find the nearest of the measured rows from `start` to `stop`. Of equally near rows, the newer wins."""
        for rank in range(len(self.distances)):
            self.distances[rank] = math.inf
        self.widen(start, stop)

    @separately
    def widen(self, start: int, stop: int) -> None:
        """Let older rows compete with the neighbours found so far."""
        measured, distances, neighbours = self.rows.distances, self.distances, self.neighbours
        last = len(distances) - 1
        farthest = distances[last]
        # Newest first: streams resemble their recent past, so most later groups hold nothing near enough.
        for group in range((stop + LANES - 1) // LANES - 1, start // LANES - 1, -1):
            first = group * LANES
            if not any_lane(load_whole(measured, first) < farthest):
                continue
            for row in range(min(first + LANES, stop) - 1, max(first, start) - 1, -1):
                distance, rank = measured[row], last
                if distance < farthest:
                    while rank > 0 and distances[rank - 1] > distance:
                        distances[rank], neighbours[rank] = distances[rank - 1], neighbours[rank - 1]
                        rank -= 1
                    distances[rank], neighbours[rank] = distance, row
                    farthest = distances[last]

    def n_found(self) -> int:
        n = len(self.distances)
        while n > 0 and self.distances[n - 1] == math.inf:
            n -= 1
        return n

    def vote(self, out: Floats) -> None:
        for rank in range(self.n_found()):
            row, closeness = self.neighbours[rank], 1.0
            if self.weighted:
                # At most 1, so that no weight overflows.
                closeness = _LEAST_DISTANCE / max(math.sqrt(self.distances[rank]), _LEAST_DISTANCE)
            out[self.rows.labels[row]] += self.rows.weights[row] * closeness

    def classify(self, x: Row, out: Floats) -> None:
        self.measure_all(x)
        self.find(0, self.rows.end)
        self.vote(out)

    def check_state(self) -> bool:
        return len(self.distances) > 0
