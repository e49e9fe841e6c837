#include "support/insides.h"

#include "core/wheel.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return #condition;                                                                     \
        }                                                                                          \
    } while (0)

typedef struct {
    uint32_t applied;
    uint32_t filed;
    uint32_t scoped;
    uint32_t ended;
    uint32_t taken;
} census;

static const char *check_position(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    const tkwi_levels *const levels = &wheel->levels;
    const tkwi_record *const record = &wheel->tables.records[index];
    const tkwi_slots *const slots = &levels->slots;
    const uint32_t position = record->where;
    const uint32_t chunk = position / TKWI_CHUNK;
    const bool in_cell = chunk < slots->first_chunk;
    REQUIRE(chunk < slots->first_chunk + slots->touched_chunks);
    REQUIRE(in_cell
                ? ((slots->bits[position / TKWI_CELL] & ~TKWI_HAS_CHUNKS) >> position % TKWI_CELL &
                   1) != 0
                : (tkwi_slots_live_entries(slots, chunk) >> position % TKWI_CHUNK & 1) != 0);
    REQUIRE(slots->entries[position] == index);

    const uint32_t slot = in_cell ? position / TKWI_CELL : slots->chunks[chunk].slot;
    const tkw_ticks due = tkwi_due_of(record, levels->now);
    REQUIRE(due == tkwi_reachable(wheel, due));
    if (slot >= TKWI_FIRST_NEAR_SLOT) {
        const uint32_t ticks_ahead = (slot - tkwi_near_slot(levels->now, 0)) % TKWI_NEAR_TICKS;
        const tkw_ticks comes_up = levels->now + ticks_ahead;
        REQUIRE(comes_up <= due && comes_up == tkwi_reachable(wheel, comes_up));
        REQUIRE(tkwi_within_two_spans(levels->now, comes_up, TKWI_NEAR_BITS));
        REQUIRE(slot == tkwi_near_slot(comes_up, tkwi_group_of(word)));
        return NULL;
    }
    const uint32_t level = slot / TKWI_FAR_SLOTS;
    const uint32_t shift = tkwi_far_shift(level);
    const uint32_t spans_ahead = (slot - tkwi_far_slot(level, levels->now)) % TKWI_FAR_SLOTS;
    REQUIRE(spans_ahead >= 1);
    REQUIRE(((levels->now >> shift) + spans_ahead) << shift <= due);
    return NULL;
}

static const char *check_applied(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    const tkwi_record *const record = &wheel->tables.records[index];
    REQUIRE(record->fn != NULL);
    REQUIRE(tkwi_place_of(record) < wheel->next_place);
    REQUIRE(tkwi_group_of(word) < wheel->levels.groups);
    REQUIRE((word & TKWI_COUNTED) == 0 || wheel->tables.sides[index].calls_left != 0);
    const bool in_quick_call = atomic_load(&wheel->quick_call) == tkwi_quick_call_of(index, word);
    REQUIRE((tkwi_phase_of(word) == TKWI_RUNNING) + in_quick_call == (index == wheel->running));
    if (index == wheel->running) {
        REQUIRE(record->where == TKWI_IN_PASS);
        return NULL;
    }
    REQUIRE(record->where <= TKWI_PAUSED);
    REQUIRE(record->where != TKWI_IN_PASS || (wheel->busy && wheel->tick_open));
    REQUIRE(record->where == TKWI_PAUSED ||
            (record->where == TKWI_HELD) == tkwi_scope_holds(wheel, index, word));
    return tkwi_is_filed(record) ? check_position(wheel, index, word) : NULL;
}

