# Needs only Python 3.11 or later. Choose another with: make PYTHON=python3.13
PYTHON ?= python3
GAMES ?= 400000
BIN = .venv/bin
OLDEST = build/oldest
# A strict editable install lets mypy see the four folders as one package. It is a tree of links,
# so it is made again whenever a source folder gains or loses a file.
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile \
	--config-settings editable_mode=strict --editable
# pip would write bytecode on one core, and for the libraries' own tests too.
BYTECODE = $(BIN)/python -m compileall -qq -j0 -x '/tests/' .venv/lib
SOURCES = pyproject.toml $(shell find app sim strategies analysis -type d -not -name __pycache__)

.PHONY: demo test test-thorough test-oldest checksums lint

demo: .venv/installed
	$(BIN)/daifugo simulate --rules federation --games $(GAMES) --seed 1 --out runs/demo --overwrite
	$(BIN)/daifugo report runs/demo

test: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-thorough: .venv/installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -m thorough

# The seeded checksums, a page and a study, on the lowest version of each dependency.
test-oldest:
	$(PYTHON) -m venv --clear $(OLDEST)
	$(PYTHON) .ci/oldest.py >$(OLDEST)/constraints.txt
	$(OLDEST)/bin/pip install --quiet --disable-pip-version-check --only-binary :all: \
		--constraint $(OLDEST)/constraints.txt . hypothesis pytest
	$(OLDEST)/bin/pytest -W default tests/test_checksums.py
	$(OLDEST)/bin/daifugo simulate --games 2000 --seed 1 --out $(OLDEST)/run
	$(OLDEST)/bin/daifugo report $(OLDEST)/run --html $(OLDEST)/run.html
	$(OLDEST)/bin/daifugo study miyako-ochi --games 2000 --seed 1 --out $(OLDEST)/study

# Renew the seeded checksums, after a behaviour version has been raised.
checksums: .venv/installed-test
	$(BIN)/python tests/test_checksums.py

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "daifugo needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: $(SOURCES) | $(BIN)/pip
	$(INSTALL) .
	-@$(BYTECODE)
	@touch $@

.venv/installed-%: $(SOURCES) | $(BIN)/pip
	$(INSTALL) '.[$*]'
	-@$(BYTECODE)
	@touch $@ .venv/installed
