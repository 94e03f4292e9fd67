"""Nearest neighbours in a window of recent rows: a sliding one, or a probabilistic one that ADWIN cuts."""

import math
from typing import Annotated, Literal

from haast.core.classifier import Classifier
from haast.core.fields import Axes, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.learning import ClassifierKernel, clear, is_mistake
from haast.core.parameters import parameter
from haast.core.random import Random, Seed
from haast.drift.adwin import ADWINKernel
from haast.drift.detector import RISE
from haast.learners.neighbours.search import Search
from haast.learners.neighbours.store import Store

_ARRIVAL = 0
_ADWIN_CLOCK = 32


@compiled
class KNNKernel(ClassifierKernel):
    search: Search

    def __init__(self, search: Search) -> None:
        self.search = search

    def reset(self) -> None:
        self.search.rows.clear()

    def learn(self, x: Row, y: int, w: float) -> None:
        self.search.rows.add(x, y, w)

    def predict(self, x: Row, out: PerClass) -> None:
        self.search.classify(x, out)


@compiled
class AdaptiveKNNKernel(ClassifierKernel):
    search: Search
    errors: ADWINKernel
    random: Random
    half_life: int
    n_arrived: float
    votes: Annotated[Floats, Axes("class", scratch=True)]

    def __init__(self, search: Search, half_life: int, errors: ADWINKernel, random: Random) -> None:
        self.search, self.half_life, self.errors, self.random = search, half_life, errors, random

    def reset(self) -> None:
        self.search.rows.clear()
        self.errors.reset()
        self.n_arrived = 0.0

    def learn(self, x: Row, y: int, w: float) -> None:
        clear(self.votes)
        self.test_then_train(x, y, w, self.votes)

    def predict(self, x: Row, out: PerClass) -> None:
        self.search.classify(x, out)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        self.predict(x, out)
        rows = self.search.rows
        # A Poisson number of blind strikes misses each row with chance 2**(-1 / half_life), without a draw per row.
        for _ in range(int(self.random.poisson(rows.end * math.log(2.0) / self.half_life))):
            rows.remove(self.random.below(rows.end))
        newest = rows.add(x, y, w)
        rows.notes[_ARRIVAL, newest] = self.n_arrived
        self.n_arrived += 1.0
        if self.errors.update(is_mistake(out, y)) == RISE:
            for row in range(newest):
                if rows.notes[_ARRIVAL, row] < self.n_arrived - self.errors.width:
                    rows.remove(row)

    def check_state(self) -> bool:
        return len(self.search.rows.notes) == 1 and self.half_life > 0


class WindowedNeighbours(Classifier, abstract=True):
    n_neighbors: int = parameter(10, "Rows that vote.", ge=1, le=10_000)
    window_size: int = parameter(1000, "Most rows kept.", ge=1, le=10**8)
    weighted: bool = parameter(True, "Divide each neighbour's vote by its distance.")
    scaling: Literal["range", "none"] = parameter("range", "Divide each number by its feature's range, or not.")

    def _search(self, rows: Store) -> Search:
        return Search(rows, self.n_neighbors, self.weighted, scaled=self.scaling == "range")


class KNN(WindowedNeighbours):
    """The nearest of the latest rows vote. Numbers are scaled by their range, and categories match or differ.

    Cover and Hart (1967), "Nearest neighbor pattern classification", over a sliding window.

    >>> model = KNN()
    >>> model.learn_many([{"colour": "red", "grams": 150}, {"colour": "blue", "grams": 2}], ["apple", "berry"])
    >>> model.predict_one({"colour": "blue", "grams": 90})
    'berry'
    """

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        return KNNKernel(self._search(Store(self.window_size)))


class AdaptiveKNN(WindowedNeighbours):
    """Like KNN, but rows leave at random, so some old ones stay; when the error rises, those from before it all go.

    Bifet, Pfahringer, Read and Holmes (2013), "Efficient data stream classification via probabilistic adaptive
    windows".

    >>> model = AdaptiveKNN()
    >>> readings = [[i % 50] for i in range(2000)]
    >>> model.learn_many(readings, ["low" if x < 25 else "high" for x, in readings])
    >>> model.learn_many(readings[:200], ["cold" if x < 25 else "hot" for x, in readings[:200]])
    >>> model.predict_one([3])
    'cold'
    """

    window_size: int = parameter(1000, "A stored row's half-life. About 1.44 times as many are kept.", ge=1, le=10**8)
    delta: float = parameter(0.002, "ADWIN's allowed chance of a false alarm at each test.", gt=0, le=1)
    seed: int = parameter(1, "Decides which rows leave.")

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        search = self._search(Store(2 * self.window_size, n_notes=1))
        errors = ADWINKernel(self.delta, _ADWIN_CLOCK)
        return AdaptiveKNNKernel(search, self.window_size, errors, Random((*seed, self.seed)))
