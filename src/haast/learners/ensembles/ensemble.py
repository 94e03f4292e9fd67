"""The parameters that every ensemble has."""

from haast.core.classifier import Classifier
from haast.core.parameters import parameter


class Ensemble(Classifier, abstract=True):
    base: Classifier = parameter("HoeffdingTree()", "The learner to copy. Only its settings are used.")
    n_models: int = parameter(10, "Number of members.", ge=1, le=10_000)
    seed: int = parameter(1, "Seed of the random choices.")
