/* What a loop's hash makes of tickables, and what it says of a callback that has no name. */
#include <math.h>
#include <string.h>

#include "loop/sample_game.h"
#include "support/testing.h"

typedef enum {
    AS_IT_IS,
    OTHER_ROUND,
    OTHER_GROUP,
    IN_THE_OBJECT,
    ADDED_IN_REVERSE,
    ONE_DEPENDENCY_MORE,
    ONE_REVERSED,
    VARIANTS
} variant;

/* Three tickables, of which the first leads the second. */
static uint64_t hash_of_tickables(variant which, bool roundabout) {
    sample_game game;
    sample_open(&game, sample_config());
    const tkw_object object = tkw_object_open(game.loop, NULL);
    tkw_tickable_spec specs[] = {{.process_tick = sample_on_round, .arg = &game},
                                 {.interpolate = sample_on_round, .arg = &game},
                                 {.advance_time = sample_on_round, .arg = &game}};
    specs[2].process_tick = which == OTHER_ROUND ? sample_on_round : NULL;
    specs[2].group = which == OTHER_GROUP;
    specs[2].object = which == IN_THE_OBJECT ? object : (tkw_object){0};
    tkw_tickable tickables[3];
    tkw_tickable passing = {0};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        const size_t next = which == ADDED_IN_REVERSE ? 2 - i : i;
        assert_ok(roundabout && i == 0 ? tkw_tickable_add(game.loop, specs, &passing) : TKW_OK);
        assert_ok(tkw_tickable_add(game.loop, &specs[next], &tickables[next]));
        if (roundabout && i == 1) {
            assert_ok(tkw_tickable_order(game.loop, tickables[next], passing));
            assert_ok(tkw_tickable_remove(game.loop, passing));
        }
    }
    for (int turn = 0; turn < 2; turn++) {
        if ((turn == 0) == roundabout) {
            const int leader = which == ONE_REVERSED;
            assert_ok(tkw_tickable_order(game.loop, tickables[leader], tickables[1 - leader]));
        } else if (which == ONE_DEPENDENCY_MORE) {
            assert_ok(tkw_tickable_order(game.loop, tickables[0], tickables[2]));
        }
    }
    const uint64_t hash = sample_hash(&game);
    sample_close(&game);
    return hash;
}

static void each_part_of_the_tickables_changes_the_hash_and_their_history_does_not(void **state) {
    (void)state;
    uint64_t hashes[VARIANTS];
    for (variant which = AS_IT_IS; which < VARIANTS; which++) {
        hashes[which] = hash_of_tickables(which, false);
        assert_int_equal(hash_of_tickables(which, true), hashes[which]);
        for (variant earlier = AS_IT_IS; earlier < which; earlier++) {
            assert_int_not_equal(hashes[earlier], hashes[which]);
        }
    }
}

static void expect_unnamed(tkw_loop *loop, const char *words) {
    uint64_t hash;
    tkw_problem problem;
    assert_int_equal(tkw_loop_hash(loop, NULL, &hash, &problem), TKW_UNNAMED);
    if (strstr(problem.text, words) == NULL || strstr(problem.text, "0x") == NULL) {
        fail_msg("'%s' lacks '%s' or an address", problem.text, words);
    }
    assert_ok(tkw_loop_destroy(loop));
}

static void ignore_call(void *arg, const tkw_loop_call *call) {
    (void)arg;
    (void)call;
}

static void a_nameless_callback_is_described(void **state) {
    (void)state;
    const tkw_loop_config config = sample_config();
    tkw_loop *loop = tkw_loop_create(&config);
    assert_ok(tkw_loop_set(
        loop, &(tkw_loop_spec){.fn = ignore_call, .clock = TKW_STEPS, .delay = 4321}, NULL));
    expect_unnamed(loop, "step 4321");
    loop = tkw_loop_create(&config);
    assert_ok(tkw_loop_set(loop, &(tkw_loop_spec){.fn = ignore_call, .delay = 1.5}, NULL));
    expect_unnamed(loop, "due at 1500 ms of game time");
    loop = tkw_loop_create(&config);
    (void)tkw_object_open(loop, &(tkw_object_spec){.on_end = ignore_call});
    expect_unnamed(loop, "on_end");
    loop = tkw_loop_create(&config);
    assert_ok(tkw_tickable_add(loop, &(tkw_tickable_spec){.interpolate = sample_on_round}, NULL));
    expect_unnamed(loop, "tickable");
}

/* Both are due in the next step or frame, but a slower rate would put off only the delay of 1. */
static void a_wait_for_the_next_step_is_not_a_delay_of_one(void **state) {
    (void)state;
    for (int turn = 0; turn < 4; turn++) {
        const bool has_object = turn < 2;
        uint64_t hashes[2];
        for (int delay = 0; delay < 2; delay++) {
            sample_game game;
            sample_open(&game, sample_config());
            const tkw_loop_spec spec = {.fn = sample_on_call,
                                        .clock = turn % 2 == 0 ? TKW_STEPS : TKW_FRAMES,
                                        .delay = delay,
                                        .object = has_object ? tkw_object_open(game.loop, NULL)
                                                             : (tkw_object){0}};
            assert_ok(tkw_loop_set(game.loop, &spec, NULL));
            hashes[delay] = sample_hash(&game);
            sample_close(&game);
        }
        assert_int_equal(hashes[0] != hashes[1], has_object);
    }
}

static uint64_t hash_of_scales(double scale, double held) {
    sample_game game;
    sample_open(&game, sample_config());
    tkw_lens lens;
    assert_ok(tkw_loop_set_scale(game.loop, scale));
    assert_ok(tkw_loop_hold_scale(game.loop, 1, NULL, &lens));
    *(double *)tkw_lens_payload(tkw_loop_scale_lenses(game.loop), lens) = held;
    const uint64_t hash = sample_hash(&game);
    sample_close(&game);
    return hash;
}

static void a_scale_of_zero_or_nan_has_one_hash_whatever_its_sign(void **state) {
    (void)state;
    assert_int_equal(hash_of_scales(-0.0, -0.0), hash_of_scales(0, 0));
    assert_int_equal(hash_of_scales(1, -(double)NAN), hash_of_scales(1, (double)NAN));
    assert_int_not_equal(hash_of_scales(1, (double)NAN), hash_of_scales(1, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_of_the_tickables_changes_the_hash_and_their_history_does_not),
        cmocka_unit_test(a_nameless_callback_is_described),
        cmocka_unit_test(a_wait_for_the_next_step_is_not_a_delay_of_one),
        cmocka_unit_test(a_scale_of_zero_or_nan_has_one_hash_whatever_its_sign),
    };
    return cmocka_run_group_tests_name("loop hashes", tests, NULL, NULL);
}
