"""The whole process on an uncompressed ARFF file, against MOA's DoTask with and without (-S) its status display."""

from collections.abc import Iterator
from functools import partial
from math import inf

from benchmarks import moa, ours
from benchmarks.cases import MODELS
from benchmarks.results import Result
from benchmarks.suites import Plan
from benchmarks.timing import best

UNIT = "seconds"
GENERATED_ROWS = 1_000_000
LONG_DATA = "RandomRBF"
LONG_TIMES = 10


def run(plan: Plan) -> Iterator[Result]:
    fastest = partial(best, repeats=plan.repeats, budget=inf)
    for name in plan.models or ["HoeffdingTree"]:
        model = MODELS[name]
        for position, data in enumerate(plan.data or ["elecNormNew", "RandomRBF", "RandomTree"]):
            arff = plan.datasets.arff(data, GENERATED_ROWS)
            our_run = partial(ours.evaluate_file, model.spec, arff)
            moa_run = partial(moa.evaluate_file, model.moa, arff)
            our_run()  # Fills the compile cache, and the system's file cache for both sides.
            our_best = fastest(our_run)
            yield Result(name, data, our_best, fastest(moa_run))
            yield Result(name, data, our_best, fastest(partial(moa_run, moa.NO_STATUS)))
            if position == 0:
                with plan.datasets.scratch() as empty:
                    yield Result(name, f"{data}, first run", our_run(HAAST_CACHE_DIR=str(empty)))
            if data == LONG_DATA:
                with plan.datasets.repeated(arff, LONG_TIMES) as long_arff:
                    yield Result(name, f"{data} x {LONG_TIMES}", ours.evaluate_file(model.spec, long_arff))
