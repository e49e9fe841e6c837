#!/bin/sh
# check_header_programs.sh DIRECTORY HEADER...: builds and runs the program in each header's opening
# comment. Its static functions stay outside main. Make gives COMPILE_C, COMPILE_CXX and LIBRARIES.
set -eu

directory=$1
shift
mkdir -p "$directory"

program_in() {
    awk '
        /^ \*     / { line = substr($0, 8); started = 1 }
        /^ \* [^ ]/ && started { exit }
        !/^ \*     / { next }
        line ~ /^static / { in_function = 1 }
        in_function { print line; in_function = line != "}"; next }
        { body = body line "\n" }
        END { if (!started) exit 1; printf "int main(void) {\n%s}\n", body }
    ' "$1"
}

for header in "$@"; do
    name=${header##*/}
    case $name in
    detail*.hpp) continue ;;
    task.hpp) compile="$COMPILE_CXX -std=c++20" source=$directory/$name.cpp needs=iostream ;;
    *.h) compile=$COMPILE_C source=$directory/$name.c needs="inttypes.h stdio.h" ;;
    *) compile=$COMPILE_CXX source=$directory/$name.cpp needs="iostream memory string" ;;
    esac
    # shellcheck disable=SC2086 # these are lists
    {
        printf '#include <%s>\n' $needs "tickwheel/$name" >"$source"
        program_in "$header" >>"$source"
        $compile -Wno-unused-parameter "$source" -o "${source%.*}.run" $LIBRARIES
    }
    timeout 60 "${source%.*}.run" >/dev/null
    echo "The program in $name runs."
done
