#include "action_model/action_driver.h"

#include <stdlib.h>
#include <string.h>

#include "action_model/action_model.h"
#include "support/harness.h"

enum {
    MAX_STEPS = ACTION_MODEL_MAX_STEPS
};

typedef struct {
    struct action_driver *owner;
    uint32_t number;
    tkw_action handle;
} step_record;

typedef struct action_driver {
    layer_driver *driver;
    action_model *model; /* or else `actions` */
    tkw_actions *actions;
    tkw_actions_config config;
    float values[2];
    float noted[2];
    int32_t integer, noted_integer;
    uint32_t own_tree; /* in a step's callback */
    uint32_t step_count, tree_count, group_count;
    step_record steps[MAX_STEPS + 1]; /* these three from 1; step 0 has the null handle */
    uint32_t trees[2 * LAYER_MAX_SCRIPT];
    uint32_t groups[MAX_STEPS + 1];
} action_driver;

static int64_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void observe(void *state) {
    action_driver *self = state;
    for (uint32_t i = 0; i < COUNT_OF(self->values); i++) {
        if (self->values[i] != self->noted[i]) {
            layer_note(self->driver, "value", i, bits_of(self->values[i]));
            self->noted[i] = self->values[i];
        }
    }
    if (self->integer != self->noted_integer) {
        layer_note(self->driver, "integer", 0, self->integer);
        self->noted_integer = self->integer;
    }
}

/* ---- Callbacks ---- */

static uint32_t build(action_driver *self, uint32_t depth);

static float *value_of(const step_record *step) {
    return &step->owner->values[step->number % 2];
}

static void on_event(const step_record *step, const char *what, const tkw_action_event *event,
                     int64_t value) {
    action_driver *self = step->owner;
    uint32_t tree = self->step_count;
    while (tree != 0 && self->steps[tree].handle.id != event->action.id) {
        tree--;
    }
    layer_note(self->driver, "on tick, in tree", tree, (int64_t)event->tick);
    layer_note(self->driver, "skipping", tree, (int64_t)event->flags);
    self->own_tree = tree;
    layer_callback(self->driver, what, step->number, value);
    self->own_tree = 0;
}

static void on_call(void *step, const tkw_action_event *event) {
    *value_of(step) = (float)((const step_record *)step)->number;
    on_event(step, "call", event, event->ended);
}

static void on_finish(void *step, const tkw_action_event *event) {
    on_event(step, "finish", event, event->ended);
}

static void on_get(void *arg, float *values) {
    const step_record *step = arg;
    values[0] = *value_of(step);
    layer_callback(step->owner->driver, "get", step->number, 0);
}

static void on_set(void *arg, const float *values) {
    const step_record *step = arg;
    *value_of(step) = values[0];
    layer_callback(step->owner->driver, "set", step->number, bits_of(values[0]));
}

static float on_curve(void *arg, float t) {
    const step_record *step = arg;
    layer_callback(step->owner->driver, "curve", step->number, bits_of(t));
    return t / 2;
}

/* Mostly a started tree, and in a step often its own. */
static uint32_t draw_target(action_driver *self) {
    const uint32_t choice = layer_draw(self->driver, 8);
    if (choice == 7) {
        return layer_draw_recent(self->driver, self->step_count);
    }
    if (choice >= 4 && self->own_tree != 0) {
        return self->own_tree;
    }
    return self->trees[layer_draw_recent(self->driver, self->tree_count)];
}

static tkw_yield on_routine(void *arg, tkw_routine *routine) {
    const step_record *step = arg;
    action_driver *self = step->owner;
    layer_note(self->driver, "wait answered", step->number, routine->status);
    layer_note(self->driver, "awaited", step->number, routine->awaited);
    layer_note(self->driver, "resumed at", step->number, routine->resume_at % TKW_LABEL(0));
    routine->resume_at = TKW_LABEL(routine->resume_at % TKW_LABEL(0) + 1);
    on_event(step, "routine", &routine->event, routine->event.ended);
    const uint32_t choice = layer_draw(self->driver, 16);
    if (choice < 3) {
        return tkw_yield_done();
    }
    if (choice >= 9) {
        const uint32_t other = choice < 12 ? build(self, 1) : draw_target(self);
        layer_note(self->driver, "await", other, 0);
        return tkw_yield_action(self->steps[other].handle);
    }
    const tkw_yield malformed[] = {tkw_yield_ticks(TKW_MAX_DELAY + 1), {TKW_YIELD_ACTION + 1, 0}};
    layer_note(self->driver, "wait", step->number, choice - 3);
    return choice < 8 ? tkw_yield_ticks(choice - 3) : malformed[layer_draw(self->driver, 2)];
}

