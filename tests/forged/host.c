#include "forged/host.h"

#include <stdlib.h>

#include "support/harness.h"
#include "support/insides.h"

enum {
    MOST_TIMERS = 96,
    MOST_STEPS = 128,
    MOST_LENSES = 16,
    MOST_PAYLOAD = 63,
    /* What a load may allocate: a step of one byte takes about a hundred. */
    FIXED_ALLOWANCE = 32 << 10,
    ALLOWANCE_FOR_A_BYTE = 128
};

/* ---- Memory, which is counted ---- */

static void *allocate_counted(void *arg, size_t size, size_t alignment) {
    forged_host *const host = arg;
    unsigned char *const block = malloc(size + alignment + sizeof block);
    harness_require(block != NULL, "memory for a host");
    unsigned char *const bytes =
        block + sizeof block + (alignment - (uintptr_t)(block + sizeof block) % alignment);
    memcpy(bytes - sizeof block, &block, sizeof block);
    host->allocated += size;
    host->most_allocated =
        host->allocated > host->most_allocated ? host->allocated : host->most_allocated;
    return bytes;
}

static void deallocate_counted(void *arg, void *bytes, size_t size) {
    void *block = NULL;
    memcpy(&block, (unsigned char *)bytes - sizeof block, sizeof block);
    free(block);
    ((forged_host *)arg)->allocated -= size;
}

/* ---- Creating ---- */

static void create_loop(forged_host *host, forgery *like, const tkw_memory *memory) {
    const forged_section *const clocks = forgery_section(like, ANY_PART, "clocks");
    const double length = (double)forgery_get(clocks, 1, "span_ns") / 1e9 /
                          (double)(forgery_get(clocks, 1, "span_steps") | (clocks == NULL));
    host->loop = tkw_loop_create(
        &(tkw_loop_config){.step_length = length >= 1e-3 && length <= 3600 ? length : 1.0 / 60,
                           .groups = HOST_GROUPS,
                           .smoothing = 1.0 / 512,
                           .max_timers = MOST_TIMERS,
                           .max_commands = MOST_LENSES,
                           .max_tickables = MOST_LENSES,
                           .max_dependencies = MOST_LENSES,
                           .max_lenses = MOST_LENSES,
                           .memory = memory});
    harness_require(host->loop != NULL, "a loop");
    for (; host->wheel_count < COUNT_OF(host->wheels); host->wheel_count++) {
        host->wheels[host->wheel_count] =
            tkw_loop_wheel(host->loop, (tkw_loop_clock)host->wheel_count);
    }
    host->sets[host->set_count++] = tkw_loop_pause_lenses(host->loop);
    host->sets[host->set_count++] = tkw_loop_scale_lenses(host->loop);
}

/* Real time has ticks so long that none passes by itself. */
static void create_wheel(forged_host *host, bool is_real_time, const tkw_memory *memory) {
    const tkw_config config = {.max_timers = MOST_TIMERS,
                               .max_scopes = MOST_TIMERS,
                               .max_linked_scopes = MOST_LENSES,
                               .max_commands = MOST_LENSES,
                               .groups = HOST_GROUPS,
                               .max_passes = 4,
                               .memory = memory};
    if (is_real_time) {
        host->realtime = tkw_realtime_create(
            &(tkw_realtime_config){.tick_length = HOST_TICK_SECONDS, .wheel = config});
    }
    host->wheels[0] = is_real_time ? tkw_realtime_wheel(host->realtime) : tkw_create(&config);
    harness_require(host->wheels[host->wheel_count++] != NULL, "a wheel");
}

static uint32_t payload_size_in(const forged_section *lenses) {
    uint64_t size = 0;
    for (uint32_t row = 1; lenses != NULL && row <= lenses->rows && size == 0; row++) {
        size = forgery_get(lenses, row, "payload");
    }
    return size <= MOST_PAYLOAD ? (uint32_t)size : 0;
}

