import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import haast

trees = st.builds(
    haast.HoeffdingTree,
    grace_period=st.integers(1, 10**6),
    delta=st.floats(1e-300, 1),
    leaf_prediction=st.sampled_from(["mc", "nb", "nba"]),
    max_depth=st.none() | st.integers(0, 99),
    binary_split=st.booleans(),
)
models = st.recursive(
    trees, lambda base: st.builds(haast.OnlineBagging, base=base, seed=st.integers(-9, 9)), max_leaves=3
)


def settings_of(model):
    return {name: settings_of(v) if isinstance(v, haast.Classifier) else v for name, v in model.settings.items()}


@given(models)
def test_repr_is_a_spec_for_the_same_model(model):
    assert settings_of(haast.build(repr(model))) == settings_of(model) == settings_of(model.clone())


@given(st.lists(st.sampled_from([*"()[],=.-*'\\\0 \n1", "SEA", "OnlineBagging", "base", "seed", "1e999", "lambda:"])))
def test_any_text_builds_or_gets_a_parameter_error(tokens):
    with contextlib.suppress(haast.ParameterError):
        assert type(haast.build("".join(tokens))).__name__ in ("SEA", "OnlineBagging")


def test_a_spec_is_never_evaluated(tmp_path):
    for spec in (f"open({str(tmp_path / 'f')!r}, 'w')", f"SEA(seed=open({str(tmp_path / 'f')!r}, 'w').write(''))"):
        with pytest.raises(haast.ParameterError):
            haast.build(spec)
    assert not (tmp_path / "f").exists()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("HoefdingTree", "no model or generator called 'HoefdingTree'. Did you mean 'HoeffdingTree'?"),
        ("naivebayes", "Did you mean 'NaiveBayes'?"),
        ("OnlineBagging(base=NaiveBays)", "Did you mean 'NaiveBayes'?"),
        ("HoeffdingTree(grace=5)", "HoeffdingTree has no parameter 'grace'. Did you mean 'grace_period'?"),
        ("HoeffdingTree(grace_period=0)", "grace_period must be a whole number, at least 1; got 0."),
        ("HoeffdingTree(grace_period=True)", "must be a whole number"),
        ("HoeffdingTree(delta=2)", "delta must be a number, above 0 and at most 1; got 2."),
        ("HoeffdingTree(split_criterion=ginni)", "one of 'info_gain', 'gini'; got 'ginni'. Did you mean 'gini'?"),
        ("HoeffdingTree(tau=1, tau=2)", "tau"),
        ("OnlineBagging(base=SEA)", "base must be a classifier; got SEA()."),
        ("OnlineBagging(n_models=2+3)", "'2+3' is neither"),
        ("HoeffdingTree(tau=", "Cannot read the spec"),
        ("OnlineBagging(base=" * 30 + "NoChange" + ")" * 30, "nest at most 20 deep"),
        ("save", "no model or generator called 'save'"),
    ],
)
def test_a_bad_spec_gets_one_clear_message(spec, message):
    with pytest.raises(haast.ParameterError) as caught:
        haast.build(spec)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_values_are_taken_in_their_usual_forms():
    assert repr(haast.HoeffdingTree(grace_period=np.int64(50), tau=1)) == "HoeffdingTree(grace_period=50, tau=1.0)"
    for base in ("NaiveBayes", haast.NaiveBayes, haast.NaiveBayes()):
        assert repr(haast.OnlineBagging(base)) == "OnlineBagging(base=NaiveBayes())"


def test_parameters_are_fixed():
    model = haast.HoeffdingTree(tau=0.1)
    with pytest.raises(AttributeError, match=r"clone\(tau"):
        model.tau = 0.2
    assert repr(model.clone(delta=0.5)) == "HoeffdingTree(delta=0.5, tau=0.1)"
