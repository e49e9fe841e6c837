#!/bin/sh
# check_released.sh ARCHIVE LIBRARY_DIRECTORY DIRECTORY: builds the programs of release 1.0.0 against
# its own headers and then against this tree's, and runs them on the shared library. A page says
# what its programs print, and released.expected has what the others printed on 1.0.0. Make gives
# LINK_C and LINK_CXX.
set -eu

libraries=$(realpath "$2")
directory=$3
rm -rf "$directory"
mkdir -p "$directory/programs"
tar -xf "$1" -C "$directory"

export LIBRARIES="-L$libraries -ltickwheel -lm" LD_LIBRARY_PATH="$libraries"

check_with_headers() {
    export COMPILE_C="$LINK_C -std=c11 -I$1"
    export COMPILE_CXX="$LINK_CXX -std=c++17 -I$1"

    tools/check_pages.sh "$directory/pages" "$directory/README.md" \
        "$directory/docs/getting-started.md" "$directory/docs/coming-from.md" \
        "$directory/docs/actions.md" "$directory/docs/lenses.md" "$directory/docs/frame-loop.md" \
        "$directory/docs/servers.md"
    tools/check_header_programs.sh "$directory/programs" "$directory"/include/tickwheel/*
    for source in "$directory"/docs/examples/*.c; do
        # shellcheck disable=SC2086 # these are lists
        $COMPILE_C -D_GNU_SOURCE "$source" -o "$directory/programs/${source##*/}.run" $LIBRARIES
    done

    # A binary from 1.0.0 asks for this soname and this symbol version, so these must too.
    for name in $(cd "$directory/programs" && printf '%s\n' *.run | LC_ALL=C sort); do
        program=$directory/programs/$name
        echo "== ${name%.run}"
        readelf -dV "$program" | grep -oE 'libtickwheel[.a-z0-9]*|TICKWHEEL_[.0-9]*' | LC_ALL=C sort -u
        timeout 60 "$program"
    done >"$directory/printed"
}

check_with_headers "$directory/include"
diff -u tools/package/released.expected "$directory/printed"

# Today's C++ headers may use calls of a later symbol version.
check_with_headers include
diff -u -I '^TICKWHEEL_' tools/package/released.expected "$directory/printed"
echo "The programs of 1.0.0 print what they did, with its headers and with these."
