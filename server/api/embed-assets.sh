#!/bin/sh
# Prints the C source of the table in assets.h, for the files named, which are under web/.
set -eu

echo '#include "server/api/assets.h"'
n=0
for file; do
    n=$((n + 1))
    printf '__asm__(".pushsection .rodata; start%d: .incbin \\"%s\\"; end%d: .popsection");\n' \
        "$n" "$file" "$n"
    printf 'extern const char start%d[], end%d[];\n' "$n" "$n"
done
echo 'const Asset assets[] = {'
n=0
for file; do
    n=$((n + 1))
    printf '    {"%s", start%d, end%d},\n' "${file#web/}" "$n" "$n"
done
echo '    {0}};'
