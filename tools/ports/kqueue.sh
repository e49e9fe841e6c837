# shellcheck shell=bash disable=SC2154 # run.sh reads this file, and sets what it uses
# macOS and FreeBSD, compiled and linked by zig. Nothing here can run them.

port_kqueue() {
    local zig=${ZIG:-$BUILD/zig/bin/zig} base=$out target
    [[ -x $zig ]] || fail "$zig is missing; tools/ports/install_zig.sh $BUILD/zig gets it"
    export ZIG_GLOBAL_CACHE_DIR=$PWD/$base/cache ZIG_LOCAL_CACHE_DIR=$PWD/$base/cache
    for target in aarch64-macos x86_64-freebsd; do
        out=$base/$target
        local cc="$zig cc -target $target -fno-sanitize=undefined -g0"
        cross CC="$cc" AR="$zig ar" LIBRARY_CFLAGS= all
        $cc "${warnings[@]}" -Iinclude "$game.c" "$amalgamation/tickwheel.c" -lm -pthread -o "$out/game"
        grep -qa kevent "$out/game" || fail "the game for $target does not use kqueue"
    done
}
