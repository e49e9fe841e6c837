/* tickwheel.hpp, many.hpp and realtime.hpp: where a callable lives, borrowed scopes and batches. */
#include <chrono>
#include <functional>
#include <tickwheel/many.hpp>
#include <tickwheel/realtime.hpp>

#include "cpp/fixture.hpp"

namespace {

void do_nothing() {}

uint32_t flags_of(const tkw::timer &timer) {
    tkw_info info{};
    assert_ok(timer.query(&info));
    return info.flags;
}

void a_small_callable_needs_no_allocation_or_notice(void ** /*state*/) {
    int calls = 0;
    tkw::wheel wheel(small_wheel());
    const tkw::timer pointer = wheel.every(1, [&calls] { calls++; });
    const tkw::timer empty = wheel.every(1, [] {});
    const tkw::timer function = wheel.every(1, do_nothing);
    tkw::scope scope = wheel.open_scope([&calls] { calls += 10; });
    assert_int_equal(flags_of(pointer) | flags_of(empty) | flags_of(function), 0);
    assert_ok(scope.close());
    assert_ok(wheel.advance(3));
    assert_int_equal(calls, 13);
    assert_int_equal(allocations(), 0);

    const tkw::timer large = wheel.after(1, [&calls, &wheel] { calls = wheel ? 0 : 1; });
    assert_int_equal(allocations(), 1);
    assert_int_equal(flags_of(large), TKW_NOTIFY_END);
}

struct counts_in_a_mutable_member {
    mutable uint8_t calls;

