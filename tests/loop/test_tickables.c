/* Tickables: their three callbacks, their order, and changes during a round. */
#include <stdio.h>
#include <stdlib.h>

#include "loop/scene.h"

typedef struct actor {
    scene *s;
    const char *name;
    tkw_tickable handle;
    struct actor *removes[2]; /* in its next process_tick */
    struct actor *adds;
} actor;

static void add(actor *a, tkw_tickable_spec spec) {
    spec.arg = a;
    assert_ok(tkw_tickable_add(a->s->loop, &spec, &a->handle));
}

static void note_value(const actor *a, const char *what, double value) {
    char word[64];
    (void)snprintf(word, sizeof word, "%s.%s(%g)", a->name, what, value);
    scene_note(a->s, word);
}

static void ticked(void *a, double value) {
    note_value(a, "tick", value);
}

static void interpolated(void *a, double value) {
    note_value(a, "lerp", value);
}

static void advanced(void *a, double value) {
    note_value(a, "time", value);
}

#define ALL_THREE .process_tick = ticked, .interpolate = interpolated, .advance_time = advanced

static void act(void *arg, double value) {
    (void)value;
    actor *a = arg;
    scene_note(a->s, a->name);
    for (size_t i = 0; i < COUNT_OF(a->removes) && a->removes[i] != NULL; i++) {
        assert_ok(tkw_tickable_remove(a->s->loop, a->removes[i]->handle));
        a->removes[i] = NULL;
    }
    if (a->adds != NULL) {
        add(a->adds, (tkw_tickable_spec){.process_tick = act});
        a->adds = NULL;
    }
}

static void cast(scene *s, actor *actors, size_t count) {
    static const char *const names[] = {"A", "B", "C", "D"};
    for (size_t i = 0; i < count; i++) {
        actors[i] = (actor){.s = s, .name = names[i]};
        add(&actors[i], (tkw_tickable_spec){.process_tick = act});
    }
}

static tkw_status order(const actor *before, const actor *after) {
    return tkw_tickable_order(before->s->loop, before->handle, after->handle);
}

static void a_frame_calls_the_three_in_order(void **state) {
    scene *s = *state;
    actor a = {.s = s, .name = "A"};
    add(&a, (tkw_tickable_spec){ALL_THREE});
    assert_ok(tkw_tickable_add(s->loop, &(tkw_tickable_spec){0}, NULL));
    assert_plays(s, 1, 0.5, "A.lerp(0.5) A.time(0.5)");
    CUE(s, "timer", .clock = TKW_STEPS, .delay = 2);
    assert_plays(s, 1, 1.75, "A.lerp(0) A.tick(1) timer@2 A.tick(1) A.lerp(0.25) A.time(1.75)");
    assert_ok(tkw_loop_set_paused(s->loop, true));
    assert_plays(s, 1, 2, "A.lerp(0.25) A.time(2)");
}

static void ticking_off_leaves_advance_time(void **state) {
    scene *s = *state;
    actor a = {.s = s, .name = "A"};
    add(&a, (tkw_tickable_spec){ALL_THREE});
    assert_ok(tkw_tickable_set_ticking(s->loop, a.handle, false));
    assert_plays(s, 1, 1, "A.time(1)");
    assert_ok(tkw_tickable_set_ticking(s->loop, a.handle, true));
    assert_plays(s, 1, 1, "A.lerp(0) A.tick(1) A.lerp(0) A.time(1)");
}

static void a_tickable_pauses_and_dies_with_its_object(void **state) {
    scene *s = *state;
    const tkw_object object = tkw_object_open(s->loop, NULL);
    actor a = {.s = s, .name = "A"};
    add(&a, (tkw_tickable_spec){ALL_THREE, .object = object});
    assert_ok(tkw_object_pause(s->loop, object));
    assert_plays(s, 1, 1, "");
    assert_ok(tkw_object_resume(s->loop, object));
    assert_plays(s, 1, 0.5, "A.lerp(0.5) A.time(0.5)");
    assert_true(tkw_tickable_alive(s->loop, a.handle));
    assert_ok(tkw_object_close(s->loop, object));
    assert_false(tkw_tickable_alive(s->loop, a.handle));
    assert_int_equal(tkw_tickable_set_ticking(s->loop, a.handle, true), TKW_GONE);
    assert_int_equal(tkw_tickable_add(s->loop, &(tkw_tickable_spec){.object = object}, NULL),
                     TKW_GONE);
    assert_plays(s, 1, 1, "");
}

static void groups_come_before_registration(void **state) {
    scene *s = *state;
    actor late = {.s = s, .name = "late"};
    add(&late, (tkw_tickable_spec){.process_tick = act, .group = 2});
    actor a[2];
    cast(s, a, 2);
    assert_ok(order(&a[1], &late));
    assert_int_equal(order(&late, &a[0]), TKW_INVALID);
    assert_plays(s, 1, 2, "A B late A B late");
}

