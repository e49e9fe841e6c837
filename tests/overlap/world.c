#include "overlap/world.h"

#include <string.h>

#define DEAD_HANDLE UINT64_MAX

static uint64_t mix(uint64_t digest, uint64_t number) {
    digest = (digest ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return (digest ^ digest >> 31) + 1;
}

static void tell(overlap_world *world, void *arg, uint64_t what) {
    world->told += mix(mix(0, (uintptr_t)arg), what);
}

tkw_ticks world_on_timer(void *arg, const tkw_call *call) {
    tell(call->user, arg, call->ended);
    return TKW_CONTINUE;
}

void world_on_loop_timer(void *arg, const tkw_loop_call *call) {
    tell(call->user, arg, call->ended);
}

void world_on_action(void *arg, const tkw_action_event *event) {
    (void)arg;
    (void)event;
}

static void on_lens(void *world, const tkw_lens_event *event) {
    tell(world, NULL, event->change);
}

static bool value_to_id(void *world, void *value, uint64_t *id) {
    *id = 1;
    return value == &((overlap_world *)world)->value;
}

static bool value_from_id(void *world, uint64_t id, void **value) {
    *value = &((overlap_world *)world)->value;
    return id == 1;
}

tkw_names *world_names(void) {
    tkw_names *const names = tkw_names_create();
    const tkw_name_spec timer = {.name = "timer", .fn = world_on_timer, .arg_is_number = true};
    const tkw_name_spec loop = {.name = "loop", .arg_is_number = true};
    const tkw_name_spec action = {.name = "action", .arg_is_number = true};
    const tkw_name_spec value = {.name = "value", .to_id = value_to_id, .from_id = value_from_id};
    world_require(tkw_names_add(names, &timer) == TKW_OK &&
                      tkw_names_add_loop(names, &loop, world_on_loop_timer) == TKW_OK &&
                      tkw_names_add_action(names, &action, world_on_action) == TKW_OK &&
                      tkw_names_add_floats(names, &value, 1) == TKW_OK,
                  "the names");
    return names;
}

void world_create(overlap_world *world, world_kind kind, const tkw_memory *memory) {
    *world = (overlap_world){0};
    if (kind == WORLD_OF_OBJECTS) {
        world->loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 16,
                                                         .max_commands = 8,
                                                         .max_tickables = 1,
                                                         .max_dependencies = 1,
                                                         .max_lenses = 1,
                                                         .user = world,
                                                         .memory = memory});
        world->wheel = tkw_loop_wheel(world->loop, TKW_STEPS);
    } else {
        world->wheel = tkw_create(
            &(tkw_config){.max_timers = 24, .max_commands = 8, .user = world, .memory = memory});
    }
    if (kind == WORLD_OF_ACTIONS || kind == WORLD_OF_DISCARDS) {
        world->actions = tkw_actions_create(
            world->wheel,
            &(tkw_actions_config){.max_actions = 8, .max_steps = 32, .memory = memory});
    } else if (kind == WORLD_OF_LENSES) {
        world->lenses = tkw_lens_set_create(
            world->wheel,
            &(tkw_lens_set_config){
                .max_lenses = 8, .on_change = on_lens, .arg = world, .memory = memory});
    }
    world_require(world->wheel != NULL, "a world");
}

static void open_level(overlap_world *world, uintptr_t depth) {
    world_handles *const scene = &world->scene;
    void *const arg = (void *)(10 + depth);
    if (world->loop != NULL) {
        const tkw_object parent = depth != 0 ? scene->objects[depth - 1] : (tkw_object){0};
        scene->objects[depth] = tkw_object_open(
            world->loop,
            &(tkw_object_spec){.on_end = world_on_loop_timer, .arg = arg, .parent = parent});
        scene->scopes[depth] = tkw_object_scope(world->loop, scene->objects[depth], TKW_STEPS);
    } else {
        const tkw_scope parent = depth != 0 ? scene->scopes[depth - 1] : (tkw_scope){0};
        scene->scopes[depth] = tkw_scope_open(
            world->wheel,
            &(tkw_scope_spec){.on_end = world_on_timer, .arg = arg, .parent = parent});
    }
    const tkw_spec spec = {.fn = world_on_timer,
                           .arg = (void *)(20 + depth),
                           .delay = 5,
                           .flags = TKW_NOTIFY_END,
                           .scope = scene->scopes[depth]};
    world_require(tkw_set(world->wheel, &spec, &scene->timers[depth]) == TKW_OK, "a timer");
}

/* The groups go first and the rows before them are freed, so that a worker's new steps lie both
 * before and after those that it has. */
static void build_trees(overlap_world *world) {
    tkw_actions *const actions = world->actions;
    const tkw_action spare = TKW_SEQUENCE(actions, tkw_action_delay(actions, 1));
    for (world_hand *hand = world->hands; hand < world->hands + WORLD_WORKERS; hand++) {
        hand->group = TKW_SEQUENCE(actions, tkw_action_delay(actions, hand->number));
        hand->ease = tkw_action_ease(actions, &world->value, 1, hand->number, TKW_EASE_LINEAR);
    }
    world->scene.running = TKW_SEQUENCE(actions, tkw_action_delay(actions, 9));
    world_require(tkw_action_start(actions, world->scene.running,
                                   &(tkw_action_spec){.scope = world->scene.scopes[1]}) == TKW_OK &&
                      tkw_action_cancel(actions, spare) == TKW_OK,
                  "the actions");
}

