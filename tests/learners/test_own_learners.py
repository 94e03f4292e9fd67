"""Users' classes, plain and compiled."""

import copy
import math
import pickle
from typing import Annotated

import numpy as np
import pytest

import haast


class PlainNearestMean:
    def __init__(self):
        self.reset()

    def reset(self):
        self.sums, self.weights = {}, {}

    def learn(self, x, y, w):
        self.sums[y] = self.sums.get(y, 0.0) + w * x[0]
        self.weights[y] = self.weights.get(y, 0.0) + w

    def predict(self, x, out):
        for y, weight in self.weights.items():
            out[y] = closeness(x[0], self.sums[y] / weight)


def closeness(a, b):
    return 1 / (1 + abs(a - b))


@haast.compiled
class NearestMean:
    sums: haast.PerClass
    weights: haast.PerClass

    def reset(self):
        self.sums[:] = 0
        self.weights[:] = 0

    def learn(self, x, y, w):
        self.sums[y] += w * x[0]
        self.weights[y] += w

    def predict(self, x, out):
        for y in range(len(out)):
            if self.weights[y] > 0:
                out[y] = closeness(x[0], self.sums[y] / self.weights[y])


@haast.compiled
class RecentLabels:
    """Grows an axis of its own, counts from the end, and makes temporary arrays."""

    labels: Annotated[haast.Ints, haast.Axes("kept"), haast.Index("class")]
    size: Annotated[int, haast.Count("kept")]
    most: int = 50

    def reset(self):
        self.size = 0

    def learn(self, x, y, w):
        if self.size == len(self.labels) and self.size < self.most:
            haast.grow(self, "kept", min(2 * self.size + 1, self.most))
        if self.size < len(self.labels):
            self.size += 1
        else:
            self.labels[:-1] = self.labels[1:].copy()
        self.labels[: self.size][-1] = y

    def predict(self, x, out):
        for label in self.labels[: self.size]:
            out += np.arange(len(out)) == label


STREAM = haast.RandomRBF(n_classes=12, n_features=2).take(3000)


@pytest.mark.parametrize(
    "surround", [lambda learner: learner, lambda learner: haast.OnlineBagging(learner, n_models=3)]
)
def test_plain_and_compiled_agree_and_the_report_says_which_is_which(surround):
    report = haast.prequential(STREAM, [surround(PlainNearestMean()), surround(NearestMean())], threads=2)
    plain, compiled = report.results
    assert plain.metrics["kappa"] == compiled.metrics["kappa"] > 0.02
    assert [note for note in report.notes if "interpreted" in note] == [
        f"{plain.model} ran interpreted; mark its class @haast.compiled for full speed."
    ]


def test_the_learner_itself_is_trained_and_keeps_its_schema():
    learner = PlainNearestMean()
    haast.prequential(([[0.0], [9.0]], ["low", "high"]), learner)
    haast.prequential(([[9.0]], ["high"]), learner)
    assert (learner.weights, haast.wrap(learner).predict_one([8.0])) == ({0: 1, 1: 2}, "high")


def test_a_compiled_learner_conforms_alone_and_in_an_ensemble():
    for model in (RecentLabels(), haast.OnlineBagging(RecentLabels(), n_models=2)):
        assert "saving_changes_nothing" in haast.check(model, n_rows=400)


def test_saving(tmp_path):
    haast.prequential(STREAM, learner := NearestMean())
    haast.save(learner, tmp_path / "m")
    assert haast.load(tmp_path / "m").learner.sums.tolist() == learner.sums.tolist()
    with pytest.raises(haast.ModelFileError, match="PlainNearestMean is a plain Python class"):
        haast.save(haast.OnlineBagging(PlainNearestMean()), tmp_path / "plain")
    assert not (tmp_path / "plain").exists()


def test_loading_names_a_class_that_is_not_defined(tmp_path, python):
    haast.save(NearestMean(), tmp_path / "m")
    done = python("-c", f"import haast; haast.load({str(tmp_path / 'm')!r})", check=False)
    assert "it holds a NearestMean; import or define that class first" in done.stderr


def test_errors_pass_through_compiled_code_and_leave_the_model_usable():
    class Fussy(PlainNearestMean):
        def learn(self, x, y, w):
            if x[0] < 0:
                raise KeyError("negative")
            super().learn(x, y, w)

    @haast.compiled
    class CompiledFussy(NearestMean):
        def learn(self, x, y, w):
            if x[0] < 0:
                raise KeyError("negative")
            self.weights[y] += w

    for model in (haast.wrap(Fussy()), haast.wrap(CompiledFussy()), haast.OnlineBagging(Fussy())):
        model.learn_many([[1.0]] * 5, ["a"] * 5)
        with pytest.raises(KeyError, match="negative"):
            model.learn_one({0: -1.0}, "a")
        with pytest.raises(KeyError, match="negative"):
            model.learn_many([[-1.0]], ["a"])
        assert model.predict_one({0: 1.0}) == "a"


