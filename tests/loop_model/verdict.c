#include "loop_model/verdict.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_TRIALS = 1500,
    LINES_SHOWN = 40
};

typedef struct {
    const loop_script *script;
    loop_run_kind kind;
    FILE *report;
} comparison;

static bool agree(const comparison *c, const loop_trace *got, const loop_trace *expected,
                  const char *source) {
    const size_t at = loop_trace_compare(got, expected);
    if (at != TRACES_AGREE && c->report != NULL) {
        const loop_settings settings = loop_script_settings(c->script);
        fprintf(c->report, "Run %d, with %" PRIu32 " groups:\n", (int)c->kind, settings.groups);
        loop_trace_print(got, at > LINES_SHOWN ? at - LINES_SHOWN : 0, at, c->report);
        fprintf(c->report, "---- and then:\n");
        loop_trace_print(got, at, at + 4, c->report);
        fprintf(c->report, "---- but %s gives:\n", source);
        loop_trace_print(expected, at, at + 4, c->report);
    }
    return at == TRACES_AGREE;
}

bool loop_passes(const loop_script *script, loop_check check, const loop_subject *subject,
                 const loop_subject *model, relay_pair *relay, FILE *report) {
    static const loop_run_kind first_run[CHECK_KINDS + 1] = {
        RUN_AS_WRITTEN, RUN_WITH_DETOURS, RUN_BY_OWNER, RUN_1_STEP_A_FRAME, RUN_KINDS};
    loop_trace first = {0};
    bool passed = true;
    for (loop_run_kind kind = first_run[check]; passed && kind < first_run[check + 1]; kind++) {
        const comparison c = {script, kind, report};
        loop_trace got = loop_drive(script, kind, subject, relay);
        loop_trace modelled = loop_drive(script, kind, model, relay);
        passed = agree(&c, &got, &modelled, "the model");
        loop_trace_free(&modelled);
        loop_trace_keep_timeline(&got, check != CHECK_FRAME_RATES);
        if (kind == first_run[check]) {
            first = got;
        } else {
            passed = passed && agree(&c, &got, &first, "the first of these runs");
            loop_trace_free(&got);
        }
    }
    loop_trace_free(&first);
    return passed;
}

/* Cuts out every run of lines that the failure survives, long runs first. */
static void shrink(loop_script *script, loop_check check, relay_pair *relay) {
    uint32_t trials = 0;
    for (size_t cut = script->lines / 2; cut > 0; cut = cut * 2 / 3) {
        for (size_t at = 1; at + cut <= script->lines && trials < MAX_TRIALS; trials++) {
            loop_script trial = *script;
            trial.lines -= cut;
            memcpy(trial.bytes + at * LOOP_LINE_BYTES, script->bytes + (at + cut) * LOOP_LINE_BYTES,
                   (trial.lines - at) * LOOP_LINE_BYTES);
            if (loop_passes(&trial, check, &loop_library, &loop_model, relay, NULL)) {
                at += cut;
            } else {
                *script = trial;
            }
        }
    }
}

bool loop_verdict(const loop_script *script, loop_check check, relay_pair *relay) {
    if (loop_passes(script, check, &loop_library, &loop_model, relay, NULL)) {
        return true;
    }
    loop_script shorter = *script;
    shrink(&shorter, check, relay);
    if (loop_passes(&shorter, check, &loop_library, &loop_model, relay, stderr)) {
        fprintf(stderr, "The failure did not repeat: the loop is not deterministic.\n");
    }
    return false;
}
