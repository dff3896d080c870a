#!/bin/sh
# Replays each target's inputs, prints the line coverage of its parsers, and writes annotated sources.
set -eu

[ $# -ge 3 ] || { echo "Usage: $0 BUILD_FOLDER FUZZING_FOLDER TARGET..." >&2; exit 2; }
build=$1 inputs=$2
shift 2

[ ! -w /dev/shm ] || export TMPDIR=/dev/shm

for target; do
    program=$build/tests/fuzz/${target}_fuzz out=$build/lines/$target
    rm -rf "$out"
    mkdir -p "$out"
    for folder in "$inputs/seeds" "$inputs/corpus" tests/fuzz/kept; do
        [ ! -d "$folder/$target" ] || find "$folder/$target" -type f
    done >"$out/inputs"
    if ! LLVM_PROFILE_FILE=$out/%m.profraw xargs -d '\n' "$program" <"$out/inputs" >"$out/log" 2>&1; then
        tail -n 20 "$out/log"
        echo "FAILED $target"
        exit 1
    fi
    llvm-profdata merge -sparse -o "$out/profdata" "$out"/*.profraw
    sources=$(sed -n "s/^$target  *//p" tests/fuzz/parsers.txt)
    echo "$target: $(wc -l <"$out/inputs") inputs; the annotated sources are $out/sources.txt"
    # shellcheck disable=SC2086 # patterns
    llvm-cov export -format=lcov -instr-profile="$out/profdata" "$program" $sources |
        awk -F: -v root="$PWD/" '
            function row(name, hit, all) { printf "  %5.1f%% %5d of %5d  %s\n", 100 * hit / all, hit, all, name }
            $1 == "SF" { file = substr($0, length("SF:" root) + 1) }
            $1 == "LF" { all += lines = $2 }
            $1 == "LH" { hit += $2; row(file, $2, lines) }
            END { row("in all", hit, all) }'
    # shellcheck disable=SC2086
    llvm-cov show -instr-profile="$out/profdata" "$program" $sources >"$out/sources.txt"
done
