#include "support/insides.h"

#include "kernel/family.h"
#include "kernel/inbox.h"
#include "kernel/members.h"
#include "kernel/paced.h"
#include "kernel/parallel.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return #condition;                                                                     \
        }                                                                                          \
    } while (0)

#define CHECK(call)                                                                                \
    do {                                                                                           \
        const char *const fault = (call);                                                          \
        if (fault != NULL) {                                                                       \
            return fault;                                                                          \
        }                                                                                          \
    } while (0)

enum {
    TEST_SPARES = 65536
};

typedef struct {
    uint32_t applied;
    uint32_t filed;
    uint32_t members;
    uint32_t ended;
    uint32_t taken;
} census;

static uint32_t slot_count(const tkwi_schedule *schedule) {
    return schedule->first_far_slot + schedule->far_levels * TKWI_FAR_SLOTS;
}

static const char *check_position(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_schedule *const schedule = &kernel->schedule;
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const tkwi_buckets *const slots = &schedule->slots;
    const uint32_t chunk = record->where >> slots->chunk_bits;
    REQUIRE(chunk >= 1 && chunk <= slots->touched_chunks);
    REQUIRE((tkwi_buckets_live_entries(slots, chunk) >> (record->where & slots->chunk_mask) & 1) !=
            0);
    REQUIRE(slots->entries[record->where] == index);

    const tkw_ticks now = schedule->now;
    const uint32_t slot = slots->chunks[chunk].bucket;
    const tkw_ticks due = tkwi_due_of(record, now);
    REQUIRE(due >= kernel->first_open);
    if (slot < schedule->first_far_slot) {
        const uint32_t ahead = (slot - tkwi_near_slot(schedule, now, 0)) % schedule->first_far_slot;
        const tkw_ticks comes_up = now + (ahead >> schedule->group_bits);
        REQUIRE(comes_up <= due && comes_up >= kernel->first_open && comes_up < schedule->near_end);
        REQUIRE(slot == tkwi_near_slot(schedule, comes_up, tkwi_group_of(word)));
        return NULL;
    }
    const uint32_t far = slot - schedule->first_far_slot;
    const uint32_t shift = schedule->near_bits + far / TKWI_FAR_SLOTS * TKWI_FAR_BITS;
    const uint64_t spans_ahead = (far - (now >> shift)) % TKWI_FAR_SLOTS;
    REQUIRE(spans_ahead >= 1);
    REQUIRE(((now >> shift) + spans_ahead) << shift <= due);
    return NULL;
}

/* A running timer outlives its scope. */
static bool is_member(const tkwi_tables *tables, uint32_t index, uint64_t word) {
    if ((word & TKWI_SCOPED) == 0) {
        return false;
    }
    const uint64_t key = tkwi_scope_key_of(tables, index);
    const uint64_t scope_word = tkwi_scope_word(tables, key);
    return tkwi_scope_word_is(tables, scope_word, key, TKWI_SCOPE_OPEN) ||
           tkwi_scope_word_is(tables, scope_word, key, TKWI_SCOPE_CLOSED);
}

/* For a timer that is not in its call. */
static const char *check_pace(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    if ((word & TKWI_SCOPED) == 0 || tkwi_cause_of(word) != TKW_END_NONE) {
        REQUIRE((word & (TKWI_SCOPED | TKWI_PACED)) != TKWI_PACED);
        return NULL;
    }
    const tkwi_pace pace =
        tkwi_scope_pace(tables, tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index)));
    const uint64_t overshoot = tkwi_overshoot_of(kernel, index, word);
    REQUIRE(((word & TKWI_PACED) != 0) == (pace.speed != pace.unit || overshoot != 0));
    REQUIRE((overshoot & TKWI_HAS_LAPS) == 0 || (word & TKWI_WATCHED) != 0);
    return NULL;
}