static void create_layer(forged_host *host, forgery *like, uint32_t part,
                         const tkw_memory *memory) {
    const forged_section *const parts = forgery_section(like, 0, "parts");
    const uint64_t kind = forgery_get(parts, part, "kind");
    const uint64_t id = forgery_get(parts, part, "id");
    const uint64_t at = forgery_get(parts, part, "kernel") - (host->loop != NULL);
    const bool is_loops_own =
        at == TKW_REAL_TIME && id == 0 && forgery_get(parts, part, "rank") < 2;
    if (at >= host->wheel_count) {
        return;
    }
    if (kind == TKWI_PART_ACTIONS && host->store_count < HOST_LAYERS) {
        const tkw_actions_config config = {
            .max_actions = 32, .max_steps = MOST_STEPS, .id = id, .memory = memory};
        host->stores[host->store_count] = tkw_actions_create(host->wheels[at], &config);
        harness_require(host->stores[host->store_count++] != NULL, "an action store");
    } else if (kind == TKWI_PART_LENSES && host->set_count < HOST_LAYERS && !is_loops_own) {
        const tkw_lens_set_config config = {
            .payload_size = payload_size_in(forgery_section(like, part, "lenses")),
            .max_lenses = MOST_LENSES,
            .max_callbacks = MOST_LENSES,
            .on_change = cast_on_lens,
            .id = id,
            .memory = memory};
        host->sets[host->set_count] = tkw_lens_set_create(host->wheels[at], &config);
        harness_require(host->sets[host->set_count++] != NULL, "a lens set");
    }
}

forged_host *host_create(forgery *like) {
    forged_host *const host = harness_calloc(1, sizeof *host);
    const tkw_memory memory = {
        .allocate = allocate_counted, .deallocate = deallocate_counted, .arg = host};
    if (like == NULL) {
        create_wheel(host, false, &memory);
        return host;
    }
    host->takes_exports = like->content == TKWI_SCOPE_EXPORT || like->content == TKWI_OBJECT_EXPORT;
    if (like->content >= TKWI_LOOP_SAVE) {
        create_loop(host, like, &memory);
    } else {
        create_wheel(host, forgery_section(like, ANY_PART, "clock") != NULL, &memory);
    }
    const forged_section *const parts = forgery_section(like, 0, "parts");
    for (uint32_t part = 1; parts != NULL && part <= parts->rows; part++) {
        create_layer(host, like, part, &memory);
    }
    return host;
}

void host_destroy(forged_host *host) {
    cast.store = NULL;
    for (uint32_t i = 0; i < host->store_count; i++) {
        harness_require(tkw_actions_destroy(host->stores[i]) == TKW_OK, "a store's end");
    }
    for (uint32_t i = host->loop != NULL ? 2 : 0; i < host->set_count; i++) {
        harness_require(tkw_lens_set_destroy(host->sets[i]) == TKW_OK, "a set's end");
    }
    const tkw_status status = host->loop != NULL       ? tkw_loop_destroy(host->loop)
                              : host->realtime != NULL ? tkw_realtime_destroy(host->realtime)
                                                       : tkw_destroy(host->wheels[0]);
    harness_require(status == TKW_OK && host->allocated == 0, "a host to end, and free all");
    free(host);
}

/* ---- Loading and saving ---- */

static uint64_t hash_of(const forged_host *host) {
    uint64_t hash = 0;
    tkw_problem problem;
    harness_require((host->loop != NULL
                         ? tkw_loop_hash(host->loop, cast_names(), &hash, &problem)
                         : tkw_hash(host->wheels[0], cast_names(), &hash, &problem)) == TKW_OK,
                    problem.text);
    return hash;
}

static tkw_status load_or_import(forged_host *host, saved file) {
    const tkw_names *const names = cast_names();
    tkw_problem *const problem = &host->problem;
    if (!host->takes_exports) {
        return host->loop != NULL
                   ? tkw_loop_load(host->loop, names, file.bytes, file.size, problem)
                   : tkw_load(host->wheels[0], names, file.bytes, file.size, problem);
    }
    tkw_arrivals *arrivals = NULL;
    const tkw_status status =
        host->loop != NULL
            ? tkw_object_import(host->loop, names, file.bytes, file.size, &arrivals, problem)
            : tkw_scope_import(host->wheels[0], names, file.bytes, file.size, &arrivals, problem);
    tkw_arrivals_destroy(arrivals);
    return status;
}

