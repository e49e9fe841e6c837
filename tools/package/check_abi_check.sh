#!/bin/sh
# check_abi_check.sh DIRECTORY: records a tiny library, changes it in one way at a time, and sees
# that abi.sh accepts just the safe changes.
set -eu

directory=$1
record=$directory/record
export ABI_INCLUDE="$directory/include"
mkdir -p "$ABI_INCLUDE/tickwheel"

# build SED_SCRIPT
build() {
    sed "$1" >"$ABI_INCLUDE/tickwheel/tiny.h" <<EOF
#define TKW_LIMIT 8
typedef enum { TKW_FIRST, TKW_LAST = 5 } tkw_status;
typedef struct { int count; int groups; long reserved[4]; } tkw_config;
typedef struct { tkw_config inner; long after; } tkw_outer;
typedef struct { long tick; int ended; } tkw_call;
EOF
    sed "$1" >"$directory/tiny.c" <<EOF
#include <tickwheel/tiny.h>
tkw_status tkw_use(tkw_outer *outer, tkw_call *call, int number) { return TKW_FIRST; }
void tkw_spare(void) {}
EOF
    sed "$1" >"$directory/tiny.map" <<EOF
OLD { global: tkw_use; tkw_spare; local: *; };
NEW { global: tkw_*; } OLD;
EOF
    gcc -g -shared -fPIC -I"$ABI_INCLUDE" -Wl,--version-script,"$directory/tiny.map" \
        "$directory/tiny.c" -o "$directory/tiny.so"
}

# expect accepted|refused WHAT SED_SCRIPT
expect() {
    build "$3"
    verdict=accepted
    tools/package/abi.sh check "$directory/tiny.so" "$record" >"$directory/log" 2>&1 ||
        verdict=refused
    if [ "$verdict" != "$1" ] || grep -q Traceback "$directory/log"; then
        cat "$directory/log" >&2
        echo "tickwheel: the ABI check should have $1 $2" >&2
        exit 1
    fi
}

build ''
tools/package/abi.sh record "$directory/tiny.so" "$record" >/dev/null
add_call='s/^void tkw_spare.*/& void tkw_added(void) {}/'

expect accepted 'no change' ''
expect accepted 'a name for reserved room' 's/long reserved\[4\]/void *memory; long reserved[3]/'
expect accepted 'a last field that the library fills' 's/int ended;/& int padded; long more;/'
expect accepted 'a last enumerator' 's/TKW_LAST = 5/&, TKW_MORE/'
expect accepted 'a call in a new version' "$add_call"

expect refused 'a call in the old version' "$add_call; s/tkw_use; /&tkw_added; /"
expect refused 'a call that changes version' 's/tkw_spare; //'
expect refused 'a removed call' '/^void tkw_spare/d; s/tkw_spare; //'
expect refused 'a wider parameter' 's/int number/long number/'
expect refused 'a field beside all the reserved room' 's/long reserved/void *memory; &/'
expect refused 'less reserved room' 's/reserved\[4\]/reserved[3]/'
expect refused 'a last field that the caller fills' 's/long after;/& long more;/'
expect refused 'a first field that the library fills' 's/long tick;/long more; &/'
expect refused 'a wider last field' 's/int ended/long ended/'
expect refused 'a field of another type' 's/int count/float count/'
expect refused 'the same beside named room' 's/int count/float count/; s/long reserved\[4\]/long named[4]/'
expect refused 'swapped fields' 's/int count; int groups;/int groups; int count;/'
expect refused 'a renamed field' 's/int count/int total/'
expect refused 'an enumerator in the middle' 's/TKW_LAST/TKW_MORE, &/'
expect refused 'a renumbered enumerator' 's/TKW_LAST = 5/TKW_LAST = 6/'
expect refused 'a changed constant' 's/TKW_LIMIT 8/TKW_LIMIT 9/'
echo "The ABI check accepts safe additions, and refuses breaks."
