/* Reads a kernel's sections, and checks every rule that the kernel relies on. */
#include "state/loader.h"

#include <inttypes.h>

/* ---- Scopes ---- */

static bool has_good_rate(const tkwi_input *scopes, uint32_t row) {
    const tkw_rate rate = {(uint32_t)tkwi_get(scopes, row, TKWI_SCOPES_NUMERATOR),
                           (uint32_t)tkwi_get(scopes, row, TKWI_SCOPES_DENOMINATOR)};
    return (rate.numerator | rate.denominator) == 0 ||
           (tkwi_check_rate(rate) == TKW_OK &&
            tkwi_lowest_terms(rate).denominator == rate.denominator);
}

static bool check_ended_scope(const tkwi_loading *loading, uint32_t row, bool has_on_end) {
    tkwi_kernel_input *const view = loading->view;
    const tkwi_input *const scopes = &view->scopes;
    const uint64_t turn = tkwi_get(scopes, row, TKWI_SCOPES_TURN);
    if (loading->is_import ||
        (tkwi_get(scopes, row, TKWI_SCOPES_PARENT) | tkwi_get(scopes, row, TKWI_SCOPES_PAUSES) |
         tkwi_get(scopes, row, TKWI_SCOPES_DENOMINATOR)) != 0) {
        return false;
    }
    if (tkwi_get(scopes, row, TKWI_SCOPES_ENDED) == TKWI_WAITS_FOR_POLICY) {
        return view->kernel->policy != NULL && turn == 0;
    }
    if (!has_on_end || turn - 1 >= scopes->rows || view->on_end_queue[turn] != 0) {
        return false;
    }
    view->on_end_queue[turn] = row;
    return true;
}

static bool check_scope(tkwi_loading *loading, uint32_t row) {
    tkwi_kernel_input *const view = loading->view;
    const tkwi_input *const scopes = &view->scopes;
    const uint32_t parent = (uint32_t)tkwi_get(scopes, row, TKWI_SCOPES_PARENT);
    const bool is_named = tkwi_get(scopes, row, TKWI_SCOPES_NAME) != 0;
    const bool is_own = tkwi_get(scopes, row, TKWI_SCOPES_OWN_ON_END) != 0;
    if (parent >= row || (parent != 0 && tkwi_get(scopes, parent, TKWI_SCOPES_ENDED) != 0) ||
        (loading->is_import && view == loading->views && (parent == 0) != (row == 1))) {
        return tkwi_malformed(loading->job, "a scope has the wrong parent");
    }
    if (!has_good_rate(scopes, row) || (is_own && (is_named || view->own_on_end == NULL)) ||
        (tkwi_get(scopes, row, TKWI_SCOPES_ENDED) != 0 &&
         !check_ended_scope(loading, row, is_named || is_own))) {
        return tkwi_malformed(loading->job, "a scope's rate or end is impossible");
    }
    view->on_ends[row] = is_named
                             ? tkwi_read_callback(loading, tkwi_kernels_name_kind(view->kernel),
                                                  scopes, row, TKWI_SCOPES_NAME)
                             : (tkwi_callback){is_own ? (uintptr_t)view->own_on_end : 0, NULL};
    view->has_family[row] = parent != 0 || tkwi_get(scopes, row, TKWI_SCOPES_DENOMINATOR) != 0;
    view->has_family[parent] = true;
    return true;
}

static void check_scope_rows(tkwi_loading *loading) {
    tkwi_kernel_input *const view = loading->view;
    const uint64_t rows = view->scopes.rows;
    view->on_ends = tkwi_job_take_raw(loading->job, rows + 1, sizeof *view->on_ends);
    view->has_family = tkwi_job_take_raw(loading->job, rows + 1, sizeof(bool));
    if (rows != 0 && view->scopes.columns[TKWI_SCOPES_ENDED].width != 0) {
        view->on_end_queue = tkwi_job_take(loading->job, rows + 1, sizeof(uint32_t));
    }
    if (loading->is_import && view == loading->views && rows == 0) {
        (void)tkwi_malformed(loading->job, "an export has no scope");
    }
    for (uint32_t row = 1; row <= rows && !loading->job->stopped; row++) {
        (void)check_scope(loading, row);
    }
}

/* ---- Timers ---- */

