#include "state/copier.h"

#include "base/floors.h"

static void copy_span(tkwi_copier *copier, void *bytes, size_t size) {
    if (copier->mode == TKWI_TAKE) {
        memcpy(copier->bytes + copier->used, bytes, size);
    } else if (copier->mode == TKWI_RESTORE) {
        memcpy(bytes, copier->bytes + copier->used, size);
    }
    copier->used += size;
}

/* The kernel's arrays start on cache lines, and memcpy is fastest if their copies do too. */
static void align_copy(tkwi_copier *copier) {
    copier->used = (copier->used + TKWI_CACHE_LINE - 1) / TKWI_CACHE_LINE * TKWI_CACHE_LINE;
}

void tkwi_copy_bytes(tkwi_copier *copier, void *bytes, size_t size) {
    if (copier->mode == TKWI_CLEAR) {
        memset(bytes, 0, size);
    }
    copy_span(copier, bytes, size);
}

uint32_t tkwi_copy_count(tkwi_copier *copier, uint32_t count) {
    TKWI_COPY(copier, count);
    return count;
}

void tkwi_copy_column(tkwi_copier *copier, void *column, size_t size, uint32_t last) {
    if (last != 0) {
        align_copy(copier);
        copy_span(copier, column, ((size_t)last + 1) * size);
    }
}

/* Called only for the timers that a restore changes: the others' entries are still right. */
static void write_entry(void *entries, uint32_t index, const void *row) {
    const tkwi_record *const record = row;
    if (tkwi_phase_of(tkwi_word_load(&record->word)) == TKWI_ARMED && tkwi_is_filed(record)) {
        ((uint32_t *)entries)[record->where] = index;
    }
}

/* With `entries`, the rows are timers, and a restore writes each one's index at its position. */
static uint32_t copy_pooled(tkwi_copier *copier, tkwi_table *table, tkwi_pool *pool,
                            tkwi_index_cache *owners, uint32_t *entries) {
    const uint32_t touched = tkwi_table_touched(table);
    const uint32_t last = tkwi_copy_count(copier, touched);
    copy_span(copier, &table->salt, sizeof table->salt);
    if (!tkwi_copier_rewinds(copier)) {
        copier->failed |= !tkwi_floors_reserve(copier->floors, table, last, copier->allocator);
        tkwi_copy_column(copier, table->rows, table->row_size, last);
    } else if (touched != 0) {
        tkwi_table_copy copy = {.last = last, .arg = entries};
        if (entries != NULL) {
            copy.changes = write_entry;
            copy.watched = offsetof(tkwi_record, place_low); /* and `where` */
        }
        if (last != 0) {
            align_copy(copier);
            copy.rows = copier->bytes + copier->used;
            copier->used += ((uint64_t)last + 1) * table->row_size;
        }
        tkwi_table_restore(table, &copy, pool, owners);
    }
    return last;
}

uint32_t tkwi_copy_table(tkwi_copier *copier, tkwi_table *table) {
    TKWI_ASSERT(table->links != NULL);
    return copy_pooled(copier, table, NULL, NULL, NULL);
}

void tkwi_schedule_restart(tkwi_schedule *schedule, tkw_ticks now) {
    TKWI_ASSERT(schedule->slots.buckets_in_use == 0);
    schedule->last_cascade = now;
    schedule->next_cascade = 0;
    schedule->moving = 0;
    tkwi_schedule_skip_to(schedule, now);
}

/* Bit n of `words` stands for the 64 slots of word `first_word + n` of `occupied`. This copies the
 * cursors of the slots whose bit is set, a run of bits at a time. */
static void copy_cursor_runs(tkwi_copier *copier, uint32_t *cursors, size_t count,
                             size_t first_word, uint64_t words) {
    while (words != 0) {
        const uint32_t start = tkwi_lowest_bit(words);
        const uint64_t carried = words + (UINT64_C(1) << start);
        const size_t first = (first_word + start) * 64;
        const size_t end = (first_word + (carried != 0 ? tkwi_lowest_bit(carried) : 64)) * 64;
        tkwi_copy_bytes(copier, cursors + first,
                        ((size_t)tkwi_min(end, count) - first) * sizeof *cursors);
        words &= carried;
    }
}

/* Only the stretches of slots that have timers, so that the cost follows those. */
static void copy_cursors(tkwi_copier *copier, const tkwi_buckets *slots, size_t count) {
    for (size_t i = 0; i <= count / 64 / 64; i++) {
        const uint64_t before = slots->summary[i];
        TKWI_COPY(copier, slots->summary[i]);
        copy_cursor_runs(&(tkwi_copier){.mode = TKWI_CLEAR}, slots->cursors, count, i * 64,
                         before & ~slots->summary[i]);
    }
    tkwi_copy_bytes(copier, slots->occupied, (count / 64 + 1) * sizeof(uint64_t));
    align_copy(copier);
    for (size_t i = 0; i <= count / 64 / 64; i++) {
        copy_cursor_runs(copier, slots->cursors, count, i * 64, slots->summary[i]);
    }
}