void world_fill(overlap_world *world) {
    world_handles *const scene = &world->scene;
    for (uintptr_t i = 0; i < WORLD_WORKERS; i++) {
        world->hands[i] =
            (world_hand){.number = 100 * (i + 1), .scope = {DEAD_HANDLE}, .object = {DEAD_HANDLE}};
    }
    for (uintptr_t depth = 0; depth < WORLD_DEPTH; depth++) {
        open_level(world, depth);
    }
    if (world->loop != NULL) {
        const tkw_loop_spec spec = {.fn = world_on_loop_timer,
                                    .delay = 1,
                                    .flags = TKW_NOTIFY_END,
                                    .object = scene->objects[1]};
        world_require(tkw_loop_set(world->loop, &spec, &scene->loop_timer) == TKW_OK, "a timer");
    } else if (world->actions != NULL) {
        build_trees(world);
    } else if (world->lenses != NULL) {
        const tkw_lens_spec spec = {.ticks = 7, .scope = scene->scopes[1]};
        world_require(tkw_lens_acquire(world->lenses, &spec, &scene->lens) == TKW_OK, "a lens");
    }
}

void world_destroy(overlap_world *world) {
    world_require((world->actions == NULL || tkw_actions_destroy(world->actions) == TKW_OK) &&
                      (world->lenses == NULL || tkw_lens_set_destroy(world->lenses) == TKW_OK) &&
                      (world->loop != NULL ? tkw_loop_destroy(world->loop)
                                           : tkw_destroy(world->wheel)) == TKW_OK,
                  "a world's end");
}

void world_set_owned(overlap_world *world, bool owned) {
    const tkw_status status = world->loop != NULL
                                  ? (owned ? tkw_loop_own : tkw_loop_disown)(world->loop)
                                  : (owned ? tkw_own : tkw_disown)(world->wheel);
    world_require(status == TKW_OK, "a hand-over");
}

static bool append(void *arg, const void *bytes, size_t size) {
    world_reading *const reading = arg;
    world_require(size <= sizeof reading->bytes - reading->size, "room for a save");
    memcpy(reading->bytes + reading->size, bytes, size);
    reading->size += size;
    return true;
}

tkw_status world_hash(const overlap_world *world, const tkw_names *names, uint64_t *hash) {
    return world->loop != NULL ? tkw_loop_hash(world->loop, names, hash, NULL)
                               : tkw_hash(world->wheel, names, hash, NULL);
}

void world_read(overlap_world *world, world_reader reader, const tkw_names *names,
                world_reading *reading) {
    tkw_loop *const loop = world->loop;
    reading->size = 0;
    if (reader == BY_HASH) {
        uint64_t hash = 0;
        reading->status = world_hash(world, names, &hash);
        (void)append(reading, &hash, sizeof hash);
    } else if (reader == BY_SAVE) {
        reading->status = loop != NULL ? tkw_loop_save(loop, names, append, reading, NULL)
                                       : tkw_save(world->wheel, names, append, reading, NULL);
    } else if (loop != NULL) {
        reading->status =
            tkw_object_export(loop, world->scene.objects[0], names, append, reading, NULL);
    } else {
        reading->status =
            tkw_scope_export(world->wheel, world->scene.scopes[0], names, append, reading, NULL);
    }
}

static uint64_t mix_living(const overlap_world *world, const world_handles *scene) {
    uint64_t digest = mix(0, tkw_loop_alive(world->loop, scene->loop_timer));
    for (size_t depth = 0; depth < WORLD_DEPTH; depth++) {
        digest = mix(digest, tkw_object_alive(world->loop, scene->objects[depth]));
        digest = mix(digest, tkw_scope_alive(world->wheel, scene->scopes[depth]));
        digest = mix(digest, tkw_alive(world->wheel, scene->timers[depth]));
    }
    digest = mix(digest, tkw_action_alive(world->actions, scene->running));
    return mix(digest, tkw_lens_alive(world->lenses, scene->lens));
}

static tkw_status take_in(overlap_world *world, world_reader reader, const tkw_names *names,
                          const world_reading *reading) {
    const void *const bytes = reading->bytes;
    if (reader == BY_SAVE) {
        return world->loop != NULL ? tkw_loop_load(world->loop, names, bytes, reading->size, NULL)
                                   : tkw_load(world->wheel, names, bytes, reading->size, NULL);
    }
    return world->loop != NULL
               ? tkw_object_import(world->loop, names, bytes, reading->size, NULL, NULL)
               : tkw_scope_import(world->wheel, names, bytes, reading->size, NULL, NULL);
}

uint64_t world_outcome(overlap_world *empty, const world_handles *scene, world_reader reader,
                       const tkw_names *names, const world_reading *reading) {
    uint64_t hash = 0;
    if (reading->status != TKW_OK) {
        return (uint64_t)reading->status;
    }
    if (reader == BY_HASH) {
        memcpy(&hash, reading->bytes, sizeof hash);
        return hash;
    }
    world_require(take_in(empty, reader, names, reading) == TKW_OK, "what was written to load");
    const uint64_t living = reader == BY_SAVE ? mix_living(empty, scene) : 0;
    /* An object's scope that was closed by itself closes the object only in the first. */
    for (int i = 0; i < 3; i++) {
        (void)(empty->loop != NULL ? tkw_loop_sync(empty->loop) : tkw_sync(empty->wheel));
    }
    world_require(world_hash(empty, names, &hash) == TKW_OK, "a hash");
    return mix(mix(living, empty->told), hash);
}
