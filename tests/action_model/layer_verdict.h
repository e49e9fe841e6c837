/* Judges the library by the model, on one script. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_LAYER_VERDICT_H
#define TICKWHEEL_TESTS_ACTION_MODEL_LAYER_VERDICT_H

#include "action_model/layer_driver.h"

/* Fills `bytes`, which has room for LAYER_MAX_SCRIPT, and gives the script's size. */
size_t layer_write_script(uint8_t *bytes, uint64_t seed);

/* Whether the library's timeline is the model's. If not, and `report` is not NULL, says where. */
bool layer_agrees(const layer_timeline *model, const layer_timeline *library, FILE *report);

/* Whether the library agrees with the model by every route, and the owner's calls, a worker's and a
 * batch's give one timeline. A failure is shrunk and printed. */
bool layer_verdict(const layer_script *script);

/* The body of a libFuzzer target. It aborts on a failure. */
void layer_fuzz(const layer_kind *layer, const uint8_t *bytes, size_t size);

#endif
