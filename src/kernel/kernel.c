/* Every size in a kernel, and where its arrays lie. */
#include "kernel/kernel.h"

#include "base/reserved.h"
#include "platform/system.h"

enum {
    DEFAULT_TIMERS = TKWI_DEFAULT_CAPACITY(1 << 20),
    FEWEST_DEFAULT_COMMANDS = 1024,
    DEFAULT_PASSES = 8,
    LIFETIME_BITS = 51, /* a table serves 2^51 takes before its capacity shrinks */
    MOST_COMMANDS_THAT_WAKE = 1024
};

/* The owner's cache, the room for unreaped cancels and the batches' caches add up to the
 * slack of 1,024 that a capacity may have. The memory-model checker sets smaller ones. */
#ifndef TKWI_BATCH_CACHE
#define TKWI_SMALLEST_CACHE 4
#define TKWI_BATCH_CACHE 32
#define TKWI_TIMERS_PER_BATCH_CACHE 256
#define TKWI_CALLS_PER_ARRAY 64
#endif
#define LARGEST_CACHE 256
#define MOST_BATCH_CACHES 15

bool tkwi_kernel_shape_for(const tkw_config *config, tkwi_kernel_shape *shape) {
    tkw_config chosen = config != NULL ? *config : (tkw_config){0};
    chosen.max_timers = tkwi_or_default(chosen.max_timers, DEFAULT_TIMERS);
    chosen.max_scopes = tkwi_or_default(chosen.max_scopes, chosen.max_timers);
    chosen.max_commands = tkwi_or_default(
        chosen.max_commands, (uint32_t)tkwi_max(chosen.max_timers, FEWEST_DEFAULT_COMMANDS));
    chosen.max_linked_scopes = tkwi_or_default(chosen.max_linked_scopes, chosen.max_scopes);
    chosen.groups = tkwi_or_default(chosen.groups, 1);
    chosen.max_passes = tkwi_or_default(chosen.max_passes, DEFAULT_PASSES);
    *shape = (tkwi_kernel_shape){.config = chosen};
    return TKWI_RESERVED_IS_ZERO(&chosen) && chosen.max_timers <= TKW_MAX_CAPACITY &&
           chosen.max_scopes <= TKW_MAX_CAPACITY && chosen.max_linked_scopes <= TKW_MAX_CAPACITY &&
           chosen.reserved_half == 0 && chosen.max_commands <= TKW_MAX_CAPACITY &&
           chosen.groups <= TKW_MAX_GROUPS && chosen.start <= TKW_MAX_TICK;
}

static uint32_t cache_size(const tkwi_kernel_shape *shape, uint32_t capacity) {
    if (shape->compact && !shape->exact) {
        return tkwi_clamp(capacity / 32, 2, LARGEST_CACHE);
    }
    return shape->exact ? 1 : tkwi_clamp(capacity / 16, TKWI_SMALLEST_CACHE, LARGEST_CACHE);
}

/* The shorter the generations, the more spares the same lifetime takes. So a small table has short
 * indices, and `extra_bits` says how large a share of spares it may have. */
static tkwi_table_shape generations_for(const tkwi_kernel_shape *shape, uint32_t rows,
                                        uint32_t extra_bits, uint32_t fewest_bits) {
    const uint32_t bits =
        tkwi_clamp(tkwi_max(tkwi_highest_bit(rows) + extra_bits, tkwi_log2(shape->spares) + 1),
                   fewest_bits, TKWI_MOST_INDEX_BITS);
    return (tkwi_table_shape){
        .rows = rows,
        .spares = tkwi_or_default(shape->spares, UINT32_C(1) << (bits + LIFETIME_BITS - 64)),
        .state_bits = bits};
}

static void lay_out_batch_caches(tkwi_kernel *kernel, tkwi_arena *arena) {
    const uint32_t count = kernel->batch_cache_count;
    /* A refill half fills a cache, and nothing else adds to these. */
    const uint32_t room = (TKWI_LOOKAHEAD + 2 * TKWI_BATCH_CACHE + 15) / 16 * 16;
    kernel->batch_caches = tkwi_arena_take(arena, count, sizeof(tkwi_batch_cache));
    uint32_t *const indices = tkwi_arena_take(arena, (uint64_t)count * room, sizeof(uint32_t));
    for (uint32_t i = 0; indices != NULL && i < count; i++) {
        tkwi_index_cache_init(&kernel->batch_caches[i].timers, indices + (size_t)i * room,
                              2 * TKWI_BATCH_CACHE);
    }
}

