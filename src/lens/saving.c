/* A set's walk, for the hash, a save or an export. */
#include "state/saving.h"

#include "base/sort.h"
#include "lens/set.h"
#include "lens/state.h"

typedef struct {
    tkwi_saving *saving;
    const tkw_lens_set *set;
    tkwi_output *lenses;
    tkwi_output *callbacks;
    tkwi_numbering numbers;     /* of the lenses that are written */
    tkwi_numbering timers;      /* by lens */
    tkwi_numbering end_reports; /* 1 for each lens that has one */
} lens_walk;

static uint32_t lens_of_timer(const lens_walk *walk, uint32_t nth) {
    const tkwi_record *const record =
        tkwi_timer_at(walk->saving->view->kernel, walk->saving->timers[nth].index);
    return tkwi_table_index_of(&walk->set->lenses, record->arg);
}

static void write_callbacks(lens_walk *walk, const tkwi_lens *lens, uint64_t *row) {
    const char *const whose = "a lens's on-finish callback";
    tkwi_write_callback(walk->saving, TKWI_NAME_LENS, (uintptr_t)lens->on_finish, lens->arg,
                        &row[TKWI_LENSES_NAME], whose);
    for (uint32_t next = lens->callbacks.first; next != 0;) {
        const tkwi_lens_callback *const callback = tkwi_lens_callback_at(walk->set, next);
        uint64_t *const added = tkwi_add_row(walk->callbacks);
        added[TKWI_LENS_CALLBACKS_LENS] = walk->lenses->rows;
        tkwi_write_callback(walk->saving, TKWI_NAME_LENS, (uintptr_t)callback->fn, callback->arg,
                            &added[TKWI_LENS_CALLBACKS_NAME], whose);
        next = callback->link.next;
    }
}

/* The user's payloads are only bytes. A loop's scale is saved with the lowest byte first. */
static uint64_t write_payload(const lens_walk *walk, const tkwi_lens *lens, size_t size) {
    if (!walk->set->is_embedded || size == 0) {
        return tkwi_add_bytes(walk->lenses, lens + 1, size);
    }
    double scale = 0;
    memcpy(&scale, lens + 1, sizeof scale);
    const uint64_t bits = tkwi_little_endian(tkwi_from_scale(scale));
    return tkwi_add_bytes(walk->lenses, &bits, sizeof bits);
}

/* An end that another thread has claimed counts only once its report is listed. */
static void write_lens(lens_walk *walk, uint32_t index, tkwi_lens_stage stage) {
    const tkw_lens_set *const set = walk->set;
    const tkwi_lens *const lens = tkwi_lens_at(set, index);
    const bool is_over = stage == TKWI_STAGE_OVER;
    uint64_t *const row = tkwi_add_row(walk->lenses);
    tkwi_numbering_put(&walk->numbers, index, walk->lenses->rows);
    row[TKWI_LENSES_KEY] =
        is_over && walk->saving->is_export ? 0 : tkwi_table_key_at(&set->lenses, index);
    row[TKWI_LENSES_STAGE] = stage;
    row[TKWI_LENSES_TIMER] = tkwi_number_of(&walk->timers, index);
    row[TKWI_LENSES_PAYLOAD] = write_payload(walk, lens, is_over ? 0 : set->payload_size);
    if (!is_over && (lens->end_is_due || tkwi_number_of(&walk->end_reports, index) != 0)) {
        row[TKWI_LENSES_ENDED] = tkwi_lens_cause(set, index);
    }
    if (!is_over && row[TKWI_LENSES_ENDED] != TKWI_LENS_DROPPED) {
        write_callbacks(walk, lens, row);
    }
}

static void write_if_missing(lens_walk *walk, uint32_t index) {
    if (tkwi_number_of(&walk->numbers, index) == 0) {
        write_lens(walk, index,
                   tkwi_lens_at(walk->set, index)->end_is_told ? TKWI_STAGE_OVER
                                                               : TKWI_STAGE_ARRIVING);
    }
}

static void write_reports(lens_walk *walk) {
    const tkw_lens_set *const set = walk->set;
    tkwi_output *const reports =
        tkwi_write_section(walk->saving, &tkwi_lens_reports_schema, set->report_count);
    for (uint32_t i = 0, report = set->last_report; i < set->report_count; i++) {
        report = *tkwi_lens_next_report(set, report);
        write_if_missing(walk, report / 2);
        uint64_t *const row = tkwi_add_row(reports);
        row[TKWI_LENS_REPORTS_LENS] = tkwi_number_of(&walk->numbers, report / 2);
        row[TKWI_LENS_REPORTS_IS_END] = report % 2;
    }
}

