#!/bin/sh
# abi.sh record|check LIBRARY RECORD: writes the shared library's functions and types to RECORD.abi
# and the headers' constants to RECORD.constants, or refuses a change to those. abi_additions.py
# says which additions pass.
set -eu

mode=$1
library=$2
record=$3.abi
constants=$3.constants
include=${ABI_INCLUDE:-include}

describe() {
    abidw --headers-dir "$include/tickwheel" --drop-private-types --drop-undefined-syms \
        --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture --no-elf-needed \
        --type-id-style hash "$library"
}

# Programs compile macros in, so the library's debug information does not have them.
list_constants() {
    cat "$include"/tickwheel/*.h | ${CC:-cc} -I"$include" -E -dM -x c - |
        grep '^#define TKW_[A-Z0-9_]* ' |
        grep -vE '^#define TKW_VERSION_(MINOR|PATCH) ' | LC_ALL=C sort
}

if [ "$mode" = record ]; then
    describe >"$record"
    list_constants >"$constants"
    echo "Recorded $record and $constants."
    exit 0
fi

if [ ! -s "$record" ] || [ ! -s "$constants" ]; then
    echo "tickwheel: there is no ABI record $record; 'make abi-record' makes one" >&2
    exit 1
fi

broken=0
describe >"$library.abi"
python3 tools/package/abi_additions.py "$record" "$library.abi" "$library.old" "$library.new" ||
    broken=1
abidiff --no-added-syms --no-default-suppression "$library.old" "$library.new" || broken=1
list_constants | LC_ALL=C comm -23 "$constants" - | sed 's/^/Changed or removed: /' | grep . &&
    broken=1
if [ $broken -ne 0 ]; then
    echo "tickwheel: this breaks the ABI in $record" >&2
    exit 1
fi
echo "The ABI matches $record."
