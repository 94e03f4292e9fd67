"""Stochastic gradient descent for linear classifiers, whatever their loss."""

from typing import Annotated

from haast.core.fields import Axes, Floats, PerClass, PerClassLane, Row
from haast.core.lanes import LANES, Lanes, choose, load_whole, splat, store_whole, with_lane
from haast.core.learning import ClassifierKernel, copy_votes
from haast.learners.linear.coefficients import ClassCoefficients
from haast.learners.linear.standardiser import Standardiser
from haast.learners.linear.steps import damped_step


class LinearClassifierKernel(ClassifierKernel):
    """A subclass gives the loss, in `activate`, `downhill` and `max_curvature`."""

    standardiser: Standardiser
    coefficients: ClassCoefficients
    learning_rate: float
    l2: float
    is_known: PerClassLane
    """1 for a class that has been learned. The others take no part."""
    scores: Annotated[Floats, Axes("class lane", scratch=True)]
    outputs: Annotated[Floats, Axes("class lane", scratch=True)]

    def __init__(self, learning_rate: float, l2: float) -> None:
        self.standardiser, self.coefficients = Standardiser(), ClassCoefficients()
        self.learning_rate, self.l2 = learning_rate, l2

    def activate(self) -> None:
        """Turn `scores` into `outputs`, with 0 for unknown classes."""
        raise NotImplementedError

    def downhill(self, outputs: Lanes, targets: Lanes) -> Lanes:
        """Minus the loss's gradient in the scores."""
        raise NotImplementedError

    def max_curvature(self) -> float:
        """A bound on the loss's second derivative in the scores."""
        raise NotImplementedError

    def reset(self) -> None:
        self.standardiser.reset()
        self.coefficients.reset()
        self.is_known[:] = 0.0

    def predict(self, x: Row, out: PerClass) -> None:
        self.forward(x)
        copy_votes(self.outputs, out)

    def learn(self, x: Row, y: int, w: float) -> None:
        self.descend(x, y, w, self.forward(x))

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        squares = self.forward(x)
        copy_votes(self.outputs, out)
        self.descend(x, y, w, squares)

    def forward(self, x: Row) -> float:
        """Fill `scores` and `outputs`, and return the squared length of the row as the coefficients see it."""
        squares = self.standardiser.standardise(x) + 1.0  # The intercept's input is 1.
        for nominal in range(len(x.categories)):
            squares += choose(x.categories[nominal] >= 0, 1.0, 0.0)
        for first in range(0, len(self.scores), LANES):
            store_whole(self.coefficients.scores(self.standardiser.values, x.categories, first), self.scores, first)
        self.activate()
        return squares

    def descend(self, x: Row, y: int, w: float, squares: float) -> None:
        """Learn the row that `forward` has just seen."""
        if self.is_known[y] == 0.0:
            self.is_known[y] = 1.0
            self.coefficients.n_classes = max(self.coefficients.n_classes, y + 1)
            self.activate()
        step = damped_step(self.learning_rate * w, self.max_curvature() * squares)
        for first in range(0, len(self.outputs), LANES):
            targets = with_lane(splat(0.0), y % LANES, choose(first <= y < first + LANES, 1.0, 0.0))
            amounts = step * self.downhill(load_whole(self.outputs, first), targets)
            self.coefficients.add(self.standardiser.values, x.categories, first, amounts)
        if self.l2 > 0.0:
            self.coefficients.shrink(1.0 + step * self.l2)
        self.standardiser.learn(x)
