import json

import numpy as np
import pandas as pd
import pytest

import haast


@pytest.fixture
def readings():
    random, late = np.random.default_rng(0), np.arange(6000) >= 3000
    return pd.DataFrame(
        {
            "steady": random.normal(1e6, 100, 6000),
            "room": np.where(random.random(6000) < np.where(late, 0.7, 0.2), "attic", "lab"),
            "shift": random.choice(list("abcdefghijkl"), 6000),
            "temp": random.normal(np.where(late, 0.023, 0.020), 0.001),
        }
    )


def test_it_names_the_features_that_moved_and_says_how(readings):
    detector = haast.FeatureDrift()
    assert all(3000 <= position < 3300 for position in detector.update_many(readings))
    found = {(change.feature, change.values): (change.before, change.after) for change in detector.changes}
    assert len(found) == len(detector.changes)
    assert found == {
        ("temp", ()): pytest.approx((0.020, 0.023), abs=0.002),
        ("room", ("attic",)): pytest.approx((0.2, 0.7), abs=0.2),
        ("room", ("lab",)): pytest.approx((0.8, 0.3), abs=0.2),
    }


def test_drift_detected_is_about_the_last_row(readings):
    detector, flagged = haast.FeatureDrift(), []
    for i, row in enumerate(readings.to_dict("records")):
        detector.update(row)
        flagged += [i] * detector.drift_detected
    assert flagged == haast.FeatureDrift().update_many(readings).tolist() != []


def test_a_thousand_columns_raise_no_more_false_alarms_than_one():
    noise = np.random.default_rng(0).normal(size=(6400, 1000))
    alone = sum(len(haast.ADWIN(delta=0.5).update_many(column)) for column in noise.T)
    together = haast.FeatureDrift(delta=0.5).update_many(noise)
    assert len(together) <= 2 < 50 < alone


def test_the_command_watches_every_column_the_last_included(readings, python, tmp_path):
    readings.to_csv(tmp_path / "log.csv", index=False)
    text = python("-m", "haast", "detect", tmp_path / "log.csv").stdout
    assert "the mean of 'temp' rose from 0.02" in text
    assert "the share of 'lab' in 'room' fell from" in text
    assert text.endswith("3 changes in 6,000 rows.\n")
    found = json.loads(python("-m", "haast", "detect", tmp_path / "log.csv", "--drop", "room", "--json").stdout)
    assert (found["rows"], [change["feature"] for change in found["changes"]]) == (6000, ["temp"])
    assert python("-m", "haast", "detect", "SEA", "--limit", 9000).stdout == "0 changes in 9,000 rows.\n"


def test_a_source_may_have_no_target(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,x\n")
    (tmp_path / "a.arff").write_text("@attribute a numeric\n@attribute b {x}\n@data\n1,x\n")
    for source in (tmp_path / "a.csv", tmp_path / "a.arff", pd.DataFrame({"a": [1], "b": ["x"]})):
        assert list(haast.read(source, target=False)) == [({"a": 1, "b": "x"}, None)]
