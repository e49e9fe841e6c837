# shellcheck shell=bash disable=SC2154 # run.sh reads this file, and sets what it uses
# macOS and FreeBSD, compiled and linked by zig. Nothing here can run them.

port_kqueue() {
    local zig=${ZIG:-$BUILD/zig/bin/zig} base=$out target
    command -v "$zig" >/dev/null || fail "there is no $zig"
    ZIG_GLOBAL_CACHE_DIR=$(realpath "$base")/cache
    export ZIG_GLOBAL_CACHE_DIR ZIG_LOCAL_CACHE_DIR=$ZIG_GLOBAL_CACHE_DIR
    for target in aarch64-macos x86_64-freebsd; do
        out=$base/$target
        local cc="$zig cc -target $target -fno-sanitize=undefined -g0"
        cross CC="$cc" AR="$zig ar" LIBRARY_CFLAGS= all
        $cc "${warnings[@]}" -Iinclude "$game.c" "$amalgamation/tickwheel.c" -lm -pthread -o "$out/game"
        grep -qa kevent "$out/game" || fail "the game for $target does not use kqueue"
    done
    llvm-nm -gj --defined-only "$base"/aarch64-macos/libtickwheel.*.dylib |
        sed -n 's/^_\([^_]\)/\1/p' | sort | diff -u <(tools/package/public_calls.sh include) - ||
        fail "the dylib must export the headers' calls and nothing else"
    local headers
    headers=$("$zig" env | sed -n 's/.*lib_dir = "\(.*\)".*/\1/p')/libc/include
    tidy src/platform/alarm_kqueue.c --target=arm64-apple-macos13 -isystem "$headers/any-macos-any"
}