/* ---- Building ---- */

static tkw_action build_property(tkw_actions *actions, const action_recipe *recipe) {
    const tkw_property_spec *property = &recipe->property;
    const tkw_number_spec number = {.type = TKW_NUMBER_INT32,
                                    .value = recipe->integer,
                                    .to = {.integer = (int64_t)property->to[0]},
                                    .ticks = property->ticks,
                                    .curve = property->curve,
                                    .arg = property->arg,
                                    .reserved = {property->reserved[0]}};
    const tkw_action step = recipe->integer != NULL ? tkw_action_number(actions, &number)
                                                    : tkw_action_property(actions, property);
    return recipe->is_relative ? tkw_action_relative(actions, step) : step;
}

static tkw_action build_in_library(tkw_actions *actions, const action_recipe *recipe) {
    switch (recipe->kind) {
    case KIND_DELAY:
        return tkw_action_delay(actions, recipe->amount);
    case KIND_CALL:
        return tkw_action_call(actions, recipe->call, recipe->property.arg);
    case KIND_PROPERTY:
        return build_property(actions, recipe);
    case KIND_ROUTINE:
        return tkw_action_routine(actions, recipe->routine, recipe->property.arg);
    case KIND_SEQUENCE:
        return tkw_action_sequence(actions, recipe->children, recipe->child_count);
    case KIND_PARALLEL:
        return tkw_action_parallel(actions, recipe->children, recipe->child_count);
    case KIND_REPEAT:
        return tkw_action_repeat(actions, (uint32_t)recipe->amount, recipe->children[0]);
    default:
        return tkw_action_forever(actions, recipe->children[0]);
    }
}

static void fill_leaf(action_recipe *recipe, step_record *step) {
    const uint32_t choice = layer_draw(step->owner->driver, 256);
    const bool is_malformed = choice == 255;
    recipe->amount = choice == 254 && recipe->kind % 2 == 0 ? TKW_MAX_DELAY + 1 : recipe->amount;
    recipe->call = is_malformed ? NULL : on_call;
    recipe->routine = is_malformed ? NULL : on_routine;
    tkw_property_spec *property = &recipe->property;
    *property = (tkw_property_spec){.to = {(float)step->number},
                                    .ticks = recipe->amount,
                                    .arg = step,
                                    .reserved = {is_malformed}};
    const uint32_t sort = recipe->kind == KIND_PROPERTY ? layer_draw(step->owner->driver, 8) : 0;
    recipe->is_relative = sort >= 5;
    recipe->integer = sort == 4 || sort == 5 ? &step->owner->integer : NULL;
    property->to[0] *= step->number % 3 == 0 ? -1.0F : 1.0F;
    if (choice % 2 == 0) {
        property->values = value_of(step);
    } else {
        property->get = on_get;
        property->set = on_set;
    }
    if (choice / 2 % 4 == 3) {
        property->curve = on_curve;
    } else {
        property->easing = (tkw_easing)(choice / 8 % TKW_EASE_IN_SINE);
    }
}

/* Gives the step's number. A child is seldom an old step, which may be in use or gone. */
static uint32_t build(action_driver *self, uint32_t depth) {
    static const char *const names[KINDS] = {"new delay",   "new call",     "new property",
                                             "new routine", "new sequence", "new parallel",
                                             "new repeat",  "new forever"};
    static const action_kind kinds[] = {KIND_DELAY,    KIND_CALL,     KIND_PROPERTY, KIND_ROUTINE,
                                        KIND_SEQUENCE, KIND_SEQUENCE, KIND_SEQUENCE, KIND_PARALLEL,
                                        KIND_PARALLEL, KIND_PARALLEL, KIND_REPEAT,   KIND_FOREVER};
    layer_driver *driver = self->driver;
    action_recipe recipe = {.kind = kinds[layer_draw(driver, depth == 0 ? 4 : COUNT_OF(kinds))]};
    recipe.amount = layer_draw(driver, recipe.kind <= KIND_PROPERTY ? 6 : 4);
    const bool is_group = recipe.kind == KIND_SEQUENCE || recipe.kind == KIND_PARALLEL;
    recipe.amount += recipe.kind == KIND_REPEAT && depth == 1 && recipe.amount == 2 ? 4 : 0;
    recipe.child_count = is_group ? (uint32_t)recipe.amount : recipe.kind >= KIND_REPEAT;
    for (uint32_t i = 0; i < recipe.child_count; i++) {
        const bool is_old = layer_draw(driver, 64) == 63;
        const uint32_t child =
            is_old ? layer_draw_recent(driver, self->step_count) : build(self, depth - 1);
        recipe.children[i] = self->steps[child].handle;
    }
    if (self->step_count == MAX_STEPS) {
        return 0;
    }
    step_record *step = &self->steps[++self->step_count];
    *step = (step_record){.owner = self, .number = self->step_count};
    if (recipe.kind <= KIND_ROUTINE) {
        fill_leaf(&recipe, step);
    } else if (is_group) {
        self->groups[++self->group_count] = step->number;
    }
    step->handle = self->model != NULL ? action_model_build(self->model, &recipe)
                                       : build_in_library(self->actions, &recipe);
    layer_note(driver, names[recipe.kind], step->number, (int64_t)recipe.amount);
    return step->number;
}