/* Any other notice is a call of a batch that has been applied, with no intake yet. */
static void write_notice(const lens_walk *walk) {
    tkwi_saving *const saving = walk->saving;
    for (uint32_t i = 0; i < saving->notice_count; i++) {
        if (saving->notices[i].notice != &walk->set->notice) {
            tkwi_fail(saving->job, TKW_BUSY, "A batch's call on a lens set waits for a sync.");
            return;
        }
        uint64_t *const row = tkwi_add_row(tkwi_write_section(saving, &tkwi_lens_notice_schema, 1));
        row[TKWI_LENS_NOTICE_NUMBER] = saving->notices[i].number;
        row[TKWI_LENS_NOTICE_ROUNDS] = tkwi_min(walk->set->notice_rounds, INT32_MAX);
    }
}

static void write_whole_set(lens_walk *walk) {
    const tkw_lens_set *const set = walk->set;
    for (uint32_t index = set->order.first; index != 0;
         index = tkwi_lens_at(set, index)->link.next) {
        write_lens(walk, index, TKWI_STAGE_IN_ORDER);
    }
    for (uint32_t i = 0; i < walk->saving->timer_count; i++) {
        write_if_missing(walk, lens_of_timer(walk, i));
    }
    write_reports(walk);
    write_notice(walk);
}

/* The timers' order can differ from the set's, where a callback acquired amid a batch. */
static uint64_t rank_of_lens(const void *set, uint32_t index) {
    return tkwi_lens_at(set, index)->rank;
}

static bool has_ended_here(const lens_walk *walk, uint32_t index) {
    return tkwi_lens_at(walk->set, index)->end_is_due ||
           tkwi_number_of(&walk->end_reports, index) != 0;
}

/* An end is reported here. An acquire that has not been reported yet is reported there too, since
 * the game's own state, which travels beside it, does not show it. */
static void write_travellers(lens_walk *walk) {
    const uint32_t count = walk->saving->timer_count;
    uint64_t *const told =
        tkwi_job_take_raw(walk->saving->job, 2 * (uint64_t)count + 1, sizeof *told);
    if (told == NULL) {
        return;
    }
    uint32_t told_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = lens_of_timer(walk, i);
        if (tkwi_lens_at(walk->set, index)->acquire_is_told && !has_ended_here(walk, index)) {
            told[told_count++] = index;
        }
    }
    tkwi_sort_by_wide_key(told, told + count, told_count, rank_of_lens, walk->set);
    for (uint32_t i = 0; i < told_count; i++) {
        write_lens(walk, tkwi_item_index(told[i]), TKWI_STAGE_IN_ORDER);
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = lens_of_timer(walk, i);
        if (tkwi_number_of(&walk->numbers, index) == 0) {
            write_lens(walk, index,
                       has_ended_here(walk, index) ? TKWI_STAGE_OVER : TKWI_STAGE_ARRIVING);
        }
    }
}

void tkwi_lens_write(tkwi_saving *saving) {
    const tkw_lens_set *const set = (const tkw_lens_set *)saving->layer;
    const uint32_t touched = tkwi_table_touched(&set->lenses);
    tkwi_write_table(saving, &set->lenses);
    lens_walk walk = {.saving = saving, .set = set};
    walk.lenses = tkwi_write_section(saving, &tkwi_lenses_schema,
                                     saving->is_export ? saving->timer_count : tkw_lens_count(set));
    walk.callbacks = tkwi_write_section(saving, &tkwi_lens_callbacks_schema, 0);
    walk.numbers = tkwi_numbering_for(saving->job, touched, saving->is_export);
    walk.timers = tkwi_numbering_for(saving->job, touched, saving->is_export);
    walk.end_reports = tkwi_numbering_for(saving->job, touched, true);
    for (uint32_t i = 0; i < saving->timer_count; i++) {
        tkwi_numbering_put(&walk.timers, lens_of_timer(&walk, i), saving->timers[i].number);
    }
    for (uint32_t i = 0, report = set->last_report; i < set->report_count; i++) {
        report = *tkwi_lens_next_report(set, report);
        if (report % 2 != 0) {
            tkwi_numbering_put(&walk.end_reports, report / 2, 1);
        }
    }
    (saving->is_export ? write_travellers : write_whole_set)(&walk);
}
