#!/bin/sh
# check_diagnostics.sh COMPILER...: what the C++ headers say about a misuse, and that they say
# nothing about the right use beside it. Run from the top of the tree.
set -eu

# says TEXT STATEMENT COMPILER...: an empty TEXT means no diagnostic at all.
says() {
    text=$1
    statement=$2
    shift 2
    printed=$(printf '%s\n' '#include <tickwheel/loop.hpp>' \
        "void use(tkw::wheel &wheel, tkw::loop &loop, tkw_scope scope) { $statement }" |
        "$@" -std=c++17 -Iinclude -fsyntax-only -x c++ - 2>&1) || true
    case $text:$printed in
    :) ;;
    ?*:*"$text"*) ;;
    *)
        printf '%s\nshould give "%s", but gives:\n%s\n' "$statement" "$text" "$printed" >&2
        exit 1
        ;;
    esac
}

says '' 'wheel.after(scope, 3, [] {}); wheel.every(scope, 3, [] {});' "$@"
says 'closes the scope at once' 'wheel.after({wheel.get(), scope}, 3, [] {});' "$@"
says 'closes the scope at once' 'wheel.every({wheel.get(), scope}, 3, [] {});' "$@"
says 'nodiscard' 'wheel.after(3, [] {});' "$@"
says 'would mean one tick' 'wheel.after(scope, 3, [] { return true; });' "$@"
says 'returns nothing' 'loop.set({}, [] { return TKW_STOP; });' "$@"
