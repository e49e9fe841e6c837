/* Under ASan, every byte of each array in a block can be used and the next cannot, whatever the
 * size of a page. The argument is the page size that the system should have.
 *
 * ASan's runtime cannot start under qemu with large pages. So the arena is compiled as it is for
 * ASan, and this file keeps the record of what is poisoned. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"

static const size_t sizes[] = {8, 4096, 100, 16384, 16392, 65536, 70000, 64};

enum {
    ARRAYS = sizeof sizes / sizeof *sizes
};

/* ASan's calls take no context. */
static struct {
    const char *start;
    const char *end;
} guards[ARRAYS + 1];
static size_t guard_count;

void poison(const char *start, size_t size) __asm__("__asan_poison_memory_region");
void unpoison(const char *start, size_t size) __asm__("__asan_unpoison_memory_region");

void poison(const char *start, size_t size) {
    if (guard_count == ARRAYS + 1) {
        abort();
    }
    guards[guard_count].start = start;
    guards[guard_count++].end = start + size;
}

void unpoison(const char *start, size_t size) {
    (void)start;
    (void)size;
}

static bool any_is_poisoned(const char *start, size_t size) {
    for (size_t i = 0; i < guard_count; i++) {
        if (start < guards[i].end && guards[i].start < start + size) {
            return true;
        }
    }
    return false;
}

static void lay_out(tkwi_arena *arena, const void *config) {
    (void)config;
    char **const arrays = tkwi_arena_take(arena, ARRAYS, sizeof *arrays);
    for (size_t i = 0; i < ARRAYS; i++) {
        char *const array = tkwi_arena_take(arena, sizes[i], 1);
        if (arrays != NULL) {
            arrays[i] = array;
        }
    }
}

int main(int argc, char **argv) {
    const long page = sysconf(_SC_PAGESIZE);
    if (argc != 2 || page != strtol(argv[1], NULL, 10)) {
        fprintf(stderr, "A page has %ld bytes.\n", page);
        return 2;
    }
    tkwi_block block;
    char **const arrays = tkwi_arena_build(lay_out, NULL, (tkwi_block_options){0}, &block);
    for (size_t i = 0; i < ARRAYS; i++) {
        memset(arrays[i], 1, sizes[i]);
        if (any_is_poisoned(arrays[i], sizes[i]) || !any_is_poisoned(arrays[i] + sizes[i], 1)) {
            fprintf(stderr, "The guard of the array of %zu bytes is misplaced.\n", sizes[i]);
            return 1;
        }
    }
    tkwi_block_release(block);
    printf("With pages of %ld bytes, each array is whole and has its guard.\n", page);
    return 0;
}
