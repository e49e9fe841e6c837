#!/bin/bash
# run.sh PORT: builds one port in $BUILD/PORT, and tests it if it can run here. Make gives MAKE,
# BUILD and PINNED_TESTS. docs/platforms.md says what each port runs.
# shellcheck disable=SC2034 # the ports' own files use these variables
set -euo pipefail

port=$1
out=$BUILD/$port
cmocka=$BUILD/cmocka
amalgamation=$BUILD/amalgamation
game=tools/package/consumer/game
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Werror)
mkdir -p "$out"

fail() {
    echo "$port: $*" >&2
    exit 1
}

need() {
    for command in "$@"; do
        command -v "$command" >/dev/null ||
            fail "$command is missing; on Debian, tools/deps.sh install ci gets it"
    done
}

# prints EXPECTED_FILE COMMAND...
prints() {
    "${@:2}" | tr -d '\r' | diff -u "$1" - || fail "${*:2} does not print $1"
}

# The helpers that none of these tests can need: those in a directory that no include leads to, and
# those in tests/support whose header none does.
unused_helpers() {
    local reached=() found file
    for test in "$@"; do
        reached+=("$test".c*)
    done
    while found=$(
        {
            printf '%s\n' "${reached[@]}"
            sed -sn 's|^#include "\(.*/.*\)\.h"|tests/\1|p' "${reached[@]}" | while read -r file; do
                compgen -G "${file}.[ch]" || true
                compgen -G "${file}_*.c" || true
            done
            dirname "${reached[@]}" | sort -u | grep -vx tests/support | while read -r file; do
                find "$file" -name '*.[ch]' ! -name 'test_*' ! -name 'main_*'
            done
        } | sort -u
    ) && [[ $(wc -l <<<"$found") -ne ${#reached[@]} ]]; do
        mapfile -t reached <<<"$found"
    done
    printf '%s\n' tests/*/*.c* | grep -vxFf <(printf '%s\n' "${reached[@]}") | xargs
}

# cross ARGUMENT...: make, with cmocka from its source and nothing of the host's. The tests are not
# optimised, which halves the time to build them; the library is.
cross() {
    "$MAKE" BUILD="$out" WERROR=1 INSTALL_DEPS=0 NEEDS=cc PKG_CONFIG=false CMOCKA="$cmocka" \
        CPPFLAGS="-isystem $cmocka/include" CFLAGS= LIBRARY_CFLAGS=-O1 "$@"
}

# tests_named 'PREFIX...': the C tests whose paths start so, without their suffix.
tests_named() {
    for prefix in $1; do
        printf '%s\n' tests/*/test_*.c | sed 's/\.c$//' | grep "^$prefix" || fail "no test is $prefix"
    done | sort -u
}

# cross_test 'PREFIX...' ARGUMENT...: builds and runs those tests.
cross_test() {
    local tests
    tests=$(tests_named "$1")
    rm -f "$out/libtestsupport.a" # it may hold the helpers of other tests
    # shellcheck disable=SC2086 # a list
    cross LEFT_OUT="$(unused_helpers $tests)" test "${@:2}"
}

# tidy 'ARGUMENT...' COMPILER_OPTION...: `make lint` sees only the code for Linux.
tidy() {
    # shellcheck disable=SC2086 # a list
    clang-tidy --quiet $1 -- -std=c11 -fno-caret-diagnostics -D_GNU_SOURCE -Iinclude -Isrc -Itools \
        "${@:2}"
}

# tools_work RUNNER...: this port's tools give what Linux's do.
tools_work() {
    tools/ports/check_tools.sh "$out" "${suffix:-}" "$@"
}

tools=()
for main in tools/*/main.c; do
    tools+=("$out/tickwheel-$(basename "${main%/*}")")
done
everywhere="$PINNED_TESTS tests/platform/test_configs tests/platform/test_real_time"
# That one links a clock of its own, which cannot replace a part of one file.
on_amalgamation=${everywhere/tests\/realtime\/test_restart/}

# shellcheck source=/dev/null
case $port in
windows) . tools/ports/windows.sh ;;
wasm) . tools/ports/wasm.sh ;;
kqueue) . tools/ports/kqueue.sh ;;
*) . tools/ports/linux.sh ;;
esac
"port_${port//-/_}"
echo "$port: passed."
