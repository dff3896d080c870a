#!/bin/sh
# Runs clang-tidy on a file, unless it has passed before with exactly the same input: the same
# source, headers (the system's too), flags, checks and clang-tidy.
#
#   tests/tidy.sh CACHE_FOLDER FILE.c COMPILER_FLAGS...
set -eu

cache=$1 source=$2
shift 2

rule=$(cc -M -MT '' "$@" "$source")
# shellcheck disable=SC2046 # one word for each file
sums=$(cksum "$(command -v clang-tidy)" && sha256sum "$0" .clang-tidy $(printf %s "$rule" | tr -d ':\134'))
passed=$cache/$(printf '%s\n' "$sums" "$@" | sha256sum | cut -d ' ' -f 1)
[ ! -e "$passed" ] || exit 0

echo "  TIDY $source"
clang-tidy --quiet "$source" -- "$@" -fno-caret-diagnostics
mkdir -p "$cache"
touch "$passed"