tkw_status host_load(forged_host *host, saved file) {
    const uint64_t hash = hash_of(host);
    const size_t before = host->most_allocated = host->allocated;
    const tkw_status status = load_or_import(host, file);
    harness_require(host->most_allocated - before <=
                        FIXED_ALLOWANCE + ALLOWANCE_FOR_A_BYTE * file.size,
                    "a load's memory to follow the file's size");
    harness_require((status == TKW_OK) == (host->problem.text[0] == '\0'), "a refusal's cause");
    harness_require(status == TKW_OK || hash_of(host) == hash, "a refusal to change nothing");
    return status;
}

saved host_save(forged_host *host) {
    for (uint32_t i = 0; i < host->wheel_count; i++) {
        const char *const fault = insides_check(host->wheels[i]);
        /* A save may name a spare row. Other free rows then stand by, and only seem retired. */
        harness_require(fault == NULL || strstr(fault, "<= in_last_generation") != NULL, fault);
    }
    saved file = {0};
    const tkw_status status =
        host->loop != NULL
            ? tkw_loop_save(host->loop, cast_names(), saved_append, &file, &host->problem)
            : tkw_save(host->wheels[0], cast_names(), saved_append, &file, &host->problem);
    harness_require(status == TKW_OK || strstr(host->problem.text, "2^20 steps") != NULL,
                    host->problem.text);
    return file;
}

/* ---- A whole trial ---- */

/* What is saved must load, with the same hash. A new twin must also give the same bytes, but for
 * real time's clock. */
static saved save_and_reload(forged_host *host, forged_host *twin, bool twin_is_new) {
    const saved file = host_save(host);
    if (file.size == 0) {
        return file;
    }
    harness_require(load_or_import(twin, file) == TKW_OK, twin->problem.text);
    harness_require(hash_of(twin) == hash_of(host), "a save to load with its hash");
    if (twin_is_new && host->realtime == NULL) {
        saved again = host_save(twin);
        harness_require(saved_equal(file, again), "the same bytes again");
        saved_free(&again);
    }
    return file;
}

static void use_loaded(forged_host *host, forgery *like, uint64_t seed) {
    forged_host *const twin = host_create(like);
    twin->takes_exports = false;
    saved file = save_and_reload(host, twin, true);
    host_play(host, file, &seed);
    saved_free(&file);
    file = save_and_reload(host, twin, false);
    saved_free(&file);
    host_destroy(twin);
}

/* A snapshot from before a forged load must still bring the host back. */
static void load_and_roll_back(forged_host *host, saved file) {
    tkw_snapshot *const snapshot = host->loop != NULL ? tkw_loop_snapshot_create(host->loop)
                                                      : tkw_snapshot_create(host->wheels[0]);
    const uint64_t hash = hash_of(host);
    harness_require(tkw_snapshot_take(snapshot) == TKW_OK, "a take");
    (void)load_or_import(host, file);
    harness_require(tkw_snapshot_restore(snapshot) == TKW_OK && hash_of(host) == hash, "a restore");
    tkw_snapshot_destroy(snapshot);
}

tkw_status host_try(saved file, tkw_problem *problem) {
    saved repaired = saved_copy(file);
    saved_repair(repaired);
    forgery *const like = forgery_open(repaired);
    forged_host *const host = host_create(like);
    uint64_t seed = tkwi_checksum_of(repaired.bytes, repaired.size);
    cast = (cast_memory){0};
    if (seed % 4 == 0) {
        host_play(host, (saved){0}, &seed);
        load_and_roll_back(host, repaired);
    }
    tkw_status status = host_load(host, repaired);
    if (status == TKW_UNNAMED && like != NULL) {
        forgery *const renamed = forgery_open(repaired);
        cast_rename(renamed);
        saved_free(&repaired);
        repaired = forgery_finish(renamed);
        status = host_load(host, repaired);
    }
    *problem = host->problem;
    if (status == TKW_OK) {
        use_loaded(host, like, seed);
    }
    host_destroy(host);
    forgery_discard(like);
    saved_free(&repaired);
    return status;
}
