import math
import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy import stats

import haast


def impurity(weights, criterion):
    whole = sum(weights)
    shares = [weight / whole for weight in weights if weight > 0]
    return 1 - sum(p * p for p in shares) if criterion == "gini" else -sum(p * math.log2(p) for p in shares)


class NaiveTree:
    """VFDT with majority leaves, which keeps its rows and works everything out again at each attempt."""

    def __init__(self, options, classes=None):
        self.options, self.classes = options, Counter(classes or {})
        self.rows, self.test, self.children, self.due = [], None, {}, options["grace_period"]

    def learn(self, x, y, w):
        if self.test:
            key = self.default if x[self.feature] is None else self.test(x[self.feature])
            return self.children.setdefault(key, NaiveTree(self.options)).learn(x, y, w)
        self.classes[y] += w
        self.rows.append((x, y, w))
        seen = sum(w for *_, w in self.rows)
        if seen >= self.due:
            self.due = seen + self.options["grace_period"]
            self.attempt(seen)
        return None

    def attempt(self, seen):
        ranked = [max(self.splits(name, seen), key=lambda s: s[0], default=(0,)) for name in self.rows[0][0]]
        best, second = sorted([*ranked, (0,)], key=lambda split: -split[0])[:2]
        spread = 1 if self.options["split_criterion"] == "gini" else math.log2(max(len(+self.classes), 2))
        bound = math.sqrt(spread**2 * math.log(1 / self.options["delta"]) / (2 * self.classes.total()))
        if best[0] > 1e-9 and (best[0] - second[0] > bound or bound < self.options["tau"]):
            _, self.feature, self.test, branches = best
            self.children = {key: NaiveTree(self.options, classes) for key, classes in branches.items()}
            self.default = max(branches, key=lambda key: branches[key].total())

    def splits(self, name, seen):
        known = [(x[name], y, w) for x, y, w in self.rows if x[name] is not None]
        for test, branches in self.categorical(known) if name.startswith("c") else self.numeric(known):
            if sum(classes.total() > 0.01 * seen for classes in branches.values()) >= 2:
                parts = [sum(branches.values(), Counter()), *branches.values()]
                before, *after = (
                    part.total() * impurity(part.values(), self.options["split_criterion"]) for part in parts
                )
                yield (before - sum(after)) / seen, name, test, branches

    def categorical(self, known):
        values = dict.fromkeys(value for value, *_ in known)
        for test in [lambda v, one=one: v != one for one in values] if self.options["binary_split"] else [lambda v: v]:
            branches = defaultdict(Counter)
            for value, y, w in known:
                branches[test(value)][y] += w
            yield test, branches

    def numeric(self, known):
        for threshold in np.linspace(min(known)[0], max(known)[0], 12)[1:-1]:
            branches = {False: Counter(), True: Counter()}
            for c in {y for _, y, _ in known}:
                values, weights = np.array([(value, w) for value, y, w in known if y == c]).T
                if values.min() <= threshold < values.max():
                    mean = np.average(values, weights=weights)
                    variance = weights @ (values - mean) ** 2 / max(weights.sum() - 1, weights.sum() / 2)
                    share = stats.norm.cdf(threshold, mean, variance**0.5)
                else:
                    share = float(threshold >= values.max())
                branches[False][c], branches[True][c] = share * weights.sum(), (1 - share) * weights.sum()
            yield lambda v, threshold=threshold: v > threshold, branches

    def shares(self, x):
        if self.test:
            return self.children[self.default if x[self.feature] is None else self.test(x[self.feature])].shares(x)
        return [self.classes[c] / self.classes.total() for c in range(3)]

    def size(self):
        return 1 + sum(child.size() for child in self.children.values())


@pytest.mark.parametrize("criterion", ["info_gain", "gini"])
@pytest.mark.parametrize("binary", [False, True])
def test_it_grows_the_tree_that_a_naive_reference_grows(criterion, binary):
    options = {"grace_period": 150, "delta": 0.01, "tau": 0.1, "split_criterion": criterion, "binary_split": binary}
    model, reference = haast.HoeffdingTree(leaf_prediction="mc", **options), NaiveTree(options)
    random, rows = np.random.default_rng(0), []
    for x, y in haast.RandomTree(n_classes=3, n_num_features=3, n_cat_features=2, n_categories_per_feature=3).take(
        3000
    ):
        rows.append(x := {name: None if random.random() < 0.03 else value for name, value in x.items()})
        y, w = y if random.random() < 0.9 else int(random.integers(3)), random.uniform(0.5, 2)
        model.learn_one(x, y, w)
        reference.learn(x, y, w)
    assert model.n_nodes == reference.size() > 8
    np.testing.assert_allclose(model.predict_proba_many(rows), [reference.shares(x) for x in rows], atol=1e-4)


