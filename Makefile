PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lowest bench

demo: .venv/.base  ## Run the main job
	$(BIN)/python -m sim.run scenarios/sagsin_3uav.yaml

test: lint  ## Lint, check types and imports, and run the tests
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each `name>=version` of setup.cfg is pinned to that version. With EXTRAS=[train] it also trains.
LOWEST := build/lowest
lowest:  ## Run the main job on a base install with the lowest versions that setup.cfg allows
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -n 's/^    \([A-Za-z0-9._-]*\)>=/\1==/p' setup.cfg | grep -v setuptools > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".$(EXTRAS)"
	$(LOWEST)/bin/python -m sim.run scenarios/sagsin_3uav.yaml --out $(LOWEST)/results $(OPTIONS)
	$(if $(findstring train,$(EXTRAS)),$(LOWEST)/bin/python -m sim.train d3pg_light iscc_single_uav --preset quick --out $(LOWEST)/training)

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
