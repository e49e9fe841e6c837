/* Two guards patrol a wall, in C++20. One is slowed, and then falls.
 *
 * Each guard is an ordinary class. Its tkw::object ends its timers, its tickable and its coroutine,
 * so its destructor has nothing to do. */
#include <cstdio>
#include <memory>
#include <string>
#include <tickwheel/loop.hpp>
#include <tickwheel/task.hpp>

namespace {

constexpr tkw_ticks steps_a_second = 20;

tkw_loop_config loop_config() {
    tkw_loop_config config{};
    config.step_rate = steps_a_second;
    config.max_timers = config.max_commands = 256;
    config.max_tickables = config.max_dependencies = 256;
    return config;
}

tkw_actions_config store_config() {
    tkw_actions_config config{};
    config.max_actions = 64;
    return config;
}

/* Members are destroyed last to first, so the loop comes first. */
struct castle {
    tkw::loop loop{loop_config()};
    tkw::wheel_ref steps = loop.wheel_of(TKW_STEPS);
    tkw::actions actions{steps, store_config()};

    void say(const std::string &who, const char *what) const {
        std::printf("%5.2f s  %s %s\n", static_cast<double>(steps.now()) / steps_a_second,
                    who.c_str(), what);
    }
};

class guard {
  public:
    guard(castle &home, const std::string &name)
        : home_(home), name_(name),
          life_(home.loop.open_object([&home, name] { home.say(name, "is gone"); })) {
        home.loop.add_tickable(life_, [this](double seconds) { on_duty_ += seconds; });
        home.actions.start(life_.scope_on(TKW_STEPS), patrol());
    }

    /* The timer is outside the guard's object, so that it is not slowed too. */
    void slow_down() {
        home_.say(name_, "is slowed");
        life_.set_rate({1, 2});
        slowed_ = home_.loop.after(2, [this] {
            home_.say(name_, "recovers");
            life_.set_rate({1, 1});
        });
    }

    double on_duty() const {
        return on_duty_;
    }

  private:
    tkw::task walk_to(float goal, const char *arrival) {
        co_await home_.actions.ease(position_, goal, steps_a_second, TKW_EASE_IN_OUT_SINE);
        home_.say(name_, arrival);
        co_await tkw::delay(steps_a_second / 2);
    }

    tkw::task patrol() {
        for (;;) {
            co_await walk_to(10, "reaches the tower");
            co_await walk_to(0, "reaches the gate");
        }
    }

    castle &home_;
    std::string name_;
    float position_ = 0;
    double on_duty_ = 0;
    tkw::object life_;
    tkw::loop_timer slowed_;
};

} // namespace

int main() {
    castle game;
    if (!game.loop || !game.actions) {
        std::perror("guards");
        return 1;
    }
    guard north(game, "North");
    auto south = std::make_unique<guard>(game, "South");

    const tkw::timer spell = game.steps.after(2 * steps_a_second, [&] { south->slow_down(); });
    const tkw::timer arrow = game.steps.after(6 * steps_a_second, [&] {
        std::printf("         South had %.1f s of its own on duty\n", south->on_duty());
        south.reset();
    });
    while (game.steps.now() < 8 * steps_a_second) {
        game.loop.frame(1.0 / 60);
    }
    return south == nullptr ? 0 : 1;
}
