import collections
import datetime
import decimal
import math
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import haast
from haast.core import schema
from haast.core.model_file import to_parts

numbers = st.none() | st.integers(-3, 3) | st.sampled_from([0.5, -2.25, math.nan, math.inf, 2**70, np.float32(1.5)])
words = st.none() | st.sampled_from(["a", "b", "c", ""])
features = st.fixed_dictionaries({}, optional={"n": numbers, "m": numbers, "c": words, "b": st.none() | st.booleans()})
examples = st.tuples(features, st.none() | st.sampled_from(["x", "y", "z"]), st.sampled_from([0, 0.5, 1, 4]))


def state(model):
    return b"".join(to_parts(model))


@given(st.lists(examples, min_size=1, max_size=40), st.lists(st.integers(1, 9), min_size=40, max_size=40))
def test_any_mix_of_rows_and_blocks_gives_one_model(rows, sizes):
    rows = [({name: x.get(name) for name in "nmcb"}, y, w) for x, y, w in rows]
    by_row, mixed = (haast.HoeffdingTree(grace_period=3, tau=9) for _ in range(2))
    for x, y, w in rows:
        by_row.learn_one({name: value for name, value in x.items() if value is not None}, y, w)
    for size in sizes:
        part, rows = rows[:size], rows[size:]
        if size % 3 and part:
            features, labels, weights = zip(*part, strict=True)
            mixed.learn_many(pd.DataFrame(features, dtype=object), labels, weights)
        else:
            for x, y, w in part:
                mixed.learn_one(x, y, w)
    assert state(mixed) == state(by_row)


def test_every_kind_of_table_gives_one_model():
    rows = list(haast.RandomTree().take(1500))
    frame, labels = pd.DataFrame([x for x, _ in rows]), [y for _, y in rows]
    by_row = haast.HoeffdingTree(tau=0.3)
    for x, y in rows:
        by_row.learn_one(x, y)
    for table in (frame, frame.astype({"c1": "category"}), pa.Table.from_pandas(frame), pl.from_pandas(frame)):
        model = by_row.clone()
        model.learn_many(table, np.array(labels))
        assert state(model) == state(by_row)
    assert by_row.n_nodes > 1
    expected = [by_row.predict_one(x) for x, _ in rows]
    assert by_row.predict_many(frame[frame.columns[::-1]].assign(extra=1.0)).tolist() == expected


def test_answers_for_pandas_keep_the_index_and_name_the_classes():
    frame, model = pd.DataFrame({"t": [9.0, 1, 8, 2]}, index=list("wxyz")), haast.NaiveBayes()
    model.learn_many(frame, ["hot", "cold", "hot", "cold"])
    assert model.predict_many(frame).to_dict() == {"w": "hot", "x": "cold", "y": "hot", "z": "cold"}
    assert model.predict_proba_many(frame).round().loc["w"].to_dict() == {"cold": 0, "hot": 1}
    assert model.classes == ["cold", "hot"]
    assert model.predict_proba_many([{"t": 9.0}]).round().tolist() == [[0, 1]]
    assert model.predict_many(frame[:0]).tolist() == []


@pytest.mark.parametrize(
    "row",
    [
        [1.0, 2.0],
        np.array([1, 2]),
        {np.int64(0): np.float16(1), 1: decimal.Decimal(2)},
        {0: True, 1: datetime.datetime(1970, 1, 1, 0, 0, 2)},
        collections.OrderedDict({1: 2, 0: 1}),
        pd.Series([1.0, 2.0]),
        {0: 1, 1: 2, "gone": pd.NA, "huge": 10**400},
    ],
)
def test_rows_in_other_forms_mean_the_same(row):
    plain, other = haast.NaiveBayes(), haast.NaiveBayes()
    for model, x, y in ((plain, {0: 1.0, 1: 2.0}, 1), (other, row, np.int8(1))):
        model.learn_many([[0, 1], [3, 5], [2, 2]], [0, 0, 1])
        model.learn_one(x, y)
    assert state(other) == state(plain)
    assert other.predict_proba_one(row) == plain.predict_proba_one({0: 1.0, 1: 2.0})


def test_a_column_keeps_its_kind_in_both_interfaces():
    by_row, by_block = haast.NaiveBayes(), haast.NaiveBayes()
    later = pd.DataFrame({"id": [105, 7, None], "on": [True, False, True]})
    for model in (by_row, by_block):
        model.learn_one({"id": "A-3", "on": 0.0}, 0)
    for (_, x), y in zip(later.iterrows(), [1, 0, 1], strict=True):
        by_row.learn_one(x, y)
    by_block.learn_many(later, [1, 0, 1])
    assert state(by_block) == state(by_row)
    with pytest.raises(haast.DataError, match="'on' has held numbers so far, but now holds the text 'yes'"):
        by_block.predict_many(pd.DataFrame({"on": ["yes"]}))


