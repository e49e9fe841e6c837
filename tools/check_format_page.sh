#!/bin/sh
# check_format_page.sh PAGE SOURCE...: the page must have just the sections and fields that the
# sources' schemas have, with the same types and in the same order.
set -eu

page=$1
shift

# Both give lines of a section, a field's position, its name and its type.
in_sources=$(cat "$@" | awk '
    match($0, /const tkwi_field [a-z_]+\[/) { array = substr($0, RSTART + 17, RLENGTH - 18); n[array] = 0 }
    {
        for (rest = $0; match(rest, /[{]"[^"]*", TKWI_FIELD_[A-Z]+/); rest = substr(rest, RSTART + RLENGTH)) {
            field = tolower(substr(rest, RSTART + 2, RLENGTH - 2))
            sub(/", tkwi_field_/, " ", field)
            fields[array, ++n[array]] = field
        }
    }
    match($0, /TKWI_SCHEMA[(]"[^"]*", [a-z_]+/) {
        split(substr($0, RSTART + 13, RLENGTH - 13), words, /", /)
        for (i = 1; i <= n[words[2]]; i++) print words[1], i, fields[words[2], i]
    }' | sort)

on_page=$(awk -F ' *[|] *' '
    /^#/ { section = ""; n = 0 }
    /^### `/ { section = substr($0, 6, length($0) - 6) }
    section != "" && /^[|] `/ {
        gsub(/`/, "", $2)
        count = split($2, names, /, /)
        for (i = 1; i <= count; i++) print section, ++n, names[i], $3 != "callback" ? $3 : i == 1 ? "name" : "id"
    }' "$page" | sort)

if [ -z "$in_sources" ] || [ "$in_sources" != "$on_page" ]; then
    echo "$page and the sources differ in these fields:" >&2
    printf '%s\n%s\n' "$in_sources" "$on_page" | sort | uniq -u >&2
    exit 1
fi
echo "$page has all $(echo "$on_page" | wc -l) fields of the save format."
