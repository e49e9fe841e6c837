/* Saves in memory, and ways to damage them. It needs no cmocka, so the fuzzer uses it too. */
#ifndef TICKWHEEL_TESTS_SAVED_H
#define TICKWHEEL_TESTS_SAVED_H

#include <tickwheel/state.h>

typedef struct {
    unsigned char *bytes;
    size_t size;
} saved;

/* A tkw_write_fn that appends to a `saved`. */
bool saved_append(void *to, const void *bytes, size_t size);

/* These must succeed. */
saved saved_wheel(tkw_wheel *wheel, const tkw_names *names);
saved saved_scope(tkw_wheel *wheel, tkw_scope scope, const tkw_names *names);
uint64_t saved_hash(tkw_wheel *wheel, const tkw_names *names);

/* A whole file, by its path from the repository's root. */
saved saved_file(const char *path);

saved saved_copy(saved data);
void saved_free(saved *data);
bool saved_equal(saved one, saved other);

/* Makes the size in the header, and the checksum, fit the bytes. */
void saved_repair(saved data);

/* Overwrites a value in the first section of that name, which must have the field wide enough, and
 * repairs the checksum. */
void saved_forge(saved data, const char *section, uint32_t row, const char *field, uint64_t value);

/* Gives the first occurrence of `from` the text `to`, which is as long, and repairs the checksum.
 */
void saved_reword(saved data, const char *from, const char *to);

#endif
