#include "overlap/calls.h"

/* Workers' new scopes have different parents, since a loop's five kernels need not agree on the
 * order of children that are opened at the same moment. */
static size_t depth_of(const overlap_world *world, const world_hand *hand) {
    return 1 + (size_t)(hand - world->hands);
}

/* ---- Scopes and timers ---- */

static void close_root(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_scope_close(world->wheel, world->scene.scopes[0]);
}

static void close_middle(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_scope_close(world->wheel, world->scene.scopes[1]);
}

static void close_leaf(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_scope_close(world->wheel, world->scene.scopes[2]);
}

static void pause_leaf(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_scope_pause(world->wheel, world->scene.scopes[2]);
}

static void slow_middle(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_scope_set_rate(world->wheel, world->scene.scopes[1], (tkw_rate){1, 2});
}

static void cancel(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_cancel(world->wheel, world->scene.timers[2]);
}

static void postpone(overlap_world *world, world_hand *hand) {
    (void)tkw_postpone(world->wheel, world->scene.timers[2], hand->number);
}

static void set_in(overlap_world *world, world_hand *hand, tkw_scope scope) {
    const tkw_spec spec = {.fn = world_on_timer,
                           .arg = (void *)hand->number,
                           .delay = 3,
                           .flags = TKW_NOTIFY_END,
                           .scope = scope};
    (void)tkw_set(world->wheel, &spec, NULL);
}

static void set_in_leaf(overlap_world *world, world_hand *hand) {
    set_in(world, hand, world->scene.scopes[2]);
}

static void set_in_own(overlap_world *world, world_hand *hand) {
    set_in(world, hand, hand->scope);
}

static void open_under(overlap_world *world, world_hand *hand, tkw_scope parent) {
    const tkw_scope scope = tkw_scope_open(
        world->wheel,
        &(tkw_scope_spec){.on_end = world_on_timer, .arg = (void *)hand->number, .parent = parent});
    hand->scope = scope.id != 0 ? scope : hand->scope;
}

static void open_child(overlap_world *world, world_hand *hand) {
    open_under(world, hand, world->scene.scopes[depth_of(world, hand)]);
}

static void open_under_own(overlap_world *world, world_hand *hand) {
    open_under(world, hand, hand->scope);
}

/* ---- Objects ---- */

static void close_middle_object(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_object_close(world->loop, world->scene.objects[1]);
}

static void close_leaf_object(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_object_close(world->loop, world->scene.objects[2]);
}

static void close_own_object(overlap_world *world, world_hand *hand) {
    (void)tkw_object_close(world->loop, hand->object);
}

static void pause_leaf_object(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_object_pause(world->loop, world->scene.objects[2]);
}

static void slow_middle_object(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_object_set_rate(world->loop, world->scene.objects[1], (tkw_rate){1, 2});
}

static void open_object_under(overlap_world *world, world_hand *hand, tkw_object parent) {
    const tkw_object object =
        tkw_object_open(world->loop, &(tkw_object_spec){.on_end = world_on_loop_timer,
                                                        .arg = (void *)hand->number,
                                                        .parent = parent});
    if (object.id != 0) {
        hand->object = object;
        hand->scope = tkw_object_scope(world->loop, object, TKW_STEPS);
    }
}

static void open_lone_object(overlap_world *world, world_hand *hand) {
    open_object_under(world, hand, (tkw_object){0});
}

static void open_child_object(overlap_world *world, world_hand *hand) {
    open_object_under(world, hand, world->scene.objects[depth_of(world, hand)]);
}

static void set_in_own_object(overlap_world *world, world_hand *hand) {
    const tkw_loop_spec spec = {.fn = world_on_loop_timer,
                                .arg = (void *)hand->number,
                                .delay = 2,
                                .flags = TKW_NOTIFY_END,
                                .object = hand->object};
    (void)tkw_loop_set(world->loop, &spec, NULL);
}

/* ---- Actions ---- */

static void make_call(overlap_world *world, world_hand *hand) {
    hand->made = tkw_action_call(world->actions, world_on_action, (void *)hand->number);
}

static void make_parallel(overlap_world *world, world_hand *hand) {
    hand->group = TKW_PARALLEL(world->actions, hand->ease, hand->group);
}

