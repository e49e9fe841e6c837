#!/bin/sh
# install_zig.sh DIRECTORY: installs conda-forge's zig there. Debian has no compiler with the
# headers of macOS and FreeBSD.
set -eu

if ! command -v micromamba >/dev/null; then
    echo "tickwheel: micromamba is missing. It installs zig, which builds for macOS and FreeBSD." >&2
    echo "  Install micromamba, or set ZIG to the path of a zig 0.15." >&2
    exit 1
fi
micromamba create --quiet --yes --prefix "$(realpath -m "$1")" --override-channels \
    --channel conda-forge zig=0.15
