/* The frame loop for C++17: lambdas for timers and tickables, and objects that close themselves.
 *
 *     tkw::loop loop;
 *     double height = 10;
 *     tkw::object bomb = loop.open_object([] { std::cout << "gone\n"; });
 *     loop.add_tickable(bomb, [&](double seconds) { height -= 4 * seconds; });
 *     loop.after(bomb, 1.5, [&] { bomb.close(); });
 *     while (bomb.alive()) {
 *         loop.frame(0.016);
 *     }
 *
 * A timer's callable or an on_end takes nothing or a `const tkw_loop_call &`, and a tickable's
 * nothing or a double. They return nothing. A loop must outlive the objects that it gives out. What
 * tickwheel.hpp says of callables and calls holds here too. */
#ifndef TICKWHEEL_LOOP_HPP
#define TICKWHEEL_LOOP_HPP

#include <tickwheel/detail_loop.hpp>
#include <tickwheel/lens.hpp>
#include <tickwheel/loop.h>
#include <tickwheel/tickwheel.hpp>

namespace tkw {

/* Cancels its timer when destroyed, as a tkw::timer does. */
class loop_timer : public detail::unique_handle<tkw_loop, tkw_loop_timer, tkw_loop_cancel> {
  public:
    loop_timer() noexcept = default;
    loop_timer(tkw_loop *from, tkw_loop_timer handle) noexcept
        : unique_handle(tkw_loop_of(from), handle) {}

    tkw_status cancel() noexcept {
        return end();
    }
    tkw_status reset(double delay) noexcept {
        return apply(tkw_loop_reset, delay);
    }
    tkw_status pause() noexcept {
        return apply(tkw_loop_pause);
    }
    tkw_status resume() noexcept {
        return apply(tkw_loop_resume);
    }
    tkw_status skip_frame() noexcept {
        return apply(tkw_loop_skip_frame);
    }
    tkw_status set_period(double period) noexcept {
        return apply(tkw_loop_set_period, period);
    }
    tkw_status set_count(uint32_t count) noexcept {
        return apply(tkw_loop_set_count, count);
    }
    tkw_status remaining(double *time) const noexcept {
        return apply(tkw_loop_remaining, time);
    }
    tkw_status query(tkw_loop_timer_info *info) const noexcept {
        return apply(tkw_loop_query, info);
    }
    bool alive() const noexcept {
        return *this && tkw_loop_alive(home(), get());
    }
};

/* Closes its object when destroyed: a member for an entity. */
class object : public detail::unique_handle<tkw_loop, tkw_object, tkw_object_close> {
  public:
    object() noexcept = default;
    object(tkw_loop *from, tkw_object handle) noexcept : unique_handle(tkw_loop_of(from), handle) {}

    tkw_status close() noexcept {
        return end();
    }
    tkw_status pause() noexcept {
        return apply(tkw_object_pause);
    }
    tkw_status resume() noexcept {
        return apply(tkw_object_resume);
    }
    tkw_status set_rate(tkw_rate rate) noexcept {
        return apply(tkw_object_set_rate, rate);
    }
    tkw_status query(tkw_object_info *info) const noexcept {
        return apply(tkw_object_query, info);
    }
    bool alive() const noexcept {
        return *this && tkw_object_alive(home(), get());
    }

    /* Its scope on that clock's wheel, to lend to timers, actions and lenses. */
    tkw_scope scope_on(tkw_loop_clock clock) const noexcept {
        return tkw_object_scope(home(), get(), clock);
    }
};

/* Removes its tickable when destroyed, which only the loop's owner can do. */
class tickable : public detail::unique_handle<tkw_loop, tkw_tickable, tkw_tickable_remove> {
  public:
    using unique_handle::unique_handle;

    tkw_status remove() noexcept {
        return end();
    }
    tkw_status set_ticking(bool ticking) noexcept {
        return apply(tkw_tickable_set_ticking, ticking);
    }
    bool alive() const noexcept {
        return *this && tkw_tickable_alive(home(), get());
    }
};

using borrowed_object = detail::borrowed<object, tkw_object>;
using borrowed_tickable = detail::borrowed<tickable, tkw_tickable>;

/* A tickable's three callbacks. Give nullptr for one that it lacks. */
template <class ProcessTick, class Interpolate = std::nullptr_t, class AdvanceTime = std::nullptr_t>
detail::three_parts<std::decay_t<ProcessTick>, std::decay_t<Interpolate>, std::decay_t<AdvanceTime>>
phases(ProcessTick &&process_tick, Interpolate &&interpolate = nullptr,
       AdvanceTime &&advance_time = nullptr) {
    return {std::in_place, std::forward<ProcessTick>(process_tick),
            std::forward<Interpolate>(interpolate), std::forward<AdvanceTime>(advance_time)};
}

/* Uses a loop or batch that it does not own, such as a tkw_loop_call's. */
class loop_ref {
  public:
    explicit loop_ref(tkw_loop *target) noexcept : loop_(target) {}

