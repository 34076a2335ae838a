# make          builds build/rasterd
# make run      installs what is missing, builds, and serves; ARGS="--port 9000" passes flags
# make test     installs what is missing, and runs the tests (alone: make unit, make http, make test-docs)
# make lint     checks the format, and runs the linters; make format mends the format
# make bench    measures speed and memory beside the peers (see tests/bench/bench.mk)
# make soak     runs the load tests at full length
# make fuzz     runs each fuzzer for FUZZ_SECONDS; FUZZ=gltf picks one
# make image    builds the container image with buildah, and tries it
# make install  installs under PREFIX; make deb builds Debian packages (see packaging/packaging.mk)
# make schema   rewrites the parts of openapi.yaml and the docs that come from the field tables
# make gallery  draws the pictures of docs/techniques.md again
# make test-aarch64, make clean
#
# SANITIZE=address,undefined or SANITIZE=thread builds into a folder of its own. WERROR=1 makes warnings
# errors. V=1 shows the commands.

ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
MAKEFLAGS += --no-print-directory --no-builtin-rules $(if $(V),,--silent)
.DELETE_ON_ERROR:

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config
LIBRARIES := libmicrohttpd libcjson libpng libisal libcrypto libjpeg libturbojpeg libwebp libwebpmux libzip expat libcurl \
	hiredis libssl libutf8proc

# GCC builds the product. Clang lints, fuzzes and cross-compiles it.
GCC_VERSION := 16
CLANG_VERSION := 22
C_STANDARD := -std=c23
CXX_STANDARD := -std=c++23

ifneq ($(filter-out clean image,$(or $(MAKECMDGOALS),all)),)
check_compiler = $(shell scripts/check-version $(if $(findstring clang,$(1)),Clang $(CLANG_VERSION),GCC $(GCC_VERSION)) \
	"$$($(1) -dumpfullversion -dumpversion 2>/dev/null)" 2>&1)
COMPILER_ERROR := $(or $(call check_compiler,$(CC)),$(call check_compiler,$(CXX)))
$(if $(COMPILER_ERROR),$(error $(COMPILER_ERROR)))
endif

CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
WARNINGS := -Wall -Wextra -Wshadow -Wvla $(if $(WERROR),-Werror)
# Without contraction every instruction set rounds alike, and so draws the same bytes. The objects are
# position-independent so that one set serves the program and the shared library.
CODEGEN := -pthread -ffp-contract=off -fno-math-errno -fPIC -fno-semantic-interposition \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
INCLUDES := -I. -D_GNU_SOURCE $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
COMPILE_FLAGS = $(INCLUDES) $(WARNINGS) $(CODEGEN) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c
# The compiler's libstdc++ may be newer than the system's, so it is linked in, with its symbols hidden. libgcc_s stays
# shared and operator new stays exported: draco_shim.cc throws through libdraco's frames, which takes one unwinder.
COMPILER_RUNTIME := -l:libstdc++.a -Wl,--exclude-libs=libstdc++.a
ifdef SANITIZE
COMPILER_RUNTIME := -lstdc++ -Wl,-rpath=$(dir $(realpath $(shell $(CC) -print-file-name=libasan.so)))
endif
LDLIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lmeshoptimizer -ldraco \
	$(COMPILER_RUNTIME) -lm

# A *.simd.c file is compiled once for each instruction set.
ISAS := baseline $(if $(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2)
ISA_FLAGS_avx2 := -mavx2 -mbmi -mbmi2 -mpopcnt
# Else GCC copies a struct of vectors in halves, and the next load of a whole one stalls.
ISA_TUNING_avx2 := $(if $(shell $(CC) -mmove-max=256 -fsyntax-only -xc /dev/null 2>&1 || echo no),,-mmove-max=256)

SOURCES := $(sort $(shell find renderer api server -name '*.c' -o -name '*.cc'))
KERNELS := $(filter %.simd.c,$(SOURCES))
OBJECTS := $(patsubst %,$(BUILD)/%.o,$(basename $(filter-out $(KERNELS) server/main.c,$(SOURCES)))) \
	$(foreach isa,$(ISAS),$(KERNELS:%.simd.c=$(BUILD)/%.$(isa).o))
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
# The thread sanitizer has nothing to find in a test that starts no thread.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(if $(filter thread,$(SANITIZE)), \
	$(shell grep -lE 'threads_for_test|assert_same_(everywhere|on_threads)|pthread_|pool_' tests/unit/test_*.c),$(wildcard tests/unit/test_*.c)))

