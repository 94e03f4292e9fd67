import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from haast.core import tables
from haast.core.errors import DataError, ParameterError
from haast.core.tables import blocks_of
from haast.streams.read import read

MOMENT = datetime(2024, 2, 29, 12, 30, 1, 250_001)
GIVEN = {
    "float": [1.5, float("inf"), None],
    "int": [3, None, -4],
    "decimal": [Decimal("0.30"), None, Decimal("1.10")],
    "text": ["a", None, "b"],
    "bool": [True, False, None],
    "naive": [MOMENT, None, None],
    "zoned": [None, MOMENT.replace(tzinfo=UTC), None],
    "date": [date(1970, 1, 2), None, date(1969, 12, 31)],
    "duration": [timedelta(milliseconds=1100), None, timedelta(0)],
    "null": [None, None, None],
}
SECONDS = MOMENT.replace(tzinfo=UTC).timestamp()
MEANT = GIVEN | {
    "float": [1.5, None, None],
    "int": [3.0, None, -4.0],
    "decimal": [0.3, None, 1.1],
    "naive": [SECONDS, None, None],
    "zoned": [None, SECONDS, None],
    "date": [86400.0, None, -86400.0],
    "duration": [1.1, None, 0.0],
}


def as_dicts(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def rows(*arguments):
    return [block.row(i) for block in blocks_of(*arguments) for i in range(len(block))]


MAKERS = {
    "dicts": as_dicts,
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": lambda columns: pd.DataFrame({name: pd.array(cells) for name, cells in columns.items()}),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "arrow in chunks": lambda columns: pa.concat_tables([pa.table(columns)[:1], pa.table(columns)[1:]]),
}


@pytest.mark.parametrize("block_cells", [1, tables.BLOCK_CELLS])
@pytest.mark.parametrize("maker", MAKERS)
def test_every_kind_of_table_means_the_same(maker, block_cells, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", block_cells)
    assert repr([x for x, _ in rows(MAKERS[maker](GIVEN))]) == repr(as_dicts(MEANT))


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([3, None, 1, 3], dtype="category"), [3, None, 1, 3]),
        (pl.Series(["b", None, "a", "b"], dtype=pl.Categorical), ["b", None, "a", "b"]),
        (pl.Series(["b", None], dtype=pl.Enum(["a", "b"])), ["b", None]),
        (pa.DictionaryArray.from_arrays([0, 1, 2, None], ["a", None, "a"]), ["a", None, "a", None]),
        (pa.chunked_array([pa.array([n]).dictionary_encode() for n in (5, 6)]), [5, 6]),
        (pa.array(["a", None], pa.string_view()), ["a", None]),
    ],
)
def test_dictionary_columns_are_categories(column, expected):
    make = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame}.get(type(column), pa.table)
    (block,) = blocks_of(make({"c": column}))
    assert repr([block.row(i)[0]["c"] for i in range(len(block))]) == repr(expected)
    assert len(set(block.columns.values[0])) == len(block.columns.values[0])


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("labels", [[2, 1, 2], ["b", None, "a"], [True, False, True], [0.5, float("nan"), 2.0]])
def test_labels_are_plain_values_by_position(labels, make, repeats):
    expected = [label if label == label else None for label in labels] * repeats
    assert repr([y for _, y in rows(np.zeros((3 * repeats, 1)), make(labels * repeats))]) == repr(expected)


def test_missing_labels_and_numpy_scalars():
    labels = [pd.NA, np.str_("a"), np.int8(3), np.float32("nan"), pd.NaT]
    assert repr([y for _, y in rows([[0]] * 5, labels)]) == "[None, 'a', 3, None, None]"
    assert rows([[0]]) == [({0: 0.0}, None)]


def test_arrays():
    numbers = np.arange(6.0).reshape(3, 2)
    (block,) = blocks_of(numbers)
    assert np.shares_memory(block.numbers, numbers)
    assert block.columns is next(blocks_of(numbers)).columns
    numbers[0, 0] = -np.inf
    assert rows(numbers)[0][0] == rows(np.asfortranarray(numbers, np.float32))[0][0] == {0: None, 1: 1.0}
    assert numbers[0, 0] == -np.inf
    assert rows(np.ma.masked_equal([[1, 2]], 2))[0][0] == {0: 1.0, 1: None}
    assert repr(rows(np.array([[True]])) + rows(np.array([["a"]]))) == "[({0: True}, None), ({0: 'a'}, None)]"
    assert rows(np.empty((0, 2)), []) == rows([]) == rows(pd.DataFrame({"a": pd.Series([], dtype=str)})) == []


