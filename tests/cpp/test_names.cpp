/* state.hpp: named callbacks are hashed, saved and moved. */
#include <cstring>
#include <tickwheel/state.hpp>

#include "cpp/fixture.hpp"

namespace {

struct file {
    char bytes[8192] = {};
    size_t size = 0;

    auto writer() {
        return [this](const char *piece, size_t length) {
            if (length > sizeof bytes - size) {
                return false;
            }
            std::memcpy(bytes + size, piece, length);
            size += length;
            return true;
        };
    }
};

struct unit {
    journal seen;
    float height = 0;

    void attack(const tkw_call &call) {
        seen.add('a', call.tick);
    }
    void die() {
        seen.add('d', 0);
    }
    void cast(const tkw_loop_call & /*call*/) {
        seen.add('c', 0);
    }
    void move(double seconds) {
        seen.add('m', static_cast<tkw_ticks>(seconds * 100));
    }
    void shout(const tkw_action_event &event) {
        seen.add('s', event.tick);
    }
    void recover(const tkw_lens_event &event) {
        seen.add('r', tkw_now(event.wheel));
    }
    tkw_yield think(tkw_routine &routine) {
        TKW_ROUTINE_BEGIN(&routine);
        TKW_WAIT_AT(&routine, 1, 2);
        seen.add('t', routine.event.tick);
        TKW_ROUTINE_END(&routine);
    }
};

/* Each wheel's `user` is its only unit. */
bool unit_to_id(void *user, void *arg, uint64_t *id) {
    *id = 0;
    return arg == user;
}

bool unit_from_id(void *user, uint64_t id, void **arg) {
    *arg = user;
    return id == 0;
}

bool height_to_id(void *user, void *arg, uint64_t *id) {
    *id = 0;
    return arg == &static_cast<unit *>(user)->height;
}

bool height_from_id(void *user, uint64_t id, void **arg) {
    *arg = &static_cast<unit *>(user)->height;
    return id == 0;
}

tkw_ticks hit(int16_t damage, const tkw_call &call) noexcept {
    static_cast<unit *>(call.user)->height += static_cast<float>(damage);
    return TKW_STOP;
}

void begin_wave(const tkw_call &call) {
    static_cast<unit *>(call.user)->seen.add('w', call.tick);
}

tkw::names all_names() {
    tkw::names names;
    assert_ok(names.add<hit>("hit"));
    assert_ok(names.add<begin_wave>("begin wave"));
    assert_ok(names.add<&unit::attack>("attack", unit_to_id, unit_from_id));
    assert_ok((names.add<&unit::die, tkw_loop_call>("die", unit_to_id, unit_from_id)));
    assert_ok(names.add<&unit::cast>("cast", unit_to_id, unit_from_id));
    assert_ok(names.add<&unit::move>("move", unit_to_id, unit_from_id));
    assert_ok(names.add<&unit::shout>("shout", unit_to_id, unit_from_id));
    assert_ok(names.add<&unit::recover>("recover", unit_to_id, unit_from_id));
    assert_ok(names.add<&unit::think>("think", unit_to_id, unit_from_id));
    assert_ok(names.add_target<float>("height", height_to_id, height_from_id));
    return names;
}

template <class Config> Config for_unit(Config config, unit &user) {
    config.user = &user;
    return config;
}

void a_wheels_named_callbacks_are_saved_and_loaded(void ** /*state*/) {
    const tkw::names names = all_names();
    unit before;
    unit after;
    tkw::wheel wheel(for_unit(small_wheel(), before));
    tkw::wheel later(for_unit(small_wheel(), after));
    const tkw::timer blow = wheel.after(1, tkw::named<hit>(-7));
    wheel.after(2, tkw::named<begin_wave>()).detach();
    wheel.every(3, tkw::named<&unit::attack>(&before)).detach();
    tkw_info info{};
    assert_ok(tkw_query(wheel.get(), blow.get(), &info));
    assert_int_equal(reinterpret_cast<uintptr_t>(info.arg), 0xfff9);

    file saved;
    assert_ok(tkw::save(wheel, names, saved.writer()));
    assert_ok(tkw::load(later, names, saved.bytes, saved.size));
    uint64_t hashes[2] = {0, 1};
    assert_ok(tkw::hash(wheel, names, &hashes[0]));
    assert_ok(tkw::hash(later, names, &hashes[1]));
    assert_int_equal(hashes[0], hashes[1]);
    assert_ok(later.advance(6));
    assert_string_equal(after.seen.text(), "w2 a3 a6");
    assert_true(after.height == -7);
    assert_int_equal(allocations(), 0);
}

void a_lambda_and_a_failing_writer_are_refused(void ** /*state*/) {
    tkw::names names = all_names();
    assert_int_equal(names.add<hit>("hit again"), TKW_INVALID);
    tkw::wheel wheel(small_wheel());
    assert_int_equal(tkw::save(wheel, names, [](const char *, size_t) { return false; }),
                     TKW_INVALID);
    assert_int_equal(tkw::save(wheel, names, static_cast<void (*)(const char *, size_t)>(nullptr)),
                     TKW_INVALID);
    const tkw::timer lambda = wheel.after(1, [&wheel] { wheel.now(); });
    file saved;
    tkw_problem problem{};
    assert_int_equal(tkw::save(wheel, names, saved.writer(), &problem), TKW_UNNAMED);
    assert_true(saved.size == 0 && problem.text[0] != '\0');
}

void assert_blames_a_lambda(const tkw::loop &loop, const char *whose) {
    uint64_t hash = 0;
    tkw_problem problem{};
    assert_int_equal(tkw::hash(loop, tkw::names(), &hash, &problem), TKW_UNNAMED);
    assert_non_null(std::strstr(problem.text, "is a C++ lambda"));
    assert_non_null(std::strstr(problem.text, whose));
}

/* Its address is the library's own, and would tell the reader nothing. */
void an_allocated_lambda_is_refused_as_one(void ** /*state*/) {
    const auto large = [one = uint64_t{1}, other = uint64_t{2}] { assert_true(one < other); };
    for (const char *whose : {"loop's timer", "on tick", "on_end", "tickable", "call", "lens"}) {
        const auto is = [whose](const char *kind) { return std::strcmp(whose, kind) == 0; };
        tkw::loop loop(small_loop());
        const tkw::wheel_ref steps = loop.wheel_of(TKW_STEPS);
        tkw::actions a(steps);
        if (is("loop's timer")) {
            loop.after(1, large).detach();
        } else if (is("on tick")) {
            steps.after(1, large).detach();
        } else if (is("on_end")) {
            loop.open_object(large).detach();
        } else if (is("tickable")) {
            loop.add_tickable(large).detach();
        } else if (is("call")) {
            a.start(large).detach();
        } else {
            assert_ok(loop.hold_pause({}, large));
        }
        assert_blames_a_lambda(loop, whose);
    }
}

void a_scope_moves_to_another_wheel(void ** /*state*/) {
    const tkw::names names = all_names();
    unit here;
    unit there;
    tkw::wheel from(for_unit(small_wheel(), here));
    tkw::wheel to(for_unit(small_wheel(), there));
    const tkw::scope scope = from.open_scope();
    const tkw_timer attack = from.every(scope, 3, tkw::named<&unit::attack>(&here));
    file sent;
    tkw::arrivals arrived;
    assert_ok(tkw::export_entity(from, scope, names, sent.writer()));
    assert_ok(tkw::import_entity(to, names, sent.bytes, sent.size, &arrived));
    assert_ok(tkw::drop_entity(from, scope));
    const tkw::scope moved(to.get(), arrived.find(scope.get()));
    assert_true(moved.alive() && !scope.alive() && tkw_alive(to.get(), arrived.find(attack)));
    assert_ok(to.advance(3));
    assert_string_equal(there.seen.text(), "a3");
    assert_int_equal(tkw::import_entity(to, names, sent.bytes, 3, &arrived), TKW_BAD_DATA);
    assert_false(bool(arrived));
}

struct zone {
    unit resident;
    tkw::loop loop{for_unit(small_loop(), resident)};
    tkw::actions a{loop.wheel_of(TKW_STEPS), small_store()};
    tkw::lens_set<> stuns{loop.wheel_of(TKW_STEPS)};

