# `make` builds every result and `make test` runs the tests. Both first set up .venv.
PYTHON ?= python3
BIN = .venv/bin
VERSION_CHECK = 'import sys; sys.exit(sys.version_info < (3, 15))'

# Creates the target's virtual environment, or replaces one that an older Python made.
define create_environment
@$(PYTHON) -c $(VERSION_CHECK) || { echo "Python 3.15 or later is needed: make PYTHON=python3.15"; exit 1; }
@$(@D)/bin/python -c $(VERSION_CHECK) 2>/dev/null || $(PYTHON) -m venv --clear $(@D)
@test -x $(@D)/bin/pip || $(@D)/bin/python -m ensurepip --default-pip
endef

.PHONY: all quick test docs benchmark clean

all: .venv/installed
	$(BIN)/pg-lecture build

quick: .venv/installed
	$(BIN)/pg-lecture build --quick

test: .venv/installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

docs: .venv/installed
	$(BIN)/python -m pip install --quiet --requirement docs/requirements.txt
	$(BIN)/python docs/generate_api.py
	$(BIN)/pg-lecture build . generate_docs results/exercises.json
	cp results/exercises/*.py exercises/

benchmark: benchmarks/.venv/installed
	benchmarks/.venv/bin/python -m benchmarks $(CASE)

clean:
	rm -rf results .snakemake

# Snakemake requires immutables, which has no wheel for Python 3.15. These options install its pure
# Python implementation, which needs no C compiler.
.venv/installed: requirements.txt pyproject.toml
	$(create_environment)
	$(BIN)/python -m pip install --quiet --constraint requirements.txt immutables \
		--config-settings=--global-option=build_py --config-settings=--build-option=--skip-build
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# gymnax declares that it needs a Python below 3.15, but runs on it.
benchmarks/.venv/installed: benchmarks/requirements.txt
	$(create_environment)
	$(@D)/bin/python -m pip install --quiet --ignore-requires-python --requirement $<
	touch $@
