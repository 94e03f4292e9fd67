"""Run and measure whole processes."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.needs import BenchmarkError


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: str


def execute(command: list[str], folder: Path, **environment: str) -> Finished:
    stopwatch = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]
    done = subprocess.run(stopwatch + command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(f"This command failed: {shlex.join(command)}\n{done.stderr.strip()}")
    return Finished(**json.loads(done.stdout))
