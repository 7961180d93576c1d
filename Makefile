# Short names for the CMake presets and the checks. Each target installs what it lacks, through scripts/set-up.
PRESET ?= release
WERROR ?= OFF
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD = $(if $(filter release,$(PRESET)),build,build-$(PRESET))
CONFIGURE = cmake --preset $(PRESET) --log-level=WARNING -DTENSEL_WERROR=$(WERROR)
# An interpreter cannot load a module that was built with the sanitizers.
WITH_PYTHON = $(if $(filter release,$(PRESET)),-DTENSEL_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/.venv/bin/python)
C_FILES = $(shell find bench cli examples fuzz include pjrt python scripts src tests -name '*.[ch]' -o -name '*.inc')
BENCH = .venv-bench/jax/bin/python -m bench --tensel $(BUILD)/tensel --python tensorflow=.venv-bench/tensorflow/bin/python
THREAD_TESTS = api_cancel_test api_threads_test runtime_pool_test
MAKEFLAGS += --no-print-directory

.PHONY: all demo docs install package python test test-threads fuzz bench lint format clean

all:
	@scripts/set-up build
	$(CONFIGURE)
	cmake --build $(BUILD) --parallel $(JOBS) --target tensel tensel_shared tensel_static

demo: all
	cmake --build $(BUILD) --target classify
	$(BUILD)/classify examples/digits/model.mlir examples/digits/samples.npz

install: all
	cmake --install $(BUILD) --prefix $(PREFIX) --strip

package: all
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

# The Python package, for PYTHONPATH=build/python.
python:
	@scripts/set-up python
	$(CONFIGURE) $(WITH_PYTHON)
	cmake --build $(BUILD) --parallel $(JOBS) --target tensel_pjrt tensel_python

test:
	@scripts/set-up test
	$(CONFIGURE) $(WITH_PYTHON) -DTENSEL_TESTS=ON
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

# ThreadSanitizer cannot start under the widest address randomization, so that is turned off where it may be.
test-threads: PRESET = threads
test-threads:
	@scripts/set-up test
	$(CONFIGURE)
	cmake --build $(BUILD) --parallel $(JOBS) --target $(THREAD_TESTS)
	$$(setarch -R true 2>/dev/null && echo setarch -R) \
	  ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure -R "$$(echo $(THREAD_TESTS) | tr ' ' '|')"

# SITE_URL is where the site will be served, for its sitemap.
docs:
	@scripts/set-up docs
	$(CONFIGURE)
	cmake --build $(BUILD) --parallel $(JOBS) --target reference
	@for page in cli/tensel.1 docs/*.md; do \
	    $(BUILD)/reference <$$page >$(BUILD)/page || { echo "in $$page" >&2; exit 1; }; \
	    cmp -s $(BUILD)/page $$page || cp -v $(BUILD)/page $$page; \
	done
	.venv/bin/mkdocs build

# TARGETS picks targets and gives options, as in TARGETS="mlir tflite --minutes 60".
fuzz: all
	@scripts/set-up fuzz
	cmake --preset fuzz --log-level=WARNING
	cmake --build build-fuzz --parallel $(JOBS) --target fuzzer
	.venv/bin/python -m fuzz.seeds $(BUILD) build-fuzz/seeds
	.venv/bin/python -m fuzz.run build-fuzz $(TARGETS)

# PARTS picks parts and gives options, as in PARTS="loop tables -k kalman".
bench: all python
	@scripts/set-up bench
ifdef PARTS
	$(BENCH) $(PARTS)
else
	$(BENCH) tflite --threads 1; one=$$?; \
	$(BENCH) machine network loop array tflite tensorflow checks tables && exit $$one
endif

lint:
	@scripts/set-up lint
	$(CONFIGURE) $(WITH_PYTHON) -DTENSEL_TESTS=ON
	cmake --build $(BUILD) --parallel $(JOBS) --target standalone # it includes a header that tensel writes
	@clang-format --dry-run --Werror $(C_FILES)
	.venv/bin/python scripts/check_layers.py
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	@echo $(filter %.c,$(C_FILES)) | xargs -n 8 -P $(JOBS) clang-tidy -p $(BUILD) --quiet --extra-arg=-fno-caret-diagnostics

format:
	@scripts/set-up lint
	@clang-format -i $(C_FILES)
	.venv/bin/ruff format

clean:
	rm -rf build build-fuzz build-sanitize build-threads
