from typing import Annotated

import numpy as np
import pytest
from scipy import stats

from haast.core.fields import Axes, Floats
from haast.core.native import native
from haast.core.random import Poisson, Random

Numbers = Annotated[Floats, Axes("n")]


def normals(random: Random, out: Numbers) -> None:
    for i in range(len(out)):
        out[i] = random.normal()


def counts(poisson: Poisson, out: Numbers) -> None:
    for i in range(len(out)):
        out[i] = poisson.draw()


def test_uniform_draws_are_uniform_and_unrelated():
    first, second = Random((1,)).uniforms(200_000), Random((1, 0)).uniforms(200_000)
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.01


def test_normal_draws_are_normal_far_into_the_tails():
    native(normals)(Random((2,)), draws := np.empty(2_000_000))
    edges = np.array([-np.inf, -4, -3.66, *np.linspace(-3, 3, 61), 3.66, 4, np.inf])
    assert stats.chisquare(np.histogram(draws, edges)[0], np.diff(stats.norm.cdf(edges)) * len(draws)).pvalue > 0.001


@pytest.mark.parametrize("rate", [1, 6])
def test_poisson_draws_follow_their_law(rate):
    native(counts)(Poisson(rate, (3,)), draws := np.empty(300_000))
    top = 2 * rate + 4
    expected = [*stats.poisson.pmf(range(top), rate), stats.poisson.sf(top - 1, rate)]
    found = np.bincount(np.minimum(draws, top).astype(int))
    assert stats.chisquare(found, np.array(expected) * len(draws)).pvalue > 0.001


def test_interpreted_draws_are_the_same():
    native(normals)(Random((4,)), compiled := np.empty(20_000))
    normals(Random((4,)), interpreted := np.empty(20_000))
    assert compiled.tobytes() == interpreted.tobytes()