@pytest.mark.parametrize(
    ("x", "y", "w", "message"),
    [
        ({"new": 1, "t": "warm"}, "b", 1, "'t' has held numbers so far, but now holds the text 'warm'"),
        ({"new": 1, "t": [1]}, "b", 1, "'t' holds values of type list"),
        ({("a", 1): 2}, "b", 1, "name must be text or a whole number"),
        ("text", "b", 1, "A row must be a dict"),
        ({"new": 1}, ["b"], 1, "y holds list"),
        ({"new": 1}, 0.25, 1, "looks like a measurement"),
        ({"t": 1}, "a", -1, "A weight must be"),
        ({"t": 1}, "a", math.nan, "A weight must be"),
        ({"t": 1}, "a", "1", "A weight must be"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(x, y, w, message):
    model = haast.NaiveBayes()
    model.learn_one({"t": 20.0}, "a")
    before = state(model)
    with pytest.raises(haast.DataError, match=message):
        model.learn_one(x, y, w)
    assert state(model) == before
    assert model.predict_one({"t": 20.0}) == "a"


def test_late_categories_count_from_their_second_sighting():
    model = haast.NaiveBayes()
    for _ in range(6):
        for sensor in range(300):
            model.learn_one({"sensor": f"s{sensor}"}, sensor % 3)
    assert [model.predict_one({"sensor": f"s{sensor}"}) for sensor in range(300)] == [0, 1, 2] * 100


def test_a_column_closes_at_the_same_row_in_both_interfaces(monkeypatch):
    monkeypatch.setattr(schema, "MAX_DISTINCT_VALUES", 100)
    rows = [{"id": str(i)} for i in np.random.default_rng(0).integers(150, size=600)]
    by_row, by_block = haast.NaiveBayes(), haast.NaiveBayes()
    for x in rows:
        by_row.learn_one(x, 0)
    by_block.learn_many(pd.DataFrame(rows), [0] * 600)
    assert state(by_row) == state(by_block)
    assert 64 < len(by_row._engine.schema.categories) <= 100


def test_limits_are_refusals(monkeypatch):
    monkeypatch.setattr(schema, "MAX_FEATURES", 50)
    with pytest.raises(haast.DataError, match="past the limit of 10,000 classes"):
        haast.NoChange().learn_many(np.zeros((10_001, 1)), np.arange(10_001))
    model = haast.NaiveBayes()
    with pytest.raises(haast.DataError, match="past the limit of 50 features"):
        model.learn_one(list(range(51)), "a")
    model.learn_one(list(range(50)), "a")
    assert model.predict_one(list(range(50))) == "a"


def test_a_second_thread_is_refused_not_raced():
    inside, release = threading.Event(), threading.Event()

    class Waits:
        def reset(self): ...
        def predict(self, x, out): ...
        def learn(self, x, y, w):
            inside.set()
            release.wait()

    model = haast.wrap(Waits())
    (learner := threading.Thread(target=model.learn_many, args=([[1.0]], ["a"]))).start()
    try:
        assert inside.wait(100)
        with pytest.raises(haast.HaastError, match="in use by another thread"):
            model.predict_one([1.0])
    finally:
        release.set()
        learner.join()
    assert model.predict_one([1.0]) is None


def test_a_list_of_dicts_is_its_rows_whatever_the_order_of_their_keys():
    rows = [{"c": 0.0, "a": None}, {"b": 0.0, "a": 0.0, "t": "u"}, {"s": "p", "t": "v"}]
    by_row, at_once = haast.NaiveBayes(), haast.NaiveBayes()
    for x, y in zip(rows, "xyx", strict=True):
        by_row.learn_one(x, y, 2)
    at_once.learn_many(rows, list("xyx"), 2)
    assert state(at_once) == state(by_row)
    with pytest.raises(haast.DataError, match="Row 1: The feature 'a' has held numbers"):
        at_once.predict_many([{}, {"a": "text"}])


def test_long_whole_numbers_stay_apart_as_categories_and_labels():
    ids, labels, model = [2**60 + 1, 2**60 + 2], [2**63 + 5, 2**63 + 6], haast.NaiveBayes()
    model.learn_many(pd.DataFrame({"id": pd.Categorical(ids)}), ["a", "b"])
    for _ in range(9):
        for one, label in zip(ids, labels, strict=True):
            model.learn_one({"id": one}, label)
    assert [model.predict_one({"id": np.uint64(one)}) for one in ids] == labels
    assert [model.predict_one({"id": one}) for one in ids] == labels
    with pytest.raises(haast.DataError, match="too long to pass as numbers"):
        model.predict_many(pd.DataFrame({"id": ids}))


def test_an_array_after_a_frame_is_refused_not_ignored():
    frame, model = pd.DataFrame({"temp": [1.0, 9.0]}), haast.NaiveBayes()
    model.learn_many(frame, [0, 1])
    for predict, rows in ((model.predict_many, frame.to_numpy()), (model.predict_one, [1.0])):
        with pytest.raises(haast.DataError, match=r"knows none of these features \(0, ...\). It has learned 'temp'"):
            predict(rows)


def test_predicting_changes_nothing_when_weights_dwarf_the_grace_period():
    model = haast.HoeffdingTree()
    for i in range(6):
        model.learn_one({"a": i % 3}, i % 2, 1e20)
        before = state(model)
        model.predict_one({"a": 1})
        model.predict_many(pd.DataFrame({"a": [0, 1, 2]}))
        assert state(model) == before
