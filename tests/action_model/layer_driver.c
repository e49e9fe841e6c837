#include "action_model/layer_driver.h"

#include <stdlib.h>

#include "action_model/layer_detour.h"
#include "support/harness.h"

enum {
    MAX_DEPTH = 3
};

uint32_t layer_draw(layer_driver *driver, uint32_t bound) {
    const layer_script *script = driver->script;
    if (driver->position >= script->size || driver->position >= LAYER_MAX_SCRIPT) {
        driver->is_ending = true;
        return 0;
    }
    return script->bytes[driver->position++] % bound;
}

tkw_scope layer_draw_scope(layer_driver *driver) {
    const uint32_t which = layer_draw(driver, 2 * LAYER_SCOPES);
    return which < LAYER_SCOPES ? (tkw_scope){0} : driver->scopes[which - LAYER_SCOPES];
}

uint32_t layer_draw_recent(layer_driver *driver, uint32_t count) {
    const uint32_t choice = layer_draw(driver, 256);
    const uint32_t age = choice < 224 ? choice % 4 : choice - 224;
    return age < count ? count - age : 0;
}

static tkw_ticks now_of(const layer_driver *driver) {
    if (driver->model != NULL) {
        return driver->model->now;
    }
    return driver->wheel != NULL ? tkw_now(driver->wheel) : driver->last_tick;
}

void layer_note(layer_driver *driver, const char *what, uint32_t subject, int64_t value) {
    layer_timeline_add(driver->timeline, (layer_event){what, now_of(driver), subject, value,
                                                       driver->depth, LAYER_BY_OWNER});
}

static void must(tkw_status status) {
    harness_require(status == TKW_OK, "a wheel that takes a correct call");
}

/* ---- Routes ---- */

static void submit(layer_driver *driver, uint32_t which) {
    if (driver->model != NULL) {
        naive_submit(driver->model, 1 + which);
    } else if (driver->batches[which] != NULL) {
        must(tkw_batch_submit(driver->batches[which]));
        driver->batches[which] = NULL;
    }
}

static void sync_wheel(layer_driver *driver) {
    driver->model != NULL ? naive_intake(driver->model) : must(tkw_sync(driver->wheel));
}

/* Leaves no call and no notice waiting. */
static void settle(layer_driver *driver) {
    size_t length = 0;
    do {
        length = driver->timeline->length;
        submit(driver, 1);
        submit(driver, 0);
        sync_wheel(driver);
    } while (length != driver->timeline->length);
}

static void settle_on_one_route(layer_driver *driver) {
    if (driver->route != LAYER_BY_ANY && driver->depth == 0) {
        settle(driver);
    }
}

typedef struct {
    layer_driver *driver;
    layer_route route;
    layer_call_fn *fn;
    void *arg;
    int64_t answer;
} routed_call;

static void call_on_this_thread(void *arg) {
    routed_call *call = arg;
    layer_driver *driver = call->driver;
    tkw_wheel *route = driver->wheel;
    if (call->route >= LAYER_BY_BATCH) {
        const uint32_t which = call->route - LAYER_BY_BATCH;
        if (driver->batches[which] == NULL) {
            driver->batches[which] = tkw_batch_begin(driver->wheel, 1 + which);
        }
        route = driver->batches[which];
    }
    call->answer = call->fn(call->arg, route);
}

static void call_by_route(routed_call *call) {
    naive_wheel *model = call->driver->model;
    const bool by_worker = call->route == LAYER_BY_WORKER || call->route == LAYER_BY_WORKERS_BATCH;
    if (model != NULL) {
        model->by_worker = by_worker;
        model->batch = call->route >= LAYER_BY_BATCH ? 1 + call->route - LAYER_BY_BATCH : 0;
        call->answer = call->fn(call->arg, NULL);
        model->by_worker = false;
        model->batch = 0;
    } else {
        relay_run(call->driver->script->relay, by_worker ? 1 : 0, call_on_this_thread, call);
    }
}

