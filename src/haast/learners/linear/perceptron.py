"""The sigmoid perceptron."""

from haast.core.classifier import Classifier
from haast.core.kernel import compiled
from haast.core.lanes import LANES, Lanes, exp, load_whole, smaller, store_whole
from haast.core.learning import ClassifierKernel
from haast.core.parameters import parameter
from haast.core.random import Seed
from haast.learners.linear.descent import LinearClassifierKernel
from haast.learners.linear.steps import MAX_SETTING

_MAX_EXPONENT = 700.0


@compiled
class PerceptronKernel(LinearClassifierKernel):
    def activate(self) -> None:
        for first in range(0, len(self.scores), LANES):
            odds_against = exp(smaller(-load_whole(self.scores, first), _MAX_EXPONENT))
            store_whole(load_whole(self.is_known, first) / (1.0 + odds_against), self.outputs, first)

    def downhill(self, outputs: Lanes, targets: Lanes) -> Lanes:
        slopes: Lanes = outputs * (1.0 - outputs)
        errors: Lanes = targets - outputs
        return errors * slopes

    def max_curvature(self) -> float:
        return 0.078  # Of half the squared error, near an output of 0.39 for a target of 0.


class Perceptron(Classifier):
    """A sigmoid unit for each class, trained by gradient descent on the squared error. It scales numbers itself.

    Bifet, Holmes, Pfahringer and Frank (2010), "Fast perceptron decision tree learning from evolving data streams".

    >>> model = Perceptron()
    >>> model.learn_many([[20.1], [35.2], [21.3], [36.0]] * 5, ["ok", "fault"] * 10)
    >>> model.predict_one([34.0])
    'fault'
    """

    learning_rate: float = parameter(0.3, "Size of a gradient step, before damping.", gt=0, le=MAX_SETTING)

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return PerceptronKernel(self.learning_rate, l2=0.0)
