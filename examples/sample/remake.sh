#!/bin/sh
# Remakes examples/sample.tar.gz. Needs x86-64, cc, perf, Node.js and user namespaces.
# A recording holds paths, the host's name and the environment, so it is made in namespaces of its
# own, where those are neutral and the kernel's addresses are hidden.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here/raytracer.c" "$work"
cd "$work"

cc -g -O1 -fno-math-errno -fno-stack-protector -ffreestanding -nostdlib -static -Wl,--build-id \
    -Wall -Wextra -ffile-prefix-map="$work"=/opt -o raytracer raytracer.c

# shellcheck disable=SC2016 # the inner shell expands these
unshare --map-root-user --uts --mount sh -euc '
    hostname sample
    mount --bind "$PWD" /opt
    cd /opt
    env -i "$(command -v perf)" record -e cpu-clock:u -F 1999 --call-graph dwarf,2048 \
        --user-callchains --buildid-mmap --no-bpf-event -- ./raytracer >/dev/null'

node "$here/forget-machine.js" perf.data
tar --create --owner=0 --group=0 --numeric-owner --mtime=@0 perf.data raytracer |
    gzip -9 --no-name >"$here/../sample.tar.gz"