static layer_route draw_route(layer_driver *driver, layer_call_kind kind) {
    static const layer_route routes[] = {LAYER_BY_OWNER,  LAYER_BY_OWNER,        LAYER_BY_OWNER,
                                         LAYER_BY_WORKER, LAYER_BY_OWNER,        LAYER_BY_WORKER,
                                         LAYER_BY_BATCH,  LAYER_BY_WORKERS_BATCH};
    if (kind == LAYER_STAYS) {
        return LAYER_BY_OWNER;
    }
    if (driver->route == LAYER_BY_ANY) {
        return routes[layer_draw(driver, kind == LAYER_LOOKS ? 4 : 8)];
    }
    return kind == LAYER_LOOKS || driver->depth != 0 ? LAYER_BY_OWNER : driver->route;
}

void layer_call(layer_driver *driver, layer_call_kind kind, const char *what, uint32_t subject,
                layer_call_fn *fn, void *arg) {
    routed_call call = {driver, draw_route(driver, kind), fn, arg, 0};
    const bool stands_alone = kind >= LAYER_LOOKS || driver->script->layer->calls_back_at_once;
    if (stands_alone) {
        settle_on_one_route(driver);
    }
    call_by_route(&call);
    if (stands_alone) {
        settle_on_one_route(driver);
    }
    const bool may_differ =
        kind == LAYER_CHANGES && driver->route != LAYER_BY_ANY && driver->depth == 0;
    layer_note(driver, what, subject, may_differ ? -1 : call.answer);
    driver->timeline->events[driver->timeline->length - 1].route = call.route;
}

/* ---- Scopes and plain timers ---- */

typedef struct {
    layer_driver *driver;
    naive_verb verb;
    tkw_spec spec;
    tkw_rate rate;
} wheel_call;

/* The core's own model judges the answers. */
static int64_t change_scope(void *arg, tkw_wheel *route) {
    const wheel_call *call = arg;
    const tkw_scope scope = call->spec.scope;
    if (call->verb == NAIVE_RATE_SCOPE) {
        route == NULL ? naive_set_rate(call->driver->model, (uint32_t)scope.id, call->rate)
                      : (void)tkw_scope_set_rate(route, scope, call->rate);
    } else if (route == NULL) {
        naive_change_scope(call->driver->model, call->verb, (uint32_t)scope.id);
    } else if (call->verb == NAIVE_CLOSE_SCOPE) {
        tkw_scope_close(route, scope);
    } else {
        (call->verb == NAIVE_PAUSE_SCOPE ? tkw_scope_pause : tkw_scope_resume)(route, scope);
    }
    return 0;
}

static tkw_rate draw_rate(layer_driver *driver) {
    static const tkw_rate rates[] = {{1, 1}, {1, 1}, {1, 2}, {2, 3},
                                     {3, 2}, {2, 1}, {5, 1}, {0, 1}};
    return rates[layer_draw(driver, COUNT_OF(rates))];
}

static void open_scope(layer_driver *driver, uint32_t which) {
    tkw_scope_spec spec = {.rate = {1, 1}};
    if (driver->script->layer->has_families) {
        spec.rate = draw_rate(driver);
        spec.parent =
            which != 0 && layer_draw(driver, 2) == 1 ? driver->scopes[which - 1] : spec.parent;
    }
    driver->scopes[which] = driver->model != NULL ? naive_open_scope(driver->model, &spec)
                                                  : tkw_scope_open(driver->wheel, &spec);
}

