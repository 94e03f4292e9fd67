"""`haast evaluate`: the report goes to standard output, and all else to standard error."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from haast.core.errors import ParameterError
from haast.core.spec import build
from haast.evaluation.prequential import prequential
from haast.evaluation.report import Report
from haast.streams.read import read
from haast.streams.stream import Stream

_SPEC = re.compile(r"\s*[A-Za-z]\w*\s*(\(.*)?", re.DOTALL)


def run(
    source: str,
    options: dict[str, Any],
    specs: list[str],
    limit: int | None,
    threads: int | None,
    baselines: bool,
    as_json: bool,
) -> Report:
    models = [build(spec) for spec in specs]
    stream = _open(source, options)
    if limit is not None:
        stream = stream.take(limit)
    elif stream.endless:
        print(f"{stream!r} never ends: press Ctrl-C for the report, or give --limit.", file=sys.stderr)
    with _progress_bar(stream) as progress:
        report = prequential(stream, models, threads=threads, baselines=baselines, progress=progress)
    if as_json:
        print(json.dumps(report.to_dict()))
        for note in report.notes:
            print(note, file=sys.stderr)
    else:
        print(report)
    return report


def _open(source: str, options: dict[str, Any]) -> Stream:
    if os.path.lexists(source) or not _SPEC.fullmatch(source) or re.search(r"\.\w+$", source):
        return read(source, **options)
    try:
        stream = build(source)
    except ParameterError as error:
        raise error if "(" in source else ParameterError(f"There is no file called {source!r}. {error}") from None
    if not isinstance(stream, Stream):
        raise ParameterError(f"{stream!r} is a model, not a source of rows. Name models with -m.")
    if options:
        raise ParameterError(f"--{next(iter(options))} is for files, but {stream!r} is a generator.")
    return stream


@contextmanager
def _progress_bar(stream: Stream) -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("0 rows", total=None)

        def show(rows: int) -> None:
            done = stream.fraction_read(rows)
            bar.update(task, description=f"{rows:,} rows", total=None if done is None else 1, completed=done or 0)

        yield show
