/* What keeps ticks short and storage small, counted in moves and chunks. */
#include "support/insides.h"
#include "support/rig.h"

enum {
    CROWD = 1000000
};

typedef struct {
    uintptr_t next;
    tkw_ticks tick;
    bool wrong;
} roll_call;

static tkw_ticks answer_roll(void *number, const tkw_call *call) {
    roll_call *const roll = call->user;
    roll->wrong |= (uintptr_t)number != roll->next++ || call->tick != roll->tick;
    return TKW_CONTINUE;
}

static void a_crowd_on_a_far_tick_moves_down_in_small_shares(void **state) {
    (void)state;
    /* The first tick of a far slot leaves the least time, on each level. */
    const tkw_ticks due_ticks[] = {UINT64_C(3) << 12, UINT64_C(2) << 20, UINT64_C(2) << 28};
    for (size_t i = 0; i < COUNT_OF(due_ticks); i++) {
        const uintptr_t crowd = i == 0 ? CROWD : CROWD / 10;
        roll_call roll = {.tick = due_ticks[i]};
        tkw_wheel *const wheel = tkw_create(&(tkw_config){.user = &roll});
        for (uintptr_t number = 0; number < crowd; number++) {
            (void)tkw_after(wheel, roll.tick, answer_roll, (void *)number);
        }
        assert_ok(tkw_advance(wheel, roll.tick - 9000));
        uint32_t far = insides_far_positions(wheel);
        assert_true(far >= crowd);
        while (tkw_now(wheel) + 1 < roll.tick) {
            assert_ok(tkw_tick(wheel));
            assert_true(far - insides_far_positions(wheel) <= crowd / 4096 + 128);
            far = insides_far_positions(wheel);
        }
        assert_int_equal(far, 0);
        assert_int_equal(roll.next, 0);
        assert_ok(tkw_tick(wheel));
        assert_int_equal(roll.next, crowd);
        assert_false(roll.wrong);
        assert_ok(tkw_destroy(wheel));
    }
}

static void one_survivor_in_each_chunk_does_not_pin_the_storage(void **state) {
    (void)state;
    enum {
        SURVIVORS = 4000
    };
    const tkw_ticks due_ticks[] = {100, 100000};
    for (size_t i = 0; i < COUNT_OF(due_ticks); i++) {
        roll_call roll = {.tick = due_ticks[i]};
        tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = SURVIVORS, .user = &roll});
        for (uintptr_t number = 0; number < SURVIVORS; number++) {
            (void)tkw_after(wheel, roll.tick, answer_roll, (void *)number);
            for (uint32_t hole = 0; hole < 63; hole++) {
                assert_ok(tkw_cancel(wheel, tkw_after(wheel, roll.tick, answer_roll, NULL)));
            }
        }
        assert_no_fault(insides_check(wheel));
        assert_true(insides_touched_positions(wheel) <= SURVIVORS * 3);
        assert_ok(tkw_advance(wheel, roll.tick));
        assert_int_equal(roll.next, SURVIVORS);
        assert_false(roll.wrong);
        assert_ok(tkw_destroy(wheel));
    }
}

/* A cancel leaves its entry in the chunk, and by then the record may be another timer's. */
static void merging_does_not_move_a_cancelled_entry(void **state) {
    (void)state;
    enum {
        SURVIVORS = 200,
        SETS = 200000
    };
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 2 * SURVIVORS});
    tkw_timer survivors[SURVIVORS] = {{0}};
    uint64_t seed = 1;
    for (uint32_t set = 0; set < SETS; set++) {
        const tkw_timer timer = tkw_after(wheel, 100, answer_roll, NULL);
        if (harness_random(&seed, 32) == 0) {
            tkw_timer *const replaced = &survivors[harness_random(&seed, SURVIVORS)];
            (void)tkw_cancel(wheel, *replaced);
            *replaced = timer;
            assert_no_fault(insides_check(wheel));
        } else {
            assert_ok(tkw_cancel(wheel, timer));
        }
    }
    assert_ok(tkw_destroy(wheel));
}

static void places_that_are_far_apart_still_sort(void **state) {
    (void)state;
    const uintptr_t crowds[] = {2, 3, 20, 25, 40, 41, 200, 5000};
    const uint64_t gaps[] = {
        1, 1000, 1000000, UINT64_C(1) << 31, (UINT64_C(1) << 32) - 2, UINT64_C(1) << 34};
    for (size_t i = 0; i < COUNT_OF(crowds) * COUNT_OF(gaps); i++) {
        const uintptr_t crowd = crowds[i / COUNT_OF(gaps)];
        roll_call roll = {.tick = 50};
        tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 5000, .user = &roll});
        tkw_timer timers[5000];
        for (uintptr_t number = 0; number < crowd; number++) {
            insides_skip_places(wheel, number % 3 == 1 ? gaps[i % COUNT_OF(gaps)] : 0);
            timers[number] = tkw_after(wheel, roll.tick, answer_roll, (void *)number);
            assert_ok(tkw_pause(wheel, timers[number]));
        }
        /* 7919 is prime, so this files each of them once, in a scrambled order. */
        for (uintptr_t step = crowd; step-- > 0;) {
            assert_ok(tkw_resume(wheel, timers[step * 7919 % crowd]));
        }
        assert_ok(tkw_advance(wheel, roll.tick));
        assert_int_equal(roll.next, crowd);
        assert_false(roll.wrong);
        assert_ok(tkw_destroy(wheel));
    }
}

/* The longest list of upcoming timers, whose end ASan watches. */
static void a_pass_just_under_the_prefetch_limit_may_come_before_a_larger_one(void **state) {
    (void)state;
    enum {
        FIRST = 4095,
        BOTH = 14000
    };
    roll_call roll = {.tick = 1};
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = BOTH, .user = &roll});
    for (uintptr_t number = 0; number < BOTH; number++) {
        (void)tkw_after(wheel, number < FIRST ? 1 : 2, answer_roll, (void *)number);
    }
    assert_ok(tkw_tick(wheel));
    assert_int_equal(roll.next, FIRST);
    roll.tick = 2;
    assert_ok(tkw_tick(wheel));
    assert_int_equal(roll.next, BOTH);
    assert_false(roll.wrong);
    assert_ok(tkw_destroy(wheel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_on_a_far_tick_moves_down_in_small_shares),
        cmocka_unit_test(one_survivor_in_each_chunk_does_not_pin_the_storage),
        cmocka_unit_test(merging_does_not_move_a_cancelled_entry),
        cmocka_unit_test(places_that_are_far_apart_still_sort),
        cmocka_unit_test(a_pass_just_under_the_prefetch_limit_may_come_before_a_larger_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
