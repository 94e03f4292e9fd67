"""A candidate split, the contest between candidates, and the bound that ends it. None depends on the target's type."""

import math
from typing import Annotated

from haast.core.fields import Index
from haast.core.kernel import compiled

EVERY_CATEGORY = -1


@compiled
class BestSplit:
    """The best split offered so far, and the merit of the best on any other feature. Not splitting has merit 0."""

    merit: float
    runner_up: float
    number: int = -1
    """Like the other fields, it is set by every search before it is read."""
    threshold: float
    nominal: Annotated[int, Index("nominal", optional=True)] = -1
    category: Annotated[int, Index("category", optional=True)] = EVERY_CATEGORY
    """The category to set against all others, or EVERY_CATEGORY for a branch each."""

    def reset(self) -> None:
        self.merit = self.runner_up = 0.0
        self.number = self.nominal = -1

    def offer_threshold(self, merit: float, number: int, threshold: float) -> None:
        if self.is_beaten_by(merit):
            self.number, self.threshold, self.nominal = number, threshold, -1

    def offer_categories(self, merit: float, nominal: int, category: int) -> None:
        if self.is_beaten_by(merit):
            self.number, self.nominal, self.category = -1, nominal, category

    def is_beaten_by(self, merit: float) -> bool:
        if merit > self.merit:
            self.merit, self.runner_up = merit, self.merit
            return True
        if merit > self.runner_up:
            self.runner_up = merit
        return False

    def is_clear(self, bound: float, tau: float) -> bool:
        """Whether it leads by more than chance would give, or the rivals are too close to be worth telling apart."""
        return self.merit > 0.0 and (self.merit - self.runner_up > bound or bound < tau)

    def is_binary(self) -> bool:
        return self.number >= 0 or self.category != EVERY_CATEGORY


def hoeffding_bound(value_range: float, delta: float, n: float) -> float:
    """With probability 1 - delta, a mean of n values with this range is within the bound of the true mean."""
    return math.sqrt(value_range * value_range * -math.log(delta) / (2.0 * n))
