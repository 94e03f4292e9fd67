"""Starting again when the error rate rises."""

from typing import Annotated

from haast.core.classifier import Classifier
from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, clear, is_mistake
from haast.core.parameters import parameter
from haast.core.random import Seed
from haast.drift.detector import RISE, WARNING, Detector, DetectorKernel


@compiled
class RetrainOnDriftKernel(ClassifierKernel):
    learners: list[ClassifierKernel]
    current: int
    """Which of the two learners is in use. The other is the spare."""
    spare_has_learned: bool
    detector: DetectorKernel
    votes: Annotated[Floats, Axes("class", scratch=True)]

    def __init__(self, first: ClassifierKernel, spare: ClassifierKernel, detector: DetectorKernel) -> None:
        self.learners, self.detector = [first, spare], detector

    def reset(self) -> None:
        for learner in self.learners:
            learner.reset()
        self.detector.reset()
        self.spare_has_learned = False

    def predict(self, x: Row, out: PerClass) -> None:
        self.learners[self.current].predict(x, out)

    def learn(self, x: Row, y: int, w: float) -> None:
        clear(self.votes)
        self.test_then_train(x, y, w, self.votes)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        learner, spare = self.learners[self.current], self.learners[1 - self.current]
        learner.test_then_train(x, y, w, out)
        signal = self.detector.update(is_mistake(out, y))
        if signal == WARNING or signal == RISE:  # noqa: SIM109
            spare.learn(x, y, w)
        elif self.spare_has_learned:
            spare.reset()
        self.spare_has_learned = signal == WARNING
        if signal == RISE:
            self.current = 1 - self.current
            learner.reset()
            self.detector.reset()

    def check_state(self) -> bool:
        return len(self.learners) == 2 and self.current in (0, 1)


class RetrainOnDrift(Classifier):
    """Trains a spare learner from a detector's warning on, and swaps it in when the error rate has surely risen.

    Gama, Medas, Castillo and Rodrigues (2004), "Learning with drift detection".

    >>> model = RetrainOnDrift(base="NaiveBayes")
    >>> model.learn_many([[0.0], [1.0]] * 2000, ["low", "high"] * 1900 + ["high", "low"] * 100)
    >>> model.predict_one([0.0])
    'high'
    """

    base: Classifier = parameter("HoeffdingTree()", "The learner. Only its settings are used.")
    drift_detector: Detector = parameter("DDM()", "Watches the mistakes. Only its settings are used.")

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        first, spare = self.base.make_kernel(seed), self.base.make_kernel((*seed, 1))
        return RetrainOnDriftKernel(first, spare, self.drift_detector.make_kernel())