    void play_and_close(tkw_object object) {
        for (int frame = 0; frame < 4; frame++) {
            assert_ok(loop.frame(0.25));
        }
        assert_ok(tkw_object_close(loop.get(), object));
        assert_ok(loop.frame(0.25));
        assert_string_equal(resident.seen.text(), "m25 r2 c0 m25 t3 m25 s4 m25 d0");
        assert_true(resident.height == 5);
    }
};

void named_callbacks_of_every_layer_are_saved_and_moved(void ** /*state*/) {
    const tkw::names names = all_names();
    zone first;
    unit *const self = &first.resident;
    const tkw::object object = first.loop.open_object(tkw::named<&unit::die>(self));
    const tkw_loop_timer cast =
        first.loop.after(object, 2, tkw::named<&unit::cast>(self), TKW_STEPS);
    const tkw_tickable move = first.loop.add_tickable(object, tkw::named<&unit::move>(self));
    const tkw_action plan = first.a.start(
        object.scope_on(TKW_STEPS),
        first.a.sequence(first.a.routine(tkw::named<&unit::think>(self)),
                         first.a.ease(self->height, 5, 1), tkw::named<&unit::shout>(self)));
    const tkw_lens stun = first.stuns.acquire_for(object.scope_on(TKW_STEPS), 2);
    assert_ok(first.stuns.on_finish(stun, tkw::named<&unit::recover>(self)));

    file saved;
    zone loaded;
    assert_ok(tkw::save(first.loop, names, saved.writer()));
    assert_ok(tkw::load(loaded.loop, names, saved.bytes, saved.size));

    file sent;
    zone other;
    tkw::arrivals arrived;
    assert_ok(tkw::export_entity(first.loop, object, names, sent.writer()));
    assert_ok(tkw::import_entity(other.loop, names, sent.bytes, sent.size, &arrived));
    assert_true(tkw_loop_alive(other.loop.get(), arrived.find(cast)));
    assert_true(tkw_tickable_alive(other.loop.get(), arrived.find(move)));
    assert_true(tkw_action_alive(other.a.get(), arrived.find(plan)));
    assert_true(tkw_lens_alive(other.stuns.get(), arrived.find(stun)));

    first.play_and_close(object.get());
    loaded.play_and_close(object.get());
    other.play_and_close(arrived.find(object.get()));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        counted_test(a_wheels_named_callbacks_are_saved_and_loaded),
        counted_test(a_lambda_and_a_failing_writer_are_refused),
        counted_test(an_allocated_lambda_is_refused_as_one),
        counted_test(a_scope_moves_to_another_wheel),
        counted_test(named_callbacks_of_every_layer_are_saved_and_moved),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
