# Each target needs only Python 3.11 to 3.14, and makes its own environment in .venv.
PYTHON ?= python3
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
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("orch needs Python 3.11 to 3.14. Name one, as in: make demo PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
