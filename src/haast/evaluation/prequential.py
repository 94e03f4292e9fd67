"""Prequential evaluation: test on each row, then train on it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from numbers import Integral
from time import perf_counter
from typing import Any

from haast.core.block import Block
from haast.core.classifier import Classifier
from haast.core.custom import wrap
from haast.core.errors import ParameterError
from haast.core.spec import build
from haast.core.threads import Threads
from haast.evaluation.contestants import Baselines, Contestant
from haast.evaluation.report import Report
from haast.streams.read import read
from haast.streams.stream import Stream

_STEP_SECONDS = 0.1  # How soon a run should answer Ctrl-C and move its progress bar.
_FIRST_STEP_CELLS = 1 << 18  # Before any step has been timed.


def prequential(
    stream: Any,
    models: Any,
    *,
    limit: int | None = None,
    threads: int | None = None,
    baselines: bool = True,
    window: int = 1000,
    progress: Callable[[int], object] | None = None,
) -> Report:
    """Test each model on every row and then train it on that row, in one pass, and report how they did.

    `stream` is a stream or anything that `read` takes. `models` is a model, a spec, or a list of them; the models
    themselves are trained. `limit` is the most rows to use, `threads` defaults to one per core, `window` is the rows
    in each point of the learning curves, and `progress` is called now and then with the rows done. On Ctrl-C it
    returns the report so far, with `interrupted` set.

    >>> import haast
    >>> report = prequential(haast.SEA(noise=0), haast.NaiveBayes(), limit=5000)
    >>> report.results[0].metrics["accuracy"] > 0.9
    True
    """
    if isinstance(window, bool) or not isinstance(window, Integral) or not 1 <= int(window) <= 2**53:
        raise ParameterError(f"window must be a whole number of rows, at least 1; got {window!r}.")
    rows = read(stream) if limit is None else read(stream).take(limit)
    with Threads(threads) as pool:
        contestants = [Contestant(model, int(window), pool) for model in _models(models)]
        references = Baselines(int(window), pool)
        interrupted = _walk(rows, contestants, references, pool, progress)
    return Report(contestants, references, show_baselines=baselines, interrupted=interrupted)


def _models(given: Any) -> list[Classifier]:
    listed = given if isinstance(given, list | tuple) else [given]
    models = [wrap(build(model) if isinstance(model, str) else model) for model in listed]
    if len(set(map(id, models))) < len(models):
        raise ParameterError("The same model is listed twice, so it would see each label before its test. Clone it.")
    return models


def _walk(stream: Stream, contestants: list[Contestant], baselines: Baselines, threads: Threads, progress: Any) -> bool:
    """Run everyone over the stream in steps. Return whether Ctrl-C ended it."""
    n_rows, step = 0, 0
    first_cells = _FIRST_STEP_CELLS if all(contestant.engine.is_compiled for contestant in contestants) else 0

    def test_then_train(rows: Block) -> None:
        baselines.test_then_train(rows, threads)
        threads.each(lambda contestant: contestant.test_then_train(rows, threads), contestants)

    try:
        with closing(stream.blocks()) as blocks, _Interrupts() as interrupts:
            for block in blocks:
                start, step = (
                    0,
                    step or max(first_cells // (len(block.columns.order) + len(block.columns.classes) + 1), 16),
                )
                while start < len(block):
                    rows, started = block[start : start + step], perf_counter()
                    with interrupts.held():
                        test_then_train(rows)
                    start, n_rows = start + len(rows), n_rows + len(rows)
                    step = int(min(max(len(rows) * _STEP_SECONDS / (perf_counter() - started), 16), 32 * step, 1 << 16))
                    if progress:
                        progress(n_rows)
    except KeyboardInterrupt:
        if any(contestant.costs.rows != baselines.costs[0].rows for contestant in contestants):
            raise  # A second Ctrl-C cut a step short, so the tallies no longer cover the same rows.
        return True
    return False


class _Interrupts:
    """Holds the first Ctrl-C back until a step is over, so that every model and tally stops at the same row."""

    def __enter__(self) -> "_Interrupts":
        self._holding = self._pending = False
        is_main = threading.current_thread() is threading.main_thread()
        self._installed = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if self._installed:
            signal.signal(signal.SIGINT, self._on_signal)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._installed:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_signal(self, *details: object) -> None:
        if self._pending or not self._holding:
            raise KeyboardInterrupt
        self._pending = True

    @contextmanager
    def held(self) -> Iterator[None]:
        self._holding = True
        yield
        self._holding = False
        if self._pending:
            raise KeyboardInterrupt
