"""Run Haast's evaluation: inside this process, or as a process of its own."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import haast
from benchmarks.commands import execute
from benchmarks.needs import BenchmarkError
from benchmarks.timing import Run, timed

ENGINE = "Haast"


def prequential(spec: str, stream: Any, threads: int = 1) -> Run:
    model = haast.build(spec)
    seconds, report = timed(lambda: haast.prequential(stream, [model], threads=threads))
    return as_run(report.to_dict(), seconds)


def evaluate_file(spec: str, arff: Path, **environment: str) -> Run:
    script = Path(sys.executable).with_name("haast")
    if not script.is_file():
        raise BenchmarkError(f"There is no {script}. Install Haast beside this Python: pip install -e .")
    finished = execute([str(script), "evaluate", arff.name, "-m", spec, "--json"], arff.parent, **environment)
    return replace(as_run(json.loads(finished.output), finished.seconds), peak_bytes=finished.peak_bytes)


def as_run(report: dict[str, Any], seconds: float) -> Run:
    return Run(ENGINE, report["rows"], seconds, report["results"][0]["metrics"]["accuracy"])
