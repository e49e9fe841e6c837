"""abi_additions.py OLD NEW OLD_OUT NEW_OUT: takes the safe additions out of two abidw records.

Whatever then differs is a break, for abidiff to find. Safe are: a name for reserved room, fields at
the end of a struct that only the library makes, and enumerators at the end. This also refuses what
abidiff would let through: a renamed field, any other new enumerator, and a new call in an old
symbol version.
"""

import sys
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

MADE_BY_THE_LIBRARY = {"tkw_call", "tkw_lens_event", "tkw_loop_call", "tkw_owned_fns", "tkw_routine"}


def definitions(record: Element, tag: str) -> Iterator[tuple[str, Element]]:
    for element in record.iter(tag):
        name = element.get("name", "")
        if name.startswith("tkw_") and len(element) != 0:
            yield name, element


def offset_of(member: Element) -> int:
    return int(member.attrib["layout-offset-in-bits"])


def fields(struct: Element) -> list[tuple[int, str]]:
    return [(offset_of(member), member[0].attrib["name"]) for member in struct]


def remove_fields(struct: Element, start: int, end: int) -> None:
    struct[:] = [member for member in struct if not start <= offset_of(member) < end]


def compare_struct(name: str, old: Element, new: Element) -> Iterator[str]:
    size = int(old.attrib["size-in-bits"])
    new_size = int(new.attrib["size-in-bits"])
    before = fields(old)
    ends = [offset for offset, _ in before[1:]] + [size]
    if name in MADE_BY_THE_LIBRARY and new_size >= size:
        remove_fields(new, before[-1][0] + 1, new_size)
        new.set("size-in-bits", str(size))
    for (start, field), end in zip(before, ends):
        if field == "reserved":
            remove_fields(old, start, end)
            remove_fields(new, start, end)
    if fields(old) != fields(new):
        yield f"The fields of {name} have other names or offsets."


def enumerators(enum: Element) -> list[tuple[str, int]]:
    return [(each.attrib["name"], int(each.attrib["value"])) for each in enum.iter("enumerator")]


def compare_enum(name: str, old: Element, new: Element) -> Iterator[str]:
    before, after = enumerators(old), enumerators(new)
    largest = max(value for _, value in before)
    if after[: len(before)] != before or any(value <= largest for _, value in after[len(before) :]):
        yield f"{name} has changed other than at its end."


def compare_symbols(old: Element, new: Element) -> Iterator[str]:
    released = {each.attrib["name"]: each.get("version") for each in old.iter("elf-symbol")}
    for symbol in new.iter("elf-symbol"):
        name, version = symbol.attrib["name"], symbol.get("version")
        if name in released and version != released[name]:
            yield f"{name} has left {released[name]}."
        elif name not in released and (version is None or version in released.values()):
            yield f"{name} is new, and needs a new symbol version."


def compare(old: Element, new: Element) -> Iterator[str]:
    yield from compare_symbols(old, new)
    for tag, compare_type in (("class-decl", compare_struct), ("enum-decl", compare_enum)):
        current = dict(definitions(new, tag))
        for name, definition in definitions(old, tag):
            if name in current:
                yield from compare_type(name, definition, current[name])
            else:
                yield f"{name} is gone."


def main(old_path: str, new_path: str, old_out: str, new_out: str) -> int:
    old, new = ElementTree.parse(old_path), ElementTree.parse(new_path)
    faults = list(compare(old.getroot(), new.getroot()))
    old.write(old_out)
    new.write(new_out)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
