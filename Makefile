PYTHON ?= python3
BIN := .venv/bin
# Each core has a test process, so BLAS threads would only contend.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test lint-page test-builds bench bench-experiments bench-mcmc openapi pictures pin

run: .venv/service.installed
	$(BIN)/conjugate-api serve

test: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST) -m "not builds"

lint-page:
	npx --yes @biomejs/biome@2.4.10 ci --error-on-warnings

test-builds: .venv/dev.installed
	$(PYTEST) -m builds

bench: .venv/bench.installed
	$(BIN)/python -m benchmarks.headline

# gbstats and PyMC each hold NumPy back, so they have environments of their own.
bench-experiments: .venv/bench.installed .venv-gbstats/installed
	$(BIN)/python -m benchmarks.experiments .venv-gbstats/bin/python

bench-mcmc: .venv/bench.installed .venv-mcmc/installed
	$(BIN)/python -m benchmarks.mcmc .venv-mcmc/bin/python

openapi: .venv/service.installed
	$(BIN)/conjugate-api openapi > openapi/openapi.json

pictures: .venv/dev.installed
	$(BIN)/python -m tests.manual

pin:
	$(PIN) pyproject.toml --extra telemetry --group dev -o requirements/dev.txt
	$(PIN) pyproject.toml --extra telemetry -c requirements/dev.txt -o requirements/service.txt
	$(PIN) pyproject.toml --group bench -c requirements/dev.txt -o requirements/bench.txt
	$(PIN) --group gbstats -o requirements/gbstats.txt
	$(PIN) --group mcmc -o requirements/mcmc.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv-%/installed: requirements/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet -r $<
	touch $@

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
