PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Without bytecode, every worker and every process that a test starts compiles the source again.
PARALLEL := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-slow lint generate check-generated interop test-install test-browser test-live bench stress lock

demo: .venv/.runtime  ## A tour of the server on sample data
	@$(BIN)/ces-mcp demo

test: .venv/.dev  ## The tests that need only Python, but for the slow ones
	$(PARALLEL)

test-slow: .venv/.dev  ## The command and the server as real processes, and long simulations
	$(PARALLEL) -m slow

lint: .venv/.dev  ## ruff, mypy on the source, and the order of imports
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	@# The stub beside it hides this file from the run above.
	$(BIN)/mypy ces_mcp/client.py
	$(BIN)/lint-imports

generate: .venv/.dev  ## The models, manifests/tools.json, the reference pages and the client's types
	$(BIN)/python scripts/generate_models.py
	$(BIN)/python scripts/generate_reference.py
	$(BIN)/python scripts/generate_client.py

check-generated: .venv/.dev  ## Whether what `generate` writes is current
	$(BIN)/python scripts/generate_models.py --check
	$(BIN)/python scripts/generate_reference.py --check
	$(BIN)/python scripts/generate_client.py --check

interop: .venv/.dev tests/interop/node_modules  ## Other people's MCP clients and conformance checks; needs Node 20
	$(BIN)/pytest -q -m interop

test-install: .venv/.dev  ## A wheel, a git install and the image's steps, each in a clean environment
	$(BIN)/pytest -q -m install

test-browser: .venv/.dev tests/browser/node_modules  ## The report and the inline view; needs Node 20, Chromium, actionlint and jq
	$(BIN)/pytest -q -m browser

test-live: .venv/.dev  ## Read-only, against the real app in CES_MCP_APP
	CES_MCP_TEST_LIVE=1 $(BIN)/pytest -q -rA -m live

bench: .venv/.dev  ## The figures in docs/performance.md; takes most of an hour
	$(BIN)/python -m scripts.bench

stress: .venv/.dev  ## The HTTP server under load, while its upstream fails
	$(BIN)/python -m scripts.stress

lock:  ## Needs uv
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.lock
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements-dev.lock --extra dev -c requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("ces-mcp needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.runtime: requirements.lock pyproject.toml | $(BIN)/python
	$(INSTALL) -r requirements.lock -e .
	@touch $@

.venv/.dev: requirements-dev.lock pyproject.toml | $(BIN)/python
	$(INSTALL) -r requirements-dev.lock -e .
	@touch $@ .venv/.runtime

%/node_modules: %/package-lock.json
	npm ci --prefix $* --no-audit --no-fund --ignore-scripts
	@touch $@
