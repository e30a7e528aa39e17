# The front door. CMake does the work.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
# A benchmark in tests/bench, and its arguments.
BENCH ?= speed

.PHONY: all demo test oracle bench lint clean

all:
	@if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi; \
	cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS)

demo:
	@scripts/install-packages.sh build
	@$(MAKE) --no-print-directory all
	@examples/demo.sh $(BUILD)/ndc

test:
	@scripts/install-packages.sh build test
	@$(MAKE) --no-print-directory all
	@cmake --build $(BUILD) --parallel $(JOBS) --target ndc_tests
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

oracle:
	@scripts/install-packages.sh build
	@$(MAKE) --no-print-directory all
	@scripts/oracle.sh $(BUILD)

bench:
	@scripts/install-packages.sh build bench
	@$(MAKE) --no-print-directory all
	@scripts/bench.sh $(BUILD) $(BENCH)

lint:
	@scripts/install-packages.sh build test lint
	@$(MAKE) --no-print-directory all
	@scripts/lint.sh $(BUILD) $(JOBS)

clean:
	rm -rf $(BUILD)
