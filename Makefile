PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test check pins

serve: .venv/requirements.installed
	$(BIN)/lssfit serve $(ARGS)

test: .venv/requirements-dev.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

check: .venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Its lock file would record the registry's address, and these files do not.
PIN := uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate --python-version 3.11
pins:
	$(PIN) pyproject.toml -o requirements.txt
	$(PIN) pyproject.toml --all-extras -c requirements.txt -o requirements-dev.txt

.venv/%.installed: %.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -r $<
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("lssfit needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv
