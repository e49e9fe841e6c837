/* Rolling actions back, hashing, saving and moving them. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "action/stage.h"
#include "support/harness.h"

typedef struct {
    action_stage *one, *other;
    tkw_problem problem;
} two_stages;

static int set_up(void **state) {
    two_stages *both = harness_calloc(1, sizeof *both);
    both->one = stage_create();
    both->other = stage_create();
    *state = both;
    return 0;
}

static int tear_down(void **state) {
    two_stages *both = *state;
    stage_destroy(both->one);
    stage_destroy(both->other);
    free(both);
    return 0;
}

#define STATE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static tkw_status load_into(two_stages *both, tkw_wheel *wheel, const tkw_names *names) {
    stage_file *file = stage_save(both->one);
    const tkw_status status = tkw_load(wheel, names, file->bytes, file->size, &both->problem);
    free(file);
    return status;
}

static tkw_status try_to_save(two_stages *both, const tkw_names *names) {
    stage_file *file = harness_calloc(1, sizeof *file);
    const tkw_status status = tkw_save(both->one->wheel, names, stage_write, file, &both->problem);
    free(file);
    return status;
}

static void a_play_that_is_saved_and_loaded_on_every_tick_is_the_same(void **state) {
    two_stages *both = *state;
    stage_begin_play(both->one);
    stage_begin_play(both->other);
    for (uint32_t tick = 0; tick < 70; tick++) {
        action_stage *next = stage_create();
        assert_ok(load_into(both, next->wheel, next->names));
        next->world = both->one->world;
        stage_file *before = stage_save(both->one);
        stage_file *after = stage_save(next);
        assert_memory_equal(before, after, sizeof *before);
        free(before);
        free(after);
        stage_destroy(both->one);
        both->one = next;
        assert_int_equal(stage_hash(both->one), stage_hash(both->other));
        assert_int_equal(stage_play_on(both->one, 1), stage_play_on(both->other, 1));
    }
}

static void a_restore_revives_trees_and_kills_later_ones(void **state) {
    action_stage *stage = ((two_stages *)*state)->one;
    stage_begin_play(stage);
    const stage_world world = stage->world;
    const uint64_t hash = stage_hash(stage);
    tkw_snapshot *snapshot = tkw_snapshot_create(stage->wheel);
    assert_ok(tkw_snapshot_take(snapshot));
    const uint64_t future = stage_play_on(stage, 70);
    const tkw_action later = stage_call(stage, 1);
    assert_false(tkw_action_alive(stage->actions, world.watched));

    assert_ok(tkw_snapshot_restore(snapshot));
    stage->world = world;
    assert_true(tkw_action_alive(stage->actions, world.watched));
    assert_int_equal(stage_hash(stage), hash);
    assert_int_equal(stage_play_on(stage, 70), future);
    for (uint32_t i = 0; i < STAGE_STEPS; i++) {
        (void)stage_call(stage, 1);
        assert_false(tkw_action_alive(stage->actions, later));
    }
    tkw_snapshot_destroy(snapshot);
}

static tkw_action variant(action_stage *stage, uint32_t which) {
    tkw_actions *a = stage->actions;
    const tkw_action ease =
        tkw_action_ease(a, &stage->world.light, which == 1 ? 2 : 1, which == 2 ? 8 : 9,
                        which == 3 ? TKW_EASE_IN_QUAD : TKW_EASE_LINEAR);
    const tkw_action steps[] = {which == 4 ? tkw_action_relative(a, ease) : ease,
                                stage_call(stage, which == 5 ? 2 : 1),
                                tkw_action_delay(a, which == 6 ? 4 : 3)};
    return tkw_action_repeat(a, which == 7 ? 3 : 2,
                             which == 8 ? tkw_action_parallel(a, steps, COUNT_OF(steps))
                                        : tkw_action_sequence(a, steps, COUNT_OF(steps)));
}

static void every_part_of_a_tree_changes_the_hash(void **state) {
    (void)state;
    uint64_t hashes[14] = {0};
    for (uint32_t which = 0; which < COUNT_OF(hashes); which++) {
        action_stage *stage = stage_create();
        const tkw_action tree = variant(stage, which);
        const tkw_action_spec spec = {.flags = which == 9 ? TKW_ONCE_PER_ADVANCE : 0};
        stage->world.light = which == 10 ? 0.5F : 0;
        assert_ok(which == 11 ? TKW_OK : tkw_action_start(stage->actions, tree, &spec));
        assert_ok(tkw_advance(stage->wheel, 3));
        assert_ok(which == 12 ? tkw_action_finish(stage->actions, tree) : TKW_OK);
        assert_ok(which == 13 ? tkw_action_pause(stage->actions, tree) : TKW_OK);
        hashes[which] = stage_hash(stage);
        for (uint32_t earlier = 0; earlier < which; earlier++) {
            assert_int_not_equal(hashes[earlier], hashes[which]);
        }
        stage_destroy(stage);
    }
}

static void the_order_of_building_unstarted_trees_is_not_in_the_hash(void **state) {
    two_stages *both = *state;
    const uint64_t empty = stage_hash(both->one);
    assert_ok(tkw_action_cancel(both->one->actions, variant(both->one, 0)));
    assert_int_equal(stage_hash(both->one), empty);
    for (uint32_t which = 0; which <= 8; which++) {
        (void)variant(both->one, which);
        (void)variant(both->other, 8 - which);
    }
    assert_int_equal(stage_hash(both->one), stage_hash(both->other));
}

static tkw_yield wait_at_a_line(void *arg, tkw_routine *routine) {
    (void)arg;
    TKW_ROUTINE_BEGIN(routine);
    TKW_WAIT(routine, 5);
    TKW_ROUTINE_END(routine);
}

static void a_routine_that_waits_at_a_line_number_is_not_saved(void **state) {
    two_stages *both = *state;
    const action_stage *stage = both->one;
    const tkw_name_spec spec = {.name = "guard", .arg_is_number = true};
    assert_ok(tkw_names_add_routine(stage->names, &spec, wait_at_a_line));
    assert_ok(tkw_action_start(stage->actions,
                               tkw_action_routine(stage->actions, wait_at_a_line, NULL), NULL));
    assert_ok(try_to_save(both, stage->names));
    assert_ok(tkw_tick(stage->wheel));
    assert_int_equal(try_to_save(both, stage->names), TKW_UNNAMED);
    assert_non_null(strstr(both->problem.text, "guard"));
    assert_non_null(strstr(both->problem.text, "TKW_WAIT_AT"));
    assert_int_not_equal(stage_hash(stage), stage_hash(both->other));
}

static bool any_from_id(void *stage, uint64_t id, void **value) {
    *value = stage;
    return id == 0;
}

static bool any_to_id(void *stage, void *value, uint64_t *id) {
    *id = 0;
    return stage != value;
}

static void a_target_needs_a_name_of_its_own_type_and_size(void **state) {
    two_stages *both = *state;
    action_stage *stage = both->one;
    const tkw_action ease = tkw_action_ease(stage->actions, stage->world.position, 1, 5, 0);
    assert_int_equal(try_to_save(both, stage->names), TKW_UNNAMED);
    assert_ok(tkw_action_cancel(stage->actions, ease));

    (void)tkw_action_ease_int64(stage->actions, &stage->world.gold, 1, 5, TKW_EASE_LINEAR);
    tkw_names *names = tkw_names_create();
    const tkw_name_spec spec = {.name = "gold", .to_id = any_to_id, .from_id = any_from_id};
    assert_int_equal(tkw_names_add_floats(names, &spec, 0), TKW_INVALID);
    assert_int_equal(tkw_names_add_floats(names, &spec, 5), TKW_INVALID);
    assert_int_equal(tkw_names_add_number(names, &spec, (tkw_number_type)3), TKW_INVALID);
    assert_int_equal(
        tkw_names_add_floats(names, &(tkw_name_spec){.name = "x", .arg_is_number = true}, 1),
        TKW_INVALID);
    assert_ok(tkw_names_add_number(names, &spec, TKW_NUMBER_INT32));
    assert_int_equal(load_into(both, both->other->wheel, names), TKW_UNNAMED);
    tkw_names_destroy(names);
}

static void a_tree_that_could_hold_a_tick_is_not_saved(void **state) {
    two_stages *both = *state;
    tkw_actions *a = both->one->actions;
    const tkw_action slow = tkw_action_repeat(
        a, UINT32_MAX, TKW_SEQUENCE(a, stage_call(both->one, 1), tkw_action_delay(a, 1)));
    (void)tkw_action_repeat(a, 1000, tkw_action_repeat(a, 1000, stage_call(both->one, 1)));
    assert_ok(load_into(both, both->other->wheel, both->other->names));
    (void)tkw_action_repeat(a, 2000, tkw_action_repeat(a, 1000, stage_call(both->one, 1)));
    assert_int_equal(try_to_save(both, both->one->names), TKW_RANGE);
    assert_true(tkw_action_alive(both->other->actions, slow));
}

static void a_store_that_is_too_small_or_missing_refuses_the_load(void **state) {
    two_stages *both = *state;
    stage_begin_play(both->one);
    const tkw_actions_config configs[] = {{.max_actions = 2, .max_steps = STAGE_STEPS},
                                          {.max_actions = 32, .max_steps = 8},
                                          {.max_actions = 32, .id = 7},
                                          {.max_actions = 4096}};
    const tkw_status answers[] = {TKW_FULL, TKW_FULL, TKW_RANGE, TKW_OK};
    const char *const words[] = {"max_actions", "max_steps", "action store", ""};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        tkw_wheel *wheel = tkw_create(&(tkw_config){.max_timers = 128, .user = both->other});
        tkw_actions *actions = tkw_actions_create(wheel, &configs[i]);
        assert_int_equal(load_into(both, wheel, both->other->names), answers[i]);
        assert_non_null(strstr(both->problem.text, words[i]));
        assert_int_equal(tkw_action_alive(actions, both->one->world.part), answers[i] == TKW_OK);
        assert_ok(tkw_actions_destroy(actions));
        assert_ok(tkw_destroy(wheel));
    }
}

static tkw_arrivals *move_unit(two_stages *both) {
    stage_file *file = harness_calloc(1, sizeof *file);
    tkw_arrivals *arrivals = NULL;
    assert_ok(tkw_scope_export(both->one->wheel, both->one->world.unit, both->one->names,
                               stage_write, file, NULL));
    assert_ok(tkw_scope_import(both->other->wheel, both->other->names, file->bytes, file->size,
                               &arrivals, NULL));
    assert_ok(tkw_scope_drop(both->one->wheel, both->one->world.unit));
    free(file);
    return arrivals;
}

static void a_unit_moves_with_its_trees_their_parts_and_their_waits(void **state) {
    two_stages *both = *state;
    action_stage *stayed = stage_create();
    stage_begin_play(stayed);
    stage_begin_play(both->one);
    assert_ok(tkw_advance(both->other->wheel, 1000));
    const stage_world before = both->one->world;
    tkw_arrivals *arrivals = move_unit(both);
    assert_int_equal(both->one->world.trace, before.trace);
    assert_false(tkw_action_alive(both->one->actions, before.watched));
    assert_int_equal(tkw_arrived_action(arrivals, before.draft).id, 0);
    assert_int_equal(tkw_arrived_action(arrivals, before.held).id, 0);

    stage_world *world = &both->other->world;
    memcpy(world->position, before.position, sizeof world->position);
    const tkw_action watched = tkw_arrived_action(arrivals, before.watched);
    assert_true(tkw_action_alive(both->other->actions, tkw_arrived_action(arrivals, before.part)));
    for (uint32_t tick = 0; tick < 60; tick++) {
        assert_ok(tkw_tick(stayed->wheel));
        assert_ok(tkw_tick(both->other->wheel));
        assert_memory_equal(world->position, stayed->world.position, sizeof world->position);
        assert_int_equal(tkw_action_alive(both->other->actions, watched),
                         tkw_action_alive(stayed->actions, stayed->world.watched));
        assert_true(world->gold == 0 || !tkw_action_alive(both->other->actions, watched));
    }
    assert_int_equal(world->gold, 1000);
    tkw_arrivals_destroy(arrivals);
    stage_destroy(stayed);
}

static tkw_yield keep_answer(void *answer, tkw_routine *routine) {
    const action_stage *stage = answer;
    TKW_ROUTINE_BEGIN(routine);
    TKW_AWAIT_AT(routine, 1, stage->world.watched);
    ((action_stage *)answer)->world.score = routine->status == TKW_GONE ? 1 : -1;
    TKW_ROUTINE_END(routine);
}

static bool stage_to_id(void *stage, void *arg, uint64_t *id) {
    *id = 0;
    return stage == arg;
}

static void a_wait_that_a_move_cuts_ends_as_gone_on_either_side(void **state) {
    two_stages *both = *state;
    action_stage *stage = both->one;
    const tkw_name_spec spec = {.name = "keep", .to_id = stage_to_id, .from_id = any_from_id};
    assert_ok(tkw_names_add_routine(both->one->names, &spec, keep_answer));
    assert_ok(tkw_names_add_routine(both->other->names, &spec, keep_answer));
    for (int waiter_moves = 0; waiter_moves < 2; waiter_moves++) {
        stage->world.unit = tkw_scope_open(stage->wheel, NULL);
        stage->world.watched = tkw_action_delay(stage->actions, 50);
        const tkw_action_spec in_unit = {.scope = stage->world.unit};
        assert_ok(
            tkw_action_start(stage->actions, stage->world.watched, waiter_moves ? NULL : &in_unit));
        assert_ok(tkw_action_start(stage->actions,
                                   tkw_action_routine(stage->actions, keep_answer, stage),
                                   waiter_moves ? &in_unit : NULL));
        assert_ok(tkw_advance(stage->wheel, 5));
        tkw_arrivals_destroy(move_unit(both));
        action_stage *waiting = waiter_moves ? both->other : both->one;
        assert_int_equal(waiting->world.score, 0);
        assert_ok(tkw_tick(waiting->wheel));
        assert_int_equal(waiting->world.score, 1);
    }
}

static void a_finish_that_waits_moves_with_its_action(void **state) {
    two_stages *both = *state;
    action_stage *stage = both->one;
    stage->world.unit = tkw_scope_open(stage->wheel, NULL);
    const tkw_action ease = tkw_action_ease(stage->actions, &stage->world.light, 4, 500, 0);
    assert_ok(
        tkw_action_start(stage->actions, ease, &(tkw_action_spec){.scope = stage->world.unit}));
    assert_ok(tkw_action_finish(stage->actions, ease));
    tkw_arrivals_destroy(move_unit(both));
    assert_ok(tkw_sync(both->one->wheel));
    assert_ok(tkw_sync(both->other->wheel));
    assert_true(both->one->world.light == 0 && both->other->world.light == 4);
}

typedef struct {
    action_stage *stage;
    _Atomic(bool) is_done;
    uint32_t faults;
} busy_worker;

static void *build_and_start(void *arg) {
    busy_worker *worker = arg;
    tkw_actions *a = worker->stage->actions;
    for (uint32_t i = 0; i < 3000; i++) {
        const tkw_action tree = TKW_SEQUENCE(a, tkw_action_delay(a, 1));
        tkw_status status = tkw_action_append(a, tree, variant(worker->stage, i % 9));
        if (status == TKW_OK && i % 16 == 0) {
            status = tkw_action_start(a, tree, NULL);
            sched_yield();
        }
        tkw_action_cancel(a, tree);
        worker->faults += status != TKW_OK && status != TKW_FULL ? 1 : 0;
    }
    worker->is_done = true;
    return NULL;
}

static void a_worker_may_build_and_start_while_the_owner_saves(void **state) {
    two_stages *both = *state;
    busy_worker worker = {.stage = both->one};
    const pthread_t thread = harness_start(build_and_start, &worker);
    do {
        assert_ok(load_into(both, both->other->wheel, both->other->names));
        assert_ok(tkw_tick(both->other->wheel));
        assert_ok(tkw_tick(both->one->wheel));
    } while (!worker.is_done);
    harness_join(thread);
    assert_int_equal(worker.faults, 0);
}

static tkw_ticks idle(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    return TKW_STOP;
}

static void *start_draft(void *arg) {
    action_stage *stage = arg;
    harness_require(tkw_action_start(stage->actions, stage->world.draft, NULL) == TKW_OK, "start");
    stage->world.draft = (tkw_action){0};
    return NULL;
}

/* A walk asks for this id after it has listed the timers, and before it comes to the store. */
static bool start_draft_then_to_id(void *stage, void *arg, uint64_t *id) {
    if (((action_stage *)stage)->world.draft.id != 0) {
        harness_elsewhere(start_draft, stage);
    }
    return stage_to_id(stage, arg, id);
}

