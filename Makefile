# Needs only Python 3.11 to 3.13. Every target builds its own environment in .venv first.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/.installed
	$(BIN)/haast evaluate "RandomRBF(n_classes=4)" --limit 500000 \
		-m NaiveBayes -m DecisionStump -m HoeffdingTree -m OnlineBagging

test: .venv/.installed-dev
	$(BIN)/pytest -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# CapyMOA is installed only for the copy of MOA inside it.
benchmark: .venv/.installed-dev
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/pip install --quiet --no-deps capymoa
	$(BIN)/python -m benchmarks $(SUITES)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