def test_votes_below_zero_are_an_error_not_a_silence():
    class Logarithms(PlainNearestMean):
        def predict(self, x, out):
            out[0] = math.log(0.5)

    with pytest.raises(ValueError, match="finite and at least 0"):
        haast.prequential(STREAM, Logarithms())


def recursive(n):
    return 1 if n == 0 else recursive(n - 1)


def uses_a_missing_field(self, x, y, w):
    self.total += w


def replaces_an_array(self, x, y, w):
    self.sums = self.weights


def writes_to_the_row(self, x, y, w):
    x[0] = 0


def opens_a_file(self, x, y, w):
    print(open("f"))  # noqa: PTH123, SIM115


def prints(self, x, y, w):
    print(y)


def truncates(self, x, y, w):
    self.count += w


def recurses(self, x, y, w):
    self.sums[y] = recursive(3)


@pytest.mark.parametrize(
    ("learn", "message"),
    [
        (uses_a_missing_field, r"test_own_learners.py:\d+\): Broken.total is neither an annotated field nor a method"),
        (replaces_an_array, "Broken.sums cannot be replaced"),
        (writes_to_the_row, "writes_to_the_row cannot be compiled"),
        (opens_a_file, "'open'"),
        (recurses, "cannot recurse"),
        (prints, "it prints or uses Python objects"),
        (truncates, "Broken.count is an int, but is given a float"),
    ],
)
def test_what_a_kernel_may_not_do_takes_one_line_to_say(learn, message):
    broken = haast.compiled(type("Broken", (NearestMean,), {"learn": learn, "__annotations__": {"count": int}}))
    with pytest.raises(haast.KernelError, match=message) as caught:
        haast.wrap(broken()).learn_one([1.0], "a")
    assert "\n" not in str(caught.value)


def test_fields_are_checked():
    with pytest.raises(haast.KernelError, match=r"Bad\.seen must be annotated as"):
        haast.compiled(type("Bad", (), {"__annotations__": {"seen": dict}}))
    learner = NearestMean()
    with pytest.raises(haast.KernelError, match=r"NearestMean\.sums needs a float64 array"):
        learner.sums = np.zeros((2, 2))
    learner.forgotten = 1
    with pytest.raises(haast.KernelError, match=r"NearestMean\.forgotten is set but not annotated"):
        haast.prequential(STREAM, learner)


@haast.compiled
class Biased:
    """Sets itself up in `reset`, and has a part."""

    inner: NearestMean
    prior: haast.PerClass

    def __init__(self):
        self.inner = NearestMean()

    def reset(self):
        self.prior[:] = 0
        self.prior[1] = 100

    def learn(self, x, y, w):
        self.inner.learn(x, y, w)

    def predict(self, x, out):
        out[:] = self.prior


def test_reset_comes_before_the_first_row_everywhere():
    for model in (haast.wrap(Biased()), haast.OnlineBagging(Biased())):
        model.learn_many([[0.0]] * 20, ["a", "b"] * 10)
        assert model.predict_one([0.0]) == "b"


def test_a_trained_learner_copies_and_pickles_with_its_schema():
    haast.prequential(([[0.0], [1.0]], ["a", "b"]), learner := Biased())
    for twin in (copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))):
        assert (haast.wrap(twin).predict_one([0.0]), twin.inner.sums.tolist()) == ("b", [0, 1])
        assert haast.wrap(twin).learner is twin


def test_an_index_out_of_bounds_is_an_error_not_a_crash():
    with pytest.raises(IndexError):
        haast.prequential(haast.LED(), NearestMean(), limit=10)


def test_common_slips_are_named():
    class Returns(PlainNearestMean):
        def predict(self, x, out):
            return [1.0, 0.0]

    class Undecorated(NearestMean):
        pass

    assert "never gave a prediction" in str(haast.prequential(STREAM, Returns(), limit=50))
    with pytest.raises(haast.ParameterError, match=r"needs @haast\.compiled too"):
        haast.wrap(Undecorated())


def test_a_namesake_in_another_module_is_never_loaded_in_its_place(tmp_path):
    haast.save(NearestMean(), tmp_path / "m")
    haast.compiled(type("NearestMean", (NearestMean,), {"__module__": "elsewhere"}))
    assert type(haast.load(tmp_path / "m").learner) is NearestMean
