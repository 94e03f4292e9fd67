from typing import Annotated

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from haast.core.fields import Axes, Floats
from haast.core.lanes import LANES, erf, exp, largest, load, log, store, total
from haast.core.native import native

Numbers = Annotated[Floats, Axes("n")]


def apply(which: int, values: Numbers, out: Numbers) -> None:
    for start in range(0, len(values), LANES):
        lanes = load(values, start)
        store(exp(lanes) if which == 0 else log(lanes) if which == 1 else erf(lanes), out, start)


def sum_and_maximum(values: Numbers, out: Numbers) -> None:
    out[0], out[1] = total(load(values)), largest(load(values, 0, -np.inf))


def both_ways(function, *arguments, size):
    compiled, interpreted = np.full(size + 1, 7.0), np.full(size + 1, 7.0)
    native(function)(*arguments, compiled[:size])
    with np.errstate(all="ignore"):
        function(*arguments, interpreted[:size])
    assert compiled.tobytes() == interpreted.tobytes()
    assert compiled[size] == 7, "it wrote past the end"
    return compiled[:size]


@pytest.mark.parametrize(
    ("which", "reference", "values", "tolerance"),
    [
        (0, np.exp, np.linspace(-707, 709, 5001), {"rtol": 1e-11}),
        (1, np.log, np.geomspace(1e-307, 1e308, 5001), {"rtol": 0, "atol": 1e-10}),
        (1, np.log, np.linspace(0.5, 2, 5001), {"rtol": 0, "atol": 1e-10}),
        (2, special.erf, np.linspace(-12, 12, 5001), {"rtol": 0, "atol": 3e-7}),
    ],
)
def test_functions_keep_their_stated_error(which, reference, values, tolerance):
    np.testing.assert_allclose(both_ways(apply, which, values, size=len(values)), reference(values), **tolerance)


def test_edges():
    assert both_ways(apply, 0, np.array([0, -709, -np.inf, np.nan]), size=4).tolist() == [1, 0, 0, 0]
    assert both_ways(apply, 1, np.array([1, 0, np.inf]), size=3) == pytest.approx([0, -709, 710], abs=0.3)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=LANES))
def test_reductions(values):
    found = both_ways(sum_and_maximum, np.array(values), size=2)
    assert found.tolist() == [pytest.approx(sum(values), abs=1e-8), max(values)]
