"""Puts raw numbers on a common scale, eight features at a time."""

import math
from typing import Annotated

from haast.core.fields import Axes, Floats, Row
from haast.core.kernel import compiled
from haast.core.lanes import LANES, Lanes, larger, load, load_whole, smaller, splat, sqrt, store_whole, total, where

NumberGroups = Annotated[Floats, Axes("number group", LANES, scratch=True)]
COUNT, MEAN, VARIANCE, SPREAD = range(4)

MAX_STANDARD_VALUE = 10.0
# In standard deviations. One wild reading must not flatten its feature for the rest of the stream.
MAX_LEARNED_DEVIATION = 100.0
_MAX_VALUE = 1e150  # Its square is finite.


@compiled
class Standardiser:
    """Each feature's running mean and variance. Rows count once, so that no weight can freeze the scale."""

    cells: Annotated[Floats, Axes("number group", 4, LANES)]
    values: NumberGroups
    """The row last standardised: 0 where a feature is missing or has never varied."""

    def reset(self) -> None:
        self.cells[:] = 0.0

    def standardise(self, x: Row) -> float:
        """Fill `values` from `x`, and return the sum of their squares."""
        squares = splat(0.0)
        for group in range(len(self.cells)):
            cell, raw = self.cells[group], load(x, group * LANES, math.nan)
            spread = load_whole(cell[SPREAD], 0)
            deviation = _within(_deviation(raw, load_whole(cell[MEAN], 0)), MAX_STANDARD_VALUE * spread)
            value = deviation / where(spread > 0.0, spread, 1.0)
            store_whole(value, self.values[group], 0)
            squares = squares + value * value
        return total(squares)

    def learn(self, x: Row) -> None:
        """Welford's update."""
        for group in range(len(self.cells)):
            cell, raw = self.cells[group], load(x, group * LANES, math.nan)
            mean, spread = load_whole(cell[MEAN], 0), load_whole(cell[SPREAD], 0)
            deviation = _within(_deviation(raw, mean), where(spread > 0.0, MAX_LEARNED_DEVIATION * spread, math.inf))
            present = where(raw == raw, 1.0, 0.0)
            count = load_whole(cell[COUNT], 0) + present
            share = present / larger(count, 1.0)
            variance = (1.0 - share) * (load_whole(cell[VARIANCE], 0) + share * deviation * deviation)
            store_whole(count, cell[COUNT], 0)
            store_whole(mean + share * deviation, cell[MEAN], 0)
            store_whole(variance, cell[VARIANCE], 0)
            store_whole(sqrt(variance), cell[SPREAD], 0)


def _deviation(raw: Lanes, mean: Lanes) -> Lanes:
    return where(raw == raw, _within(raw, splat(_MAX_VALUE)) - mean, 0.0)


def _within(values: Lanes, limit: Lanes) -> Lanes:
    return larger(smaller(values, limit), -limit)
