import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import haast


def table(stream, n):
    rows = list(stream.take(n))
    return pd.DataFrame([x for x, _ in rows]), np.array([y for _, y in rows])


@pytest.mark.parametrize(("function", "threshold"), [(1, 8), (2, 9), (3, 7), (4, 9.5)])
def test_sea_flips_the_stated_share_of_labels(function, threshold):
    x, y = table(haast.SEA(function=function, noise=0.2), 10_000)
    assert ((x.x1 + x.x2 > threshold) != y).mean() == pytest.approx(0.2, abs=0.015)
    assert stats.kstest(x.x3, "uniform", (0, 10)).pvalue > 0.001


def test_sea_can_balance_its_classes():
    assert table(haast.SEA(noise=0, balance_classes=True), 100)[1].tolist() == [0, 1] * 50


def test_led_reaches_breimans_bayes_rate():
    x, y = table(haast.LED(noise=0, irrelevant_features=False), 500)
    assert x.groupby(y).first().sum(axis=1).tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6]
    report = haast.prequential(haast.LED(), haast.NaiveBayes(), limit=200_000)
    assert report.results[0].metrics["accuracy"] == pytest.approx(0.74, abs=0.005)


def test_waveform_reaches_breimans_bayes_rate():
    x, y = table(haast.Waveform(irrelevant_features=True), 20_000)
    assert LogisticRegression(max_iter=500).fit(x, y).score(x, y) == pytest.approx(0.865, abs=0.012)
    assert stats.kstest(x.x40, "norm").pvalue > 0.001


def test_one_centroid_gives_a_round_cloud_with_a_normal_radius():
    x, _ = table(haast.RandomRBF(n_centroids=1, n_features=3), 20_000)
    radius = np.linalg.norm(x - x.median(), axis=1)
    assert stats.kstest(radius / np.sqrt(np.mean(radius**2)), "halfnorm").pvalue > 0.001
    assert x.std().max() / x.std().min() < 1.05


def test_a_random_tree_is_a_tree_and_its_seeds_have_separate_jobs():
    options = {"n_cat_features": 0, "max_tree_depth": 4}
    fitted = DecisionTreeClassifier(random_state=0).fit(*table(haast.RandomTree(**options), 8000))
    assert fitted.score(*table(haast.RandomTree(seed=2, **options), 2000)) > 0.99
    assert fitted.score(*table(haast.RandomTree(seed_tree=2, **options), 2000)) < 0.9


def test_what_cannot_fit_is_refused():
    with pytest.raises(haast.ParameterError, match="never ends"):
        haast.SEA().cache()
    with pytest.raises(haast.ParameterError, match="lower max_tree_depth"):
        next(iter(haast.RandomTree(n_cat_features=99, n_categories_per_feature=99)))