static void a_tree_that_a_worker_starts_during_a_save_is_saved_unstarted(void **state) {
    two_stages *both = *state;
    action_stage *stage = both->one;
    const tkw_name_spec spec = {
        .name = "idle", .fn = idle, .to_id = start_draft_then_to_id, .from_id = any_from_id};
    assert_ok(tkw_names_add(stage->names, &spec));
    assert_ok(tkw_names_add(both->other->names, &spec));
    (void)tkw_after(stage->wheel, 5, idle, stage);
    for (uint32_t which = 0; which < 10; which++) {
        const tkw_action tree = which < 9
                                    ? variant(stage, which)
                                    : tkw_action_forever(stage->actions, stage_routine(stage, 1));
        const uint64_t unstarted = stage_hash(stage);
        stage->world.draft = tree;
        assert_ok(load_into(both, both->other->wheel, both->other->names));
        assert_int_not_equal(stage_hash(stage), unstarted);
        assert_int_equal(stage_hash(both->other), unstarted);
        assert_ok(tkw_action_start(both->other->actions, tree, NULL));
        assert_int_equal(stage_hash(both->other), stage_hash(stage));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STATE_TEST(a_play_that_is_saved_and_loaded_on_every_tick_is_the_same),
        STATE_TEST(a_restore_revives_trees_and_kills_later_ones),
        cmocka_unit_test(every_part_of_a_tree_changes_the_hash),
        STATE_TEST(the_order_of_building_unstarted_trees_is_not_in_the_hash),
        STATE_TEST(a_routine_that_waits_at_a_line_number_is_not_saved),
        STATE_TEST(a_target_needs_a_name_of_its_own_type_and_size),
        STATE_TEST(a_tree_that_could_hold_a_tick_is_not_saved),
        STATE_TEST(a_store_that_is_too_small_or_missing_refuses_the_load),
        STATE_TEST(a_unit_moves_with_its_trees_their_parts_and_their_waits),
        STATE_TEST(a_wait_that_a_move_cuts_ends_as_gone_on_either_side),
        STATE_TEST(a_finish_that_waits_moves_with_its_action),
        STATE_TEST(a_worker_may_build_and_start_while_the_owner_saves),
        STATE_TEST(a_tree_that_a_worker_starts_during_a_save_is_saved_unstarted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