static const char *check_records(const tkwi_wheel *wheel, census *seen) {
    const uint32_t touched = tkwi_pool_touched(&wheel->timer_pool);
    for (uint32_t index = 1; index <= touched; index++) {
        const tkwi_record *const record = &wheel->tables.records[index];
        const uint64_t word = tkwi_load_word(record);
        const tkwi_phase phase = tkwi_phase_of(word);
        REQUIRE(phase <= TKWI_ENDED);
        seen->taken += phase != TKWI_FREE ? 1 : 0;
        if (phase == TKWI_ENDED) {
            REQUIRE(tkwi_cause_of(word) != TKW_END_NONE && (word & TKWI_NOTIFY) != 0);
            seen->ended++;
        } else if (phase == TKWI_ARMED || phase == TKWI_RUNNING) {
            const char *const fault = check_applied(wheel, index, word);
            if (fault != NULL) {
                return fault;
            }
            seen->applied++;
            seen->filed += tkwi_is_filed(record) ? 1 : 0;
            seen->scoped += (word & TKWI_SCOPED) != 0 ? 1 : 0;
        }
    }
    REQUIRE(seen->applied == wheel->levels.slots.timers);
    return NULL;
}

static const char *check_chunks(const tkwi_slots *slots, uint32_t slot, uint32_t *entries) {
    const uint32_t newest = tkwi_slots_newest_chunk(slots, slot);
    REQUIRE(slots->cursors[slot] != 0 && slots->lists[slot].count != 0);
    uint32_t chunk = slots->lists[slot].oldest;
    for (uint32_t left = slots->lists[slot].count; left-- > 0; chunk = slots->chunks[chunk].next) {
        REQUIRE(slots->chunks[chunk].slot == slot && tkwi_slots_live_entries(slots, chunk) != 0);
        REQUIRE((chunk == newest) == (left == 0));
        REQUIRE(left == 0 || slots->chunks[slots->chunks[chunk].next].previous == chunk);
        *entries += tkwi_bit_count(tkwi_slots_live_entries(slots, chunk));
    }
    return NULL;
}

/* It walks the slots as the wheel does, so a wrong hint shows as missing entries. */
static const char *check_slots(tkwi_levels *levels, const census *seen) {
    tkwi_slots *const slots = &levels->slots;
    const uint32_t end = tkwi_levels_slot_count(levels->groups);
    uint32_t entries = 0;
    uint32_t chunks = 0;
    uint32_t with_chunks = 0;
    for (uint32_t slot = tkwi_slots_find(slots, 0, end); slot != TKWI_NO_SLOT;
         slot = tkwi_slots_find(slots, slot + 1, end)) {
        entries += tkwi_bit_count(slots->bits[slot] & ~TKWI_HAS_CHUNKS);
        if ((slots->bits[slot] & TKWI_HAS_CHUNKS) == 0) {
            REQUIRE(slots->cursors[slot] == 0 && slots->lists[slot].count == 0);
            continue;
        }
        const char *const fault = check_chunks(slots, slot, &entries);
        if (fault != NULL) {
            return fault;
        }
        chunks += slots->lists[slot].count;
        with_chunks++;
    }
    for (uint32_t i = 0; i < slots->leaving_count; i++) {
        entries -= slots->leaving[i] < TKWI_IN_PASS ? 1 : 0;
    }
    REQUIRE(entries == seen->filed);
    REQUIRE(with_chunks == slots->slots_with_chunks);
    for (uint32_t chunk = slots->free_chunk; chunk != 0; chunk = slots->chunks[chunk].next) {
        REQUIRE(++chunks <= slots->touched_chunks);
    }
    REQUIRE(chunks == slots->touched_chunks);
    return NULL;
}

/* Every index is in use, free or retired. */
static const char *check_pool(const tkwi_pool *pool, uint32_t taken, uint32_t capacity_with_slack) {
    uint32_t accounted = taken + pool->stashed + (atomic_load(&pool->limit) - capacity_with_slack);
    for (uint32_t cell = (uint32_t)atomic_load(&pool->head); cell != pool->tail;) {
        REQUIRE(++accounted <= tkwi_pool_touched(pool));
        cell++;
        if (cell % TKWI_POOL_BLOCK == TKWI_POOL_BLOCK - 1) {
            cell = atomic_load(&pool->cells[cell]);
        }
    }
    REQUIRE(accounted == tkwi_pool_touched(pool) || atomic_load(&pool->limit) == pool->last_index);
    return NULL;
}