static void make_repeat(overlap_world *world, world_hand *hand) {
    hand->made = tkw_action_repeat(world->actions, 2, hand->ease);
}

static void fail_to_make(overlap_world *world, world_hand *hand) {
    (void)TKW_SEQUENCE(world->actions, hand->group, tkw_action_failed(TKW_RANGE), hand->ease);
}

static void make_relative(overlap_world *world, world_hand *hand) {
    (void)tkw_action_relative(world->actions, hand->ease);
}

static void append_ease(overlap_world *world, world_hand *hand) {
    (void)tkw_action_append(world->actions, hand->group, hand->ease);
}

static void append_made(overlap_world *world, world_hand *hand) {
    (void)tkw_action_append(world->actions, hand->group, hand->made);
}

static void start_group(overlap_world *world, world_hand *hand) {
    (void)tkw_action_start(world->actions, hand->group,
                           &(tkw_action_spec){.scope = world->scene.scopes[0]});
}

static void fail_to_start(overlap_world *world, world_hand *hand) {
    (void)tkw_action_start(world->actions, hand->group, &(tkw_action_spec){.group = 1});
}

static void cancel_group(overlap_world *world, world_hand *hand) {
    (void)tkw_action_cancel(world->actions, hand->group);
}

static void finish_running(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_action_finish(world->actions, world->scene.running);
}

/* ---- Lenses ---- */

static void acquire_plain(overlap_world *world, world_hand *hand) {
    (void)tkw_lens_acquire(world->lenses, NULL, &hand->lens);
}

static void acquire_in_leaf(overlap_world *world, world_hand *hand) {
    const tkw_lens_spec spec = {.ticks = 4, .scope = world->scene.scopes[2]};
    (void)tkw_lens_acquire(world->lenses, &spec, &hand->lens);
}

static void finish_own(overlap_world *world, world_hand *hand) {
    (void)tkw_lens_finish(world->lenses, hand->lens);
}

static void finish_first(overlap_world *world, world_hand *hand) {
    (void)hand;
    (void)tkw_lens_finish(world->lenses, world->scene.lens);
}

#define CALL(name)                                                                                 \
    { #name, name }
#define PICK(calls, number) (&(calls)[(number) % (sizeof(calls) / sizeof *(calls))])

static const overlap_call on_scopes[] = {CALL(close_root),  CALL(close_middle),  CALL(close_leaf),
                                         CALL(pause_leaf),  CALL(cancel),        CALL(postpone),
                                         CALL(slow_middle), CALL(set_in_leaf),   CALL(set_in_own),
                                         CALL(open_child),  CALL(open_under_own)};

static const overlap_call on_objects[] = {
    CALL(close_middle_object), CALL(close_leaf_object),  CALL(close_own_object),
    CALL(pause_leaf_object),   CALL(slow_middle_object), CALL(open_lone_object),
    CALL(open_child_object),   CALL(set_in_own_object),  CALL(set_in_own),
    CALL(set_in_leaf),         CALL(open_under_own)};

static const overlap_call on_actions[] = {
    CALL(make_call),     CALL(make_parallel), CALL(make_repeat),    CALL(fail_to_make),
    CALL(make_relative), CALL(append_ease),   CALL(append_made),    CALL(start_group),
    CALL(cancel_group),  CALL(fail_to_start), CALL(finish_running), CALL(close_middle)};

static const overlap_call on_discards[] = {CALL(fail_to_make), CALL(cancel_group), CALL(make_call),
                                           CALL(make_parallel)};

static const overlap_call on_lenses[] = {CALL(acquire_plain), CALL(acquire_in_leaf),
                                         CALL(finish_own),    CALL(finish_first),
                                         CALL(close_middle),  CALL(pause_leaf)};

const overlap_call *overlap_call_for(world_kind kind, uint32_t number) {
    return kind == WORLD_OF_SCOPES     ? PICK(on_scopes, number)
           : kind == WORLD_OF_OBJECTS  ? PICK(on_objects, number)
           : kind == WORLD_OF_ACTIONS  ? PICK(on_actions, number)
           : kind == WORLD_OF_DISCARDS ? PICK(on_discards, number)
                                       : PICK(on_lenses, number);
}
