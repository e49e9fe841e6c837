#include "lens_model/lens_model.h"

#include "support/harness.h"

static tkw_lens handle_of(const naive_lens *lens) {
    return (tkw_lens){(uint64_t)(lens - lens->model->lenses)};
}

bool lens_model_alive(const lens_model *model, tkw_lens handle) {
    return handle.id != 0 && model->lenses[handle.id].ended == TKW_LENS_ACQUIRED;
}

void *lens_model_payload(lens_model *model, tkw_lens handle) {
    const bool is_shown = lens_model_alive(model, handle) && !model->wheel->by_worker;
    return is_shown ? &model->lenses[handle.id].payload : NULL;
}

uint32_t lens_model_count(const lens_model *model) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->listed_count; i++) {
        count += model->listed[i]->ended == TKW_LENS_ACQUIRED ? 1 : 0;
    }
    return count;
}

static uint32_t room_in_use(const lens_model *model) {
    uint32_t count = 0;
    for (uint32_t i = 1; i <= model->lens_count; i++) {
        count += !model->lenses[i].is_end_told || model->lenses[i].users != 0 ? 1 : 0;
    }
    return count;
}

/* ---- Callbacks ---- */

static void tell(naive_lens *lens, tkw_lens_fn *fn, void *arg, tkw_lens_change change) {
    lens->users++;
    fn(arg,
       &(tkw_lens_event){.lens = handle_of(lens), .payload = &lens->payload, .change = change});
    lens->users--;
}

/* An end is never told before the acquire is. */
static void tell_end_if_due(naive_lens *lens) {
    lens_model *model = lens->model;
    if (!lens->is_announced || !lens->is_end_due || lens->is_end_told) {
        return;
    }
    lens->is_end_told = true;
    if (lens->timer != NULL) {
        naive_change(model->wheel, NAIVE_CANCEL, lens->timer);
    }
    tell(lens, model->config.on_change, model->config.arg, lens->ended);
    for (uint32_t i = 0; i < model->callback_count; i++) {
        if (model->callbacks[i].lens == lens) {
            tell(lens, model->callbacks[i].fn, model->callbacks[i].arg, lens->ended);
        }
    }
}

static void report(naive_lens *lens, bool is_end) {
    if (is_end) {
        lens->is_end_due = true;
    } else {
        lens->is_announced = true;
        tell(lens, lens->model->config.on_change, lens->model->config.arg, TKW_LENS_ACQUIRED);
    }
    tell_end_if_due(lens);
}

/* One after another, never one inside another. Those that come meanwhile wait for the next time. */
static void report_other_threads(lens_model *model) {
    if (model->is_reporting) {
        return;
    }
    model->is_reporting = true;
    for (const uint32_t end = model->report_count; model->reports_given < end;) {
        const naive_lens_report next = model->reports[model->reports_given++];
        report(next.lens, next.is_end);
    }
    model->is_reporting = false;
}

/* A lens that another thread acquires during these reports overlaps the call that gives them, so
 * either may come first. */
static void report_before_using_the_order(lens_model *model) {
    report_other_threads(model);
    for (uint32_t i = model->reports_given; i < model->report_count; i++) {
        layer_no_rule_if(model->timeline, !model->is_reporting && !model->reports[i].is_end);
    }
}

/* For a notice with nothing left to tell. Whether it brings forward the report of a call that was
 * made during this intake is not promised. */
static tkw_ticks on_idle_notice(void *arg, const tkw_call *call) {
    (void)call;
    lens_model *model = arg;
    for (uint32_t i = model->reports_given; i < model->report_count; i++) {
        layer_no_rule_if(model->timeline, !model->reports[i].notice->is_chosen);
    }
    report_other_threads(model);
    return TKW_STOP;
}

static tkw_ticks on_report_due(void *arg, const tkw_call *call) {
    const naive_lens_report *due = arg;
    lens_model *model = due->lens->model;
    if (due < &model->reports[model->reports_given]) {
        return on_idle_notice(model, call);
    }
    report_other_threads(model);
    return TKW_STOP;
}

static void report_now_or_later(naive_lens *lens, bool is_end) {
    lens_model *model = lens->model;
    if (model->wheel->by_worker) {
        naive_lens_report *later = &model->reports[model->report_count++];
        *later = (naive_lens_report){lens, is_end, naive_post(model->wheel, on_report_due, later)};
    } else {
        report(lens, is_end);
    }
}

/* ---- Acquiring and ending ---- */

static tkw_status end_lens(lens_model *model, tkw_lens handle, tkw_lens_change cause) {
    if (!model->wheel->by_worker) {
        report_other_threads(model);
    }
    if (!lens_model_alive(model, handle)) {
        return TKW_GONE;
    }
    model->lenses[handle.id].ended = cause;
    report_now_or_later(&model->lenses[handle.id], true);
    return TKW_OK;
}

static tkw_ticks on_timer(void *arg, const tkw_call *call) {
    const naive_lens *lens = arg;
    if (lens->is_end_told) {
        return on_idle_notice(lens->model, call);
    }
    end_lens(lens->model, handle_of(lens),
             call->ended == TKW_END_NONE           ? TKW_LENS_EXPIRED
             : call->ended == TKW_END_SCOPE_CLOSED ? TKW_LENS_SCOPE_CLOSED
                                                   : TKW_LENS_DESTROYED);
    return TKW_STOP;
}

