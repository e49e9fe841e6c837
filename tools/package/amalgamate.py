"""amalgamate.py DIRECTORY SOURCE...: writes the library as DIRECTORY/tickwheel.c, with the public
headers in DIRECTORY/tickwheel/. It relies on the project's format to find declarations."""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

START = """\
/* All of tickwheel in one file, written by `make amalgamation`. Do not edit it. Compile it as C11
 * or later, by itself. TKW_URCU=1 chooses liburcu's queue, and TKW_BUILD_DLL makes a DLL. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* Floating point must give the same bits on every machine. */
#if defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error "compile tickwheel.c without -ffast-math or /fp:fast"
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

/* clang forgives an unused inline function only in a header. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-function"
#endif
"""

# The system's headers define many short names, so the files that include them come last.
LAST_HEADER = Path("src/platform/win32.h")
LAST_DIRECTORY = Path("src/platform")

OWN_INCLUDE = re.compile(r'^#include "(.+)".*\n', re.M)
PUBLIC_INCLUDE = re.compile(r"^#include <tickwheel/(.+)>", re.M)
COMMENT_OR_LITERAL = r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
MACRO = re.compile(r"^#define (\w+)", re.M)
ENUM = re.compile(r"^(?:typedef )?enum\b[^{;(]*\{(.*?)\}", re.M | re.S)
BEFORE_A_NAME = re.compile(r"\b(?:_Atomic|_Alignas|alignas)\([^()]*\)|\(\*(?:const )?")
DEFINITIONS = [
    MACRO,
    re.compile(
        r"^(?:static|typedef|TKWI_INLINE|TKWI_OUT_OF_LINE)\b[^=(;\[{]*?(\w+)\s*[=();\[]", re.M
    ),
    re.compile(r"^\} (\w+)", re.M),
    re.compile(r"^(?:typedef )?(?:struct|union|enum) (\w+) \{", re.M),
]


def private_names(text: str) -> set[str]:
    """What a file defines at its top level, other than with the library's prefix."""
    code = BEFORE_A_NAME.sub(" ", re.sub(COMMENT_OR_LITERAL, " ", text, flags=re.S))
    names = {name for pattern in DEFINITIONS for name in pattern.findall(code)}
    for constants in ENUM.findall(code):
        names.update(re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)\s*(?=[=,]|$)", constants))
    return {name for name in names if not name.lower().startswith("tkw")}


def renamed(text: str, names: set[str], suffix: str) -> str:
    """Adds the suffix to these names, except where one stands for a struct's member."""

    def replace(match: re.Match[str]) -> str:
        return f"{match[0]}_{suffix}" if match[0] in names else match[0]

    return re.sub(rf"{COMMENT_OR_LITERAL}|#include <.*?>|(?:\.|->)?\w+", replace, text, flags=re.S)


def add_headers(file: Path, ordered: list[Path]) -> None:
    """Adds the headers that the file needs, each after those that it needs itself."""
    for name in OWN_INCLUDE.findall(file.read_text()):
        header = Path("src") / name
        if header not in ordered:
            add_headers(header, ordered)
            ordered.append(header)


def amalgamate(sources: list[Path]) -> str:
    headers: list[Path] = []
    for source in sources:
        add_headers(source, headers)
    last = [LAST_HEADER] + [source for source in sources if source.parent == LAST_DIRECTORY]
    files = [file for file in headers + sources if file not in last] + last
    names = {file: private_names(file.read_text()) for file in files}
    uses = Counter(name for defined in names.values() for name in defined)

    parts = [START]
    for file in files:
        text = PUBLIC_INCLUDE.sub(r'#include "tickwheel/\1"', OWN_INCLUDE.sub("", file.read_text()))
        if file in sources:
            shared = {name for name in names[file] if uses[name] > 1}
            text = renamed(text, shared, f"in_{file.parent.name}_{file.stem}")
            text += "".join(f"#undef {name}\n" for name in sorted(set(MACRO.findall(text))))
        parts.append(f"/* ======== {file.as_posix()} ======== */\n\n{text}")
    return "\n".join(parts)


def main(directory: Path, sources: list[Path]) -> None:
    headers = directory / "tickwheel"
    shutil.rmtree(headers, ignore_errors=True)
    headers.mkdir(parents=True)
    # In quotes, the files find each other with no include path.
    for header in Path("include/tickwheel").iterdir():
        (headers / header.name).write_text(PUBLIC_INCLUDE.sub(r'#include "\1"', header.read_text()))
    shutil.copyfile("LICENSE", headers / "LICENSE")
    (directory / "tickwheel.c").write_text(amalgamate(sources))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: amalgamate.py DIRECTORY SOURCE...")
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