static const char *check_applied(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_record *const record = tkwi_record_at(tables, index);
    REQUIRE(record->fn != NULL);
    REQUIRE(tkwi_place_of(record) < kernel->next_place);
    REQUIRE(tkwi_group_of(word) < kernel->groups);
    REQUIRE((record->timing & TKWI_MORE_CALLS) == 0 ||
            ((record->timing & TKWI_COUNT_MASK) != 0 && tables->extras[index].more_calls != 0));
    const bool in_gate =
        (atomic_load(&kernel->claims.gate) & ~TKWI_GATE_DISTURBED) ==
        (tkwi_timer_key(tables, word, index) << TKWI_GATE_SHIFT | TKWI_GATE_CALLING);
    const bool in_call =
        kernel->settling ? tkwi_is_in_call(kernel, index, word) : index == kernel->running;
    REQUIRE((tkwi_phase_of(word) == TKWI_RUNNING) + in_gate == in_call);
    if (in_call) {
        REQUIRE(record->where == TKWI_IN_PASS);
        REQUIRE(!is_member(tables, index, word) ||
                tkwi_changes_of(kernel, index)->held == tkwi_scope_holds(tables, index, word));
        return NULL;
    }
    REQUIRE((word & TKWI_SCOPED) == 0 || is_member(tables, index, word));
    REQUIRE(record->where <= TKWI_PAUSED);
    REQUIRE(record->where != TKWI_IN_PASS ||
            ((kernel->busy || tkwi_is_stopped(kernel)) && tkwi_tick_is_open(kernel)));
    CHECK(check_pace(kernel, index, word));
    REQUIRE(record->where == TKWI_PAUSED ||
            (record->where == TKWI_HELD) == tkwi_scope_holds(tables, index, word));
    return tkwi_is_filed(record) ? check_position(kernel, index, word) : NULL;
}

static const char *check_records(const tkwi_kernel *kernel, census *seen) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t touched = tkwi_table_touched(&tables->timers);
    for (uint32_t index = 1; index <= touched; index++) {
        const tkwi_record *const record = tkwi_record_at(tables, index);
        const uint64_t word = tkwi_word_load(&record->word);
        const tkwi_phase phase = tkwi_phase_of(word);
        REQUIRE(phase <= TKWI_ENDED);
        seen->taken += phase != TKWI_FREE ? 1 : 0;
        if (phase == TKWI_ENDED) {
            REQUIRE(tkwi_cause_of(word) != TKW_END_NONE && (word & TKWI_NOTIFY) != 0);
            seen->ended++;
        } else if (tkwi_is_applied(word)) {
            CHECK(check_applied(kernel, index, word));
            seen->applied++;
            seen->filed += tkwi_is_filed(record) ? 1 : 0;
            seen->members += is_member(tables, index, word) ? 1 : 0;
        }
    }
    REQUIRE(seen->applied == kernel->pending);
    return NULL;
}

static const char *check_ring(const tkwi_buckets *slots, uint32_t slot, uint32_t *entries) {
    REQUIRE(tkwi_buckets_occupied(slots, slot));
    const uint32_t newest = tkwi_buckets_newest(slots, slot);
    uint32_t chunk = newest;
    for (uint32_t left = tkwi_buckets_chunks_in(slots, slot); left-- > 0;) {
        REQUIRE(slots->chunks[slots->chunks[chunk].next].previous == chunk);
        chunk = slots->chunks[chunk].next;
        REQUIRE(slots->chunks[chunk].bucket == slot &&
                tkwi_buckets_live_entries(slots, chunk) != 0);
        REQUIRE((chunk == newest) == (left == 0));
        *entries += tkwi_bit_count(tkwi_buckets_live_entries(slots, chunk));
    }
    return NULL;
}

/* It walks the slots as the wheel does, so a wrong bit shows as missing entries. */
static const char *check_slots(const tkwi_schedule *schedule, const census *seen) {
    const tkwi_buckets *const slots = &schedule->slots;
    const uint32_t end = slot_count(schedule);
    uint32_t entries = 0;
    uint32_t chunks = 0;
    uint32_t in_use = 0;
    for (uint32_t slot = tkwi_buckets_find(slots, 0, end); slot != TKWI_NO_BUCKET;
         slot = tkwi_buckets_find(slots, slot + 1, end)) {
        CHECK(check_ring(slots, slot, &entries));
        chunks += tkwi_buckets_chunks_in(slots, slot);
        in_use++;
    }
    REQUIRE(entries == seen->filed);
    REQUIRE(in_use == slots->buckets_in_use);
    for (uint32_t chunk = slots->free_chunk; chunk != 0; chunk = slots->chunks[chunk].next) {
        REQUIRE(++chunks <= slots->touched_chunks);
    }
    REQUIRE(chunks == slots->touched_chunks);
    return NULL;
}

static uint32_t cached(const tkwi_index_cache *cache) {
    return (uint32_t)(cache->top - cache->bottom);
}

