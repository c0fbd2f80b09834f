# `make run` and `make test` each set up .venv first. They need only Python 3.11 or later.
# `make lint` also needs Node 18.18 or later, with npm.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-quick lint bench

run: .venv/installed
	$(BIN)/calibad app $(ARGS)

test: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

# Needs no browser, and leaves out the tests marked slow.
test-quick: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile --ignore tests/browser -m 'not slow' $(ARGS)

lint: .venv/installed-lint node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

bench: .venv/installed-bench
	for name in speed accuracy context series verdicts reading live compare experiments; do $(BIN)/python -m benchmarks.$$name || exit; done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("calibad needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@

node_modules/installed: package.json
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@
