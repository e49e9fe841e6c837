#include "relacy/spared.h"

#include <string.h>

static const struct {
    const char *function;
    sim_kind kind;
    sim_order dropped;
    const char *reason;
} spared[] = {
    {"tkwi_queue_take_in_order", SIM_LOAD, SIM_ACQUIRE,
     "it only shows ThreadSanitizer an edge inside liburcu"},
    {"sweep_word", SIM_EXCHANGE, SIM_TOTAL_ORDER,
     "a marker that comes after the sweep acquires it through the leaf"},
    {"tkwi_dirty_mark", SIM_LOAD, SIM_TOTAL_ORDER,
     "a marker that comes after the sweep acquires it through the leaf"},
    {"tkwi_dirty_mark", SIM_LOAD, SIM_ACQUIRE,
     "it puts another marker's write before the look at the sleeper, as Relacy does anyway"},
};

const char *spared_because(const sim_weakening *weakening) {
    for (size_t i = 0; i < sizeof spared / sizeof spared[0]; i++) {
        if (strcmp(spared[i].function, weakening->site->function) == 0 &&
            spared[i].kind == weakening->site->kind && spared[i].dropped == weakening->dropped) {
            return spared[i].reason;
        }
    }
    return NULL;
}
