#!/bin/sh
# aarch64_sysroot.sh DIRECTORY: unpacks Debian's arm64 builds of the libraries that the tests need.
# It keeps apt's state in DIRECTORY, so the system gains no foreign architecture.
set -eu

mkdir -p "$1/apt/lists/partial"
cd "$1/apt"
: >status

arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$PWD/lists" \
        -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD" "$@"
}

# One unreachable source fails the update, though the others may well have the packages.
arm64_apt update || true
arm64_apt install -y --download-only --no-install-recommends libcmocka-dev liburcu-dev libuv1-dev
# The cross compiler brings its own C library.
for package in archives/libcmocka*.deb archives/liburcu*.deb archives/libuv*.deb; do
    dpkg-deb -x "$package" ..
done
cd ..
rm -rf apt
