#!/bin/sh
# Installs what a job lacks on Debian or Ubuntu. Elsewhere, and with --explain, it names it instead.
set -eu

OLDEST_NODE=18
PATH=$PATH:/usr/sbin # where Debian has nginx and PgBouncer

usage() {
    echo "Usage: $0 [--explain] build|demo|deb|test|lint|ci|bench|fuzz" >&2
    exit 2
}

explain=false
if [ "${1-}" = --explain ]; then
    explain=true
    shift
fi
[ $# -eq 1 ] || usage
job=$1

# A need is KIND:PROOF:PACKAGE. The proof is a command, a pkg-config module or a header, so that
# what was installed by other means counts, on any distribution.
needs="command:cc:gcc command:make:make command:pkg-config:pkg-config header:stdio.h:libc6-dev
    module:glib-2.0:libglib2.0-dev module:jansson:libjansson-dev module:libarchive:libarchive-dev
    module:libdw:libdw-dev module:libelf:libelf-dev module:libmicrohttpd:libmicrohttpd-dev
    module:libseccomp:libseccomp-dev module:libxxhash:libxxhash-dev module:libzstd:libzstd-dev
    module:sqlite3:libsqlite3-dev module:zlib:zlib1g-dev header:libiberty/demangle.h:libiberty-dev
    module:libcurl:libcurl4-openssl-dev module:libdeflate:libdeflate-dev
    module:gnutls:libgnutls28-dev module:yajl:libyajl-dev command:curl:curl
    module:libpq:libpq-dev module:capstone:libcapstone-dev header:Zydis/Zydis.h:libzydis-dev"
recording="command:g++:g++ command:readelf:binutils runs:perf:linux-perf node:node:nodejs"
case $job in
build) ;;
demo) needs="$needs runs:perf:linux-perf" ;;
deb) needs="$needs command:dpkg-shlibdeps:dpkg-dev" ;;
test)
    needs="$needs $recording command:gcc:gcc command:npm:npm browser:chromium-headless-shell:chromium-headless-shell
        firefox:firefox-esr:firefox-esr
        command:xz:xz-utils command:bzip2:bzip2 command:zstd:zstd command:zip:zip command:go:golang-go
        command:gdb:gdb command:debuginfod:debuginfod command:ip:iproute2 command:sqlite3:sqlite3
        command:clang:clang command:ld.lld:lld command:dwz:dwz command:llvm-dwp:llvm
        command:aarch64-linux-gnu-ld:binutils-aarch64-linux-gnu
        command:powerpc64-linux-gnu-ld:binutils-powerpc64-linux-gnu
        command:mold:mold command:musl-gcc:musl-tools command:ld.gold:binutils
        command:eu-strip:elfutils command:debugedit:debugedit command:patchelf:patchelf
        command:nginx:nginx command:openssl:openssl command:groff:groff-base
        command:/usr/bin/time:time command:javac:default-jdk-headless command:git:git
        command:heaptrack:heaptrack command:valgrind:valgrind command:python3:python3
        command:jeprof:libjemalloc-dev postgres:initdb:postgresql command:pgbouncer:pgbouncer"
    if command -v dpkg >/dev/null; then needs="$needs command:dpkg-shlibdeps:dpkg-dev deb:libc6-dbg:libc6-dbg"; fi
    ;;
lint)
    needs="$needs node:node:nodejs command:npm:npm command:clang-format:clang-format
        command:clang-tidy:clang-tidy command:shellcheck:shellcheck"
    ;;
ci) needs="command:ccache:ccache" ;;
bench)
    needs="$needs $recording command:/usr/bin/time:time command:zstd:zstd command:npm:npm
        browser:chromium:chromium command:javac:default-jdk-headless command:clang:clang
        command:redis-benchmark:redis-tools postgres:initdb:postgresql"
    ;;