def test_a_tree_that_may_not_split_is_its_leaf():
    stream = haast.Waveform().take(3000)
    leaves = [haast.HoeffdingTree(max_depth=0, leaf_prediction=kind) for kind in ("nb", "mc", "nba")]
    late = haast.HoeffdingTree(max_depth=0, leaf_prediction="nb", nb_threshold=10**6)
    results = haast.prequential(stream, [*leaves, late, haast.NaiveBayes(), haast.MajorityClass()]).results
    nb, mc, adaptive, never_nb, bayes, majority = (result.metrics["accuracy"] for result in results)
    assert (nb, mc, never_nb) == (bayes, majority, majority)
    assert adaptive == pytest.approx(bayes, abs=0.005)


def test_adaptive_leaves_drop_naive_bayes_where_it_misleads():
    random = np.random.default_rng(0)
    labels = (random.random(4000) < 0.1).astype(int)
    rows = np.repeat(random.normal(0.5 * labels)[:, None], 30, axis=1)  # One weak feature, counted thirty times.
    leaves = [haast.HoeffdingTree(max_depth=0, leaf_prediction=kind) for kind in ("nb", "nba")]
    nb, adaptive = (result.metrics["accuracy"] for result in haast.prequential((rows, labels), leaves).results)
    assert nb < 0.75 < 0.89 < adaptive


def test_a_category_that_arrives_after_the_split_gets_a_branch():
    model = haast.HoeffdingTree()
    model.learn_many([{"room": "lab"}, {"room": "attic"}] * 200, ["ok", "hot"] * 200)
    for i in range(40):
        model.learn_one({"room": f"cellar {i}"}, "cold")
    assert (model.n_leaves, model.depth) == (42, 1)
    assert model.predict_many([{"room": "cellar 39"}, {"room": "attic"}, {}]).tolist() == ["cold", "hot", "ok"]


def test_the_printout_and_the_importances_use_the_real_names():
    random = np.random.default_rng(0)
    rows = [
        {"noise": random.random(), "room": random.choice(["lab", "attic"]), "temp": random.choice([10, 32])}
        for _ in range(2000)
    ]
    model = haast.HoeffdingTree(delta=0.1)
    model.learn_many(rows, ["hot" if x["temp"] > 20 and x["room"] == "attic" else "ok" for x in rows])
    conditions = [line.partition(":")[0] for line in model.to_text().splitlines()]
    pattern = r"room == 'attic',room == 'lab',temp <= ([123]\d),temp > \1"
    assert re.fullmatch(pattern, ",".join(sorted(c.strip("| ") for c in conditions)))
    assert sum(c.startswith("|   ") for c in conditions) == 2
    assert model.to_text(max_depth=1).count("...") == 1
    importances = model.feature_importances()
    assert (sum(importances.values()), list(importances)[-1], importances["noise"]) == (pytest.approx(1), "noise", 0)
    assert str(haast.HoeffdingTree()) == "HoeffdingTree()\nall rows"


def test_a_tight_budget_parks_the_leaves_that_make_the_fewest_mistakes():
    model = haast.HoeffdingTree(max_size=0.05, tau=0.1)
    haast.prequential(haast.RandomTree(), model, limit=200_000)
    kernel = model._engine.kernel
    leaves = [node for node in range(model.n_nodes) if kernel.nodes.is_leaf(node)]
    active, parked = (
        [kernel.leaves.classes.errors(n) for n in leaves if (kernel.slots.slot_of[n] >= 0) == has]
        for has in (True, False)
    )
    assert model.nbytes <= 0.05 * 2**20
    assert model.n_active_leaves == len(active) < len(parked)
    assert max(parked) <= 2 * min(active)


def test_the_budget_holds_when_features_and_classes_arrive_late():
    model, random = haast.HoeffdingTree(max_size=0.25, grace_period=10, tau=9), np.random.default_rng(0)
    model.learn_many(random.random((20_000, 2)), random.integers(2, size=20_000))
    n_nodes = model.n_nodes
    model.learn_many(random.random((2000, 20)), random.integers(60, size=2000))
    assert 1 < model.n_nodes < n_nodes
    assert model.nbytes <= 0.25 * 2**20
    assert model._engine.kernel.nodes.check_state()
    assert model._engine.kernel.slots.check_state()


def test_the_stump_changes_its_mind():
    model, random = haast.DecisionStump(), np.random.default_rng(0)
    rows = random.random((1000, 2))
    model.learn_many(rows, rows[:, 0] > 0.5)
    assert model.feature_importances() == {0: 1, 1: 0}
    rows = random.random((5000, 2))
    model.learn_many(rows, rows[:, 1] > 0.5)
    assert (model.feature_importances(), model.n_nodes) == ({1: 1, 0: 0}, 3)
