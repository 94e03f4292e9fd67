"""Recent labels as features."""

from collections.abc import Mapping
from typing import Annotated

from haast.core.block import MISSING
from haast.core.classifier import Classifier
from haast.core.fields import Axes, Index, Ints, PerClass, Row, make_row
from haast.core.kernel import compiled
from haast.core.lanes import choose
from haast.core.learning import ClassifierKernel
from haast.core.parameters import parameter
from haast.core.random import Seed
from haast.core.state import grow, resize_own


@compiled
class TemporallyAugmentedKernel(ClassifierKernel):
    """The labels come before the row's own categories, with the odd codes, so that growth moves neither kind."""

    learner: ClassifierKernel
    labels: Annotated[Ints, Axes("lag", fill=MISSING), Index("class", optional=True)]
    categories: Annotated[Ints, Axes("lag or nominal", scratch=True)]
    nominals: Annotated[Ints, Axes("nominal", 0)]
    """Holds nothing: it only tells how many categorical features there are."""

    def __init__(self, learner: ClassifierKernel, n_labels: int) -> None:
        self.learner = learner
        grow(self, "lag", n_labels)

    def member_axes(self, lengths: Mapping[str, int]) -> Mapping[str, int]:
        n_codes = 2 * max(lengths["category"], len(self.labels) * lengths["class"])
        return {**lengths, "nominal": len(self.labels) + lengths["nominal"], "category": n_codes}

    def after_growth(self) -> None:
        resize_own(self, {"lag or nominal": len(self.labels) + len(self.nominals)})

    def reset(self) -> None:
        self.learner.reset()
        for lag in range(len(self.labels)):
            self.labels[lag] = MISSING

    def predict(self, x: Row, out: PerClass) -> None:
        self.learner.predict(self.augmented(x), out)

    def learn(self, x: Row, y: int, w: float) -> None:
        self.learner.learn(self.augmented(x), y, w)
        self.remember(y)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        self.learner.test_then_train(self.augmented(x), y, w, out)
        self.remember(y)

    def augmented(self, x: Row) -> Row:
        n_labels = len(self.labels)
        for lag in range(n_labels):
            label = self.labels[lag]
            self.categories[lag] = choose(label == MISSING, MISSING, 2 * (label * n_labels + lag) + 1)
        for nominal in range(len(x.categories)):
            self.categories[n_labels + nominal] = max(2 * x.categories[nominal], MISSING)
        return make_row(x, self.categories)

    def remember(self, y: int) -> None:
        for lag in range(len(self.labels) - 1, 0, -1):
            self.labels[lag] = self.labels[lag - 1]
        self.labels[0] = y

    def check_state(self) -> bool:
        return len(self.labels) > 0 and len(self.categories) == len(self.labels) + len(self.nominals)


class TemporallyAugmented(Classifier):
    """Gives a learner the last labels that it learned as extra features (SWT), for streams whose labels come in runs.

    Bifet, Read, Zliobaite, Pfahringer and Holmes (2013), "Pitfalls in benchmarking data stream classification".

    >>> model = TemporallyAugmented(base="NaiveBayes")
    >>> model.learn_many([{}] * 20, ["tick", "tock"] * 10)
    >>> model.predict_one({})
    'tick'
    """

    base: Classifier = parameter("HoeffdingTree()", "The learner. Only its settings are used.")
    n_labels: int = parameter(1, "Number of recent labels.", ge=1, le=1000)

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return TemporallyAugmentedKernel(self.base.make_kernel(seed), self.n_labels)
