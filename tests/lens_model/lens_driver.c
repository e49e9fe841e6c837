#include "lens_model/lens_driver.h"

#include <stdlib.h>

#include "lens_model/lens_model.h"
#include "support/harness.h"

typedef struct {
    struct lens_driver *owner;
    uint32_t number;
} callback_record;

typedef struct lens_driver {
    layer_driver *driver;
    lens_model *model; /* or else `set` */
    tkw_lens_set *set;
    tkw_lens_set_config config;
    /* When a timed or scoped lens gives its room back is not promised, so a small set has none. */
    bool is_small;
    uint32_t noted_count;
    uint32_t lens_count, callback_count;
    tkw_lens lenses[LENS_MODEL_MAX + 1]; /* from 1; lens 0 has the null handle */
    callback_record callbacks[2 * LAYER_MAX_SCRIPT];
} lens_driver;

static void observe(void *state) {
    lens_driver *self = state;
    const uint32_t count =
        self->model != NULL ? lens_model_count(self->model) : tkw_lens_count(self->set);
    if (count != self->noted_count) {
        layer_note(self->driver, "count changed", 0, count);
        self->noted_count = count;
    }
}

/* ---- Callbacks ---- */

static uint32_t number_of(const lens_driver *self, tkw_lens lens) {
    uint32_t number = lens.id != 0 ? self->lens_count : 0;
    while (number != 0 && self->lenses[number].id != lens.id) {
        number--;
    }
    return number;
}

static int64_t read_payload(const uint32_t *payload) {
    return payload != NULL ? (int64_t)*payload : -1;
}

/* The payload is read last, since it must outlast whatever the callback does. */
static void on_event(lens_driver *self, const char *what, tkw_lens lens, const void *payload,
                     int64_t value) {
    const uint32_t number = number_of(self, lens);
    layer_callback(self->driver, what, number, value);
    layer_note(self->driver, "had payload", number, read_payload(payload));
}

static void on_change(void *self, const tkw_lens_event *event) {
    on_event(self, "changed", event->lens, event->payload, event->change);
}

static void on_finish(void *arg, const tkw_lens_event *event) {
    const callback_record *callback = arg;
    layer_note(callback->owner->driver, "callback", callback->number, 0);
    on_event(callback->owner, "finished", event->lens, event->payload, event->change);
}

static bool on_visit(void *arg, tkw_lens lens, void *payload) {
    lens_driver *self = arg;
    on_event(self, "visited", lens, payload, 0);
    return layer_draw(self->driver, 4) != 3;
}

static callback_record *new_callback(lens_driver *self) {
    self->callbacks[self->callback_count] = (callback_record){self, self->callback_count};
    return &self->callbacks[self->callback_count++];
}

/* ---- Calls ---- */

typedef struct {
    lens_driver *self;
    tkw_lens *lens;
    tkw_lens_spec spec;
    bool is_malformed;
} call_arguments;

static int64_t acquire(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    const lens_driver *self = call->self;
    if (route == NULL) {
        return lens_model_acquire(self->model, &call->spec, call->lens);
    }
    return route == self->driver->wheel
               ? tkw_lens_acquire(self->set, &call->spec, call->lens)
               : tkw_lens_acquire_in(self->set, route, &call->spec, call->lens);
}

static int64_t finish(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    return route == NULL ? lens_model_finish(call->self->model, *call->lens)
                         : tkw_lens_finish_in(call->self->set, route, *call->lens);
}

static int64_t add_callback(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    tkw_lens_fn *fn = call->is_malformed ? NULL : on_finish;
    callback_record *callback = new_callback(call->self);
    return route == NULL ? lens_model_on_finish(call->self->model, *call->lens, fn, callback)
                         : tkw_lens_on_finish(call->self->set, *call->lens, fn, callback);
}

static int64_t visit(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    tkw_lens_visit_fn *fn = call->is_malformed ? NULL : on_visit;
    return route == NULL ? lens_model_visit(call->self->model, fn, call->self)
                         : tkw_lens_visit(call->self->set, fn, call->self);
}

static int64_t is_alive(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    return route == NULL ? lens_model_alive(call->self->model, *call->lens)
                         : tkw_lens_alive(call->self->set, *call->lens);
}

static int64_t change_payload(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    uint32_t *payload = route == NULL ? lens_model_payload(call->self->model, *call->lens)
                                      : tkw_lens_payload(call->self->set, *call->lens);
    if (payload != NULL) {
        *payload += 1000;
    }
    return read_payload(payload);
}

/* Twice the count, plus the answer of `any`. */
static int64_t count(void *arg, tkw_wheel *route) {
    const lens_driver *self = ((const call_arguments *)arg)->self;
    const int64_t live = route == NULL ? lens_model_count(self->model) : tkw_lens_count(self->set);
    return 2 * live + (route == NULL ? live != 0 : tkw_lens_any(self->set));
}

