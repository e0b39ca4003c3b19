PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.base  ## Run the main job
	$(BIN)/python -m sim.run scenarios/sagsin_3uav.yaml

test: lint  ## Lint, check types and imports, and run the tests
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One at a time, on a quiet machine. `make bench BENCH=headline` runs one.
BENCH ?= $(basename $(notdir $(wildcard benchmarks/*.py)))
bench: .venv/.dev
	@for name in $(BENCH); do echo; echo "== $$name"; $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.base
