#!/bin/sh
# cmocka_source.sh DIRECTORY: unpacks Debian's source of cmocka there, to compile it for targets
# that Debian has no build for. It keeps apt's state apart, so the system's sources stay as they are.
set -eu

rm -rf "$1"
mkdir -p "$1/apt/lists/partial" "$1/apt/none"
cd "$1/apt"

# Where the system gets its own Debian packages from, as a source of source packages.
# shellcheck disable=SC2016 # these are apt's fields
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' \
    'Label: Debian' 'Component: main' | sort -u >sources.list
if [ ! -s sources.list ]; then
    echo "tickwheel: apt knows no Debian archive to get cmocka's source from: run apt-get update" >&2
    exit 1
fi

source_apt() {
    apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$PWD/lists" \
        -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/none" \
        -o Dir::Cache="$PWD" -o Acquire::Languages=none "$@"
}

# One unreachable source fails the update, though the others may well have the package.
source_apt update || true
source_apt source --download-only cmocka
tar -xf cmocka_*.orig.tar.?z -C .. --strip-components=1
cd ..
rm -rf apt