def test_an_array_does_not_import_pyarrow():
    code = "import sys, numpy; from haast.streams.read import read; list(read((numpy.ones((2, 2)), [1, 2])))"
    subprocess.run([sys.executable, "-c", code + "; assert 'pyarrow' not in sys.modules"], check=True)


def test_dicts_may_have_different_keys():
    assert [x for x, _ in rows([{"a": 1}, {"b": "x"}])] == [{"a": 1.0, "b": None}, {"a": None, "b": "x"}]


def test_an_index_is_not_a_feature():
    frame = pd.DataFrame({"a": [1, 2]}, index=["p", "q"])
    assert rows(frame) == rows(pa.table(frame)) == [({"a": 1.0}, None), ({"a": 2.0}, None)]


@pytest.mark.parametrize("maker", ["dicts", "pandas", "polars"])
def test_blocks_are_bounded_and_carry_only_their_own_ids(maker, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", 1000)
    ids = [f"id{n}" for n in range(3000)]
    blocks = list(blocks_of(MAKERS[maker]({"id": ids})))
    assert max(len(block.columns.values[0]) for block in blocks) == 500
    assert [block.row(i)[0]["id"] for block in blocks for i in range(len(block))] == ids


def test_weights():
    for given, expected in [(None, [1, 1]), (2, [2, 2]), ([0, 3], [0, 3]), (pd.Series([1.5, 2]), [1.5, 2])]:
        assert next(blocks_of([[1], [2]], None, given)).weights.tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1], [2]], None, [1, -1]), "row 1 has -1"),
        (([[1], [2]], None, [None, 1]), "row 0 has nan"),
        (([[1]], None, 1e101), "A weight must be"),
        (([[1]], None, ["a"]), "w must hold numbers"),
        (([[1]], None, [1, 2]), "2 weights"),
        (([[1]], [1, 2]), "2 labels"),
        (([[1]], "a"), "y must be a list"),
        (([[1]], np.ones((1, 1))), r"shape \(1, 1\)"),
        (([[1]], [[1]]), "y holds lists"),
        ((np.ones(3),), r"shape \(3,\)"),
        (({"a": 1},), "got dict"),
        (([1, 2],), "row 0 is of type int"),
        (([[1], [1, 2]],), "Row 1 of X has 2 values"),
        ((pd.DataFrame({"a": [1, "x"]}),), "'a' mixes numbers"),
        ((pd.DataFrame({"a": [[1]]}),), "'a' holds values of type list"),
        ((pd.DataFrame({"a": [1j]}),), "'a' holds values of type complex"),
        ((pd.DataFrame({"a": pd.period_range("2020", periods=1)}),), "'a' holds values of type"),
        ((pl.DataFrame({"a": [{"b": 1}]}),), "'a' holds values of type struct"),
        ((pd.DataFrame([[1, 2]], columns=["a", "a"]),), "named 'a'"),
        ((pd.DataFrame({1.5: [1]}),), "got 1.5"),
    ],
)
def test_bad_input_is_refused_before_any_block(arguments, message):
    with pytest.raises(DataError, match=message):
        blocks_of(*arguments)


@pytest.mark.parametrize("maker", ["pandas", "polars", "arrow", "dicts"])
def test_read_takes_a_table_apart(maker):
    table = MAKERS[maker]({"y": ["a", "b"], "zip": [7, 8], "tags": [[1], [2]], "x": [1, 2]})
    stream = read(table, "y", drop="tags", categorical=["zip"])
    assert repr(list(stream)) == "[({'zip': 7, 'x': 1.0}, 'a'), ({'zip': 8, 'x': 2.0}, 'b')]"
    assert stream.n_rows == 2
    assert read(stream) is stream
    assert [y for _, y in read(table, drop=["tags"])] == [1, 2]
    with pytest.raises(ParameterError, match="Did you mean 'zip'"):
        read(table, "zap")
