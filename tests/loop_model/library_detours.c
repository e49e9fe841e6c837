/* Detours of a real loop, none of which may change its hash. */
#include <stdlib.h>

#include "loop_model/library.h"
#include "support/harness.h"

static bool to_id(void *user, void *arg, uint64_t *id) {
    *id = (uint64_t)((const named *)arg - ((const real_loop *)user)->names);
    return true;
}

static bool from_id(void *user, uint64_t id, void **arg) {
    *arg = id < NAME_COUNT ? &((real_loop *)user)->names[id] : NULL;
    return *arg != NULL;
}

static void require_ok(tkw_status status, const tkw_problem *problem) {
    harness_require(status == TKW_OK, problem != NULL ? problem->text : tkw_status_text(status));
}

static uint64_t hash_of(const real_loop *real) {
    uint64_t hash = 0;
    tkw_problem problem;
    require_ok(tkw_loop_hash(real->fronts[0], real->callback_names, &hash, &problem), &problem);
    return hash;
}

/* Adds the loop's counters to those that the driver keeps, or with -1 takes them away. */
static void add_counters(real_loop *real, int sign) {
    tkw_loop_info info;
    require_ok(tkw_loop_get_info(real->fronts[0], &info), NULL);
    real->refused += (uint64_t)sign * info.refused;
    real->key_collisions += (uint64_t)sign * info.key_collisions;
}

static saved save(const real_loop *real) {
    saved file = {0};
    tkw_problem problem;
    require_ok(tkw_loop_save(real->fronts[0], real->callback_names, saved_append, &file, &problem),
               &problem);
    return file;
}

static void load(const real_loop *real, saved file) {
    tkw_problem problem;
    require_ok(
        tkw_loop_load(real->fronts[0], real->callback_names, file.bytes, file.size, &problem),
        &problem);
}

static void take(void *arg) {
    real_loop *const real = arg;
    if (real->snapshot == NULL) {
        real->snapshot = tkw_loop_snapshot_create(real->fronts[0]);
    }
    require_ok(tkw_snapshot_take(real->snapshot), NULL);
    real->file = save(real);
    real->hash = hash_of(real);
    real->at_take = harness_calloc(1, sizeof *real);
    *real->at_take = *real;
    add_counters(real->at_take, 1);
}

/* After the loop has gone back, the driver's own memory does. */
static void follow_back(real_loop *real) {
    real_loop *const at_take = real->at_take;
    free(real->file.bytes);
    harness_require(hash_of(real) == real->hash, "the hash of the take after going back");
    for (uint32_t name = 0; name < NAME_COUNT; name++) {
        const uint64_t handle = real->names[name].handle;
        harness_require(handle == at_take->names[name].handle ||
                            !(tkw_loop_alive(real->fronts[0], (tkw_loop_timer){handle}) ||
                              tkw_object_alive(real->fronts[0], (tkw_object){handle}) ||
                              tkw_tickable_alive(real->fronts[0], (tkw_tickable){handle})),
                        "a handle of the false future to be dead");
    }
    at_take->owner = real->owner;
    *real = *at_take;
    add_counters(real, -1);
    free(at_take);
}

static void restore(void *arg) {
    real_loop *const real = arg;
    require_ok(tkw_snapshot_restore(real->snapshot), NULL);
    follow_back(real);
}

static void load_back(void *arg) {
    real_loop *const real = arg;
    load(real, real->file);
    follow_back(real);
}

static void reload(void *arg) {
    real_loop *const real = arg;
    const uint64_t hash = hash_of(real);
    const saved file = save(real);
    add_counters(real, 1);
    tkw_snapshot_destroy(real->snapshot);
    real->snapshot = NULL;
    real->is_muted = true;
    require_ok(tkw_loop_destroy(real->fronts[0]), NULL);
    real->is_muted = false;

    real->fronts[0] = real_loop_create(real);
    load(real, file);
    harness_require(hash_of(real) == hash, "the same hash after a load");
    const saved again = save(real);
    harness_require(saved_equal(again, file), "the same bytes from a save after a load");
    free(file.bytes);
    free(again.bytes);
}

static void clone_object(const real_loop *real, tkw_object object) {
    tkw_loop *const loop = real->fronts[0];
    saved file = {0};
    tkw_problem problem;
    require_ok(tkw_object_export(loop, object, real->callback_names, saved_append, &file, &problem),
               &problem);
    tkw_arrivals *arrivals = NULL;
    const tkw_status status =
        tkw_object_import(loop, real->callback_names, file.bytes, file.size, &arrivals, &problem);
    if (status != TKW_FULL || real->setup.settings.max_timers >= NAME_COUNT) {
        require_ok(status, &problem);
        require_ok(tkw_object_drop(loop, tkw_arrived_object(arrivals, object)), NULL);
    }
    tkw_arrivals_destroy(arrivals);
    free(file.bytes);
}

static void clone_objects(void *arg) {
    const real_loop *const real = arg;
    const uint64_t hash = hash_of(real);
    for (uint32_t name = 0; name < NAME_COUNT; name++) {
        const tkw_object object = {real->names[name].handle};
        if (tkw_object_alive(real->fronts[0], object)) {
            clone_object(real, object);
        }
    }
    harness_require(hash_of(real) == hash, "the same hash after copies are dropped");
}

void real_loop_detour(void *loop, loop_detour detour) {
    real_loop *const real = loop;
    if (real->callback_names == NULL) {
        real->callback_names = real_loop_name_callbacks(to_id, from_id);
    }
    static void (*const detours[DETOURS])(void *arg) = {[DETOUR_TAKE] = take,
                                                        [DETOUR_RESTORE] = restore,
                                                        [DETOUR_LOAD_BACK] = load_back,
                                                        [DETOUR_RELOAD] = reload,
                                                        [DETOUR_CLONE] = clone_objects};
    relay_run(real->setup.relay, real->owner, detours[detour], real);
}

void real_loop_release(void *loop) {
    real_loop *const real = loop;
    tkw_snapshot_destroy(real->snapshot);
    tkw_names_destroy(real->callback_names);
    free(real);
}
