"""Nearest neighbours with a self-adjusting memory."""

import math
from typing import Annotated, Literal

import numpy as np

from haast.core.classifier import Classifier
from haast.core.fields import Axes, Count, Floats, PerClass, Row
from haast.core.kernel import compiled
from haast.core.lanes import LANES, load, splat, total
from haast.core.learning import ClassifierKernel, clear, winner
from haast.core.marks import separately
from haast.core.parameters import parameter
from haast.core.random import Random, Seed
from haast.learners.neighbours.compression import Compressor
from haast.learners.neighbours.search import Search
from haast.learners.neighbours.store import Store

# A row's notes say who predicted it rightly: each memory, and then the short one halved 0, 1, 2... times.
SHORT, BOTH, LONG, HALVED = range(4)
_REPLAYS_PER_WINDOW = 4
_ROWS_PER_TRIAL = 8
_TRIAL_FADING = 0.999


@compiled
class SAMKNNKernel(ClassifierKernel):
    """One store holds the long-term memory and then the short-term one, so rows pass between them without moving."""

    search: Search
    compressor: Compressor
    least_short: int
    long_share: float
    n_short: Annotated[int, Count("stored")]
    n_windows: int
    """How many of the short-term memory's halvings, itself included, have notes."""
    rests: Annotated[Floats, Axes("note")]
    """Rows until each window may be replayed again. This keeps the average cost of a row linear in the window."""
    chooses_scaling: bool
    rows_since_trial: int
    scaled_lead: float
    """A fading count of the trials that only scaled distances got right, less those that only raw ones did."""
    votes: Annotated[Floats, Axes("class", scratch=True)]
    hits: Annotated[Floats, Axes("note", scratch=True)]

    def __init__(self, search: Search, least_short: int, long_share: float, chooses_scaling: bool, seed: Seed) -> None:
        self.search, self.compressor, self.chooses_scaling = search, Compressor(Random(seed)), chooses_scaling
        self.least_short, self.long_share, self.n_windows = least_short, long_share, 1
        self.rests, self.hits = np.zeros(len(search.rows.notes)), np.zeros(len(search.rows.notes))

    def reset(self) -> None:
        self.search.rows.clear()
        clear(self.rests)
        self.n_short, self.n_windows, self.rows_since_trial, self.scaled_lead = 0, 1, 0, 0.0
        self.search.scaled = self.search.scaled or self.chooses_scaling

    def learn(self, x: Row, y: int, w: float) -> None:
        self.search.measure_all(x)
        self.learn_measured(x, y, w)

    def predict(self, x: Row, out: PerClass) -> None:
        """Ask whichever memory has been right most often on the short-term memory's rows."""
        short, both = self.accuracy(SHORT, self.n_short), self.accuracy(BOTH, self.n_short)
        long, end = self.accuracy(LONG, self.n_short), self.search.rows.end
        self.search.measure_all(x)
        if long > max(short, both) and self.search.rows.n_rows > self.n_short:
            self.search.find(0, end - self.n_short)
        else:
            self.search.find(0 if both > short else end - self.n_short, end)
        self.search.vote(out)

    def test_then_train(self, x: Row, y: int, w: float, out: PerClass) -> None:
        self.predict(x, out)
        self.learn_measured(x, y, w)

    @separately
    def learn_measured(self, x: Row, y: int, w: float) -> None:
        search, rows = self.search, self.search.rows
        # The windows are nested, so one widening search serves them all.
        boundary, searched = rows.end - self.n_short, rows.end
        search.find(searched, searched)
        for halvings in range(self.n_windows - 1, -1, -1):
            start = rows.end - max(((self.n_short + 1) >> halvings) - 1, 0)
            search.widen(start, searched)
            self.hits[HALVED + halvings], searched = self.hit(y), start
        self.hits[SHORT], reach = self.hits[HALVED], self.reach(y)
        search.widen(0, boundary)
        self.hits[BOTH] = self.hit(y)
        search.find(0, boundary)
        self.hits[LONG] = self.hit(y)
        self.remove_contradictions(y, reach)
        if self.chooses_scaling:
            self.try_other_scaling(x, y)
        newest = rows.add(x, y, w)
        for note in range(HALVED + self.n_windows):
            rows.notes[note, newest] = self.hits[note]
        self.n_short += 1
        self.shrink_to_best_window()
        if rows.n_rows >= rows.limit:
            self.make_room()

    def try_other_scaling(self, x: Row, y: int) -> None:
        """Now and then, ask the short-term memory again with the other scaling, and go on with the one that leads."""
        search, end = self.search, self.search.rows.end
        self.rows_since_trial += 1
        if self.rows_since_trial >= _ROWS_PER_TRIAL:
            search.scaled = not search.scaled
            search.measure_all(x)
            search.find(end - self.n_short, end)
            gain = self.hit(y) - self.hits[SHORT]
            self.scaled_lead = _TRIAL_FADING * self.scaled_lead + (gain if search.scaled else -gain)
            search.scaled, self.rows_since_trial = self.scaled_lead >= 0.0, 0

    def hit(self, y: int) -> float:
        """1 if the neighbours just found vote for `y`, and otherwise 0."""
        clear(self.votes)
        self.search.vote(self.votes)
        return 1.0 if winner(self.votes) == y else 0.0

    def accuracy(self, note: int, n_newest: int) -> float:
        rows, sums = self.search.rows, splat(0.0)
        hits = rows.notes[note][rows.end - n_newest : rows.end]
        for start in range(0, n_newest, LANES):
            sums = sums + load(hits, start)
        return total(sums) / max(n_newest, 1)

    def reach(self, y: int) -> float:
        """The distance to the farthest neighbour of class `y` among those just found, or -1."""
        search, reach = self.search, -1.0
        for rank in range(search.n_found()):
            if search.rows.labels[search.neighbours[rank]] == y:
                reach = search.distances[rank]
        return reach

    def remove_contradictions(self, y: int, reach: float) -> None:
        """Remove the neighbours just found that lie within `reach` and are not of class `y`."""
        search = self.search
        for rank in range(search.n_found()):
            if search.distances[rank] <= reach and search.rows.labels[search.neighbours[rank]] != y:
                search.rows.remove(search.neighbours[rank])

    def shrink_to_best_window(self) -> None:
        best, best_accuracy, halvings = 0, self.accuracy(HALVED, self.n_short), 1
        while self.n_short >> halvings >= self.least_short:
            note, size = HALVED + halvings, self.n_short >> halvings
            self.rests[note] -= 1.0
            # Notes flatter a window, as rows that have since left it helped. So a winner must win again without them.
            if halvings >= self.n_windows or (self.rests[note] <= 0.0 and self.accuracy(note, size) > best_accuracy):
                self.replay(note, size)
                self.rests[note] = size // _REPLAYS_PER_WINDOW
                if self.accuracy(note, size) > best_accuracy:
                    best, best_accuracy = halvings, self.accuracy(note, size)
            halvings += 1
        self.n_windows = halvings - best
        if best > 0:
            self.shrink(best)

    @separately
    def replay(self, note: int, size: int) -> None:
        """Note afresh how the newest `size` rows predict each other, each from those before it."""
        search, rows = self.search, self.search.rows
        start = rows.end - size
        for row in range(start, rows.end):
            search.measure_from(row, start, row)
            search.find(start, row)
            rows.notes[note, row] = self.hit(rows.labels[row])

    @separately
    def shrink(self, halvings: int) -> None:
        """Pass the older rows to the long-term memory, less those that the remaining ones contradict."""
        search, rows = self.search, self.search.rows
        start, boundary = rows.end - self.n_short, rows.end - (self.n_short >> halvings)
        self.n_short >>= halvings
        clear(self.rests)
        for row in range(boundary, rows.end):
            for note in range(HALVED, HALVED + self.n_windows):
                rows.notes[note, row] = rows.notes[note + halvings, row]
            search.measure_from(row, start, rows.end)
            rows.distances[row] = math.inf
            search.find(boundary, rows.end)
            reach = self.reach(rows.labels[row])
            search.find(start, boundary)
            self.remove_contradictions(rows.labels[row], reach)

    def make_room(self) -> None:
        """Fill the long-term memory's share from the short-term one, and compress it."""
        rows = self.search.rows
        self.n_short = min(self.n_short, rows.limit - max(int(self.long_share * rows.limit), 1))
        self.compressor.halve(self.search, rows.end - self.n_short, len(self.votes))

    def check_state(self) -> bool:
        rows = self.search.rows
        if self.least_short < 1 or not 0 < self.long_share < 1 or self.n_short >= min(rows.limit, rows.end + 1):
            return False
        most_windows = _most_windows(rows.limit, self.least_short)
        has_no_holes = bool(np.all(rows.weights[rows.end - self.n_short : rows.end] > 0))
        return has_no_holes and 1 <= self.n_windows <= most_windows == len(rows.notes) - HALVED


