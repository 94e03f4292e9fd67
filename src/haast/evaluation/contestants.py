"""The models and the baselines of an evaluation, each with its tally and its costs."""

from dataclasses import replace
from time import perf_counter

from haast.core.block import Block, Columns
from haast.core.classifier import Classifier
from haast.core.native import native
from haast.core.schema import Schema
from haast.core.state import follow_schema, nbytes, resize_own
from haast.core.threads import Threads
from haast.core.translator import Translator
from haast.evaluation.metrics import Costs
from haast.evaluation.tally import BaselineTallies, Tally


class Contestant:
    def __init__(self, model: Classifier, window: int) -> None:
        self.model = model
        self.engine = model._engine
        self.engine.prepare_for_blocks()
        self.tally = Tally(window)
        self.score = native(self.tally.add_all)
        self.costs = Costs()

    def test_then_train(self, block: Block, threads: Threads) -> None:
        started = perf_counter()
        for chunk in self.engine.run(block, threads, learn=True, predict=True):
            if (n_classes := len(self.engine.schema.classes)) > self.tally.actual.shape[1]:
                resize_own(self.tally, {"class": n_classes})
            self.score(chunk.labels, chunk.guesses, chunk.weights)
        self.costs.add(len(block), perf_counter() - started, self.engine.nbytes())


class Baselines:
    """The majority and no-change classifiers, which see only the labels."""

    def __init__(self, window: int) -> None:
        self.schema = Schema()
        self.translator = Translator(self.schema)
        self.kernel = BaselineTallies(window)
        self.score = native(self.kernel.add_all)
        self.costs = Costs(), Costs()
        self._columns = Columns((), (), (), (), ())
        self._n_classes = -1

    def test_then_train(self, block: Block) -> None:
        started, translator = perf_counter(), self.translator
        if block.columns.classes is not self._columns.classes:
            self._columns = replace(self._columns, classes=block.columns.classes)
        translator.begin(
            Block(self._columns, block.numbers[:, :0], block.categories[:, :0], block.labels, block.weights)
        )
        start = 0
        while (start := translator.recode(start, len(block), True, False)) < len(block):
            translator.admit(start)
        if len(self.schema.classes) > self._n_classes:
            follow_schema(self.kernel, self.schema.lengths())
            self._n_classes = len(self.schema.classes)
            self._sizes = nbytes(self.kernel.majority), nbytes(self.kernel.no_change)
        self.score(translator.rows, translator.weights[: len(block)])
        seconds = (perf_counter() - started) / 2
        for costs, size in zip(self.costs, self._sizes, strict=True):
            costs.add(len(block), seconds, size)