    void operator()(const tkw_call &call) const {
        static_cast<journal *>(call.user)->add('m', ++calls);
    }
};

void a_small_callable_keeps_what_it_changes(void ** /*state*/) {
    journal seen;
    tkw_config config = small_wheel();
    config.user = &seen;
    tkw::wheel wheel(config);
    tkw_spec spec{};
    spec.period = 1;
    spec.count = 2;
    assert_ok(wheel.set(spec, counts_in_a_mutable_member{0}));
    spec.flags = TKW_NOTIFY_END;
    assert_ok(wheel.set(spec, [calls = 5U](const tkw_call &call) mutable {
        static_cast<journal *>(call.user)->add(call.ended == TKW_END_NONE ? 'l' : 'e', ++calls);
    }));
    assert_ok(wheel.advance(5));
    assert_string_equal(seen.text(), "m1 l6 m2 l7 e8");
    assert_int_equal(allocations(), 0);
}

void an_over_aligned_callable_is_aligned(void ** /*state*/) {
    struct alignas(128) wide {
        uintptr_t *address;

        void operator()() const {
            *address = reinterpret_cast<uintptr_t>(this);
        }
    };
    uintptr_t address = 1;
    tkw::wheel wheel(small_wheel());
    wheel.after(1, wide{&address}).detach();
    assert_ok(wheel.tick());
    assert_int_equal(address % 128, 0);
}

struct false_but_callable {
    explicit operator bool() const {
        return false;
    }
    void operator()() const {}
};

void a_null_callable_is_invalid(void ** /*state*/) {
    void (*const none)() = nullptr;
    const std::function<tkw_ticks(const tkw_call &)> empty;
    tkw::wheel wheel(small_wheel());
    assert_int_equal(wheel.set({}, none), TKW_INVALID);
    assert_int_equal(wheel.set({}, empty), TKW_INVALID);
    assert_false(bool(wheel.after(1, std::function<void()>())));
    assert_false(bool(wheel.open_scope(none)));
    assert_false(bool(wheel.open_scope(empty)));
    assert_int_equal(wheel.visit(static_cast<bool (*)(tkw_timer, const tkw_info &)>(nullptr)),
                     TKW_INVALID);
    assert_int_equal(
        wheel.set_parallel(0, static_cast<void (*)(uint32_t, tkw::parallel_pass)>(nullptr)),
        TKW_INVALID);
    assert_ok(wheel.set({}, std::function<void()>(do_nothing)));
    assert_ok(wheel.set({}, false_but_callable{}));
    assert_ok(wheel.advance(2));
}

void a_refused_allocation_is_full_and_loses_nothing(void ** /*state*/) {
    const int count = refuse_each_allocation([] {
        tally counts;
        tkw::wheel wheel(small_wheel());
        const tkw::scope scope = wheel.open_scope(token(counts));
        const tkw_status status = wheel.set({}, token(counts));
        assert_true(status == TKW_OK || status == TKW_FULL);
        return scope && status == TKW_OK;
    });
    assert_int_equal(count, 2);
}

void a_borrowed_scope_stays_open(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    const tkw_scope borrowed = tkw_scope_open(wheel.get(), nullptr);
    const tkw_timer once = wheel.after(borrowed, 3, token(counts));
    wheel.every(borrowed, 2, token(counts));
    assert_true(tkw_alive(wheel.get(), once));
    assert_ok(wheel.advance(4));
    assert_true(tkw_scope_alive(wheel.get(), borrowed));
    assert_tally(counts, 3, 1);
    assert_int_equal(wheel.after(tkw_scope{}, 1, do_nothing).id, 0);
    assert_int_equal(wheel.after({}, 1, do_nothing).id, 0);
}

void a_replace_in_a_batch_waits_for_the_batch(void ** /*state*/) {
    journal seen;
    const auto log = [&seen](char what) {
        return [&seen, what](const tkw_call &call) { seen.add(what, call.tick); };
    };
    tkw::wheel wheel(small_wheel());
    tkw::timer cooldown = wheel.every(1, log('a'));
    tkw::scope stance = wheel.open_scope(log('s'));
    tkw::timer unset;
    tkw::batch batch(wheel, 1);
    assert_ok(batch.replace(cooldown, batch.after(3, log('b'))));
    assert_ok(batch.replace(stance, batch.open_scope()));
    assert_ok(batch.replace(unset, batch.after(4, log('c'))));
    assert_ok(wheel.tick());
    assert_ok(batch.submit());
    assert_ok(wheel.advance(9));
    assert_string_equal(seen.text(), "a1 s1 b3 c4");
    assert_true(stance.alive());
}

void a_cancel_that_is_refused_keeps_the_handle(void ** /*state*/) {
    tkw_config config = small_wheel();
    config.max_commands = 4;
    tkw::wheel wheel(config);
    tkw::wheel other(small_wheel());
    tkw::timer timer = wheel.after(5, do_nothing);
    assert_int_equal(other.cancel(timer), TKW_INVALID);
    tkw::batch batch(wheel, 1);
    while (tkw_postpone(batch.get(), timer.get(), 1) == TKW_OK) {
    }
    assert_int_equal(batch.cancel(timer), TKW_FULL);
    assert_true(timer.alive());
    const tkw_timer old = timer.get();
    assert_int_equal(batch.replace(timer, tkw::timer()), TKW_FULL);
    assert_false(tkw_alive(wheel.get(), old));
    assert_int_equal(wheel.cancel(timer), TKW_GONE);
}

void rates_parents_periods_and_counts_are_wrapped(void ** /*state*/) {
    journal seen;
    tkw::wheel wheel(small_wheel());
    tkw::scope unit = wheel.open_scope([&seen] { seen.add('u', 0); });
    const tkw::scope casts = wheel.open_child(unit, [&seen] { seen.add('c', 0); });
    tkw::timer cast(wheel.get(), wheel.every(casts, 2, [&seen](const tkw_call &call) {
        seen.add('t', call.tick);
    }));
    assert_ok(unit.set_rate({1, 2}));
    assert_ok(cast.set_period(5));
    assert_ok(cast.set_count(2));
    assert_ok(wheel.advance(50));
    assert_ok(unit.close());
    assert_ok(wheel.sync());
    assert_string_equal(seen.text(), "t4 t14 c0 u0");
    assert_false(bool(wheel.open_child(unit)));
    assert_false(bool(wheel.open_child(tkw::scope())));
}

void visitors_may_return_whether_to_go_on(void ** /*state*/) {
    tkw::wheel wheel(small_wheel());
    const tkw::scope scope = wheel.open_scope();
    wheel.after(1, do_nothing).detach();
    wheel.after(scope, 20, do_nothing);
    wheel.after(scope, 300, do_nothing);
    tkw_ticks sum = 0;
    assert_ok(wheel.visit([&](tkw_timer, const tkw_info &info) { sum += info.remaining; }));
    assert_ok(wheel.visit(scope, [&](tkw_timer, const tkw_info &info) {
        sum += info.remaining;
        return false;
    }));
    assert_ok(
        wheel.visit_scopes([&](tkw_scope, const tkw_scope_info &info) { sum += info.timers; }));
    assert_int_equal(sum, 343);
}

void array_calls_keep_each_element_with_its_index(void ** /*state*/) {
    constexpr size_t count = 2 * tkw::detail::chunk_size + 3;
    tkw_ticks called_on[count] = {};
    tkw_config config = small_wheel();
    config.max_timers = count;
    tkw::wheel wheel(config);
    const tkw_spec specs[count] = {};
    std::array<tkw_timer, count> timers{};
    const auto make = [&](size_t index) {
        return [tick = &called_on[index]](const tkw_call &call) { *tick = call.tick; };
    };
    assert_ok(tkw::set_many(wheel, specs, make, timers));
    tkw_ticks delays[count];
    for (size_t i = 0; i < count; i++) {
        delays[i] = count - i;
    }
    assert_ok(tkw::reset_many(wheel, timers, delays));
    assert_ok(wheel.advance(count - 2));
    tkw_status statuses[count];
    assert_int_equal(tkw::cancel_many(wheel, timers, statuses), TKW_GONE);
    assert_ok(wheel.advance(2));
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(statuses[i], i < 2 ? TKW_OK : TKW_GONE);
        assert_int_equal(called_on[i], i < 2 ? 0 : delays[i]);
    }
    assert_int_equal(allocations(), 0);
}

