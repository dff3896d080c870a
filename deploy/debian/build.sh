#!/bin/sh
# Packs a built program as a Debian package. `make deb` runs it, and sets VERSION and LIBRARIES.
# Usage: build.sh OUTPUT_FOLDER PROGRAM OBJECT...
set -eu
umask 022

output=$1 program=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/stackyard # where dpkg-shlibdeps expects a package
doc=$root/usr/share/doc/stackyard
architecture=$(dpkg --print-architecture)
libiberty=$(dpkg-query --show --showformat '${source:Version}' "libiberty-dev:$architecture")
# The program loads these when it needs them, so dpkg-shlibdeps does not see them.
capstone=libcapstone$(pkg-config --modversion capstone | cut -d. -f1)
curl=$(dpkg-query --search "$(basename "$(realpath "$(pkg-config --variable=libdir libcurl)/libcurl.so")")" | cut -d: -f1)
loaded="$capstone, $curl (>= 7.87), libpq5 (>= 14)"
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"

add_program() {
    install -D -m 755 "$program" "$root/usr/bin/stackyard"
    strip --remove-section=.comment "$root/usr/bin/stackyard"
    # libiberty's licence asks for a way to link the program again; see `copyright`.
    mkdir -p "$root/usr/lib/stackyard"
    ld --relocatable --strip-debug -o "$root/usr/lib/stackyard/stackyard.o" "$@"
}

add_service() {
    install -D -m 644 deploy/stackyard.service "$root/lib/systemd/system/stackyard.service"
    install -D -m 644 deploy/debian/default "$root/etc/default/stackyard"
}

add_agent() {
    install -D -m 644 deploy/stackyard-agent.service "$root/lib/systemd/system/stackyard-agent.service"
    # The template is the same unit, for one other unit and with a spool of its own.
    sed -e 's/^Description=.*/Description=stackyard agent for %i/' -e 's/ agent --all / agent --unit %i /' \
        -e 's|^\(.*Directory=stackyard-agent\)/all$|\1/%i|' \
        -e 's|^EnvironmentFile=.*|&\nEnvironmentFile=-/etc/default/stackyard-agent@%i|' \
        deploy/stackyard-agent.service >"$root/lib/systemd/system/stackyard-agent@.service"
    install -D -m 600 deploy/debian/agent-default "$root/etc/default/stackyard-agent"
}

add_documents() {
    install -D -m 644 deploy/stackyard.1 "$root/usr/share/man/man1/stackyard.1"
    install -D -m 644 -t "$doc" README.md CHANGELOG.md
    find docs -type f -exec install -D -m 644 {} "$doc/{}" \;
    install -D -m 644 -t "$doc/examples" deploy/nginx.conf examples/sample.tar.gz
    sed -e "s/\${Libiberty}/$libiberty/" -e "s/\${Libraries}/$LIBRARIES/" \
        deploy/debian/copyright >"$doc/copyright"
    printf 'stackyard (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' \
        "$VERSION" "$VERSION" "$maintainer" "$(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")" \
        >"$doc/changelog"
    gzip -9n "$doc/changelog" "$root/usr/share/man/man1/stackyard.1"
}

add_control_files() {
    gzip -dc "$doc/changelog.gz" >"$work/debian/changelog"
    { printf 'Source: stackyard\nMaintainer: %s\n\n' "$maintainer" && cat deploy/debian/control; } \
        >"$work/debian/control"
    for script in postinst prerm postrm; do
        install -D -m 755 "deploy/debian/$script.sh" "$root/DEBIAN/$script"
    done
    printf '%s\n' /etc/default/stackyard /etc/default/stackyard-agent >"$root/DEBIAN/conffiles"
    (cd "$root" && find lib usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
    (cd "$work" && dpkg-shlibdeps "$root/usr/bin/stackyard")
    (cd "$work" && dpkg-gencontrol -P"$root" -VLibiberty="$libiberty" -VLoaded="$loaded")
}

add_program "$@"
add_service
add_agent
add_documents
add_control_files
mkdir -p "$output"
dpkg-deb --root-owner-group --build "$root" "$output"
