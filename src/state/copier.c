#include "state/copier.h"

#include "base/floors.h"

/* Rows are wiped and overwritten in blocks that fit the first-level cache. */
#define RESTORED_BLOCK 16384

static void copy_span(tkwi_copier *copier, void *bytes, size_t size) {
    if (copier->mode == TKWI_TAKE) {
        memcpy(copier->bytes + copier->used, bytes, size);
    } else if (copier->mode == TKWI_RESTORE) {
        memcpy(bytes, copier->bytes + copier->used, size);
    }
    copier->used += size;
}

/* An array starts on a cache line, and is copied fastest to where one does. */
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

static void restore_rows(tkwi_copier *copier, tkwi_table *table, uint32_t last) {
    const uint32_t block = RESTORED_BLOCK / table->row_size / 8 * 8 + 8;
    align_copy(copier);
    for (uint32_t first = 0; first <= last; first += block) {
        const uint32_t count = (uint32_t)tkwi_min(block, last + 1 - first);
        tkwi_table_wipe(table, first != 0 ? first : 1, first + count - 1);
        copy_span(copier, tkwi_table_row(table, first), (size_t)count * table->row_size);
    }
}

static uint32_t copy_pooled(tkwi_copier *copier, tkwi_table *table, tkwi_pool *pool,
                            tkwi_index_cache *owners) {
    const uint32_t touched = tkwi_table_touched(table);
    const uint32_t last = tkwi_copy_count(copier, touched);
    copy_span(copier, &table->salt, sizeof table->salt);
    if (!tkwi_copier_rewinds(copier)) {
        copier->failed |= !tkwi_floors_reserve(copier->floors, table, last, copier->allocator);
        tkwi_copy_column(copier, table->rows, table->row_size, last);
    } else if (touched != 0) {
        if (last != 0) {
            restore_rows(copier, table, last);
        }
        tkwi_table_wipe(table, last + 1, touched);
        tkwi_table_refill(table, pool, owners);
    }
    return last;
}

uint32_t tkwi_copy_table(tkwi_copier *copier, tkwi_table *table) {
    TKWI_ASSERT(table->links != NULL);
    return copy_pooled(copier, table, NULL, NULL);
}

void tkwi_schedule_restart(tkwi_schedule *schedule, tkw_ticks now) {
    TKWI_ASSERT(schedule->slots.buckets_in_use == 0);
    schedule->last_cascade = now;
    schedule->next_cascade = 0;
    schedule->moving = 0;
    tkwi_schedule_skip_to(schedule, now);
}

void tkwi_copy_schedule(tkwi_copier *copier, tkwi_schedule *schedule) {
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
    tkwi_copier clearer = {.mode = TKWI_CLEAR};
    if (slots->buckets_in_use != 0 || !was_empty) {
        tkwi_copier *const of_slots = slots->buckets_in_use != 0 ? copier : &clearer;
        tkwi_copy_bytes(of_slots, slots->summary, (count / 64 / 64 + 1) * sizeof(uint64_t));
        tkwi_copy_bytes(of_slots, slots->occupied, (count / 64 + 1) * sizeof(uint64_t));
        align_copy(of_slots);
        tkwi_copy_bytes(of_slots, slots->cursors, count * sizeof(uint32_t));
    }
    tkwi_copy_column(copier, slots->live, sizeof(uint32_t), slots->touched_chunks);
    tkwi_copy_column(copier, slots->chunks, sizeof(tkwi_chunk), slots->touched_chunks);
    tkwi_copy_column(copier, slots->entries, sizeof(uint32_t) << slots->chunk_bits,
                     slots->touched_chunks);
}

static void copy_timers(tkwi_copier *copier, tkwi_kernel *kernel, bool has_rates) {
    tkwi_tables *const tables = &kernel->claims.tables;
    for (uint32_t i = 0; tkwi_copier_rewinds(copier) && i < kernel->batch_cache_count; i++) {
        kernel->batch_caches[i].timers.top = kernel->batch_caches[i].timers.bottom;
    }
    const uint32_t last =
        copy_pooled(copier, &tables->timers, &kernel->timer_pool, &kernel->free_timers);
    tkwi_copy_column(copier, (void *)tables->scope_keys, sizeof *tables->scope_keys, last);
    tkwi_copy_column(copier, tables->extras, sizeof *tables->extras, last);
    tkwi_copy_column(copier, kernel->member_links, sizeof *kernel->member_links, last);
    if (has_rates && kernel->overshoots != NULL) {
        tkwi_copy_column(copier, kernel->overshoots, sizeof *kernel->overshoots, last);
    }
}

void tkwi_copy_kernel(tkwi_copier *copier, tkwi_kernel *kernel) {
    tkwi_tables *const tables = &kernel->claims.tables;
    TKWI_ASSERT(kernel->cancelled_count == 0 && !tkwi_tables_are_closing(tables));
    copier->floors = &kernel->floors;
    const uint32_t last_family = tkwi_copy_table(copier, &tables->families);
    (void)copy_pooled(copier, &tables->scopes, &kernel->scope_pool, &kernel->free_scopes);
    copy_timers(copier, kernel, last_family != 0);
    if (kernel->policy == NULL) {
        tkwi_copy_schedule(copier, &kernel->schedule);
    }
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
        /* Places go back, and no notice is being given. */
        kernel->notices_before = 0;
    }
}

void tkwi_copy_layer(tkwi_copier *copier, tkwi_layer *layer) {
    copier->floors = &layer->floors;
    if (layer->type->state->copy != NULL) {
        layer->type->state->copy(layer, copier);
    }
}
