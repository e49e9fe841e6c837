/* Reading a set back, from a save or an export that may be forged. */
#include "state/loading.h"

#include "kernel/end.h"
#include "lens/set.h"
#include "lens/state.h"

typedef struct {
    bool has_report[2]; /* by `is_end` */
    tkwi_callback on_finish;
} lens_note;

/* The arrays are by row. */
typedef struct {
    tkwi_input lenses;
    tkwi_input callbacks;
    tkwi_input reports;
    tkwi_input notice;
    lens_note *notes;
    tkwi_callback *added;
    const uint64_t *lens_keys;
    const uint64_t *callback_keys;
} lens_plan;

/* ---- Checking ---- */

/* Whether `number` is a lens whose end has not been told. */
static bool is_current(const lens_plan *plan, uint64_t number) {
    return number - 1 < plan->lenses.rows &&
           tkwi_get(&plan->lenses, (uint32_t)number, TKWI_LENSES_STAGE) != TKWI_STAGE_OVER;
}

static bool check_reports(tkwi_loading *loading, lens_plan *plan) {
    if (plan->notice.rows > (loading->is_import ? 0 : 1) ||
        (plan->reports.rows != 0 && plan->notice.rows == 0)) {
        return tkwi_malformed(loading->job, "a lens set's reports and notice do not match");
    }
    for (uint32_t row = 1; row <= plan->reports.rows; row++) {
        const uint64_t lens = tkwi_get(&plan->reports, row, TKWI_LENS_REPORTS_LENS);
        const uint64_t is_end = tkwi_get(&plan->reports, row, TKWI_LENS_REPORTS_IS_END);
        if (!is_current(plan, lens) || plan->notes[lens].has_report[is_end]) {
            return tkwi_malformed(loading->job, "a report has no lens of its own");
        }
        plan->notes[lens].has_report[is_end] = true;
    }
    if (plan->notice.rows != 0 && tkwi_get(&plan->notice, 1, TKWI_LENS_NOTICE_ROUNDS) == 0) {
        return tkwi_malformed(loading->job, "a lens set's notice has no rounds");
    }
    return plan->notice.rows == 0 ||
           tkwi_claim_notice(loading, tkwi_get(&plan->notice, 1, TKWI_LENS_NOTICE_NUMBER));
}

/* A lens's row is freed by its timer's notice. What is imported has a scope, and so a timer. */
static bool check_timer(tkwi_loading *loading, uint64_t timer, bool is_over) {
    if (timer == 0) {
        return !(is_over || loading->is_import) ||
               tkwi_malformed(loading->job, "a lens has no timer");
    }
    if (!tkwi_claim_timer(loading, timer)) {
        return false;
    }
    const tkwi_input *const timers = &loading->view->timers;
    const bool has_ended = tkwi_get(timers, (uint32_t)timer, TKWI_TIMERS_ENDED) != TKW_END_NONE;
    const bool notifies =
        (tkwi_get(timers, (uint32_t)timer, TKWI_TIMERS_FLAGS) & TKW_NOTIFY_END) != 0;
    return has_ended || (notifies && (!is_over || loading->is_import)) ||
           tkwi_malformed(loading->job, "a lens's timer would outlast it");
}

/* An end is told in its report, or else right after the acquire's. */
static bool is_consistent(const lens_note *note, uint64_t stage, uint64_t ended) {
    const bool acquire_waits = note->has_report[false] || stage == TKWI_STAGE_ARRIVING;
    if (stage == 0 || (note->has_report[false] && stage != TKWI_STAGE_IN_ORDER)) {
        return false;
    }
    return note->has_report[true] ? ended == TKW_LENS_FINISHED
                                  : ended == TKW_LENS_ACQUIRED || acquire_waits;
}

