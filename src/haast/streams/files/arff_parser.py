"""ARFF files.

PyArrow splits rows at every comma, and each distinct cell is unquoted afterwards. Rows that cannot be split that
way (sparse, weighted, commented, or with a comma in quotes) are first rewritten so that they can.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

import numpy as np

from haast.core.block import MAX_WEIGHT, Block, Value
from haast.core.table_arrow import numbers_of
from haast.core.table_columns import EPOCH, seconds_since_1970
from haast.streams.files.arff_header import COMMENT, QUOTED, TOKEN, WORD, Attribute, read_header, unquote
from haast.streams.files.parser import NUMBER, TEXT, BadTextError, Columnar, Field, Parser, shown
from haast.streams.files.spellings import number_label, to_number
from haast.streams.files.text import Chunk, Text
from haast.streams.options import Options, Roles, roles_of

_CELLS = rf"""((?:[^%{{}}'"]++|{QUOTED}|(?<=[^\s,{{])['"])*+)"""
_ROW = re.compile(rf"\s*(?:\{{{_CELLS}\}}[\s,]*|{_CELLS})(?:\{{([^{{}}]*)\}}[\s,]*)?{COMMENT}")
_COMMA_IN_QUOTES = re.compile(r"\\?,|(\\.)")
_QUOTED_CELL = re.compile(rf"(?<![^\s,])(?:{QUOTED})")


class ArffParser(Parser):
    def __init__(self, text: Text, options: Options) -> None:
        options.refuse_csv_options(text.name)
        attributes = read_header(text)
        roles = roles_of([attribute.name for attribute in attributes], options, text.name)
        super().__init__(text, [_field(attribute, roles) for attribute in attributes], roles.target)
        self.omitted = list(map(_omitted_cell, attributes))
        types = [field.arrow_type for field in self.fields]
        self.is_number = [kind == NUMBER for kind in types]
        columnar = partial(Columnar, dialect={"quote_char": False})
        self.plain = columnar(types, null_values=["?"])
        self.comma_ended = columnar([*types, TEXT], null_values=["?"])
        self.weighted = columnar([*types, NUMBER], null_values=["?"])

    def chunks(self) -> Iterator[Chunk]:
        text = self.text
        # A few bytes of sparse rows can stand for a great many cells.
        most_rows = max(text.chunk_bytes // (2 * len(self.fields)), 1)
        some_rows = re.compile(b"(?:.*\n){1,%d}" % most_rows)
        while text.buffer or text.more():
            match = some_rows.match(text.buffer) if b"{" in text.buffer else None
            yield text.take(match.end() if match else len(text.buffer))

    def block(self, data: bytes) -> Block | None:
        if b"%" not in data and b"{" not in data:
            with suppress(ValueError):
                if not data[-16:].rstrip(b"\n").endswith(b","):
                    return self.assemble(self.plain.split(data))
                arrays = self.comma_ended.split(data)
                if arrays[-1].dictionary.to_pylist() == [""]:
                    return self.assemble(arrays)
        lines = data.decode(errors="surrogateescape").split("\n")
        rows = (row for line in lines if (row := self._cells_and_weight(line)))
        arrays = self.weighted.split("".join(",".join(row) + "\n" for row in rows).encode(errors="surrogateescape"))
        return self.assemble(arrays, np.array(numbers_of(arrays[-1]))) if arrays else None

    def rows(self, data: bytes) -> list[bytes]:
        return data.splitlines(keepends=True)

    def split_row(self, row: bytes) -> list[str]:
        return self._cells_and_weight(row.decode(errors="surrogateescape").rstrip("\n"))[:-1]

    def _cells_and_weight(self, line: str) -> list[str]:
        """Return a line's cells, none holding a comma, and then its weight; or nothing if it is not a row."""
        if not (match := _ROW.fullmatch(line)):
            raise BadTextError("a quote or a brace is not closed, or is out of place.")
        sparse, dense, weight = match.groups()
        if sparse is None and not dense:
            return []
        body = dense if sparse is None else sparse
        has_quotes = "'" in body or '"' in body
        if has_quotes:
            body = _QUOTED_CELL.sub(lambda quoted: _without_commas(quoted[0]), body)
        body = body.strip().removesuffix(",")
        cells = self._dense_cells(body) if sparse is None else self._sparse_cells(body)
        if has_quotes and len(cells) == len(self.fields):
            cells = [_bare(cell) if is_number else cell for cell, is_number in zip(cells, self.is_number, strict=True)]
        cells.append("1" if weight is None else _weight(weight.strip()))
        return cells

    def _dense_cells(self, body: str) -> list[str]:
        if "," not in body and len(self.fields) > 1 and not WORD.sub("", body).strip():
            return WORD.findall(body)
        return [cell.strip() for cell in body.split(",")]

    def _sparse_cells(self, body: str) -> list[str]:
        cells = self.omitted.copy()
        seen = set()
        for entry in body.split(",") if body else ():
            index, *value = entry.split(None, 1) or [""]
            if not (value and index.isdecimal() and (position := int(index)) < len(cells)):
                raise BadTextError(f"expected an index below {len(cells)} and a value, but found {shown(entry)}.")
            if position in seen:
                raise BadTextError(f"the index {position} appears twice.")
            seen.add(position)
            cells[position] = value[0].strip()
        return cells


def _field(attribute: Attribute, roles: Roles) -> Field:
    name, kind = attribute.name, attribute.kind
    if name in roles.dropped:
        return Field(name, None, str)
    if kind == "nominal":
        return Field(name, TEXT, partial(_nominal, frozenset(attribute.values)), declared=attribute.values)
    if kind == "string":
        return Field(name, TEXT, _string)
    decode = _number if kind == "numeric" else partial(_seconds, attribute.date_format)
    if name == roles.target or name in roles.categorical:
        return Field(name, TEXT, lambda cell: _as_category(decode(cell)))
    return Field(name, NUMBER if kind == "numeric" else TEXT, decode, is_numeric=True)


def _string(cell: str) -> str | None:
    if not TOKEN.fullmatch(cell := cell.strip()):
        raise BadTextError(
            f"{shown(cell)} is badly quoted." if cell else "the cell is empty. Write ? if it is missing."
        )
    return None if cell == "?" else unquote(cell)


def _nominal(declared: frozenset[str], cell: str) -> str | None:
    value = _string(cell)
    if value is not None and value not in declared:
        raise BadTextError(f"{shown(value)} is not among the values that the header declares for this attribute.")
    return value


def _number(cell: str) -> float | None:
    if (value := _string(cell)) is None:
        return None
    if (number := to_number(value.strip())) is None:
        raise BadTextError(f"{shown(value)} is not a number, but the attribute is declared numeric.")
    return number


def _seconds(date_format: str, cell: str) -> float | None:
    if (value := _string(cell)) is None:
        return None
    try:
        return seconds_since_1970(datetime.strptime(value, date_format))
    except (ValueError, re.error):
        raise BadTextError(f"{shown(value)} is not a date in the format that the header declares.") from None


def _as_category(number: float | None) -> Value | None:
    return None if number is None else number_label(number)


def _weight(cell: str) -> str:
    if (weight := to_number(cell)) is None or not 0 <= weight <= MAX_WEIGHT:
        raise BadTextError(f"a weight must be a number from 0 to {MAX_WEIGHT:g}; got {shown(cell)}.")
    return cell


def _omitted_cell(attribute: Attribute) -> str:
    """Spell what a sparse row means by leaving an attribute out."""
    if attribute.kind == "numeric":
        return "0"
    if attribute.kind == "nominal" and not attribute.values:
        return "?"
    value = attribute.values[0] if attribute.values else EPOCH.strftime(attribute.date_format)
    return "'" + re.sub(r"[,'\\\n\r]", lambda mark: f"\\u{ord(mark[0]):04x}", value) + "'"


def _without_commas(quoted: str) -> str:
    return _COMMA_IN_QUOTES.sub(lambda match: match[1] or r"\u002c", quoted) if "," in quoted else quoted


def _bare(cell: str) -> str:
    """Remove the quotes from around a number."""
    return cell[1:-1] if TOKEN.fullmatch(cell) and cell[0] in "'\"" and to_number(cell[1:-1]) is not None else cell
