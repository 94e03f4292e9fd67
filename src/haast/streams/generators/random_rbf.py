"""Round clouds of points, each with a class."""

import math
from typing import Annotated

import numpy as np

from haast.core.block import Columns
from haast.core.errors import ParameterError
from haast.core.fields import Axes, Floats, Ints
from haast.core.kernel import compiled
from haast.core.parameters import parameter
from haast.core.random import Random
from haast.core.schema import MAX_CLASSES, MAX_FEATURES
from haast.streams.generators.generator import Categories, Numbers, RowMaker, SyntheticStream, numbered_columns

_MAX_COORDINATES = 10**7


@compiled
class RandomRBFKernel(RowMaker):
    centres: Annotated[Floats, Axes("centroid", "number")]
    spreads: Annotated[Floats, Axes("centroid")]
    labels: Annotated[Ints, Axes("centroid")]
    chances: Annotated[Floats, Axes("centroid")]

    def __init__(self, n_centroids: int, n_features: int, n_classes: int, model: Random, random: Random) -> None:
        self.random = random
        self.centres = model.uniforms(n_centroids * n_features).reshape(n_centroids, n_features)
        self.spreads = model.uniforms(n_centroids)
        self.labels = (model.uniforms(n_centroids) * n_classes).astype(np.int32)
        weights = model.uniforms(n_centroids)
        self.chances = weights / weights.max()

    def draw(self, numbers: Numbers, categories: Categories) -> int:
        centroid = self.random.below(len(self.chances))
        while self.random.uniform() > self.chances[centroid]:
            centroid = self.random.below(len(self.chances))
        squares = 0.0
        for j in range(len(numbers)):
            numbers[j] = direction = 2.0 * self.random.uniform() - 1.0
            squares += direction * direction
        scale = self.random.normal() * self.spreads[centroid] / math.sqrt(squares)
        for j in range(len(numbers)):
            numbers[j] = self.centres[centroid, j] + scale * numbers[j]
        return int(self.labels[centroid])


class RandomRBF(SyntheticStream):
    """Centroids have a random place, class, weight and spread; a row lies a normal distance from one of them.

    Bifet, Holmes, Pfahringer, Kirkby and Gavalda (2009), "New ensemble methods for evolving data streams".

    >>> sorted({y for _, y in RandomRBF(n_classes=3).take(100)})
    [0, 1, 2]
    """

    n_classes: int = parameter(2, "Number of classes.", ge=2, le=MAX_CLASSES)
    n_features: int = parameter(10, "Number of features.", ge=1, le=MAX_FEATURES)
    n_centroids: int = parameter(50, "Number of centroids.", ge=1)
    seed_model: int = parameter(1, "Seed of the centroids.")
    seed: int = parameter(1, "Seed of the rows.")

    def make_kernel(self) -> RowMaker:
        if self.n_centroids * self.n_features > _MAX_COORDINATES:
            raise ParameterError(f"RandomRBF: n_centroids times n_features must be at most {_MAX_COORDINATES:,}.")
        model, rows = Random((self.seed_model, 0)), Random((self.seed,))
        return RandomRBFKernel(self.n_centroids, self.n_features, self.n_classes, model, rows)

    def make_columns(self) -> Columns:
        return numbered_columns(self.n_classes, self.n_features)
