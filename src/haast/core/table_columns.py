"""What one column in memory means: a list, a NumPy array, a pandas or Polars series, or an Arrow array."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol

import numpy as np

from haast.core.block import Value
from haast.core.errors import DataError
from haast.core.table_cells import Cells, Coded, coded, seconds

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CATEGORY_TYPES = (str, bool, np.bool_)
NUMBER_TYPES = (Real, Decimal, date, timedelta, np.datetime64, np.timedelta64)
NULL_TYPE_NAMES = ("NoneType", "NAType", "NaTType", "MaskedConstant")


class Column(Protocol):
    """A column that has been checked: taking a slice of it cannot fail."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Cells: ...


def library_of(thing: object) -> str:
    """Name the table library whose class `thing` is or extends, without importing any."""
    for kind in type(thing).__mro__:
        if (library := kind.__module__.partition(".")[0]) in ("numpy", "pandas", "polars", "pyarrow"):
            return library
    return ""


def seconds_since_1970(moment: date) -> float:
    """A moment without a time zone is in UTC."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH).total_seconds()


def feature_of(source: Any, what: str) -> Column:
    """Check a column, and return it as numbers or as categories, whichever its type says."""
    source = _unwrapped(source, what)
    if isinstance(source, np.ndarray):
        if source.dtype.kind in "fiu":
            return source
        if source.dtype.kind in "mM":
            return seconds(source)
        return categories_of(source, what) if source.dtype.kind in "bU" else _from_objects(source.tolist(), what)
    if isinstance(source, Coded):
        return source
    if isinstance(source, Sequence):
        return _from_objects(source, what)
    from haast.core.table_arrow import ArrowColumn, is_categorical, is_numeric

    if not (is_numeric(source.type) or is_categorical(source.type)):
        raise unusable(what, source.type)
    return ArrowColumn(source)


def categories_of(source: Any, what: str) -> Coded:
    """Check a column, and return it as categories even if it holds numbers."""
    source = _unwrapped(source, what)
    if isinstance(source, np.ndarray):
        if source.dtype.kind in "mM":
            raise _not_a_category(what, source.dtype)
        if source.dtype.kind in "fiub" and len(source) > 200:
            distinct = np.unique(source)
            return coded([as_category(entry, what) for entry in distinct.tolist()], distinct.searchsorted(source))
        source = source.tolist()
    elif isinstance(source, Coded):
        return source
    elif not isinstance(source, Sequence):
        from haast.core.table_arrow import ArrowColumn, is_categorical

        if is_categorical(source.type) and isinstance(cells := ArrowColumn(source)[:], Coded):
            return cells
        source = source.to_pylist()
    try:
        position = {entry: code for code, entry in enumerate(dict.fromkeys(source))}
    except TypeError:
        raise _not_a_category(what, "lists or other containers") from None
    codes = np.fromiter(map(position.__getitem__, source), np.intp, len(source))
    return coded([as_category(entry, what) for entry in position], codes)


def _unwrapped(source: Any, what: str) -> Any:
    """Return a sequence, a plain NumPy array, an Arrow array or codes."""
    if isinstance(source, Coded) or (type(source) is np.ndarray and source.ndim == 1):
        return source
    library = library_of(source)
    if not library and isinstance(source, Sequence) and not isinstance(source, str | bytes):
        return source
    shape = getattr(source, "shape", None)
    if not library or not hasattr(source, "__len__") or (shape is not None and len(shape) != 1):
        got = type(source).__name__ + (f" of shape {shape}" if shape else "")
        raise DataError(f"{what} must be a list, a series or an array of one dimension; got {got}.")
    if library == "numpy":
        return source.tolist()  # A masked array gives None where it is masked.
    if library == "polars":
        return source.to_list() if source.dtype.is_object() else source.to_arrow()
    return _from_pandas(source, what) if library == "pandas" else source


def _from_pandas(series: Any, what: str) -> Any:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return series.to_numpy()
    cells = getattr(series, "array", series)
    if dtype.name == "category":
        return coded([as_category(entry, what) for entry in cells.categories.tolist()], cells.codes)
    if not hasattr(cells, "__arrow_array__") and dtype.kind != "M":
        return np.asarray(cells)
    import pyarrow as pa

    return pa.array(cells)


def _from_objects(items: Sequence[Any], what: str) -> Cells:
    kinds = set(map(type, items))
    if kinds <= {float, type(None)}:
        return np.array(items, np.float64)
    for kind in kinds:
        if not issubclass(kind, CATEGORY_TYPES + NUMBER_TYPES) and kind.__name__ not in NULL_TYPE_NAMES:
            raise unusable(what, kind.__name__)
    if not any(issubclass(kind, CATEGORY_TYPES) for kind in kinds):
        return np.fromiter(map(as_number, items), np.float64, len(items))
    if not all(issubclass(kind, CATEGORY_TYPES) for kind in kinds):
        for row, item in enumerate(items):
            if not isinstance(item, CATEGORY_TYPES) and math.isfinite(as_number(item)):
                category = next(other for other in items if isinstance(other, CATEGORY_TYPES))
                raise DataError(
                    f"{what} mixes numbers ({item!r} in row {row}) and categories ({category!r}). "
                    "Convert it to one or the other."
                )
    return categories_of(items, what)


def as_number(item: Any) -> float:
    if type(item).__name__ in NULL_TYPE_NAMES:
        return math.nan
    if isinstance(item, date):
        return seconds_since_1970(item)
    if isinstance(item, timedelta):
        return item.total_seconds()
    if isinstance(item, np.datetime64 | np.timedelta64):
        return float(seconds(np.array([item]))[0])
    try:
        return float(item)
    except OverflowError:
        return math.nan


def as_category(item: Any, what: str) -> Value | None:
    if type(item) in (str, int, bool):
        return item  # type: ignore[no-any-return]
    if isinstance(item, str):
        return str.__str__(item)
    if isinstance(item, np.bool_):
        return bool(item)
    if isinstance(item, int | np.integer):
        return int(item)
    if isinstance(item, float | Real | Decimal):
        return float(item) if math.isfinite(item) else None
    if type(item).__name__ in NULL_TYPE_NAMES:
        return None
    raise _not_a_category(what, type(item).__name__)


def unusable(what: str, kind: object) -> DataError:
    return DataError(
        f"{what} holds values of type {kind}. A feature holds numbers, text, booleans, dates or durations: "
        "convert it or leave it out."
    )


def _not_a_category(what: str, kind: object) -> DataError:
    return DataError(f"{what} holds {kind}, but a class or category must be text, a number or a boolean.")
