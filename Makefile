# Each target sets up its own virtual environment. TORCH may choose a build of PyTorch.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
TORCH ?= torch
BIN := $(VENV)/bin

.PHONY: demo test lint bench ready

demo: $(VENV)/installed
	$(BIN)/simradar generate --subjects 5

# One thread per test process: they share the cores.
test: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed
	$(BIN)/pip install -q -e ".[peers]"
	$(BIN)/pytest -q tests/benchmarks

ready: $(VENV)/installed
	$(BIN)/simradar remake --out runs/remade
	cp runs/remade/model.safetensors simradar/ready/activity.safetensors

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q "$(TORCH)"
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