static void call_on_a_scope(layer_driver *driver) {
    const uint32_t which = layer_draw(driver, LAYER_SCOPES);
    const uint32_t choice = layer_draw(driver, 8);
    const bool pauses = choice >= 6;
    wheel_call call = {.driver = driver,
                       .verb = pauses ? NAIVE_PAUSE_SCOPE : NAIVE_RESUME_SCOPE,
                       .spec = {.scope = driver->scopes[which]}};
    if (driver->script->layer->has_families && layer_draw(driver, 3) == 2) {
        call.verb = NAIVE_RATE_SCOPE;
        call.rate = draw_rate(driver);
        layer_call(driver, LAYER_CHANGES, "set rate", which, change_scope, &call);
        return;
    }
    if (choice >= 2) {
        layer_call(driver, LAYER_CHANGES, pauses ? "pause scope" : "resume scope", which,
                   change_scope, &call);
        return;
    }
    /* Later calls' answers show a close, so it must not wait in a batch of a run on one route. */
    call.verb = NAIVE_CLOSE_SCOPE;
    layer_call(driver, LAYER_CHANGES, "close scope", which, change_scope, &call);
    settle_on_one_route(driver);
    if (layer_draw(driver, 4) != 0) {
        open_scope(driver, which);
    }
}

tkw_ticks layer_on_timer(void *driver, const tkw_call *call) {
    if (call->ended == TKW_END_NONE) {
        layer_callback(driver, "timer", 0, 0);
    }
    return TKW_STOP;
}

static int64_t set_timer(void *arg, tkw_wheel *route) {
    const wheel_call *call = arg;
    naive_timer *timer = NULL;
    return route == NULL ? naive_set(call->driver->model, &call->spec, &timer)
                         : tkw_set(route, &call->spec, NULL);
}

/* A call that a callback may make too. */
static void make_a_call(layer_driver *driver) {
    const uint32_t choice = layer_draw(driver, 16);
    if (choice < 11) {
        driver->script->layer->make_a_call(driver->state);
    } else if (choice < 13) {
        call_on_a_scope(driver);
    } else if (choice == 13) {
        wheel_call call = {
            .driver = driver, .verb = NAIVE_SET, .spec = {.fn = layer_on_timer, .arg = driver}};
        call.spec.delay = layer_draw(driver, 4);
        call.spec.group = layer_draw(driver, NAIVE_GROUPS);
        layer_call(driver, LAYER_CREATES, "set timer", (uint32_t)call.spec.delay, set_timer, &call);
    } else if (driver->route == LAYER_BY_ANY) {
        layer_note(driver, "submit", choice - 14, 0);
        submit(driver, choice - 14);
    }
}

void layer_callback(layer_driver *driver, const char *what, uint32_t subject, int64_t value) {
    driver->depth++;
    layer_note(driver, what, subject, value);
    driver->script->layer->observe(driver->state);
    bool has_called = false;
    while (!driver->is_ending && driver->depth <= MAX_DEPTH && layer_draw(driver, 4) == 3) {
        make_a_call(driver);
        has_called = true;
    }
    /* A worker's call during a tick may take effect later. Any owner's call applies it now. */
    if (has_called && driver->wheel != NULL) {
        tkw_stats stats = {0};
        must(tkw_get_stats(driver->wheel, &stats));
    }
    driver->depth--;
}

/* ---- Time ---- */

static tkw_ticks read_clock(void *driver) {
    return ((const layer_driver *)driver)->clock;
}

static void move_clock(layer_driver *driver) {
    const tkw_ticks tick = now_of(driver) + 1 + layer_draw(driver, 4);
    if (driver->has_clock && tick > driver->clock) {
        driver->clock = tick;
        layer_note(driver, "clock", 0, (int64_t)tick);
    }
    if (driver->model != NULL) {
        driver->model->clock = driver->clock;
    }
}

static void open_or_close_tick(layer_driver *driver) {
    naive_wheel *model = driver->model;
    layer_note(driver, driver->is_tick_open ? "end tick" : "begin tick", 0, 0);
    if (driver->is_tick_open) {
        model != NULL ? naive_tick_end(model) : must(tkw_tick_end(driver->wheel));
    } else {
        model != NULL ? naive_tick_begin(model) : must(tkw_tick_begin(driver->wheel));
    }
    driver->is_tick_open = !driver->is_tick_open;
}

