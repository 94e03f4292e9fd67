"""One function that turns whatever holds rows into a stream."""

import os
from collections.abc import Generator, Iterable
from typing import Any

from haast.core.block import Block, Name
from haast.core.errors import DataError, ParameterError
from haast.core.table_columns import categories_of, feature_of, library_of
from haast.core.tables import Frame, Table, columns_of, features_of
from haast.streams.options import Options, roles_of
from haast.streams.stream import Stream


def read(
    source: Any,
    target: Name | None = None,
    *,
    drop: Iterable[Name] = (),
    categorical: Iterable[Name] = (),
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str = ".",
    missing: Iterable[str] | None = None,
    quoting: bool = True,
) -> Stream:
    """Return the rows of a file, of standard input or of a table in memory, as a stream.

    Args:
        source: The path of a CSV, TSV or ARFF file (plain, .gz, .bz2, .xz or .zst), "-" for standard input,
            a DataFrame, an Arrow table, an `(X, y)` tuple, or a stream.
        target: The column to predict. By default, the last one that is not dropped; False means that there is none.
        drop: Columns to leave out.
        categorical: Columns to read as categories even if they look like numbers or dates.
        header: Whether a CSV file's first row holds the names. By default, judged from the leading rows.
        delimiter: What separates a CSV file's cells. By default, a tab, semicolon, comma or bar, whichever fits.
        decimal: A CSV file's decimal mark, "." or ",".
        missing: How a CSV file spells a missing cell, in place of the usual ways. An empty cell is always missing.
        quoting: Whether double quotes enclose a CSV file's cells. If not, they are ordinary characters.

    >>> list(read(([[1.5, "red"], [2.5, None]], ["a", "b"])))
    [({0: 1.5, 1: 'red'}, 'a'), ({0: 2.5, 1: None}, 'b')]
    """
    options = Options(
        target,
        _several(drop),
        _several(categorical),
        header,
        "\t" if delimiter == r"\t" else delimiter,  # A real tab is hard to type in a shell.
        decimal,
        None if missing is None else frozenset({"", *map(str, _several(missing))}),
        quoting,
    )
    if isinstance(source, str | os.PathLike):
        from haast.streams.files.file_stream import FileStream

        return FileStream(os.fspath(source), options)
    if isinstance(source, Stream):
        if options != Options():
            raise ParameterError(f"{source!r} is already a stream, so options such as target and drop do not apply.")
        return source
    return TableStream(source, options)


class TableStream(Stream):
    """The rows of a table in memory."""

    def __init__(self, source: Any, options: Options) -> None:
        is_pair = isinstance(source, tuple) and len(source) == 2
        if not (is_pair or isinstance(source, list) or (library_of(source) and len(getattr(source, "shape", ())) == 2)):
            raise DataError(
                f"Cannot read a {type(source).__name__}: give a path, a DataFrame, an Arrow table or an (X, y) tuple."
            )
        if is_pair and options.target is not None:
            raise ParameterError("The target of an (X, y) tuple is y, so target cannot be named.")
        options.refuse_csv_options("a table in memory")
        table, labels = source if is_pair else (source, None)
        if is_pair and not (options.drop or options.categorical):
            self.table = Table(features_of(table), labels)
            return
        columns = columns_of(table)
        roles = roles_of(list(columns), options, "The table", has_target=not is_pair)
        features = {
            name: (categories_of if name in roles.categorical else feature_of)(column, f"Column {name!r}")
            for name, column in columns.items()
            if name != roles.target and name not in roles.dropped
        }
        if roles.target is not None:
            labels = categories_of(columns[roles.target], f"The target column {roles.target!r}")
        self.table = Table(Frame(len(table), features), labels)

    def blocks(self) -> Generator[Block, None, None]:
        yield from self.table.blocks()

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    def __repr__(self) -> str:
        return f"read(<table of {self.n_rows:,} rows>)"


def _several(names: Any) -> tuple[Any, ...]:
    return tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)
