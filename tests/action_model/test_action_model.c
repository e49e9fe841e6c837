/* Seeded random runs of actions, judged by the model. */
#include <tickwheel/action.h>

#include "action_model/action_driver.h"
#include "action_model/layer_checks.h"
#include "support/harness.h"

#define ANSWER(status) LAYER_BIT(TKW_##status)
#define CAUSE(end) LAYER_BIT(TKW_END_##end)

int main(void) {
    const uint32_t usual = ANSWER(OK) | ANSWER(GONE) | ANSWER(INVALID);
    const uint32_t cut_short = CAUSE(CANCELLED) | CAUSE(SCOPE_CLOSED) | CAUSE(DESTROYED);
    const layer_goal goals[] = {
        {"start", usual | ANSWER(FULL) | ANSWER(RANGE), LAYER_EVERY_ROUTE},
        {"cancel", usual | ANSWER(RUNNING), LAYER_EVERY_ROUTE},
        {"pause", usual | ANSWER(BUSY), LAYER_EVERY_ROUTE},
        {"resume", usual | ANSWER(BUSY), LAYER_EVERY_ROUTE},
        {"finish now", usual | ANSWER(BUSY), LAYER_EVERY_ROUTE},
        {"skipping", LAYER_BIT(0) | LAYER_BIT(TKW_ACTION_SKIPPING), 0},
        {"set rate", 0, LAYER_EVERY_ROUTE},
        {"integer", 0, 0},
        {"append", usual | ANSWER(FULL) | ANSWER(BUSY) | ANSWER(NOT_OWNER), LAYER_EITHER_THREAD},
        {"alive", LAYER_BIT(false) | LAYER_BIT(true), LAYER_EITHER_THREAD},
        {"pause scope", 0, LAYER_EVERY_ROUTE},
        {"resume scope", 0, LAYER_EVERY_ROUTE},
        {"close scope", 0, LAYER_EVERY_ROUTE},
        {"finish", CAUSE(DONE) | cut_short, 0},
        {"routine", CAUSE(NONE) | cut_short, 0},
        {"awaited", CAUSE(DONE) | CAUSE(CANCELLED) | CAUSE(SCOPE_CLOSED), 0},
        {"wait answered", usual | ANSWER(RANGE) | ANSWER(BUSY), 0},
        {"new repeat", LAYER_BIT(0) | LAYER_BIT(3), 0},
        {"new parallel", LAYER_BIT(0) | LAYER_BIT(3), 0},
        {"new forever", 0, 0},
        {"call", 0, 0},
        {"get", 0, 0},
        {"set", 0, 0},
        {"curve", 0, 0},
        {"timer", 0, 0},
        {"clock", 0, 0},
        {"run group", 0, 0},
        {"destroy wheel", 0, 0},
        {"destroy layer", 0, 0}};
    return layer_run_checks(&action_layer, goals, COUNT_OF(goals));
}
