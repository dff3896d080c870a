#!/bin/sh
# Adds the seeds that need a compiler or an archiver to those that the unit tests have saved.
set -eu

[ $# -eq 1 ] || { echo "Usage: $0 FOLDER" >&2; exit 2; }
seeds=$(realpath "$1") tests=$(realpath tests) work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$seeds/backup" "$seeds/compare" "$seeds/elf" "$seeds/dwarf" "$seeds/host" "$seeds/request" "$seeds/worker"
cp "$tests"/api/fixtures/inlined.cc "$tests"/fuzz/seeds/*.[cs] "$work"
cd "$work"

EXECUTABLE=0 DEBUG_FILE=1
PROGRAM_ID=0123456789abcdef0123456789abcdef01234567 # as in the unit tests' recordings
SMALL="-O2 -nostdlib -fno-exceptions -fno-ident -ffile-prefix-map=$work=/src"
SMALL="$SMALL -Wl,--eh-frame-hdr,--build-id=0x$PROGRAM_ID,-z,max-page-size=16,-z,norelro,-z,noseparate-code -w"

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

first_part() {
    head -c "$({ cat "$1" && part '' /dev/null; } | grep -abo '^=PART=' | awk -F: 'NR == 1 { print $1 - 1 }')" "$1"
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
    build go-module "$X86" -fuse-ld=lld -shared -s go_module.s && elf_seed go-module
    build rules gcc -static rules.s && elf_seed rules
    build usual-rules "$X86" -static -Wl,-e,0 usual_rules.s && elf_seed usual-rules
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
    dwarf_seed ranges "$X86" -gdwarf-5 -O3 -funroll-loops
    dwarf_seed wide g++ -g -gdwarf64
    dwarf_seed lto g++ -g -flto
    dwarf_seed split g++ -g -gsplit-dwarf
    dwarf_seed narrow "clang --target=i386-linux-gnu -fuse-ld=lld" -g
    dwarf_seed big-endian "clang --target=aarch64_be-linux-gnu -fuse-ld=lld" -g
    g++ -O2 -g -c -ffile-prefix-map="$work"=/src inlined.cc -o "$seeds/dwarf/module"
    for method in zlib zlib-gnu zstd; do
        objcopy --compress-debug-sections=$method gcc-5 "$seeds/dwarf/$method"
    done
    for form in --relative --dwarf-5; do
        cp gcc-5 one && cp gcc-5 two
        dwz $form -m shared one two
        { cat one; part $DEBUG_FILE shared; } >"$seeds/dwarf/dwz$form"
    done
}

split_seeds() {
    for version in 4 5; do
        build "split-$version.o" clang -c -gdwarf-$version -gsplit-dwarf -ffunction-sections inlined.cc
        build "split-$version" clang -static -Wl,-e,main "split-$version.o"
        llvm-dwp -o "split-$version.dwp" "split-$version.dwo"
        for form in dwo dwp; do
            { cat "split-$version"; part $DEBUG_FILE "split-$version.$form"; } >"$seeds/dwarf/$form-$version"
        done
    done
}

compare_seeds() {
    for version in 4 5; do
        build "copy-$version" "$X86" -gdwarf-$version -shared -fPIC inlined.cc
    done
    llvm-objcopy --only-keep-debug copy-5 copy-debug
    llvm-objcopy --strip-all copy-5 copy-stripped
    llvm-objcopy --strip-sections copy-5 copy-bare
    for pair in 5:4 5:debug stripped:debug 5:bare bare:bare; do
        { cat "copy-${pair%:*}"; part '' "copy-${pair#*:}"; } >"$seeds/compare/${pair%:*}-${pair#*:}"
    done
}

# The unit tests' programs have their code at 0x1000, and no DWARF.
recording_seeds() {
    build inlines "$X86" -g -static -Wl,-e,main,-Ttext=0x1000,--image-base=0 inlined.cc
    grep -laF .eh_frame "$seeds"/symbols/* | head -n 20 | while read -r recording; do
        { cat "$recording"; part $DEBUG_FILE inlines; } >"$recording-inlines"
    done
}

# The unit tests' precise samples, in a program that has instructions where they expect functions.
skid_seeds() {
    build calls "$X86" -shared -Wl,-Ttext=0x1000,-z,max-page-size=4096 calls.s
    grep -laF copy "$seeds"/symbols/* | while read -r recording; do
        { first_part "$recording"; part $EXECUTABLE calls; } >"$recording-calls"
    done
}

# Profiles of bare addresses, in the program that recording_seeds built.
address_seeds() {
    printf 'heap_v2/8\n@ 0x1009 0x1015 0x1021\n t*: 1: 8 [2: 16]\nMAPPED_LIBRARIES:\n' >jemalloc
    printf '1000-1030 r-xp 0 0:0 1 /app\n' >>jemalloc
    # One sample of two locations, in a mapping of ELF addresses.
    printf '\12\4\10\1\20\1\22\6\10\1\10\2\20\1\32\6\10\1\50\1\60\2' >pprof
    printf '\42\7\10\1\20\1\30\211\40\42\7\10\2\20\1\30\225\40\62\0\62\1a\62\50%s' $PROGRAM_ID >>pprof
    { cat pprof && printf '\62\5[^m]+\70\3'; } >drop-frames
    for profile in jemalloc pprof drop-frames; do
        { cat $profile; part $EXECUTABLE inlines; } >"$seeds/symbols/$profile"
    done
}

zeros() {
    head -c "$1" /dev/zero
}

# What the unit tests' writers leave out.
rare_seeds() {
    LC_ALL=C grep -laP '^PERFILE2\x10\x00' "$seeds"/perf/* | head -n 20 | while read -r pipe; do
        {
            cat "$pipe"
            printf 'C\0\0\0\2\0\60\0' && zeros 28 && printf '/bin/app\0\0\0\0'     # a build-id
            printf 'N\0\0\0\0\0\40\0\2' && zeros 15 && printf 'renamed\0'           # an event's name
            printf 'G\0\0\0\0\0\60\0\10' && zeros 47                                # 8 bytes of trace
        } >"$pipe-rare"
    done
    {
        printf '\12\4\10\1\20\2\22\12\10\1\20\5\32\4\10\4\20\3' # a type; a sample with a label
        printf '\42\6\10\1\42\2\10\1\52\4\10\1\20\3'            # a location; a function
        printf '\62\0\62\3cpu\62\5count\62\4main\62\4comm'
    } >"$seeds/imports/labelled"
    printf '@[\n\t7fff001000main+1\n\t80001000work+2\n\t4010001f+3\n]: 1\n' >"$seeds/imports/joined-addresses"
}

# These have more samples than the readers hold in memory, or sort.
json_seeds() {
    ones=$(yes 1 | head -n 70 | paste -sd,)
    sed "s/ONES/$ones/g" "$tests/fuzz/seeds/cpuprofile.json" >"$seeds/json/cpuprofile"
    sed "s/ONES/$ones/g; s/STACKS/$(echo "$ones" | sed 's/1/[0]/g')/" "$tests/fuzz/seeds/speedscope.json" >"$seeds/json/speedscope"
}

push_seeds() {
    { printf '{"protocol":"otlp","is_json":true}' && part '' "$tests/fuzz/seeds/otlp.json"; } >"$seeds/push/otlp"
    find "$seeds/perf" -type f -size -2000c | head -n 20 | while read -r recording; do
        { printf '{"protocol":"file"}' && part '' "$recording"; } >"$seeds/push/perf-${recording##*/}"
    done
}