static void advance(layer_driver *driver, uint32_t ticks) {
    layer_note(driver, "advance", 0, ticks);
    if (driver->model == NULL) {
        must(ticks == 1 ? tkw_tick(driver->wheel) : tkw_advance(driver->wheel, ticks));
        return;
    }
    driver->model->horizon = driver->model->now + ticks;
    for (uint32_t i = 0; i < ticks; i++) {
        naive_tick_begin(driver->model);
        naive_tick_end(driver->model);
    }
}

static void pass_time(layer_driver *driver) {
    const uint32_t choice = layer_draw(driver, 8);
    settle_on_one_route(driver);
    if (choice == 7) {
        move_clock(driver);
    } else if (choice == 6) {
        layer_note(driver, "sync", 0, 0);
        sync_wheel(driver);
    } else if (driver->is_tick_open && choice == 5) {
        layer_note(driver, "run group", 0, 0);
        driver->model != NULL ? naive_tick_through(driver->model, 0)
                              : must(tkw_tick_through(driver->wheel, 0));
    } else if (driver->is_tick_open || choice == 5) {
        open_or_close_tick(driver);
    } else {
        advance(driver, choice < 3 ? 1 : choice == 4 && layer_draw(driver, 4) == 3 ? 24 : choice);
    }
    driver->script->layer->observe(driver->state);
}

/* ---- A whole run ---- */

static void destroy_wheel(layer_driver *driver) {
    driver->last_tick = now_of(driver);
    if (driver->model != NULL) {
        naive_destroy_timers(driver->model, NULL);
    } else {
        must(tkw_destroy(driver->wheel));
        driver->wheel = NULL;
    }
}

tkw_wheel *layer_make_wheel(layer_driver *driver, tkw_ticks start) {
    tkw_wheel *const wheel =
        tkw_create(&(tkw_config){.max_timers = NAIVE_MAX_RECORDS,
                                 .groups = NAIVE_GROUPS,
                                 .max_passes = NAIVE_MAX_PASSES,
                                 .start = start,
                                 .user = driver,
                                 .clock = driver->has_clock ? read_clock : NULL,
                                 .hook_arg = driver});
    harness_require(wheel != NULL, "a wheel");
    return wheel;
}

static void take_a_step(layer_driver *driver) {
    layer_draw(driver, 3) == 0 ? pass_time(driver) : make_a_call(driver);
}

void layer_play_false_future(layer_driver *driver) {
    while (!driver->is_ending) {
        take_a_step(driver);
    }
    if (driver->is_tick_open) {
        open_or_close_tick(driver);
    }
    if (driver->route != LAYER_BY_OWNER && driver->route != LAYER_BY_WORKER) {
        settle(driver);
    }
}

layer_timeline layer_play(const layer_script *script, layer_route route, bool on_model) {
    layer_timeline timeline = {0};
    layer_driver driver = {.script = script, .route = route, .timeline = &timeline};
    driver.has_clock = layer_draw(&driver, 2) == 1;
    const bool wheel_goes_first = layer_draw(&driver, 2) == 1;
    if (on_model) {
        driver.model = harness_calloc(1, sizeof *driver.model);
    } else {
        driver.wheel = layer_make_wheel(&driver, 0);
    }
    for (uint32_t i = 0; i < LAYER_SCOPES; i++) {
        open_scope(&driver, i);
    }
    driver.state = script->layer->create(&driver);
    while (!driver.is_ending) {
        layer_maybe_detour(&driver);
        take_a_step(&driver);
    }
    settle(&driver);
    if (driver.is_tick_open) {
        open_or_close_tick(&driver);
    }
    advance(&driver, 6);
    layer_note(&driver, wheel_goes_first ? "destroy wheel" : "destroy layer", 0, 0);
    if (wheel_goes_first) {
        destroy_wheel(&driver);
    }
    script->layer->destroy(driver.state);
    if (!wheel_goes_first) {
        destroy_wheel(&driver);
    }
    free(driver.model);
    return timeline;
}
