/* tickwheel.hpp: each callable is destroyed exactly once, however its timer ends. */
#include <tickwheel/tickwheel.hpp>

#include <atomic>
#include <cerrno>
#include <memory>
#include <string>
#include <thread>
#include <vector>

extern "C" {
#include "support/testing.h"
}

namespace {

struct tally {
    std::atomic<int> calls{0};
    std::atomic<int> destroyed{0};
};

struct count_destruction {
    void operator()(tally *counts) const {
        counts->destroyed++;
    }
};

/* A move-only lambda. */
auto counted(tally &counts) {
    return [held = std::unique_ptr<tally, count_destruction>(&counts)] { held->calls++; };
}

#define assert_tally(counts, expected_calls, expected_destroyed)                                   \
    assert_int_equal((counts).calls.load(), expected_calls);                                       \
    assert_int_equal((counts).destroyed.load(), expected_destroyed)

static_assert(!std::is_copy_constructible_v<tkw::wheel> && !std::is_copy_assignable_v<tkw::wheel>);
static_assert(!std::is_copy_constructible_v<tkw::batch> && !std::is_copy_assignable_v<tkw::batch>);
static_assert(!std::is_copy_constructible_v<tkw::timer> && !std::is_copy_assignable_v<tkw::timer>);
static_assert(!std::is_copy_constructible_v<tkw::scope> && !std::is_copy_assignable_v<tkw::scope>);

void destroyed_after_its_last_call(void **) {
    tally once;
    tally thrice;
    tkw::wheel wheel;
    const tkw::timer timer = wheel.after(2, counted(once));
    tkw_spec spec{};
    spec.period = 2;
    spec.count = 3;
    assert_ok(wheel.set(spec, counted(thrice)));
    assert_ok(wheel.tick());
    assert_tally(once, 0, 0);
    assert_ok(wheel.tick());
    assert_tally(once, 1, 1);
    assert_tally(thrice, 1, 0);
    assert_false(timer.alive());
    assert_ok(wheel.advance(10));
    assert_tally(thrice, 3, 1);
}

void destroyed_when_cancelled_dropped_or_replaced(void **) {
    tally counts;
    tkw::wheel wheel;
    tkw::timer timer = wheel.after(2, counted(counts));
    assert_ok(timer.cancel());
    assert_int_equal(timer.cancel(), TKW_GONE);
    { const tkw::timer dropped = wheel.every(1, counted(counts)); }
    timer = wheel.after(2, counted(counts));
    timer = tkw::timer();
    assert_ok(wheel.advance(5));
    assert_tally(counts, 0, 3);
}

void destroyed_with_its_scope_before_the_on_end(void **) {
    tally counts;
    int destroyed_at_end = -1;
    tkw::wheel wheel;
    {
        tkw::scope scope = wheel.open_scope([&] { destroyed_at_end = counts.destroyed; });
        wheel.after(scope, 9, counted(counts));
        wheel.every(scope, 1, counted(counts));
        assert_ok(wheel.advance(2));
        assert_ok(scope.pause());
        assert_ok(wheel.advance(20));
        assert_ok(scope.resume());
        assert_ok(wheel.tick());
        assert_true(scope.alive());
    }
    assert_ok(wheel.advance(20));
    assert_tally(counts, 3, 2);
    assert_int_equal(destroyed_at_end, 2);
}

void destroyed_with_the_wheel(void **) {
    tally timers;
    tally ends;
    {
        tkw::wheel wheel;
        wheel.after(5, counted(timers)).detach();
        wheel.open_scope(counted(ends)).detach();
        tkw::batch(wheel, 1).every(5, counted(timers)).detach();
        wheel.after(9, [inner = wheel.after(7, counted(timers))] {}).detach();
        assert_ok(tkw_disown(wheel.get()));
    }
    assert_tally(timers, 0, 3);
    assert_tally(ends, 1, 1);
}

void destroyed_at_once_when_the_set_fails(void **) {
    tally counts;
    tkw::wheel wheel;
    assert_false(bool(wheel.after(TKW_MAX_DELAY + 1, counted(counts))));
    assert_false(bool(wheel.every(0, counted(counts))));
    tkw::scope scope = wheel.open_scope();
    assert_int_equal(wheel.every(scope, 0, counted(counts)).id, 0);
    assert_ok(scope.close());
    assert_int_equal(wheel.after(scope, 1, counted(counts)).id, 0);
    assert_int_equal(wheel.after(tkw::scope(), 1, counted(counts)).id, 0);
    assert_false(bool(tkw::wheel_ref(nullptr).open_scope(counted(counts))));

    tkw::timer kept = wheel.after(9, [] {});
    tkw_spec spec{};
    spec.group = 1;
    assert_int_equal(wheel.set(spec, counted(counts), &kept), TKW_RANGE);
    spec.arg = &counts;
    assert_int_equal(wheel.set(spec, counted(counts), &kept), TKW_INVALID);
    assert_true(kept.alive());
    assert_tally(counts, 0, 8);
}

void outlives_a_cancel_from_its_own_call(void **) {
    tally counts;
    tkw::wheel wheel;
    tkw::timer timer;
    timer = wheel.every(1, [&timer, count = counted(counts)] {
        timer = tkw::timer();
        count();
    });
    assert_ok(wheel.advance(3));
    assert_tally(counts, 1, 1);
}

void returns_delays_and_keeps_its_state(void **) {
    std::vector<tkw_ticks> ticks;
    tkw::wheel wheel;
    const tkw::timer backoff =
        wheel.after(1, [&ticks, wait = tkw_ticks{1}](const tkw_call &call) mutable {
            ticks.push_back(call.tick);
            wait *= 2;
            return wait > 8 ? TKW_STOP : wait;
        });
    assert_ok(wheel.advance(100));
    assert_true((ticks == std::vector<tkw_ticks>{1, 3, 7, 15}));
}

void hears_the_notice_only_if_it_asks(void **) {
    std::vector<tkw_end> heard;
    const auto listen = [&heard](const tkw_call &call) { heard.push_back(call.ended); };
    tkw::wheel wheel;
    tkw::timer asking;
    tkw_spec spec{};
    spec.period = 1;
    spec.flags = TKW_NOTIFY_END;
    assert_ok(wheel.set(spec, listen, &asking));
    assert_ok(wheel.tick());
    assert_ok(wheel.every(1, listen).cancel());
    assert_ok(asking.cancel());
    assert_ok(wheel.sync());
    assert_true((heard == std::vector<tkw_end>{TKW_END_NONE, TKW_END_CANCELLED}));
}

void a_timer_is_moved_and_steered(void **) {
    tkw_ticks fired = 0;
    tkw::wheel first;
    tkw::timer original = first.after(1, [&](const tkw_call &call) { fired = call.tick; });
    tkw::wheel wheel;
    wheel = std::move(first);
    tkw::timer timer = std::move(original);
    tkw::timer &same = timer;
    timer = std::move(same);
    original = tkw::timer();
    assert_int_equal(original.reset(1), TKW_GONE);
    assert_ok(timer.reset(10));
    assert_ok(timer.postpone(5));
    assert_ok(timer.pause());
    assert_ok(wheel.advance(100));
    assert_ok(timer.resume());
    assert_ok(wheel.advance(100));
    assert_int_equal(fired, 115);
    assert_int_equal(wheel.now(), 200);
}

void batches_submit_themselves_and_apply_by_key(void **) {
    std::string order;
    tkw::wheel wheel;
    tkw::timer outliving;
    {
        tkw::batch batch(wheel, 3);
        batch.after(1, [&] { order += 'c'; }).detach();
        outliving = batch.after(2, [&] { order += 'x'; });
        batch = tkw::batch(wheel, 2);
        batch.after(1, [&] { order += 'b'; }).detach();
        tkw::batch early(wheel, 1);
        early.after(1, [&] { order += 'a'; }).detach();
        assert_ok(early.submit());
        assert_int_equal(early.submit(), TKW_INVALID);
        assert_false(bool(early.after(1, [] {})));
    }
    assert_ok(outliving.cancel());
    assert_ok(wheel.advance(2));
    assert_string_equal(order.c_str(), "abc");
}

void a_bad_config_gives_an_empty_wheel(void **) {
    tkw_config config{};
    config.groups = TKW_MAX_GROUPS + 1;
    tkw::wheel wheel(config);
    assert_int_equal(errno, EINVAL);
    assert_false(bool(wheel));
    assert_int_equal(wheel.tick(), TKW_INVALID);
}

void destroyed_once_while_workers_race_the_tick(void **) {
    constexpr int workers = 4;
    constexpr int rounds = 5000;
    tally counts;
    tkw::wheel wheel;
    std::atomic<int> working{workers};
    std::vector<std::thread> threads(workers);
    for (std::thread &thread : threads) {
        thread = std::thread([&] {
            tkw::timer latest;
            for (int i = 0; i < rounds; i++) {
                latest = wheel.every(1, counted(counts));
            }
            working--;
        });
    }
    while (working > 0) {
        wheel.tick();
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
    assert_ok(wheel.sync());
    assert_int_equal(counts.destroyed.load(), workers * rounds);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(destroyed_after_its_last_call),
        cmocka_unit_test(destroyed_when_cancelled_dropped_or_replaced),
        cmocka_unit_test(destroyed_with_its_scope_before_the_on_end),
        cmocka_unit_test(destroyed_with_the_wheel),
        cmocka_unit_test(destroyed_at_once_when_the_set_fails),
        cmocka_unit_test(outlives_a_cancel_from_its_own_call),
        cmocka_unit_test(returns_delays_and_keeps_its_state),
        cmocka_unit_test(hears_the_notice_only_if_it_asks),
        cmocka_unit_test(a_timer_is_moved_and_steered),
        cmocka_unit_test(batches_submit_themselves_and_apply_by_key),
        cmocka_unit_test(a_bad_config_gives_an_empty_wheel),
        cmocka_unit_test(destroyed_once_while_workers_race_the_tick),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
