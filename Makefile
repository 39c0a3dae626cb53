PYTHON ?= python3
BIN := .venv/bin
LLM_BIN := .venv-llm/bin
PIP_INSTALL := pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable
INSTALL := $(BIN)/$(PIP_INSTALL)
CHECK_PYTHON := $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Audita needs Python 3.11 or later: run make PYTHON=python3.11")'

.PHONY: demo checker page test test-system test-llm test-gpu surface lint proofs clean

demo: .venv/ready
	$(BIN)/audita demo --out demo

checker:
	$(PYTHON) checker/build.py

page:
	@$(CHECK_PYTHON)
	$(PYTHON) -m page.build

test: .venv/ready-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m "not system and not llm"

test-system: .venv/ready-system
	$(BIN)/pytest -q -rs -n 2 --dist loadfile -m "system and not llm"

test-llm: .venv-llm/ready
	$(LLM_BIN)/python tests/replay/llm/provision.py
	$(LLM_BIN)/pytest -q -rs -m llm tests/replay/llm tests/gpu tests/test_manual.py

# For a machine with PyTorch and transformers, and no network. Run `make wheels` first on one that has a network.
test-gpu: | wheels
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-index --no-deps --upgrade --target build/gpu wheels/*.whl
	PYTHONPATH=.:checker:dsl:replay:build/gpu $(PYTHON) -m tests.gpu $(MODELS)

wheels:
	$(PYTHON) -m pip wheel --quiet --disable-pip-version-check --constraint requirements.lock --wheel-dir build/wheels .
	rm -f build/wheels/numpy-*  # PyTorch's own must stay in use.
	mv build/wheels $@

surface: .venv/ready-dev
	$(BIN)/python -m tests.engine.commands.update

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

proofs: .venv/ready-dev
	proofs/build.sh
	$(BIN)/pytest -q -n 2 proofs/tests

clean:
	rm -rf .venv .venv-llm build dist wheels

.venv/ready: pyproject.toml requirements.lock
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/ready-%: .venv/ready
	$(INSTALL) '.[$*]'
	@touch $@

# The model libraries have their own environment, so that every other test shows that Audita runs without them.
.venv-llm/ready: pyproject.toml requirements.lock
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv .venv-llm
	$(LLM_BIN)/$(PIP_INSTALL) '.[test-llm]'
	@touch $@
