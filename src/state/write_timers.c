/* A kernel's time, its timers in set order, and its layers' notices. */
#include "kernel/members.h"
#include "state/walk.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    RECORDS_AHEAD = 24,
    SCOPES_AHEAD = 12
};

/* ---- Which timers, in which order ---- */

static uint32_t list_all_timers(tkwi_kernel *kernel, uint64_t *items) {
    const tkwi_record *const records = tkwi_timer_at(kernel, 0);
    const uint32_t touched = tkwi_table_touched(&kernel->claims.tables.timers);
    const uint64_t next_place = kernel->next_place;
    const uint32_t placed = 1u << TKWI_ARMED | 1u << TKWI_ENDED;
    uint64_t shared_bits = UINT64_MAX;
    uint32_t count = 0;
    for (uint32_t index = 1; index <= touched; index++) {
        if ((placed >> tkwi_phase_of(tkwi_word_load(&records[index].word)) & 1) != 0) {
            items[count++] = tkwi_place_item(&records[index], index, next_place, &shared_bits);
        }
    }
    tkwi_sort_place_items(kernel, items, count, shared_bits);
    return count;
}

static uint32_t list_members(const tkwi_kernel_view *view, uint64_t *items) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < view->scope_count; i++) {
        tkwi_member_walk walk = tkwi_walk_members(
            view->kernel, tkwi_scope_at(&view->kernel->claims.tables, view->scopes[i]));
        for (uint32_t index; (index = tkwi_next_member(view->kernel, &walk)) != 0;) {
            items[count++] = index;
        }
    }
    tkwi_sort_by_place(view->kernel, items, count);
    return count;
}

static void list_timers_to_write(const tkwi_saving *saving) {
    tkwi_kernel_view *const view = saving->view;
    tkwi_kernel *const kernel = view->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    /* Another thread may have closed it by now, but only the owner empties it. */
    if (tkwi_scope_has_members(tables, view->root)) {
        tkwi_number_tree(saving->job, view, tkwi_scope_index(tables, view->root));
    }
    view->timer_count = saving->is_export ? list_members(view, kernel->items)
                                          : list_all_timers(kernel, kernel->items);
    view->timers = kernel->items;
    /* A loop's kernels share their items. */
    if (saving->walk->subject->count > 1) {
        uint64_t *const copy = tkwi_job_take_raw(saving->job, view->timer_count, sizeof *copy);
        if (copy != NULL) {
            view->timers = memcpy(copy, kernel->items, view->timer_count * sizeof *copy);
        }
    }
}

/* ---- The layers' ---- */

static tkwi_saving *part_of_layer(const tkwi_saving *kernels, tkwi_layer *layer) {
    const tkwi_walk *const walk = kernels->walk;
    const tkwi_layer_entry *const entry =
        tkwi_entry_of_layer(&walk->layers, (uint32_t)(kernels->view - kernels->views), layer);
    return &walk->parts[1 + walk->subject->count + (size_t)(entry - walk->layers.entries)];
}

typedef struct {
    tkwi_setter_types types;
    tkwi_saving *last_part;
} layer_finder;

static void tell_layer_of_timer(const tkwi_saving *saving, layer_finder *finder, uint32_t index,
                                uint32_t number) {
    tkwi_layer *const layer =
        tkwi_layer_of_timer(&finder->types, tkwi_timer_at(saving->view->kernel, index));
    if (layer == NULL) {
        tkwi_fail(saving->job, TKW_BUSY, "A destroyed layer's timer has yet to end: sync first.");
        return;
    }
    if (finder->last_part == NULL || finder->last_part->layer != layer) {
        finder->last_part = part_of_layer(saving, layer);
    }
    tkwi_saving *const part = finder->last_part;
    tkwi_numbered_timer *const timers =
        tkwi_job_extend(saving->job, part->timers, part->timer_count, sizeof *timers);
    if (timers != NULL) {
        part->timers = timers;
        timers[part->timer_count++] = (tkwi_numbered_timer){index, number};
    }
}

static void write_notices(tkwi_saving *saving) {
    const tkwi_kernel_view *const view = saving->view;
    tkwi_output *const output = tkwi_write_section(saving, &tkwi_notices_schema, 0);
    uint32_t after = 0;
    for (const tkwi_notice *notice = view->kernel->first_layer_notice; notice != NULL;
         notice = notice->next) {
        while (after < view->timer_count &&
               tkwi_place_of(tkwi_timer_at(view->kernel, tkwi_item_index(view->timers[after]))) <
                   notice->place) {
            after++;
        }
        *tkwi_add_row(output) = after;
        tkwi_saving *const part = part_of_layer(saving, notice->layer);
        tkwi_numbered_notice *const notices =
            tkwi_job_extend(saving->job, part->notices, part->notice_count, sizeof *notices);
        if (notices != NULL) {
            part->notices = notices;
            notices[part->notice_count++] = (tkwi_numbered_notice){notice, output->rows};
        }
    }
}

