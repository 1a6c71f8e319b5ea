PYTHON ?= python3

.PHONY: demo test lint docs benchmarks

# Compile an example corpus to QASM in out/demo, and evaluate it on the JIT.
demo: .venv/installed
	.venv/bin/qnlpc compile examples/corpora/wildlife.txt -o out/demo
	.venv/bin/qnlpc run examples/corpora/wildlife.txt

# One OpenMP thread for each worker, or torch and Aer spin against each other.
test: lint
	OMP_NUM_THREADS=1 .venv-test/bin/python -m pytest -q -n auto --dist worksteal

lint: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	PYTHON=$(CURDIR)/.venv-test/bin/python tools/typecheck.sh

# Build the manual as a site, in build/site.
docs: .venv-test/installed
	.venv-test/bin/python -m sphinx --fail-on-warning --quiet --conf-dir docs . build/site

# Rewrite the tables of measurements in docs/.
benchmarks: .venv-test/installed
	.venv-test/bin/uv pip install --quiet --python .venv-test --editable '.[benchmarks]'
	.venv-test/bin/python benchmarks/regenerate.py $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

# The tests need every extra, and uv installs that many packages several times faster than pip.
# torch comes through pip, which honours a local choice of build, such as a CPU-only one.
.venv-test/installed: pyproject.toml
	$(PYTHON) -m venv .venv-test
	.venv-test/bin/python -m pip install --quiet --no-compile uv 'torch==2.13.0'
	.venv-test/bin/uv pip install --quiet --python .venv-test --editable '.[test]'
	touch $@
