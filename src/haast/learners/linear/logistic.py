"""Multiclass logistic regression."""

import math

from haast.core.classifier import Classifier
from haast.core.kernel import compiled
from haast.core.lanes import LANES, Lanes, exp, larger, largest, load_whole, splat, store_whole, total, where
from haast.core.learning import ClassifierKernel
from haast.core.parameters import parameter
from haast.core.random import Seed
from haast.learners.linear.descent import LinearClassifierKernel
from haast.learners.linear.steps import MAX_SETTING


@compiled
class LogisticRegressionKernel(LinearClassifierKernel):
    def activate(self) -> None:
        highest, sums = splat(-1e300), splat(0.0)  # Finite, for when no class is known.
        for first in range(0, len(self.scores), LANES):
            highest = larger(self.known_scores(first), highest)
        top = largest(highest)
        for first in range(0, len(self.scores), LANES):
            odds = exp(self.known_scores(first) - top)
            store_whole(odds, self.outputs, first)
            sums = sums + odds
        share = 1.0 / max(total(sums), 1.0)
        for first in range(0, len(self.scores), LANES):
            store_whole(load_whole(self.outputs, first) * share, self.outputs, first)

    def known_scores(self, first: int) -> Lanes:
        return where(load_whole(self.is_known, first) > 0.0, load_whole(self.scores, first), -math.inf)

    def downhill(self, outputs: Lanes, targets: Lanes) -> Lanes:
        return targets - outputs

    def max_curvature(self) -> float:
        return 0.5


class LogisticRegression(Classifier):
    """A softmax over linear scores, trained by gradient descent on the log loss. It scales numbers itself.

    Bottou (2010), "Large-scale machine learning with stochastic gradient descent".

    >>> model = LogisticRegression()
    >>> model.learn_many([{"t": 20.1, "room": "lab"}, {"t": 35.2, "room": "attic"}] * 10, ["ok", "fault"] * 10)
    >>> model.predict_one({"t": 34.0}), model.predict_one({"room": "lab"})
    ('fault', 'ok')
    """

    learning_rate: float = parameter(0.03, "Size of a gradient step, before damping.", gt=0, le=MAX_SETTING)
    l2: float = parameter(0.0, "Strength of the pull of all but the intercepts towards 0.", ge=0, le=MAX_SETTING)

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return LogisticRegressionKernel(self.learning_rate, self.l2)
