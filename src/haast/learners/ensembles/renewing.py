"""A member that watches its own mistakes, trains a successor from the first warning, and votes by its accuracy."""

from collections.abc import Callable
from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, Rows, Votes, Weights, add_shares, clear, is_mistake
from haast.core.parameters import parameter
from haast.core.random import Poisson, Seed
from haast.drift.detector import RISE, STABLE, Detector, DetectorKernel
from haast.learners.ensembles.committee import Committee
from haast.learners.ensembles.ensemble import Ensemble

_LONGEST_TURN = 32


@compiled
class NoDetector(DetectorKernel):
    def reset(self) -> None:
        pass

    def update(self, value: float) -> int:
        return STABLE

    def estimate(self) -> float:
        return 0.0

    def quiet_for(self) -> int:
        return _LONGEST_TURN


@compiled
class Renewing(ClassifierKernel):
    learners: list[ClassifierKernel]
    current: int
    """Which of the two learners votes. The other is the successor."""
    has_successor: bool
    warning: DetectorKernel
    drift: DetectorKernel
    copies: Poisson
    n_right: float
    n_seen: float
    drawn: Annotated[Floats, Axes(_LONGEST_TURN, scratch=True)]
    votes: Annotated[Floats, Axes(_LONGEST_TURN + 1, "class", scratch=True)]

    def __init__(
        self, learners: list[ClassifierKernel], warning: DetectorKernel, drift: DetectorKernel, copies: Poisson
    ) -> None:
        self.learners, self.warning, self.drift, self.copies = learners, warning, drift, copies

    def reset(self) -> None:
        self.learners[1 - self.current].reset()
        self.hand_over()

    def predict(self, x: Row, out: PerClass) -> None:
        clear(self.votes[0])
        self.learners[self.current].predict(x, self.votes[0])
        self.vote(self.votes[0], out)

    def learn(self, x: Row, y: int, w: float) -> None:
        self.test_then_train(x, y, w, self.votes[_LONGEST_TURN])

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        own, weight = self.votes[0], w * self.copies.draw()
        clear(own)
        if weight > 0.0:
            self.learners[self.current].test_then_train(x, y, weight, own)
            if self.has_successor:
                self.learners[1 - self.current].learn(x, y, weight)
        else:
            self.learners[self.current].predict(x, own)
        self.vote(own, out)
        self.watch(is_mistake(own, y))

    def run(self, rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
        """Nothing is replaced until a detector can next speak, so the learners take all the rows until then at once."""
        first = 0
        while first < len(weights):
            n_rows = min(min(self.warning.quiet_for(), self.drift.quiet_for()) + 1, _LONGEST_TURN, len(weights) - first)
            for i in range(n_rows):
                self.drawn[i] = weights[first + i] * self.copies.draw() if weights[first + i] > 0.0 else 0.0
                clear(self.votes[i])
            self.learners[self.current].run(rows, start + first, self.drawn[:n_rows], self.votes[:n_rows])
            if self.has_successor:
                self.learners[1 - self.current].run(rows, start + first, self.drawn[:n_rows], self.votes[:0])
            for i in range(n_rows):
                if len(votes) > 0:
                    self.vote(self.votes[i], votes[first + i])
                if weights[first + i] > 0.0:
                    self.watch(is_mistake(self.votes[i], rows.labels[start + first + i]))
            first += n_rows

    def vote(self, own: PerClass, out: PerClass) -> None:
        add_shares(own, out, (self.n_right + 1.0) / (self.n_seen + 1.0))

    def watch(self, mistake: float) -> None:
        self.n_seen, self.n_right = self.n_seen + 1.0, self.n_right + (1.0 - mistake)
        if self.warning.update(mistake) == RISE:
            if self.has_successor:
                self.learners[1 - self.current].reset()
            self.has_successor = True
            self.warning.reset()
        if self.drift.update(mistake) == RISE:
            self.hand_over()

    def hand_over(self) -> None:
        self.learners[self.current].reset()
        self.current, self.has_successor, self.n_right, self.n_seen = 1 - self.current, False, 0.0, 0.0
        self.warning.reset()
        self.drift.reset()

    def check_state(self) -> bool:
        return len(self.learners) == 2 and self.current in (0, 1)


class RenewingEnsemble(Ensemble, abstract=True):
    n_models: int = parameter(100, "Number of members.", ge=1, le=10_000)
    max_features: float | None = parameter(
        0.6, "Share of the features in a subset. None means their square root, plus one.", gt=0, le=1
    )
    lambda_value: float = parameter(6.0, "Mean of the Poisson weights.", gt=0, le=100)
    drift_detector: Detector | None = parameter("ADWIN(delta=0.001)", "Replaces a member whose error rate rises.")
    warning_detector: Detector | None = parameter("ADWIN(delta=0.01)", "Starts a member's successor, ahead of that.")

    def _committee(self, seed: Seed, make_learner: Callable[[Seed], ClassifierKernel]) -> ClassifierKernel:
        # Without a drift detector, no successor would ever be used.
        detectors = self.drift_detector and self.warning_detector, self.drift_detector
        members = []
        for own in ((*seed, self.seed, member) for member in range(self.n_models)):
            warning, drift = (detector.make_kernel() if detector else NoDetector() for detector in detectors)
            learners = [make_learner((*own, 0)), make_learner((*own, 1))]
            members.append(Renewing(learners, warning, drift, Poisson(self.lambda_value, own)))
        return Committee(members, weighs_equally=False)
