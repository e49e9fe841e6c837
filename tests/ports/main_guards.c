/* Under ASan, every byte of each array in a block can be used and the next cannot, whatever the
 * size of a page. The argument is the page size that the system should have. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"

int is_poisoned(const void *address) __asm__("__asan_address_is_poisoned");

static const size_t sizes[] = {8, 4096, 100, 16384, 16392, 65536, 70000, 64};

enum {
    ARRAYS = sizeof sizes / sizeof *sizes
};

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
        if (!is_poisoned(arrays[i] + sizes[i])) {
            fprintf(stderr, "The array of %zu bytes has no guard.\n", sizes[i]);
            return 1;
        }
    }
    tkwi_block_release(block);
    printf("With pages of %ld bytes, each array is whole and has its guard.\n", page);
    return 0;
}
