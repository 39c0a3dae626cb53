PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable

.PHONY: demo checker test test-system lint proofs clean

demo: .venv/ready
	$(BIN)/audita demo --out demo

checker:
	$(PYTHON) checker/build.py

test: .venv/ready-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m "not system and not llm"

test-system: .venv/ready-system
	$(BIN)/pytest -q -rs -m "system and not llm"

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proofs: .venv/ready-dev
	proofs/build.sh
	$(BIN)/pytest -q proofs/tests

clean:
	rm -rf .venv build dist

.venv/ready: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Audita needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/ready-%: .venv/ready
	$(INSTALL) '.[$*]'
	@touch $@
