#!/usr/bin/env bash
# Fuzzes one family of parsers. DIRECTORY keeps its corpus, its log and its findings, so a later run carries on.
set -euo pipefail
[[ $# == 4 ]] || { echo "usage: fuzz.sh FUZZER FAMILY SECONDS DIRECTORY" >&2; exit 2; }
fuzzer=$1 family=$2 seconds=$3 kept=$4
mkdir -p "$kept/corpus"
# Backups are read only from files, which are much quicker to write in memory.
scratch=$(mktemp -d -p /dev/shm 2> /dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export NOTEWRAP_FUZZ=$family NOTEWRAP_FUZZ_SCRATCH=$scratch SWIFT_BACKTRACE=enable=no
# Globals, and what a harness keeps from its start, are no leaks. But Data and enums hide their pointers from the check.
printf 'leak:%s\n' LLVMFuzzerInitialize once_slow > "$scratch/kept-on-purpose"
export LSAN_OPTIONS=suppressions=$scratch/kept-on-purpose
# Leaks are looked for once, at the end. After each input, a cache that has grown would set off the slow check.
TIMEFORMAT='cpu: %U %S'
if ! { time "$fuzzer" -max_total_time="$seconds" -max_len=20000 -timeout=10 -malloc_limit_mb=256 \
    -detect_leaks=0 -artifact_prefix="$kept/" "$kept/corpus" "$scratch/seeds"; } > "$kept/log" 2>&1; then
    tail -n 60 "$kept/log" | swift demangle --simplified >&2
    echo "error: fuzzing $family failed. The whole log, and any input that it found, are in $kept." >&2
    exit 1
fi
if ! grep -q 'inline 8-bit counters' "$kept/log"; then
    echo "error: $fuzzer has no coverage counters, so it ran blind. Build it with 'make fuzz'." >&2
    exit 1
fi
awk -v family="$family" '
    $2 == "DONE" { runs = substr($1, 2); edges = $4 }
    $1 == "cpu:" { printf "%s: %d runs, %d edges, %d s of CPU, nothing found\n", family, runs, edges, $2 + $3 }
' "$kept/log"