static void dependencies_reorder_and_a_cycle_is_refused(void **state) {
    scene *s = *state;
    actor a[4];
    cast(s, a, 4);
    assert_ok(order(&a[2], &a[0]));
    assert_plays(s, 1, 1, "B C A D");
    assert_ok(order(&a[3], &a[2]));
    assert_int_equal(order(&a[0], &a[0]), TKW_INVALID);
    assert_int_equal(order(&a[0], &a[2]), TKW_INVALID);
    assert_int_equal(order(&a[0], &a[3]), TKW_INVALID);
    assert_plays(s, 1, 1, "B D C A");
    assert_ok(tkw_tickable_remove(s->loop, a[2].handle));
    assert_int_equal(order(&a[2], &a[0]), TKW_GONE);
    assert_int_equal(tkw_tickable_remove(s->loop, a[2].handle), TKW_GONE);
    assert_plays(s, 1, 1, "A B D");
}

static void a_closed_object_is_in_no_cycle(void **state) {
    scene *s = *state;
    actor a[2];
    cast(s, a, 2);
    const tkw_object object = tkw_object_open(s->loop, NULL);
    actor between = {.s = s, .name = "between"};
    add(&between, (tkw_tickable_spec){.process_tick = act, .object = object});
    assert_ok(order(&a[0], &between));
    assert_ok(order(&between, &a[1]));
    assert_ok(tkw_object_close(s->loop, object));
    assert_ok(order(&a[1], &a[0]));
    assert_plays(s, 1, 1, "B A");
}

static void adding_and_removing_in_a_round_is_safe(void **state) {
    scene *s = *state;
    actor a[4];
    cast(s, a, 4);
    actor added = {.s = s, .name = "new"};
    a[0].removes[0] = &a[0];
    a[0].removes[1] = &a[1];
    a[0].adds = &added;
    a[3].removes[0] = &a[2];
    assert_plays(s, 1, 2, "A C D D new");
}

static void capacities_refuse_and_recover(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_length = 1, .max_tickables = 3, .max_dependencies = 1);
    actor a[3];
    cast(s, a, 3);
    assert_int_equal(tkw_tickable_add(s->loop, &(tkw_tickable_spec){0}, NULL), TKW_FULL);
    assert_ok(order(&a[1], &a[0]));
    assert_ok(order(&a[1], &a[0]));
    assert_int_equal(order(&a[2], &a[0]), TKW_FULL);
    assert_ok(tkw_tickable_remove(s->loop, a[1].handle));
    assert_ok(order(&a[2], &a[0]));
    add(&a[1], (tkw_tickable_spec){.process_tick = act});
    assert_plays(s, 1, 1, "C A B");
}

typedef struct {
    uint32_t *calls;
    uint32_t position;
    tkw_tickable handle;
} chain_link;

static void take_position(void *arg, double value) {
    (void)value;
    chain_link *link = arg;
    link->position = (*link->calls)++;
}

static void a_long_chain_is_sorted_and_searched(void **state) {
    scene *s = *state;
    const uint32_t length = 50000;
    uint32_t calls = 0;
    chain_link *chain = harness_calloc(length, sizeof *chain);
    for (uint32_t i = 0; i < length; i++) {
        chain[i].calls = &calls;
        const tkw_tickable_spec spec = {.process_tick = take_position, .arg = &chain[i]};
        assert_ok(tkw_tickable_add(s->loop, &spec, &chain[i].handle));
    }
    for (uint32_t i = length - 1; i > 0; i--) {
        assert_ok(tkw_tickable_order(s->loop, chain[i].handle, chain[i - 1].handle));
    }
    assert_int_equal(tkw_tickable_order(s->loop, chain[0].handle, chain[length - 1].handle),
                     TKW_INVALID);
    scene_play(s, 1, 1);
    for (uint32_t i = 0; i < length; i++) {
        assert_int_equal(chain[i].position, length - 1 - i);
    }
    free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_frame_calls_the_three_in_order),
        IN_SCENE(ticking_off_leaves_advance_time),
        IN_SCENE(a_tickable_pauses_and_dies_with_its_object),
        IN_SCENE(groups_come_before_registration),
        IN_SCENE(dependencies_reorder_and_a_cycle_is_refused),
        IN_SCENE(a_closed_object_is_in_no_cycle),
        IN_SCENE(adding_and_removing_in_a_round_is_safe),
        IN_SCENE(capacities_refuse_and_recover),
        IN_SCENE(a_long_chain_is_sorted_and_searched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
