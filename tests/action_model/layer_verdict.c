#include "action_model/layer_verdict.h"

#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

enum {
    EVENTS_SHOWN = 60,
    MAX_TRIALS = 1500
};

size_t layer_write_script(uint8_t *bytes, uint64_t seed) {
    seed *= UINT64_C(0x9e3779b97f4a7c15);
    const size_t size = 40 + harness_random(&seed, LAYER_MAX_SCRIPT / 2);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)harness_random(&seed, 256);
    }
    return size;
}

static void show(const layer_timeline *expected, const layer_timeline *actual, size_t at,
                 FILE *report) {
    if (report != NULL) {
        layer_timeline_print(actual, at > EVENTS_SHOWN ? at - EVENTS_SHOWN : 0, at, report);
        fprintf(report, "Expected next:\n");
        layer_timeline_print(expected, at, at + 3, report);
        fprintf(report, "Got:\n");
        layer_timeline_print(actual, at, at + 3, report);
    }
}

bool layer_agrees(const layer_timeline *model, const layer_timeline *library, FILE *report) {
    if (library->detour_fault[0] != '\0') {
        if (report != NULL) {
            layer_timeline_print(library, 0, library->length, report);
            fprintf(report, "In a detour: %s\n", library->detour_fault);
        }
        return false;
    }
    const size_t at = layer_timeline_difference(model, library);
    if (at == SIZE_MAX || (model->has_left_the_rules && at >= model->length - model->unjudged)) {
        return true;
    }
    show(model, library, at, report);
    return false;
}

static bool passes_by(const layer_script *script, layer_route route, FILE *report) {
    layer_timeline model = layer_play(script, route, true);
    layer_timeline library = layer_play(script, route, false);
    bool passed = layer_agrees(&model, &library, report);
    if (passed && route != LAYER_BY_OWNER && route != LAYER_BY_ANY) {
        layer_timeline owners = layer_play(script, LAYER_BY_OWNER, true);
        const size_t at = layer_timeline_difference(&owners, &model);
        passed = at == SIZE_MAX;
        if (!passed && report != NULL) {
            fprintf(report, "The model gives this route another timeline than the owner's.\n");
            show(&owners, &model, at, report);
        }
        layer_timeline_free(&owners);
    }
    layer_timeline_free(&model);
    layer_timeline_free(&library);
    return passed;
}

/* Cuts out each run of bytes that the failure survives, long runs first, and reports the rest. */
static void shrink_and_report(const layer_script *script, layer_route route) {
    uint8_t best[LAYER_MAX_SCRIPT];
    uint8_t bytes[LAYER_MAX_SCRIPT];
    size_t size = script->size < sizeof best ? script->size : sizeof best;
    memcpy(best, script->bytes, size);
    uint32_t trials = 0;
    for (size_t cut = size / 2; cut > 0; cut = cut * 3 / 4) {
        for (size_t end = size; end >= cut && trials < MAX_TRIALS; trials++) {
            memcpy(bytes, best, end - cut);
            memcpy(bytes + end - cut, best + end, size - end);
            const layer_script trial = {script->layer, bytes, size - cut, script->relay};
            if (passes_by(&trial, route, NULL)) {
                end -= cut / 2 + 1;
            } else {
                size -= cut;
                end -= cut;
                memcpy(best, bytes, size);
            }
        }
    }
    passes_by(&(layer_script){script->layer, best, size, script->relay}, route, stderr);
}

bool layer_verdict(const layer_script *script) {
    const layer_route routes[] = {LAYER_BY_OWNER, LAYER_BY_WORKER, LAYER_BY_BATCH, LAYER_BY_ANY};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (!passes_by(script, routes[i], NULL)) {
            shrink_and_report(script, routes[i]);
            return false;
        }
    }
    return true;
}

void layer_fuzz(const layer_kind *layer, const uint8_t *bytes, size_t size) {
    relay_pair relay;
    relay_start(&relay);
    const bool passed = layer_verdict(&(layer_script){layer, bytes, size, &relay});
    relay_stop(&relay);
    if (!passed) {
        abort();
    }
}
