#!/bin/sh
# summarise.sh FILE.result...: each file holds one program's exit status. Names the programs that
# failed, and fails if any did or if there were none.
set -eu

if [ $# -eq 0 ]; then
    echo "No program matches." >&2
    exit 1
fi

failed=0
for result in "$@"; do
    read -r status <"$result"
    case $status in
    0) continue ;;
    124) why="timed out" ;;
    *) why="exit status $status" ;;
    esac
    echo "FAILED: ${result%.result} ($why; output in ${result%.result}.log)"
    failed=$((failed + 1))
done

echo "$(($# - failed)) of $# programs passed."
[ "$failed" -eq 0 ]
