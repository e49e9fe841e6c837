#!/bin/bash
# check_tools.sh DIRECTORY SUFFIX [RUNNER...]: the tools in that directory give what they do on Linux.
set -euo pipefail

directory=$1
suffix=$2
runner=("${@:3}")

fail() {
    echo "check_tools: $directory: $*" >&2
    exit 1
}

tool() {
    "${runner[@]}" "$directory/tickwheel-$1$suffix" "${@:2}" </dev/null | tr -d '\r'
}

checksum() {
    tool zone --entities 3000 --seed 7 --threads 3 "$@" | sed -n 's/^checksum: //p'
}

pinned=$(sed -n 's/^#define PINNED_CHECKSUM UINT64_C(0x\(.*\))/\1/p' tests/zone/test_checksum.c)
[[ -n $pinned && $(checksum --ticks 400) == "$pinned" ]] || fail "the zone has another checksum"
status=0
tool zone --ticks none 2>/dev/null || status=$?
[[ $status -eq 2 ]] || fail "a bad option gives the exit status $status"
