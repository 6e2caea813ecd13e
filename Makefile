# Debian's own Python, which sees the packages that scripts/setup installs.
PYTHON ?= /usr/bin/python3

.PHONY: all demo test test-vm conformance lint format bench fuzz clean
.NOTPARALLEL:

all: build/build.ninja
	cmake --build build --target hostler

build/build.ninja:
	cmake -S . -B build -G Ninja

demo:
	@scripts/setup
	@$(MAKE) --no-print-directory all
	@scripts/demo

test:
	@scripts/setup --test
	@$(MAKE) --no-print-directory all
	cmake --build build --target unit_tests
	ctest --test-dir build --output-on-failure --no-tests=error
	$(PYTHON) -m pytest tests/e2e

test-vm:
	@scripts/setup --test --vm
	@$(MAKE) --no-print-directory all
	$(PYTHON) -m pytest tests/vm --exitfirst --verbose --capture=no

conformance:
	@scripts/setup --test
	@scripts/install-clients
	@$(MAKE) --no-print-directory all
	$(PYTHON) -m pytest tests/conformance

lint:
	@scripts/setup --lint
	@scripts/lint

format:
	@scripts/setup --lint
	@scripts/format

bench:
	@scripts/setup --test --bench
	@$(MAKE) --no-print-directory all
	bench/run

fuzz:
	@scripts/setup --fuzz
	scripts/fuzz

clean:
	rm -rf build .mypy_cache .pytest_cache
