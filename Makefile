PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest --numprocesses 2 --ignore tests/workflow/test_rehearsal.py

.PHONY: run test test-all rehearse lint bench docs install

run: install ## the laptop study; ARGS goes to Snakemake
	$(BIN)/snakemake --cores all --quiet rules host $(ARGS)

test: install ## the quick tests; ARGS goes to pytest
	$(PYTEST) --quick $(ARGS)

test-all: install ## the slow tests too
	$(PYTEST) $(ARGS)

rehearse: install ## a cut-down thesis study on a Slurm of its own and a stand-in workstation; takes root
	KETSMITH_REQUIRE_SLURM=1 $(BIN)/pytest tests/workflow/test_rehearsal.py

bench: install ## CASES picks some; see docs/performance.md
	$(BIN)/pip install --quiet -c envs/requirements.txt -e ".[bench]"
	$(BIN)/snakemake models results/bench/targets/random-2q-validation.parquet \
		--cores all --quiet rules host --config study=bench
	$(BIN)/python -m ketsmith.bench $(CASES)

docs: install ## the manual's numbers; RESULTS names finished studies, such as results/laptop
	$(BIN)/python -m ketsmith.manual $(RESULTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow profiles/slurm/Snakefile
	$(BIN)/snakemake --lint

install: $(INSTALLED)

$(INSTALLED): envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ketsmith needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@
