"""Counting right and wrong answers, over the whole stream and in windows, in bounded memory."""

from typing import Annotated

import numpy as np

from haast.core.fields import Axes, Floats
from haast.core.kernel import compiled
from haast.core.lanes import choose
from haast.core.learning import ClassifierKernel, Codes, Rows, Votes, Weights
from haast.core.marks import separately
from haast.core.walker import Audience
from haast.learners.baselines import MajorityClassKernel, NoChangeKernel

MAX_POINTS = 2048
END, SIZE, WEIGHT, CORRECT, CHANCE = range(5)
"""A summary: the row that it ends at, its rows, their scored weight, and the weight right and right by chance."""
WINDOW, SO_FAR = 0, 1
_TURNS = 4


@compiled
class Tally(Audience):
    """Windows are consecutive. When MAX_POINTS are kept, every second one is dropped, as will be those to come."""

    window: int
    rows_left: int
    n_windows: int
    stride: int = 1
    n_points: int
    # After WINDOW and SO_FAR come the open window's sums. Rows take turns among them, so none waits for the last.
    correct: Annotated[Floats, Axes(2 + _TURNS)]
    actual: Annotated[Floats, Axes(2 + _TURNS, "class")]
    predicted: Annotated[Floats, Axes(2 + _TURNS, "class")]
    points: Annotated[Floats, Axes("point", 2, 5)]

    def __init__(self, window: int) -> None:
        self.window = self.rows_left = window
        self.points = np.empty((MAX_POINTS, 2, 5))

    def see(self, labels: Codes, weights: Weights, guesses: Codes, votes: Votes) -> None:
        for i in range(len(weights)):
            self.add(labels[i], guesses[i], weights[i])

    def add(self, label: int, guess: int, weight: float) -> None:
        turn = 2 + self.rows_left % _TURNS
        if weight > 0.0:
            self.actual[turn, label] += weight
            self.correct[turn] += choose(guess == label, weight, 0.0)
            if guess >= 0:
                self.predicted[turn, guess] += weight
        self.rows_left -= 1
        if self.rows_left == 0:
            self.close_window(False)

    @separately
    def close_window(self, is_last: bool) -> None:
        size = self.window - self.rows_left
        end = self.n_windows * self.window + size
        _gather(self.correct)
        for c in range(self.actual.shape[1]):
            _gather(self.actual[:, c])
            _gather(self.predicted[:, c])
        self.n_windows += 1
        if self.n_points == len(self.points):
            self.thin_out()
        # The newest window is always written, and stays only if it falls on the stride.
        self.summarise(WINDOW, end, size)
        self.summarise(SO_FAR, end, end)
        if is_last or self.n_windows % self.stride == 0:
            self.n_points += 1
        self.rows_left = self.window

    def summarise(self, span: int, end: int, size: int) -> None:
        weight = chance = 0.0
        for c in range(self.actual.shape[1]):
            weight += self.actual[span, c]
            chance += self.actual[span, c] * self.predicted[span, c]
        point = self.points[self.n_points, span]
        point[END], point[SIZE], point[WEIGHT], point[CORRECT] = end, size, weight, self.correct[span]
        point[CHANCE] = chance / weight if weight > 0.0 else 0.0

    def thin_out(self) -> None:
        self.n_points, self.stride = MAX_POINTS // 2, 2 * self.stride
        for i in range(self.n_points):
            for span in range(2):
                for entry in range(5):
                    self.points[i, span, entry] = self.points[2 * i + 1, span, entry]

    def finish(self) -> Floats:
        """Return the points, the last of which ends at the last row."""
        if self.rows_left < self.window:
            self.close_window(True)
        elif self.n_windows % self.stride:
            self.n_points += 1
        return self.points[: self.n_points]


def _gather(sums: Floats) -> None:
    sums[WINDOW] = 0.0
    for turn in range(2, 2 + _TURNS):
        sums[WINDOW] += sums[turn]
        sums[turn] = 0.0
    sums[SO_FAR] += sums[WINDOW]


@compiled
class BaselineTallies(ClassifierKernel):
    """Runs and scores both baselines in one light loop, since every evaluation needs them."""

    _reads_features = False
    majority: MajorityClassKernel
    no_change: NoChangeKernel
    majority_tally: Tally
    no_change_tally: Tally

    def __init__(self, window: int) -> None:
        self.majority, self.no_change = MajorityClassKernel(), NoChangeKernel()
        self.majority_tally, self.no_change_tally = Tally(window), Tally(window)

    def run(self, rows: Rows, start: int, weights: Weights, votes: Votes) -> None:
        for i in range(len(weights)):
            label, weight = rows.labels[start + i], weights[i]
            self.majority_tally.add(label, self.majority.guess(), weight)
            self.no_change_tally.add(label, self.no_change.last, weight)
            if weight > 0.0:
                self.majority.learn(rows.features(start + i), label, weight)
                self.no_change.learn(rows.features(start + i), label, weight)
