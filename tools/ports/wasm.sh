# shellcheck shell=bash disable=SC2154 # run.sh reads this file, and sets what it uses
# wasm32, built by Emscripten and run under node.

port_wasm() {
    need emcc node
    # Debian's Emscripten finds its own modules only so, and would fetch a program by URL.
    export NODE_PATH=/usr/share/nodejs EMSDK_PYTHON=/usr/bin/python3
    local node=(node --no-experimental-fetch) base=$out
    local toolchain=(CC=emcc AR=emar RUNNER="${node[*]}"
        CPPFLAGS="-isystem $cmocka/include -D_UINTPTR_T_DEFINED")
    local settings='-sEXIT_RUNTIME -sNODERAWFS'

    out=$base/single
    cross_test "$everywhere" "${toolchain[@]}" LDFLAGS="$settings -sALLOW_MEMORY_GROWTH" \
        LIBS_tests/platform/test_configs=-sALLOW_MEMORY_GROWTH=0 "${tools[@]/#"$base"/$out}"
    tools_work "${node[@]}"

    # With no setting at all, a program has 16 MiB and no threads.
    tools/extract_programs.sh "$out" README.md
    emcc -I"$amalgamation" "$out/README-1.c" "$amalgamation/tickwheel.c" -o "$out/readme.js"
    prints "$out/README-1.expected" "${node[@]}" "$out/readme.js"

    # emcc is slow to start, so this one takes the library as one file.
    out=$base/threads
    cross_test "$on_amalgamation tests/core/test_owner tests/core/test_batches" "${toolchain[@]}" \
        LIBRARY_SOURCES="$amalgamation/tickwheel.c" "CFLAGS_$amalgamation/tickwheel=-O1" \
        THREADS=1 LDFLAGS="$settings -sPROXY_TO_PTHREAD -sINITIAL_MEMORY=1GB"
    # shellcheck disable=SC2046 # a list
    tidy "$(grep -l WASM src/platform/*.c)" $(emcc -pthread --cflags)
}
