"""What the leading rows of a CSV file say about its header and its columns."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache

from haast.core.block import Name
from haast.core.errors import DataError
from haast.streams.files.csv_dialect import Dialect
from haast.streams.files.parser import BadTextError
from haast.streams.files.spellings import MISSING_NUMBER, resembles_date, resembles_number
from haast.streams.files.text import MAX_COLUMNS, Text
from haast.streams.options import Options

SAMPLE_ROWS = 100
SAMPLE_BYTES = 1 << 21
MAJORITY = 0.9
HEADER_OPTIONS = "--header or --no-header (header=True or header=False in Python)"


class Kind(Enum):
    NUMBER = auto()
    TIME = auto()
    TEXT = auto()
    EMPTY = auto()


class Sample:
    """The leading rows. Making one removes the header, and nothing else, from the text."""

    def __init__(self, text: Text, dialect: Dialect, options: Options) -> None:
        self._missing = options.missing or MISSING_NUMBER
        self._kind_of: Callable[[str], Kind] = cache(self._kind_of_cell)
        (start, first_bytes), *others = _leading_rows(text, dialect)
        text.decode(first_bytes, start)
        first = dialect.split(first_bytes)
        if len(first) > MAX_COLUMNS:
            raise text.error(f"there are {len(first):,} columns, and the limit is {MAX_COLUMNS:,}.", start)
        if len(first) == 1:
            raise text.error(
                "there is only one cell. If this line is a title or a comment, remove it; "
                "otherwise name what separates the cells with --delimiter (delimiter= in Python).",
                start,
            )
        rows = [row for _, data in others if len(row := dialect.split(data)) == len(first)]
        self.columns: list[Sequence[str]] = list(zip(*rows, strict=True)) or [()] * len(first)
        self.kinds = list(map(self._kind_of_column, self.columns))
        self.names: list[Name] = list(range(len(first)))
        try:
            self.has_header = self._is_header(first, rows, options) if options.header is None else options.header
            if self.has_header:
                self.names = _names(first)
        except BadTextError as problem:
            raise text.error(str(problem), start) from None
        self.first_line = text.line + text.buffer.count(b"\n", 0, start)
        self.header_row = first_bytes if self.has_header else b""
        if self.has_header:
            text.take(start + len(first_bytes))
        else:
            self.columns = [(cell, *column) for cell, column in zip(first, self.columns, strict=True)]
            self.kinds = list(map(self._kind_of_column, self.columns))

    def _kind_of_cell(self, cell: str) -> Kind:
        if cell in self._missing:
            return Kind.EMPTY
        return Kind.NUMBER if resembles_number(cell) else Kind.TIME if resembles_date(cell) else Kind.TEXT

    def _kind_of_column(self, cells: Sequence[str]) -> Kind:
        kinds = list(map(self._kind_of, cells))
        present = len(kinds) - kinds.count(Kind.EMPTY)
        if not present:
            return Kind.EMPTY
        return next((kind for kind in (Kind.NUMBER, Kind.TIME) if kinds.count(kind) >= MAJORITY * present), Kind.TEXT)

    def _is_header(self, first: list[str], rows: list[list[str]], options: Options) -> bool:
        above = list(map(self._kind_of, first))
        typed = [top for top, kind in zip(above, self.kinds, strict=True) if kind in (Kind.NUMBER, Kind.TIME)]
        if Kind.TEXT in typed:
            return True
        if _counts_from_zero(first) and not any(map(_counts_from_zero, rows)):
            return True
        texts = [
            (cell, [row[position] for row in rows if row != first])
            for position, cell in enumerate(first)
            if above[position] is Kind.TEXT and self.kinds[position] is Kind.TEXT
        ]
        unique = [(cell, below) for cell, below in texts if cell not in below]
        if any(cell == options.target for cell, _ in unique):
            return True
        if Kind.NUMBER in above or Kind.TIME in above:
            # Names such as 2019, 2020, label: the only sign is a word that its column of classes never repeats.
            if len(unique) < len(texts) or not any(len(below) >= 5 * len(set(below)) > 0 for _, below in unique):
                return False
        elif len(unique) == len(texts):
            return True
        elif 2 * len(unique) < len(texts):
            return False
        raise BadTextError(f"this could be the header or the first row. Say which with {HEADER_OPTIONS}.")


def _counts_from_zero(row: list[str]) -> bool:
    """Whether these are the names that pandas gives to an array's columns, with or without an index and a target."""
    names = row[1:] if row[0] == "" else row
    names = names if names[-1].isdigit() else names[:-1]
    return len(names) > 2 and all(name == str(position) for position, name in enumerate(names))


def _names(header: list[str]) -> list[Name]:
    names: list[Name] = [name or position for position, name in enumerate(header)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise BadTextError(
            f"more than one column is named {name!r}. "
            "Rename them or, if this line is a row of data, pass --no-header (header=False in Python)."
        )
    return names


def _leading_rows(text: Text, dialect: Dialect) -> list[tuple[int, bytes]]:
    rows = []
    try:
        for start, row in dialect.peek_rows(text):
            rows.append((start, row))
            if len(rows) > SAMPLE_ROWS or start > SAMPLE_BYTES:
                break
    except DataError:
        # The reader meets a later bad row again, once it has passed on the good ones.
        if not rows:
            raise
    if not rows:
        raise text.failure or DataError(f"{text.name} is empty.")
    return rows
