"""A Hoeffding tree in which each leaf watches, and so may split on, only a random subset of the features."""

from collections.abc import Mapping

from haast.core.fields import Row
from haast.core.kernel import compiled
from haast.learners.subspaces import Subspaces
from haast.learners.trees.growing import HoeffdingTreeKernel


@compiled
class RandomLeavesKernel(HoeffdingTreeKernel):
    subspaces: Subspaces

    def own_axes(self, lengths: Mapping[str, int]) -> Mapping[str, int]:
        narrow = self.subspaces.narrowed(lengths)
        return {**lengths, "number group": narrow["number group"], "chosen lane": narrow["number"]}

    def start_slot(self, slot: int, x: Row) -> None:
        self.subspaces.clear(slot)
        self.subspaces.consider(slot, x)

    def as_seen_by(self, slot: int, x: Row) -> Row:
        return self.subspaces.cut_down(slot, x)

    def before_attempt(self, slot: int, x: Row) -> None:
        self.subspaces.consider(slot, x)

    def number_in_row(self, slot: int, number: int) -> int:
        return max(int(self.subspaces.numbers[slot, number]), 0)
