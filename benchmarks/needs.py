"""Find what the benchmarks need beyond Haast, or say what to install."""

import importlib
import importlib.util
import shutil
from pathlib import Path
from types import ModuleType


class BenchmarkError(Exception):
    """A problem that is reported in one message, without a traceback."""


def module(name: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise BenchmarkError(f"Cannot import {name} ({error}). Install it: pip install {package}") from None


def java(tool: str = "java") -> str:
    if found := shutil.which(tool):
        return found
    raise BenchmarkError(f"MOA needs Java, and `{tool}` is not on PATH. Install it: apt install default-jdk, say.")


def moa_jar() -> Path:
    # Importing capymoa would start a JVM of its own, and needs PyTorch.
    spec = importlib.util.find_spec("capymoa")
    if spec and spec.origin and (jar := Path(spec.origin).parent / "jar" / "moa.jar").is_file():
        return jar
    raise BenchmarkError("MOA's jar comes inside CapyMOA's wheel. Install it: pip install --no-deps capymoa")
