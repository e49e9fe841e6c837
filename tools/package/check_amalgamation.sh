#!/bin/sh
# check_amalgamation.sh AMALGAMATION DIRECTORY: builds and runs a game from a copy of those files.
set -eu

consumer=$PWD/tools/package/consumer
rm -rf "$2"
cp -r "$1" "$2"
cd "$2"

cc -c tickwheel.c -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror
clang -std=c11 -fsyntax-only tickwheel.c -DTKW_URCU=1 -DTKW_DEBUG -Wall -Wextra -Wpedantic -Werror
cc -I. "$consumer/game.c" tickwheel.o -lm -o game
./game | diff -u "$consumer/game.expected" -
if nm -g --defined-only tickwheel.o | grep -vE ' tkwi?_'; then
    echo "These names could clash with a game's." >&2
    exit 1
fi
echo "A game builds from the amalgamation."
