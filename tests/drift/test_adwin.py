import math

import numpy as np
import pytest

import haast


class NaiveADWIN:
    """Keeps every value, in buckets that are lists, and tests each boundary directly."""

    def __init__(self, delta, clock):
        self.delta, self.clock, self.buckets, self.n_seen = delta, clock, [], 0

    def window(self):
        return np.concatenate(self.buckets)

    def update(self, value):
        self.buckets.append([value])
        size = 1
        while len(alike := [i for i, bucket in enumerate(self.buckets) if len(bucket) == size]) > 5:
            self.buckets[alike[0]] += self.buckets.pop(alike[1])
            size *= 2
        self.n_seen += 1
        has_cut = False
        while self.n_seen % self.clock == 0 and self.has_a_cut():
            del self.buckets[0]
            has_cut = True
        return has_cut

    def has_a_cut(self):
        window = self.window()
        for older in np.cumsum([len(bucket) for bucket in self.buckets]):
            newer = len(window) - older
            if min(older, newer) > 6:
                confidence = math.log(2 * math.log(len(window)) / self.delta)
                harmonic = 1 / (older - 4) + 1 / (newer - 4)
                bound = math.sqrt(2 * harmonic * window.var() * confidence)
                is_two_ended = 2 * window.var() > (window.max() - window.mean()) * (window.mean() - window.min())
                spread = np.ptp(window) if is_two_ended else min(np.ptp(window), 8 * window.std())
                bound += 2 / 3 * confidence * harmonic * spread
                if abs(window[:older].mean() - window[older:].mean()) > bound:
                    return True
        return False


@pytest.mark.parametrize("clock", [1, 7, 32])
def test_case_23_the_window_and_its_cuts_equal_a_direct_computation(clock):
    values = np.random.default_rng(0).normal(np.repeat([1000.0, 1003, 999], [500, 150, 150]))
    detector, reference, n_cuts = haast.ADWIN(clock=clock), NaiveADWIN(0.002, clock), 0
    for value in values:
        detector.update(value)
        assert detector.drift_detected == reference.update(value)
        n_cuts += detector.drift_detected
        window = reference.window()
        assert (detector.width, detector.estimation) == (len(window), pytest.approx(window.mean(), rel=1e-12))
        assert detector.variance == pytest.approx(window.var())
    assert n_cuts >= 2


@pytest.mark.parametrize("delta", [0.002, 0.05, 0.3])
@pytest.mark.parametrize("rate", [0.02, 0.5])
def test_false_alarms_are_at_most_delta_per_test(delta, rate):
    errors = np.random.default_rng(1).random(2_000_000) < rate
    assert len(haast.ADWIN(delta=delta).update_many(errors)) <= delta * len(errors) / 32


def test_a_change_above_twice_the_bound_is_caught():
    random, older, newer, delta = np.random.default_rng(2), 2048, 512, 0.002
    harmonic, confidence = 1 / older + 1 / newer, math.log(2 * math.log(older + newer) / delta)
    bound = math.sqrt(2 * harmonic * 0.25 * confidence) + 2 / 3 * confidence * harmonic
    rates = np.repeat([0.3, 0.3 + 2 * bound], [older, newer])
    alarms = [haast.ADWIN(delta=delta).update_many(random.random(len(rates)) < rates) for _ in range(1000)]
    assert np.mean([(found >= older).any() for found in alarms]) >= 1 - delta


def test_a_large_offset_costs_no_precision():
    detector = haast.ADWIN()
    detector.update_many(1e9 + np.array([1.0, 2.0, 3.0, 2.0] * 1000))
    assert (detector.estimation - 1e9, detector.variance) == (pytest.approx(2, abs=1e-4), pytest.approx(0.5, abs=1e-4))


def test_memory_grows_with_the_logarithm():
    detector = haast.ADWIN()
    detector.update_many(np.resize([0.0, 1.0], 10_000_000))
    assert (detector.width, detector.nbytes < 8000) == (10_000_000, True)
