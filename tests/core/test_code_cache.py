"""Each claim about compiling is checked in real second processes."""

import os
import shutil
import time
from pathlib import Path

import pytest

import haast

LEARNER = '''
import haast, helpers

@haast.compiled
class Constant:
    """Version one."""
    counts: haast.PerClass
    def reset(self): pass
    def learn(self, x, y, w): self.counts[y] += w
    def predict(self, x, out):
        out[0], out[1] = helpers.vote(), self.counts[1]

model = haast.wrap(Constant())
model.learn_one({}, "a"); model.learn_one({}, "b")
print(model.predict_proba_one({})["a"])
'''


@pytest.fixture(scope="module")
def filled(tmp_path_factory, python):
    """A project, with a copy of the package and a cache that one run has filled."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(Path(haast.__file__).parent, folder / "haast", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "learner.py").write_text(LEARNER)
    (folder / "helpers.py").write_text("SCALE = 1.0\ndef vote(): return 1.0 * SCALE\n")
    first = run(python, folder)
    assert (first.stdout, "Compiling Constant for this machine" in first.stderr) == ("0.5\n", True)
    return folder


@pytest.fixture
def project(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "project")


def run(python, folder, cache="cache"):
    return python("-B", "learner.py", cwd=folder, HAAST_CACHE_DIR=str(folder / cache))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_second_process_neither_compiles_nor_imports_numba(project, python):
    edit(project / "learner.py", '"""Version one."""', '"""Version two."""\n    # A comment moves every line.')
    edit(project / "learner.py", '["a"])', '["a"], "numba" in __import__("sys").modules)')
    second = run(python, project)
    assert (second.stdout, second.stderr) == ("0.5 False\n", "")


@pytest.mark.parametrize(
    ("file", "old", "new", "answer"),
    [
        ("helpers.py", "SCALE = 1.0", "SCALE = 3.0", "0.75"),
        ("helpers.py", "1.0 * SCALE", "2.0 + SCALE", "0.75"),
        ("learner.py", "+= w", "+= 3 * w", "0.25"),
        ("haast/core/learning.py", "/ whole", "/ (2 * whole)", "0.25"),
    ],
)
def test_an_edit_never_runs_stale_code(project, python, file, old, new, answer):
    edit(project / file, old, new)
    assert run(python, project).stdout.strip() == answer


def test_a_changed_compiler_compiles_everything_again(project, python):
    edit(project / "haast/core/compiler/linking.py", "speed_level=3", "speed_level=2")
    assert run(python, project).stderr.count("Compiling") == len(list((project / "cache").iterdir())) / 2


def test_a_damaged_entry_is_replaced_and_old_ones_are_pruned(project, python):
    (entry,) = (project / "cache").glob("Constant-*")
    entry.write_bytes(entry.read_bytes()[:-100])
    old, other = project / "cache" / f"Gone-{'0' * 32}.code", project / "cache" / "notes.code"
    for path in (old, other):
        path.touch()
        os.utime(path, (long_ago := time.time() - 40 * 24 * 3600, long_ago))
    assert run(python, project).stdout == "0.5\n"
    assert (run(python, project).stderr, old.exists(), other.exists()) == ("", False, True)


def test_it_works_with_nowhere_to_write(project, python):
    before = set(project.rglob("*"))
    done = run(python, project, cache="helpers.py/under a file")
    assert (done.stdout, done.stderr.count("Set HAAST_CACHE_DIR")) == ("0.5\n", 1)
    assert set(project.rglob("*")) == before


REDEFINED = """
import sys, haast, numba

def rate(): return RATE
decorated = numba.vectorize(lambda w: RATE * w)

for RATE in map(float, sys.argv[2:]):
    @haast.compiled
    class Learner:
        total: float
        def reset(self): pass
        def predict(self, x, out): pass
        if sys.argv[1] == "plain":
            def learn(self, x, y, w): self.total += rate()
        else:
            def learn(self, x, y, w): self.total += decorated(w)

    haast.wrap(learner := Learner()).learn_one({}, "a")
    print(learner.total)
"""


def test_a_global_that_changes_within_a_process_poisons_no_later_one(project, python):
    def totals(*arguments):
        return python("-c", REDEFINED, *arguments, cwd=project, HAAST_CACHE_DIR=str(project / "cache")).stdout.split()

    assert (totals("plain", 1, 2), totals("plain", 2)) == (["1.0", "2.0"], ["2.0"])
    assert (totals("decorated", 1), totals("decorated", 2)) == (["1.0"], ["2.0"])
