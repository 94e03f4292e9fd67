"""Growing a classification tree by Hoeffding's bound, within a budget of bytes."""

from typing import Annotated

import numpy as np

from haast.core.fields import Axes, Floats, Ints, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, Rows, Votes, Weights
from haast.core.marks import separately
from haast.core.state import bytes_per, grow, keep, nbytes
from haast.learners.trees.class_leaves import ClassLeaves
from haast.learners.trees.class_splitter import ClassSplitter
from haast.learners.trees.nodes import BATCH, ROOT, Nodes
from haast.learners.trees.slots import PARKED, Slots
from haast.learners.trees.splits import hoeffding_bound

_NODE_SHARE, _EDGE_SHARE = 1 / 4, 1 / 16  # Of the budget. Slots get the rest.
_FIRST_SLOT_BYTES = 1 << 15
_MOST_POSITIONS = 2**30  # Indices have 32 bits.


@compiled
class HoeffdingTreeKernel(ClassifierKernel):
    nodes: Nodes
    slots: Slots
    leaves: ClassLeaves
    splitter: ClassSplitter
    next_attempt: Annotated[Floats, Axes("slot")]
    """The weight seen at which a slot's leaf next tries to split."""

    grace_period: float
    delta: float
    tau: float
    max_depth: int
    max_bytes: float
    max_nodes: int
    max_slots: int
    first_slots: int

    def __init__(
        self,
        leaves: ClassLeaves,
        splitter: ClassSplitter,
        grace_period: float,
        delta: float,
        tau: float,
        max_depth: int,
        max_bytes: float,
        **parts: object,
    ) -> None:
        for name, part in parts.items():
            setattr(self, name, part)
        self.nodes, self.slots, self.leaves, self.splitter = Nodes(), Slots(), leaves, splitter
        self.grace_period, self.delta, self.tau = grace_period, delta, tau
        self.max_depth, self.max_bytes = max_depth, max_bytes
        grow(self, "node", 64)
        grow(self, "slot", 1)
        self.nodes.size = 1

    def reset(self) -> None:
        self.nodes.reset()
        self.slots.reset()
        self.leaves.classes.clear(ROOT)

    def predict(self, x: Row, out: PerClass) -> None:
        self.step(ROOT, x, 0, 0.0, out)

    def learn(self, x: Row, y: int, w: float) -> None:
        self.step(ROOT, x, y, w, self.leaves.features.votes[:0])

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        self.step(ROOT, x, y, w, out)

    def run(self, rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
        """A tree only ever gains nodes, so a batch can be sent down it first and each row go on from there."""
        for first in range(0, len(weights), BATCH):
            reached = self.nodes.descend_together(rows, start + first, min(BATCH, len(weights) - first))
            k = 0
            while k < len(reached):
                k = self.run_plain_rows(rows, start + first, weights[first:], votes[first:], reached, k)
                if k < len(reached):
                    i = first + k
                    out = votes[i] if len(votes) > 0 else self.leaves.features.votes[:0]
                    self.step(reached[k], rows.features(start + i), rows.labels[start + i], weights[i], out)
                    k += 1

    def run_plain_rows(self, rows: Rows, start: int, weights: Weights, votes: Votes, reached: Ints, k: int) -> int:
        """Do `step` from row `k` on, up to a row that may change the tree. A loop without calls compiles tighter."""
        nothing = self.leaves.features.votes[:0]
        while k < len(reached):
            slot, w = self.slots.slot_of[reached[k]], weights[k]
            if slot == PARKED or self.leaves.weight_seen[slot] + w >= self.next_attempt[slot]:
                break
            out = votes[k] if len(votes) > 0 else nothing
            x = self.as_seen_by(slot, rows.features(start + k))
            self.leaves.step(reached[k], slot, x, rows.labels[start + k], w, out)
            k += 1
        return k

    @separately
    def step(self, node: int, x: Row, y: int, w: float, out: PerClass) -> None:
        """Go down from `node`; predict into `out`, unless it is empty; then learn, unless `w` is 0."""
        if not self.nodes.is_leaf(node):
            node = self.nodes.descend(node, x)
        slot = self.slots.slot_of[node]
        if slot == PARKED:
            self.leaves.classes.vote(node, out)
            if w > 0.0:
                self.learn_without_slot(node, x, y, w)
        else:
            self.leaves.step(node, slot, self.as_seen_by(slot, x), y, w, out)
            if w > 0.0:
                self.split_if_due(node, slot, x)

    @separately
    def learn_without_slot(self, node: int, x: Row, y: int, w: float) -> None:
        """Learn at a new or parked leaf, or at a node that has no branch yet for the row's category."""
        nodes, classes = self.nodes, self.leaves.classes
        if (
            not nodes.is_leaf(node)
            and self.has_room(1)
            and nodes.attach(node, x.categories[nodes.nominal[node]], nodes.size)
        ):
            node = nodes.add_leaf(nodes.depth[node] + 1)
            classes.clear(node)
        slot = self.claim_slot(node) if nodes.is_leaf(node) else PARKED
        if slot == PARKED:
            classes.add(node, y, w)
        else:
            self.start_slot(slot, x)
            self.leaves.add(node, slot, self.as_seen_by(slot, x), y, w)
            self.split_if_due(node, slot, x)

    def claim_slot(self, leaf: int) -> int:
        if self.slots.is_full() and len(self.next_attempt) < self.max_slots:
            grow(self, "slot", min(max(_roomier(len(self.next_attempt)), self.first_slots), self.max_slots))
        promise = self.leaves.classes.errors(leaf)
        slot = self.slots.claim(leaf, promise) if self.slots.may_claim(promise) else PARKED
        if slot != PARKED:
            self.leaves.clear_slot(slot)
            self.next_attempt[slot] = self.grace_period
        return slot

    def has_room(self, n_new: int) -> bool:
        needed = self.nodes.size + n_new
        if len(self.nodes.depth) < needed <= self.max_nodes:
            grow(self, "node", min(_roomier(needed), self.max_nodes))
        return needed <= len(self.nodes.depth)

    def split_if_due(self, leaf: int, slot: int, x: Row) -> None:
        if self.leaves.weight_seen[slot] >= self.next_attempt[slot]:
            self.before_attempt(slot, x)
            self.attempt_split(leaf, slot)

    @separately
    def attempt_split(self, leaf: int, slot: int) -> None:
        classes, features, splitter = self.leaves.classes, self.leaves.features, self.splitter
        weight = self.leaves.weight_seen[slot]
        self.next_attempt[slot] = weight + self.grace_period
        self.slots.promise[slot] = classes.errors(leaf)
        n_classes = classes.n_classes(leaf)
        if n_classes < 2 or self.nodes.depth[leaf] >= self.max_depth or self.nodes.size + 2 > self.max_nodes:
            return
        splitter.search(features, slot, classes.weights[leaf], weight)
        bound = hoeffding_bound(splitter.merit_range(n_classes), self.delta, classes.total[leaf])
        if splitter.best.is_clear(bound, self.tau) and self.has_room(splitter.n_branches(features, slot)):
            splitter.divide(features, slot, weight, self.nodes, classes, leaf)
            if splitter.best.number >= 0:
                self.nodes.number[leaf] = self.number_in_row(slot, splitter.best.number)
            self.slots.release(slot)

    # A tree whose leaves see only some of the features overrides these four.

    def start_slot(self, slot: int, x: Row) -> None:
        pass

    def before_attempt(self, slot: int, x: Row) -> None:
        pass

    def as_seen_by(self, slot: int, x: Row) -> Row:
        return x

    def number_in_row(self, slot: int, number: int) -> int:
        return number

    def after_growth(self) -> None:
        """Share the budget out again, since nodes and slots now cost more, and give up whatever no longer fits."""
        node_bytes, slot_bytes = bytes_per(self, "node"), bytes_per(self, "slot")
        n_nodes, n_slots = len(self.nodes.depth), len(self.next_attempt)
        fixed = nbytes(self) - n_nodes * node_bytes - n_slots * slot_bytes - self.nodes.edges.nbytes
        budget = max(self.max_bytes - fixed, 0)
        self.max_nodes = _positions(budget * _NODE_SHARE, node_bytes, least=2)
        self.nodes.max_edges = _positions(self.max_bytes * _EDGE_SHARE, self.nodes.edges.itemsize, least=0)
        rest = budget * (1 - _NODE_SHARE) - self.max_bytes * _EDGE_SHARE
        self.max_slots = _positions(rest, slot_bytes, least=1)
        self.first_slots = _FIRST_SLOT_BYTES // slot_bytes
        if n_nodes > self.max_nodes or n_slots > self.max_slots:
            self.nodes.prune_to(self.max_nodes)
            keep(self, "slot", self.slots.most_promising(self.max_slots, self.nodes.size))
            keep(self, "node", np.arange(min(n_nodes, self.max_nodes)))
            self.slots.renumber()

    def check_state(self) -> bool:
        return all(map(self.nodes.is_leaf, np.flatnonzero(self.slots.slot_of != PARKED).tolist()))


def _roomier(length: int) -> int:
    """Small axes grow fast, since each growth costs the same; large ones slowly, since each wastes more."""
    return 4 * length if length < 16 else 2 * length if length < 256 else length + length // 2


def _positions(budget: float, bytes_each: int, least: int) -> int:
    return int(min(max(budget // bytes_each, least), _MOST_POSITIONS))
