#!/bin/sh
# check_pages.sh DIRECTORY PAGE.md...: builds and runs every program on the pages, and compares what
# it prints with what the page says. Make gives COMPILE_C, COMPILE_CXX and LIBRARIES.
set -eu

directory=$1
shift
rm -rf "$directory"
mkdir -p "$directory"
for page in "$@"; do
    tools/extract_programs.sh "$directory" "$page"
done

for source in "$directory"/*.c*; do
    program=${source%.*}
    case $source in
    *.c) compile=$COMPILE_C ;;
    *) compile=$COMPILE_CXX ;;
    esac
    if grep -q '<tickwheel/task.hpp>' "$source"; then
        compile="$compile -std=c++20"
    fi
    # shellcheck disable=SC2086 # these are lists
    $compile "$source" -o "$program" $LIBRARIES
    timeout 60 "$program" >"$program.printed"
    diff -u "$program.expected" "$program.printed"
    echo "${source##*/} prints what its page says."
done
