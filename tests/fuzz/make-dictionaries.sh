#!/bin/sh
# Gives each target a dictionary: the short string literals of its parsers. libFuzzer learns words
# only from the comparisons that it sees, and it sees none in a hash table or a regular expression.
set -eu
export LC_ALL=C

[ $# -ge 2 ] || { echo "Usage: $0 FOLDER TARGET..." >&2; exit 2; }
folder=$1
shift

mkdir -p "$folder"
for target; do
    sources=$(sed -n "s/^$target  *//p" tests/fuzz/parsers.txt)
    {
        printf '%s\n' '"\x0a=PART=\x0a"'
        # shellcheck disable=SC2086 # patterns
        sed "/^#include/d; s/'\\\\\\?\"'//g" $sources | grep -oE '"([^"\\]|\\.)*"' |
            sed 's/\\n/\\x0a/g; s/\\t/\\x09/g; s/\\r/\\x0d/g' |
            grep -E '^"([^\\%]|\\["\\]|\\x[0-9a-f]{2}){2,40}"$' | grep -v -e ' .* .* ' -e '[^ -~]' | sort -u
    } >"$folder/$target"
done
