"""Halving stored rows by clustering each class."""

import math
from typing import Annotated

from haast.core.fields import Axes, Floats
from haast.core.kernel import compiled
from haast.core.lanes import LANES, Lanes, lane, load_whole, smaller, splat, store_whole, total, where
from haast.core.marks import separately
from haast.core.random import Random
from haast.core.state import grow
from haast.learners.neighbours.search import Search
from haast.learners.neighbours.store import Store


@compiled
class Compressor:
    """Seeds as in k-means++ (Arthur and Vassilvitskii, 2007), then moves each seed once, to its cluster's mean."""

    random: Random
    to_seed: Annotated[Floats, Axes("point", scratch=True)]
    """The squared distance to the nearest seed; 0 for rows outside the class."""
    seeds: Annotated[Floats, Axes("point", scratch=True)]
    sizes: Annotated[Floats, Axes("point", scratch=True)]

    def __init__(self, random: Random) -> None:
        self.random = random

    @separately
    def halve(self, search: Search, stop: int, n_classes: int) -> None:
        """Replace the rows before `stop` with half as many, keeping at least one of each class."""
        if len(self.seeds) < len(search.rows.weights):
            grow(self, "point", len(search.rows.weights))
        for label in range(n_classes):
            self.halve_class(search, stop, label)

    def halve_class(self, search: Search, stop: int, label: int) -> None:
        rows, n_members = search.rows, 0
        for row in range(len(self.seeds)):
            is_member = row < stop and rows.weights[row] > 0.0 and rows.labels[row] == label
            self.to_seed[row], self.seeds[row], self.sizes[row] = math.inf if is_member else 0.0, row, 1.0
            n_members += 1 if is_member else 0
        for _ in range(n_members // 2):
            seed = self.draw_seed(stop)
            if seed < 0:
                break
            search.measure_from(seed, 0, stop)
            for i in range(0, stop, LANES):
                distances, before = load_whole(rows.distances, i), load_whole(self.to_seed, i)
                store_whole(where(distances < before, float(seed), load_whole(self.seeds, i)), self.seeds, i)
                store_whole(smaller(distances, before), self.to_seed, i)
            self.to_seed[seed], self.seeds[seed] = 0.0, seed
        for row in range(stop):
            seed = int(self.seeds[row])
            if seed != row:
                self.sizes[seed] += 1.0
                _merge(rows, row, seed, 1.0 / self.sizes[seed])

    def draw_seed(self, stop: int) -> int:
        """Draw a row in proportion to `to_seed`, or return -1 if every row lies on a seed."""
        sums = splat(0.0)
        for i in range(0, stop, LANES):
            sums = sums + self.chances(i)
        left = self.random.uniform() * total(sums)
        for i in range(0, stop, LANES):
            chances = self.chances(i)
            if left < total(chances):
                for offset in range(LANES):
                    left -= lane(chances, offset)
                    if left < 0.0:
                        return i + offset
            else:
                left -= total(chances)
        return -1

    def chances(self, start: int) -> Lanes:
        """Before the first seed, all members are infinitely far, and equally likely."""
        distances = load_whole(self.to_seed, start)
        return where(distances < math.inf, distances, 1.0)

    def check_state(self) -> bool:
        return len(self.seeds) % LANES == 0


def _merge(rows: Store, row: int, seed: int, share: float) -> None:
    """Move the seed's numbers and weight towards the row's, and remove the row. The seed keeps its categories."""
    for j in range(len(rows.numbers)):
        mean, value = rows.numbers[j, seed], rows.numbers[j, row]
        if not math.isnan(value):
            rows.numbers[j, seed] = value if math.isnan(mean) else (1.0 - share) * mean + share * value
    lighter = min(rows.weights[seed], rows.weights[row])  # Rounding to 0 would make a hole.
    rows.weights[seed] = max((1.0 - share) * rows.weights[seed] + share * rows.weights[row], lighter)
    rows.remove(row)
