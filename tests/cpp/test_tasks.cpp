/* task.hpp: a suspended frame is destroyed exactly once, however its task ends. */
#include <tickwheel/task.hpp>

#include "cpp/fixture.hpp"

namespace {

struct stage {
    tkw::wheel wheel{small_wheel()};
    tkw::actions a{wheel, small_store()};
    journal seen;
};

/* Its parameter is in the frame from the start, and its local once it has begun. */
tkw::task wait_and_count(tkw_ticks ticks, token parameter, tally &locals) {
    const token local(locals);
    co_await tkw::delay(ticks);
    parameter();
}

tkw::task log_after(journal &seen, char what, tkw_ticks ticks) {
    const tkw::wait_result waited = co_await tkw::delay(ticks);
    seen.add(what, waited.event.tick);
}

tkw::task wait_for_each_kind(stage &s, float &value) {
    co_await log_after(s.seen, 'd', 3);
    tkw::wait_result waited = co_await s.a.ease(value, 8, 4);
    s.seen.add(waited.awaited == TKW_END_DONE ? 'e' : '?', waited.event.tick);
    const tkw::action beside = s.a.start(log_after(s.seen, 'b', 5));
    waited = co_await log_after(s.seen, 't', 1);
    s.seen.add(waited.awaited == TKW_END_DONE ? 'r' : '?', waited.event.tick);
    co_await beside;
    co_await s.a.parallel(log_after(s.seen, 'x', 2), log_after(s.seen, 'y', 1));
    s.seen.add('z', s.wheel.now());
}

void a_task_awaits_delays_actions_and_tasks(void ** /*state*/) {
    stage s;
    float value = 0;
    const tkw::action run = s.a.start(wait_for_each_kind(s, value));
    assert_ok(s.wheel.advance(50));
    assert_string_equal(s.seen.text(), "d4 e8 t9 r9 b13 y14 x15 z15");
    assert_true(value == 8 && !run.alive());
}

tkw::task nest(int depth, tally &counts) {
    const token local(counts);
    if (depth > 1) {
        co_await nest(depth - 1, counts);
    } else {
        co_await tkw::delay(1000000);
    }
    local();
}

void closing_the_scope_destroys_every_frame_before_the_on_end(void ** /*state*/) {
    stage s;
    tally counts;
    int destroyed_at_end = -1;
    tkw::scope scope = s.wheel.open_scope([&] { destroyed_at_end = counts.destroyed; });
    s.a.start(scope, nest(3, counts));
    assert_ok(s.wheel.advance(5));
    assert_tally(counts, 0, 0);
    assert_ok(scope.close());
    assert_ok(s.wheel.advance(2000000));
    assert_tally(counts, 0, 3);
    assert_int_equal(destroyed_at_end, 3);
}

void deeply_nested_tasks_need_no_stack(void ** /*state*/) {
    constexpr int depth = 100000;
    stage s;
    tally finished;
    tally cancelled;
    const tkw::action first = s.a.start(nest(depth, finished));
    tkw::action second = s.a.start(nest(depth, cancelled));
    assert_ok(s.wheel.advance(1000));
    assert_ok(second.cancel());
    assert_ok(s.wheel.advance(2000000));
    assert_tally(finished, depth, depth);
    assert_tally(cancelled, 0, depth);
}

void a_frame_is_destroyed_once_however_its_task_ends(void ** /*state*/) {
    tally frames;
    tally locals;
    {
        stage s;
        static_cast<void>(wait_and_count(1, token(frames), locals));
        static_cast<void>(s.a.start(wait_and_count(1, token(frames), locals)));
        assert_int_equal(s.a.start(tkw::scope(), wait_and_count(1, token(frames), locals)).id, 0);
        assert_ok(s.wheel.sync());
        assert_tally(frames, 0, 3);
        assert_tally(locals, 0, 0);
        s.a.start(wait_and_count(1, token(frames), locals)).detach();
        s.a.start(wait_and_count(99, token(frames), locals)).detach();
        s.a.start(s.a.sequence(s.a.delay(99), wait_and_count(1, token(frames), locals))).detach();
        assert_ok(s.wheel.advance(5));
        assert_tally(frames, 1, 4);
    }
    assert_tally(frames, 1, 6);
    assert_tally(locals, 0, 2);
}

tkw::task close_and_return(tkw::scope &own) {
    own.close();
    co_return;
}

tkw::task die_in_another_task(tkw::scope &own, token parameter) {
    co_await close_and_return(own);
    parameter();
}

void a_task_that_closes_its_own_scope_stops_at_its_next_wait(void ** /*state*/) {
    stage s;
    tally counts;
    tkw::scope scope = s.wheel.open_scope();
    s.a.start(scope, die_in_another_task(scope, token(counts)));
    assert_ok(s.wheel.advance(5));
    assert_tally(counts, 0, 1);
}

void a_task_pauses_and_slows_with_its_scope(void ** /*state*/) {
    stage s;
    tkw::scope scope = s.wheel.open_scope();
    s.a.start(scope, log_after(s.seen, 't', 10));
    assert_ok(s.wheel.advance(5));
    assert_ok(scope.pause());
    assert_ok(s.wheel.advance(100));
    assert_ok(scope.resume());
    assert_ok(scope.set_rate({1, 2}));
    assert_ok(s.wheel.advance(100));
    assert_string_equal(s.seen.text(), "t117");
}

tkw::task be_refused(stage &s, const tkw::action &doomed) {
    const tkw::wait_result too_long = co_await tkw::delay(TKW_MAX_DELAY + 1);
    s.seen.add('r', too_long.status);
    const tkw::wait_result empty = co_await tkw::task();
    s.seen.add('f', empty.status);
    const tkw::wait_result cut_short = co_await doomed;
    s.seen.add('c', cut_short.awaited);
    const tkw::wait_result gone = co_await doomed;
    s.seen.add('g', gone.status);
}

void a_refused_wait_goes_on_at_once_and_says_why(void ** /*state*/) {
    stage s;
    tkw::action doomed = s.a.start(s.a.delay(50));
    const tkw::action run = s.a.start(be_refused(s, doomed));
    assert_ok(s.wheel.tick());
    assert_ok(doomed.cancel());
    assert_ok(s.wheel.advance(2));
    journal expected;
    expected.add('r', TKW_RANGE);
    expected.add('f', TKW_FULL);
    expected.add('c', TKW_END_CANCELLED);
    expected.add('g', TKW_GONE);
    assert_string_equal(s.seen.text(), expected.text());
}

void a_coroutine_lambda_keeps_its_captures_and_repeats(void ** /*state*/) {
    stage s;
    tally counts;
    const tkw::action run = s.a.start(s.a.repeat(3, [&s, held = token(counts)]() -> tkw::task {
        co_await log_after(s.seen, 'l', 2);
        held();
    }));
    assert_ok(s.wheel.advance(20));
    assert_string_equal(s.seen.text(), "l3 l5 l7");
    assert_tally(counts, 3, 1);
    assert_int_equal(s.a.start({}, static_cast<tkw::task (*)()>(nullptr), nullptr), TKW_INVALID);
}

void finishing_a_task_skips_its_waits(void ** /*state*/) {
    stage s;
    tally frames;
    tally locals;
    tkw::action run = s.a.start(wait_and_count(500, token(frames), locals));
    assert_ok(s.wheel.tick());
    assert_ok(run.finish());
    assert_ok(s.wheel.sync());
    assert_tally(frames, 1, 1);
    assert_tally(locals, 0, 1);
}

tkw::task await_a_child(tally &counts, bool &went_well) {
    tkw::task child = wait_and_count(1, token(counts), counts);
    const tkw::wait_result waited = co_await std::move(child);
    went_well = waited.status == TKW_OK;
}

void each_refused_allocation_of_a_task_loses_nothing(void ** /*state*/) {
    const int count = refuse_each_allocation([] {
        tally counts;
        bool went_well = false;
        bool went_on = false;
        stage s;
        const tkw::action run = s.a.start(s.a.sequence(
            log_after(s.seen, 'a', 1), [&] { return await_a_child(counts, went_well); },
            [&went_on] { went_on = true; }));
        assert_ok(s.wheel.advance(9));
        assert_true(went_on == (counts.destroyed != 0));
        return went_well;
    });
    assert_int_equal(count, 5);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        counted_test(a_task_awaits_delays_actions_and_tasks),
        counted_test(closing_the_scope_destroys_every_frame_before_the_on_end),
        counted_test(deeply_nested_tasks_need_no_stack),
        counted_test(a_frame_is_destroyed_once_however_its_task_ends),
        counted_test(a_task_that_closes_its_own_scope_stops_at_its_next_wait),
        counted_test(a_task_pauses_and_slows_with_its_scope),
        counted_test(a_refused_wait_goes_on_at_once_and_says_why),
        counted_test(a_coroutine_lambda_keeps_its_captures_and_repeats),
        counted_test(finishing_a_task_skips_its_waits),
        counted_test(each_refused_allocation_of_a_task_loses_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
