"""How numbers, dates, labels and missing cells are spelt in text."""

import math
import re
from datetime import datetime

from haast.core.block import Value
from haast.core.table_columns import seconds_since_1970

MISSING_TEXT = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", r"\N"})
MISSING_NUMBER = MISSING_TEXT | {"na", "null", "Null", "None", "none", "NONE", "-", "."}
"""The further spellings could be the names of categories, but not of numbers."""

_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)", re.ASCII | re.IGNORECASE)
_ZERO_PADDED = re.compile(r"0\d+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FORMATTED_NUMBER = re.compile(
    r"['(]?[-+\u2212]?[$€£¥]?\s?-?\d+(?:[.,]\d+|[\s'\u2019]\d{3})*(?:[eE][-+]?\d+)?\s?[%$€£)-]?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_OTHER_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{{4}}"
    rf"|(?:[a-z]+,? )?(?:\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d\d(?:\d\d)?)(?:[ T,].*)?",
    re.IGNORECASE,
)


def to_number(cell: str, decimal: str = ".") -> float | None:
    """Return the number that PyArrow would read, or None."""
    if decimal != ".":
        cell = cell.replace(".", "?").replace(decimal, ".")
    return float(cell) if _NUMBER.fullmatch(cell) else None


def to_seconds(cell: str) -> float | None:
    """Return an ISO 8601 date or time as seconds since 1970, or None."""
    try:
        return seconds_since_1970(datetime.fromisoformat(cell)) if _ISO_DATE.match(cell) else None
    except ValueError:
        return None


def to_label(cell: str, decimal: str = ".") -> Value | None:
    """Return a plain number as a number, and any other text, such as the code 007, as it is."""
    number = to_number(cell, decimal)
    if number is None or _ZERO_PADDED.fullmatch(cell):
        return cell
    return int(cell) if cell.isdigit() and math.isfinite(number) else number_label(number)


def number_label(number: float) -> Value | None:
    """Whole numbers are ints, so that 1 and 1.0 are one class whichever comes first."""
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def resembles_number(cell: str) -> bool:
    """Whether a cell is a number, even if written like 1,5 or $1,200 or 15%."""
    return bool(_NUMBER.fullmatch(cell) or (_FORMATTED_NUMBER.fullmatch(cell) and not _is_dotted_code(cell)))


def resembles_date(cell: str) -> bool:
    """Whether a cell is a date, even if written like 01/02/2024 or 1 Feb 2024."""
    return bool(_OTHER_DATE.fullmatch(cell))


def _is_dotted_code(cell: str) -> bool:
    """Addresses and versions, such as 10.0.0.1."""
    return cell.count(".") > 1 and "," not in cell
