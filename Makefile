PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO ?= demo
SUPERSET_VENV ?= .venv-superset

.PHONY: demo test test-slow lint wheel-check bench durability superset spark-cluster reference

demo: $(VENV)/installed
	$(BIN)/gridvitals demo $(DEMO)

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadscope -m "not slow"

test-slow: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadscope -m slow

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Install the wheel in an environment of its own, and run the demo outside the checkout.
wheel-check: $(VENV)/installed-dev
	bash .ci/try-wheel $(BIN)/python

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

durability: $(VENV)/installed-dev
	KILLS=100 $(BIN)/python -m pytest tests/operations/test_durability.py --timeout 3600

# A standalone Spark master and two workers on loopback, checked against DuckDB.
spark-cluster: $(VENV)/installed-dev
	$(BIN)/python -m pytest tests/spark/cluster.py

# Apache Superset, in an environment of its own, against the demo: see docs/bi-tools.md.
superset: $(VENV)/installed-dev $(SUPERSET_VENV)/installed
	SUPERSET=$(abspath $(SUPERSET_VENV))/bin/superset \
	    $(BIN)/python -m pytest tests/server/superset_check.py

$(SUPERSET_VENV)/installed: tests/server/superset-requirements.txt
	$(PYTHON) -m venv $(SUPERSET_VENV)
	$(SUPERSET_VENV)/bin/python -m pip install --quiet -r $<
	touch $@

reference: $(VENV)/installed
	$(BIN)/python -m docs.make_reference

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@ $(VENV)/installed
