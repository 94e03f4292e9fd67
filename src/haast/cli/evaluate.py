"""`haast evaluate`: the report goes to standard output, and all else to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from haast.evaluation.prequential import prequential
from haast.evaluation.report import Report
from haast.streams.stream import Stream


def run(stream: Stream, models: list[Any], threads: int | None, baselines: bool, as_json: bool) -> Report:
    with _progress_bar(stream) as progress:
        report = prequential(stream, models, threads=threads, baselines=baselines, progress=progress)
    if as_json:
        print(json.dumps(report.to_dict()))
        for note in report.notes:
            print(note, file=sys.stderr)
    else:
        print(report)
    return report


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
