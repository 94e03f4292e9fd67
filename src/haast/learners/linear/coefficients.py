"""A linear function of the features for each class."""

from typing import Annotated

from haast.core.fields import Axes, Count, Floats, Ints, PerClassLane
from haast.core.kernel import compiled
from haast.core.lanes import LANES, Lanes, lane, load_whole, splat, store_whole, total, with_lane
from haast.core.marks import separately
from haast.learners.linear.standardiser import NumberGroups

_MAX_DIVISOR = 1e20


@compiled
class ClassCoefficients:
    """Methods take eight classes at a time, from the class `first` on."""

    of_numbers: Annotated[Floats, Axes("class", "number group", LANES)]
    of_categories: Annotated[Floats, Axes("category", "class lane")]
    intercepts: PerClassLane
    n_classes: Annotated[int, Count("class")]
    """Later classes have only zeros, and are skipped."""
    divisor: float = 1.0
    """All but the intercepts are stored times this, so that shrinking them need not visit every category."""

    def reset(self) -> None:
        self.of_numbers[:] = 0.0
        self.of_categories[:] = 0.0
        self.intercepts[:] = 0.0
        self.n_classes, self.divisor = 0, 1.0

    def scores(self, numbers: NumberGroups, categories: Ints, first: int) -> Lanes:
        sums = splat(0.0)
        for c in range(first, min(first + LANES, self.n_classes)):
            groups, products = self.of_numbers[c], splat(0.0)
            for group in range(len(groups)):
                products = products + load_whole(groups[group], 0) * load_whole(numbers[group], 0)
            sums = with_lane(sums, c - first, total(products))
        for nominal in range(len(categories)):
            if categories[nominal] >= 0:
                sums = sums + load_whole(self.of_categories[categories[nominal]], first)
        return sums * (1.0 / self.divisor) + load_whole(self.intercepts, first)

    def add(self, numbers: NumberGroups, categories: Ints, first: int, amounts: Lanes) -> None:
        """Add the row, times each class's amount, to that class's coefficients."""
        store_whole(load_whole(self.intercepts, first) + amounts, self.intercepts, first)
        stored = amounts * self.divisor
        for c in range(first, min(first + LANES, self.n_classes)):
            groups, amount = self.of_numbers[c], lane(stored, c - first)
            for group in range(len(groups)):
                store_whole(load_whole(groups[group], 0) + amount * load_whole(numbers[group], 0), groups[group], 0)
        for nominal in range(len(categories)):
            if categories[nominal] >= 0:
                of_category = self.of_categories[categories[nominal]]
                store_whole(load_whole(of_category, first) + stored, of_category, first)

    def shrink(self, divisor: float) -> None:
        self.divisor *= divisor
        if self.divisor > _MAX_DIVISOR:
            self.apply_divisor()

    @separately
    def apply_divisor(self) -> None:
        for c in range(self.n_classes):
            for group in range(self.of_numbers.shape[1]):
                _divide(self.of_numbers[c, group], self.divisor)
        for category in range(len(self.of_categories)):
            _divide(self.of_categories[category], self.divisor)
        self.divisor = 1.0

    def check_state(self) -> bool:
        return 1.0 <= self.divisor <= _MAX_DIVISOR


def _divide(values: Floats, divisor: float) -> None:
    for start in range(0, len(values), LANES):
        store_whole(load_whole(values, start) / divisor, values, start)