/* Every index is in use, free or retired. A spare replaces a retired one, while any is left. */
static const char *check_pool(const tkwi_pool *pool, const tkwi_index_cache *owners,
                              uint32_t taken) {
    const tkwi_table *const table = pool->table;
    const uint32_t touched = tkwi_table_touched(table);
    const uint32_t limit = atomic_load(&table->limit);
    const uint32_t retired =
        touched - taken - cached(owners) - (uint32_t)atomic_load(&pool->height);
    if (limit < table->last_index) {
        REQUIRE(retired == limit - table->capacity);
        return NULL;
    }
    uint32_t in_last_generation = 0;
    for (uint32_t index = 1; index <= touched; index++) {
        in_last_generation += atomic_load(tkwi_table_word(table, index)) == table->generation_mask;
    }
    REQUIRE(retired >= limit - table->capacity && retired <= in_last_generation);
    return NULL;
}

static const char *check_members(const tkwi_kernel *kernel, uint32_t scope_index,
                                 uint32_t *members_left) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_scope *const scope = tkwi_scope_at(tables, scope_index);
    REQUIRE(tkwi_cells_in_use(scope) <= kernel->scope_cells);
    tkwi_member_walk walk = tkwi_walk_members(kernel, scope);
    uint32_t previous = 0;
    for (uint32_t listed = walk.listed, index; (index = tkwi_next_member(kernel, &walk)) != 0;
         listed = walk.listed) {
        REQUIRE((*members_left)-- != 0);
        REQUIRE(tkwi_scope_key_of(tables, index) ==
                tkwi_table_key_at(&tables->scopes, scope_index));
        REQUIRE(((tkwi_record_at(tables, index)->timing & TKWI_LISTED) != 0) == (index == listed));
        if (index == listed) {
            REQUIRE(kernel->member_links[index].previous == previous);
            previous = index;
        }
    }
    return NULL;
}

/* A linked scope's pace and hold follow from its parent's, and its children know it. */
static const char *check_family(const tkwi_kernel *kernel, const tkwi_family *family,
                                uint32_t *children) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const tkwi_family *const parent = tkwi_parent_family(tables, family);
    const tkw_rate lowest = tkwi_lowest_terms(family->rate);
    REQUIRE(tkwi_check_rate(family->rate) == TKW_OK);
    REQUIRE(lowest.denominator == family->rate.denominator);
    REQUIRE(family->is_child == (parent != NULL));
    const tkwi_pace pace =
        tkwi_pace_times(parent != NULL ? tkwi_family_pace(parent) : TKWI_FULL_PACE, family->rate);
    REQUIRE(tkwi_paces_match(pace, tkwi_family_pace(family)));
    REQUIRE(pace.speed <= pace.unit || (pace.speed - 1) / pace.unit < kernel->most_rate);
    REQUIRE(family->held ==
            (family->pauses != 0 || pace.speed == 0 || (parent != NULL && parent->held)));
    for (uint32_t child = family->children.first; child != 0;
         child = tkwi_family_at(tables, child)->siblings.next) {
        REQUIRE(++*children <= tkwi_table_touched(&tables->families));
        REQUIRE(tkwi_parent_family(tables, tkwi_family_at(tables, child)) == family);
    }
    return NULL;
}

/* Every row in use is one scope's, or waits with a first child for its parent. */
static const char *check_families(const tkwi_kernel *kernel) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    uint32_t rows = 0;
    uint32_t listed = 0;
    uint32_t children = 0;
    for (uint32_t index = tkwi_table_touched(&tables->scopes); index != 0; index--) {
        const tkwi_scope *const scope = tkwi_scope_at(tables, index);
        const uint64_t word = tkwi_word_load(&scope->word);
        const tkwi_family *const family = tkwi_family_of(tables, scope);
        if (family == NULL) {
            REQUIRE((word & (TKWI_HAS_PARENT | TKWI_UNLINKED)) == 0);
            continue;
        }
        REQUIRE(family->scope == index);
        REQUIRE((tkwi_word_load(&family->parent) != 0) == ((word & TKWI_HAS_PARENT) != 0));
        rows++;
        if ((word & TKWI_UNLINKED) != 0) {
            rows += family->children.first != 0 ? 1 : 0;
        } else if (tkwi_scope_state_of(word) >= TKWI_SCOPE_EMPTIED) {
            REQUIRE(!family->is_child && family->children.first == 0);
        } else {
            CHECK(check_family(kernel, family, &listed));
            children += family->is_child ? 1 : 0;
        }
    }
    REQUIRE(listed == children);
    for (uint32_t index = tkwi_table_touched(&tables->families); index != 0; index--) {
        const uint64_t word = tkwi_word_load(&tkwi_family_at(tables, index)->word);
        rows -= tkwi_table_low_bits(&tables->families, word) != 0 ? 1 : 0;
    }
    REQUIRE(rows == 0);
    return NULL;
}

