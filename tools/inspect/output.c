#include "output.h"

void inspect_flush(inspect_output *out) {
    fwrite(out->bytes, 1, out->used, out->stream);
    out->used = 0;
}

size_t inspect_put_bytes(inspect_output *out, const void *bytes, size_t size) {
    for (size_t i = 0; out != NULL && i < size;) {
        if (out->used == sizeof out->bytes) {
            inspect_flush(out);
        }
        const size_t room = sizeof out->bytes - out->used;
        const size_t part = size - i < room ? size - i : room;
        memcpy(out->bytes + out->used, (const char *)bytes + i, part);
        out->used += part;
        i += part;
    }
    return size;
}

size_t inspect_put_number(inspect_output *out, uint64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    return inspect_put_bytes(out, digits + first, sizeof digits - first);
}

void inspect_put_between(inspect_output *out, const char *before, uint64_t number,
                         const char *after) {
    inspect_put(out, before);
    inspect_put_number(out, number);
    inspect_put(out, after);
}

void inspect_put_spaces(inspect_output *out, size_t count) {
    static const char spaces[] = "                ";
    while (count != 0) {
        count -= inspect_put_bytes(out, spaces, count < sizeof spaces ? count : sizeof spaces - 1);
    }
}
