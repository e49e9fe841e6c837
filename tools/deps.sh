#!/bin/sh
# deps.sh check|install NEED...: finds which needs are missing, and names their Debian or Ubuntu
# packages or installs them. The needs are cc, c++, pkg-config, liburcu, cmocka, libuv, and ci for
# all that .ci/run uses.
set -eu

CI_PACKAGES="make git gcc g++ libc6-dev binutils pkg-config liburcu-dev libcmocka-dev libuv1-dev
    clang libclang-rt-dev llvm clang-format clang-tidy cppcheck shellcheck gcovr relacy-dev cmake
    abigail-tools libbenchmark-dev libev-dev libevent-dev libtbb-dev python3 pyflakes3 mypy
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user gcc-12-multilib musl-tools
    gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-s390x-linux-gnu libc6-dev-s390x-cross
    gcc-mingw-w64-x86-64-posix g++-mingw-w64-x86-64-posix wine wine64 clang-tools-14 emscripten"

# How long to wait for another process that is using apt.
LOCK_SECONDS=${APT_LOCK_SECONDS:-600}

# Stands for a compiler that no package is known for.
UNKNOWN=unknown-compiler

has_command() {
    command -v "${1%% *}" >/dev/null 2>&1
}

has_library() {
    ${PKG_CONFIG:-pkg-config} --exists "$1" 2>/dev/null
}

has_package() {
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | sort -u)" = installed ]
}

# compiler_packages COMMAND: prints the packages of a compiler that is missing. The command may
# start with a wrapper, such as ccache, and end with options.
compiler_packages() {
    for word in $1; do
        case $word in -* | *=*) break ;; esac
        has_command "$word" && continue
        case $word in
        cc | gcc) echo gcc libc6-dev ;;
        c++ | g++) echo g++ ;;
        clang | clang++) echo clang ;;
        clang-[0-9]* | clang++-[0-9]*) echo "clang-${word##*-}" ;;
        gcc-[0-9]* | g++-[0-9]*) echo "$word" libc6-dev ;;
        *) echo "tickwheel: cannot find the compiler '$word'" >&2 && echo "$UNKNOWN" ;;
        esac
    done
}

# Prints the packages that provide a need, unless it is met.
packages_for() {
    case $1 in
    cc) compiler_packages "${CC:-cc}" ;;
    c++) compiler_packages "${CXX:-g++}" ;;
    pkg-config) has_command "${PKG_CONFIG:-pkg-config}" || echo pkg-config ;;
    liburcu) has_library liburcu-cds || echo liburcu-dev ;;
    cmocka) has_library cmocka || echo libcmocka-dev ;;
    libuv) has_library libuv || echo libuv1-dev ;;
    ci) for package in $CI_PACKAGES; do has_package "$package" || echo "$package"; done ;;
    esac
}

missing_packages() {
    for need in "$@"; do
        packages_for "$need"
    done | sort -u | paste -sd ' ' -
}

give_up() {
    echo "tickwheel: $1: $missing" >&2
    echo "  On Debian or Ubuntu: sudo apt-get install $missing" >&2
    case $missing in
    *liburcu*) echo "  Or build without liburcu: make URCU=0" >&2 ;;
    esac
    exit 1
}

usage() {
    echo "usage: deps.sh check|install cc|c++|pkg-config|liburcu|cmocka|libuv|ci..." >&2
    exit 2
}

mode=${1:-}
[ "$mode" = check ] || [ "$mode" = install ] || usage
shift
for need in "$@"; do
    case $need in
    cc | c++ | pkg-config | liburcu | cmocka | libuv | ci) ;;
    *) usage ;;
    esac
done

missing=$(missing_packages "$@")
[ -n "$missing" ] || exit 0
case $missing in *$UNKNOWN*) exit 1 ;; esac
[ "$mode" = install ] || give_up "missing"
has_command apt-get || give_up "missing, and there is no apt-get to install"

as_root=
if [ "$(id -u)" -ne 0 ]; then
    has_command sudo || give_up "missing, and there is no sudo to install"
    as_root=sudo
fi

echo "tickwheel: installing $missing with ${as_root:+sudo }apt-get (INSTALL_DEPS=0 turns this off)"

# apt's own option to wait covers only one of its three locks, so this tries again instead.
patient_apt() {
    waited=0
    until said=$($as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get "$@" 2>&1); do
        if [ "${said#*Could not get lock}" = "$said" ] || [ "$waited" -ge "$LOCK_SECONDS" ]; then
            echo "$said" >&2
            return 1
        fi
        [ "$waited" -ne 0 ] || echo "tickwheel: waiting for another process that is using apt"
        sleep 1
        waited=$((waited + 1))
    done
}

# One unreachable source fails the update, though the others may well have the packages.
patient_apt update -qq || true
# shellcheck disable=SC2086 # $missing is a list
patient_apt install -y -qq --no-install-recommends $missing || give_up "could not install"

missing=$(missing_packages "$@")
[ -z "$missing" ] || give_up "installed, but CC, CXX or PKG_CONFIG still does not find"
