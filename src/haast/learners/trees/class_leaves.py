"""What the leaves of a classification tree remember, and how they predict."""

from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import winner
from haast.learners.statistics.class_weights import ClassWeights
from haast.learners.statistics.features import FeatureStatistics
from haast.learners.trees.slots import PARKED


@compiled
class ClassLeaves:
    """Every node has class weights; a leaf with a slot has feature statistics too."""

    classes: ClassWeights
    features: FeatureStatistics
    may_use_bayes: bool
    is_adaptive: bool
    bayes_after: float
    weight_seen: Annotated[Floats, Axes("slot")]
    bayes_lead: Annotated[Floats, Axes("slot")]
    """The weight that naive Bayes got right, less the weight that the majority class did."""
    votes: Annotated[Floats, Axes("class", scratch=True)]

    def __init__(self, prediction: str, bayes_after: float) -> None:
        self.may_use_bayes, self.is_adaptive = prediction != "mc", prediction == "nba"
        self.bayes_after = bayes_after
        self.classes = ClassWeights()
        self.features = FeatureStatistics(for_bayes=self.may_use_bayes)

    def clear_slot(self, slot: int) -> None:
        self.features.clear(slot)
        self.weight_seen[slot] = self.bayes_lead[slot] = 0.0

    def trusts_bayes(self, node: int, slot: int) -> bool:
        if slot == PARKED or not self.may_use_bayes:
            return False
        return bool(self.bayes_lead[slot] >= 0.0 and self.classes.total[node] >= self.bayes_after)

    def predict(self, node: int, slot: int, x: Row, out: PerClass) -> None:
        if self.trusts_bayes(node, slot):
            self.features.posterior(slot, self.classes.weights[node], x, out)
        else:
            self.classes.vote(node, out)

    def test_then_train(self, node: int, slot: int, x: Row, y: int, w: float, out: PerClass) -> None:
        """One pass of naive Bayes serves both the prediction and the leaf's own record of it."""
        trusted = self.trusts_bayes(node, slot)
        if trusted or (self.is_adaptive and slot != PARKED):
            self.features.posterior(slot, self.classes.weights[node], x, out)
            if self.is_adaptive:
                self.bayes_lead[slot] += w * (int(winner(out) == y) - int(self.classes.leader[node] == y))
        if not trusted:
            self.classes.vote(node, out)
        self.add(node, slot, x, y, w)

    def learn(self, node: int, slot: int, x: Row, y: int, w: float) -> None:
        if self.is_adaptive:
            self.test_then_train(node, slot, x, y, w, self.votes)
        else:
            self.add(node, slot, x, y, w)

    def add(self, node: int, slot: int, x: Row, y: int, w: float) -> None:
        self.classes.add(node, y, w)
        if slot != PARKED:
            self.features.add(slot, x, y, w)
            self.weight_seen[slot] += w
