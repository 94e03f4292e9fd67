"""Classifiers that ignore the features. A model that cannot beat them has learned nothing of use."""

from typing import Annotated

from haast.core.classifier import Classifier
from haast.core.fields import Index, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel
from haast.core.random import Seed
from haast.learners.statistics.class_weights import ClassWeights


@compiled
class MajorityClassKernel(ClassifierKernel):
    _reads_features = False
    classes: ClassWeights

    def __init__(self) -> None:
        self.classes = ClassWeights(n_nodes=1)

    def reset(self) -> None:
        self.classes.clear(0)

    def learn(self, x: Row, y: int, w: float) -> None:
        self.classes.add(0, y, w)

    def predict(self, x: Row, out: PerClass) -> None:
        self.classes.vote(0, out)

    def guess(self) -> int:
        return self.classes.leader[0] if self.classes.total[0] > 0.0 else -1

    def check_state(self) -> bool:
        return len(self.classes.total) == 1


@compiled
class NoChangeKernel(ClassifierKernel):
    _reads_features = False
    last: Annotated[int, Index("class", optional=True)] = -1

    def reset(self) -> None:
        self.last = -1

    def learn(self, x: Row, y: int, w: float) -> None:
        self.last = y

    def predict(self, x: Row, out: PerClass) -> None:
        if self.last >= 0:
            out[self.last] = 1.0


class MajorityClass(Classifier):
    """Predicts the class with the most weight so far.

    >>> model = MajorityClass()
    >>> model.learn_many([[0], [0], [0]], ["ok", "ok", "fault"])
    >>> model.predict_one([0])
    'ok'
    """

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return MajorityClassKernel()


class NoChange(Classifier):
    """Predicts the last label that it learned.

    Bifet, Read, Zliobaite, Pfahringer and Holmes (2013), "Pitfalls in benchmarking data stream classification".

    >>> model = NoChange()
    >>> model.learn_many([[0], [0], [0]], ["ok", "ok", "fault"])
    >>> model.predict_one([0])
    'fault'
    """

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return NoChangeKernel()