/* ---- Calls ---- */

typedef struct {
    const action_driver *self;
    tkw_action action, step;
    naive_verb verb;
    tkw_action_spec spec;
} call_arguments;

static int64_t start(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    const action_driver *self = call->self;
    if (route == NULL) {
        return action_model_start(self->model, call->action, &call->spec);
    }
    return route == self->driver->wheel
               ? tkw_action_start(self->actions, call->action, &call->spec)
               : tkw_action_start_in(self->actions, route, call->action, &call->spec);
}

static int64_t change(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    if (route == NULL) {
        return action_model_change(call->self->model, call->verb, call->action);
    }
    if (call->verb == NAIVE_CANCEL) {
        return tkw_action_cancel_in(call->self->actions, route, call->action);
    }
    if (call->verb == NAIVE_FINISH) {
        return tkw_action_finish_in(call->self->actions, route, call->action);
    }
    return (call->verb == NAIVE_PAUSE ? tkw_action_pause_in : tkw_action_resume_in)(
        call->self->actions, route, call->action);
}

static int64_t append(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    return route == NULL ? action_model_append(call->self->model, call->action, call->step)
                         : tkw_action_append(call->self->actions, call->action, call->step);
}

static int64_t is_alive(void *arg, tkw_wheel *route) {
    const call_arguments *call = arg;
    return route == NULL ? action_model_alive(call->self->model, call->action)
                         : tkw_action_alive(call->self->actions, call->action);
}

static void start_a_tree(action_driver *self) {
    const uint32_t choice = layer_draw(self->driver, 64);
    const uint32_t tree = choice >= 62 ? draw_target(self) : build(self, choice % 4);
    const uint32_t group = choice == 61 ? NAIVE_GROUPS : choice / 4 % 4 == 3;
    call_arguments call = {.self = self,
                           .action = self->steps[tree].handle,
                           .spec = {.on_finish = on_finish,
                                    .arg = &self->steps[tree],
                                    .scope = layer_draw_scope(self->driver),
                                    .group = group,
                                    .flags = choice / 16 % 2 != 0 ? TKW_ONCE_PER_ADVANCE : 0,
                                    .reserved = {choice == 60}}};
    self->trees[++self->tree_count] = tree;
    layer_call(self->driver, LAYER_CREATES, "start", tree, start, &call);
}

static void make_a_call(void *state) {
    static const char *const names[] = {[NAIVE_CANCEL] = "cancel",
                                        [NAIVE_PAUSE] = "pause",
                                        [NAIVE_RESUME] = "resume",
                                        [NAIVE_FINISH] = "finish now"};
    action_driver *self = state;
    layer_driver *driver = self->driver;
    const uint32_t choice = layer_draw(driver, 17);
    call_arguments call = {.self = self};
    if (choice < 4) {
        start_a_tree(self);
    } else if (choice < 7) {
        const uint32_t parent = layer_draw(driver, 4) == 3
                                    ? draw_target(self)
                                    : self->groups[layer_draw_recent(driver, self->group_count)];
        const bool is_old = layer_draw(driver, 16) == 15;
        call.action = self->steps[parent].handle;
        call.step = self->steps[is_old ? draw_target(self) : build(self, choice % 2)].handle;
        layer_call(driver, LAYER_LOOKS, "append", parent, append, &call);
    } else if (choice < 9) {
        const uint32_t step = layer_draw_recent(driver, self->step_count);
        call.action = self->steps[step].handle;
        layer_call(driver, LAYER_LOOKS, "alive", step, is_alive, &call);
    } else {
        const uint32_t target = draw_target(self);
        call.action = self->steps[target].handle;
        call.verb = choice < 11   ? NAIVE_CANCEL
                    : choice < 13 ? NAIVE_PAUSE
                    : choice < 16 ? NAIVE_RESUME
                                  : NAIVE_FINISH;
        layer_call(driver, LAYER_CHANGES, names[call.verb], target, change, &call);
    }
}

