/* A naive lens set: docs/lenses.md over lenses that are never reused. Each call mirrors the public
 * one, and takes its route from the wheel. A payload is one uint32_t. */
#ifndef TICKWHEEL_TESTS_LENS_MODEL_LENS_MODEL_H
#define TICKWHEEL_TESTS_LENS_MODEL_LENS_MODEL_H

#include <tickwheel/lens.h>

#include "action_model/naive_wheel.h"
#include "action_model/timeline.h"

enum {
    LENS_MODEL_MAX = 512 /* lenses, and added callbacks */
};

typedef struct {
    struct lens_model *model;
    uint32_t payload;
    naive_timer *timer;
    tkw_lens_change ended; /* TKW_LENS_ACQUIRED while it has not */
    bool is_announced;
    bool is_end_due; /* its end's turn to be reported has come */
    bool is_end_told;
    uint32_t users; /* calls and visits that have its payload */
} naive_lens;

typedef struct {
    naive_lens *lens;
    tkw_lens_fn *fn;
    void *arg;
} naive_lens_callback;

typedef struct {
    naive_lens *lens;
    bool is_end;
    const naive_timer *notice; /* which gives it, unless the owner comes first */
} naive_lens_report;

typedef struct lens_model {
    naive_wheel *wheel;
    layer_timeline *timeline;
    tkw_lens_set_config config;
    bool is_reporting;
    uint32_t lens_count, listed_count, callback_count, report_count, reports_given;
    naive_lens lenses[LENS_MODEL_MAX + 1]; /* from 1 */
    naive_lens *listed[LENS_MODEL_MAX];    /* in the set's order */
    naive_lens_callback callbacks[2 * LENS_MODEL_MAX];
    naive_lens_report reports[2 * LENS_MODEL_MAX]; /* of other threads' plain calls */
} lens_model;

tkw_status lens_model_acquire(lens_model *model, const tkw_lens_spec *spec, tkw_lens *out);
tkw_status lens_model_finish(lens_model *model, tkw_lens handle);
tkw_status lens_model_on_finish(lens_model *model, tkw_lens handle, tkw_lens_fn *fn, void *arg);
tkw_status lens_model_visit(lens_model *model, tkw_lens_visit_fn *visit, void *arg);
bool lens_model_alive(const lens_model *model, tkw_lens handle);
void *lens_model_payload(lens_model *model, tkw_lens handle);
uint32_t lens_model_count(const lens_model *model);
void lens_model_destroy(lens_model *model);

#endif
