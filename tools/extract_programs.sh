#!/bin/sh
# extract_programs.sh DIRECTORY PAGE.md: writes the page's C and C++ blocks to PAGE-1.c, PAGE-2.cpp
# and so on. The `text` block that follows one, which is what it prints, goes to PAGE-N.expected.
set -eu

awk -v stem="$1/$(basename "$2" .md)" '
    /^```(c|cpp)$/ { file = stem "-" ++count "." substr($0, 4); awaiting = 1; next }
    /^```text$/ && awaiting { file = stem "-" count ".expected"; awaiting = 0; next }
    /^```/ { file = ""; next }
    file != "" { print >file }
' "$2"
