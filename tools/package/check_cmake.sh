#!/bin/bash
# check_cmake.sh DIRECTORY: builds and runs a game that takes tickwheel by add_subdirectory, by
# FetchContent from this repository's last commit, and from CMake's own installation.
set -euo pipefail

checkout=$PWD
consumer=$checkout/tools/package/consumer
rm -rf "$1"
mkdir -p "$1"
cd "$1"
unset MAKEFLAGS MAKELEVEL CFLAGS CXXFLAGS LDFLAGS DESTDIR

fail() {
    echo "check_cmake: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the output only of a failure.
quietly() {
    "$@" >log 2>&1 || {
        cat log >&2
        fail "failed: $*"
    }
}

plays() {
    "$@" | diff -u "$consumer/game.expected" - || fail "$* does not print game.expected"
}

# build DIRECTORY OPTION...
build() {
    quietly cmake -B "$@" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    quietly cmake --build "$1" -j "$(nproc)"
}

# Of tickwheel's own products, a game's build holds only the one library, and installs nothing.
holds_only() {
    [[ $(find "$1" -type f \( -name 'libtickwheel*' -o -name 'tickwheel-*' -executable \) \
        -printf '%f\n') == "$2"?(.+([0-9.])) ]] || fail "$1 has built more than $2"
    quietly cmake --install "$1" --prefix "$PWD/unwanted"
    [[ ! -e unwanted ]] || fail "$1 installs tickwheel's files"
}

echo "add_subdirectory, in a game that is built with -ffast-math"
build subdirectory -S "$consumer" -DWAY=subdirectory -DFROM="$checkout" -DLIBRARIES=static \
    -DCMAKE_C_FLAGS=-ffast-math
plays subdirectory/game-static
holds_only subdirectory libtickwheel.a
grep '"command".*/src/' subdirectory/compile_commands.json >commands
! grep -v -- '-ffast-math.*-fno-fast-math -ffp-contract=off' commands ||
    fail "these sources may be compiled with inexact floating point"
! grep '"command".*game\.c' subdirectory/compile_commands.json | grep -E 'TKW|_GNU|-ffp|/src' ||
    fail "the library's options reach the game"
[[ $(readelf -d subdirectory/game-static) == *liburcu-cds* ]] || fail "liburcu is not the default"

echo "FetchContent, without liburcu"
build fetch -S "$consumer" -DWAY=fetch -DFROM="file://$checkout" -DLIBRARIES=tickwheel \
    -DCOMMIT="$(git -C "$checkout" rev-parse HEAD)" -DTICKWHEEL_URCU=OFF
plays fetch/game-tickwheel
holds_only fetch libtickwheel.so
[[ $(ldd fetch/game-tickwheel) != *liburcu* ]] || fail "TICKWHEEL_URCU=OFF still links liburcu"

echo "install, and find_package in the moved tree"
build library -S "$checkout" -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_LIBDIR=lib
quietly cmake --install library --prefix "$PWD/installed"
rm -rf library
mv installed moved
build package -S "$consumer" -DWAY=package -DCMAKE_PREFIX_PATH="$PWD/moved" \
    '-DLIBRARIES=tickwheel;static'
plays package/game-tickwheel
plays package/game-static
PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs tickwheel |
    xargs cc "$consumer/game.c" -o game
plays env LD_LIBRARY_PATH=moved/lib ./game
"$checkout/tools/package/public_calls.sh" "$checkout/include" >calls
nm -D --defined-only moved/lib/libtickwheel.so | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' |
    sort | diff -u calls - || fail "the shared library must export the headers' calls and no more"
[[ $(readelf -V game) == *TICKWHEEL_1.0* ]] || fail "the symbols have lost their versions"
for main in "$checkout"/tools/*/main.c; do
    quietly "moved/bin/tickwheel-$(basename "${main%/*}")" --version
done

echo "A game builds with CMake in all three ways."