def _most_windows(limit: int, least_short: int) -> int:
    return max((limit // least_short).bit_length(), 1)


class SAMKNN(Classifier):
    """Keeps the current concept in a short-term memory, and whatever does not contradict it in a long-term one.

    Losing, Hammer and Wersing (2016), "KNN classifier with self adjusting memory for heterogeneous concept drift".

    >>> model = SAMKNN()
    >>> readings = [[i * 37 % 101] for i in range(1000)]
    >>> model.learn_many(readings, ["low" if x < 50 else "high" for x, in readings])
    >>> model.learn_many(readings[:300], ["cold" if x < 50 else "hot" for x, in readings[:300]])
    >>> model.predict_one([3])
    'cold'
    """

    n_neighbors: int = parameter(5, "Rows that vote.", ge=1, le=10_000)
    window_size: int = parameter(5000, "Most rows kept, in both memories together.", ge=2, le=10**8)
    min_stm_size: int = parameter(50, "Fewest rows that a change may leave in the short-term memory.", ge=1, le=10**8)
    ltm_size: float = parameter(0.4, "The long-term memory's share of the rows, when room runs out.", gt=0, lt=1)
    scaling: Literal["auto", "range", "none"] = parameter(
        "auto", "Divide each number by its feature's range, or not, as in the paper; auto follows the more accurate."
    )

    def make_kernel(self, seed: Seed) -> ClassifierKernel:
        rows = Store(self.window_size, n_notes=HALVED + _most_windows(self.window_size, self.min_stm_size))
        search = Search(rows, self.n_neighbors, weighted=True, scaled=self.scaling != "none")
        return SAMKNNKernel(search, self.min_stm_size, self.ltm_size, self.scaling == "auto", seed)
