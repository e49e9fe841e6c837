/* state.hpp: a callable lives while the wheel or any snapshot has it, in every layer. */
#include <tickwheel/state.hpp>
#include <tickwheel/task.hpp>

#include "cpp/fixture.hpp"

namespace {

/* A loop, whose wheel of steps has a store and a set. */
struct world {
    tkw::loop loop{small_loop()};
    tkw::wheel_ref steps = loop.wheel_of(TKW_STEPS);
    tkw::actions a{steps, small_store()};
    tkw::lens_set<> lenses{steps};
    float value = 0;

    void run(int frames) {
        for (int i = 0; i < frames; i++) {
            assert_ok(loop.frame(0.25));
        }
    }
};

/* A save of a world that has no callables. */
class empty_save {
  public:
    empty_save() {
        const world w;
        assert_ok(tkw::save(w.loop, names_, [this](const char *piece, size_t length) {
            assert_true(size_ + length <= sizeof bytes_);
            std::memcpy(bytes_ + size_, piece, length);
            size_ += length;
        }));
    }

    void load_into(world &w) const {
        assert_ok(tkw::load(w.loop, names_, bytes_, size_));
    }

  private:
    tkw::names names_;
    char bytes_[4096] = {};
    size_t size_ = 0;
};

constexpr int holders = 13;

/* One callable for each kind of holder. Each is called once within six frames, and by then the
 * object has closed and all have ended. */
tkw_object fill(world &w, tally &counts) {
    const tkw_object object = w.loop.open_object(token(counts)).detach();
    const tkw_scope scope = tkw_object_scope(w.loop.get(), object, TKW_STEPS);
    w.steps.after(scope, 2, token(counts));
    w.steps.open_child(scope, token(counts)).detach();
    w.loop.after(object, 2, token(counts), TKW_STEPS);
    const tkw_ticks start = w.steps.now();
    w.loop.add_tickable(object, tkw::phases(nullptr, nullptr, [&w, start, held = token(counts)] {
                            if (w.steps.now() == start + 2) {
                                held();
                            }
                        }));

    tkw_action_spec action{};
    action.scope = scope;
    const auto &a = w.a;
    const tkw_status started = a.start(
        action,
        a.parallel(a.sequence(a.delay(2), token(counts)),
                   a.sequence(a.delay(2), a.routine([held = token(counts)](tkw_routine &) {
                       held();
                       return tkw_yield_done();
                   })),
                   a.ease(w.value, 1, 2, [held = token(counts)](float t) { return held(), t; }),
                   a.ease([] { return 0; }, [held = token(counts)](int32_t) { held(); }, 1, 1)),
        token(counts));
    assert_ok(started);

    tkw_lens_spec lens{};
    lens.scope = scope;
    tkw::lens held;
    assert_ok(w.lenses.acquire(lens, {}, token(counts), &held));
    assert_ok(w.lenses.on_finish(held.detach(), token(counts)));
    lens.scope = tkw_object_scope(w.loop.get(), object, TKW_REAL_TIME);
    assert_ok(w.loop.hold_scale(1, lens, token(counts)));
    w.loop.after(
        object, 4, [object](const tkw_loop_call &call) { tkw_object_close(call.loop, object); },
        TKW_STEPS);
    return object;
}

void a_restore_revives_every_kind_of_callable(void ** /*state*/) {
    tally counts;
    world w;
    fill(w, counts);
    tkw::snapshot snapshot(w.loop);
    assert_ok(snapshot.take());
    for (int replay = 1; replay <= 3; replay++) {
        w.run(6);
        assert_tally(counts, replay * holders, 0);
        assert_ok(snapshot.restore());
    }
    snapshot = tkw::snapshot();
    assert_tally(counts, 3 * holders, 0);
    w.run(6);
    assert_tally(counts, 4 * holders, holders);
}

void a_restore_destroys_the_false_futures_callables_silently(void ** /*state*/) {
    tally counts;
    world w;
    tkw::snapshot snapshot(w.loop);
    assert_ok(snapshot.take());
    fill(w, counts);
    w.a.call(token(counts)).detach();
    assert_ok(snapshot.restore());
    assert_tally(counts, 0, holders + 1);
    w.run(6);
    assert_tally(counts, 0, holders + 1);
}

void the_last_snapshot_to_let_go_destroys_a_callable(void ** /*state*/) {
    tally counts;
    world w;
    fill(w, counts);
    tkw::snapshot first(w.loop);
    tkw::snapshot second(w.loop);
    assert_ok(first.take());
    assert_ok(second.take());
    w.run(6);
    assert_ok(first.take());
    assert_tally(counts, holders, 0);
    assert_ok(second.take());
    assert_tally(counts, holders, holders);
}

void a_snapshot_may_outlive_everything_else(void ** /*state*/) {
    tally counts;
    tkw::snapshot snapshot;
    {
        world w;
        fill(w, counts);
        snapshot = tkw::snapshot(w.loop);
        assert_ok(snapshot.take());
    }
    assert_int_equal(counts.destroyed, 0);
    snapshot = tkw::snapshot();
    assert_int_equal(counts.destroyed, holders);
}

void waiting_notices_keep_their_callables_across_a_restore(void ** /*state*/) {
    tally counts;
    world w;
    assert_ok(tkw_object_close(w.loop.get(), fill(w, counts)));
    tkw::snapshot snapshot(w.loop);
    assert_ok(snapshot.take());
    w.run(2);
    const int told = counts.calls;
    assert_int_equal(told, 6);
    assert_ok(snapshot.restore());
    snapshot = tkw::snapshot();
    w.run(2);
    assert_tally(counts, 2 * told, holders);
}

void a_drop_and_a_load_destroy_callables_silently(void ** /*state*/) {
    tally counts;
    world w;
    assert_ok(tkw::drop_entity(w.loop, fill(w, counts)));
    w.run(6);
    assert_tally(counts, 0, holders);
    fill(w, counts);
    uint64_t hash = 0;
    assert_int_equal(tkw::hash(w.loop, tkw::names(), &hash), TKW_UNNAMED);
    empty_save().load_into(w);
    assert_tally(counts, 0, 2 * holders);
}

void a_restore_or_a_load_destroys_what_a_close_left_waiting(void ** /*state*/) {
    tally counts;
    world w;
    tkw::snapshot snapshot(w.loop);
    assert_ok(snapshot.take());
    assert_ok(tkw_object_close(w.loop.get(), fill(w, counts)));
    assert_ok(snapshot.restore());
    assert_tally(counts, 0, holders);
    assert_ok(tkw_object_close(w.loop.get(), fill(w, counts)));
    empty_save().load_into(w);
    assert_tally(counts, 0, 2 * holders);
}

void random_rollbacks_free_every_callable_once(void ** /*state*/) {
    const empty_save empty;
    for (uint64_t run = 0; run < 40; run++) {
        uint64_t seed = run;
        tally counts;
        world w;
        tkw::snapshot snapshots[] = {tkw::snapshot(w.loop), tkw::snapshot(w.loop)};
        tkw_object last{};
        int made = 0;
        for (int turn = 0; turn < 100; turn++) {
            tkw::snapshot &snapshot = snapshots[harness_random(&seed, 2)];
            const uint32_t choice = harness_random(&seed, 9);
            if (choice < 2 && w.lenses.count() < 2 && w.loop.frame(0) == TKW_OK) {
                last = fill(w, counts);
                made += holders;
            } else if (choice == 2) {
                assert_ok(snapshot.take());
            } else if (choice == 3) {
                snapshot.restore();
            } else if (choice == 4) {
                tkw_object_close(w.loop.get(), last);
            } else if (choice == 5) {
                tkw::drop_entity(w.loop, last);
            } else if (choice == 6) {
                empty.load_into(w);
            } else {
                w.run(1);
            }
        }
        /* Nothing waits for the loop's end to be destroyed. */
        empty.load_into(w);
        assert_ok(snapshots[0].take());
        assert_ok(snapshots[1].take());
        assert_int_equal(counts.destroyed, made);
    }
}

void plain_mutable_captures_are_rewound(void ** /*state*/) {
    journal seen;
    tkw_config config = small_wheel();
    config.user = &seen;
    tkw::wheel wheel(config);
    const tkw::actions a(wheel, small_store());
    const tkw::timer small = wheel.every(1, [calls = 0U](const tkw_call &call) mutable {
        static_cast<journal *>(call.user)->add('s', ++calls);
    });
    const tkw::timer large =
        wheel.every(1, [&seen, calls = 0U]() mutable { seen.add('l', ++calls); });
    const tkw::action step =
        a.start(a.repeat_forever([&seen, calls = 0U]() mutable { seen.add('a', ++calls); }));
    tkw::snapshot early(wheel);
    tkw::snapshot late(wheel);
    assert_ok(early.take());
    assert_ok(wheel.tick());
    assert_ok(late.take());
    assert_ok(early.restore());
    assert_ok(wheel.tick());
    assert_ok(early.restore());
    assert_ok(late.restore());
    assert_ok(wheel.tick());
    assert_string_equal(seen.text(), "s1 l1 a1 s1 l1 a1 s2 l2 a2");
}

void a_mutable_lambda_that_is_not_plain_bytes_refuses_the_take(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw::snapshot snapshot(wheel);
    assert_ok(snapshot.take());
    assert_ok(wheel.tick());
    wheel.after(1, [held = token(counts)]() mutable { const token moved = std::move(held); })
        .detach();
    assert_int_equal(snapshot.take(), TKW_INVALID);
    assert_ok(snapshot.restore());
    assert_int_equal(wheel.now(), 0);
    assert_tally(counts, 0, 1);
    assert_ok(snapshot.take());
}

tkw::task wait_for_long(tally &counts) {
    const token local(counts);
    co_await tkw::delay(100);
}

void a_suspended_task_refuses_the_take_and_a_restore_destroys_it(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    const tkw::actions a(wheel, small_store());
    tkw::snapshot snapshot(wheel);
    assert_ok(snapshot.take());
    const tkw::action first = a.start(wait_for_long(counts));
    assert_int_equal(snapshot.take(), TKW_INVALID);
    assert_ok(wheel.tick());
    assert_int_equal(tkw_snapshot_take(snapshot.get()), TKW_INVALID);
    assert_ok(snapshot.restore());
    assert_tally(counts, 0, 1);
    const tkw::action second = a.start(wait_for_long(counts));
    assert_ok(wheel.advance(200));
    assert_ok(snapshot.take());
    assert_tally(counts, 0, 2);
}

void a_captures_destructor_may_use_the_restored_wheel(void ** /*state*/) {
    tally counts;
    tkw::wheel wheel(small_wheel());
    tkw::timer old = wheel.after(5, token(counts));
    tkw::snapshot snapshot(wheel);
    assert_ok(snapshot.take());
    wheel.after(1, [older = std::move(old), newer = wheel.after(2, token(counts))] {}).detach();
    assert_ok(snapshot.restore());
    assert_tally(counts, 0, 1);
    assert_ok(wheel.advance(9));
    assert_int_equal(counts.calls, 0);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        counted_test(a_restore_revives_every_kind_of_callable),
        counted_test(a_restore_destroys_the_false_futures_callables_silently),
        counted_test(the_last_snapshot_to_let_go_destroys_a_callable),
        counted_test(a_snapshot_may_outlive_everything_else),
        counted_test(waiting_notices_keep_their_callables_across_a_restore),
        counted_test(a_drop_and_a_load_destroy_callables_silently),
        counted_test(a_restore_or_a_load_destroys_what_a_close_left_waiting),
        counted_test(random_rollbacks_free_every_callable_once),
        counted_test(plain_mutable_captures_are_rewound),
        counted_test(a_mutable_lambda_that_is_not_plain_bytes_refuses_the_take),
        counted_test(a_suspended_task_refuses_the_take_and_a_restore_destroys_it),
        counted_test(a_captures_destructor_may_use_the_restored_wheel),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