fuzz)
    needs="$needs command:g++:g++ command:clang:clang command:ld.lld:lld command:dwz:dwz command:llvm-dwp:llvm
        command:xz:xz-utils command:bzip2:bzip2 command:zstd:zstd command:zip:zip
        command:powerpc64-linux-gnu-ld:binutils-powerpc64-linux-gnu
        command:llvm-symbolizer:llvm libfuzzer:clang:libclang-rt-dev"
    ;;
*) usage ;;
esac

has() {
    command -v "$1" >/dev/null 2>&1
}

is_met() {
    case $1 in
    command) has "$2" ;;
    runs) "$2" --version ;; # Ubuntu's perf is a wrapper, which fails without the kernel's own
    deb) dpkg-query --status "$2" ;;
    postgres) has "$2" || ls /usr/lib/postgresql/*/bin/"$2" ;;
    module) pkg-config --exists "$2" ;;
    header) echo "#include <$2>" | cc -E - ;;
    libfuzzer) echo 'int LLVMFuzzerTestOneInput;' | "$2" -fsanitize=fuzzer -x c -o /dev/null - ;;
    node) node -e "process.exit(parseInt(process.versions.node) < $OLDEST_NODE ? 1 : 0)" ;;
    browser) [ -n "${CHROMIUM-}" ] || has "$2" || has chromium || has chromium-browser ;;
    firefox) [ -n "${FIREFOX-}" ] || has "$2" || has firefox ;;
    esac >/dev/null 2>&1
}

missing_packages() {
    for need in $needs; do
        proof=${need#*:}
        is_met "${need%%:*}" "${proof%:*}" || echo "${need##*:}"
    done | sort -u | xargs
}

is_like() {
    grep -Eqs "^ID(_LIKE)?=.*$1" /etc/os-release
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Empty if apt has no such package.
apt_version() {
    LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]*:\)\{0,1\}\([0-9].*\)/\2/p'
}

# The names above are Debian's. Ubuntu has one perf for each kernel, and browsers only as snaps.
local_name() {
    if is_like ubuntu && [ -z "$(apt_version "$1")" ]; then
        case $1 in
        chromium*) set -- chromium-browser ;;
        firefox-esr) set -- firefox ;;
        linux-perf) set -- "linux-tools-$(uname -r)" ;;
        esac
    fi
    case $1 in
    linux-tools-*) [ -n "$(apt_version "$1")" ] || return 0 ;;
    esac
    echo "$1"
}

missing=$(missing_packages)
if $explain || { [ -n "$missing" ] && ! { is_like 'debian' && has apt-get; }; }; then
    echo "stackyard lacks these packages (by their Debian names): ${missing:-none}" >&2
    echo "On Debian or Ubuntu, \`$0 $job\` installs them." >&2
    exit 1
fi
[ -n "$missing" ] || exit 0

echo "Installing missing packages: $missing"
as_root apt-get update
# Tests start their own nginx, PgBouncer and PostgreSQL. The packages would start one each, now and at every boot.
undo=:
trap 'eval "$undo"' EXIT
trap 'exit 1' HUP INT TERM
for service in nginx pgbouncer; do
    if echo "$missing" | grep -qw $service && has systemctl; then
        as_root systemctl --quiet mask $service.service
        undo="as_root systemctl --quiet unmask $service.service; as_root systemctl --quiet disable $service.service; $undo"
    fi
done
if echo "$missing" | grep -qw postgresql; then
    no_cluster=/etc/postgresql-common/createcluster.d/stackyard-tests.conf
    as_root mkdir -p "${no_cluster%/*}"
    echo "create_main_cluster = false" | as_root tee $no_cluster >/dev/null
    undo="as_root rm $no_cluster; $undo"
fi
for package in $missing; do local_name "$package"; done | {
    # shellcheck disable=SC2046 # one word for each package
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --no-install-recommends $(cat) </dev/null
}

missing=$(missing_packages)
case $job:$missing in
*:) ;;
test:linux-perf) echo "There is no perf for this kernel; live recordings will be skipped." >&2 ;;
*)
    echo "Still missing: $missing. Node.js must be $OLDEST_NODE or newer, and first on PATH." >&2
    exit 1
    ;;
esac
