/* Prints the library's traces for some seeds, so that two builds of it can be compared. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "loop_model/driver.h"

static bool parse(const char *text, uint64_t *number) {
    char *end = NULL;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && *end == '\0';
}

int main(int argc, char **argv) {
    const bool plain = argc == 4 && strcmp(argv[3], "--plain-endings") == 0;
    uint64_t first = 0;
    uint64_t seeds = 0;
    if ((argc != 3 && !plain) || !parse(argv[1], &first) || !parse(argv[2], &seeds)) {
        fprintf(stderr, "usage: main_trace FIRST_SEED SEEDS [--plain-endings]\n");
        return 2;
    }
    relay_pair relay;
    relay_start(&relay);
    for (uint64_t seed = first; seed - first < seeds; seed++) {
        loop_script script;
        loop_script_from_seed(&script, seed);
        script.bytes[SETTING_ENDINGS] = plain;
        for (loop_run_kind kind = RUN_AS_WRITTEN; kind < RUN_KINDS; kind++) {
            loop_trace trace = loop_drive(&script, kind, &loop_library, &relay);
            printf("== seed %" PRIu64 ", run %d\n", seed, (int)kind);
            loop_trace_print(&trace, 0, trace.length, stdout);
            loop_trace_free(&trace);
        }
    }
    relay_stop(&relay);
    return 0;
}
