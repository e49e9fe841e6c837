#!/bin/bash
# check_deps.sh DIRECTORY: tries tools/deps.sh on a stand-in for apt-get, with no compiler on the
# path, and asks the Makefile which queue each compiler gets.
set -euo pipefail

rm -rf "$1"
mkdir -p "$1/bin"
scratch=$(realpath "$1")
unset MAKEFLAGS MAKELEVEL URCU CFLAGS CC CXX

fail() {
    echo "check_deps: $*" >&2
    cat "$scratch/said" >&2
    exit 1
}

for command in sort paste env touch chmod; do
    ln -s "$(command -v "$command")" "$scratch/bin"
done
printf '#!/bin/sh\necho 0\n' >"$scratch/bin/id"
printf '#!/bin/sh\n' >"$scratch/bin/sleep"
# It is locked for the first LOCKED tries of each verb. A package is a command of its name.
cat >"$scratch/bin/apt-get" <<'EOF'
#!/bin/bash
echo "$*" >>"$PATH/../$1"
mapfile tries <"$PATH/../$1"
if ((${#tries[@]} <= ${LOCKED:-0})); then
    echo "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 1 (apt-get)" >&2
    exit 100
fi
[[ -z ${BROKEN:-} ]] || { echo "E: Unable to locate package" >&2 && exit 100; }
[[ $1 != install ]] || { touch "$PATH/${*: -1}" && chmod +x "$PATH/${*: -1}"; }
EOF
chmod +x "$scratch"/bin/{id,sleep,apt-get}

# deps MODE SETTING...
deps() {
    rm -f "$scratch"/{update,install,bin/clang}
    env PATH="$scratch/bin" "${@:2}" tools/deps.sh "$1" cc >"$scratch/said" 2>&1
}

said() {
    grep -q -- "$1" "$scratch/said" || fail "deps.sh did not say '$1'"
}

! deps check CC=clang || fail "a missing clang went unnoticed"
said 'apt-get install clang$'
! deps check CC='env clang-15 -m32' || fail "a missing clang behind a wrapper went unnoticed"
said 'apt-get install clang-15$'
! deps install CC=/opt/sdk/cc || fail "an unknown compiler went unnoticed"
said "'/opt/sdk/cc'"
[[ ! -e $scratch/install ]] || fail "something was installed for an unknown compiler"

deps install CC=clang LOCKED=3 || fail "it did not wait for apt's lock"
said 'waiting'
[[ $(grep -c 'recommends clang$' "$scratch/install") == 4 ]] || fail "it did not install clang"
! deps install CC=clang LOCKED=100 APT_LOCK_SECONDS=5 || fail "it waits for ever"
said 'Could not get lock'
! deps install CC=clang BROKEN=1 || fail "a failure of apt went unnoticed"
[[ $(wc -l <"$scratch/install") == 1 ]] || fail "it tried again what was no lock"

# queue_is NUMBER SETTING...
queue_is() {
    # shellcheck disable=SC2016 # make expands it
    make -s --eval 'queue: ; @echo $(URCU)' queue "${@:2}" >"$scratch/said"
    [[ $(<"$scratch/said") == "$1" ]] || fail "with ${*:2}, URCU should be $1 and is:"
}

queue_is 1 CC=gcc
queue_is 1 CC=clang
queue_is 0 CC=gcc URCU=0
queue_is 0 CC=gcc PKG_CONFIG=false
queue_is 0 CC=musl-gcc
queue_is 0 CC=s390x-linux-gnu-gcc
queue_is 0 CC=gcc CFLAGS=-m32

echo "deps.sh names the compiler and waits for apt, and each compiler gets its queue."
