#include "relacy/spared.h"

#include <string.h>

static const struct {
    const char *function;
    sim_kind kind;
    sim_order dropped; /* SIM_SEQ_CST: any part of it */
    bool only_on_failure;
    const char *reason;
} spared[] = {
    {"tkwi_nodes_reverse", SIM_LOAD, SIM_ACQUIRE, false,
     "it only shows ThreadSanitizer an edge inside liburcu"},
    {"sweep_word", SIM_EXCHANGE, SIM_TOTAL_ORDER, false,
     "a marker that comes after the sweep acquires it through the leaf"},
    {"tkwi_marks_set", SIM_LOAD, SIM_TOTAL_ORDER, false,
     "a marker that comes after the sweep acquires it through the leaf"},
    {"tkwi_marks_set", SIM_LOAD, SIM_ACQUIRE, false,
     "it puts another marker's write before the look at the sleeper, as Relacy does anyway"},
    {"tkwi_sleeper_claim_wake", SIM_SWAP_WEAK, SIM_SEQ_CST, false,
     "the load before it makes the handshake, and the swap only picks the one who wakes"},
};

const char *spared_because(const sim_weakening *weakening) {
    for (size_t i = 0; i < sizeof spared / sizeof spared[0]; i++) {
        if (strcmp(spared[i].function, weakening->site->function) == 0 &&
            spared[i].kind == weakening->site->kind &&
            (spared[i].dropped & weakening->dropped) != 0 &&
            (weakening->only_on_failure || !spared[i].only_on_failure)) {
            return spared[i].reason;
        }
    }
    return NULL;
}