/* ---- Stores and names ---- */

static action_driver *driver_of(void *user) {
    return ((layer_driver *)user)->state;
}

static bool step_to_id(void *user, void *step, uint64_t *id) {
    (void)user;
    *id = ((const step_record *)step)->number;
    return true;
}

static bool step_from_id(void *user, uint64_t id, void **step) {
    *step = &driver_of(user)->steps[id];
    return true;
}

/* The two floats, and then the integer. */
static bool value_to_id(void *user, void *value, uint64_t *id) {
    const action_driver *self = driver_of(user);
    *id = value == &self->integer ? 2 : value == &self->values[1];
    return true;
}

static bool value_from_id(void *user, uint64_t id, void **value) {
    action_driver *self = driver_of(user);
    *value = id == 2 ? (void *)&self->integer : &self->values[id];
    return true;
}

#define NAMED(text, what)                                                                          \
    (&(tkw_name_spec){.name = (text), .to_id = what##_to_id, .from_id = what##_from_id})

static void add_names(tkw_names *names) {
    harness_require(
        tkw_names_add_action(names, NAMED("call", step), on_call) == TKW_OK &&
            tkw_names_add_action(names, NAMED("finish", step), on_finish) == TKW_OK &&
            tkw_names_add_routine(names, NAMED("routine", step), on_routine) == TKW_OK &&
            tkw_names_add_getter(names, NAMED("get", step), on_get) == TKW_OK &&
            tkw_names_add_setter(names, NAMED("set", step), on_set) == TKW_OK &&
            tkw_names_add_curve(names, NAMED("curve", step), on_curve) == TKW_OK &&
            tkw_names_add_floats(names, NAMED("float", value), 1) == TKW_OK &&
            tkw_names_add_number(names, NAMED("integer", value), TKW_NUMBER_INT32) == TKW_OK,
        "names");
}

static void *make_store(void *state, tkw_wheel *wheel) {
    tkw_actions *actions = tkw_actions_create(wheel, &((const action_driver *)state)->config);
    harness_require(actions != NULL, "a store");
    return actions;
}

static void *swap_store(void *state, void *store) {
    action_driver *self = state;
    tkw_actions *old = self->actions;
    self->actions = store;
    return old;
}

static void release_store(void *store) {
    harness_require(tkw_actions_destroy(store) == TKW_OK, "a destroyed store");
}

static void *create(layer_driver *driver) {
    action_driver *self = harness_calloc(1, sizeof *self);
    const uint32_t choice = layer_draw(driver, 8);
    self->config = (tkw_actions_config){.max_actions = choice == 7 ? 3 : MAX_STEPS,
                                        .max_steps = choice == 6 ? 20 : MAX_STEPS};
    self->driver = driver;
    self->steps[0].owner = self;
    if (driver->model != NULL) {
        self->model = harness_calloc(1, sizeof *self->model);
        self->model->wheel = driver->model;
        self->model->wheel->counts_the_wait = true;
        self->model->config = self->config;
    } else {
        self->actions = make_store(self, driver->wheel);
    }
    return self;
}

static void destroy(void *state) {
    action_driver *self = state;
    tkw_status status = TKW_OK;
    if (self->model != NULL) {
        naive_destroy_timers(self->model->wheel, action_model_on_timer);
    } else {
        status = tkw_actions_destroy(self->actions);
    }
    layer_note(self->driver, "destroyed", 0, status);
    free(self->model);
    free(self);
}

const layer_kind action_layer = {.directory = "tests/action_model",
                                 .has_families = true,
                                 .create = create,
                                 .make_a_call = make_a_call,
                                 .observe = observe,
                                 .destroy = destroy,
                                 .state_size = sizeof(action_driver),
                                 .add_names = add_names,
                                 .make_store = make_store,
                                 .swap_store = swap_store,
                                 .release = release_store};
