#!/bin/sh
# Runs fuzzers one after another, and stops at the first finding. FUZZ_FLAGS go to libFuzzer.
set -eu

[ $# -ge 3 ] || { echo "Usage: $0 FOLDER SECONDS TARGET..." >&2; exit 2; }
folder=$1 seconds=$2
shift 2

# GLib's slices would hide errors from the sanitizer. Sizes that the input states are tried with
# g_try_malloc, which must be able to fail as it does under a worker's limit.
export G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=256:quarantine_size_mb=32

# Some targets write to a data folder, and would wait for the disk.
[ ! -w /dev/shm ] || export TMPDIR=/dev/shm

for target; do
    corpus=$folder/corpus/$target findings=$folder/findings/$target log=$folder/$target.log
    mkdir -p "$corpus" "$findings"
    kept=tests/fuzz/kept/$target
    [ -d "$kept" ] || kept=
    echo "  FUZZ $target for $seconds s"
    # shellcheck disable=SC2086 # FUZZ_FLAGS are several words, and $kept may be none
    if ! "$folder/tests/fuzz/${target}_fuzz" -max_total_time="$seconds" -timeout=10 \
        -max_len=32768 -malloc_limit_mb=1000000 -print_final_stats=1 \
        -dict="$folder/dictionaries/$target" -artifact_prefix="$findings/" ${FUZZ_FLAGS-} \
        "$corpus" "$folder/seeds/$target" $kept >"$log" 2>&1; then
        tail -n 80 "$log"
        echo "FAILED $target: fix it, and keep the input in tests/fuzz/kept/$target/"
        exit 1
    fi
    grep -E 'DONE|^Done' "$log"
done
