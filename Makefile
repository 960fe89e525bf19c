# Inside an activated conda environment made from environment.yml, run `make VENV= book`.
SHELL := bash
PYTHON ?= python3
VENV ?= .venv
READY := $(if $(VENV),$(VENV)/.installed)
BIN := $(if $(VENV),$(abspath $(VENV))/bin/)
# Notebook kernels are found on PATH.
export PATH := $(if $(VENV),$(abspath $(VENV))/bin:)$(PATH)
# The live cells are small, and extra threads only make them wait on a busy machine.
book test refresh: export OMP_NUM_THREADS ?= 1

.PHONY: book test lab refresh gpu clean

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

# Checks CUDA against the CPU, times it, and then runs Tables 1 and 2 on the paper's 50 seeds.
gpu: $(READY)
	$(BIN)python -c "from circuitbook.devices import check_device; check_device('cuda')"
	$(BIN)pytest -m gpu tests
	$(BIN)python -m benchmarks.gpu
	time -p $(BIN)circuitbook reproduce bowtie-synthetic bowtie-mnist bowtie-odor --device cuda --seeds 50
	$(BIN)circuitbook reproduce bowtie-glorot bowtie-widths bowtie-sizes bowtie-crossed \
		bowtie-one-matrix bowtie-phases bowtie-phases-held-out bowtie-phases-full-size \
		bowtie-variants --device cuda --seeds 10

clean:
	rm -rf _build

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)python -m pip install --quiet --editable ".[book,cluster,films,recordings,test]"
	touch $@
