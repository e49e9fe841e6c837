/* A buffer in front of a stream. A list of a million timers has some 50 million pieces, and stdio
 * takes a lock for each. */
#ifndef TICKWHEEL_INSPECT_OUTPUT_H
#define TICKWHEEL_INSPECT_OUTPUT_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    FILE *stream; /* it keeps any error */
    size_t used;
    char bytes[8192];
} inspect_output;

void inspect_flush(inspect_output *out);

/* These give the bytes put. With a null `out` they only count. */
size_t inspect_put_bytes(inspect_output *out, const void *bytes, size_t size);
size_t inspect_put_number(inspect_output *out, uint64_t number);

static inline size_t inspect_put(inspect_output *out, const char *string) {
    return inspect_put_bytes(out, string, strlen(string));
}

void inspect_put_between(inspect_output *out, const char *before, uint64_t number,
                         const char *after);
void inspect_put_spaces(inspect_output *out, size_t count);

#endif
