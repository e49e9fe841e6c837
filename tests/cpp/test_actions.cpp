/* action.hpp. */
#include <tickwheel/action.hpp>

#include "cpp/fixture.hpp"

namespace {

void lambdas_and_steps_make_a_tree(void ** /*state*/) {
    journal seen;
    const auto log = [&seen](char what) {
        return [&seen, what](const tkw_action_event &event) { seen.add(what, event.tick); };
    };
    float light = 0;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    tkw::step twice = a.repeat(2, a.sequence(a.delay(5), log('k')));
    tkw::step scene = a.sequence(std::move(twice), tkw_action_delay(a.get(), 1), a.sequence(),
                                 a.parallel(a.ease(light, 8, 4), log('p')));
    assert_ok(a.append(scene.get(), log('z')));
    tkw::action run;
    assert_ok(a.start({}, std::move(scene), log('f'), &run));
    assert_ok(wheel.advance(12));
    assert_true(light == 2);
    assert_ok(run.pause());
    assert_ok(wheel.advance(100));
    assert_ok(run.resume());
    assert_ok(wheel.advance(100));
    assert_string_equal(seen.text(), "k5 k10 p11 z115 f115");
    assert_false(run.alive());
}

void small_callables_need_no_allocation_in_a_tree(void ** /*state*/) {
    int calls = 0;
    double value = 0;
    const auto count = [&calls] { calls++; };
    const auto once = [&calls](tkw_routine &) {
        calls++;
        return tkw_yield_done();
    };
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    const auto square = [](float t) { return t * t; };
    assert_ok(a.start({}, a.sequence(count, a.routine(once), a.ease(value, 8, 2, square)), count));
    assert_ok(wheel.advance(2));
    assert_true(value == 2);
    assert_ok(wheel.tick());
    assert_int_equal(calls, 3);
    assert_int_equal(allocations(), 0);
}

void every_kind_of_value_is_eased(void ** /*state*/) {
    float real = 0;
    float pair[2] = {0, 10};
    int32_t small = 0;
    int64_t large = 0;
    int64_t behind = 4;
    double moved = 100;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    tkw_property_spec spec{};
    spec.components = 2;
    spec.to[0] = spec.to[1] = 2;
    spec.ticks = 4;
    tkw::action run = a.start(a.parallel(
        a.ease([&] { return real; }, [&](float next) { real = next; }, 8, 4, TKW_EASE_IN_QUAD),
        a.ease([&] { return behind; }, [&](int64_t next) { behind = next; }, 12, 4,
               [](float t) { return t / 2; }),
        a.property(
            spec, [&](float *values) { std::memcpy(values, pair, sizeof pair); },
            [&](const float *values) { std::memcpy(pair, values, sizeof pair); }),
        a.ease(small, 0x02000003, 4), a.ease(large, -6, 4), a.relative(a.ease(moved, 10, 4))));
    assert_ok(wheel.advance(2));
    assert_true(real == 2 && behind == 6 && pair[0] == 1 && pair[1] == 6);
    assert_true(large == -3 && moved == 105);
    assert_ok(run.finish());
    assert_ok(wheel.sync());
    assert_true(real == 8 && behind == 12 && pair[1] == 2 && small == 0x02000003 && moved == 110);
}

void a_routines_captures_survive_its_waits(void ** /*state*/) {
    journal seen;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    const tkw::action run = a.start(a.routine([&seen, lap = 0U](tkw_routine &routine) mutable {
        TKW_ROUTINE_BEGIN(&routine);
        while (++lap <= 3) {
            TKW_WAIT(&routine, lap);
            seen.add('l', routine.event.tick);
        }
        TKW_ROUTINE_END(&routine);
    }));
    assert_ok(wheel.advance(20));
    assert_string_equal(seen.text(), "l2 l4 l7");
}

/* One step of each kind that holds a callable: four allocations, and five tokens. */
tkw::step one_of_each(tkw::actions_ref a, tally &counts, float &value) {
    return a.sequence(
        a.delay(2), token(counts),
        a.routine([held = token(counts)](tkw_routine &) { return tkw_yield_done(); }),
        a.ease(value, 1, 1, [held = token(counts)](float t) { return t; }),
        a.ease([held = token(counts)] { return 0; }, [held = token(counts)](int32_t) {}, 1, 1));
}

void a_steps_callable_is_destroyed_however_its_tree_ends(void ** /*state*/) {
    tally counts;
    float value = 0;
    int destroyed_at_end = -1;
    const auto note = [&] { destroyed_at_end = counts.destroyed; };
    {
        tkw::wheel wheel(small_wheel());
        tkw::actions a(wheel, small_store());
        assert_ok(a.start({}, one_of_each(a, counts, value), note));
        assert_ok(wheel.advance(4));
        assert_tally(counts, 1, 5);
        assert_int_equal(destroyed_at_end, 5);

        static_cast<void>(one_of_each(a, counts, value));
        assert_tally(counts, 1, 10);

        static_cast<void>(a.start(one_of_each(a, counts, value)));
        assert_ok(wheel.sync());
        assert_tally(counts, 1, 15);

        a.start(wheel.open_scope(note), one_of_each(a, counts, value));
        assert_ok(wheel.sync());
        assert_int_equal(destroyed_at_end, 20);

        one_of_each(a, counts, value).detach();
        assert_ok(a.start({}, a.repeat_forever(one_of_each(a, counts, value)), token(counts)));
    }
    assert_tally(counts, 2, 31);
}

void a_failure_reaches_the_start_and_frees_every_callable(void ** /*state*/) {
    void (*const none)() = nullptr;
    float (*const no_curve)(float) = nullptr;
    tally counts;
    float value = 0;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    const auto start = [&](tkw::step bad) {
        return a.start({}, a.sequence(token(counts), std::move(bad), token(counts)), token(counts));
    };
    assert_int_equal(start(a.call(none)), TKW_INVALID);
    assert_int_equal(start(a.ease(value, 1, 1, no_curve)), TKW_INVALID);
    assert_int_equal(start(tkw::step()), TKW_GONE);
    assert_int_equal(
        start(a.ease(value, 1, TKW_NEVER, [held = token(counts)](float t) { return t; })),
        TKW_RANGE);
    const tkw::actions other(wheel, small_store());
    assert_int_equal(start(other.call(token(counts))), TKW_INVALID);
    assert_tally(counts, 0, 17);
    assert_int_equal(a.start({}, token(counts), none), TKW_INVALID);
    assert_int_equal(a.start(tkw_scope{}, token(counts)).id, 0);
    assert_int_equal(a.append(tkw_action{}, token(counts)), TKW_GONE);
    assert_tally(counts, 0, 20);
    while (tkw_action_alive(a.get(), a.delay(1).detach())) {
    }
    assert_int_equal(a.start({}, token(counts), nullptr), TKW_FULL);
    assert_tally(counts, 0, 21);
}

void each_refused_allocation_in_a_tree_loses_nothing(void ** /*state*/) {
    const int count = refuse_each_allocation([] {
        tally counts;
        float value = 0;
        tkw::wheel wheel(small_wheel());
        tkw::actions a(wheel, small_store());
        const tkw_status status = a.start({}, one_of_each(a, counts, value), token(counts));
        assert_true(status == TKW_OK || (status == TKW_FULL && counts.destroyed == 6));
        return status == TKW_OK;
    });
    assert_int_equal(count, 5);
}

void a_sequence_that_is_fed_for_ever_frees_as_it_goes(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    const tkw::action queue = a.start(a.sequence(a.delay(2)));
    for (int i = 0; i < 100; i++) {
        assert_ok(a.append(queue.get(), a.sequence(token(counts), a.delay(1))));
        assert_ok(wheel.tick());
    }
    assert_tally(counts, 99, 99);
}

void a_steps_destructor_may_use_the_store(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    tkw::action own;
    own = a.start(a.sequence([spare = a.call(token(counts))] {},
                             [other = a.start(a.sequence(a.delay(9), token(counts)))] {},
                             [&own, held = token(counts)] {
                                 own = tkw::action();
                                 held();
                             },
                             token(counts)));
    a.start(a.sequence(a.delay(99), [spare = a.call(token(counts))] {})).detach();
    a.call([spare = a.call(token(counts))] {}).detach();
    assert_ok(wheel.advance(20));
    assert_tally(counts, 1, 4);
    a = tkw::actions(wheel, small_store());
    assert_tally(counts, 1, 6);
}

void a_store_may_outlive_its_wheel(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    const tkw::action run = a.start(a.sequence(a.delay(5), token(counts)));
    const tkw::step draft = a.call(token(counts));
    wheel = tkw::wheel(small_wheel());
    assert_tally(counts, 0, 1);
    assert_false(run.alive());
}

void an_action_is_paused_resumed_and_finished_in_a_batch(void ** /*state*/) {
    int32_t value = 0;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    const tkw::action run = a.start(a.ease(value, 100, 100));
    tkw::batch batch(wheel, 1);
    assert_ok(a.in(batch).pause(run));
    assert_ok(wheel.advance(2));
    batch = tkw::batch(wheel, 2);
    assert_ok(a.in(batch).resume(run.get()));
    assert_ok(wheel.advance(10));
    assert_int_equal(value, 2);
    batch = tkw::batch(wheel, 3);
    assert_ok(a.in(batch).finish(run));
    assert_ok(wheel.advance(3));
    assert_int_equal(value, 5);
    assert_ok(batch.submit());
    assert_ok(wheel.sync());
    assert_int_equal(value, 100);
    assert_int_equal(a.pause(run), TKW_GONE);
}

void an_action_is_replaced_in_a_batch(void ** /*state*/) {
    tally old;
    tally next;
    tkw::wheel wheel(small_wheel());
    tkw::actions a(wheel, small_store());
    tkw::action order = a.start(a.repeat_forever(token(old)));
    tkw::batch batch(wheel, 1);
    assert_ok(a.in(batch).replace(order, a.in(batch).start(token(next))));
    assert_ok(wheel.advance(2));
    assert_ok(batch.submit());
    assert_false(bool(a.in(batch).start(a.delay(1))));
    assert_ok(wheel.advance(2));
    assert_tally(old, 2, 1);
    assert_tally(next, 1, 1);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        counted_test(lambdas_and_steps_make_a_tree),
        counted_test(small_callables_need_no_allocation_in_a_tree),
        counted_test(every_kind_of_value_is_eased),
        counted_test(a_routines_captures_survive_its_waits),
        counted_test(a_steps_callable_is_destroyed_however_its_tree_ends),
        counted_test(a_failure_reaches_the_start_and_frees_every_callable),
        counted_test(each_refused_allocation_in_a_tree_loses_nothing),
        counted_test(a_sequence_that_is_fed_for_ever_frees_as_it_goes),
        counted_test(a_steps_destructor_may_use_the_store),
        counted_test(a_store_may_outlive_its_wheel),
        counted_test(an_action_is_paused_resumed_and_finished_in_a_batch),
        counted_test(an_action_is_replaced_in_a_batch),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
