/* Lays a wheel and all its arrays out in one mapping, which is touched only as it is used. */
#include "core/wheel.h"
#include "platform/memory.h"

enum {
    PAGE = 4096
};

/* With no base it only measures. */
typedef struct {
    char *base;
    uint64_t used;
    bool prefault;
} arena;

typedef struct {
    uint64_t count;
    uint64_t spares; /* more that follow, and are not prefaulted */
    size_t size;
    bool huge;
} array;

static void *carve(arena *from, array shape) {
    const uint64_t bytes = (shape.count + shape.spares) * shape.size;
    const uint64_t offset = from->used;
    const uint64_t end = offset + (bytes + PAGE - 1) / PAGE * PAGE;
    /* The wheel itself starts the mapping. */
    const bool guarded = TKWI_GUARD_ARRAYS && offset != 0;
    from->used = end + (guarded ? PAGE : 0);
    if (from->base == NULL) {
        return NULL;
    }
    char *const start = from->base + (guarded ? end - bytes : offset);
    if (guarded) {
        tkwi_memory_guard(from->base + end, PAGE);
    }
    if (shape.huge && !from->prefault) {
        tkwi_memory_expect_random_access(start, (size_t)(shape.count * shape.size));
    }
    if (from->prefault) {
        tkwi_memory_commit(start, (size_t)(shape.count * shape.size));
    }
    return start;
}

static void *carve_plain(arena *from, uint64_t count, size_t size) {
    return carve(from, (array){.count = count, .size = size});
}

/* An array with an element for each index of a pool. */
static void *carve_indexed(arena *from, uint32_t capacity, size_t size) {
    return carve(from, (array){.count = (uint64_t)tkwi_pool_size(capacity) + 1,
                               .spares = TKWI_SPARE_RECORDS,
                               .size = size,
                               .huge = true});
}

static void carve_pool(arena *from, tkwi_pool *pool, uint32_t capacity, uint32_t spares) {
    tkwi_pool_init(pool, carve_plain(from, tkwi_pool_cells(capacity), sizeof(uint32_t)), capacity,
                   spares);
}

static void carve_dirty(arena *from, tkwi_dirty *dirty, uint32_t last_index) {
    _Atomic(uint64_t) *const words =
        carve_plain(from, tkwi_dirty_words(last_index), sizeof(uint64_t));
    if (words != NULL) {
        tkwi_dirty_init(dirty, words, last_index);
    }
}

static void carve_slots(arena *from, tkwi_levels *levels, uint32_t timers, uint32_t groups) {
    levels->groups = groups;
    const uint32_t count = tkwi_levels_slot_count(groups);
    tkwi_slots *const slots = &levels->slots;
    slots->first_chunk = count * TKWI_CELL / TKWI_CHUNK;
    const uint64_t chunks = slots->first_chunk + tkwi_slots_chunks_needed(timers, count);
    /* The search reads eight hints at once. */
    slots->hints = carve_plain(from, count / TKWI_SLOTS_PER_HINT + 8, sizeof(bool));
    slots->bits = carve_plain(from, chunks * TKWI_CHUNK / TKWI_CELL, sizeof(uint16_t));
    slots->cursors = carve_plain(from, count, sizeof(uint32_t));
    slots->lists = carve_plain(from, count, sizeof(tkwi_chunk_list));
    slots->chunks = carve_plain(from, chunks, sizeof(tkwi_chunk));
    slots->entries =
        carve(from, (array){.count = chunks * TKWI_CHUNK, .size = sizeof(uint32_t), .huge = true});
}

static void carve_timers(arena *from, tkwi_wheel *wheel, const tkw_config *config) {
    const uint32_t capacity = config->max_timers + wheel->purse_count * TKWI_POCKET;
    const uint32_t most = tkwi_pool_size(capacity);
    carve_pool(from, &wheel->timer_pool, capacity, TKWI_SPARE_RECORDS);
    wheel->last_timer = wheel->timer_pool.last_index;
    carve_dirty(from, &wheel->ended_timers, wheel->last_timer);
    wheel->tables.records = carve_indexed(from, capacity, sizeof(tkwi_record));
    wheel->tables.sides = carve_indexed(from, capacity, sizeof(tkwi_side));
    wheel->long_periods = carve_indexed(from, capacity, sizeof(uint32_t));
    if (config->clock != NULL) {
        wheel->set_at = carve_indexed(from, capacity, sizeof(tkw_ticks));
    }
    wheel->items = carve_plain(from, most, sizeof(uint64_t));
    wheel->visit_items = carve_plain(from, most, sizeof(uint64_t));
    wheel->scratch = carve_plain(from, (uint64_t)most + TKWI_CHUNK, sizeof(uint64_t));
    wheel->upcoming = carve_plain(from, TKWI_MOST_UPCOMING + 3 * TKWI_CHUNK, sizeof(uint32_t));
    carve_slots(from, &wheel->levels, most, config->groups);
    wheel->levels.slots.records = wheel->tables.records;
}

static void carve_arrays(arena *from, tkwi_wheel *wheel, const tkw_config *config) {
    wheel->purse_count = tkwi_purses_for(config->max_timers);
    const uint32_t command_purses = tkwi_purses_for(config->max_commands);
    wheel->command_purses =
        command_purses < wheel->purse_count ? command_purses : wheel->purse_count;
    wheel->purses = carve_plain(from, wheel->purse_count, sizeof(tkwi_purse));
    carve_timers(from, wheel, config);
    carve_pool(from, &wheel->scope_pool, config->max_scopes, TKWI_SPARE_RECORDS);
    wheel->last_scope = wheel->scope_pool.last_index;
    carve_dirty(from, &wheel->closed_scopes, wheel->last_scope);
    wheel->tables.scopes = carve_indexed(from, config->max_scopes, sizeof(tkwi_scope));
    carve_pool(from, &wheel->command_pool,
               config->max_commands + wheel->command_purses * TKWI_POCKET, 0);
    wheel->commands =
        carve_plain(from, (uint64_t)wheel->command_pool.last_index + 1, sizeof(tkwi_command));
}

tkwi_wheel *tkwi_storage_reserve(const tkw_config *config) {
    tkwi_wheel rehearsal = {0};
    arena measure = {0};
    (void)carve_plain(&measure, 1, sizeof(tkwi_wheel));
    carve_arrays(&measure, &rehearsal, config);
    const size_t bytes = (size_t)measure.used;
    if (bytes != measure.used) {
        return NULL;
    }
    arena memory = {.base = tkwi_memory_map(bytes, config->prefault), .prefault = config->prefault};
    if (memory.base == NULL) {
        return NULL;
    }
    if (config->prefault) {
        tkwi_memory_expect_full_use(memory.base, bytes);
    }
    tkwi_wheel *const wheel = carve_plain(&memory, 1, sizeof(tkwi_wheel));
    carve_arrays(&memory, wheel, config);
    wheel->bytes = bytes;
    return wheel;
}

void tkwi_storage_release(tkwi_wheel *wheel) {
    tkwi_memory_release(wheel, wheel->bytes);
}
