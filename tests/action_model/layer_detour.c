#include "action_model/layer_detour.h"

#include <stdlib.h>
#include <string.h>

#include "support/harness.h"
#include "support/round_trip.h"

enum {
    ONE_STEP_IN = 12,
    MOST_FUTURE_BYTES = 80
};

static bool driver_to_id(void *driver, void *arg, uint64_t *id) {
    *id = 0;
    return arg == driver;
}

static bool driver_from_id(void *driver, uint64_t id, void **arg) {
    *arg = driver;
    return id == 0;
}

static tkw_names *make_names(const layer_driver *driver) {
    const tkw_name_spec timer = {
        .name = "timer", .fn = layer_on_timer, .to_id = driver_to_id, .from_id = driver_from_id};
    tkw_names *const names = tkw_names_create();
    harness_require(tkw_names_add(names, &timer) == TKW_OK, "a name");
    driver->script->layer->add_names(names);
    return names;
}

/* The drivers are the game's own memory, and are copied back. */
static const char *roll_back(layer_driver *driver, uint64_t *seed) {
    const size_t size = driver->script->layer->state_size;
    const layer_driver true_driver = *driver;
    void *const true_state = memcpy(harness_calloc(1, size), driver->state, size);
    uint8_t bytes[MOST_FUTURE_BYTES];
    const layer_script script = {driver->script->layer, bytes,
                                 1 + harness_random(seed, MOST_FUTURE_BYTES),
                                 driver->script->relay};
    for (size_t i = 0; i < script.size; i++) {
        bytes[i] = (uint8_t)harness_random(seed, 256);
    }
    layer_timeline timeline = {0};
    tkw_snapshot *const snapshot = tkw_snapshot_create(driver->wheel);
    bool has_worked = tkw_snapshot_take(snapshot) == TKW_OK;
    driver->script = &script;
    driver->position = 0;
    driver->timeline = &timeline;
    layer_play_false_future(driver);
    if (harness_random(seed, 2) == 0) {
        (void)tkw_scope_drop(driver->wheel, driver->scopes[harness_random(seed, LAYER_SCOPES)]);
        has_worked &= tkw_advance(driver->wheel, harness_random(seed, 3)) == TKW_OK;
    }
    has_worked &= tkw_snapshot_restore(snapshot) == TKW_OK;
    *driver = true_driver;
    memcpy(driver->state, true_state, size);
    tkw_snapshot_destroy(snapshot);
    layer_timeline_free(&timeline);
    free(true_state);
    return has_worked ? NULL : "a take or a restore failed";
}

/* A wheel and its layer's store. */
typedef struct {
    tkw_wheel *wheel;
    void *store;
} layer_home;

static layer_home make_home(layer_driver *driver, tkw_ticks start) {
    tkw_wheel *const wheel = layer_make_wheel(driver, start);
    return (layer_home){wheel, driver->script->layer->make_store(driver->state, wheel)};
}

static void discard(const layer_driver *driver, layer_home home) {
    trip_empty(home.wheel);
    driver->script->layer->release(home.store);
    harness_require(tkw_destroy(home.wheel) == TKW_OK, "a destroyed wheel");
}

static const char *move_to_new_wheel(layer_driver *driver, const tkw_names *names,
                                     tkw_problem *problem) {
    layer_home home = make_home(driver, 0);
    const char *const fault = trip_copy(driver->wheel, home.wheel, names, problem);
    if (fault == NULL) {
        tkw_wheel *const old_wheel = driver->wheel;
        driver->wheel = home.wheel;
        home =
            (layer_home){old_wheel, driver->script->layer->swap_store(driver->state, home.store)};
    }
    discard(driver, home);
    return fault;
}

/* What has arrived on one wheel must go on to the next unchanged, and survive a save there.
 * Those two start on the clock's tick, since an export from behind it adds a tick. */
static const char *send_twice(layer_driver *driver, tkw_scope scope, const tkw_names *names,
                              tkw_problem *problem) {
    const layer_home homes[] = {make_home(driver, 0), make_home(driver, driver->clock),
                                make_home(driver, driver->clock), make_home(driver, 0)};
    uint64_t hashes[COUNT_OF(homes)] = {0};
    const char *fault = NULL;
    for (size_t i = 0; i < 3 && fault == NULL; i++) {
        tkw_arrivals *arrivals = NULL;
        fault = trip_send(i == 0 ? driver->wheel : homes[i - 1].wheel, scope, homes[i].wheel, names,
                          &arrivals, problem);
        scope = tkw_arrived_scope(arrivals, scope);
        tkw_arrivals_destroy(arrivals);
        if (fault == NULL && tkw_hash(homes[i].wheel, names, &hashes[i], problem) != TKW_OK) {
            fault = problem->text;
        }
    }
    if (fault == NULL) {
        fault = hashes[1] != hashes[2] ? "an export and an import changed the hash"
                                       : trip_copy(homes[0].wheel, homes[3].wheel, names, problem);
    }
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        discard(driver, homes[i]);
    }
    return fault;
}

static const char *take_detour(layer_driver *driver, const tkw_names *names, uint64_t *seed,
                               tkw_problem *problem) {
    uint64_t hashes[2] = {0};
    const tkw_status status = tkw_hash(driver->wheel, names, &hashes[0], problem);
    if (status != TKW_BUSY && (driver->batches[0] != NULL || driver->batches[1] != NULL)) {
        return "an open batch was overlooked";
    }
    if (status != TKW_OK) {
        return status == TKW_BUSY ? NULL : problem->text;
    }
    const uint32_t choice = harness_random(seed, 8);
    const tkw_scope scope = driver->scopes[harness_random(seed, LAYER_SCOPES)];
    const char *fault;
    if (choice < 4) {
        fault = roll_back(driver, seed);
        driver->timeline->detours.rollbacks++;
    } else if (choice < 7 || !tkw_scope_alive(driver->wheel, scope)) {
        fault = move_to_new_wheel(driver, names, problem);
        driver->timeline->detours.loads++;
    } else {
        fault = send_twice(driver, scope, names, problem);
        driver->timeline->detours.exports++;
    }
    if (fault == NULL &&
        (tkw_hash(driver->wheel, names, &hashes[1], problem) != TKW_OK || hashes[0] != hashes[1])) {
        return "the hash changed";
    }
    return fault;
}

void layer_maybe_detour(layer_driver *driver) {
    uint64_t seed = (driver->script->size * 4096 + driver->position) * UINT64_C(0x9e3779b97f4a7c15);
    if (driver->model != NULL || driver->is_tick_open || harness_random(&seed, ONE_STEP_IN) != 0) {
        return;
    }
    tkw_problem problem = {0};
    tkw_names *const names = make_names(driver);
    const char *const fault = take_detour(driver, names, &seed, &problem);
    if (fault != NULL) {
        (void)snprintf(driver->timeline->detour_fault, sizeof driver->timeline->detour_fault, "%s",
                       fault);
    }
    tkw_names_destroy(names);
}
