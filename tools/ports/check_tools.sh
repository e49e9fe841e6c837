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
[[ $(checksum --ticks 400 --rollback 2) == "$pinned" ]] || fail "a rollback changes the checksum"

save=$directory/zone.tkw
checksum --ticks 150 --save "$save" >/dev/null
[[ $(checksum --ticks 250 --load "$save" --save "$save") == "$pinned" ]] ||
    fail "a save and a load change the checksum"
checksum --ticks 400 --threads 1 --save "$save.unbroken" >/dev/null
tool inspect "$save" "$save.unbroken" || fail "the inspector tells equal zones apart"

# Linux wrote these files.
shown=$(tool inspect tests/loop/saved/loop.tkw && tool inspect --json tests/action/saved/play.tkw)
for part in 'a whole save of a loop at step 18' ' 7.5 ' '"progress_made": 0.3636363744735718,' \
    '"next_call": 1099511627775,' '"began": -4,'; do
    [[ $shown == *"$part"* ]] || fail "the inspector does not show $part"
done
status=0
tool inspect "$save" tests/action/saved/play.tkw >/dev/null || status=$?
[[ $status -eq 1 ]] || fail "files that differ give the exit status $status"

status=0
tool zone --ticks none 2>/dev/null || status=$?
[[ $status -eq 2 ]] || fail "a bad option gives the exit status $status"
