# Every target first creates .env from environment.yml. Nothing needs activating.
ENV := $(CURDIR)/.env
BENCH_ENV := $(CURDIR)/.env-bench
export PATH := $(ENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/python
export PKG_CONFIG_PATH := $(ENV)/lib/pkgconfig:$(ENV)/share/pkgconfig

# Through env, because make itself looks programs up on the PATH that it was started with.
RUN := env
CONFIGURE := $(RUN) cmake -S . -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$(ENV)" -DCMAKE_C_COMPILER="$(ENV)/bin/gcc" \
	-DCMAKE_CXX_COMPILER="$(ENV)/bin/g++"
C_FILES = $(shell find include src tests examples bench -name '*.[ch]' -o -name '*.cpp')
CUDA_FILES = $(wildcard src/nn/cuda/*.cu*)
KNOWN_LEAKS := LSAN_OPTIONS="print_suppressions=0:suppressions=$(CURDIR)/tests/leaks.txt"
MOTION_GROUPS := fit condition dmp step pi2 command
POLICY_GROUPS := act int8 train start
BENCHMARK = $(RUN) -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$(BENCH_ENV)/bin/python"

.PHONY: all demo test test-c test-python test-sanitized lint format docs bench reproduce clean

all: .env/.ready
	@test -f build/build.ninja || $(CONFIGURE) -B build -DWAZA_BUILD_TESTS=ON -DWAZA_WERROR=$(if $(CI),ON,OFF)
	@$(RUN) cmake --build build --target waza

.env/.ready: environment.yml
	scripts/create_env.sh "$(ENV)" environment.yml
	rm -rf build
	touch $@

demo: all
	examples/demo.sh demo

test: lint test-c test-python test-sanitized

test-c: all
	$(RUN) cmake --build build
	$(RUN) ctest --test-dir build --output-on-failure

test-python: all
	$(RUN) pytest

# Every test again under ASan and UBSan, with warnings as errors. Python itself leaks, so only C and the command are
# checked for that.
test-sanitized: all
	$(CONFIGURE) -B build/sanitized -DWAZA_BUILD_TESTS=ON -DWAZA_WERROR=ON -DWAZA_SANITIZE=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo
	$(RUN) cmake --build build/sanitized
	$(RUN) $(KNOWN_LEAKS) ctest --test-dir build/sanitized --output-on-failure
	$(RUN) WAZA_LIBRARY_DIR="$(CURDIR)/build/sanitized" ASAN_OPTIONS=detect_leaks=0 $(KNOWN_LEAKS) \
		LD_PRELOAD="$(ENV)/lib/libasan.so $(ENV)/lib/libstdc++.so" pytest

lint: all
	$(RUN) clang-format --dry-run --Werror $(C_FILES) $(CUDA_FILES)
	printf '%s\n' $(filter-out %.h,$(C_FILES)) | xargs -P "$$(nproc)" -n 4 scripts/tidy.sh
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

format: .env/.ready
	$(RUN) clang-format -i $(C_FILES) $(CUDA_FILES)
	$(RUN) ruff check --quiet --select I --fix .
	$(RUN) ruff format .

docs: all
	$(RUN) python scripts/options_page.py > docs/options.md

.env-bench/.ready: bench/requirements.txt | .env/.ready
	$(RUN) python -m venv --clear "$(BENCH_ENV)"
	"$(BENCH_ENV)/bin/pip" install --quiet --requirement bench/requirements.txt
	touch $@

bench: $(addprefix bench-,$(MOTION_GROUPS) $(POLICY_GROUPS))

bench-%: all .env-bench/.ready
	@$(RUN) cmake --build build --target bench_motion
	@$(BENCHMARK) bench/$(if $(filter $*,$(POLICY_GROUPS)),policy,motion).py $*

reproduce: all
	$(RUN) python bench/reproduce.py

clean:
	rm -rf build demo

.NOTPARALLEL:
