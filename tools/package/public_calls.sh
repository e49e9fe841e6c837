#!/bin/sh
# public_calls.sh INCLUDE_DIRECTORY: prints the calls that the headers declare, sorted.
set -eu

cat "$1"/tickwheel/*.h | tr '\n' ' ' | grep -oP '(?<!define )TKW_API [^(;]*\(' |
    grep -oP 'tkw_\w+(?=\()' | sort