static void acquire_a_lens(lens_driver *self) {
    layer_driver *driver = self->driver;
    const uint32_t choice = layer_draw(driver, 64);
    const uint32_t number = ++self->lens_count;
    call_arguments call = {.self = self,
                           .lens = &self->lenses[number],
                           .spec = {.payload = choice % 8 != 7 ? &number : NULL,
                                    .on_finish = choice / 8 % 2 == 1 ? on_finish : NULL,
                                    .arg = new_callback(self),
                                    .reserved = {choice == 63}}};
    if (!self->is_small) {
        const uint32_t ticks = layer_draw(driver, 10);
        call.spec.ticks = choice == 62 ? TKW_MAX_DELAY + 1 : ticks < 7 ? ticks : 0;
        call.spec.scope = layer_draw_scope(driver);
    }
    layer_call(driver, LAYER_CREATES, "acquire", number, acquire, &call);
}

static void make_a_call(void *state) {
    static const struct {
        const char *what;
        layer_call_kind kind;
        layer_call_fn *fn;
    } calls[] = {{"finish", LAYER_CREATES, finish},
                 {"finish", LAYER_CREATES, finish},
                 {"finish", LAYER_CREATES, finish},
                 {"add callback", LAYER_LOOKS, add_callback},
                 {"visit", LAYER_LOOKS, visit},
                 {"alive", LAYER_LOOKS, is_alive},
                 {"payload", LAYER_LOOKS, change_payload},
                 {"count", LAYER_LOOKS, count}};
    lens_driver *self = state;
    const uint32_t choice = layer_draw(self->driver, COUNT_OF(calls) + 4);
    if (choice < COUNT_OF(calls)) {
        const uint32_t number = layer_draw_recent(self->driver, self->lens_count);
        call_arguments call = {.self = self,
                               .lens = &self->lenses[number],
                               .is_malformed = layer_draw(self->driver, 16) == 15};
        layer_call(self->driver, calls[choice].kind, calls[choice].what, number, calls[choice].fn,
                   &call);
    } else if (self->lens_count < LENS_MODEL_MAX) {
        acquire_a_lens(self);
    }
}

/* ---- Sets ---- */

static bool callback_to_id(void *driver, void *arg, uint64_t *id) {
    (void)driver;
    *id = ((const callback_record *)arg)->number;
    return true;
}

static bool callback_from_id(void *driver, uint64_t id, void **arg) {
    lens_driver *self = ((layer_driver *)driver)->state;
    *arg = &self->callbacks[id];
    return true;
}

static void add_names(tkw_names *names) {
    const tkw_name_spec spec = {
        .name = "finish", .to_id = callback_to_id, .from_id = callback_from_id};
    harness_require(tkw_names_add_lens(names, &spec, on_finish) == TKW_OK, "a name");
}

static void *make_set(void *state, tkw_wheel *wheel) {
    tkw_lens_set *set = tkw_lens_set_create(wheel, &((const lens_driver *)state)->config);
    harness_require(set != NULL, "a lens set");
    return set;
}

static void *swap_set(void *state, void *set) {
    lens_driver *self = state;
    tkw_lens_set *old = self->set;
    self->set = set;
    return old;
}

static void release_set(void *set) {
    harness_require(tkw_lens_set_destroy(set) == TKW_OK, "a destroyed set");
}

static void *create(layer_driver *driver) {
    lens_driver *self = harness_calloc(1, sizeof *self);
    self->driver = driver;
    self->is_small = layer_draw(driver, 4) == 3;
    self->config = (tkw_lens_set_config){.payload_size = sizeof(uint32_t),
                                         .max_lenses = self->is_small ? 4 : LENS_MODEL_MAX,
                                         .max_callbacks = LENS_MODEL_MAX,
                                         .group = layer_draw(driver, NAIVE_GROUPS),
                                         .on_change = on_change,
                                         .arg = self};
    if (driver->model != NULL) {
        self->model = harness_calloc(1, sizeof *self->model);
        self->model->wheel = driver->model;
        self->model->timeline = driver->timeline;
        self->model->config = self->config;
    } else {
        self->set = make_set(self, driver->wheel);
    }
    return self;
}

static void destroy(void *state) {
    lens_driver *self = state;
    tkw_status status = TKW_OK;
    if (self->model != NULL) {
        lens_model_destroy(self->model);
    } else {
        status = tkw_lens_set_destroy(self->set);
    }
    layer_note(self->driver, "destroyed", 0, status);
    free(self->model);
    free(self);
}

const layer_kind lens_layer = {.directory = "tests/lens_model",
                               .calls_back_at_once = true,
                               .has_families = true,
                               .create = create,
                               .make_a_call = make_a_call,
                               .observe = observe,
                               .destroy = destroy,
                               .state_size = sizeof(lens_driver),
                               .add_names = add_names,
                               .make_store = make_set,
                               .swap_store = swap_set,
                               .release = release_set};
