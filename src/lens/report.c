/* The owner's side of a set: the order, the callbacks, and reports of other threads' calls. */
#include "kernel/apply.h"
#include "kernel/route.h"
#include "lens/set.h"
#include "lens/state.h"

static tkw_lens_event event_of(tkw_lens_set *set, uint32_t index, tkw_lens_change change) {
    const tkw_lens lens = {tkwi_table_handle(&set->lenses, tkwi_table_key_at(&set->lenses, index))};
    return (tkw_lens_event){set, set->wheel, lens, tkwi_lens_payload(set, index), change};
}

static void release_row(tkw_lens_set *set, uint32_t index) {
    tkwi_lens *const lens = tkwi_lens_at(set, index);
    TKWI_ASSERT(lens->users > 1 || (lens->users == 1 && lens->end_is_told));
    if (--lens->users == 0) {
        tkwi_table_give(&set->lenses, index);
    }
}

/* ---- Callbacks ---- */

static uint32_t *callback_depth(tkw_lens_set *set) {
    return set->is_embedded ? &set->kernel->embedded_callbacks : &set->callback_depth;
}

/* Each callback gets the wheel anew, since the one before may have destroyed it. */
static void tell(tkw_lens_set *set, tkw_lens_fn *fn, void *arg, tkw_lens_event *event) {
    if (fn != NULL && event->change != TKWI_LENS_DROPPED) {
        event->wheel = set->wheel;
        ++*callback_depth(set);
        fn(arg, event);
        --*callback_depth(set);
    }
}

static void leave_order(tkw_lens_set *set, uint32_t index) {
    const tkwi_link link = tkwi_lens_at(set, index)->link;
    for (tkwi_lens_visit *visit = set->visits; visit != NULL; visit = visit->outer) {
        if (visit->next == index) {
            visit->next = visit->last == index ? 0 : link.next;
        } else if (visit->last == index) {
            visit->last = link.previous;
        }
    }
    tkwi_list_remove(&set->order, tkwi_lens_order_links(set), index);
}

/* An end may be due before the acquire has been told, and then it waits for that. */
static void tell_end(tkw_lens_set *set, uint32_t index) {
    tkwi_lens *const lens = tkwi_lens_at(set, index);
    lens->end_is_due = true;
    if (!lens->acquire_is_told || lens->end_is_told) {
        return;
    }
    tkw_lens_event event = event_of(set, index, tkwi_lens_cause(set, index));
    TKWI_ASSERT(event.change != TKW_LENS_ACQUIRED && set->wheel != NULL);
    lens->end_is_told = true;
    leave_order(set, index);
    if (lens->timer != 0) {
        (void)tkwi_route_cancel(set->wheel, lens->timer, TKW_END_CANCELLED);
    }
    tell(set, set->on_change, set->arg, &event);
    tell(set, lens->on_finish, lens->arg, &event);
    const tkwi_links links = tkwi_lens_callback_links(set);
    for (uint32_t row; (row = tkwi_list_take_first(&lens->callbacks, links)) != 0;) {
        const tkwi_lens_callback *const callback = tkwi_table_row(&set->callbacks, row);
        tkw_lens_fn *const fn = callback->fn;
        void *const arg = callback->arg;
        tkwi_table_give(&set->callbacks, row);
        tell(set, fn, arg, &event);
    }
    release_row(set, index);
}

static void tell_acquire(tkw_lens_set *set, uint32_t index) {
    tkwi_lens *const lens = tkwi_lens_at(set, index);
    TKWI_ASSERT(!lens->acquire_is_told);
    tkw_lens_event event = event_of(set, index, TKW_LENS_ACQUIRED);
    lens->acquire_is_told = true;
    lens->users++;
    if (tkwi_lens_cause(set, index) != TKWI_LENS_DROPPED) {
        tell(set, set->on_change, set->arg, &event);
    }
    if (lens->end_is_due) {
        tell_end(set, index);
    }
    release_row(set, index);
}

void tkwi_lens_admit(tkw_lens_set *set, uint32_t index) {
    tkwi_lens_join_order(set, index);
    tkwi_lens_make_live(set, tkwi_table_key_at(&set->lenses, index));
    tell_acquire(set, index);
}

static bool end_now(tkw_lens_set *set, uint64_t key, tkw_lens_change cause) {
    const bool claimed = tkwi_lens_claim(set, key, cause);
    if (claimed) {
        tell_end(set, tkwi_table_low_bits(&set->lenses, key));
    }
    return claimed;
}

/* ---- Reports of other threads' plain calls ---- */

static void queue_report(tkw_lens_set *set, uint32_t index, bool is_end) {
    tkwi_lens_list_report(set, index, is_end);
    if (set->notice_rounds == 0) {
        tkwi_notice_queue(set->kernel, &set->layer, &set->notice);
    }
    set->notice_rounds += set->notice.place >= set->kernel->notices_before ? 1 : 0;
}

static bool end_was_listed(const tkwi_lens *lens) {
    return lens->next_report[1] != 0;
}

/* For an ended lens that is losing its timer. If another thread's finish has yet to arrive, a save
 * would show the lens as held, with nothing to end it. So the end is reported now, and the row and
 * the set are kept for the late post. Relaxed: the timer still holds the set. */
