"""Driving a classifier's kernel: blocks and dicts go in, and the schema and the kernel grow together."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from haast.core import native as calls
from haast.core.block import Block, Value
from haast.core.dict_reader import BUSY, HAS_GROWN, NEEDS_PYTHON, READY, STALE, DictReader
from haast.core.errors import HaastError
from haast.core.fields import Floats, Ints
from haast.core.learning import ClassifierKernel, add_all_shares, choose_winners
from haast.core.native import native
from haast.core.schema import Schema
from haast.core.state import follow_schema, is_compiled, nbytes, resizes
from haast.core.threads import Threads
from haast.core.translator import Translator
from haast.core.values import plain_label, plain_row, plain_weight

# A chunk's votes and rows should stay in the processor's cache between the steps.
_VOTES_PER_CHUNK, _CELLS_PER_CHUNK = 1 << 15, 1 << 19


class Chunk(NamedTuple):
    """Some rows after their test, in the model's codes. The arrays are reused for the next chunk."""

    labels: Ints
    weights: Floats
    """0 where a row was not learned."""
    guesses: Ints
    """-1 where there was no prediction."""
    votes: Floats
    """Whole only if nothing was learned."""


def _needs_python(*arguments: object) -> int:
    return NEEDS_PYTHON


class Engine:
    # Until the first dict arrives there is no reader, and nothing is compiled for one.
    learn_quickly: Callable[..., int] = staticmethod(_needs_python)
    predict_quickly: Callable[..., int] = staticmethod(_needs_python)

    def __init__(self, kernel: ClassifierKernel, schema: Schema) -> None:
        self.kernel = kernel
        self.schema = schema
        self.is_compiled = is_compiled(kernel)
        self.labels: list[Value | None] = [None]
        """The label of each code, for the row interface. The code -1 finds None."""
        self.reader: DictReader | None = None
        self._translator: Translator | None = None
        self._lengths: dict[str, int] = {}
        self._condition = np.array([STALE], np.int64)
        self._bytes = (-1, 0)

    def nbytes(self) -> int:
        if self._bytes[0] != resizes[0] or not self.is_compiled:
            self._bytes = int(resizes[0]), nbytes(self.kernel)
        return self._bytes[1]

    def __enter__(self) -> None:
        """Take the model for one call. A second thread gets an error here, where it would corrupt memory."""
        if self._condition[0] == BUSY:
            raise HaastError("This model is in use by another thread. Guard it with a lock, or give each its own.")
        self._condition[0] = BUSY

    def __exit__(self, *exception: object) -> None:
        self._condition[0] = STALE

    def follow_schema(self) -> None:
        if (lengths := self.schema.lengths()) != self._lengths:
            follow_schema(self.kernel, lengths)
            self._lengths = lengths

    # Blocks

    def prepare_for_blocks(self) -> Translator:
        """Compile or load what `run` needs, so that a caller who times it does not time that."""
        if self._translator is None:
            self._run, self._choose_winners = native(self.kernel.run), native(choose_winners)
            self._translator = Translator(self.schema)
        return self._translator

    def run(self, block: Block, threads: Threads, learn: bool, predict: bool) -> Iterator[Chunk]:
        """Predict each row, or learn it, or both in that order."""
        translator = self.prepare_for_blocks()
        width = block.numbers.shape[1] + block.categories.shape[1] + len(self.schema.columns) + 1
        n_classes = max(2, len(self.schema.classes), len(block.columns.classes))
        step = max(1, min(_VOTES_PER_CHUNK // min(n_classes, 128), _CELLS_PER_CHUNK // width))
        for start in range(0, len(block), step):
            with self:
                translator.begin(block[start : start + step] if len(block) > step else block)
                chunk = self._run_chunk(translator, threads, learn, predict)
            yield chunk

    def _run_chunk(self, translator: Translator, threads: Threads, learn: bool, predict: bool) -> Chunk:
        self.follow_schema()
        n_rows, rows, weights = len(translator.block), translator.rows, translator.weights
        guesses, no_votes = np.full(n_rows, -1, np.int32), np.empty((0, 0))
        start, votes = 0, no_votes
        while start < n_rows:
            # Cut at a row that brings something new: predict it with the schema as it was, grow, then learn it.
            cut = translator.recode(start, n_rows, learn, False)
            stop = min(cut + 1, n_rows)
            if self.schema.classes:
                votes = np.zeros((stop - start, self._lengths["class"])) if predict else no_votes
                self.kernel._run_on(threads, rows, start, weights[start:stop], votes)
                if predict:
                    self._choose_winners(votes, len(self.schema.classes), guesses[start:stop])
            if cut < n_rows:
                translator.admit(cut)
                self.follow_schema()
                translator.recode(cut, stop, True, True)
                self._run(rows, cut, weights[cut:stop], no_votes)
            start = stop
        return Chunk(rows.labels[:n_rows], weights[:n_rows], guesses, votes)

    def shares(self, chunk: Chunk) -> Floats:
        shares = np.zeros((len(chunk.guesses), len(self.schema.classes)))
        if shares.size:
            native(add_all_shares)(chunk.votes, shares)
        return shares

    # Dicts that the reader sent back

    def learn_slowly(self, outcome: int, x: Any, y: Any, w: Any) -> None:
        if outcome == HAS_GROWN:
            return calls.finish(calls.OK)
        self._raise_if_failed(outcome)
        row, label, weight = plain_row(x, self.schema), plain_label(y), plain_weight(w)
        if label is None or weight == 0:
            return None
        with self:
            self.schema.admit_class(label)
            for name, value in row.items():
                if (column := self.schema.admit_feature(name, isinstance(value, str | bool))) < 0:
                    self.schema.admit_category(~column, value)
            self._follow_with_reader()
            self._raise_if_failed(self._learn_checked(row, label, weight))
        self._condition[0] = READY
        return None

    def predict_slowly(self, outcome: int, x: Any, with_shares: bool | None) -> int:
        self._raise_if_failed(outcome)
        row = plain_row(x, self.schema)
        with self:
            self._follow_with_reader()
            self._raise_if_failed(code := self._predict_checked(row, with_shares))
        self._condition[0] = READY
        return code

    def _raise_if_failed(self, outcome: int) -> None:
        if outcome < calls.FAILED:
            self._condition[0] = STALE
        calls.finish(calls.FAILED - outcome if outcome < calls.FAILED else calls.OK)

    def _follow_with_reader(self) -> None:
        self.follow_schema()
        if self.reader is None:
            reader = DictReader(self.kernel, self.schema, self._condition)
            functions = calls.builtins(reader, "learn", "predict", "learn_checked", "predict_checked")
            self.learn_quickly, self.predict_quickly, self._learn_checked, self._predict_checked = functions
            self.reader = reader
        self.reader.follow(self.schema)
        if len(self.labels) <= len(self.schema.classes):
            self.labels = [*self.schema.classes, None]