    explicit operator bool() const noexcept {
        return loop_ != nullptr;
    }
    tkw_loop *get() const noexcept {
        return loop_;
    }
    tkw_status get_info(tkw_loop_info *info) const noexcept {
        return tkw_loop_get_info(loop_, info);
    }
    tkw_status get_counters(tkw_loop_counters *counters) const noexcept {
        return tkw_loop_get_counters(loop_, counters);
    }

    /* That clock's wheel, or its batch, for actions, lenses and plain timers. */
    wheel_ref wheel_of(tkw_loop_clock clock) const noexcept {
        return wheel_ref(tkw_loop_wheel(loop_, clock));
    }

    /* ---- Timers: each call is as a wheel's of the same name ---- */

    template <class Callable>
    tkw_status set(tkw_loop_spec spec, Callable &&callable, loop_timer *out = nullptr) const {
        using stored = std::decay_t<Callable>;
        using home = detail::packed_if_constant<stored, detail::changes_in_loop_call<stored>>;
        if (spec.fn != nullptr || spec.arg != nullptr) {
            return TKW_INVALID;
        }
        auto held = detail::argument::make<home>(std::forward<Callable>(callable),
                                                 (spec.flags & TKW_NOTIFY_END) != 0);
        if (held.status() != TKW_OK) {
            return held.status();
        }
        spec.fn = held.template route<tkw_loop_fn>(detail::call_loop<home>);
        spec.arg = held.get();
        spec.flags |= home::is_boxed ? TKW_NOTIFY_END : 0;
        tkw_loop_timer handle{};
        const tkw_status status = held.hand_over(tkw_loop_set(loop_, &spec, &handle));
        if (status == TKW_OK && out != nullptr) {
            *out = loop_timer(loop_, handle);
        }
        return status;
    }

    template <class Callable>
    [[nodiscard]] loop_timer after(double delay, Callable &&callable,
                                   tkw_loop_clock clock = TKW_GAME_TIME) const {
        return start(tkw_object{}, clock, delay, 0, std::forward<Callable>(callable));
    }
    template <class Callable>
    [[nodiscard]] loop_timer every(double period, Callable &&callable,
                                   tkw_loop_clock clock = TKW_GAME_TIME) const {
        return period > 0 ? start(tkw_object{}, clock, 0, period, std::forward<Callable>(callable))
                          : loop_timer();
    }
    template <class Callable>
    tkw_loop_timer after(borrowed_object in, double delay, Callable &&callable,
                         tkw_loop_clock clock = TKW_GAME_TIME) const {
        return in ? start(in.get(), clock, delay, 0, std::forward<Callable>(callable)).detach()
                  : tkw_loop_timer{};
    }
    template <class Callable>
    tkw_loop_timer every(borrowed_object in, double period, Callable &&callable,
                         tkw_loop_clock clock = TKW_GAME_TIME) const {
        return in && period > 0
                   ? start(in.get(), clock, 0, period, std::forward<Callable>(callable)).detach()
                   : tkw_loop_timer{};
    }

    tkw_status cancel(loop_timer &held) const noexcept {
        return detail::end_by(held, tkw_loop_of(loop_), [this](tkw_loop_timer handle) {
            return tkw_loop_cancel(loop_, handle);
        });
    }
    tkw_status replace(loop_timer &held, loop_timer next) const noexcept {
        return detail::assign_after(cancel(held), held, next);
    }

    template <class Visitor> tkw_status visit(Visitor visitor) const {
        return visit_timers(tkw_object{}, visitor);
    }
    template <class Visitor> tkw_status visit(borrowed_object in, Visitor visitor) const {
        return in ? visit_timers(in.get(), visitor) : TKW_GONE;
    }

    /* ---- Objects: each call is as a wheel's for scopes ---- */

