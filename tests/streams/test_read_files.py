"""Real files, compression, pipes, threads and limits."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.io import arff

from haast.core.errors import DataError, ParameterError
from haast.streams.files import text
from haast.streams.read import read

CSV = b"n,y\n" + b"".join(b"%d,%c\n" % (n, b"ab"[n % 2]) for n in range(30_000))
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
SHAPES = {
    "classification/elecNormNew.arff.gz": (45_312, 9),
    "classification/electricity6.arff.gz": (45_312, 7),
    "classification/covtype.csv.gz": (581_012, 55),
    "classification/poker-lsn.arff.gz": (829_201, 11),
    "classification/weather.csv": (18_159, 9),
    "classification/interchanging_rbf.csv.gz": (200_000, 3),
    "classification/insects_gradual_balanced.csv.gz": (24_150, 34),
    "classification/spam_data.arff.gz": (9_324, 500),
    "multilabel/Enron.arff": (1_702, 1054),
    "arff/weka/weather.nominal.arff": (14, 5),
    "arff/weka/iris.arff": (150, 5),
    "arff/weka/labor.arff": (57, 17),
    "arff/weka/vote.arff": (435, 17),
    "arff/weka/credit-g.arff": (1_000, 21),
    "arff/weka/soybean.arff": (683, 36),
    "arff/weka/ReutersCorn-test.arff": (604, 2),
    "arff/scipy/nodata.arff": (0, 5),
    "arff/scipy/quoted_nominal_spaces.arff": (6, 2),
    "arff/scipy/test7.arff": (6, 5),
    "arff/meka_FilterTest.arff": (21, 7),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def n_rows(stream):
    return sum(map(len, stream.blocks()))


@pytest.mark.parametrize("name", SHAPES)
def test_public_files_have_their_rows_and_columns(shared_data, name):
    shapes = [(len(block), len(block.columns.order) + 1) for block in read(shared_data / name).blocks()]
    assert sum(rows for rows, _ in shapes) == SHAPES[name][0]
    assert all(columns == SHAPES[name][1] for _, columns in shapes)


@pytest.mark.parametrize("name", ["weka/iris", "weka/labor", "weka/credit-g", "scipy/quoted_nominal_spaces"])
def test_arff_equals_scipy(shared_data, name):
    def plain(cell):
        cell = cell.decode() if isinstance(cell, bytes) else cell
        return None if cell == "?" or cell != cell else cell

    path = shared_data / f"arff/{name}.arff"
    expected = [list(map(plain, row)) for row in arff.loadarff(path)[0].tolist()]
    assert [[*x.values(), y] for x, y in read(path)] == expected


def test_csv_equals_pandas(shared_data):
    path = shared_data / "regression/toulouse_bikes.csv.gz"
    frame = pd.read_csv(path, nrows=5000, parse_dates=["moment"])
    assert list(read(path, "bikes").take(5000)) == list(read(frame, "bikes"))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files(saved, suffix):
    packed = COMPRESSORS[suffix](CSV)
    stream = read(saved(packed, f"data.csv.{suffix}"))
    assert np.concatenate([block.numbers[:, 0] for block in stream.blocks()]).tolist() == list(range(30_000))
    assert stream.fraction_read(15_000) == pytest.approx(0.5)
    for damaged in (packed[: len(packed) // 2], CSV):
        with pytest.raises(DataError, match=r"line \d+: the compressed data is cut short or damaged"):
            n_rows(read(saved(damaged, f"bad.csv.{suffix}")))


def test_bad_paths_and_options(saved):
    path = saved(b"temp,state\n1,a\n")
    with pytest.raises(DataError, match=r"no file .*Did you mean 'data\.csv'"):
        read(path.with_name("date.csv"))
    with pytest.raises(DataError, match="is a folder"):
        read(path.parent)
    with pytest.raises(DataError, match="Cannot read"):
        read(3)
    for option in ("target", "drop", "categorical"):
        with pytest.raises(ParameterError, match=f"--{option} .*Did you mean 'temp'"):
            read(path, **{option: "tmep"})
    for options in ({"delimiter": "ab"}, {"decimal": ";"}, {"header": 0}, {"target": "temp", "drop": "temp"}):
        with pytest.raises(ParameterError):
            read(path, **options)


def test_blocks_share_columns_and_hold_no_growing_vocabulary(saved, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 10_000)
    path = saved(CSV)
    assert len({block.columns for block in read(path).blocks()}) == 1
    assert all(len(block.columns.values[0]) == len(block) for block in read(path, categorical="n").blocks())


def test_closing_stops_the_threads(saved, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 100)
    before = set(threading.enumerate())
    assert len(list(read(saved(CSV)).take(3))) == 3
    assert set(threading.enumerate()) <= before


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"@relation r\n@attribute y {a}\n@data\na\n")))
    stream = read("-")
    assert list(stream) == [({}, "a")]
    with pytest.raises(DataError, match="standard input a second time"):
        list(stream)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CSV], daemon=True).start()
    assert n_rows(read(pipe)) == 30_000


def test_a_pipe_that_stays_open_delays_neither_rows_nor_exit_and_imports_no_pandas():
    code = """
import sys
from haast.streams.read import read
rows = iter(read("-"))
assert [next(rows) for _ in range(150)]
assert not {"pandas", "pyarrow.compute"} & set(sys.modules)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as child:
        child.stdin.write(b"t,n,c,y\n" + b"2024-01-01,1,a,b\n2024-01-01,,,\n" * 75)
        child.stdin.flush()
        assert child.wait(timeout=60) == 0


def test_twenty_thousand_columns(saved):
    names = [b"c%d" % n for n in range(20_000)]
    as_csv = b",".join(names) + b"\n" + b"0," * 19_999 + b"1\n"
    as_arff = b"".join(b"@attribute %s numeric\n" % name for name in names) + b"@data\n{19999 1}\n"
    assert list(read(saved(as_csv))) == list(read(saved(as_arff, "data.arff")))


def test_limits(saved):
    with pytest.raises(DataError, match="line 1: there are 100,001 columns"):
        read(saved(b"a," * 100_000 + b"a\n"))
    with pytest.raises(DataError, match="line 3: the line is longer than the limit of 16 MB"):
        n_rows(read(saved(b"n,y\n1,a\n" + b"x" * (17 << 20))))
