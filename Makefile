PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test test-system lint proofs clean

demo: $(READY)
	$(BIN)/audita demo --out demo

test: $(READY)
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m "not system"

test-system: $(READY)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[system]'
	$(BIN)/pytest -q -n 2 -m system

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proofs: $(READY)
	proofs/build.sh
	$(BIN)/pytest -q proofs/tests

clean:
	rm -rf .venv build dist

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Audita needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@