    [[nodiscard]] object open_object(tkw_object_spec spec = {}) const noexcept {
        return object(loop_, tkw_object_open(loop_, &spec));
    }
    template <class Callable> [[nodiscard]] object open_object(Callable &&on_end) const {
        return open_object(tkw_object_spec{}, std::forward<Callable>(on_end));
    }
    template <class Callable>
    [[nodiscard]] object open_object(tkw_object_spec spec, Callable &&on_end) const {
        using stored = std::decay_t<Callable>;
        using home = detail::packed_if_it_fits<stored, detail::changes_in_loop_call<stored>>;
        auto held = detail::argument::make<home>(std::forward<Callable>(on_end));
        if (held.status() != TKW_OK || spec.on_end != nullptr || spec.arg != nullptr) {
            return object();
        }
        spec.on_end = held.template route<tkw_loop_fn>(detail::call_loop<home>);
        spec.arg = held.get();
        object opened = open_object(spec);
        held.hand_over(opened ? TKW_OK : TKW_FULL);
        return opened;
    }
    template <class... Callable>
    [[nodiscard]] object open_child(borrowed_object parent, Callable &&...on_end) const {
        tkw_object_spec spec{};
        spec.parent = parent.get();
        return parent ? open_object(spec, std::forward<Callable>(on_end)...) : object();
    }

    tkw_status close(object &held) const noexcept {
        return detail::end_by(held, tkw_loop_of(loop_), [this](tkw_object handle) {
            return tkw_object_close(loop_, handle);
        });
    }
    tkw_status replace(object &held, object next) const noexcept {
        return detail::assign_after(close(held), held, next);
    }

    template <class Visitor> tkw_status visit_objects(Visitor visitor) const {
        tkw_object_visit_fn *const fn = detail::call_visitor<Visitor, tkw_object, tkw_object_info>;
        return detail::is_null(visitor) ? TKW_INVALID : tkw_loop_visit_objects(loop_, fn, &visitor);
    }

    /* ---- Tickables ----
     * `callbacks` is a callable, which is the process_tick, or what tkw::phases gives. */

    /* The spec's own callbacks and `arg` must be null. With no `out` the tickable is detached. */
    template <class Callbacks>
    tkw_status add_tickable(tkw_tickable_spec spec, Callbacks &&callbacks,
                            tickable *out = nullptr) const {
        using given = detail::tickable_of<std::decay_t<Callbacks>>;
        if (spec.process_tick != nullptr || spec.interpolate != nullptr ||
            spec.advance_time != nullptr || spec.arg != nullptr) {
            return TKW_INVALID;
        }
        auto held =
            detail::argument::make<typename given::home>(std::forward<Callbacks>(callbacks));
        if (held.status() != TKW_OK) {
            return held.status();
        }
        given::fill(spec);
        tkw_tickable_fn *&first = spec.process_tick != nullptr  ? spec.process_tick
                                  : spec.interpolate != nullptr ? spec.interpolate
                                                                : spec.advance_time;
        first = held.route(first);
        spec.arg = held.get();
        tkw_tickable handle{};
        const tkw_status status = held.hand_over(tkw_tickable_add(loop_, &spec, &handle));
        if (status == TKW_OK && out != nullptr) {
            *out = tickable(loop_, handle);
        }
        return status;
    }
    template <class Callbacks> [[nodiscard]] tickable add_tickable(Callbacks &&callbacks) const {
        tickable added;
        add_tickable(tkw_tickable_spec{}, std::forward<Callbacks>(callbacks), &added);
        return added;
    }
    template <class Callbacks>
    tkw_tickable add_tickable(borrowed_object in, Callbacks &&callbacks) const {
        tkw_tickable_spec spec{};
        spec.object = in.get();
        tickable added;
        if (in) {
            add_tickable(spec, std::forward<Callbacks>(callbacks), &added);
        }
        return added.detach();
    }

    tkw_status order(borrowed_tickable first, borrowed_tickable second) const noexcept {
        return tkw_tickable_order(loop_, first.get(), second.get());
    }

    /* ---- Game time ---- */

    tkw_status set_paused(bool paused) const noexcept {
        return tkw_loop_set_paused(loop_, paused);
    }
    tkw_status set_scale(double scale) const noexcept {
        return tkw_loop_set_scale(loop_, scale);
    }
    tkw_status set_max_steps(uint32_t max_steps) const noexcept {
        return tkw_loop_set_max_steps(loop_, max_steps);
    }
    tkw_status stop_steps(tkw_steps_left left) const noexcept {
        return tkw_loop_stop_steps(loop_, left);
    }
    tkw_status discard_hitch() const noexcept {
        return tkw_loop_discard_hitch(loop_);
    }