static void report_late_finish(tkw_lens_set *set, uint32_t index) {
    tkwi_lens *const lens = tkwi_lens_at(set, index);
    if (!lens->end_is_due && !end_was_listed(lens)) {
        lens->users++;
        (void)atomic_fetch_add_explicit(&set->references, 1, memory_order_relaxed);
        queue_report(set, index, true);
    }
}

/* If its acquire is still to be reported, the row waits for that, though nobody is told. */
void tkwi_lens_drop(tkw_lens_set *set, uint32_t index, bool has_claimed) {
    tkwi_lens_at(set, index)->timer = 0;
    (has_claimed ? tell_end : report_late_finish)(set, index);
    release_row(set, index);
    tkwi_lens_set_release(set);
}

static void apply_posts(const tkw_lens_set *set) {
    if (set->wheel != NULL) {
        tkwi_catch_up(set->kernel);
    }
}

/* Those that come meanwhile wait for the next time, so no thread can keep the owner here. */
static void give_reports(tkw_lens_set *set) {
    const bool was_reporting = set->is_reporting;
    set->is_reporting = true;
    for (uint32_t left = set->report_count; left != 0 && set->report_count != 0; left--) {
        uint32_t *const first = tkwi_lens_next_report(set, set->last_report);
        const uint32_t report = *first;
        *first = *tkwi_lens_next_report(set, report);
        set->report_count--;
        (report % 2 == 0 ? tell_acquire : tell_end)(set, report / 2);
    }
    set->is_reporting = was_reporting;
}

void tkwi_lens_catch_up(tkw_lens_set *set) {
    apply_posts(set);
    if (set->report_count != 0 && !set->is_reporting) {
        give_reports(set);
    }
}

bool tkwi_lens_end(tkw_lens_set *set, uint64_t key, tkw_lens_change cause) {
    tkwi_lens_catch_up(set);
    return end_now(set, key, cause);
}

/* A callback may destroy the wheel, which comes here again. Or it may have another thread finish a
 * lens, which then stays in the order until its report. */
void tkwi_lens_close(tkw_lens_set *set) {
    set->is_closed = true;
    for (uint32_t index = 0;;) {
        apply_posts(set);
        give_reports(set);
        if (!tkwi_list_is_empty(&set->order)) {
            (void)end_now(set, tkwi_table_key_at(&set->lenses, set->order.first),
                          TKW_LENS_DESTROYED);
            continue;
        }
        if (++index > tkwi_table_touched(&set->lenses)) {
            break;
        }
        /* What is in use and was never told of waits in a batch. */
        const uint64_t key = tkwi_table_key_at(&set->lenses, index);
        if (tkwi_table_state(&set->lenses, key) != 0 &&
            !tkwi_lens_at(set, index)->acquire_is_told) {
            (void)end_now(set, key, TKW_LENS_DESTROYED);
            tkwi_lens_admit(set, index);
        }
    }
    TKWI_ASSERT(set->report_count == 0 && tkw_lens_count(set) == 0);
    if (set->notice_rounds != 0) {
        set->notice_rounds = 0;
        tkwi_notice_remove(set->kernel, &set->notice);
    }
}

/* ---- What the kernel calls ---- */

tkw_ticks tkwi_lens_on_timer(void *arg, const tkw_call *call) {
    const tkwi_lens *const lens = arg;
    tkw_lens_set *const set = (tkw_lens_set *)lens->finish.layer;
    const uint32_t index = tkwi_table_index_of(&set->lenses, lens);
    /* By the notice of an expiry or a cancel, the lens has ended already. */
    (void)tkwi_lens_end(set, tkwi_table_key_at(&set->lenses, index),
                        call->ended == TKW_END_NONE           ? TKW_LENS_EXPIRED
                        : call->ended == TKW_END_SCOPE_CLOSED ? TKW_LENS_SCOPE_CLOSED
                                                              : TKW_LENS_DESTROYED);
    if (call->ended != TKW_END_NONE) {
        report_late_finish(set, index);
        release_row(set, index);
        tkwi_lens_set_release(set);
    }
    return TKW_STOP;
}

/* 0 for a post that lies in a callback's row. */
static uint32_t lens_holding(const tkw_lens_set *set, const tkwi_post *post) {
    return tkwi_lies_in(&set->lenses, &post->node) ? tkwi_table_index_of(&set->lenses, post) : 0;
}

/* It comes with the acquire's post, so that no save has one without the other. A load has applied
 * it already. */
static void apply_timer(const tkw_lens_set *set, const tkwi_lens *lens) {
    const tkwi_tables *const tables = &set->kernel->claims.tables;
    if (tkwi_phase_of(tkwi_table_state(&tables->timers, lens->timer)) == TKWI_QUEUED) {
        tkwi_apply_list(set->kernel,
                        &tkwi_record_at(tables, tkwi_timer_index(tables, lens->timer))->node);
    }
}

