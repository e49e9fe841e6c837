/* What every kind of object must do with a tkw_memory.
 *
 * A program that uses this is named test_own_memory*.c. Those are linked so that the library's
 * calls of the allocator and of mmap come here first. */
#ifndef TICKWHEEL_TESTS_OWN_MEMORY_H
#define TICKWHEEL_TESTS_OWN_MEMORY_H

#include "support/testing.h"

typedef struct {
    size_t size;                                          /* as the kind's own call tells it */
    void *(*create)(void *arg, const tkw_memory *memory); /* leaves errno alone */
    /* Uses the object, asserts that it works, and destroys it, up to the release of its memory. It
     * must not itself allocate or map. */
    void (*use_and_destroy)(void *arg, void *object);
    void *arg;
} own_memory_kind;

/* Asserts that a dirty block and an allocator serve, with no other memory; that each goes back
 * once; and that memory which is too small, misaligned, malformed or missing is refused. */
void own_memory_check(const own_memory_kind *kind);

#endif
