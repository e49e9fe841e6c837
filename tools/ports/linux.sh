# shellcheck shell=bash disable=SC2154 # run.sh reads this file, and sets what it uses
# Linux on other processors and another C library.

# linux_port 'MORE TESTS' CC 'RUNNER' ARGUMENT...
linux_port() {
    need "${2%% *}" ${3:+"$3"}
    cross_test "$everywhere tests/platform/test_files $1" CC="$2" RUNNER="$3" LDFLAGS=-static \
        "${tools[@]}" "${@:4}"
    tools_work ${3:+"$3"}
}

# Debian's package for <asm/> under -m32 conflicts with its cross compilers.
port_i386() {
    linux_port 'tests/core tests/state tests/action_model tests/lens_model' \
        "gcc -m32 -mfpmath=387 -Wno-psabi -idirafter /usr/include/x86_64-linux-gnu" '' \
        LIBRARY_CFLAGS=-O2
}

port_musl() {
    linux_port tests/realtime/test_descriptor musl-gcc ''
}

port_arm32() {
    linux_port '' arm-linux-gnueabihf-gcc qemu-arm AR=arm-linux-gnueabihf-ar
}

port_s390x() {
    linux_port tests/core/test_crowds s390x-linux-gnu-gcc qemu-s390x AR=s390x-linux-gnu-ar
}

port_aarch64_cases() {
    need aarch64-linux-gnu-gcc qemu-aarch64
    local cc=(aarch64-linux-gnu-gcc -D_GNU_SOURCE -Iinclude -Isrc "${warnings[@]}")
    local qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu)

    "${cc[@]}" -O2 -flto -pthread tests/ports/main_fibers.c src/{base,kernel,platform,wheel}/*.c \
        -o "$out/fibers"
    "${qemu[@]}" "$out/fibers"

    # With its default options, gcc here fuses every multiplication and addition that it may.
    "${cc[@]}" -O2 -S "$amalgamation/tickwheel.c" -o "$out/amalgamation.s"
    grep -qw fmul "$out/amalgamation.s" || fail "the amalgamation has no floating point to check"
    ! grep -wE 'fn?m(add|sub)|fml[as]' "$out/amalgamation.s" || fail "the amalgamation has fused these"

    "${cc[@]}" -D__SANITIZE_ADDRESS__ -static tests/ports/main_guards.c src/base/arena.c \
        src/platform/memory.c -o "$out/guards"
    for page in 16384 65536; do
        "${qemu[@]}" -p "$page" "$out/guards" "$page"
    done
}