static void apply(tkwi_layer *layer, tkwi_post *post) {
    tkw_lens_set *const set = (tkw_lens_set *)layer;
    const uint32_t index = lens_holding(set, post);
    const bool is_finish = index != 0 && post == &tkwi_lens_at(set, index)->finish;
    if (is_finish && end_was_listed(tkwi_lens_at(set, index))) { /* by report_late_finish */
        release_row(set, index);
        tkwi_lens_set_release(set);
    } else if (is_finish) {
        queue_report(set, index, true);
    } else if (index != 0 && !tkwi_lens_at(set, index)->is_batched) {
        apply_timer(set, tkwi_lens_at(set, index));
        /* It is counted already, so a visit must meet it, even before its report. */
        tkwi_lens_join_order(set, index);
        queue_report(set, index, false);
    } else {
        tkwi_notice_queue(set->kernel, layer, &((tkwi_lens_call *)post)->notice);
    }
}

static void make_batched_call(tkw_lens_set *set, tkwi_lens_call *call) {
    const uint32_t index = lens_holding(set, &call->post);
    if (index != 0) {
        tkwi_lens_catch_up(set);
        if (!tkwi_lens_at(set, index)->acquire_is_told) { /* or the set has closed */
            tkwi_lens_admit(set, index);
        }
        release_row(set, index);
    } else {
        const uint64_t key = TKWI_CONTAINER(tkwi_lens_callback, finish, call)->lens_key;
        tkwi_table_give(&set->callbacks, tkwi_table_index_of(&set->callbacks, call));
        (void)tkwi_lens_end(set, key, TKW_LENS_FINISHED);
    }
    tkwi_lens_set_release(set);
}

static void notify(tkwi_layer *layer, tkwi_notice *notice) {
    tkw_lens_set *const set = (tkw_lens_set *)layer;
    if (notice != &set->notice) {
        make_batched_call(set, TKWI_CONTAINER(tkwi_lens_call, notice, notice));
        return;
    }
    /* Even inside a report, whose callback has synced. Later rounds give what came meanwhile. */
    uint32_t rounds = set->notice_rounds;
    apply_posts(set);
    for (set->notice_rounds = 0; rounds != 0 && set->report_count != 0; rounds--) {
        give_reports(set);
        apply_posts(set);
    }
}

static void wheel_ends(tkwi_layer *layer) {
    tkw_lens_set *const set = (tkw_lens_set *)layer;
    tkwi_lens_close(set);
    set->wheel = NULL;
}

const tkwi_layer_type tkwi_lens_layer = {
    .apply = apply, .notify = notify, .wheel_ends = wheel_ends, .state = &tkwi_lens_state};

/* ---- The owner's calls ---- */

static tkw_status enter(tkw_lens_set *set, bool has_fn) {
    if (set == NULL || !has_fn) {
        return TKW_INVALID;
    }
    if (!tkwi_lens_set_is_mine(set)) {
        return TKW_NOT_OWNER;
    }
    tkwi_lens_catch_up(set);
    return TKW_OK;
}

tkw_status tkw_lens_on_finish(tkw_lens_set *set, tkw_lens lens, tkw_lens_fn *fn, void *arg) {
    const tkw_status status = enter(set, fn != NULL);
    if (status != TKW_OK) {
        return status;
    }
    const uint64_t key = tkwi_table_key(&set->lenses, lens.id);
    tkwi_lens *const row = tkwi_lens_at(set, tkwi_table_low_bits(&set->lenses, key));
    if (tkwi_table_state(&set->lenses, key) == 0 || row->end_is_told ||
        tkwi_lens_cause(set, tkwi_table_low_bits(&set->lenses, key)) == TKWI_LENS_DROPPED) {
        tell(set, fn, arg,
             &(tkw_lens_event){.set = set, .lens = lens, .change = TKW_LENS_FINISHED});
        return TKW_OK;
    }
    const uint32_t index = tkwi_table_take_index(&set->callbacks);
    if (index == 0) {
        return TKW_FULL;
    }
    tkwi_lens_callback *const callback = tkwi_table_row(&set->callbacks, index);
    callback->fn = fn;
    callback->arg = arg;
    tkwi_list_append(&row->callbacks, tkwi_lens_callback_links(set), index);
    return TKW_OK;
}

tkw_status tkw_lens_visit(tkw_lens_set *set, tkw_lens_visit_fn *visit, void *arg) {
    const tkw_status status = enter(set, visit != NULL);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_lens_visit rest = {set->visits, set->order.first, set->order.last};
    set->visits = &rest;
    ++*callback_depth(set);
    for (bool goes_on = true; goes_on && rest.next != 0;) {
        const uint32_t index = rest.next;
        tkwi_lens *const lens = tkwi_lens_at(set, index);
        rest.next = index == rest.last ? 0 : lens->link.next;
        if (tkwi_table_low_bits(&set->lenses, tkwi_word_load(&lens->word)) < TKWI_LENS_ENDED) {
            const tkw_lens_event seen = event_of(set, index, TKW_LENS_ACQUIRED);
            lens->users++;
            goes_on = visit(arg, seen.lens, seen.payload);
            release_row(set, index);
        }
    }
    --*callback_depth(set);
    set->visits = rest.outer;
    return TKW_OK;
}
