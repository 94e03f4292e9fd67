import numpy as np
import pandas as pd
import pytest

import haast
from haast.core.model_file import from_bytes, to_parts

every_model = pytest.mark.parametrize("name", ["KNN", "AdaptiveKNN", "SAMKNN"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def stored(model):
    """The numbers and the labels of the rows held, oldest first."""
    rows = model._engine.kernel.search.rows
    held = rows.weights > 0
    return rows.numbers.T[held], np.array(list(model._engine.schema.classes))[rows.labels[held]]


def shares(squares, labels, weights, k, weighted=True):
    nearest = np.lexsort((-np.arange(len(squares)), squares))[:k]
    votes = weights[nearest] / (np.sqrt(squares[nearest]) if weighted else 1)
    return np.bincount(labels[nearest], votes, minlength=3) / votes.sum()


def answer(model, x):
    found = model.predict_proba_one(x)
    return [found.get(label, 0) for label in range(3)]


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("scaling", ["range", "none"])
def test_knn_equals_a_direct_computation(weighted, scaling, random):
    numbers, colours = random.random((400, 3)) * [1, 5, 1000], random.choice(["red", "green", "blue", None], 400)
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    numbers[0::10], numbers[1::10] = [-1, -1, -1], [2, 6, 1001]  # Every window has the same ranges.
    labels, weights, spans = random.integers(3, size=400), random.uniform(0.5, 2, 400), np.array([3, 7, 1002])
    model = haast.KNN(n_neighbors=7, window_size=45, weighted=weighted, scaling=scaling)
    for i in range(400):
        x, window = dict(zip("abc", numbers[i], strict=True)) | {"colour": colours[i]}, slice(max(i - 45, 0), i)
        if i % 10 > 1:
            squares = np.where(np.isnan(numbers[window]), spans**2 / 6, (numbers[window] - numbers[i]) ** 2)
            squares = (squares / (spans**2 if scaling == "range" else 1))[:, ~np.isnan(numbers[i])].sum(axis=1)
            squares += (colours[window] != colours[i]) if colours[i] and colours[i] in colours[:i] else 0
            if squares.min() > 0:
                assert answer(model, x) == pytest.approx(shares(squares, labels[window], weights[window], 7, weighted))
        model.learn_one(x, int(labels[i]), weights[i])


def test_of_equally_near_rows_the_newer_vote():
    model = haast.KNN(n_neighbors=3)
    model.learn_many([[1.0]] * 23, ["old"] * 20 + ["new"] * 3)
    assert model.predict_proba_one([1.0]) == {"old": 0, "new": 1}


def test_an_outlier_stops_squeezing_its_feature_after_it_leaves(random):
    rows, model = random.random((300, 2)), haast.KNN(window_size=200)
    model.learn_one([1e12, 0.5], False)
    model.learn_many(rows, rows[:, 0] > 0.5)
    assert model.predict_many([[0.1, 0.5], [0.9, 0.5]]).tolist() == [False, True]


@every_model
def test_case_3_categories_need_no_encoder(name):
    model = haast.build(name)
    model.learn_many([{"colour": "red"}, {"colour": "red"}, {"colour": "blue"}], ["A", "A", "B"])
    assert model.predict_many([{"colour": "red"}, {"colour": "blue"}]).tolist() == ["A", "B"]


@every_model
def test_a_large_column_of_noise_does_not_drown_the_others(name, random):
    frame = pd.DataFrame({"noise": random.normal(0, 1e6, 3000), "level": random.normal(0, 1e-3, 3000)})
    frame["room"] = random.choice(["hall", "cellar"], 3000)
    labels = (frame["level"] > 0) ^ (frame["room"] == "hall")
    assert haast.prequential((frame, labels), name).results[0].metrics["accuracy"] > 0.9


def test_the_probabilistic_window_halves_with_age():
    model = haast.AdaptiveKNN(window_size=1000)
    model.learn_many(np.arange(12_000.0)[::-1, None], [0] * 12_000)
    ages = stored(model)[0][:, 0]
    expected = 1000 / np.log(2) * 0.5 ** np.arange(1, 4)
    assert np.histogram(ages, [0, 1000, 2000, 3000])[0] == pytest.approx(expected, rel=0.15)


def test_the_probabilistic_window_is_cut_when_the_error_rises(random):
    rows, model = random.random((2200, 1)), haast.AdaptiveKNN()
    model.learn_many(rows, (rows[:, 0] > 0.5) ^ (np.arange(2200) >= 2000))
    assert 100 < len(stored(model)[0]) < 300
    assert model.predict_many([[0.2], [0.8]]).tolist() == [True, False]


class NaiveSAM:
    """The paper's memories as lists, without compression. Each halving of the short one has its list of hits."""

    def __init__(self, numbers, labels, k, least):
        self.numbers, self.labels, self.k, self.least = numbers, labels, k, least
        self.short, self.long, self.hits, self.windows, self.rests_until = [], [], [], [[]], {}

    def squares(self, i, rows):
        return ((self.numbers[rows] - self.numbers[i]) ** 2).sum(axis=1)

    def shares(self, i, rows):
        return shares(self.squares(i, rows), self.labels[rows], np.ones(len(rows)), self.k)

    def hit(self, i, rows):
        return bool(rows) and self.shares(i, rows).argmax() == self.labels[i]

    def nearest(self, i, rows):
        return sorted(zip(self.squares(i, rows), rows, strict=True))[: self.k]

    def cleaned(self, rows, i):
        y, others = self.labels[i], [row for row in self.short if row != i]
        reach = max((square for square, row in self.nearest(i, others) if self.labels[row] == y), default=-1)
        wrong = {row for square, row in self.nearest(i, rows) if square <= reach and self.labels[row] != y}
        return [row for row in rows if row not in wrong]

    def memories(self):
        return self.short, self.long + self.short, self.long

    def predict(self, i):
        return self.shares(i, self.memories()[np.sum(self.hits[-len(self.short) :], axis=0).argmax()] or self.short)

    def learn(self, i):
        self.hits.append([self.hit(i, rows) for rows in self.memories()])
        self.long = self.cleaned(self.long, i)
        self.short.append(i)
        n, best, accuracies, windows = len(self.short), 0, [], []
        for halvings in range(max((n // self.least).bit_length(), 1)):
            rows, hits = self.short[-(n >> halvings) :], None
            if halvings < len(self.windows):
                hits = [*self.windows[halvings], self.hit(i, rows[:-1])][-len(rows) :]
            is_rested = i >= self.rests_until.get(halvings, 0)
            is_replayed = halvings and (hits is None or (is_rested and np.mean(hits) > accuracies[best]))
            if is_replayed:
                self.rests_until[halvings] = i + len(rows) // 4
                hits = [self.hit(row, rows[:place]) for place, row in enumerate(rows)]
            windows.append(hits)
            accuracies.append(np.mean(hits) if is_replayed or not halvings else 0)
            best = int(np.argmax(accuracies))
        self.windows = windows[best:]
        if best:
            self.rests_until.clear()
            passed, self.short = self.short[: -(n >> best)], self.short[-(n >> best) :]
            for row in self.short:
                passed = self.cleaned(passed, row)
            self.long += passed


def test_sam_equals_a_direct_computation(random):
    numbers = random.random((900, 2))
    labels = ((3 * numbers[:, 0]).astype(int) + np.arange(900) // 150 % 2 * (numbers[:, 1] > 0.3)) % 3
    model, naive = haast.SAMKNN(min_stm_size=15, scaling="none"), NaiveSAM(numbers, labels, k=5, least=15)
    for i in range(900):
        if i:
            assert answer(model, numbers[i]) == pytest.approx(naive.predict(i))
        model.learn_one(numbers[i], int(labels[i]))
        naive.learn(i)
    assert stored(model)[0].tolist() == numbers[naive.long + naive.short].tolist()
    assert 0 < len(naive.long) < 900 - len(naive.short)


def test_sam_compresses_old_rows_and_still_knows_them(random):
    labels, model = np.concatenate([np.arange(100) % 2, 2 + np.arange(400) % 2]), haast.SAMKNN(window_size=200)
    model.learn_many(random.normal(10.0 * labels)[:, None], labels)
    numbers, kept = stored(model)
    assert len(kept) < 200
    assert np.abs(numbers[:, 0] - 10 * kept).max() < 5
    assert 0 < np.count_nonzero(kept == 0) < 25
    assert set(kept) == {0, 1, 2, 3}


def test_sam_drops_the_scaling_when_raw_distances_do_better(random):
    rows = random.random((4000, 12)) * ([1000] + [1] * 11)
    report = haast.prequential((rows, rows[:, 0] // 100), ["SAMKNN", "SAMKNN(scaling=range)"])
    automatic, scaled = (result.metrics["accuracy"] for result in report.results)
    assert automatic > 0.9 > 0.6 > scaled


@pytest.mark.parametrize(
    "spec",
    [
        "KNN(window_size=1, scaling=none)",
        "KNN(window_size=30, n_neighbors=50, weighted=False)",
        "AdaptiveKNN(window_size=1)",
        "AdaptiveKNN(window_size=40, delta=0.5)",
        "SAMKNN(window_size=2, min_stm_size=1)",
        "SAMKNN(window_size=90, min_stm_size=4, ltm_size=0.9)",
        "SAMKNN(window_size=60, scaling=none, ltm_size=0.001)",
    ],
)
def test_small_windows_conform(spec):
    assert "saving_changes_nothing" in haast.check(haast.build(spec), n_rows=600)


@every_model
def test_a_file_whose_count_of_rows_is_wrong_is_refused(name):
    model = haast.build(name)
    model.learn_many([[1.0], [2.0]], [0, 1])
    model._engine.kernel.search.rows.n_rows = 5
    with pytest.raises(haast.ModelFileError):
        from_bytes(b"".join(to_parts(model)), "the model")
