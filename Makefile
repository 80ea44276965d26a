# Each target needs only Python 3.14, and makes its own environment in .venv.
PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: demo test quick lint bench schema

demo: .venv/installed
	$(BIN)/orch recipe currey2019 --profile demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

quick: .venv/installed-dev
	$(BIN)/pytest -n 2 -m 'not slow'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed
	$(BIN)/python benchmarks/run.py $(BENCH)

schema: .venv/installed
	$(BIN)/python -m orchestrator.recipe.json_schema > recipes/recipe.schema.json

.venv/installed: setup.cfg
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))' || { echo 'orch needs Python 3.14. Install it, or add PYTHON=PATH to this command.' >&2; false; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
