PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.txt

.PHONY: run test lint up starters pins

run: $(VENV)/.service
	$(BIN)/oncoserve serve $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

up: .env
	docker compose up --build --wait
	docker compose exec oncoserve oncoserve keys show

.env:
	umask 077 && $(PYTHON) -c 'import secrets; print("POSTGRES_PASSWORD=" + secrets.token_hex())' >$@

# The versions that the image, `make run` and the tests use.
pins: $(VENV)/.dev
	$(BIN)/uv pip compile --quiet --upgrade --no-header --no-annotate --python-version 3.11 \
		--python-platform linux pyproject.toml --output-file requirements.txt

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.service: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) --editable '.[train,dev]'
	touch $@ $(VENV)/.service
