#!/bin/sh
# Adds the seeds that need a compiler or an archiver to those that the unit tests have saved.
set -eu

[ $# -eq 1 ] || { echo "Usage: $0 FOLDER" >&2; exit 2; }
seeds=$(realpath "$1") tests=$(realpath tests) work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$seeds/elf" "$seeds/dwarf" "$seeds/request" "$seeds/worker"
cp "$tests"/api/fixtures/inlined.cc "$tests"/fuzz/seeds/*.[cs] "$work"
cd "$work"

EXECUTABLE=0 DEBUG_FILE=1
PROGRAM_ID=0123456789abcdef0123456789abcdef01234567 # as in the unit tests' recordings
SMALL="-O2 -nostdlib -fno-exceptions -fno-ident -ffile-prefix-map=$work=/src"
SMALL="$SMALL -Wl,--build-id=0x$PROGRAM_ID,-z,max-page-size=16,-z,norelro,-z,noseparate-code -w"

build() {
    output=$1 compiler=$2
    shift 2
    # shellcheck disable=SC2086 # several words
    $compiler $SMALL -o "$output" "$@" 2>log || { cat log >&2; exit 1; }
}

part() {
    printf '\n=PART=\n%s' "$1"
    cat "$2"
}

elf_seed() {
    part $EXECUTABLE "$1" >"$seeds/elf/$1"
}

dwarf_seed() {
    name=$1
    shift
    build "$name" "$@" -static -Wl,-e,main inlined.cc
    cp "$name" "$seeds/dwarf/"
}

stub_seeds() {
    for machine in x86_64 i386 aarch64 armv7 powerpc64le riscv64; do
        build "$machine" "clang --target=$machine-linux-gnu -fuse-ld=lld -mno-relax" \
            -fPIC -shared -funwind-tables stubs.c
        elf_seed "$machine"
    done
    for machine in x86_64 i386; do
        build "$machine-split" "clang --target=$machine-linux-gnu -fuse-ld=lld" \
            -fPIC -shared -fcf-protection stubs.c
        elf_seed "$machine-split"
    done
    build descriptors "clang --target=powerpc64-linux-gnu -mabi=elfv1" -fPIC -shared stubs.c
    elf_seed descriptors
}

table_seeds() {
    build go "$X86" -static -s go_table.s && elf_seed go
    build rules gcc -static rules.s && elf_seed rules
    build frames gcc -g -fno-asynchronous-unwind-tables -fPIC -shared stubs.c && elf_seed frames
    objcopy --compress-debug-sections frames packed-frames && elf_seed packed-frames
    objcopy --only-keep-debug frames debug
    xz --keep --check=none debug
    objcopy --strip-all --add-section=.gnu_debugdata=debug.xz frames mini && elf_seed mini
    objcopy --strip-all --add-gnu-debuglink=debug frames linked
    { part $EXECUTABLE linked; part $DEBUG_FILE debug; } >"$seeds/elf/linked"
}

dwarf_seeds() {
    for version in 2 4 5; do dwarf_seed "gcc-$version" g++ -gdwarf-$version; done
    for version in 4 5; do dwarf_seed "clang-$version" "$X86" -gdwarf-$version -ffunction-sections; done
    dwarf_seed wide g++ -g -gdwarf64
    dwarf_seed lto g++ -g -flto
    dwarf_seed split g++ -g -gsplit-dwarf
    dwarf_seed narrow "clang --target=i386-linux-gnu -fuse-ld=lld" -g
    dwarf_seed big-endian "clang --target=aarch64_be-linux-gnu -fuse-ld=lld" -g
    g++ -O2 -g -c -ffile-prefix-map="$work"=/src inlined.cc -o "$seeds/dwarf/module"
    for method in zlib zlib-gnu; do
        objcopy --compress-debug-sections=$method gcc-5 "$seeds/dwarf/$method"
    done
    for form in --relative --dwarf-5; do
        cp gcc-5 one && cp gcc-5 two
        dwz $form -m shared one two
        { cat one; part $DEBUG_FILE shared; } >"$seeds/dwarf/dwz$form"
    done
}

# The unit tests' programs have their code at 0x1000, and no DWARF.
recording_seeds() {
    build inlines "$X86" -g -static -Wl,-e,main,-Ttext=0x1000,--image-base=0 inlined.cc
    grep -laF .eh_frame "$seeds"/symbols/* | head -n 20 | while read -r recording; do
        { cat "$recording"; part $DEBUG_FILE inlines; } >"$recording-inlines"
    done
}

bundle_seeds() {
    cached=.debug/bin/app/$PROGRAM_ID
    mkdir -p "$cached"
    cp rules "$cached/elf"
    grep -laF /bin/app "$seeds"/perf/* | xargs ls -Sr | sed -n 20p | xargs -I{} cp {} perf.data
    echo 'ffffffff81000000 T _text' >kallsyms
    echo '7f0000000000 20 hot' >perf-100.map
    set -- perf.data .debug kallsyms perf-100.map
    tar -b 1 -cf "$seeds/bundle/files.tar" "$@"
    zip -qr0 "$seeds/bundle/files.zip" "$@"
    for packer in gzip bzip2 xz zstd; do
        $packer <"$seeds/bundle/files.tar" >"$seeds/bundle/files.tar.$packer"
    done
    cp rules "$seeds/bundle/program"
}

# The letters are those of scripted_worker.h.
worker_seeds() {
    printf '\0\0\0\0\1\0\0\0%s\0/bin/app' $PROGRAM_ID >search
    printf '\0\0\0\0%s\0\1\1\1/bin/app' $PROGRAM_ID >sent
    printf '\1' >one
    : >none
    { printf 0c; part h none; part j sent; part m none; } >"$seeds/worker/files"
    { printf 2h; part j sent; part m none; } >"$seeds/worker/one-file"
    printf '0n\2it is damaged' >"$seeds/worker/failure"
    printf '0y\7\0\0\0\0\0\0\0' >"$seeds/worker/raw"
    find "$seeds/stored" -type f -size -3000c | head -n 200 | while read -r stored; do
        {
            printf 0c
            for letter in z g; do part e search && part $letter one; done
            part h none && part j sent && part k one && part l "$stored"
        } >"$seeds/worker/${stored##*/}"
    done
}

request_seeds() {
    tr ' ' '\n' <"$tests/fuzz/seeds/requests.txt" | awk -v to="$seeds/request/" '
        /^\// { close(to n); n++ } { print >(to n) }'
}

X86="clang --target=x86_64-linux-gnu -fuse-ld=lld"
stub_seeds
table_seeds
dwarf_seeds
recording_seeds
bundle_seeds
worker_seeds
request_seeds