static bool has_field(const tkwi_input *input, size_t field) {
    return input->rows != 0 && input->columns[field].width != 0;
}

static void check_timer_callbacks(tkwi_loading *loading) {
    tkwi_kernel_input *const view = loading->view;
    tkwi_job *const job = loading->job;
    const tkwi_name_kind kind = tkwi_kernels_name_kind(view->kernel);
    const tkwi_column names = view->timers.columns[TKWI_TIMERS_NAME];
    const tkwi_column ids = view->timers.columns[TKWI_TIMERS_ARGUMENT];
    const tkwi_column layers = view->timers.columns[TKWI_TIMERS_LAYER];
    void **const args = view->timer_args;
    for (uint32_t row = 1, rows = view->timers.rows; row <= rows; row++) {
        const uint64_t number = tkwi_cell(&names, row);
        if (TKWI_UNLIKELY((number != 0) == (tkwi_cell(&layers, row) != 0))) {
            (void)tkwi_malformed(job, "a timer has no callback, or a layer's has one");
            return;
        }
        const tkwi_name *const name =
            number != 0 ? tkwi_loaded_name(loading->loader, kind, number) : NULL;
        args[row] = name != NULL ? tkwi_arg_of(job, name, tkwi_cell(&ids, row)) : NULL;
    }
}

/* A timer has an overshoot only in a scope that has had a rate. */
static bool check_timer_scope(const tkwi_loading *loading, uint32_t row) {
    const tkwi_kernel_input *const view = loading->view;
    const uint32_t scope = (uint32_t)tkwi_get(&view->timers, row, TKWI_TIMERS_SCOPE);
    const bool has_ended = tkwi_get(&view->timers, row, TKWI_TIMERS_ENDED) != 0;
    const bool has_overshoot = tkwi_get(&view->timers, row, TKWI_TIMERS_OVERSHOOT) != 0;
    if (scope == 0) {
        return !loading->is_import && !has_overshoot;
    }
    view->has_family[scope] |= has_overshoot;
    return !has_ended && tkwi_get(&view->scopes, scope, TKWI_SCOPES_ENDED) == 0;
}

static void check_timer_rows(tkwi_loading *loading) {
    tkwi_kernel_input *const view = loading->view;
    const tkwi_input *const timers = &view->timers;
    tkwi_job *const job = loading->job;
    view->timer_args = tkwi_job_take_raw(job, (uint64_t)timers->rows + 1, sizeof(void *));
    if (has_field(timers, TKWI_TIMERS_LAYER)) {
        view->claimed_timers = tkwi_job_take(job, (uint64_t)timers->rows + 1, sizeof(bool));
    }
    if (job->stopped || timers->rows == 0) {
        return;
    }
    check_timer_callbacks(loading);
    const bool needs_a_look = loading->is_import || has_field(timers, TKWI_TIMERS_ENDED) ||
                              has_field(timers, TKWI_TIMERS_OVERSHOOT) ||
                              has_field(&view->scopes, TKWI_SCOPES_ENDED);
    for (uint32_t row = 1; needs_a_look && row <= timers->rows; row++) {
        if (!check_timer_scope(loading, row)) {
            (void)tkwi_malformed(job, "a timer has the wrong scope");
            return;
        }
    }
    uint64_t last_group = 0;
    for (uint32_t row = 1; has_field(timers, TKWI_TIMERS_GROUP) && row <= timers->rows; row++) {
        last_group = tkwi_max(last_group, tkwi_get(timers, row, TKWI_TIMERS_GROUP));
    }
    if (last_group >= view->kernel->groups) {
        tkwi_fail(job, TKW_RANGE, "The timers need %" PRIu64 " groups, and there are %" PRIu32 ".",
                  last_group + 1, view->kernel->groups);
    }
}

static void check_notice_rows(tkwi_loading *loading) {
    tkwi_kernel_input *const view = loading->view;
    const tkwi_input notices = tkwi_read_section(loading, &tkwi_notices_schema);
    if (notices.rows == 0) {
        return;
    }
    view->notice_layers =
        tkwi_job_take(loading->job, (uint64_t)notices.rows + 1, sizeof(tkwi_layer *));
    view->bound_notices =
        tkwi_job_take(loading->job, (uint64_t)notices.rows + 1, sizeof(tkwi_notice *));
    for (uint32_t row = 2; row <= notices.rows; row++) {
        if (tkwi_get(&notices, row, 0) < tkwi_get(&notices, row - 1, 0)) {
            (void)tkwi_malformed(loading->job, "its notices are out of order");
        }
    }
    const tkwi_input none = {0};
    view->notices = loading->job->stopped ? none : notices;
}

