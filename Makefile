# `make run` shows Notewrap at work, and `make test` tests it. Both install what they lack.

RELEASE := .build/release
SWIFT_FLAGS ?=

.PHONY: build run test soak bench lint clean

build:
	@scripts/packages build
	swift build -c release $(SWIFT_FLAGS)

run: build
	@scripts/packages tour
	@scripts/tour $(RELEASE) "$${NOTES:-}"

# Many tests block their thread. If all were started at once, those with deadlines would starve.
test:
	@scripts/packages build tour test
	swift build -c release --build-tests $(SWIFT_FLAGS)
	PATH="$$PATH:/usr/sbin" SWT_EXPERIMENTAL_MAXIMUM_PARALLELIZATION_WIDTH=$$(nproc) swift test -c release --skip-build

# Simulates for MINUTES, or RUNS times, starting from SEED. RUNS=1 prints all that happens.
SEED ?= $(shell date +%s)
RUNS ?= 1000000000
MINUTES ?= $(if $(filter command line,$(origin RUNS)),1000000,10)
soak: build
	$(RELEASE)/NotewrapSoak $(SEED) $(RUNS) $$(($(MINUTES) * 60))

# NOTES is the folder to measure with. It defaults to the notes in NOTEWRAP_TEST_DATA.
bench: build
	@scripts/packages test
	python3 Tests/Benchmarks/against_git.py $(RELEASE) $${NOTES:+"$$NOTES"}

lint:
	@scripts/packages lint
	swift format lint --strict --recursive --parallel Package.swift Sources Tests client server
	git ls-files -z | xargs -0 grep -IlZE '^#!/(usr/)?bin/(env )?(ba)?sh' | xargs -0 shellcheck
	git ls-files -z '*.py' | xargs -0 /usr/bin/python3 -m flake8 --max-line-length 120
	for header in Sources/C/*/shim.h; do \
		clang -fsyntax-only -Wall -Wextra -Werror -Wno-unused-function -Wno-unused-const-variable $$(pkg-config --cflags glib-2.0) -x c $$header || exit; \
	done

clean:
	rm -rf .build

-include server/relay.mk
