"""The models and the baselines of an evaluation, each with its tally and its costs."""

from time import perf_counter

from haast.core.block import Block
from haast.core.classifier import Classifier
from haast.core.engine import Engine
from haast.core.schema import Schema
from haast.core.state import nbytes
from haast.core.threads import Threads
from haast.evaluation.metrics import Costs
from haast.evaluation.tally import BaselineTallies, Tally


class Contestant:
    def __init__(self, model: Classifier, window: int, threads: Threads) -> None:
        self.model = model
        self.engine = model._engine
        self.tally = Tally(window)
        self.engine.prepare_for_blocks(self.tally, threads)
        self.costs = Costs()

    def test_then_train(self, block: Block, threads: Threads) -> None:
        started = perf_counter()
        self.engine.run(block, threads, learn=True, audience=self.tally)
        self.costs.add(len(block), perf_counter() - started, self.engine.nbytes())


class Baselines:
    """The majority and no-change classifiers, which see only the labels."""

    def __init__(self, window: int, threads: Threads) -> None:
        self.kernel = BaselineTallies(window)
        self.engine = Engine(self.kernel, Schema())
        self.engine.prepare_for_blocks(None, threads)
        self.costs = Costs(), Costs()

    def test_then_train(self, block: Block, threads: Threads) -> None:
        started = perf_counter()
        self.engine.run(block, threads, learn=True, audience=None)
        seconds = (perf_counter() - started) / 2
        for costs, kernel in zip(self.costs, (self.kernel.majority, self.kernel.no_change), strict=True):
            costs.add(len(block), seconds, nbytes(kernel))
