# Every target does its own set-up, and needs only Python 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin
# More workers than two cores, as the tests mostly wait.
PYTEST := $(BIN)/pytest -n 4 --dist loadfile
# The tests start hundreds of bots, and with this set each would compile all of its modules again.
unexport PYTHONDONTWRITEBYTECODE
OLDER_AIRFLOWS := 2.10 3.0 3.1 3.2 3.3

.PHONY: demo quick test lint test-all bench screenshots airflows airflows-stop pins

demo: .venv/installed
	@$(BIN)/python -m bot demo $(ARGS)

# These tests compute and hardly wait, so one worker for each core is enough.
quick: lint
	$(BIN)/pytest -n auto --dist loadfile -m 'not server and not slow and not soak'

test: lint
	$(PYTEST)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-all: test
	for release in $(OLDER_AIRFLOWS); do TEST_AIRFLOWS=$$release $(PYTEST) -m every_release || exit; done
	$(PYTEST) -m 'slow or soak'

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/installed
	$(BIN)/python -m docs.screenshots

# Servers that stay up, so that each run of pytest need not start its own.
airflows: .venv/installed
	$(BIN)/python -m tests.support.airflow start

airflows-stop: .venv/installed
	$(BIN)/python -m tests.support.airflow stop

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit("dagbot needs Python 3.11 or newer: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint tests/requirements.txt uv

.venv/installed: pyproject.toml tests/requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement tests/requirements.txt --editable .
	@touch $@

# Older Airflows break with today's libraries, so each is resolved as of a day on which it worked.
COMPILE := $(BIN)/uv pip compile --quiet --python $(BIN)/python --universal --python-version 3.11 --no-header --no-annotate
PINS := tests/airflow-requirements
pins: | $(BIN)/uv
	$(COMPILE) --all-extras --group dev pyproject.toml -o tests/requirements.txt
	printf 'apache-airflow==3.4.1\napache-airflow-providers-http\n' | $(COMPILE) - -o bot/demo/airflow-requirements.txt
	echo apache-airflow==3.4.1 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/3.4.txt
	echo apache-airflow==3.3.2 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/3.3.txt --exclude-newer 2026-10-01
	echo apache-airflow==3.2.2 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/3.2.txt --exclude-newer 2026-06-15
	echo apache-airflow==3.1.8 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/3.1.txt --exclude-newer 2026-04-01
	echo apache-airflow==3.0.6 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/3.0.txt --exclude-newer 2025-09-05
	echo apache-airflow==2.11.2 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/2.11.txt --exclude-newer 2026-04-01
	echo apache-airflow==2.10.5 | $(COMPILE) - $(PINS)/providers.in -o $(PINS)/2.10.txt --exclude-newer 2025-02-20