# The first recording among the seeds of `symbols` that has this text.
recording_with() {
    first_part "$(grep -laF "$1" "$seeds"/symbols/* | head -n 1)"
}

bundle_seeds() {
    mkdir -p ".debug/bin/app/$PROGRAM_ID" bin
    cp rules ".debug/bin/app/$PROGRAM_ID/elf"
    cp go bin/app
    echo 'ffffffff81000000 T _text' >kallsyms
    echo '7f0000000000 20 hot' >perf-100.map
    echo DTiJ >jit-100.dump
    set -- perf.data .debug bin kallsyms perf-100.map jit-100.dump
    for text in ' T _text' DTiJ //anon .eh_frame; do
        recording_with "$text" >perf.data
        tar -b 1 -cf "$seeds/bundle/files$(cksum <perf.data | tr -d " ").tar" "$@"
    done
    zip -qr0 "$seeds/bundle/files.zip" "$@"
    for packer in gzip bzip2 xz zstd; do
        tar -cf - "$@" | $packer >"$seeds/bundle/files.tar.$packer"
    done
    cp rules "$seeds/bundle/program"
}

# The letters are those of scripted_worker.h.
worker_seeds() {
    { printf '\0\0\0\0\1\0\0\0%s' $PROGRAM_ID && zeros 42 && printf /bin/app; } >search
    printf '\0\0\0\0%s\0\1\1\1/bin/app' $PROGRAM_ID >sent
    printf '\1' >one
    # A header with one row and one link, and those; then the name of one family.
    { printf '\1\0\0\0\1' && head -c 43 /dev/zero && printf 'f\0'; } >total
    printf '\0\1\1\1\2{}' >view
    : >none
    { printf 0c; part h none; part u one; part j sent; part m none; } >"$seeds/worker/files"
    { printf 2h; part j sent; part m none; } >"$seeds/worker/one-file"
    { printf 0e && cat search && part g none && part "$(printf '\201')" one && part m none; } >"$seeds/worker/member"
    printf '0n\2it is damaged' >"$seeds/worker/failure"
    printf '0y\7\0\0\0\0\0\0\0' >"$seeds/worker/raw"
    find "$seeds/stored" -type f -size -3000c | head -n 200 | while read -r stored; do
        {
            printf 0c
            for letter in z g; do part e search && part $letter one; done
            part h none && part j sent && part k one && part l "$stored"
        } >"$seeds/worker/${stored##*/}"
        { printf 0l && cat "$stored" && part r "$stored" && part s total && part t one; } \
            >"$seeds/worker/digest-${stored##*/}"
        { printf 0l && cat "$stored" && part s total && part t view; } \
            >"$seeds/worker/totals-${stored##*/}"
    done
    printf '{"labels":{},"start":1700000000000,"length":1,"digest":1,"has_id":false}\0' >slice
    find "$seeds/stored" -type f -size -3000c | head -n 20 | while read -r stored; do
        { printf '3{' && cat slice "$stored" && part '|' none; } >"$seeds/worker/push-${stored##*/}"
        { printf 4l && cat "$stored" && part m none; } >"$seeds/worker/name-${stored##*/}"
    done
    { printf '5\202\1' && part o none && part p none && part "$(printf '\200')" one; } >"$seeds/worker/listing"
}

