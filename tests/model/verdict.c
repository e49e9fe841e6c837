#include "model/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "model/model.h"
#include "support/harness.h"

enum {
    MAX_TRIALS = 3000,
    LINES_SHOWN = 40
};

static bool passes(const uint8_t *script, size_t size, relay_pair *relay, FILE *report) {
    trace_log trace = {0};
    driver_run(script, size, relay, &trace);
    model_judge(&trace);
    const bool passed = trace.fault == NULL;
    if (!passed && report != NULL) {
        trace_print(&trace, LINES_SHOWN, report);
    }
    trace_free(&trace);
    return passed;
}

/* Cuts out every run of steps that the failure survives, long runs first. Gives the new size. */
static size_t shrink(uint8_t *script, size_t size, relay_pair *relay) {
    uint8_t *const trial = harness_calloc(size + 1, 1);
    uint32_t trials = 0;
    for (size_t steps = size / DRIVER_STEP_BYTES / 2; steps > 0; steps = steps * 2 / 3) {
        const size_t cut = steps * DRIVER_STEP_BYTES;
        for (size_t at = DRIVER_STEP_BYTES; at + cut <= size && trials < MAX_TRIALS; trials++) {
            memcpy(trial, script, at);
            memcpy(trial + at, script + at + cut, size - at - cut);
            if (passes(trial, size - cut, relay, NULL)) {
                at += steps < 4 ? DRIVER_STEP_BYTES : cut;
            } else {
                size -= cut;
                memcpy(script, trial, size);
            }
        }
    }
    free(trial);
    return size;
}

bool verdict_on(const uint8_t *script, size_t size, relay_pair *relay) {
    if (passes(script, size, relay, NULL)) {
        return true;
    }
    uint8_t *const shorter = memcpy(harness_calloc(size + 1, 1), script, size);
    if (passes(shorter, shrink(shorter, size, relay), relay, stderr)) {
        fprintf(stderr, "The failure did not repeat: the wheel is not deterministic.\n");
    }
    free(shorter);
    return false;
}