static const char *check_scopes(const tkwi_kernel *kernel, const census *seen) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t touched = tkwi_table_touched(&tables->scopes);
    uint32_t members_left = seen->members;
    uint32_t taken = 0;
    uint32_t closed = 0;
    for (uint32_t index = 1; index <= touched; index++) {
        const tkwi_scope_state state =
            tkwi_scope_state_of(tkwi_word_load(&tkwi_scope_at(tables, index)->word));
        taken += state != TKWI_SCOPE_FREE ? 1 : 0;
        closed += state == TKWI_SCOPE_CLOSED ? 1 : 0;
        if (state == TKWI_SCOPE_OPEN || state == TKWI_SCOPE_CLOSED) {
            CHECK(check_members(kernel, index, &members_left));
        }
    }
    REQUIRE(members_left == 0);
    REQUIRE(closed == atomic_load(&kernel->claims.tables.closes_pending));
    return check_pool(&kernel->scope_pool, &kernel->free_scopes, taken);
}

static const char *check_notices(const tkwi_kernel *kernel, const census *seen) {
    uint32_t waiting = 0;
    for (uint32_t index = kernel->first_notice; index != 0;
         index = tkwi_timer_at(kernel, index)->where) {
        REQUIRE(++waiting <= seen->ended);
        REQUIRE(tkwi_phase_of(tkwi_word_load(&tkwi_timer_at(kernel, index)->word)) == TKWI_ENDED);
    }
    /* An intake in progress holds the rest. */
    REQUIRE(waiting == seen->ended || kernel->busy);
    REQUIRE(kernel->has_endings || (kernel->first_notice | kernel->first_emptied) == 0);
    return NULL;
}

const char *insides_check(tkw_wheel *wheel) {
    const tkwi_kernel *const kernel = wheel->kernel;
    census seen = {0};
    REQUIRE(kernel->schedule.now == tkwi_shared_now(kernel));
    REQUIRE(kernel->running != 0 || !kernel->in_call.any);
    for (uint32_t cache = 0; cache < kernel->batch_cache_count; cache++) {
        seen.taken += cached(&kernel->batch_caches[cache].timers);
    }
    CHECK(check_records(kernel, &seen));
    CHECK(check_slots(&kernel->schedule, &seen));
    CHECK(check_scopes(kernel, &seen));
    CHECK(check_families(kernel));
    CHECK(check_notices(kernel, &seen));
    return check_pool(&kernel->timer_pool, &kernel->free_timers, seen.taken);
}

static void leave_uses(tkwi_table *table, uint32_t uses) {
    table->first_word = table->generation_mask - (uses - 1) * TKWI_GENERATION_STEP;
}

tkw_wheel *insides_create_near_wraps(const tkw_config *config, uint32_t uses_left,
                                     uint32_t places_left) {
    tkwi_kernel_shape shape;
    const bool valid = tkwi_kernel_shape_for(config, &shape);
    shape.spares = TEST_SPARES;
    tkwi_kernel *const kernel = valid ? tkwi_kernel_create(&shape) : NULL;
    if (kernel == NULL) {
        return NULL;
    }
    leave_uses(&kernel->claims.tables.timers, uses_left);
    leave_uses(&kernel->claims.tables.scopes, uses_left);
    kernel->next_place = TKWI_PLACE_LIMIT - places_left;
    return &kernel->handle;
}

static double lifetime_of(const tkwi_table *table) {
    const uint32_t spares = table->last_index - atomic_load(&table->limit);
    return spares * (0x1p64 / (double)(~table->generation_mask + 1));
}

double insides_uses_before_shrinking(tkw_wheel *wheel) {
    const double timers = lifetime_of(&wheel->kernel->claims.tables.timers);
    const double scopes = lifetime_of(&wheel->kernel->claims.tables.scopes);
    return timers < scopes ? timers : scopes;
}

void insides_skip_places(tkw_wheel *wheel, uint64_t places) {
    wheel->kernel->next_place += places;
}

bool insides_has_cache(tkw_wheel *batch) {
    return tkwi_batch_of(batch)->cache != NULL;
}

uint32_t insides_far_positions(tkw_wheel *wheel) {
    const tkwi_schedule *const schedule = &wheel->kernel->schedule;
    uint32_t chunks = 0;
    for (uint32_t slot = schedule->first_far_slot; slot < slot_count(schedule); slot++) {
        chunks += tkwi_buckets_chunks_in(&schedule->slots, slot);
    }
    return chunks << schedule->slots.chunk_bits;
}

uint32_t insides_touched_positions(tkw_wheel *wheel) {
    const tkwi_buckets *const slots = &wheel->kernel->schedule.slots;
    return slots->touched_chunks << slots->chunk_bits;
}
