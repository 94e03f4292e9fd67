import math

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

import haast

both = pytest.mark.parametrize("cls", [haast.Perceptron, haast.LogisticRegression])
N_CATEGORIES = 4


@pytest.fixture
def random():
    return np.random.default_rng(0)


def standardised(earlier, row):
    values = []
    for column, value in zip(earlier.T, row, strict=True):
        column = column[~np.isnan(column)]
        values.append(0 if math.isnan(value) or len(column) < 2 else (value - column.mean()) / column.std())
    return np.clip(values, -10, 10)


def naive_shares(model, numbers, categories, labels, weights):
    """The rule in the docs, one row at a time."""
    is_softmax, l2 = isinstance(model, haast.LogisticRegression), model.settings.get("l2", 0)
    coefficients = {}

    def outputs(z):
        scores = np.array([of_class @ z for of_class in coefficients.values()])
        return np.exp(scores) / np.exp(scores).sum() if is_softmax else 1 / (1 + np.exp(-scores))

    for i, (y, w) in enumerate(zip(labels, weights, strict=True)):
        z = np.concatenate([standardised(numbers[:i], numbers[i]), np.arange(N_CATEGORIES) == categories[i], [1]])
        yield dict(zip(coefficients, outputs(z) / outputs(z).sum(), strict=True))
        coefficients.setdefault(y, np.zeros(len(z)))
        rate = model.learning_rate * w
        step = rate / (1 + rate * (0.5 if is_softmax else 0.078) * (z @ z))
        for (label, of_class), p in zip(coefficients.items(), outputs(z), strict=True):
            of_class += step * ((label == y) - p) * (1 if is_softmax else p * (1 - p)) * z
            of_class[:-1] /= 1 + step * l2


@pytest.mark.parametrize("n_classes", [2, 11])
@pytest.mark.parametrize(
    "spec", ["Perceptron", "LogisticRegression", "LogisticRegression(l2=0.01)", "LogisticRegression(l2=30)"]
)
def test_follows_a_naive_reference(spec, n_classes, random):
    labels = random.integers(n_classes, size=300)
    numbers = (random.normal(size=(300, 10)) + labels[:, None] % 3 + 50) * np.logspace(-4, 5, 10)
    numbers[:2] = np.outer([48, 54], np.logspace(-4, 5, 10))  # Far apart, so that no later value counts as wild.
    numbers[2:][random.random((298, 10)) < 0.1] = math.nan
    categories = np.where(random.random(300) < 0.1, -1, labels % N_CATEGORIES)
    weights, model = random.choice([0.5, 1, 6], 300), haast.build(spec)
    for i, expected in enumerate(naive_shares(model, numbers, categories, labels.tolist(), weights)):
        x = {f"x{j}": value for j, value in enumerate(numbers[i].tolist())}
        x["room"] = f"room {categories[i]}" if categories[i] >= 0 else None
        assert model.predict_proba_one(x) == pytest.approx(expected, abs=1e-7)
        model.learn_one(x, int(labels[i]), float(weights[i]))


@pytest.mark.parametrize("l2", [0.0, 0.1])
@pytest.mark.filterwarnings("ignore:.C. was deprecated:FutureWarning")  # Its successor is not in every release.
def test_logistic_regression_approaches_the_batch_solution(l2, random):
    labels = np.concatenate([[0, 1, 2], random.choice(3, 60_000, p=[0.5, 0.3, 0.2])])
    rows = (random.normal(size=(len(labels), 3)) + np.eye(3)[labels] + 7) * [1e-3, 1, 1e4]
    scaled = StandardScaler().fit_transform(rows)
    batch = linear_model.LogisticRegression(C=1 / (max(l2, 1e-9) * len(rows))).fit(scaled, labels)
    model = haast.LogisticRegression(learning_rate=0.001, l2=l2)
    model.learn_many(rows, labels)
    assert np.abs(model.predict_proba_many(rows) - batch.predict_proba(scaled)).mean() < 0.015


@both
def test_case_3_categories_need_no_encoder(cls):
    model = cls()
    model.learn_many([{"colour": "red"}, {"colour": "blue"}] * 10, ["A", "B"] * 10)
    assert [model.predict_one({"colour": colour}) for colour in ("red", "blue")] == ["A", "B"]


@both
def test_units_and_offsets_do_not_matter(cls, random):
    rows = random.normal(size=(500, 3))
    plain, shifted = cls(), cls()
    plain.learn_many(rows, rows[:, 0] > rows[:, 1])
    shifted.learn_many(in_other_units := (rows + 1000) * [1e-9, 1, 1e12], rows[:, 0] > rows[:, 1])
    assert shifted.predict_proba_many(in_other_units) == pytest.approx(plain.predict_proba_many(rows), abs=1e-8)


@both
@pytest.mark.parametrize("weight", [1, 6, 1e100])
def test_a_thousand_features_at_any_weight(cls, weight, random):
    labels = np.arange(220) % 2
    rows, model = random.normal(100.0 * labels[:, None], 100, (220, 1000)), cls()
    model.learn_many(rows[:200], labels[:200], weight)
    assert model.predict_proba_many(rows[200:])[np.arange(20), labels[200:]].min() > 0.9


@both
@pytest.mark.parametrize(("value", "weight"), [(math.nan, 1), (1.7e308, 1), (0.0, 1e100)])
def test_one_wild_row_does_no_lasting_harm(cls, value, weight, random):
    rows, weights = random.normal(size=(6000, 2)), np.ones(6000)
    labels = rows[:, 0] > rows[:, 1]
    rows[1000, 0], weights[1000] = value, weight
    model = cls()
    model.learn_many(rows[:5000], labels[:5000], weights[:5000])
    assert (model.predict_many(rows[5000:]) == labels[5000:]).mean() > 0.95


@both
def test_follows_an_inverted_concept(cls, random):
    rows, model = random.normal(size=(11_000, 2)), cls()
    model.learn_many(rows[:5000], rows[:5000, 0] > 0)
    model.learn_many(rows[5000:10_000], rows[5000:10_000, 0] < 0)
    assert (model.predict_many(rows[10_000:]) == (rows[10_000:, 0] < 0)).mean() > 0.95


@pytest.mark.parametrize(
    "spec", ["Perceptron(learning_rate=1e6)", "LogisticRegression(learning_rate=1e6)", "LogisticRegression(l2=0.01)"]
)
def test_other_settings_conform(spec):
    assert "survives_extreme_values" in haast.check(haast.build(spec), n_rows=600)
