"""The count, mean and range of the values since a detector last started."""

import math

from haast.core.kernel import compiled


@compiled
class Running:
    """Detectors made for values from 0 to 1 measure in units of `spread`, so that offset and scale do not matter."""

    count: float
    mean: float
    lowest: float = math.inf
    highest: float = -math.inf

    def reset(self) -> None:
        self.count = self.mean = 0.0
        self.lowest, self.highest = math.inf, -math.inf

    def add(self, value: float) -> None:
        self.count += 1.0
        self.mean += (value - self.mean) / self.count
        self.lowest, self.highest = min(self.lowest, value), max(self.highest, value)

    def spread(self) -> float:
        """The range of the values, or 1 while they are all equal."""
        return self.highest - self.lowest if self.highest > self.lowest else 1.0