say = printf '  %-7s %s\n' $(1) $(2)
from_conda = micromamba create --yes --quiet --prefix $(CURDIR)/build/$(1) --override-channels -c conda-forge $(2)
link = $(call say,link,$@) && $(CC) $(CODEGEN) $(LDFLAGS) $^ $(1) $(LDLIBS) -o $@

## Building

.DEFAULT_GOAL := $(BUILD)/rasterd
include converter/converter.mk

$(BUILD)/rasterd: $(BUILD)/server/main.o $(BUILD)/rasterd.a | $(CONVERTER)
	$(call link)

$(UNIT_TESTS): %: %.o $(BUILD)/support.a $(BUILD)/rasterd.a
	$(call link,-lcmocka)

$(BUILD)/rasterd.a: $(OBJECTS)
$(BUILD)/support.a: $(SUPPORT)
$(BUILD)/%.a:
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D) && $(call say,compile,$<)
	$(CC) $(C_STANDARD) $(COMPILE_FLAGS) $< -o $@

$(BUILD)/%.o: %.cc
	@mkdir -p $(@D) && $(call say,compile,$<)
	$(CXX) $(CXX_STANDARD) $(COMPILE_FLAGS) $< -o $@

define kernel_rule
$$(BUILD)/%.$(1).o: %.simd.c
	@mkdir -p $$(@D) && $$(call say,compile,"$$< ($(1))")
	$$(CC) $(C_STANDARD) $$(COMPILE_FLAGS) -DISA=$(1) $$(ISA_FLAGS_$(1)) $$(ISA_TUNING_$(1)) $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

