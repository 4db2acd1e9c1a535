PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: demo check test lint format reference bench

demo: .venv/demo
	$(BIN)/python examples/sample.py demo-output/input
	$(BIN)/leanpage convert demo-output/input -o demo-output --to md,html,json,chunks --overlay
	@cat demo-output/report.md
	$(BIN)/leanpage extract demo-output/input/invoice.pdf --fields invoice_number,date:date,total:number
	@echo; echo "Every format, the figures and the overlays are in demo-output/."

check: lint
	$(PYTEST) -m "not slow"

# Where Python may not write bytecode, every process that a test starts would compile the source again.
test: lint
	$(BIN)/python -m compileall -q src
	$(PYTEST)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

reference: .venv/dev
	$(BIN)/python scripts/surface.py

bench: .venv/bench
	$(if $(and $(CORPUS),$(SCORER)),,$(error Give CORPUS=folder and SCORER=script; see docs/benchmarks.md))
	$(BIN)/python benchmarks/run.py "$(CORPUS)" "$(SCORER)" $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each of these files records that the extra of its name is installed.
.venv/demo .venv/dev .venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$(@F)]"
	@touch $@
