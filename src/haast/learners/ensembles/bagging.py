"""Online bagging."""

from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, Rows, Votes, Weights
from haast.core.random import Poisson, Seed
from haast.learners.ensembles.committee import Committee
from haast.learners.ensembles.ensemble import Ensemble

_DRAWS = 256


@compiled
class Resampled(ClassifierKernel):
    """A learner that sees each row a random number of times, given to it as a weight."""

    learner: ClassifierKernel
    copies: Poisson
    drawn: Annotated[Floats, Axes(_DRAWS, scratch=True)]

    def __init__(self, learner: ClassifierKernel, copies: Poisson) -> None:
        self.learner, self.copies = learner, copies

    def reset(self) -> None:
        self.learner.reset()

    def learn(self, x: Row, y: int, w: float) -> None:
        weight = w * self.copies.draw()
        if weight > 0.0:
            self.learner.learn(x, y, weight)

    def predict(self, x: Row, out: PerClass) -> None:
        self.learner.predict(x, out)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        weight = w * self.copies.draw()
        if weight > 0.0:
            self.learner.test_then_train(x, y, weight, out)
        else:
            self.learner.predict(x, out)

    def run(self, rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
        for first in range(0, len(weights), _DRAWS):
            given = weights[first : first + _DRAWS]
            for i in range(len(given)):
                self.drawn[i] = given[i] * self.copies.draw() if given[i] > 0.0 else 0.0
            self.learner.run(rows, start + first, self.drawn[: len(given)], votes[first : first + _DRAWS])


class Bagging(Ensemble, abstract=True):
    def _member(self, seed: Seed, member: int) -> ClassifierKernel:
        own = (*seed, self.seed, member)
        return Resampled(self.base.make_kernel(own), Poisson(1.0, own))


class OnlineBagging(Bagging):
    """Copies of one learner vote; each learns every row with its own Poisson(1) weight, as a bootstrap would give.

    Oza and Russell (2001), "Online bagging and boosting".

    >>> import haast
    >>> model = OnlineBagging(base=haast.NaiveBayes(), n_models=5)
    >>> model.learn_many([[20 + i % 3 + 15 * (i % 2)] for i in range(100)], ["ok", "fault"] * 50)
    >>> model.predict_one([34.0])
    'fault'
    """

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return Committee([self._member(seed, member) for member in range(self.n_models)])