static bool check_lens(tkwi_loading *loading, lens_plan *plan, uint32_t row) {
    const tkw_lens_set *const set = (const tkw_lens_set *)loading->layer;
    const uint64_t stage = tkwi_get(&plan->lenses, row, TKWI_LENSES_STAGE);
    const uint64_t ended = tkwi_get(&plan->lenses, row, TKWI_LENSES_ENDED);
    const uint64_t name = tkwi_get(&plan->lenses, row, TKWI_LENSES_NAME);
    const size_t payload_size = tkwi_get_bytes(&plan->lenses, row, TKWI_LENSES_PAYLOAD).size;
    const bool is_over = stage == TKWI_STAGE_OVER;
    if (!is_consistent(&plan->notes[row], stage, ended) ||
        (is_over && (name | payload_size) != 0)) {
        return tkwi_malformed(loading->job, "a lens's stage does not match the rest of it");
    }
    if (!is_over && payload_size != set->payload_size) {
        tkwi_fail(loading->job, TKW_RANGE, "A lens set needs a payload_size of %lu, and has %lu.",
                  (unsigned long)payload_size, (unsigned long)set->payload_size);
    }
    plan->notes[row].on_finish =
        tkwi_read_callback(loading, TKWI_NAME_LENS, &plan->lenses, row, TKWI_LENSES_NAME);
    return check_timer(loading, tkwi_get(&plan->lenses, row, TKWI_LENSES_TIMER), is_over);
}

static bool check_callback(tkwi_loading *loading, lens_plan *plan, uint32_t row) {
    if (!is_current(plan, tkwi_get(&plan->callbacks, row, TKWI_LENS_CALLBACKS_LENS)) ||
        tkwi_get(&plan->callbacks, row, TKWI_LENS_CALLBACKS_NAME) == 0) {
        return tkwi_malformed(loading->job, "an on-finish callback has no lens or no name");
    }
    plan->added[row] = tkwi_read_callback(loading, TKWI_NAME_LENS, &plan->callbacks, row,
                                          TKWI_LENS_CALLBACKS_NAME);
    return true;
}

void tkwi_lens_check(tkwi_loading *loading) {
    tkw_lens_set *const set = (tkw_lens_set *)loading->layer;
    lens_plan *const plan = loading->data = tkwi_job_take(loading->job, 1, sizeof *plan);
    if (plan == NULL) {
        return;
    }
    plan->lenses = tkwi_read_section(loading, &tkwi_lenses_schema);
    plan->callbacks = tkwi_read_section(loading, &tkwi_lens_callbacks_schema);
    plan->reports = tkwi_read_section(loading, &tkwi_lens_reports_schema);
    plan->notice = tkwi_read_section(loading, &tkwi_lens_notice_schema);
    plan->notes = tkwi_job_take(loading->job, (uint64_t)plan->lenses.rows + 1, sizeof *plan->notes);
    plan->added =
        tkwi_job_take(loading->job, (uint64_t)plan->callbacks.rows + 1, sizeof *plan->added);
    bool goes_on = !loading->job->stopped && check_reports(loading, plan);
    for (uint32_t row = 1; goes_on && row <= plan->lenses.rows; row++) {
        goes_on = check_lens(loading, plan, row);
    }
    for (uint32_t row = 1; goes_on && row <= plan->callbacks.rows; row++) {
        goes_on = check_callback(loading, plan, row);
    }
    if (!goes_on) {
        return;
    }
    plan->lens_keys = tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &set->lenses,
                                                                  .count = plan->lenses.rows,
                                                                  .capacity = "max_lenses",
                                                                  .input = &plan->lenses,
                                                                  .key_field = TKWI_LENSES_KEY,
                                                                  .arrives_as = TKWI_ARRIVED_LENS});
    plan->callback_keys = tkwi_read_rows(loading, &(tkwi_rows_wanted){.table = &set->callbacks,
                                                                      .count = plan->callbacks.rows,
                                                                      .capacity = "max_callbacks"});
}

/* ---- Building ---- */

static uint32_t index_of_lens(const tkw_lens_set *set, const lens_plan *plan, uint64_t number) {
    return tkwi_table_low_bits(&set->lenses, plan->lens_keys[number]);
}

