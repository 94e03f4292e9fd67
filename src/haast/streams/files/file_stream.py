"""A file or a pipe as a stream."""

from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from haast.core.block import Block
from haast.core.errors import DataError, did_you_mean
from haast.core.table_cells import sharing_columns
from haast.streams.files.arff_header import is_arff
from haast.streams.files.arff_parser import ArffParser
from haast.streams.files.csv_parser import CsvParser
from haast.streams.files.parser import Parser
from haast.streams.files.prefetch import prefetch
from haast.streams.files.text import STANDARD_INPUT, Chunk, Text, display_name
from haast.streams.options import Options
from haast.streams.stream import Stream

Parsed = tuple[Block | None, DataError | None, float | None]


class FileStream(Stream):
    """The rows of a CSV, TSV or ARFF file, read afresh on each pass."""

    def __init__(self, path: str, options: Options) -> None:
        self.path = path if path == STANDARD_INPUT else _existing(path)
        self.options = options
        self.is_pipe = path == STANDARD_INPUT or not Path(self.path).is_file()
        self._has_started = False
        self._progress: tuple[int, float | None] = 0, None
        if not self.is_pipe:
            # A bad header or option is reported where it was given, not at the first row.
            with closing(Text(self.path)) as text:
                self._parser(text)

    def blocks(self) -> Generator[Block, None, None]:
        if self.is_pipe and self._has_started:
            raise DataError(
                f"Cannot read {display_name(self.path)} a second time: its rows have gone by. "
                "Save them to a file, or call cache() on the stream first."
            )
        self._has_started = True
        with closing(prefetch(self._chunks(), _parse, may_block=self.is_pipe)) as parsed:
            yield from sharing_columns(self._up_to_error(parsed))

    def fraction_read(self, rows: int) -> float | None:
        rows_read, fraction = self._progress
        return None if fraction is None else min(fraction * rows / rows_read, 1.0)

    def __repr__(self) -> str:
        return f"read({self.path!r})"

    def _parser(self, text: Text) -> Parser:
        by_name = self.path.lower().endswith(".arff")
        return (ArffParser if by_name or is_arff(text) else CsvParser)(text, self.options)

    def _chunks(self) -> Generator[tuple[Parser, Chunk], None, None]:
        with closing(Text(self.path)) as text:
            parser = self._parser(text)
            for chunk in parser.chunks():
                yield parser, chunk
            if text.failure:
                raise text.failure

    def _up_to_error(self, parsed: Iterator[Parsed]) -> Iterator[Block]:
        rows, self._progress = 0, (0, None)
        for block, error, fraction in parsed:
            if block is not None:
                rows += len(block)
                self._progress = rows, fraction
                yield block
            if error is not None:
                raise error


def _parse(work: tuple[Parser, Chunk]) -> Parsed:
    parser, chunk = work
    return *parser.parse(chunk), chunk.fraction_read


def _existing(path: str) -> str:
    file = Path(path).expanduser() if path.startswith("~/") else Path(path)
    try:
        if file.is_dir():
            raise DataError(f"{path or '.'} is a folder, not a file.")
        if not file.exists():
            siblings = (sibling.name for sibling in file.parent.glob("*"))
            raise DataError(f"There is no file {path}.{did_you_mean(file.name, siblings)}")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    # Path would shorten ./- to the name of standard input.
    return str(file) if path.startswith("~/") else path