void an_element_that_fails_loses_nothing_and_stops_no_other(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    const auto make = [&counts](size_t) { return token(counts); };
    tkw_spec specs[5] = {};
    specs[0].delay = TKW_MAX_DELAY + 1;
    specs[1].arg = &counts;
    tkw::timer timers[5] = {wheel.after(1, token(counts))};
    tkw_status statuses[5];
    refuse_allocation_after(1);
    assert_int_equal(tkw::set_many(wheel, specs, make, timers, statuses), TKW_RANGE);
    const tkw_status expected[] = {TKW_RANGE, TKW_INVALID, TKW_FULL, TKW_OK, TKW_OK};
    assert_memory_equal(statuses, expected, sizeof expected);
    assert_true(timers[0].alive() && !timers[1] && !timers[2] && timers[4].alive());
    assert_tally(counts, 0, 2);

    tkw_timer too_few[2] = {};
    const int delays[] = {1, 2};
    assert_int_equal(tkw::set_many(wheel, specs, make, too_few), TKW_INVALID);
    assert_int_equal(tkw::set_many(tkw::wheel_ref(nullptr), specs, make), TKW_INVALID);
    assert_int_equal(tkw::reset_many(wheel, timers, delays), TKW_INVALID);
    assert_int_equal(tkw::reset_many(wheel, timers, -1), TKW_RANGE);
    assert_ok(wheel.tick());
    assert_tally(counts, 3, 5);
}

void array_calls_stay_in_their_batch(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw::wheel other(small_wheel());
    tkw::timer timers[] = {wheel.every(1, token(counts)), other.after(1, do_nothing)};
    tkw_status statuses[2] = {TKW_MORE, TKW_MORE};
    tkw::batch batch(wheel, 1);
    assert_int_equal(tkw::cancel_many(batch, timers, statuses), TKW_INVALID);
    assert_true(statuses[0] == TKW_OK && !timers[0] && timers[1].alive());
    const tkw_spec specs[2] = {};
    assert_ok(tkw::set_many(batch, specs, [&counts](size_t) { return token(counts); }));
    assert_ok(wheel.tick());
    assert_tally(counts, 1, 0);
    assert_ok(batch.submit());
    assert_ok(wheel.advance(5));
    assert_tally(counts, 3, 3);
}

void a_tick_runs_in_parts_and_is_counted(void ** /*state*/) {
    int calls = 0;
    tkw_config config = small_wheel();
    config.groups = 2;
    tkw::wheel wheel(config);
    const tkw::scope scope = wheel.open_scope();
    for (uint32_t group = 0; group < 2; group++) {
        tkw_spec spec{};
        spec.group = group;
        spec.scope = scope.get();
        assert_ok(wheel.set(spec, [&calls] { calls++; }));
    }
    assert_ok(wheel.tick_begin());
    assert_ok(wheel.tick_through(0));
    tkw_scope_info info{};
    assert_ok(scope.query(&info));
    assert_true(calls == 1 && info.timers == 1);
    assert_ok(wheel.tick_end());
    tkw_counters counters{};
    assert_ok(wheel.get_counters(&counters));
    assert_int_equal(counters.calls, 2);
}

