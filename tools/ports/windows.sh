# shellcheck shell=bash disable=SC2154 # run.sh reads this file, and sets what it uses
# Windows, built by MinGW or clang-cl and run under wine.

mingw=x86_64-w64-mingw32
toolchain=(CC="$mingw-gcc-posix" CXX="$mingw-g++-posix" AR="$mingw-ar" LDFLAGS=-static RUNNER=wine)
# shellcheck disable=SC2034 # tools_work reads it
suffix=.exe

# A wine of its own, which ends with this script. Mono and Gecko would be downloaded.
start_wine() {
    need wine wineserver clang-cl-14 "$mingw-gcc-posix" "$mingw-g++-posix"
    WINEPREFIX=$(realpath "$out")/wine
    export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
    mkdir -p "$WINEPREFIX"
    trap 'wineserver -k || true; rm -rf "$WINEPREFIX"' EXIT
    wineserver -p
    wineboot --init >"$out/wine.log" 2>&1
}

# exports_the_headers_calls DLL
exports_the_headers_calls() {
    "$mingw-objdump" -p "$1" >"$out/dll.txt"
    sed -n '/Ordinal\/Name Pointer/,/^$/s/^\s*\[ *[0-9]*\] //p' "$out/dll.txt" | sort |
        diff -u <(tools/package/public_calls.sh include) - ||
        fail "$1 must export the headers' calls and nothing else"
    ! grep 'DLL Name' "$out/dll.txt" | grep -ivE 'kernel32|msvcrt' || fail "$1 needs these DLLs"
}

# Prints the extensions in the code that a compiler with these macros reads, other than Microsoft's.
extensions_seen_with() {
    cat "$amalgamation"/tickwheel/*.h "$amalgamation/tickwheel.c" | grep -v '^#include' |
        cpp -undef -fdirectives-only -D_MSC_VER=1937 -D_WIN32 -D_M_X64 "$@" - |
        sed -n '/^# 1 "<stdin>"/,$p' | cpp -fpreprocessed -dD -P - |
        grep -oE '\b(__\w+|typeof\b|asm\b|max_align_t|pragma +(GCC|clang|STDC))' |
        grep -vxE '__(declspec|forceinline|pragma|VA_ARGS__|FILE__|LINE__|func__)' | sort -u
}

# clang-cl takes the code for Microsoft's compiler. MinGW links it to tests that are already built.
check_clang_cl() {
    # clang-cl would accept GNU's builtins and attributes, and cl.exe does not.
    [[ $(extensions_seen_with -D__GNUC__) == *__attribute__* ]] || fail "the search is blind"
    ! extensions_seen_with || fail "these GNU extensions stand outside a guard"

    local cl=(clang-cl-14 /std:c11 /W4 /WX -Wpedantic -Wgnu -Wvla -Wpointer-arith
        -Wno-language-extension-token /FItools/ports/mingw_for_clang_cl.h -imsvc "/usr/$mingw/include")
    "${cl[@]}" -m32 /D_X86_ /arch:SSE2 /Zs "$amalgamation/tickwheel.c"
    "${cl[@]}" /O1 /GS- /Zl /c "$amalgamation/tickwheel.c" /Fo"$out/clang-cl.obj"
    for test in $(tests_named "$on_amalgamation tests/core/test_crowds"); do
        "$mingw-gcc-posix" -static -o "$out/clang-cl.exe" "$out/obj/$test.o" "$out/clang-cl.obj" \
            "$out/libtestsupport.a" "$out/libzone.a" -Wl,--defsym=__chkstk=___chkstk_ms
        echo "== $test, on clang-cl's library"
        timeout 300 wine "$out/clang-cl.exe" </dev/null
    done
}

port_windows() {
    start_wine
    local posix_only
    posix_only=$(grep -lE '<(sys/(epoll|mman|resource|socket|wait)|dlfcn|poll|spawn|uv)\.h>|\b(fork|popen|sigaction)\(' \
        tests/*/*.c* | xargs)
    echo "Left out, as they need POSIX: $posix_only"
    MODEL_RUNS=40 cross "${toolchain[@]}" LEFT_OUT="$posix_only" all test
    tools_work wine

    exports_the_headers_calls "$out/tickwheel.dll"
    "$mingw-gcc-posix" "${warnings[@]}" -Iinclude "$game.c" "$out/libtickwheel.dll.a" -o "$out/game.exe"
    prints "$game.expected" wine "$out/game.exe"

    # CMake's DLL chooses its exports in another way.
    local cmake=$out/cmake
    MAKEFLAGS='' cmake -S tools/package/consumer -B "$cmake" -DWAY=subdirectory -DFROM="$PWD" \
        -DLIBRARIES=tickwheel -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$mingw-gcc-posix" \
        -DCMAKE_CXX_COMPILER="$mingw-g++-posix" -DCMAKE_EXE_LINKER_FLAGS=-static-libstdc++ \
        -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$(realpath "$out")/cmake/bin" >/dev/null
    MAKEFLAGS='' cmake --build "$cmake" >/dev/null
    exports_the_headers_calls "$cmake/bin/tickwheel.dll"
    prints "$game.expected" wine "$cmake/bin/game-tickwheel.exe"

    check_clang_cl
    # As one file, because <windows.h> is slow to read.
    grep -lE 'WIN32|WINDOWS' src/platform/*.c tools/common/*.c | xargs cat >"$out/tidied.c"
    tidy "--config-file=.clang-tidy --checks=-readability-duplicate-include $out/tidied.c" \
        --target=$mingw
}