static void arrive(naive_lens *lens) {
    lens->model->listed[lens->model->listed_count++] = lens;
    report_now_or_later(lens, false);
}

static tkw_ticks on_batched_acquire(void *arg, const tkw_call *call) {
    (void)call;
    naive_lens *lens = arg;
    report_before_using_the_order(lens->model);
    arrive(lens);
    return TKW_STOP;
}

static tkw_ticks on_batched_finish(void *arg, const tkw_call *call) {
    (void)call;
    const naive_lens *lens = arg;
    end_lens(lens->model, handle_of(lens), TKW_LENS_FINISHED);
    return TKW_STOP;
}

static void add_callback(naive_lens *lens, tkw_lens_fn *fn, void *arg) {
    lens_model *model = lens->model;
    harness_require(model->callback_count < COUNT_OF(model->callbacks), "room for a callback");
    model->callbacks[model->callback_count++] = (naive_lens_callback){lens, fn, arg};
}

static tkw_status check_acquire(const lens_model *model, const tkw_lens_spec *spec) {
    if (spec->reserved[0] != 0) {
        return TKW_INVALID;
    }
    if (spec->ticks > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    if (room_in_use(model) == model->config.max_lenses) {
        return TKW_FULL;
    }
    return spec->scope.id == 0 || model->wheel->scopes[spec->scope.id].is_open ? TKW_OK : TKW_GONE;
}

tkw_status lens_model_acquire(lens_model *model, const tkw_lens_spec *spec, tkw_lens *out) {
    naive_wheel *wheel = model->wheel;
    if (!wheel->by_worker && wheel->batch == 0) {
        report_before_using_the_order(model);
    }
    const tkw_status status = check_acquire(model, spec);
    if (status == TKW_GONE && wheel->batch != 0) {
        naive_post(wheel, on_idle_notice, model);
    }
    if (status != TKW_OK) {
        return status;
    }
    harness_require(model->lens_count < LENS_MODEL_MAX, "room for a lens");
    naive_lens *lens = &model->lenses[++model->lens_count];
    *lens = (naive_lens){.model = model,
                         .payload = spec->payload != NULL ? *(const uint32_t *)spec->payload : 0};
    *out = handle_of(lens);
    if (spec->on_finish != NULL) {
        add_callback(lens, spec->on_finish, spec->arg);
    }
    if (wheel->batch != 0) {
        naive_post(wheel, on_batched_acquire, lens);
    }
    const tkw_spec timer = {.fn = on_timer,
                            .arg = lens,
                            .delay = spec->ticks,
                            .group = model->config.group,
                            .flags = spec->ticks == 0 ? TKW_START_PAUSED : 0,
                            .scope = spec->scope};
    if (spec->ticks != 0 || spec->scope.id != 0) {
        naive_set(wheel, &timer, &lens->timer);
    }
    if (wheel->batch == 0) {
        arrive(lens);
    }
    return TKW_OK;
}

tkw_status lens_model_finish(lens_model *model, tkw_lens handle) {
    if (model->wheel->batch == 0) {
        return end_lens(model, handle, TKW_LENS_FINISHED);
    }
    if (!lens_model_alive(model, handle)) {
        return TKW_GONE;
    }
    naive_post(model->wheel, on_batched_finish, &model->lenses[handle.id]);
    return TKW_OK;
}

tkw_status lens_model_on_finish(lens_model *model, tkw_lens handle, tkw_lens_fn *fn, void *arg) {
    if (fn == NULL || model->wheel->by_worker) {
        return fn == NULL ? TKW_INVALID : TKW_NOT_OWNER;
    }
    report_other_threads(model);
    if (handle.id == 0 || model->lenses[handle.id].is_end_told) {
        fn(arg, &(tkw_lens_event){.lens = handle, .change = TKW_LENS_FINISHED});
    } else {
        add_callback(&model->lenses[handle.id], fn, arg);
    }
    return TKW_OK;
}

tkw_status lens_model_visit(lens_model *model, tkw_lens_visit_fn *visit, void *arg) {
    if (visit == NULL || model->wheel->by_worker) {
        return visit == NULL ? TKW_INVALID : TKW_NOT_OWNER;
    }
    report_before_using_the_order(model);
    bool goes_on = true;
    for (uint32_t i = 0, end = model->listed_count; i < end && goes_on; i++) {
        naive_lens *lens = model->listed[i];
        if (lens->ended == TKW_LENS_ACQUIRED) {
            lens->users++;
            goes_on = visit(arg, handle_of(lens), &lens->payload);
            lens->users--;
        }
    }
    return TKW_OK;
}

void lens_model_destroy(lens_model *model) {
    for (uint32_t i = 0; i < model->listed_count; i++) {
        end_lens(model, handle_of(model->listed[i]), TKW_LENS_DESTROYED);
    }
    naive_intake(model->wheel); /* its timers' notices must not outlive the model */
}
