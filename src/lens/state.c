/* Snapshots of a set, dropping a lens, and names for callbacks. */
#include "lens/state.h"

#include "lens/set.h"
#include "state/copier.h"
#include "state/names.h"

_Static_assert(TKWI_LENS_DROPPED == 5, "this number is in saves");

static const tkwi_field lens_fields[] = {{"key", TKWI_FIELD_KEY, 0},
                                         {"stage", TKWI_FIELD_NUMBER, TKWI_STAGE_OVER},
                                         {"ended", TKWI_FIELD_NUMBER, TKWI_LENS_DROPPED},
                                         {"timer", TKWI_FIELD_TIMER, 0},
                                         {"name", TKWI_FIELD_NAME, 0},
                                         {"argument", TKWI_FIELD_ID, 0},
                                         {"payload", TKWI_FIELD_BYTES, 0}};

static const tkwi_field lens_callback_fields[] = {
    {"lens", TKWI_FIELD_NUMBER, 0}, {"name", TKWI_FIELD_NAME, 0}, {"argument", TKWI_FIELD_ID, 0}};

static const tkwi_field lens_report_fields[] = {{"lens", TKWI_FIELD_NUMBER, 0},
                                                {"is_end", TKWI_FIELD_NUMBER, 1}};

static const tkwi_field lens_notice_fields[] = {{"notice", TKWI_FIELD_NUMBER, 0},
                                                {"rounds", TKWI_FIELD_NUMBER, INT32_MAX}};

const tkwi_schema tkwi_lenses_schema = TKWI_SCHEMA("lenses", lens_fields);
const tkwi_schema tkwi_lens_callbacks_schema = TKWI_SCHEMA("callbacks", lens_callback_fields);
const tkwi_schema tkwi_lens_reports_schema = TKWI_SCHEMA("reports", lens_report_fields);
const tkwi_schema tkwi_lens_notice_schema = TKWI_SCHEMA("notice", lens_notice_fields);

static tkwi_layer *set_of_timer(const tkwi_record *record) {
    tkwi_layer *const layer = ((const tkwi_lens *)record->arg)->finish.layer;
    return ((const tkw_lens_set *)layer)->is_closed ? NULL : layer;
}

static uint64_t set_id(const tkwi_layer *layer) {
    return ((const tkw_lens_set *)layer)->id;
}

static bool set_is_busy(const tkwi_layer *layer) {
    const tkw_lens_set *const set = (const tkw_lens_set *)layer;
    return (set->is_embedded ? set->kernel->embedded_callbacks : set->callback_depth) != 0;
}

/* Relaxed: no other thread makes a call meanwhile. A cleared set has `least`. */
static void copy_counter(tkwi_copier *copier, _Atomic(uint32_t) *counter, uint32_t least) {
    const uint32_t more =
        tkwi_copy_count(copier, atomic_load_explicit(counter, memory_order_relaxed) - least);
    if (tkwi_copier_rewinds(copier)) {
        atomic_store_explicit(counter, least + more, memory_order_relaxed);
    }
}

static void copy_set(tkwi_layer *layer, tkwi_copier *copier) {
    tkw_lens_set *const set = (tkw_lens_set *)layer;
    (void)tkwi_copy_table(copier, &set->lenses);
    (void)tkwi_copy_table(copier, &set->callbacks);
    copy_counter(copier, &set->live, 0);
    copy_counter(copier, &set->references, 1);
    TKWI_COPY(copier, set->order);
    TKWI_COPY(copier, set->last_report);
    TKWI_COPY(copier, set->report_count);
    TKWI_COPY(copier, set->notice_rounds);
    TKWI_COPY(copier, set->notice);
}

static void note_owned_of(const tkw_lens_set *set, const tkwi_lens *lens, tkwi_holds *holds) {
    tkw_lens_fn *const owned = tkw_owned_callbacks()->lens;
    if (lens->on_finish == owned) {
        tkwi_holds_note(holds, lens->arg);
    }
    for (uint32_t row = lens->callbacks.first; row != 0;) {
        const tkwi_lens_callback *const callback = tkwi_lens_callback_at(set, row);
        if (callback->fn == owned) {
            tkwi_holds_note(holds, callback->arg);
        }
        row = callback->link.next;
    }
}

/* A dropped lens has let go already. */
static void list_owned_of_set(tkwi_layer *layer, tkwi_holds *holds) {
    const tkw_lens_set *const set = (const tkw_lens_set *)layer;
    for (uint32_t index = tkwi_table_touched(&set->lenses); index != 0; index--) {
        const tkwi_lens *const lens = tkwi_lens_at(set, index);
        if (tkwi_table_low_bits(&set->lenses, tkwi_word_load(&lens->word)) != 0 &&
            !lens->end_is_told && tkwi_lens_cause(set, index) != TKWI_LENS_DROPPED) {
            note_owned_of(set, lens, holds);
        }
    }
}

static void drop_lens(tkwi_layer *layer, uint32_t timer_index, tkwi_holds *holds) {
    tkw_lens_set *const set = (tkw_lens_set *)layer;
    const tkwi_lens *const lens = tkwi_timer_at(set->kernel, timer_index)->arg;
    const uint32_t index = tkwi_table_index_of(&set->lenses, lens);
    const bool has_claimed =
        tkwi_lens_claim(set, tkwi_table_key_at(&set->lenses, index), TKWI_LENS_DROPPED);
    if (has_claimed) {
        note_owned_of(set, lens, holds);
    }
    tkwi_lens_drop(set, index, has_claimed);
}

const tkwi_state_type tkwi_lens_state = {.kind = TKWI_PART_LENSES,
                                         .setter = TKWI_BY_LENS,
                                         .layer_of = set_of_timer,
                                         .id = set_id,
                                         .is_busy = set_is_busy,
                                         .copy = copy_set,
                                         .list_owned = list_owned_of_set,
                                         .write = tkwi_lens_write,
                                         .check = tkwi_lens_check,
                                         .build = tkwi_lens_build,
                                         .drop = drop_lens};

tkw_status tkw_names_add_lens(tkw_names *names, const tkw_name_spec *spec, tkw_lens_fn *fn) {
    return tkwi_names_add(names, spec, TKWI_NAME_LENS, (uintptr_t)fn);
}

tkw_lens tkw_arrived_lens(const tkw_arrivals *arrivals, tkw_lens old) {
    return (tkw_lens){tkwi_arrived(arrivals, TKWI_ARRIVED_LENS, old.id)};
}