static const char *check_scopes(const tkwi_wheel *wheel, const census *seen) {
    const tkwi_tables *const tables = &wheel->tables;
    const uint32_t touched = tkwi_pool_touched(&wheel->scope_pool);
    uint32_t members = 0;
    uint32_t taken = 0;
    for (uint32_t scope = 1; scope <= touched; scope++) {
        if (tkwi_scope_state_of(tkwi_load_scope_word(&tables->scopes[scope])) == TKWI_SCOPE_FREE) {
            continue;
        }
        taken++;
        uint32_t previous = 0;
        for (uint32_t index = tables->scopes[scope].first; index != 0;
             index = tkwi_load_side(&tables->sides[index].next)) {
            REQUIRE(++members <= seen->scoped);
            REQUIRE(tkwi_load_side(&tables->sides[index].scope) == scope);
            REQUIRE(tables->sides[index].previous == previous);
            previous = index;
        }
    }
    REQUIRE(members == seen->scoped);
    return check_pool(&wheel->scope_pool, taken, wheel->last_scope - TKWI_SPARE_RECORDS);
}

static const char *check_notices(const tkwi_wheel *wheel, const census *seen) {
    const tkwi_record *const records = wheel->tables.records;
    uint32_t waiting = 0;
    for (uint32_t index = wheel->first_notice; index != 0; index = records[index].where) {
        REQUIRE(++waiting <= seen->ended);
        REQUIRE(tkwi_phase_of(tkwi_load_word(&records[index])) == TKWI_ENDED);
    }
    /* An intake in progress holds the rest. */
    REQUIRE(waiting == seen->ended || wheel->busy);
    return NULL;
}

const char *insides_check(tkw_wheel *handle) {
    tkwi_wheel *const wheel = handle->wheel;
    census seen = {0};
    REQUIRE(wheel->levels.now == tkwi_shared_now(wheel));
    REQUIRE(wheel->running != 0 || !wheel->in_call.any);
    REQUIRE(wheel->levels.slots.leaving_count == 0 || (wheel->running | wheel->plain_until) == 0);
    for (uint32_t purse = 0; purse < wheel->purse_count; purse++) {
        seen.taken += wheel->purses[purse].timers.count;
    }
    const char *fault = check_records(wheel, &seen);
    fault = fault != NULL ? fault : check_slots(&wheel->levels, &seen);
    fault = fault != NULL ? fault : check_scopes(wheel, &seen);
    fault = fault != NULL ? fault : check_notices(wheel, &seen);
    return fault != NULL
               ? fault
               : check_pool(&wheel->timer_pool, seen.taken, wheel->last_timer - TKWI_SPARE_RECORDS);
}

void insides_start_near_wraps(tkw_wheel *handle, uint32_t uses_left, uint32_t places_left) {
    tkwi_wheel *const wheel = handle->wheel;
    wheel->first_timer_word = 0 - uses_left * TKWI_NEXT_GENERATION;
    wheel->first_scope_word = 0 - uses_left * TKWI_SCOPE_NEXT_GENERATION;
    wheel->next_place = TKWI_PLACE_LIMIT - places_left;
}

void insides_skip_places(tkw_wheel *handle, uint64_t places) {
    handle->wheel->next_place += places;
}

bool insides_has_purse(const tkw_wheel *batch) {
    return tkwi_purse_of(batch) != NULL;
}

uint32_t insides_far_chunks(tkw_wheel *handle) {
    tkwi_slots *const slots = &handle->wheel->levels.slots;
    uint32_t chunks = 0;
    for (uint32_t slot = tkwi_slots_find(slots, 0, TKWI_FIRST_NEAR_SLOT); slot != TKWI_NO_SLOT;
         slot = tkwi_slots_find(slots, slot + 1, TKWI_FIRST_NEAR_SLOT)) {
        chunks += slots->lists[slot].count;
    }
    return chunks;
}

uint32_t insides_touched_chunks(tkw_wheel *handle) {
    return handle->wheel->levels.slots.touched_chunks;
}