# In the file a space ends a line, and ~~ is a space.
request_seeds() {
    tr ' ' '\n' <"$tests/fuzz/seeds/requests.txt" | awk -v to="$seeds/request/" '
        /^\// { close(to n); n++ } { gsub(/~~/, " "); print >(to n) }'
    printf 'POST /ingest?a=b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n' >"$seeds/request/chunked"
    printf 'POST /ingest HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\na' >"$seeds/request/announced"
}

# Each starts with a digit for the method, and one for the codec: 1 for JSON, plus 2 for gzip.
# The series are those of archive.h.
querier_seeds() {
    mkdir -p "$seeds/querier"
    # shellcheck disable=SC2016 # the backquotes are the selector's
    printf '%s' '00a{b="c\n\x41\101\u00e9", "d.e"!~`f|g`,}' >"$seeds/querier/selector"
    printf '%s' '{"profileTypeID": "a:b:c:d:e", "label_selector": "{a=~\"b\"}", "start": 1, "end": "9000",
        "step": 1.5, "name": "a", "aggregation": 1, "format": "PROFILE_FORMAT_FLAMEGRAPH", "maxNodes": -1,
        "spanSelector": ["0a"], "stackTraceSelector": {"callSite": [{"name": "main"}]}}' >message
    for method in 0 1 2 3 4 5 6 7; do
        { printf %s1 $method && cat message; } >"$seeds/querier/json-$method"
        printf '%s0\12\11a:b:c:d:e\22\2{}\30\1\40\2\61\0\0\0\0\0\0\56\100' $method >"$seeds/querier/proto-$method"
    done
    cat >messages <<'END'
