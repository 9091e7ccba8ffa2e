# Fuzzes each family of PARSERS for FUZZ_SECONDS. docs/fuzzing.md describes it.

PARSERS ?= requests entries bodies records files backups extracts texts
FUZZ_SECONDS ?= 600
FUZZ_BUILD := .build/fuzz

.PHONY: fuzz

# With a flag for each sanitizer, Swift 6.3 leaves out the coverage counters unless the fuzzer's comes last.
fuzz:
	@scripts/packages build
	swift build -c release --scratch-path $(FUZZ_BUILD) --sanitize=fuzzer -Xswiftc -sanitize=address,fuzzer \
		-Xswiftc -parse-as-library -Xswiftc -DFUZZING --product NotewrapFuzzer
	@for family in $(PARSERS); do \
		Tests/fuzz.sh $(FUZZ_BUILD)/release/NotewrapFuzzer $$family $(FUZZ_SECONDS) $(FUZZ_BUILD)/$$family || exit; \
	done
