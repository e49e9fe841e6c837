/* loop.hpp and lens.hpp. */
#include <tickwheel/loop.hpp>

#include "cpp/fixture.hpp"

namespace {

constexpr double one_step = 0.25;

void run_frames(tkw::loop &loop, int frames) {
    for (int i = 0; i < frames; i++) {
        assert_ok(loop.frame(one_step));
    }
}

void a_loop_timers_callable_is_destroyed_however_it_ends(void ** /*state*/) {
    tally counts;
    {
        tkw::loop loop(small_loop());
        const tkw::loop_timer done = loop.after(0.5, token(counts));
        tkw::loop_timer cancelled = loop.every(1, token(counts), TKW_STEPS);
        tkw::object object = loop.open_object(token(counts));
        loop.every(object, 1, token(counts), TKW_FRAMES);
        loop.after(object.get(), 9, token(counts));
        loop.after(9, token(counts)).detach();
        run_frames(loop, 2);
        assert_tally(counts, 5, 1);
        assert_ok(cancelled.cancel());
        assert_ok(object.close());
        run_frames(loop, 2);
        assert_tally(counts, 6, 5);
        assert_ok(tkw_loop_disown(loop.get()));
    }
    assert_tally(counts, 6, 6);
}

void a_loop_call_that_fails_destroys_its_callable_at_once(void ** /*state*/) {
    void (*const none)() = nullptr;
    tally counts;
    tkw::loop loop(small_loop());
    tkw::object closed = loop.open_object();
    assert_ok(closed.close());
    assert_false(bool(loop.after(-1, token(counts))));
    assert_false(bool(loop.every(0, token(counts))));
    assert_int_equal(loop.after(closed, 1, token(counts)).id, 0);
    assert_int_equal(loop.every(tkw_object{}, 1, token(counts)).id, 0);
    assert_false(bool(loop.open_child(closed, token(counts))));
    assert_int_equal(loop.add_tickable(closed, token(counts)).id, 0);
    assert_int_equal(loop.hold_scale(-1, {}, token(counts)), TKW_RANGE);
    assert_int_equal(loop.add_tickable(tkw_tickable_spec{}, tkw::phases(token(counts), none)),
                     TKW_INVALID);
    assert_tally(counts, 0, 8);
    assert_int_equal(loop.set({}, none), TKW_INVALID);
    assert_false(bool(loop.open_object(none)));
    assert_false(bool(loop.add_tickable(none)));
    assert_int_equal(loop.hold_pause({}, none), TKW_INVALID);
    tkw_loop_config bad = small_loop();
    bad.groups = TKW_MAX_GROUPS + 1;
    assert_int_equal(tkw::loop(bad).frame(1), TKW_INVALID);
}

void small_callables_need_no_allocation_in_a_loop_or_a_set(void ** /*state*/) {
    int calls = 0;
    const auto count = [&calls] { calls++; };
    tkw::loop loop(small_loop());
    tkw::lens_set<> set(loop.wheel_of(TKW_STEPS), {}, count);
    tkw::object object = loop.open_object(count);
    const tkw_loop_timer timer = loop.after(object, one_step, count);
    tkw_loop_timer_info info{};
    assert_ok(tkw_loop_query(loop.get(), timer, &info));
    assert_int_equal(info.flags, 0);
    loop.add_tickable(object, count);
    loop.add_tickable(object, tkw::phases(nullptr, nullptr, count));
    assert_ok(set.acquire().on_finish(count));
    run_frames(loop, 1);
    assert_ok(object.close());
    run_frames(loop, 1);
    assert_int_equal(calls, 7);
    assert_int_equal(allocations(), 0);
}

void a_loop_timer_is_steered_and_keeps_its_mutable_captures(void ** /*state*/) {
    journal seen;
    tkw_loop_config config = small_loop();
    config.user = &seen;
    tkw::loop loop(config);
    tkw::object unit = loop.open_object();
    const tkw::object casts = loop.open_child(unit);
    tkw_loop_spec spec{};
    spec.clock = TKW_STEPS;
    spec.period = 1;
    spec.flags = TKW_NOTIFY_END;
    spec.object = casts.get();
    tkw::loop_timer timer;
    const auto count = [what = 'a'](const tkw_loop_call &call) mutable {
        static_cast<journal *>(call.user)->add(what++,
                                               tkw::loop_ref(call.loop).wheel_of(TKW_STEPS).now());
    };
    assert_ok(loop.set(spec, count, &timer));
    assert_ok(timer.reset(3));
    assert_ok(timer.set_period(2));
    assert_ok(timer.set_count(2));
    assert_ok(unit.set_rate({1, 2}));
    assert_ok(timer.pause());
    run_frames(loop, 4);
    assert_ok(timer.resume());
    double remaining = 0;
    assert_ok(timer.remaining(&remaining));
    assert_true(remaining == 3);
    int visited = 0;
    assert_ok(loop.visit(casts, [&](tkw_loop_timer, const tkw_loop_timer_info &) { visited++; }));
    assert_ok(loop.visit_objects([&](tkw_object, const tkw_object_info &) { visited += 10; }));
    assert_int_equal(visited, 21);
    run_frames(loop, 20);
    assert_string_equal(seen.text(), "a10 b14 c14");
    assert_false(timer.alive());
}

void a_frame_runs_in_parts_and_is_described(void ** /*state*/) {
    int steps = 0;
    tkw::loop loop(small_loop());
    const tkw::object object = loop.open_object();
    loop.add_tickable(object, [&steps] { steps++; });
    const tkw::loop_timer timer = loop.after(
        10, [] {}, TKW_STEPS);
    assert_ok(loop.set_max_steps(2));
    assert_ok(loop.begin_frame(5 * one_step));
    assert_ok(loop.next_step());
    assert_ok(loop.through(0));
    assert_int_equal(steps, 1);
    assert_ok(loop.end_frame());
    tkw_loop_info info{};
    tkw_loop_counters counters{};
    tkw_loop_timer_info timer_info{};
    tkw_object_info object_info{};
    assert_ok(loop.get_info(&info));
    assert_ok(loop.get_counters(&counters));
    assert_ok(timer.query(&timer_info));
    assert_ok(object.query(&object_info));
    assert_true(steps == 2 && info.frame_steps == 2 && counters.frames == 1);
    assert_true(timer_info.remaining == 8 && object_info.tickables == 1);
}

void an_objects_scope_is_lent_to_a_wheels_timer(void ** /*state*/) {
    tally counts;
    tkw::loop loop(small_loop());
    tkw::object object = loop.open_object();
    loop.wheel_of(TKW_STEPS).every(object.scope_on(TKW_STEPS), 1, token(counts));
    run_frames(loop, 3);
    assert_true(object.alive());
    object = tkw::object();
    run_frames(loop, 3);
    assert_tally(counts, 3, 1);
}

void tickables_run_their_phases_in_order(void ** /*state*/) {
    journal seen;
    const auto log = [&seen](char what) {
        return [&seen, what](double value) { seen.add(what, static_cast<tkw_ticks>(value * 100)); };
    };
    tkw::loop loop(small_loop());
    const tkw::tickable all = loop.add_tickable(tkw::phases(log('p'), log('i'), log('a')));
    tkw::tickable leader = loop.add_tickable(log('l'));
    assert_ok(loop.order(leader, all));
    assert_ok(loop.frame(0.375));
    assert_ok(leader.set_ticking(false));
    assert_ok(loop.frame(0.125));
    assert_string_equal(seen.text(), "i0 l25 p25 i50 a37 i0 p25 i0 a12");
}

void a_tickables_callables_are_destroyed_however_it_ends(void ** /*state*/) {
    tally counts;
    int destroyed_at_end = -1;
    {
        tkw::loop loop(small_loop());
        tkw::tickable removed = loop.add_tickable(token(counts));
        tkw::tickable self;
        self = loop.add_tickable([&self, held = token(counts)] {
            self = tkw::tickable();
            held();
        });
        tkw::object object = loop.open_object([&] { destroyed_at_end = counts.destroyed; });
        loop.add_tickable(object, tkw::phases(nullptr, nullptr, token(counts)));
        loop.add_tickable([inner = loop.add_tickable(token(counts))] {}).detach();
        run_frames(loop, 1);
        assert_tally(counts, 4, 1);
        assert_ok(removed.remove());
        assert_ok(object.close());
        run_frames(loop, 1);
        assert_int_equal(destroyed_at_end, 3);
    }
    assert_tally(counts, 5, 4);
}

void a_loop_batch_replaces_in_order_and_submits_itself(void ** /*state*/) {
    tally old;
    tally next;
    tkw::loop loop(small_loop());
    tkw::loop_timer cooldown = loop.every(1, token(old), TKW_STEPS);
    tkw::object stance = loop.open_object(token(old));
    {
        tkw::loop_batch batch(loop, 1);
        assert_ok(batch.replace(cooldown, batch.after(3, token(next), TKW_STEPS)));
        assert_ok(batch.replace(stance, batch.open_object()));
        run_frames(loop, 1);
        assert_tally(old, 1, 0);
    }
    run_frames(loop, 4);
    assert_tally(old, 2, 2);
    assert_tally(next, 1, 1);
    tkw::loop_batch batch(loop, 2);
    const tkw_object last_stance = stance.get();
    assert_ok(batch.close(stance));
    assert_ok(batch.submit());
    assert_true(tkw_object_alive(loop.get(), last_stance));
    assert_ok(loop.sync());
    assert_false(tkw_object_alive(loop.get(), last_stance));
    assert_false(bool(batch.after(1, [] {})));
}

void held_lenses_pause_and_scale_the_loop(void ** /*state*/) {
    tally counts;
    tkw::loop loop(small_loop());
    const tkw::wheel_ref steps = loop.wheel_of(TKW_STEPS);
    {
        const tkw::lens menu = loop.hold_pause();
        run_frames(loop, 2);
        assert_true(loop.pause_lenses().any() && steps.now() == 0);
    }
    tkw::lens haste = loop.hold_scale(2);
    run_frames(loop, 1);
    *loop.scale_lenses().payload(haste) = 3;
    run_frames(loop, 1);
    assert_int_equal(steps.now(), 5);
    assert_ok(loop.hold_scale(0.5, {}, token(counts), &haste));
    run_frames(loop, 2);
    assert_int_equal(steps.now(), 6);
    assert_ok(haste.finish());
    assert_tally(counts, 1, 1);
}

struct effect {
    char name;
    int strength;
};

void a_set_has_typed_payloads_and_tells_its_lambda(void ** /*state*/) {
    using effects = tkw::lens_set<effect>;
    journal seen;
    tkw::wheel wheel(small_wheel());
    effects first(wheel, {}, [&seen, told = 0U](const tkw_lens_event &event) mutable {
        seen.add(effects::payload(event)->name, ++told);
    });
    const effects set = std::move(first);
    tkw::scope scope = wheel.open_scope();
    tkw::lens held = set.acquire({'a', 1});
    set.acquire_for(3, {'b', 20}).detach();
    set.acquire(scope, {'c', 300});
    set.acquire_for(scope.get(), 1, {'d', 4000});
    int total = 0;
    assert_ok(set.visit([&](tkw_lens, effect &each) { total += each.strength; }));
    assert_int_equal(total, 4321);
    assert_ok(wheel.advance(3));
    held = tkw::lens();
    assert_ok(scope.close());
    assert_ok(wheel.sync());
    assert_string_equal(seen.text(), "a1 b2 c3 d4 d5 b6 a7 c8");
    assert_false(bool(set.acquire_for(0)));
    assert_int_equal(set.acquire(tkw_scope{}).id, 0);
    assert_int_equal(set.count(), 0);
}

void a_lenss_callables_are_destroyed_however_it_ends(void ** /*state*/) {
    tally counts;
    tally changes;
    tkw::wheel wheel(small_wheel());
    {
        const tkw::lens_set<> set(wheel, {}, token(changes));
        tkw::lens lens;
        assert_ok(set.acquire({}, {}, token(counts), &lens));
        assert_ok(lens.on_finish(token(counts)));
        assert_ok(lens.finish());
        assert_ok(set.on_finish(lens, token(counts)));
        assert_tally(counts, 3, 3);
        tkw_lens_spec spec{};
        spec.ticks = TKW_MAX_DELAY + 1;
        assert_int_equal(set.acquire(spec, {}, token(counts)), TKW_RANGE);
        assert_int_equal(tkw::lens().on_finish(token(counts)), TKW_GONE);
        assert_ok(set.acquire({}, {}, token(counts)));
        assert_tally(counts, 3, 5);
        lens.detach();
        assert_ok(tkw_disown(wheel.get()));
    }
    assert_tally(counts, 4, 6);
    assert_tally(changes, 4, 1);
    assert_false(tkw_is_owner(wheel.get()));
}

void a_set_that_cannot_be_made_says_why(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw_lens_set_config config{};
    errno = 0;
    assert_false(bool(tkw::lens_set<>(wheel, config, static_cast<void (*)()>(nullptr))));
    assert_int_equal(errno, EINVAL);
    refuse_allocation_after(0);
    assert_false(bool(tkw::lens_set<>(wheel, config, token(counts))));
    assert_int_equal(errno, ENOMEM);
    config.payload_size = 3;
    assert_false(bool(tkw::lens_set<double>(wheel, config, token(counts))));
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it cannot follow tkw_owned's destroy
    assert_int_equal(errno, EINVAL);
    assert_tally(counts, 0, 2);
}

void a_lens_is_replaced_in_a_batch(void ** /*state*/) {
    tkw::wheel wheel(small_wheel());
    const tkw::lens_set<int> set(wheel);
    tkw::lens held = set.acquire(1);
    const tkw_lens old = held.get();
    tkw::batch batch(wheel, 1);
    assert_ok(set.in(batch).replace(held, set.in(batch).acquire(2)));
    assert_true(tkw_lens_alive(set.get(), old) && set.count() == 1);
    assert_ok(batch.submit());
    assert_false(bool(set.in(batch).acquire(3)));
    assert_ok(wheel.sync());
    assert_false(tkw_lens_alive(set.get(), old));
    assert_int_equal(*set.payload(held), 2);
}

void each_refused_allocation_in_a_loop_loses_nothing(void ** /*state*/) {
    const int count = refuse_each_allocation([] {
        tally counts;
        tkw::loop loop(small_loop());
        const tkw::object object = loop.open_object(token(counts));
        tkw::lens pause = loop.hold_pause();
        return object && loop.after(object, 1, token(counts)).id != 0 &&
               loop.add_tickable(object, tkw::phases(token(counts), token(counts))).id != 0 &&
               loop.hold_scale(2, {}, token(counts)) == TKW_OK &&
               pause.on_finish(token(counts)) == TKW_OK;
    });
    assert_int_equal(count, 5);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        counted_test(a_loop_timers_callable_is_destroyed_however_it_ends),
        counted_test(a_loop_call_that_fails_destroys_its_callable_at_once),
        counted_test(small_callables_need_no_allocation_in_a_loop_or_a_set),
        counted_test(a_loop_timer_is_steered_and_keeps_its_mutable_captures),
        counted_test(a_frame_runs_in_parts_and_is_described),
        counted_test(an_objects_scope_is_lent_to_a_wheels_timer),
        counted_test(tickables_run_their_phases_in_order),
        counted_test(a_tickables_callables_are_destroyed_however_it_ends),
        counted_test(a_loop_batch_replaces_in_order_and_submits_itself),
        counted_test(held_lenses_pause_and_scale_the_loop),
        counted_test(a_set_has_typed_payloads_and_tells_its_lambda),
        counted_test(a_lenss_callables_are_destroyed_however_it_ends),
        counted_test(a_set_that_cannot_be_made_says_why),
        counted_test(a_lens_is_replaced_in_a_batch),
        counted_test(each_refused_allocation_in_a_loop_loses_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