/* The counts are relaxed: nothing was done under these lenses for another thread to see. */
static void fill_lens(const tkwi_loading *loading, uint32_t row, tkwi_lens *lens) {
    tkw_lens_set *const set = (tkw_lens_set *)loading->layer;
    const lens_plan *const plan = loading->data;
    const lens_note *const note = &plan->notes[row];
    const uint64_t stage = tkwi_get(&plan->lenses, row, TKWI_LENSES_STAGE);
    const uint32_t timer = (uint32_t)tkwi_get(&plan->lenses, row, TKWI_LENSES_TIMER);
    const tkwi_text payload = tkwi_get_bytes(&plan->lenses, row, TKWI_LENSES_PAYLOAD);
    const bool is_over = stage == TKWI_STAGE_OVER;
    const uint32_t ended =
        is_over ? TKW_LENS_FINISHED : (uint32_t)tkwi_get(&plan->lenses, row, TKWI_LENSES_ENDED);
    tkwi_lens_clear(set, lens);
    lens->on_finish = (tkw_lens_fn *)note->on_finish.fn;
    lens->arg = note->on_finish.arg;
    lens->users = is_over ? 0 : 1;
    lens->acquire_is_told = stage != TKWI_STAGE_ARRIVING && !note->has_report[false];
    lens->end_is_due = ended != 0 && !note->has_report[true];
    lens->end_is_told = is_over;
    if (payload.size != 0 && set->is_embedded) {
        const uint64_t bits = tkwi_load_8(payload.bytes);
        memcpy(lens + 1, &bits, sizeof bits);
    } else if (payload.size != 0) {
        memcpy(lens + 1, payload.bytes, payload.size);
    }
    if (timer != 0) {
        lens->timer = tkwi_bind_timer(loading, timer, tkwi_lens_on_timer, lens);
        lens->users++;
        (void)atomic_fetch_add_explicit(&set->references, 1, memory_order_relaxed);
    }
    if (ended == 0) {
        (void)atomic_fetch_add_explicit(&set->live, 1, memory_order_relaxed);
    }
    tkwi_word_publish(&lens->word,
                      tkwi_table_with(&set->lenses, plan->lens_keys[row],
                                      ended != 0 ? TKWI_LENS_ENDED + ended : TKWI_LENS_LIVE));
}

static void build_lens(const tkwi_loading *loading, uint32_t row) {
    tkw_lens_set *const set = (tkw_lens_set *)loading->layer;
    const lens_plan *const plan = loading->data;
    const uint32_t index = index_of_lens(set, plan, row);
    tkwi_lens *const lens = tkwi_lens_at(set, index);
    const uint64_t stage = tkwi_get(&plan->lenses, row, TKWI_LENSES_STAGE);
    fill_lens(loading, row, lens);
    if (stage == TKWI_STAGE_IN_ORDER) {
        tkwi_lens_join_order(set, index);
    } else if (stage == TKWI_STAGE_ARRIVING) {
        tkwi_send_post(set->wheel, &lens->acquire.post);
    } else if (loading->is_import) {
        (void)tkwi_end_timer(set->kernel, lens->timer, TKW_END_CANCELLED);
    }
}

void tkwi_lens_build(tkwi_loading *loading) {
    tkw_lens_set *const set = (tkw_lens_set *)loading->layer;
    const lens_plan *const plan = loading->data;
    for (uint32_t row = 1; row <= plan->lenses.rows; row++) {
        build_lens(loading, row);
    }
    for (uint32_t row = 1; row <= plan->callbacks.rows; row++) {
        const uint32_t index = tkwi_table_low_bits(&set->callbacks, plan->callback_keys[row]);
        tkwi_lens_callback *const callback = tkwi_lens_callback_at(set, index);
        const uint32_t lens =
            index_of_lens(set, plan, tkwi_get(&plan->callbacks, row, TKWI_LENS_CALLBACKS_LENS));
        callback->fn = (tkw_lens_fn *)plan->added[row].fn;
        callback->arg = plan->added[row].arg;
        tkwi_word_publish(&callback->word,
                          tkwi_table_with(&set->callbacks, plan->callback_keys[row], 1));
        tkwi_list_append(&tkwi_lens_at(set, lens)->callbacks, tkwi_lens_callback_links(set), index);
    }
    for (uint32_t row = 1; row <= plan->reports.rows; row++) {
        tkwi_lens_list_report(
            set, index_of_lens(set, plan, tkwi_get(&plan->reports, row, TKWI_LENS_REPORTS_LENS)),
            tkwi_get(&plan->reports, row, TKWI_LENS_REPORTS_IS_END) != 0);
    }
    if (plan->notice.rows != 0) {
        set->notice_rounds = (uint32_t)tkwi_get(&plan->notice, 1, TKWI_LENS_NOTICE_ROUNDS);
        tkwi_bind_notice(loading, (uint32_t)tkwi_get(&plan->notice, 1, TKWI_LENS_NOTICE_NUMBER),
                         &set->notice);
    }
}