-include $(wildcard $(patsubst %.o,%.d,$(OBJECTS) $(SUPPORT) $(UNIT_TESTS:=.o) $(BUILD)/server/main.o) $(BUILD)/tests/fuzz/*.d)

.PHONY: schema clean
schema: $(BUILD)/tests/unit/test_schema
	$< --write
	$(MAKE) web-types

clean:
	rm -rf build

## Running and testing. A target that installs packages goes on in a second make, which sees them.

PROGRAMS = RASTERD_BINARY=$(BUILD)/rasterd NGINX=$(NGINX) REDIS_SERVER=$(REDIS_SERVER) WEED=$(WEED)
PYTEST = $(PROGRAMS) $(PYTHON) -B -m pytest -q

.PHONY: run test unit http
run:
	scripts/install-packages build convert
	$(MAKE)
	exec $(BUILD)/rasterd $(ARGS)

test:
	scripts/install-packages build convert test
	$(MAKE) $(BUILD)/rasterd $(UNIT_TESTS)
	$(MAKE) unit
	$(MAKE) http
	$(if $(SANITIZE),,$(MAKE) test-docs)

unit: $(UNIT_TESTS:=.run)
%.run: %
	$(EMULATOR) $< >$<.log 2>&1 || { cat $<.log; exit 1; }
	@$(call say,passed,"$(notdir $<): $$(grep -c '^\[ *OK \]' $<.log) tests")

# Installing nginx would start it as a service, so a machine without it gets a copy under build/.
NGINX := $(or $(shell PATH="$$PATH:/usr/sbin" command -v nginx),build/nginx/usr/sbin/nginx)
build/nginx/usr/sbin/nginx:
	scripts/unpack-packages build/nginx native nginx

# And so would installing Redis.
REDIS_SERVER := $(or $(shell command -v redis-server),build/redis/usr/bin/redis-server)
build/redis/usr/bin/redis-server:
	scripts/unpack-packages build/redis native redis-server

# SeaweedFS, the tests' S3 server, comes from conda-forge. Without it they skip, or fail if REQUIRE_S3 is set.
WEED := $(or $(shell command -v weed),$(wildcard build/seaweedfs/bin/weed), \
	$(if $(shell command -v micromamba),build/seaweedfs/bin/weed))
build/seaweedfs/bin/weed:
	$(call from_conda,seaweedfs,seaweedfs)

http: $(BUILD)/rasterd $(NGINX) $(REDIS_SERVER) $(WEED)
	$(PYTEST) -rfEs tests/http

# Writes the fixture of a release's stored data, which every later build must open.
.PHONY: record-release
record-release: $(BUILD)/rasterd $(REDIS_SERVER) $(WEED)
	$(PROGRAMS) PYTHONPATH=tests/http $(PYTHON) -B tests/releases/record.py

.PHONY: soak image
soak:
	scripts/install-packages build convert test
	$(MAKE) $(BUILD)/rasterd $(NGINX)
	SOAK=1 $(PYTEST) -rP tests/http/test_load.py tests/http/test_fairness.py

image:
	scripts/install-packages image
	scripts/try-image

# The whole program is built for aarch64, and the tests that need only the renderer run under emulation.
SYSROOT = $(CURDIR)/build/aarch64/sysroot
CROSS_FLAGS = --target=aarch64-linux-gnu --sysroot=$(SYSROOT)
RENDERER_TESTS = $(basename $(shell grep -LE 'include "(api|server)/' tests/unit/test_*.c))

$(SYSROOT): scripts/install-packages
	rm -rf $@ $@.part
	scripts/unpack-packages $@.part arm64 libstdc++-12-dev libcmocka-dev $$($< --list build | grep -o 'lib[^ ]*')
	mv $@.part $@ && touch $@

.PHONY: test-aarch64
test-aarch64: $(SYSROOT)
	scripts/install-packages build arm
	$(MAKE) BUILD=build/aarch64 CC="clang-$(CLANG_VERSION) $(CROSS_FLAGS)" CXX="clang++-$(CLANG_VERSION) $(CROSS_FLAGS)" \
		AR=llvm-ar-$(CLANG_VERSION) CFLAGS=-O2 LDFLAGS=-fuse-ld=lld-$(CLANG_VERSION) \
		PKG_CONFIG="PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_SYSTEM_INCLUDE_PATH=$(SYSROOT)/usr/include \
			PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig pkg-config" \
		EMULATOR="qemu-aarch64 -L $(SYSROOT)" build/aarch64/rasterd $(RENDERER_TESTS:%=build/aarch64/%.run)

## Fuzzing. Findings are left in build/fuzz; to replay one: FUZZ_TARGET=NAME build/fuzz/fuzzer FILE

FUZZ_TARGETS := gltf meshes converted images scene http
FUZZ ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 5
FUZZ_SEEDS := build/fuzz/seeds

# The pointer check is off because clang counts NULL + 0, the end of an empty array, as an overflow.
.PHONY: fuzz
fuzz:
	scripts/install-packages build convert test fuzz
	$(MAKE) $(FUZZ_SEEDS)
	$(MAKE) BUILD=build/fuzz CC=clang-$(CLANG_VERSION) CXX=clang++-$(CLANG_VERSION) SANITIZE=fuzzer-no-link,address,undefined \
		CFLAGS="-O1 -g1 -fno-sanitize=pointer-overflow" build/fuzz/fuzzer
	for target in $(FUZZ); do \
		log=build/fuzz/$$target.log; mkdir -p build/fuzz/corpus/$$target; \
		FUZZ_TARGET=$$target build/fuzz/fuzzer build/fuzz/corpus/$$target $(FUZZ_SEEDS)/$$target -max_len=16384 \
			-dict=$(FUZZ_SEEDS)/words -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=build/fuzz/$$target- 2>$$log \
			|| { grep -v "^#[0-9]*\s" $$log | tail -n 60; exit 1; }; \
		$(call say,fuzzed,"$$target: $$(tail -n 1 $$log)"); \
	done

FUZZER_WRAPPED := arena_create_infallible converter_run glb_flush_output glb_init_output
$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/tests/fuzz/converter.o $(FUZZED_CONVERTER_OBJECTS) $(BUILD)/rasterd.a
	$(call link,-fsanitize=fuzzer -fsanitize-link-c++-runtime $(FUZZER_WRAPPED:%=-Wl$(comma)--wrap=%))

# The seeds are what the tests feed to the readers, and the dictionary is the words in the readers' source.
RECORDED := model_import image_decode_hdr image_decode_texture multipart_parse scene_load
SEED_TESTS := 3mf collada encodings fbx formats gltf image_formats model_defaults model_files outputs pipeline queries \
	scene_errors scenes shaping subject
RECORDERS := $(patsubst $(BUILD)/%,$(BUILD)/recording/%,$(UNIT_TESTS) $(BUILD)/server/main)

$(RECORDERS): $(BUILD)/recording/%: $(BUILD)/%.o $(BUILD)/tests/fuzz/record.o $(BUILD)/support.a $(BUILD)/rasterd.a
	mkdir -p $(@D)
	$(call link,-lcmocka $(RECORDED:%=-Wl$(comma)--wrap=%))

$(FUZZ_SEEDS): | $(BUILD)/rasterd-convert
	mkdir -p $(FUZZ_TARGETS:%=$@.part/%)
	install -D -t $(dir $(lastword $(RECORDERS))) $|
	SEED_FOLDER=$@.part $(MAKE) $(lastword $(RECORDERS)) $(addsuffix .run,$(filter-out %/main,$(RECORDERS))) >/dev/null
	SEED_FOLDER=$@.part RASTERD_BINARY=$(lastword $(RECORDERS)) $(PYTHON) -B -m pytest -q \
		$(patsubst %,tests/http/test_%.py,$(SEED_TESTS))
	printf 'https://cdn.example:443/x/../models/a%%20b.glb?c#d' >$@.part/http/url
	grep -rhoE '"[A-Za-z_][A-Za-z0-9_:-]{1,40}"' api converter/model | sort -u >$@.part/words
	mv $@.part $@

include docs/docs.mk
include tests/bench/bench.mk
include web/web.mk
include packaging/packaging.mk

## Linting

C_FILES = $(sort $(shell find renderer api server library converter tests -name '*.[ch]' -o -name '*.cc'))
SCRIPTS = $(wildcard .ci/run scripts/* docker/collect-runtime web/tools/embed)
TYPED_PYTHON = $(shell find . -name '*.py' -not -path './build/*' -not -name 'test_*' -not -name conftest.py)
WIDEST_ISA := $(lastword $(ISAS))

.PHONY: lint format lint-format lint-layers lint-python lint-javascript lint-shell lint-openapi lint-deployment
lint:
	scripts/install-packages build convert test lint
	$(MAKE) --keep-going lint-format lint-layers lint-python lint-javascript lint-shell lint-openapi lint-deployment \
		$(addsuffix .tidy,$(filter-out %.h,$(C_FILES)))

format:
	clang-format-$(CLANG_VERSION) -i $(C_FILES)

lint-format:
	clang-format-$(CLANG_VERSION) --dry-run --Werror $(C_FILES)

# The analyser gets a tenth of its usual budget for each function, and so takes a fifth of the time. It
# knows only the older builtin behind va_start.
%.tidy: %
	@$(call say,tidy,$<)
	report=$$(clang-tidy-$(CLANG_VERSION) --quiet $< -- $(if $(filter %.cc,$<),$(CXX_STANDARD),$(C_STANDARD)) $(INCLUDES) $(WARNINGS) \
		-Xclang -analyzer-config -Xclang max-nodes=22500 -D__builtin_c23_va_start=__builtin_va_start \
		$(if $(filter %.simd.c,$<),-DISA=$(WIDEST_ISA) $(ISA_FLAGS_$(WIDEST_ISA))) 2>&1) || { echo "$$report"; exit 1; }

lint-layers:
	$(PYTHON) -B -m pytest -q tests/layers
	$(PYTHON) -B tests/layers/check.py

lint-python:
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy --no-error-summary $(TYPED_PYTHON)

lint-javascript: lint-web
	npx --yes oxlint@1.101.0 --deny-warnings

lint-shell:
	shellcheck $(SCRIPTS)

# Compose only reads the files, and is given no engine to talk to.
lint-deployment: $(if $(shell command -v micromamba),build/compose/bin/docker-compose) | check-node
	npm install --prefix build/kubernetes --silent --ignore-scripts --no-audit kubernetes-models@5.1.0 yaml@2.9.1
	node tests/deployment/validate.mjs build/kubernetes docker/kubernetes.yaml
	$(if $<,DOCKER_HOST=unix://$(CURDIR)/build/no-engine $< -f docker/compose.yaml -f docker/compose.redis-s3.yaml \
		config --quiet,echo "Skipped the compose files: there is no micromamba to fetch Compose with.")

build/compose/bin/docker-compose:
	$(call from_conda,compose,docker-compose)

lint-openapi: check-node
	REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true npx --yes @redocly/cli@2.101.1 lint openapi.yaml
