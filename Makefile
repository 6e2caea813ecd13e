# Debian's own Python, which sees the packages that scripts/setup installs.
PYTHON ?= /usr/bin/python3
# The end-to-end tests mostly wait, so more files run at once than a small machine has cores.
WORKERS ?= 4
PYTEST = $(PYTHON) -m pytest -n $(WORKERS) --dist loadfile
# Those that depend on Slurm's release. `make conformance` repeats them on a later one.
SLURM_TESTS = $(patsubst %,tests/e2e/test_%.py, accounting autoscaling budgets google_example heterogeneous_requeues \
	inspection jobs places reboot requeues restore scheduling settings supervision updates users why)
# The requests that the tests send to the stand-in cloud are kept here, and `make conformance` judges them.
CALLS = build/cloud-calls
CLOUD_TESTS := $(shell grep -lE "open_cloud|on_the_stand_in" tests/e2e/test_*.py)
recording = rm -rf $(CALLS) && HOSTLER_CLOUD_CALLS=$(CALLS) $(PYTEST) $(1) && touch $(CALLS)/complete

.PHONY: all arm64 package demo images test test-vm soak conformance lint format bench fuzz sanitize clean
.NOTPARALLEL:

all: build/build.ninja
	cmake --build build --target hostler

build/build.ninja:
	cmake -S . -B build -G Ninja

# For clusters with arm64 machines. hostler looks for it beside itself.
arm64:
	@scripts/setup --arm64
	scripts/make-sysroot build/arm64/sysroot
	cmake -S . -B build/arm64 -G Ninja --toolchain cmake/arm64.cmake -DCMAKE_SYSROOT=$(CURDIR)/build/arm64/sysroot
	cmake --build build/arm64 --target hostler
	qemu-aarch64 build/arm64/hostler --version
	install build/arm64/hostler build/hostler-arm64

# A .deb and a tarball, in build/packages.
package:
	@scripts/setup
	@$(MAKE) --no-print-directory all
	cpack --config build/CPackConfig.cmake -B build/packages

demo:
	@scripts/setup
	@$(MAKE) --no-print-directory all
	@scripts/demo

# The Debian roots that the tests use. A test makes the one that it lacks.
images:
	@scripts/setup --test
	cd tests/e2e && $(PYTHON) -m harness.images slurm bare debian13

test:
	@scripts/setup --test
	@$(MAKE) --no-print-directory all
	cmake --build build --target unit_tests
	ctest --test-dir build --output-on-failure --no-tests=error --parallel 2
	npm --prefix console run --silent test
	$(call recording,tests/e2e)

$(CALLS)/complete: build/hostler $(CLOUD_TESTS) $(wildcard tests/cloud/*.py)
	$(call recording,$(CLOUD_TESTS))

test-vm:
	@scripts/setup --test --vm
	@$(MAKE) --no-print-directory all
	$(PYTHON) -m pytest tests/vm --exitfirst --verbose --capture=no

soak:
	@scripts/setup --test
	@$(MAKE) --no-print-directory all
	$(PYTHON) -m pytest tests/soak --capture=no

conformance:
	@scripts/setup --test
	@scripts/install-clients
	@$(MAKE) --no-print-directory all
	@$(MAKE) --no-print-directory $(CALLS)/complete
	$(PYTEST) tests/conformance
	HOSTLER_TEST_IMAGE=debian13 $(PYTEST) $(SLURM_TESTS)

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

sanitize:
	@scripts/setup --test --fuzz
	scripts/sanitize

clean:
	rm -rf build console/node_modules .mypy_cache .pytest_cache