"profileTypeID": "process_cpu:cpu:nanoseconds:cpu:nanoseconds", "labelSelector": "{service_name=\"app\"}", "step": 900, "groupBy": ["k8s_pod", "route"], "limit": 1, "name": "route", "maxNodes": 2
"profileTypeID": "memory:inuse_space:bytes:inuse_space:bytes", "labelSelector": "{route=~\"/p.*\"}", "step": 60, "aggregation": 1, "name": "k8s_pod", "matchers": ["{version!=\"1\"}"], "labelNames": ["version"]
"profileTypeID": "wall:cpu:nanoseconds:wall:nanoseconds", "labelSelector": "{}", "step": 3600, "spanSelector": ["0a"], "stackTraceSelector": {"callSite": [{"name": "main"}]}, "name": "__profile_type__"
END
    for method in 0 1 2 3 4 5 6 7; do
        awk -v to="$seeds/querier/found-$method-" -v method=$method \
            '{ printf "%d1{\"start\": 1700000000000, \"end\": 1700020000000, %s}", method, $0 >(to NR) }' messages
    done
    { printf 43 && gzip <message; } >"$seeds/querier/gzip"
}

backup_seeds() {
    mkdir -p backup/originals backup/files
    set -- backup-begun stackyard.db originals/0123456789.zst "files/$(printf %064d 0)" backup-complete
    for file; do echo text >"backup/$file"; done
    ln -s .. backup/originals/symboliclk
    truncate -s 1M backup/originals/withahole0
    for format in gnu pax; do
        tar -C backup -b 1 -H $format -cf "$seeds/backup/$format" "$@"
        for odd in symboliclk withahole0; do
            tar -C backup -b 1 -H $format -cSf "$seeds/backup/$format-$odd" "$1" "originals/$odd"
        done
    done
}

# A log whose one frame continues the count 1, with checksums for the target to repair.
data_folder_seeds() {
    { printf '\67\177\6\202' && zeros 6 && printf '\2' && zeros 13 && printf 'sum.....'; } >log
    { printf '\0\0\0\1' && zeros 12 && printf 'sum.....' && zeros 71 && printf '\2' && zeros 440; } >>log
    printf '\357\273\277token\r\n' >token
    { zeros 19 && printf '\2' && zeros 51 && printf '\1' && zeros 28 && part '' log && part '' token; } >"$seeds/backup/log"
}

shared_store_seeds() {
    printf '\244\6\0\2\0\1\100\0\0\0\0\1\0\2' >numeric
    printf '; note\n[default]\naws_access_key_id = a\naws_secret_access_key=b\r\naws_session_token=c\n' >credentials
    printf 's3://bucket/a/b\nhttp://127.0.0.1:9000/\ncn-north-1\nvirtual' >settings
    { echo '<Error><Code>SlowDown</Code></Error>' && part '' numeric && part '' credentials && part '' settings; } \
        >"$seeds/s3_reply/settings"
    {
        echo '<ListMultipartUploadsResult><Upload><Key>a/files/0</Key><UploadId>b</UploadId>'
        echo '<Initiated>2020-01-01T00:00:00.000Z</Initiated></Upload></ListMultipartUploadsResult>'
    } >"$seeds/s3_reply/uploads"
    {
        echo '<ListBucketResult><Contents><Key>a/files/0</Key></Contents><IsTruncated>true</IsTruncated>'
        echo '<NextContinuationToken>b</NextContinuationToken></ListBucketResult>'
    } >"$seeds/s3_reply/listing"
}

# Each argument is a part of host_fuzz.c, as a format for printf.
host_seed() {
    name=$1
    shift
    # shellcheck disable=SC2059
    for text; do printf "$text\\n=PART=\\n"; done >"$seeds/host/$name"
}

