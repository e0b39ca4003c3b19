PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test build wheel lint lowest bench

demo: .venv/.base build  ## Run the main job
	$(BIN)/python -m sim.run scenarios/sagsin_3uav.yaml

PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal
test: lint build  ## Lint, check types and imports, run the tests, and the world's again uncompiled
	$(PYTEST)
	SAGSIM_PURE=1 $(PYTEST) tests/world tests/policy tests/policies -m "not long"

build: | $(BIN)/python  ## Compile the core again, if it has been edited
	@$(BIN)/python -c "from sim import compiled; exit(not compiled.folder())" \
		|| $(BIN)/pip install --quiet --no-deps --editable .

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

WHEEL := build/wheel
wheel:  ## Build a compiled wheel, and run the main job with it from another folder
	$(PYTHON) -m venv --clear $(WHEEL)
	$(WHEEL)/bin/pip install --quiet .
	cd $(WHEEL) && bin/python -c "from sim.core.heap import COMPILED; assert COMPILED"
	cd $(WHEEL) && bin/sagsim run sagsin_3uav

# Each `name>=version` of setup.cfg is pinned to that version. With EXTRAS=[train] it also trains.
LOWEST := build/lowest
lowest:  ## Run the main job on a base install with the lowest versions that setup.cfg allows
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -n 's/^    \([A-Za-z0-9._-]*\)>=\([^,]*\).*/\1==\2/p' setup.cfg | grep -v setuptools > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable ".$(EXTRAS)"
	$(LOWEST)/bin/python -m sim.run scenarios/sagsin_3uav.yaml --out $(LOWEST)/results $(OPTIONS)
	$(if $(findstring train,$(EXTRAS)),$(LOWEST)/bin/python -m sim.train d3pg_light iscc_single_uav --preset quick --out $(LOWEST)/training)

# One at a time, on a quiet machine. `make bench BENCH=headline` runs one.
BENCH ?= $(basename $(notdir $(wildcard benchmarks/*.py)))
bench: .venv/.dev build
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
