"""CSV and TSV files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from haast.core.block import MISSING, Block, Name, Value
from haast.streams.files.csv_dialect import Dialect, guess_delimiter
from haast.streams.files.csv_sample import SAMPLE_ROWS, Kind, Sample
from haast.streams.files.parser import NOTHING, NUMBER, TEXT, BadTextError, Columnar, Field, Parser, shown
from haast.streams.files.spellings import (
    MISSING_NUMBER,
    MISSING_TEXT,
    resembles_number,
    to_label,
    to_number,
    to_seconds,
)
from haast.streams.files.text import Chunk, Text, error_at
from haast.streams.options import Options, Roles, column_option, roles_of

REPEATED_HEADER = "the header appears again. Remove this line."


class CsvParser(Parser):
    def __init__(self, text: Text, options: Options) -> None:
        self.decimal = options.decimal
        self.missing_text = options.missing or MISSING_TEXT
        self.missing_number = options.missing or MISSING_NUMBER
        self.dialect = Dialect(options.delimiter or guess_delimiter(text, SAMPLE_ROWS), options.quoting)
        self.sample = Sample(text, self.dialect, options)
        roles, surplus = self._roles(text.name, options)
        fields = [
            Field(name, NOTHING, _nothing) if name in surplus else self._field(name, kind, roles)
            for name, kind in zip(self.sample.names, self.sample.kinds, strict=True)
        ]
        super().__init__(text, fields, roles.target)
        columnar = partial(
            Columnar,
            dialect={
                "delimiter": self.dialect.delimiter,
                "quote_char": '"' if options.quoting else False,
                "newlines_in_values": options.quoting,
            },
            null_values=sorted(self.missing_number),
            decimal_point=self.decimal,
        )
        self.quick = columnar(list(map(_quick_type, fields, self.sample.columns)))
        self.thorough = columnar([field.arrow_type for field in fields])
        # Elsewhere a header among the rows gives itself away, as text in a numeric column.
        self.is_all_text = self.sample.has_header and not any(field.is_numeric for field in fields)
        self.sample.columns.clear()

    def chunks(self) -> Iterator[Chunk]:
        while size := self.dialect.whole_rows(self.text):
            yield self.text.take(size)

    def block(self, data: bytes) -> Block | None:
        if self.is_all_text and self.sample.header_row in data and self.sample.header_row in self.rows(data):
            raise BadTextError(REPEATED_HEADER)
        if self.dialect.is_tidy(data):
            with suppress(pa.ArrowInvalid):
                block = self.assemble(self.quick.split(data))
                if block is None or not _may_have_empty_rows(block):
                    return block
        return self.assemble(self.thorough.split(self.dialect.tidy(data)))

    def rows(self, data: bytes) -> list[bytes]:
        return self.dialect.rows(data)

    def split_row(self, row: bytes) -> list[str]:
        if row == self.sample.header_row:
            raise BadTextError(REPEATED_HEADER)
        return self.dialect.split(row)

    def ragged(self, n_cells: int) -> str:
        return (
            f"expected {len(self.fields):,} cells separated by {self.dialect.delimiter!r}, "
            f"as on line {self.sample.first_line}, but found {n_cells:,}."
        )

    def _roles(self, source: str, options: Options) -> tuple[Roles, list[Name]]:
        """Also return the columns that exist only because each line ends in delimiters."""
        sample = self.sample
        names = list(sample.names)
        while len(names) > 2 and isinstance(names[-1], int) and not any(sample.columns[len(names) - 1]):
            if not sample.has_header and str(names[-1]) == str(options.target):
                break
            names.pop()
        roles = roles_of(names, options, source)
        named = {roles.target if options.target is not None else None, *roles.dropped, *roles.categorical}
        for name in names if sample.has_header else ():
            if name == 0 and name not in named:
                roles = replace(roles, dropped=roles.dropped | {name})  # The index, as pandas and R write it.
            elif isinstance(name, int) and name not in named:
                advice = f"If this line is a title, remove it; else add a name or pass {column_option('drop', name)}."
                raise error_at(source, sample.first_line, f"cell {name + 1} of the header is empty. {advice}")
        return roles, sample.names[len(names) :]

    def _field(self, name: Name, kind: Kind, roles: Roles) -> Field:
        if name in roles.dropped:
            return Field(name, None, str)
        if name == roles.target and name not in roles.categorical:
            return Field(name, TEXT, partial(self._label, name, kind))
        if name in roles.categorical or kind is Kind.TEXT:
            return Field(name, TEXT, self._text)
        if kind is Kind.TIME:
            return Field(name, TEXT, partial(self._time, name), is_numeric=True)
        return Field(name, NUMBER, partial(self._number, name, kind), is_numeric=True)

    def _text(self, cell: str) -> str | None:
        cell = cell.rstrip("\0").strip().replace("\N{NO-BREAK SPACE}", " ")
        return None if cell in self.missing_text else cell

    def _label(self, name: Name, kind: Kind, cell: str) -> Value | None:
        text = self._text(cell)
        label = None if text is None else to_label(text, self.decimal)
        if kind is Kind.NUMBER and isinstance(label, str) and resembles_number(label) and not label.isdigit():
            self._number(name, kind, label)
        return label

    def _number(self, name: Name, kind: Kind, cell: str) -> None:
        if cell in self.missing_number or to_number(cell, self.decimal) is not None:
            return
        looks = "holds numbers" if kind is Kind.NUMBER else "is taken for numbers, being empty"
        problem = f"{shown(cell)} is not a plain number, but the column {looks} in its leading rows."
        if self.decimal == "." and to_number(cell, ",") is not None:
            problem += ' If the comma is a decimal mark, pass --decimal , (decimal="," in Python).'
        raise BadTextError(f"{problem} To read it as categories, pass {column_option('categorical', name)}.")

    def _time(self, name: Name, cell: str) -> float | None:
        cell = cell.strip()
        if cell in self.missing_number:
            return None
        if (seconds := to_seconds(cell)) is None:
            raise BadTextError(
                f"the column holds dates, but {shown(cell)} is not one written like 2024-01-31 or 2024-01-31 13:45:00. "
                f"Rewrite it, or pass {column_option('drop', name)} or {column_option('categorical', name)}."
            )
        return seconds


def _quick_type(field: Field, sample: Sequence[str]) -> Any:
    """PyArrow parses times far faster than Python does, provided that all or none of them have a zone."""
    if not (field.is_numeric and field.arrow_type == TEXT):
        return field.arrow_type
    zoned = any(to_seconds(cell) is not None and datetime.fromisoformat(cell).tzinfo for cell in sample)
    return pa.timestamp("us", "UTC" if zoned else None)


def _nothing(cell: str) -> None:
    if cell:
        raise BadTextError(f"found {shown(cell)} in a column that has no name and is empty in its leading rows.")


def _may_have_empty_rows(block: Block) -> bool:
    """Spreadsheets save an empty row as a line of delimiters, which PyArrow takes for a row of missing cells."""
    unlabelled = block.labels == MISSING
    no_numbers = np.isnan(block.numbers[unlabelled]).all(axis=1)
    return bool((no_numbers & (block.categories[unlabelled] == MISSING).all(axis=1)).any())