    /* A lens that is empty on failure; or with a spec, as a lens set's acquire. */
    [[nodiscard]] lens hold_pause() const noexcept {
        lens held;
        hold_pause({}, nullptr, &held);
        return held;
    }
    [[nodiscard]] lens hold_scale(double scale) const noexcept {
        lens held;
        hold_scale(scale, {}, nullptr, &held);
        return held;
    }
    template <class Callable>
    tkw_status hold_pause(const tkw_lens_spec &spec, Callable &&on_finish,
                          lens *out = nullptr) const {
        return detail::acquire_lens(tkw_loop_pause_lenses(loop_), spec,
                                    std::forward<Callable>(on_finish), out,
                                    [this](const tkw_lens_spec *full, tkw_lens *handle) {
                                        return tkw_loop_hold_pause(loop_, full, handle);
                                    });
    }
    template <class Callable>
    tkw_status hold_scale(double scale, const tkw_lens_spec &spec, Callable &&on_finish,
                          lens *out = nullptr) const {
        return detail::acquire_lens(tkw_loop_scale_lenses(loop_), spec,
                                    std::forward<Callable>(on_finish), out,
                                    [this, scale](const tkw_lens_spec *full, tkw_lens *handle) {
                                        return tkw_loop_hold_scale(loop_, scale, full, handle);
                                    });
    }
    lens_set_ref<> pause_lenses() const noexcept {
        return lens_set_ref<>(tkw_loop_pause_lenses(loop_));
    }
    lens_set_ref<double> scale_lenses() const noexcept {
        return lens_set_ref<double>(tkw_loop_scale_lenses(loop_));
    }

  private:
    template <class Callable>
    loop_timer start(tkw_object in, tkw_loop_clock clock, double delay, double period,
                     Callable &&callable) const {
        tkw_loop_spec spec{};
        spec.object = in;
        spec.clock = clock;
        spec.delay = delay;
        spec.period = period;
        loop_timer started;
        set(spec, std::forward<Callable>(callable), &started);
        return started;
    }

    template <class Visitor> tkw_status visit_timers(tkw_object in, Visitor &visitor) const {
        tkw_loop_visit_fn *const fn =
            detail::call_visitor<Visitor, tkw_loop_timer, tkw_loop_timer_info>;
        return detail::is_null(visitor) ? TKW_INVALID : tkw_loop_visit(loop_, in, fn, &visitor);
    }

    tkw_loop *loop_;
};

/* Owns a loop, as a tkw::wheel does a wheel. */
class loop : public detail::owner<loop_ref, detail::loop_destroyer> {
  public:
    loop() noexcept : owner(loop_ref(tkw_loop_create(nullptr))) {}
    explicit loop(const tkw_loop_config &config) noexcept
        : owner(loop_ref(tkw_loop_create(&config))) {}

    tkw_status frame(double elapsed) noexcept {
        return tkw_loop_frame(get(), elapsed);
    }

    /* A frame in parts: tkw_loop_begin, tkw_loop_next_step, tkw_loop_through and tkw_loop_end. */
    tkw_status begin_frame(double elapsed) noexcept {
        return tkw_loop_begin(get(), elapsed);
    }
    tkw_status next_step() noexcept {
        return tkw_loop_next_step(get());
    }
    tkw_status through(uint32_t group) noexcept {
        return tkw_loop_through(get(), group);
    }
    tkw_status end_frame() noexcept {
        return tkw_loop_end(get());
    }

    tkw_status sync() noexcept {
        return tkw_loop_sync(get());
    }
};

/* Records calls under a key, and submits them when destroyed, as a tkw::batch does. */
class loop_batch : public detail::owner<loop_ref, detail::loop_batch_submitter> {
  public:
    loop_batch(const loop_ref &target, uint64_t key) noexcept
        : owner(loop_ref(tkw_loop_batch_begin(tkw_loop_of(target.get()), key))) {}

    tkw_status submit() noexcept {
        return tkw_loop_batch_submit(
            std::exchange(static_cast<loop_ref &>(*this), loop_ref(nullptr)).get());
    }
};

} // namespace tkw

#endif
