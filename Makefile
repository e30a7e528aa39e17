# The front door. CMake does the work.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
# A benchmark in tests/bench, and its arguments.
BENCH ?= speed
PREFIX ?= /usr/local
# How many seconds to fuzz each target, and which if not all.
FUZZ ?= 300

.PHONY: all demo install package conda test test-device test-packages test-all oracle bench lint sanitize sanitize-quick fuzz clean

configure = if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi; \
	cmake -S . --log-level=WARNING
# Builds the target $(2) with the sanitizers $(1), in a folder of that name.
sanitized = scripts/install-packages.sh build test sanitize && $(configure) -B $(BUILD)/$(1) \
	-DCMAKE_CXX_COMPILER=clang++ -DNDC_SANITIZE=$(1) && \
	cmake --build $(BUILD)/$(1) --parallel $(JOBS) --target $(2)
# What is installed may run on other processors than this one.
for_any_machine = $(MAKE) --no-print-directory all CMAKE_FLAGS='-DNDC_AVX512=ON $(CMAKE_FLAGS)'
# Many tests mostly wait, for MPI or for a terminal.
run_tests = ctest --parallel $$((3 * $(JOBS))) --output-on-failure --no-tests=error --test-dir

all:
	@$(configure) -B $(BUILD) $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS)

demo:
	@scripts/install-packages.sh build
	@$(MAKE) --no-print-directory all
	@examples/demo.sh $(BUILD)/ndc

install:
	@scripts/install-packages.sh build
	+@$(for_any_machine)
	@cmake --install $(BUILD) --prefix $(PREFIX)

package:
	@scripts/install-packages.sh build package
	+@$(for_any_machine)
	@cpack --config $(BUILD)/CPackConfig.cmake

conda:
	@scripts/install-packages.sh build
	@scripts/conda.sh $(BUILD)

test:
	@scripts/install-packages.sh build test
	@$(MAKE) --no-print-directory all
	@cmake --build $(BUILD) --parallel $(JOBS) --target ndc_tests
	@$(run_tests) $(BUILD) -E ^device/
	@grep -h '^skipped: ' $(BUILD)/Testing/Temporary/LastTest.log | sort -u

test-device:
	@scripts/install-packages.sh build test device
	@$(MAKE) --no-print-directory all
	@cmake --build $(BUILD) --parallel $(JOBS) --target ndc_tests
	@$(run_tests) $(BUILD) -R ^device/

test-packages: package conda
	@scripts/install-packages.sh test clean-root
	@cmake --build $(BUILD) --parallel $(JOBS) --target ndc_replay
	@tests/packages/check_conda.sh $(BUILD)
	@tests/packages/check_clean_root.sh $(BUILD)

test-all:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/all CMAKE_FLAGS='$(CMAKE_FLAGS) -DNDC_TEST_MATRIX=ON'

oracle:
	@scripts/install-packages.sh build oracle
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

sanitize:
	@$(call sanitized,address,ndc_tests)
	@$(run_tests) $(BUILD)/address -E quick
	@$(call sanitized,thread,ndc_tests)
	@TSAN_OPTIONS=suppressions=$(CURDIR)/tests/threads/suppressions.txt \
		$(run_tests) $(BUILD)/thread -R 'threads|units'

sanitize-quick:
	@$(call sanitized,address,ndc_tests)
	@$(run_tests) $(BUILD)/address -R quick
	@$(call sanitized,thread,ndc_threads)
	@$(BUILD)/thread/ndc_threads

fuzz:
	@$(call sanitized,fuzzer,ndc_fuzz)
	@scripts/fuzz.sh $(BUILD)/fuzzer $(JOBS) $(FUZZ)

clean:
	rm -rf $(BUILD)
