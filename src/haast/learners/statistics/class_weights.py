"""How much weight each class has had."""

from typing import Annotated

from haast.core.fields import Axes, Floats, Index, Ints, PerClass
from haast.core.kernel import compiled
from haast.core.lanes import LANES, load, store
from haast.core.learning import clear
from haast.core.state import grow


@compiled
class ClassWeights:
    weights: Annotated[Floats, Axes("node", "class")]
    total: Annotated[Floats, Axes("node")]
    leader: Annotated[Ints, Axes("node"), Index("class")]
    """The first class with the most weight."""

    def __init__(self, n_nodes: int = 0) -> None:
        if n_nodes:
            grow(self, "node", n_nodes)

    def clear(self, node: int) -> None:
        clear(self.weights[node])
        self.total[node] = 0.0
        self.leader[node] = 0

    def add(self, node: int, y: int, w: float) -> None:
        weights, leader = self.weights[node], self.leader[node]
        weights[y] += w
        self.total[node] += w
        # One test, and so one branch that is nearly always right, in place of two that are not.
        if (y != leader) & (weights[y] >= weights[leader]) and (weights[y] > weights[leader] or y < leader):
            self.leader[node] = y

    def vote(self, node: int, out: PerClass) -> None:
        for start in range(0, len(out), LANES):
            store(load(self.weights[node], start), out, start)

    def errors(self, node: int) -> float:
        """The weight outside the leading class."""
        errors: float = self.total[node] - self.weights[node, self.leader[node]]
        return errors

    def n_classes(self, node: int) -> int:
        count = 0
        for weight in self.weights[node]:
            count += 1 if weight > 0.0 else 0
        return count
