import numpy as np
import pytest
from scipy import stats

import haast


class Recorder:
    def __init__(self):
        self.reset()

    def reset(self):
        self.seen = {}

    def learn(self, x, y, w):
        self.seen[int(x[0])] = w

    def predict(self, x, out):
        out[len(self.seen) % 2] = len(self.seen)


def test_members_get_independent_poisson_weights_and_equal_votes():
    model, n = haast.OnlineBagging(Recorder(), n_models=7), 5000
    model.learn_many(np.arange(n)[:, None], np.arange(n) % 2, 0.5)
    members = [member.learner.learner for member in model._engine.kernel.members]
    copies = np.array([[member.seen.get(i, 0) / 0.5 for i in range(n)] for member in members])
    expected = np.array([*stats.poisson.pmf(range(5), 1), stats.poisson.sf(4, 1)]) * copies.size
    assert stats.chisquare(np.bincount(np.minimum(copies, 5).astype(int).ravel()), expected).pvalue > 0.001
    assert np.abs(np.corrcoef(copies) - np.eye(7)).max() < 0.06
    assert model.predict_proba_one([0])[1] == pytest.approx(np.mean([len(member.seen) % 2 for member in members]))


def test_threads_never_change_the_answer(saved_bytes):
    stream, outcomes = haast.RandomRBF(n_classes=5).take(40_000).cache(), set()
    for threads in (1, 2, 5):
        models = [haast.OnlineBagging(n_models=7), haast.OnlineBagging(haast.NaiveBayes()), haast.HoeffdingTree()]
        results = haast.prequential(stream, models, threads=threads).results
        outcomes.add((*(result.metrics["kappa"] for result in results), *map(saved_bytes, models)))
    assert len(outcomes) == 1


def test_a_trained_base_gives_only_its_settings():
    base = haast.MajorityClass()
    base.learn_one({}, "old", 1000)
    model = haast.OnlineBagging(base)
    model.learn_many([{}] * 9, ["new"] * 9)
    assert (model.predict_proba_one({}), base.predict_proba_one({})) == ({"new": 1}, {"old": 1})