/* ---- The whole ---- */

static void ask_for_kernels_rows(tkwi_loading *loading) {
    tkwi_kernel_input *const view = loading->view;
    tkwi_kernel *const kernel = view->kernel;
    tkwi_tables *const tables = &kernel->claims.tables;
    const bool is_loops = kernel->policy != NULL;
    uint32_t families = 0;
    for (uint32_t row = 1; row <= view->scopes.rows; row++) {
        families += view->has_family[row];
    }
    view->timer_keys =
        tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &tables->timers,
                                                    .count = view->timers.rows,
                                                    .capacity = "max_timers",
                                                    .input = &view->timers,
                                                    .key_field = TKWI_TIMERS_KEY,
                                                    .arrives_as = is_loops ? TKWI_ARRIVED_LOOP_TIMER
                                                                           : TKWI_ARRIVED_TIMER,
                                                    .pool = &kernel->timer_pool,
                                                    .cache = &kernel->free_timers});
    view->scope_keys = tkwi_read_rows(
        loading, &(tkwi_rows_wanted){
                     .table = &tables->scopes,
                     .count = view->scopes.rows,
                     .capacity = loading->loader->subject->count > 1 ? "max_objects" : "max_scopes",
                     .input = &view->scopes,
                     .key_field = TKWI_SCOPES_KEY,
                     .arrives_as = is_loops ? TKWI_ARRIVED_OBJECT : TKWI_ARRIVED_SCOPE,
                     .pool = &kernel->scope_pool,
                     .cache = &kernel->free_scopes});
    view->family_keys =
        tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &tables->families,
                                                    .count = families,
                                                    .capacity = loading->loader->subject->count > 1
                                                                    ? "max_linked_objects"
                                                                    : "max_linked_scopes"});
}

static uint32_t saved_rows(const tkwi_loading *loading, const tkwi_schema *schema) {
    const tkwi_file_section *const section =
        tkwi_find_section(&loading->loader->file, loading->part, schema->name);
    return section != NULL ? section->rows : 0;
}

void tkwi_check_kernel(tkwi_loading *loading) {
    tkwi_kernel_input *const view = loading->view;
    tkwi_job *const job = loading->job;
    /* A scope's parent is checked against this. */
    view->scopes.rows = saved_rows(loading, &tkwi_scopes_schema);
    view->scopes = tkwi_read_section(loading, &tkwi_scopes_schema);
    view->timers = tkwi_read_section(loading, &tkwi_timers_schema);
    if (loading->is_import && !tkwi_read_present(view->kernel, &view->present)) {
        tkwi_fail(job, TKW_RANGE, "The clock is too far ahead of the wheel.");
    }
    if (!loading->is_import && view->kernel->policy == NULL) {
        view->wheel = tkwi_read_section(loading, &tkwi_wheel_schema);
        if (view->wheel.rows != 1) {
            (void)tkwi_malformed(job, "a wheel has no time");
            return;
        }
        view->present = tkwi_get(&view->wheel, 1, TKWI_WHEEL_NOW);
    }
    if (!loading->is_import) {
        check_notice_rows(loading);
    }
    check_scope_rows(loading);
    if (!job->stopped) {
        check_timer_rows(loading);
    }
    if (!job->stopped) {
        ask_for_kernels_rows(loading);
    }
}

void tkwi_check_claims(const tkwi_loading *loading) {
    const tkwi_kernel_input *const view = loading->view;
    bool all = true;
    for (uint32_t row = 1; view->claimed_timers != NULL && row <= view->timers.rows; row++) {
        all &= view->claimed_timers[row] == (tkwi_get(&view->timers, row, TKWI_TIMERS_LAYER) != 0);
    }
    for (uint32_t row = 1; row <= view->notices.rows; row++) {
        all &= view->notice_layers[row] != NULL;
    }
    if (!all) {
        (void)tkwi_malformed(loading->job, "a timer or a notice belongs to no layer");
    }
}
