#!/bin/sh
set -e

# During an upgrade the old server runs on, and postinst restarts it.
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    deb-systemd-invoke stop stackyard.service || true
fi
