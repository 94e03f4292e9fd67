"""Rows in memory, one thread, against MOA on a warm JVM."""

from collections.abc import Iterator
from functools import partial

import haast
from benchmarks import moa, ours
from benchmarks.cases import DATA, MODELS, SLOW
from benchmarks.results import Result
from benchmarks.suites import Plan
from benchmarks.timing import best

UNIT = "rows/s"
SETTLE_SECONDS = 0.7
SLOW_ROWS = 50_000
WARM_UP_ROWS = 10_000
WARM_UP_SETTLE_SECONDS = 2.0


def run(plan: Plan) -> Iterator[Result]:
    for position, data in enumerate(plan.data or DATA):
        arff = plan.datasets.arff(data)
        instances = moa.load(arff)
        stream = haast.read(arff).cache()
        for name in plan.models or MODELS:
            limit = SLOW_ROWS if name in SLOW else stream.n_rows
            our_run = partial(ours.prequential, MODELS[name].spec, stream.take(limit).cache())
            moa_run = partial(moa.prequential, MODELS[name].moa, instances)
            if position == 0:
                # A slow case gets a single run, which must not be the one that compiles.
                our_run()
                best(partial(moa_run, WARM_UP_ROWS), plan.repeats, settle=WARM_UP_SETTLE_SECONDS)
            sides = our_run, partial(moa_run, limit)
            yield Result(name, data, *(best(side, plan.repeats, settle=SETTLE_SECONDS) for side in sides))
