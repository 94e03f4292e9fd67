"""Every example in the manual and the docstrings runs."""

import doctest
import gzip
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import haast
from haast.core.spec import catalogue

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if EXAMPLE.search(page.read_text())]
NAMES = [module.name for module in pkgutil.walk_packages(haast.__path__, "haast.") if "__main__" not in module.name]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, python, tmp_path):
    (tmp_path / "sensors.csv.gz").write_bytes(gzip.compress(b"id,sensor,state,temp\n1,7,ok,20.5\n"))
    (tmp_path / "page.py").write_text("\n".join([*EXAMPLE.findall(page.read_text()), "print('done')"]))
    assert python("-W", "error", "page.py", cwd=tmp_path).stdout.endswith("done\n")


def test_docstring_examples_give_what_they_show():
    outcomes = [doctest.testmod(importlib.import_module(name)) for name in NAMES]
    assert sum(outcome.failed for outcome in outcomes) == 0
    assert all(">>>" in cls.__doc__ for cls in catalogue().values())
