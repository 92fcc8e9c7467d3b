PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench fuzz screenshots

demo: .venv/installed
	$(BIN)/perftui demo

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.run $(ONLY)

fuzz: .venv/installed-dev
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m tests.fuzz.run $(ONLY)

screenshots: .venv/installed-dev
	$(BIN)/python -m tests.pictures.make

# Debian's Python comes without ensurepip, so the system's pip may have to fill the environment.
$(BIN)/pip:
	$(PYTHON) -m venv .venv || ($(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install pip)

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