/* ---- The rows ---- */

static TKWI_OUT_OF_LINE void refuse_nameless(const tkwi_saving *saving, const tkwi_record *record) {
    const tkwi_kernel *const kernel = saving->view->kernel;
    const uintptr_t fn = (uintptr_t)record->fn;
    if (tkwi_phase_of(tkwi_word_load(&record->word)) == TKWI_ENDED) {
        (void)tkwi_name_for(saving->job, tkwi_kernels_name_kind(kernel), fn, "a waiting notice");
    } else if (kernel->policy != NULL) {
        const tkwi_saving *const loop = saving->view->filter;
        loop->layer->type->state->refuse_nameless(loop, record);
    } else {
        const bool is_frozen = tkwi_is_frozen(record);
        char whose[64];
        (void)snprintf(whose, sizeof whose,
                       is_frozen ? "a timer paused with %" PRIu64 " ticks remaining"
                                 : "a timer due on tick %" PRIu64,
                       is_frozen ? tkwi_frozen_ticks_of(record)
                                 : tkwi_due_of(record, kernel->schedule.now));
        tkwi_refuse_nameless(saving->job, fn, whose);
    }
}

/* Each exported scope's pace, by number, once the root has no parent. */
static const tkwi_pace *paces_on_arrival(const tkwi_saving *saving) {
    const tkwi_kernel_view *const view = saving->view;
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    tkwi_pace *const paces =
        tkwi_job_take_raw(saving->job, (uint64_t)view->scope_count + 1, sizeof *paces);
    for (uint32_t number = 1; paces != NULL && number <= view->scope_count; number++) {
        const tkwi_family *const family =
            tkwi_family_of(tables, tkwi_scope_at(tables, view->scopes[number - 1]));
        paces[0] = TKWI_FULL_PACE;
        paces[number] =
            family == NULL
                ? TKWI_FULL_PACE
                : tkwi_pace_times(paces[tkwi_number_of(
                                      &view->scope_numbers,
                                      tkwi_scope_index(tables, tkwi_word_load(&family->parent)))],
                                  family->rate);
    }
    return paces;
}

/* In an export a timer has what a pause would leave it: its scope's own ticks. */
static TKWI_OUT_OF_LINE void write_own_time(const tkwi_kernel_view *view, uint32_t index,
                                            tkwi_pace arriving, uint64_t *row) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const tkwi_pace pace =
        tkwi_scope_pace(tables, tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index)));
    const tkwi_span left =
        tkwi_span_convert(tkwi_time_left(view->kernel, index, pace, view->present), pace, arriving);
    const tkwi_span wait = tkwi_wait_for((tkwi_pace){arriving.unit, arriving.unit}, left, 0);
    row[TKWI_TIMERS_REMAINING] = (uint64_t)wait.ticks;
    row[TKWI_TIMERS_OVERSHOOT] = wait.overshoot;
}

TKWI_INLINE void write_live_timer(tkwi_saving *saving, uint32_t index, uint64_t word,
                                  const tkwi_pace *paces, uint64_t *row) {
    tkwi_kernel_view *const view = saving->view;
    const tkwi_kernel *const kernel = view->kernel;
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_record *const record = tkwi_record_at(tables, index);
    row[TKWI_TIMERS_CALLS_LEFT] = tkwi_unpack_count(&tables->extras[index], record->timing);
    row[TKWI_TIMERS_GROUP] = tkwi_group_of(word);
    row[TKWI_TIMERS_FLAGS] = (word & (TKWI_ONCE_PER_ADVANCE | TKWI_NOTIFY)) >> TKWI_FLAGS_SHIFT;
    if ((word & TKWI_SCOPED) != 0) {
        const uint32_t scope_index = tkwi_scope_index(tables, tkwi_scope_key_of(tables, index));
        const uint32_t number = tkwi_number_of(&view->scope_numbers, scope_index);
        row[TKWI_TIMERS_SCOPE] =
            number != 0 ? number : tkwi_number_scope(saving, view, scope_index);
    }
    if (kernel->policy != NULL) {
        return;
    }
    row[TKWI_TIMERS_PERIOD] = tkwi_period_of(tables, index, word);
    row[TKWI_TIMERS_PAUSED] = record->where == TKWI_PAUSED;
    row[TKWI_TIMERS_REMAINING] =
        tkwi_is_frozen(record)
            ? tkwi_frozen_ticks_of(record)
            : tkwi_excess(tkwi_due_of(record, kernel->schedule.now), view->present);
    if (TKWI_UNLIKELY((word & TKWI_PACED) != 0)) {
        row[TKWI_TIMERS_OVERSHOOT] = kernel->overshoots[index];
        if (paces != NULL) {
            write_own_time(view, index, paces[row[TKWI_TIMERS_SCOPE]], row);
        }
    }
}

