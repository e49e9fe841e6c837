#!/bin/sh
# install.sh install|uninstall: run by make, which gives the directories, BUILD, VERSION,
# POINTER_SIZE and PRIVATE_LIBS in the environment. One list of files serves both directions.
set -eu

mode=$1
major=${VERSION%%.*}
: "${DESTDIR:=}" "${PREFIX:?}"

for directory in "$PREFIX" "$BINDIR" "$LIBDIR" "$INCLUDEDIR"; do
    case $directory in
    /*) ;;
    *)
        echo "tickwheel: PREFIX and the directories in it must be absolute, not '$directory'" >&2
        exit 2
        ;;
    esac
done

# place TARGET COMMAND...: installs by running the command with the target added, or uninstalls.
place() {
    target=$DESTDIR$1
    shift
    if [ "$mode" = install ]; then
        echo "  INSTALL $target"
        (umask 022 && mkdir -p "${target%/*}")
        "$@" "$target"
    elif [ -e "$target" ] || [ -L "$target" ]; then
        echo "  REMOVE $target"
        rm -f "$target"
    fi
}

for_sed() {
    printf '%s\n' "$1" | sed 's/[\\&|]/\\&/g'
}

for_pkg_config() {
    for_sed "$(printf '%s\n' "$1" | sed "s/[ '\"#]/\\\\&/g")"
}

# A directory inside the prefix is written from there, so that pkg-config can move the tree.
from_prefix() {
    case $1 in
    "${PREFIX%/}"/*) printf '%s%s\n' "\${prefix}" "$(for_pkg_config "${1#"${PREFIX%/}"}")" ;;
    *) for_pkg_config "$1" ;;
    esac
}

# fill TEMPLATE TARGET
fill() {
    rm -f "$2"
    sed -e "s|@VERSION@|$VERSION|; s|@MAJOR@|$major|" \
        -e "s|@POINTER_SIZE@|$POINTER_SIZE|; s|@THREAD_LIBS@|-pthread|" \
        -e "s|@PREFIX@|$(for_pkg_config "$PREFIX")|" \
        -e "s|@LIBDIR@|$(from_prefix "$LIBDIR")|" \
        -e "s|@INCLUDEDIR@|$(from_prefix "$INCLUDEDIR")|" \
        -e "s|@INCLUDEDIR_FROM_LIBDIR@|$(for_sed "$(realpath -m --relative-to="$LIBDIR" "$INCLUDEDIR")")|" \
        -e "s|@PRIVATE_LIBS@|$(for_sed "$PRIVATE_LIBS")|" "tools/package/$1" >"$2"
    chmod 644 "$2"
}

shared=libtickwheel.so.$VERSION
for header in include/tickwheel/*; do
    place "$INCLUDEDIR/${header#include/}" install -m 644 "$header"
done
place "$LIBDIR/libtickwheel.a" install -m 644 "$BUILD/libtickwheel.a"
place "$LIBDIR/$shared" install -m 755 "$BUILD/$shared"
place "$LIBDIR/libtickwheel.so.$major" ln -sf "$shared"
place "$LIBDIR/libtickwheel.so" ln -sf "libtickwheel.so.$major"
place "$LIBDIR/pkgconfig/tickwheel.pc" fill tickwheel.pc.in
for file in tickwheel-config.cmake tickwheel-config-version.cmake; do
    place "$LIBDIR/cmake/tickwheel/$file" fill "$file.in"
done
for main in tools/*/main.c; do
    tool=tickwheel-$(basename "${main%/*}")
    place "$BINDIR/$tool" install -m 755 "$BUILD/$tool"
done
place "$PREFIX/share/doc/tickwheel/LICENSE" install -m 644 LICENSE

if [ "$mode" = uninstall ]; then
    for own in "$INCLUDEDIR" "$LIBDIR/cmake" "$PREFIX/share/doc"; do
        [ ! -d "$DESTDIR$own/tickwheel" ] ||
            rmdir --ignore-fail-on-non-empty "$DESTDIR$own/tickwheel"
    done
fi

# The loader finds a library in a system directory only through its cache.
case $DESTDIR:$LIBDIR in
:/usr/*) [ "$(id -u)" -ne 0 ] || ldconfig || echo "tickwheel: could not run ldconfig" >&2 ;;
esac