static uint32_t lay_out_timers(tkwi_kernel *kernel, tkwi_arena *arena,
                               const tkwi_kernel_shape *shape) {
    const tkw_config *const config = &shape->config;
    tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t cache = cache_size(shape, config->max_timers);
    /* Other threads' cancels hold their room while the owner sleeps. There is this much room for
     * them above the capacity, and the owner is woken when half of it is used. A wheel that cannot
     * sleep has it too, so that it takes the save of one that can. */
    const uint32_t cancelled =
        !shape->compact && !shape->exact
            ? tkwi_clamp(config->max_timers / 8, 2 * TKWI_SMALLEST_CACHE, LARGEST_CACHE)
            : 0;
    kernel->cancels_that_wake = cancelled / 2;
    kernel->batch_cache_count =
        shape->exact
            ? 0
            : tkwi_clamp(config->max_timers / TKWI_TIMERS_PER_BATCH_CACHE, 0, MOST_BATCH_CACHES);
    kernel->most_cancelled =
        config->max_timers > TKWI_FITS_IN_CACHE && !shape->exact ? TKWI_MOST_CANCELLED : 1;
    const uint32_t rows = config->max_timers + cache - 1 + cancelled + kernel->most_cancelled - 1 +
                          kernel->batch_cache_count * TKWI_BATCH_CACHE;
    tkwi_table_shape table =
        generations_for(shape, rows, shape->compact ? 4 : 10, TKWI_PERIOD_SHIFT + 1);
    table.row_size = sizeof(tkwi_record);
    if (shape->compact && rows < TKWI_TINY_SCHEDULE) {
        table.spares /= 2; /* they would be a fifth of its rows */
    }
    lay_out_batch_caches(kernel, arena);
    tkwi_table_init(&tables->timers, arena, table);
    tables->long_period = ~tables->timers.generation_mask >> TKWI_PERIOD_SHIFT << TKWI_PERIOD_SHIFT;
    tables->scope_keys = tkwi_table_add_column(&tables->timers, arena, sizeof(uint64_t));
    tables->extras = tkwi_table_add_column(&tables->timers, arena, sizeof(tkwi_extras));
    kernel->member_links = tkwi_table_add_column(&tables->timers, arena, sizeof(tkwi_member_links));
    if (shape->policy == NULL && config->max_linked_scopes != 0) {
        kernel->overshoots =
            tkwi_arena_take(arena, (uint64_t)tables->timers.last_index + 1, sizeof(uint64_t));
    }
    tkwi_pool_init(&kernel->timer_pool, &kernel->free_timers, arena, &tables->timers, cache);
    return rows;
}

static void lay_out_scopes(tkwi_kernel *kernel, tkwi_arena *arena, const tkwi_kernel_shape *shape) {
    tkwi_table *const scopes = &kernel->claims.tables.scopes;
    const uint32_t cache = cache_size(shape, shape->config.max_scopes);
    tkwi_table_shape table = generations_for(shape, shape->config.max_scopes + cache - 1,
                                             shape->compact ? 3 : 6, 64 - LIFETIME_BITS);
    table.row_size = shape->compact ? TKWI_CACHE_LINE / 2 : TKWI_CACHE_LINE;
    kernel->scope_cells =
        (uint32_t)((table.row_size - sizeof(tkwi_scope)) / sizeof(tkwi_scope_cell));
    tkwi_table_init(scopes, arena, table);
    tkwi_pool_init(&kernel->scope_pool, &kernel->free_scopes, arena, scopes, cache);
    /* Families have no handles, so their generations only guard the free list. */
    const bool huge_pages = arena->huge_pages;
    const uint32_t families = shape->config.max_linked_scopes;
    arena->huge_pages = false;
    tkwi_table_init(&kernel->claims.tables.families, arena,
                    (tkwi_table_shape){.rows = families,
                                       .row_size = sizeof(tkwi_family),
                                       .state_bits = tkwi_log2((uint64_t)families + 2),
                                       .linked = true});
    arena->huge_pages = huge_pages;
}

/* For rows that have no handles, and are used in order. */
static void lay_out_pool(tkwi_table *table, tkwi_pool *pool, tkwi_index_cache *owners,
                         tkwi_arena *arena, tkwi_table_shape shape, uint32_t cache) {
    const bool huge_pages = arena->huge_pages;
    arena->huge_pages = false;
    shape.state_bits = TKWI_MOST_INDEX_BITS;
    tkwi_table_init(table, arena, shape);
    tkwi_pool_init(pool, owners, arena, table, cache);
    arena->huge_pages = huge_pages;
}

