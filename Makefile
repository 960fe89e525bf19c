# Inside an activated conda environment made from environment.yml, run `make VENV= book`.
PYTHON ?= python3
VENV ?= .venv
READY := $(if $(VENV),$(VENV)/.installed)
BIN := $(if $(VENV),$(abspath $(VENV))/bin/)
# Notebook kernels are found on PATH.
export PATH := $(if $(VENV),$(abspath $(VENV))/bin:)$(PATH)
# The live cells are small, and extra threads only make them wait on a busy machine.
book test refresh: export OMP_NUM_THREADS ?= 1

.PHONY: book test lab refresh clean

book: $(READY)
	$(BIN)jupyter-book build . --all --warningiserror --keep-going

# The browser tests read the built book.
test: book
	$(BIN)ruff check
	$(BIN)ruff format --check
	$(BIN)mypy
	CIRCUITBOOK_CHECK_FIGURES=$(CURDIR)/tests/figure_references \
		$(BIN)pytest --nbval --nbval-current-env --doctest-modules tests lib book

lab: $(READY)
	$(BIN)jupyter-lab book

refresh: $(READY)
	$(BIN)python tools/refresh.py $(CHAPTERS)

clean:
	rm -rf _build

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)python -m pip install --quiet --editable ".[book,cluster,films,recordings,test]"
	touch $@
