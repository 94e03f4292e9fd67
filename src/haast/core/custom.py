"""Users' own learners, plain or compiled, as models."""

import copy
import math
from typing import Any, Self

from haast.core.classifier import Classifier
from haast.core.errors import ParameterError
from haast.core.fields import PerClass, Row
from haast.core.kernel import compiled
from haast.core.layout import interfaces, layouts
from haast.core.learning import ClassifierKernel, Learner
from haast.core.model import Model
from haast.core.parameters import Configurable
from haast.core.random import Seed

_MODEL = "_haast_model"


@compiled
class CustomKernel(ClassifierKernel):
    """Gives any learner the fused step and the block loop, and checks its votes.

    It resets the learner just before the first row, when the arrays that follow the stream have their first size.
    """

    learner: Learner
    has_started: bool

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    def reset(self) -> None:
        if self.has_started:
            self.learner.reset()

    def learn(self, x: Row, y: int, w: float) -> None:
        if not self.has_started:
            self.learner.reset()
            self.has_started = True
        self.learner.learn(x, y, w)

    def predict(self, x: Row, out: PerClass) -> None:
        if self.has_started:
            self.learner.predict(x, out)
        for vote in out:
            if not 0.0 <= vote < math.inf:
                raise ValueError("A learner's predict must write votes that are finite and at least 0.")


class Custom(Classifier, abstract=True):
    """A model around an object that has `reset`, `learn` and `predict`."""

    def __init__(self, learner: Any) -> None:
        self.learner = learner
        vars(learner)[_MODEL] = self  # The learner's codes mean nothing without this model's schema.

    def _own_kernel(self) -> ClassifierKernel:
        return CustomKernel(self.learner)

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return CustomKernel(self._untrained())

    def clone(self, **changes: Any) -> Self:
        if changes:
            raise ParameterError(f"{self!r} declares no parameters, so clone cannot change {next(iter(changes))!r}.")
        return type(self)(self._untrained())

    def _untrained(self) -> Any:
        learner = copy.deepcopy(self.learner, {id(self): None})
        if "_engine" in vars(self) and self.classes:
            learner.reset()
        return learner

    def __repr__(self) -> str:
        cls: Any = type(self.learner)
        return f"{cls.__name__}()" if cls.__repr__ is object.__repr__ else repr(self.learner)


def writes_own_kernel(thing: object) -> bool:
    has_methods = all(callable(getattr(thing, name, None)) for name in interfaces[Learner])
    return has_methods and not isinstance(thing, type | Configurable)


def as_model(thing: Any) -> Model:
    return thing if isinstance(thing, Model) else wrap(thing)


def wrap(learner: Any) -> Classifier:
    """Return the model, with `learn_one` and the rest, around an object that has `reset`, `learn` and `predict`.

    The model trains that very object. A model is returned as it is.
    """
    if isinstance(learner, Classifier):
        return learner
    if not writes_own_kernel(learner):
        made = f" Write {learner.__name__}() to make one." if isinstance(learner, type) else ""
        raise ParameterError(
            f"{learner!r:.80} is not a classifier, nor an object with the methods reset, learn and predict.{made}"
        )
    if not hasattr(learner, "__dict__"):
        raise ParameterError(f"{type(learner).__name__} uses __slots__, which leaves no room for its schema.")
    if type(learner) not in layouts and isinstance(learner, tuple(layouts)):
        raise ParameterError(f"{type(learner).__name__} extends a compiled class, so it needs @haast.compiled too.")
    model: Custom | None = vars(learner).get(_MODEL)
    return model if model is not None and model.learner is learner else Custom(learner)
