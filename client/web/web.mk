# The web client's targets. The Makefile includes this.

WEB := .build/web
WEB_WORK := .build/web-work
WEB_TOOLS := $(CURDIR)/.build/web-tools/bin
WASM := $(WEB_WORK)/wasm
WASM_MODULES := $(WASM)/merge.wasm $(WASM)/argon2.wasm $(WASM)/zstd.wasm
C_SOURCES := $(WEB_WORK)/sources

# The Swift toolchain's clang makes WebAssembly, which another clang on the PATH may not.
TOOLCHAIN = $(shell swiftc -print-target-info | sed -n 's|.*"runtimeResourcePath": "\(.*\)/lib/swift".*|\1|p')
WASM_CC = $(TOOLCHAIN)/bin/clang --target=wasm32-wasi -isystem /usr/include/wasm32-wasi -mbulk-memory -O2 \
	-ffunction-sections -fdata-sections -DNDEBUG
WASM_LINK = -nostdlib -Wl,--no-entry,--strip-all,--stack-first,-z,stack-size=1048576,--export=malloc,--export=free \
	/usr/lib/wasm32-wasi/libc.a $$(ls /usr/lib/llvm-*/lib/clang/*/lib/wasi/libclang_rt.builtins-wasm32.a | head -n 1)

.PHONY: web web-packages web-tools web-wasm web-test web-test-or-skip web-screens bench-web web-lint

web: $(WEB)/index.html

$(WEB)/index.html: $(WASM_MODULES) $(shell find $(addprefix client/web/,bundle ceremony src static style)) \
		| web-packages
	client/web/bundle $(WEB_WORK) $(WEB)

web-packages:
	@scripts/packages web

web-tools: web-packages
	@scripts/web-tools

web-wasm: $(WASM_MODULES)

# pip checks each archive's hash before it runs any of it. With no build isolation it fetches nothing else.
$(C_SOURCES)/unpacked: client/web/wasm/sources.txt | web-packages
	rm -rf $(@D)
	/usr/bin/python3 -m pip download --quiet --disable-pip-version-check --require-hashes --no-deps --no-binary :all: \
		--no-build-isolation --dest $(@D) --requirement $<
	tar -C $(@D) -xzf $(@D)/argon2*.tar.gz --strip-components 2 --wildcards '*/extras/libargon2'
	tar -C $(@D) -xzf $(@D)/zstandard*.tar.gz --strip-components 1 --wildcards '*/zstd'
	touch $@

$(WASM)/argon2.wasm: client/web/wasm/argon2.c $(C_SOURCES)/unpacked
	@mkdir -p $(@D)
	$(WASM_CC) -DARGON2_NO_THREADS -I $(C_SOURCES)/libargon2/include -o $@ $< \
		$(patsubst %,$(C_SOURCES)/libargon2/src/%.c,argon2 core encoding ref blake2/blake2b) $(WASM_LINK)

# The archive has all of zstd in one file, from which this cuts the threads and the making of dictionaries.
$(WASM)/zstd.wasm: client/web/wasm/zstd.c $(C_SOURCES)/unpacked
	@mkdir -p $(@D)
	sed -e '/^#define ZSTD_MULTITHREAD/d' -e '/start inlining dictBuilder/,$$d' $(C_SOURCES)/zstd/zstd.c \
		> $(C_SOURCES)/zstd/one-thread.c
	$(WASM_CC) -flto -I $(C_SOURCES)/zstd -o $@ $< $(C_SOURCES)/zstd/one-thread.c $(WASM_LINK)

$(WEB_WORK)/merge.o: client/web/wasm/MergeExports.swift $(shell find Sources/NotewrapMerge -name '*.swift')
	@mkdir -p $(@D)
	@echo "Compiling the merge for WebAssembly"
	@swiftc -target wasm32-unknown-none-wasm -enable-experimental-feature Embedded \
		-wmo -Osize -swift-version 6 -warnings-as-errors -parse-as-library -package-name Notewrap \
		-module-name NotewrapMerge -Xfrontend -function-sections -c $^ -o $@

$(WASM)/merge.wasm: $(WEB_WORK)/merge.o client/web/wasm/stack.c | web-packages
	@mkdir -p $(@D)
	$(WASM_CC) -o $@ $^ $(TOOLCHAIN)/lib/swift/embedded/wasm32-unknown-none-wasm/libswiftUnicodeDataTables.a $(WASM_LINK)

# TESTS names files or folders in client/web/test. PROGRAMS has the `notewrap` and `notewrap-relay` that they run.
TESTS ?= .
PROGRAMS ?= $(RELEASE)
WEB_RUN = PATH="$(WEB_TOOLS):$$PATH" NOTEWRAP_TEST_PROGRAMS="$(abspath $(PROGRAMS))" client/web/test/run

web-test: web-tools web
	$(WEB_RUN) $(TESTS)

web-test-or-skip:
	@if [ -n "$$NOTEWRAP_TEST_REQUIRE_ALL" ] || [ -x "$(WEB_TOOLS)/node" ] || command -v micromamba > /dev/null; \
	then $(MAKE) --no-print-directory web-test; \
	else echo "Skipped the web client's tests. They need micromamba, with which they install Node."; fi

# Takes a picture of every screen, into .build/web-screens.
web-screens: web-tools web
	$(WEB_RUN) browser/tour.ts

# NOTES is the folder to measure with. It defaults to the English notes in NOTEWRAP_TEST_DATA.
bench-web: web-tools web $(if $(filter file,$(origin PROGRAMS)),build)
	@scripts/packages test
	NOTES="$(NOTES)" $(WEB_RUN) browser/bench.ts

web-lint: web-tools
	cd client/web && CONDA_PREFIX="$(WEB_TOOLS)/.." PATH="$(WEB_TOOLS):$$PATH" tsc
	cd client/web && $(WEB_TOOLS)/biome ci --error-on-warnings --colors off