void a_tick_within_a_budget_stops_and_goes_on(void ** /*state*/) {
    int calls = 0;
    tkw::wheel wheel(small_wheel());
    for (int i = 0; i < 3; i++) {
        wheel.after(1, [&calls] { calls++; }).detach();
    }
    assert_int_equal(wheel.tick_some(2), TKW_MORE);
    assert_int_equal(calls, 2);
    assert_ok(wheel.tick_some(2));
    assert_int_equal(calls, 3);
}

void lambdas_run_in_a_parallel_group_on_another_thread(void ** /*state*/) {
    tally counts;
    int passes = 0;
    tkw::wheel wheel(small_wheel());
    assert_ok(wheel.set_parallel(0, [&passes](uint32_t count, tkw::parallel_pass pass) {
        passes++;
        pass(1, count);
        harness_elsewhere(
            [](void *shared) -> void * {
                (*static_cast<tkw::parallel_pass *>(shared))(0, 1);
                return nullptr;
            },
            &pass);
    }));
    const tkw::timer thrice =
        wheel.every(1, [left = 3]() mutable { return --left == 0 ? TKW_STOP : TKW_CONTINUE; });
    const tkw::timer chain = wheel.after(1, [&counts, held = token(counts)](const tkw_call &call) {
        tkw::wheel_ref(call.wheel).after(1, token(counts)).detach();
    });
    assert_ok(wheel.advance(9));
    assert_int_equal(passes, 3);
    assert_tally(counts, 1, 2);
    assert_ok(wheel.set_parallel(0, nullptr));
    wheel.after(1, do_nothing).detach();
    assert_ok(wheel.tick());
    assert_int_equal(passes, 3);
}

void real_time_waits_for_a_lambda_and_frees_the_rest(void ** /*state*/) {
    tally counts;
    tkw_realtime_config config{};
    config.wheel = small_wheel();
    {
        tkw::realtime first(config);
        tkw::realtime time = std::move(first);
        assert_int_equal(time.ticks(std::chrono::milliseconds(250)), 250);
        assert_int_equal(time.ticks(std::chrono::minutes(2)), time.ticks(120));
        time.timers().after(time.ticks(0.002), token(counts)).detach();
        time.timers().after(time.ticks(3600), token(counts)).detach();
        while (counts.calls == 0) {
            assert_ok(time.wait());
        }
        assert_true(time.now() >= 2);
        assert_ok(time.dispatch());
        assert_int_equal(time.dispatch_some(0), TKW_RANGE);
        assert_int_equal(time.add_time(-1), TKW_RANGE);
        int milliseconds = -1;
        assert_ok(time.timeout_ms(&milliseconds));
        assert_true(milliseconds >= 0 && (time.fd() >= 0 || time.handle() != nullptr));
        assert_ok(tkw_disown(time.timers().get()));
    }
    assert_tally(counts, 1, 2);
    config.tick_length = -1;
    assert_false(bool(tkw::realtime(config)));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        counted_test(a_small_callable_needs_no_allocation_or_notice),
        counted_test(a_small_callable_keeps_what_it_changes),
        counted_test(an_over_aligned_callable_is_aligned),
        counted_test(a_null_callable_is_invalid),
        counted_test(a_refused_allocation_is_full_and_loses_nothing),
        counted_test(a_borrowed_scope_stays_open),
        counted_test(a_replace_in_a_batch_waits_for_the_batch),
        counted_test(a_cancel_that_is_refused_keeps_the_handle),
        counted_test(rates_parents_periods_and_counts_are_wrapped),
        counted_test(visitors_may_return_whether_to_go_on),
        counted_test(array_calls_keep_each_element_with_its_index),
        counted_test(an_element_that_fails_loses_nothing_and_stops_no_other),
        counted_test(array_calls_stay_in_their_batch),
        counted_test(a_tick_runs_in_parts_and_is_counted),
        counted_test(a_tick_within_a_budget_stops_and_goes_on),
        counted_test(lambdas_run_in_a_parallel_group_on_another_thread),
        counted_test(real_time_waits_for_a_lambda_and_frees_the_rest),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