static void lay_out_inbox(tkwi_kernel *kernel, tkwi_arena *arena, const tkwi_kernel_shape *shape) {
    const uint32_t commands = shape->config.max_commands;
    const uint32_t caches = kernel->batch_cache_count;
    kernel->credits_per_cache = tkwi_clamp(commands / 8 / tkwi_max(caches, 1), 1, TKWI_BATCH_CACHE);
    kernel->most_credits = commands + caches * (kernel->credits_per_cache - 1);
    kernel->commands_that_wake = tkwi_clamp(commands / 2, 1, MOST_COMMANDS_THAT_WAKE);
    const uint32_t cache = cache_size(shape, commands);
    lay_out_pool(&kernel->messages, &kernel->message_pool, &kernel->free_messages, arena,
                 (tkwi_table_shape){.rows = kernel->most_credits + cache - 1,
                                    .row_size = sizeof(tkwi_message)},
                 cache);
    /* Arrays are only faster than nodes, so a small wheel has none and a large one a share. */
    const uint32_t calls = (shape->config.max_timers + commands) / (shape->compact ? 64 : 1);
    const uint32_t arrays = (uint32_t)tkwi_excess(calls / TKWI_CALLS_PER_ARRAY, 4);
    if (arrays != 0) {
        lay_out_pool(&kernel->arrays, &kernel->array_pool, &kernel->free_arrays, arena,
                     (tkwi_table_shape){.rows = arrays, .row_size = sizeof(tkwi_command_array)},
                     tkwi_clamp(arrays / 8, 1, 16));
    }
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t last_mark = tables->timers.last_index + tables->scopes.last_index;
    _Atomic(uint64_t) *const words =
        tkwi_arena_take(arena, tkwi_marks_words(last_mark), sizeof(uint64_t));
    if (words != NULL) {
        tkwi_marks_init(&kernel->ends, words, last_mark);
    }
}

static void lay_out_passes(tkwi_kernel *kernel, tkwi_arena *arena, const tkwi_kernel_shape *shape,
                           uint32_t timers) {
    const uint32_t look_ahead = timers > TKWI_FITS_IN_CACHE ? TKWI_LARGEST_CHUNK : 0;
    if (!shape->compact) {
        kernel->items = tkwi_arena_take(arena, (uint64_t)timers + look_ahead, sizeof(uint64_t));
        kernel->scratch =
            tkwi_arena_take(arena, (uint64_t)timers + TKWI_LARGEST_CHUNK, sizeof(uint64_t));
    }
    if (shape->policy != NULL) {
        return;
    }
    kernel->visit_items = tkwi_arena_take(arena, timers, sizeof(uint64_t));
    if (shape->compact && kernel->visit_items != NULL) {
        kernel->notice_items_end = kernel->visit_items + timers;
    }
    if (timers >= 4 * TKWI_MOST_CLAIMED) {
        kernel->claims.lists = tkwi_arena_take(arena, 2, TKWI_CLAIMED_LIST_SIZE * sizeof(uint32_t));
    }
    if (timers > TKWI_FITS_IN_CACHE) {
        kernel->scope_weight = 3; /* its own line, and one of the entity that it stands for */
        kernel->upcoming =
            tkwi_arena_take(arena, TKWI_MOST_UPCOMING + 4 * TKWI_LARGEST_CHUNK, sizeof(uint32_t));
    }
    tkwi_schedule_init(&kernel->schedule, arena,
                       (tkwi_schedule_shape){.records = (void *)kernel->claims.tables.timers.rows,
                                             .population = &kernel->pending,
                                             .most = timers,
                                             .groups = shape->config.groups,
                                             .start = shape->config.start,
                                             .compact = shape->compact});
}

tkwi_kernel *tkwi_kernel_lay_out_or(tkwi_arena *arena, const tkwi_kernel_shape *shape,
                                    tkwi_kernel *stand_in) {
    const tkw_config *const config = &shape->config;
    tkwi_kernel *const placed = tkwi_arena_take(arena, 1, sizeof(tkwi_kernel));
    tkwi_kernel *const kernel = placed != NULL ? placed : stand_in;
    const uint32_t timers = lay_out_timers(kernel, arena, shape);
    lay_out_scopes(kernel, arena, shape);
    lay_out_inbox(kernel, arena, shape);
    lay_out_passes(kernel, arena, shape, timers);
    kernel->handle.kernel = placed;
    kernel->clock = config->clock;
    kernel->wake = config->wake;
    kernel->hooked_or_dying = config->clock != NULL || config->wake != NULL;
    kernel->policy = shape->policy;
    kernel->user = config->user;
    kernel->hook_arg = config->hook_arg;
    kernel->groups = config->groups;
    kernel->max_passes = config->max_passes;
    kernel->first_open = config->start + 1;
    atomic_init(&kernel->shared_now, config->start);
    atomic_init(&kernel->handle.owner, tkwi_thread_id());
    return kernel;
}

tkwi_kernel *tkwi_kernel_lay_out(tkwi_arena *arena, const tkwi_kernel_shape *shape) {
    tkwi_kernel stand_in = {0};
    return tkwi_kernel_lay_out_or(arena, shape, &stand_in)->handle.kernel;
}

static void lay_out(tkwi_arena *arena, const void *shape) {
    (void)tkwi_kernel_lay_out(arena, shape);
}

size_t tkwi_kernel_size(const tkwi_kernel_shape *shape) {
    return tkwi_arena_measure(lay_out, shape);
}

tkwi_kernel *tkwi_kernel_create(const tkwi_kernel_shape *shape) {
    const tkwi_block_options options = {
        .memory = shape->config.memory, .prefault = shape->config.prefault, .huge_pages = true};
    tkwi_block block;
    tkwi_kernel *const kernel = tkwi_arena_build(lay_out, shape, options, &block);
    if (kernel != NULL) {
        kernel->block = block;
    }
    return kernel;
}
