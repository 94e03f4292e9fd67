"""All that is kept about the features of each class, and naive Bayes over it."""

import math
from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.lanes import LANES, exp, larger, largest, load, splat, store, where, with_lane
from haast.learners.statistics.category_counts import CategoryCounts
from haast.learners.statistics.gaussians import Gaussians


@compiled
class FeatureStatistics:
    gaussians: Gaussians
    categories: CategoryCounts
    logarithms: Annotated[Floats, Axes("class group", LANES, scratch=True)]
    factors: Annotated[Floats, Axes("class group", LANES, scratch=True)]

    def __init__(self, for_bayes: bool) -> None:
        self.gaussians = Gaussians(keeps_densities=for_bayes)
        self.categories = CategoryCounts()

    def n_slots(self) -> int:
        return min(len(self.gaussians.cells), len(self.categories.counts))

    def clear(self, slot: int) -> None:
        self.gaussians.clear(slot)
        self.categories.clear(slot)

    def add(self, slot: int, x: Row, y: int, w: float) -> None:
        self.gaussians.add(slot, x, y, w)
        self.categories.add(slot, x, y, w)

    def posterior(self, slot: int, prior: PerClass, x: Row, out: PerClass) -> None:
        """Write each class's prior weight times the likelihood of `x`, scaled so that they cannot all underflow."""
        highest = splat(-math.inf)
        for group in range(len(self.factors)):
            first = group * LANES
            numeric = splat(0.0)
            for c in range(first, min(first + LANES, len(prior)) if len(x) else 0):
                if prior[c] > 0.0:
                    numeric = with_lane(numeric, c - first, self.gaussians.log_likelihood(slot, x, c))
            factor, logarithm = self.categories.likelihoods(slot, x, first)
            weights = load(prior, first)
            logarithm = where(weights > 0.0, logarithm + numeric, -math.inf)
            highest = larger(logarithm, highest)
            store(logarithm, self.logarithms[group])
            store(weights * factor, self.factors[group])
        top = largest(highest)
        for group in range(len(self.factors)):
            store(load(self.factors[group]) * exp(load(self.logarithms[group]) - top), out, group * LANES)
