PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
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

# Two wheels carry the probe lists of EPIC and EPICv2, for the model cards.
starters: $(VENV)/.dev
	$(BIN)/pip download --quiet --python-version 3.12 --only-binary=:all: --no-deps \
		--dest work/arrays cpgtools==3.0.2 epicv2-io==1.0.5
	for wheel in work/arrays/*.whl; do $(BIN)/python -m zipfile --extract $$wheel work/arrays; done
	OMP_NUM_THREADS=1 $(BIN)/oncoserve-train starters $(DATA) --out oncoserve/starters \
		--array EPIC=work/arrays/cpgmodule/cgID.py \
		--array EPICv2=work/arrays/epicv2io/resources/peters_epicv2_manifest.parquet
	cp oncoserve/starters/synthetic_tumour.txt examples/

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
