#!/bin/bash
# check_install.sh TARBALL: installs from the tarball and from this repository's last commit, each
# into an empty prefix, and uses the result from outside the checkout as a user would.
set -euo pipefail

checkout=$PWD
tarball=$(realpath "$1")
release=$(basename "$tarball" .tar.gz)
version=${release#tickwheel-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MAKELEVEL BUILD PREFIX DESTDIR URCU

fail() {
    echo "check_install: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the output only of a failure.
quietly() {
    "$@" >"$scratch/log" 2>&1 || {
        cat "$scratch/log" >&2
        fail "failed: $*"
    }
}

prints_as_documented() {
    "$@" | diff -u README-1.expected - || fail "$* does not print what the README says"
}

check_libraries() {
    local shared=$1/lib/libtickwheel.so
    [[ $(readelf -d "$shared") == *"[libtickwheel.so.${version%%.*}]"* ]] || fail "wrong soname"
    nm -D --defined-only "$shared" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
    "$checkout/tools/package/public_calls.sh" "$1/include" | diff -u - exported ||
        fail "the shared library must export the headers' calls and nothing else"
    if nm -g --defined-only "$1/lib/libtickwheel.a" | awk 'NF == 3' | grep -vE ' tkwi?_'; then
        fail "the static library has names that could clash with a program's"
    fi
}

check_tools() {
    for main in "$checkout"/tools/*/main.c; do
        quietly "$1/bin/tickwheel-$(basename "${main%/*}")" --version
    done
    local zone=("$1/bin/tickwheel-zone" --entities 2000 --ticks 200)
    [[ $("${zone[0]}" --version) == "tickwheel-zone $version" ]] || fail "wrong zone version"
    "${zone[@]}" --threads 8 | grep '^checksum: ' >wheel.sum
    "${zone[@]}" --engine list | grep '^checksum: ' | cmp wheel.sum -
    quietly "${zone[@]}" --ticks 120 --save zone.tkw
    "$1/bin/tickwheel-inspect" --counts zone.tkw >counts
    grep -q ' idle_timeout ' counts || fail "the inspector does not show the zone's timers"
    "${zone[@]}" --ticks 80 --load zone.tkw | grep '^checksum: ' | cmp wheel.sum -
}

check_pkg_config() {
    local -x PKG_CONFIG_PATH=$1/lib/pkgconfig
    [[ $(pkg-config --modversion tickwheel) == "$version" ]] || fail "wrong pkg-config version"
    pkg-config --cflags --libs tickwheel | xargs cc README-1.c -o with-shared
    prints_as_documented env LD_LIBRARY_PATH="$1/lib" ./with-shared
    pkg-config --cflags --libs --static tickwheel | sed 's/-ltickwheel/-l:libtickwheel.a/' |
        xargs cc README-1.c -o with-static
    prints_as_documented ./with-static

    grep -oP 'tkw_\w+(?=\()' "$1/include/tickwheel/tickwheel.h" >core-calls
    if nm with-static | awk '$3 ~ /^tkw_/ && $2 == "T" { print $3 }' | grep -vxFf core-calls; then
        fail "a program that uses only the core was linked with a layer"
    fi
}

check_cmake() {
    cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.13)
project(game C)
find_package(tickwheel $((${version%%.*} + 1)) QUIET)
if(tickwheel_FOUND)
  message(FATAL_ERROR "accepted for another major version")
endif()
find_package(tickwheel ${version%%.*} REQUIRED)
add_executable(with-shared README-1.c)
target_link_libraries(with-shared PRIVATE tickwheel::tickwheel)
add_executable(with-static README-1.c)
target_link_libraries(with-static PRIVATE tickwheel::static)
EOF
    quietly cmake -S . -B cmake-build -DCMAKE_PREFIX_PATH="$1"
    quietly cmake --build cmake-build
    prints_as_documented cmake-build/with-shared
    prints_as_documented cmake-build/with-static
}

# The old tree is still there, so only the flags can tell which one would be used.
check_moved() {
    cp -a "$1" moved
    local flags
    flags=$(PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig pkg-config --define-prefix --cflags --libs tickwheel)
    [[ $flags == "-I$PWD/moved/include -L$PWD/moved/lib -ltickwheel "* ]] ||
        fail "pkg-config gives a moved tree these flags: $flags"
}

# finds 0|1 VERSION POINTER_SIZE: whether find_package takes the moved tree, which passes for 1.5.0.
finds() {
    mkdir -p finder
    cat >finder/CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.19)
project(finder NONE)
set(CMAKE_SIZEOF_VOID_P $3)
find_package(tickwheel $2 QUIET PATHS "$PWD/moved" NO_DEFAULT_PATH)
if(NOT tickwheel_FOUND EQUAL $1)
  message(FATAL_ERROR "found: \${tickwheel_FOUND}")
endif()
EOF
    rm -rf finder/build
    quietly cmake -S finder -B finder/build
}

check_versions() {
    sed -i "s/\"$version\"/\"1.5.0\"/" moved/lib/cmake/tickwheel/tickwheel-config-version.cmake
    : >moved/lib/cmake/tickwheel/tickwheel-config.cmake # it would need a compiler
    for wanted in '' 1 1.5 '1.5.0 EXACT' 1.0...1.5 '1.0...<2'; do
        finds 1 "$wanted" 8
    done
    for wanted in 0.9 1.6 '1.4 EXACT' 1.0...1.1 '1.0...<1.5' 1.6...2; do
        finds 0 "$wanted" 8
    done
    finds 0 1 4
    finds 0 '' 4
}

# check_source DIRECTORY PREFIX MAKE_OPTION...
check_source() {
    local source=$1 prefix=$2
    local make=(make -C "$source" PREFIX="$prefix" "${@:3}")
    echo "Installing from $(basename "$source") with ${*:3}"
    quietly "${make[@]}" install DESTDIR="$scratch/staged"
    [[ ! -e $prefix ]] || fail "DESTDIR was not honoured"
    quietly "${make[@]}" install
    diff -r "$scratch/staged$prefix" "$prefix" || fail "DESTDIR changed what is installed"

    cd "$(mktemp -d -p "$scratch")"
    "$source/tools/extract_programs.sh" . "$source/README.md"
    mv "$source" "$source.hidden"
    check_libraries "$prefix"
    check_tools "$prefix"
    check_pkg_config "$prefix"
    check_cmake "$prefix"
    check_moved "$prefix"
    check_versions
    readelf -d "$prefix/lib/libtickwheel.so" >"$source.dynamic"
    mv "$source.hidden" "$source"

    quietly "${make[@]}" uninstall
    quietly "${make[@]}" uninstall DESTDIR="$scratch/staged"
    if find "$prefix" "$scratch/staged" -mindepth 1 \( ! -type d -o -name tickwheel \) | grep .; then
        fail "uninstall left these behind"
    fi
}

tar -xzf "$tarball" -C "$scratch"
tar -tf "$scratch/$release/tools/package/released.tar" include/tickwheel/tickwheel.h >/dev/null ||
    fail "the tarball lacks what check-released needs"
check_source "$scratch/$release" "$scratch/prefix" URCU=1
grep -q liburcu "$scratch/$release.dynamic" || fail "liburcu must be linked dynamically"

git clone -q "file://$checkout" "$scratch/clone"
check_source "$scratch/clone" "$scratch/a prefix" URCU=0 CC=clang CFLAGS=-O1 LDFLAGS=-Wl,-z,now
grep -q BIND_NOW "$scratch/clone.dynamic" || fail "LDFLAGS was not honoured"
! grep liburcu "$scratch/clone.dynamic" || fail "URCU=0 still links liburcu"

echo "Both installations work."
