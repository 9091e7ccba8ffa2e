# `make run` shows Notewrap at work, and `make test` tests it. Both install what they lack.

RELEASE := .build/release
STAGE := .build/stage
DIST := .build/dist
SWIFT_FLAGS ?=
PREFIX ?= /usr/local

.PHONY: all build install uninstall dist run test test-outside api-check embedded-check soak bench bench-scale bench-latency bench-editor lint clean

all: $(STAGE)/install

build:
	@scripts/packages build
	swift build -c release $(SWIFT_FLAGS)

# A real file, so that `sudo make install` after `make` needs no Swift.
$(STAGE)/install: Package.swift README.md LICENSE $(shell find Sources client server/Sources packaging docs)
	@$(MAKE) --no-print-directory build web
	packaging/stage $(RELEASE) $(WEB) $(STAGE)

install: all
	@DESTDIR="$(DESTDIR)" $(STAGE)/install "$(PREFIX)"

uninstall:
	@DESTDIR="$(DESTDIR)" packaging/install --remove "$(PREFIX)"

dist: all
	@packaging/dist $(STAGE) $(DIST)

run: build
	@scripts/packages tour
	@scripts/tour $(RELEASE) "$${NOTES:-}"

# Many tests block their thread. If all were started at once, those with deadlines would starve.
test:
	@scripts/packages build tour test
	scripts/build_first_release
	swift build -c release --build-tests $(SWIFT_FLAGS)
	PATH="$$PATH:/usr/sbin:$(CURDIR)/.build/seaweedfs/bin" SWT_EXPERIMENTAL_MAXIMUM_PARALLELIZATION_WIDTH=$$(nproc) swift test -c release --skip-build
	@$(MAKE) --no-print-directory web-test-or-skip

# Uses the last commit as a stranger would: installed in each way, and as a library. With the SWIFT_FLAGS that
# `make test` had, it compiles the programs no second time.
test-outside: dist
	@scripts/packages test editor
	scripts/check_install.py $(STAGE) $(DIST)
	scripts/check_example.py $(STAGE)/bin

api-check:
	@scripts/packages build
	scripts/check_api.py

# The merge has to stay within Embedded Swift, so that a browser can run the same code.
embedded-check:
	swiftc -target wasm32-unknown-none-wasm -enable-experimental-feature Embedded -wmo -Osize -swift-version 6 \
		-warnings-as-errors -parse-as-library -package-name Notewrap -module-name NotewrapMerge \
		-c $$(find Sources/NotewrapMerge -name '*.swift') -o /dev/null

# Simulates for MINUTES, or RUNS times, starting from SEED. RUNS=1 prints all that happens.
SEED ?= $(shell date +%s)
RUNS ?= 1000000000
MINUTES ?= $(if $(filter command line,$(origin RUNS)),1000000,10)
soak: build
	$(RELEASE)/NotewrapSoak $(SEED) $(RUNS) $$(($(MINUTES) * 60))

# NOTES is the folder to measure with. It defaults to the notes in NOTEWRAP_TEST_DATA.
# PEERS=all adds the slow ones, rclone crypt and Syncthing. PEERS=git leaves out all the others.
PEERS ?= quick
bench: all
	@scripts/packages bench
	python3 Tests/Benchmarks/compare.py --peers $(PEERS) --chart .build/performance.svg $(STAGE)/bin $${NOTES:+"$$NOTES"}
	python3 Tests/Benchmarks/targets.py $(STAGE)/bin $${NOTES:+"$$NOTES"}

bench-scale: build
	@scripts/packages bench
	python3 Tests/Benchmarks/scale.py $(RELEASE) $${NOTES:+"$$NOTES"}

bench-latency: build
	@scripts/packages bench
	python3 Tests/Benchmarks/latency.py $(RELEASE) $${NOTES:+"$$NOTES"}

bench-editor: build
	@scripts/packages bench
	python3 Tests/Benchmarks/editor.py $(RELEASE) $${NOTES:+"$$NOTES"}

lint:
	@scripts/packages lint
	swift format lint --strict --recursive --parallel Package.swift Sources Tests client server Examples scripts
	scripts/check_imports.py
	git ls-files -z | xargs -0 grep -IlZE '^#!/(usr/)?bin/(env )?(ba)?sh' | xargs -0 shellcheck
	git ls-files -z '*.py' | xargs -0 /usr/bin/python3 -m flake8 --max-line-length 120
	for header in Sources/C/*/shim.h Tests/Support/refuse_leases.c; do \
		clang -fsyntax-only -Wall -Wextra -Werror -Wno-unused-function -Wno-unused-const-variable $$(pkg-config --cflags glib-2.0) -x c $$header || exit; \
	done
	clang -fsyntax-only -Wall -Wextra -Werror $$(pkg-config --cflags gtk4) -x c Examples/Quire/Sources/CGTK/shim.h
	xmllint --noout Examples/Quire/Sources/quire/Layouts/*.ui
	@$(MAKE) --no-print-directory web-lint

clean:
	rm -rf .build

-include server/relay.mk
include client/web/web.mk