cutter_seeds() {
    printf '%s\n' '1000-2000 r-xp 00000000 08:01 7   /bin/app' '400000-410000 r-xp 00000000 08:01 8   /bin/app (deleted)' \
        '7000-8000 rwxp 00000000 00:00 0' '8000-9000 rw-p 00000000 00:00 0   [heap]' >maps
    for pipe in "$seeds"/cutter/*; do
        {
            first_part "$pipe"
            printf '\21\0\0\0\0\0\100\0' && zeros 8 && printf '\10\0\0\0\1\0\0\0bpf_prog' && zeros 32 # a kernel symbol
            part '' maps
        } >"$pipe-listed"
    done
}

host_seeds() {
    host_seed process 'status\nName:\ta\nTgid:\t7\nPPid:\t1\nUid:\t0\t0\nNSpid:\t7\t1\n' 'exe\n/bin/app (deleted)' \
        "stat\n7 (a) b) S $(seq -s ' ' 22)" 'comm\nname-that-is-cu\n' 'cmdline\n/bin/name-that-is-cut\0-x\0' \
        'cgroup\n1:name=systemd:/a\n0::/a/b\n' 'cpu.max\n50000 100000\n' \
        'maps\n1-2 r-xp 0 0:0 1 /lib/libpython3.12.so.1.0 (deleted)\n'
    host_seed jvm 'status\n\nTgid:\t7\nSigCgt:\t4\n' 'exe\n/bin/java' 'maps\n1-2 r-xp 0 0:0 1 /lib/libjvm.so\n' \
        'answer\n7:\nopenjdk version "17.0.1"\nJDK 17.0.1\n-XX:+PreserveFramePointer\n'
    host_seed node 'status\n\nTgid:\t7\n' 'comm\nMainThread' 'exe\n/bin/node' 'answer\nv20.1.0' \
        'maps\n1-2 r-xp 0 0:0 1 /bin/node\n2-3 r-xp 0 0:0 2 /tmp/jit-7.dump\n'
    host_seed service 'status\n\nTgid:\t7\n' "stat\n7 (sh) S $(seq -s ' ' 22)" 'exe\n/bin/sh' 'cgroup.procs\n7\n8\n' \
        'answer\nId=a.service\nLoadState=loaded\n'
    host_seed source 'source\n/build/\n/build/net/ipv4/a.c\n\357\273\277a\r\nb\n'
    host_seed outside 'source\n./\n../src/shop/up\n'
    host_seed perf 'perf\n[ perf record: woken ]\nError:\n\tno \377\n Usage: perf'
    container="workload\nsystem.slice/docker-$(printf %064d 0).scope/inner"
    host_seed pod "$container\npod_space_app\n"
    host_seed docker "$container"'\n\n{"Name":"/a","Config":{"Image":"b/c:1@d","Labels":{"com.docker.compose.service":""}}}'
    host_seed unit 'workload\nsystem.slice/a\\x2db@1.service'
    host_seed machine 'workload\nmachine-a.scope/run-r1.service/session-2.scope'
    host_seed slice 'slice\n/api/v1/series?a=b\n0a 0b\npprof'
    host_seed script 'record\n--label a=b -gF99 -o out --no-buildid --pid=1 -- env PATH=. run x\n#!env sh -e\n# a\nexec python3 -u a.py'
    host_seed shell 'record\n--off-cpu -e cycles -- bash -ec java\n'
}

# One function of rare instructions and then random bytes. It is enough of the file to be mutated often.
instruction_seeds() {
    for machine in x86_64 i386 aarch64; do
        {
            echo '.globl f; .type f, %function; f: .cfi_startproc'
            cat "$tests/fuzz/seeds/$machine.s"
            [ $machine = aarch64 ] && word=.inst || word=.long
            awk -v word="$word" 'BEGIN { srand(1); for (i = 0; i < 128; i++) printf "%s %.0f\n", word, int(rand() * 2^32) }'
            echo '.cfi_endproc; .size f, . - f'
        } >code.s
        build "code-$machine" "clang --target=$machine-linux-gnu -fuse-ld=lld" -static -Wl,-e,f code.s
        elf_seed "code-$machine"
    done
}

block_seeds() {
    grep -LarF =PART= "$seeds/stored" | head -n 10 | while read -r stored; do
        { printf '1 0 1 1 2 1 1 1 ' && part '' "$stored"; } >"$seeds/block/logged-${stored##*/}"
    done
}

disassembly_seeds() {
    cp -r "$seeds/elf" "$seeds/disassembly"
    for program in gcc-5 narrow big-endian; do part $EXECUTABLE $program >"$seeds/disassembly/$program"; done
}

X86="clang --target=x86_64-linux-gnu -fuse-ld=lld"
stub_seeds
table_seeds
instruction_seeds
dwarf_seeds
disassembly_seeds
split_seeds
compare_seeds
recording_seeds
skid_seeds
address_seeds
rare_seeds
json_seeds
push_seeds
bundle_seeds
block_seeds
worker_seeds
request_seeds
querier_seeds
backup_seeds
data_folder_seeds
shared_store_seeds
cutter_seeds
host_seeds