TKWI_INLINE void prefetch_timers(const tkwi_kernel_view *view, uint32_t at) {
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    const uint32_t far = tkwi_item_index(view->timers[at + RECORDS_AHEAD]);
    const uint32_t near = tkwi_item_index(view->timers[at + SCOPES_AHEAD]);
    tkwi_prefetch_to_read(tkwi_record_at(tables, far));
    tkwi_prefetch_to_read(&tkwi_record_at(tables, far)->where);
    tkwi_prefetch_to_read(&tables->scope_keys[far]);
    if (view->scope_numbers.by_index != NULL) {
        tkwi_prefetch(&view->scope_numbers
                           .by_index[tkwi_scope_index(tables, tkwi_scope_key_of(tables, near))]);
    }
}

static void write_timer_rows(tkwi_saving *saving, const tkwi_pace *paces) {
    const tkwi_kernel_view *const view = saving->view;
    const tkwi_tables *const tables = &view->kernel->claims.tables;
    tkwi_job *const job = saving->job;
    const tkwi_name_kind kind = tkwi_kernels_name_kind(view->kernel);
    const uint32_t count = view->timer_count;
    const uint32_t prefetched =
        count > TKWI_FITS_IN_CACHE / 4 ? (uint32_t)tkwi_excess(count, RECORDS_AHEAD) : 0;
    tkwi_output *const output = tkwi_write_section(saving, &tkwi_timers_schema, count);
    layer_finder finder = {.types = tkwi_setter_types_on(view->kernel)};
    for (uint32_t at = 0; at < count; at++) {
        if (at < prefetched) {
            prefetch_timers(view, at);
        }
        const uint32_t index = tkwi_item_index(view->timers[at]);
        const tkwi_record *const record = tkwi_record_at(tables, index);
        const uint64_t word = tkwi_word_load(&record->word);
        uint64_t *const row = tkwi_add_row(output);
        row[TKWI_TIMERS_KEY] = tkwi_timer_key(tables, word, index);
        if (TKWI_LIKELY(tkwi_setter_of(word) == TKWI_BY_USER)) {
            const tkwi_name *const name = tkwi_name_of(job->names, kind, (uintptr_t)record->fn);
            if (TKWI_UNLIKELY(name == NULL)) {
                refuse_nameless(saving, record);
                return;
            }
            row[TKWI_TIMERS_NAME] = tkwi_name_number(saving->walk, name);
            row[TKWI_TIMERS_ARGUMENT] = tkwi_id_of(job, name, record->arg);
        } else {
            row[TKWI_TIMERS_LAYER] = tkwi_setter_of(word);
            /* Only actions ask for this, so for any other timer it is mere history. */
            row[TKWI_TIMERS_DEFERRED] = tkwi_setter_of(word) == TKWI_BY_ACTION &&
                                        tkwi_phase_of(word) != TKWI_ENDED &&
                                        (record->timing & TKWI_DEFERRED) != 0;
            tell_layer_of_timer(saving, &finder, index, at + 1);
        }
        if (TKWI_LIKELY(tkwi_phase_of(word) != TKWI_ENDED)) {
            write_live_timer(saving, index, word, paces, row);
        } else {
            row[TKWI_TIMERS_ENDED] = tkwi_cause_of(word);
        }
    }
}

void tkwi_write_timers(tkwi_saving *saving) {
    const tkwi_kernel *const kernel = saving->view->kernel;
    if (!saving->is_export && kernel->policy == NULL) {
        uint64_t *const row = tkwi_add_row(tkwi_write_section(saving, &tkwi_wheel_schema, 1));
        row[TKWI_WHEEL_NOW] = kernel->schedule.now;
        row[TKWI_WHEEL_HORIZON] = tkwi_horizon(kernel) - kernel->schedule.now;
    }
    list_timers_to_write(saving);
    const tkwi_pace *const paces = saving->is_export ? paces_on_arrival(saving) : NULL;
    if (saving->job->stopped) {
        return;
    }
    write_timer_rows(saving, paces);
    if (!saving->is_export) {
        write_notices(saving);
    }
    tkwi_write_table(saving, &kernel->claims.tables.timers);
}