/* All of a schedule but its entries. */
static void copy_slots(tkwi_copier *copier, tkwi_schedule *schedule) {
    tkwi_buckets *const slots = &schedule->slots;
    const size_t count = schedule->first_far_slot + schedule->far_levels * TKWI_FAR_SLOTS;
    const bool was_empty = slots->buckets_in_use == 0;
    copy_span(copier, schedule, sizeof *schedule);
    if (copier->mode == TKWI_CLEAR) {
        slots->buckets_in_use = 0;
        slots->touched_chunks = 0;
        slots->free_chunk = 0;
        tkwi_schedule_restart(schedule, 0);
    }
    if (slots->buckets_in_use != 0) {
        copy_cursors(copier, slots, count);
    } else if (!was_empty) {
        copy_cursors(&(tkwi_copier){.mode = TKWI_CLEAR}, slots, count);
    }
    tkwi_copy_column(copier, slots->live, sizeof(uint32_t), slots->touched_chunks);
    tkwi_copy_column(copier, slots->chunks, sizeof(tkwi_chunk), slots->touched_chunks);
}

void tkwi_copy_schedule(tkwi_copier *copier, tkwi_schedule *schedule) {
    const tkwi_buckets *const slots = &schedule->slots;
    copy_slots(copier, schedule);
    tkwi_copy_column(copier, slots->entries, sizeof(uint32_t) << slots->chunk_bits,
                     slots->touched_chunks);
}

/* A column of zeros need not be copied, since extras in use are never zero. Row 0 is always zero,
 * so comparing each row with the next finds that out. A measure allows for the column. */
static bool needs_extras(const tkwi_copier *copier, const tkwi_tables *tables, uint32_t last) {
    return copier->mode == TKWI_MEASURE ||
           (copier->mode == TKWI_TAKE &&
            memcmp(tables->extras, tables->extras + 1, last * sizeof *tables->extras) != 0);
}

static uint32_t copy_timers(tkwi_copier *copier, tkwi_kernel *kernel) {
    tkwi_tables *const tables = &kernel->claims.tables;
    for (uint32_t i = 0; tkwi_copier_rewinds(copier) && i < kernel->batch_cache_count; i++) {
        kernel->batch_caches[i].timers.top = kernel->batch_caches[i].timers.bottom;
    }
    /* Each record knows its position. So where most chunks are nearly empty, as in a small wheel,
     * it is cheaper to put the entries right than to copy them. */
    const tkwi_buckets *const slots = &kernel->schedule.slots;
    bool is_sparse = kernel->policy == NULL && (slots->touched_chunks << slots->chunk_bits) / 4 >
                                                   tkwi_table_touched(&tables->timers);
    TKWI_COPY(copier, is_sparse);
    const uint32_t last = copy_pooled(copier, &tables->timers, &kernel->timer_pool,
                                      &kernel->free_timers, is_sparse ? slots->entries : NULL);
    if (is_sparse) {
        copy_slots(copier, &kernel->schedule);
    } else if (kernel->policy == NULL) {
        tkwi_copy_schedule(copier, &kernel->schedule);
    }
    tkwi_copy_column(copier, (void *)tables->scope_keys, sizeof *tables->scope_keys, last);
    tkwi_copy_column(copier, tables->extras, sizeof *tables->extras,
                     tkwi_copy_count(copier, needs_extras(copier, tables, last) ? last : 0));
    tkwi_copy_column(copier, kernel->member_links, sizeof *kernel->member_links,
                     tkwi_copy_count(copier, kernel->had_member_list ? last : 0));
    return last;
}

void tkwi_copy_kernel(tkwi_copier *copier, tkwi_kernel *kernel) {
    tkwi_tables *const tables = &kernel->claims.tables;
    TKWI_ASSERT(kernel->cancelled_count == 0 && !tkwi_tables_are_closing(tables));
    copier->floors = &kernel->floors;
    const uint32_t last_timer = copy_timers(copier, kernel);
    if (tkwi_copy_table(copier, &tables->families) != 0 && kernel->overshoots != NULL) {
        tkwi_copy_column(copier, kernel->overshoots, sizeof *kernel->overshoots, last_timer);
    }
    (void)copy_pooled(copier, &tables->scopes, &kernel->scope_pool, &kernel->free_scopes, NULL);
    TKWI_COPY(copier, kernel->next_place);
    TKWI_COPY(copier, kernel->pending);
    TKWI_COPY(copier, kernel->has_endings);
    TKWI_COPY(copier, kernel->first_notice);
    TKWI_COPY(copier, kernel->first_emptied);
    TKWI_COPY(copier, kernel->last_emptied);
    tkwi_copy_bytes(copier, &kernel->first_layer_notice, sizeof(tkwi_notice *));
    tkwi_copy_bytes(copier, &kernel->last_layer_notice, sizeof(tkwi_notice *));
    TKWI_COPY(copier, kernel->advance_end);
    TKWI_COPY(copier, kernel->horizon);
    TKWI_COPY(copier, kernel->most_rate);
    if (tkwi_copier_rewinds(copier)) {
        kernel->first_open = kernel->schedule.now + 1;
        /* Places have gone back, so the old bound would make new notices look as if in progress. */
        kernel->notices_before = 0;
    }
}

void tkwi_copy_layer(tkwi_copier *copier, tkwi_layer *layer) {
    copier->floors = &layer->floors;
    if (layer->type->state->copy != NULL) {
        layer->type->state->copy(layer, copier);
    }
}
