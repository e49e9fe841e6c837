/* Actions for C++17: lambdas as steps, and trees that are cancelled with their objects.
 *
 *     tkw::wheel wheel;
 *     tkw::actions a(wheel);
 *     float light = 0, door = 0;
 *
 *     tkw::action scene = a.start(a.sequence(
 *         a.delay(30),
 *         [line = std::string("Who is there?")] { std::cout << line << '\n'; },
 *         a.parallel(a.ease(light, 1, 20), a.ease(door, 90, 45, TKW_EASE_OUT_BOUNCE))));
 *     wheel.advance(75);
 *
 * Wherever a step is wanted, give a tkw::step, a tkw_action that is not started, a callable, which
 * becomes a call, or a task (see task.hpp). A call's callable or an on_finish takes nothing or a
 * `const tkw_action_event &`, and returns nothing. A store must outlive its step and action
 * objects. What tickwheel.hpp says of callables and calls holds here too. */
#ifndef TICKWHEEL_ACTION_HPP
#define TICKWHEEL_ACTION_HPP

#include <tickwheel/action.h>
#include <tickwheel/detail_action.hpp>
#include <tickwheel/tickwheel.hpp>

namespace tkw {

class task;

/* A step that is not started. It is freed with this object, unless something takes it over. One
 * that could not be built carries its reason to the start. */
class [[nodiscard]] step
    : public detail::unique_handle<tkw_actions, tkw_action, tkw_action_cancel> {
  public:
    using unique_handle::unique_handle;

    explicit operator bool() const noexcept {
        return tkw_action_alive(home(), get());
    }
};

/* Cancels a started tree when destroyed. Its calls are plain ones, never a batch's. */
class action : public detail::unique_handle<tkw_actions, tkw_action, tkw_action_cancel> {
  public:
    using unique_handle::unique_handle;

    tkw_status cancel() noexcept {
        return end();
    }
    tkw_status pause() noexcept {
        return apply(tkw_action_pause);
    }
    tkw_status resume() noexcept {
        return apply(tkw_action_resume);
    }
    tkw_status finish() noexcept {
        return apply(tkw_action_finish);
    }
    bool alive() const noexcept {
        return *this && tkw_action_alive(home(), get());
    }
};

using borrowed_action = detail::borrowed<action, tkw_action>;

namespace detail {

template <class Source> class task_routine;

template <class F> constexpr bool changes_in_step = changes_itself<F, const tkw_action_event &>();

template <class F> constexpr bool is_or_makes_task() {
    if constexpr (std::is_invocable_v<F &>) {
        return std::is_same_v<std::invoke_result_t<F &>, task>;
    } else {
        return std::is_same_v<F, task>;
    }
}

struct actions_destroyer {
    tkw_wheel *target;

    void operator()(tkw_actions *store) const noexcept {
        destroy_layer(tkw_actions_destroy, store, target);
    }
};

} // namespace detail

/* Uses a store that it does not own, such as an event's. It is cheap to copy. */
class actions_ref {
  public:
    explicit actions_ref(tkw_actions *store) noexcept : store_(store) {}

    explicit operator bool() const noexcept {
        return store_ != nullptr;
    }
    tkw_actions *get() const noexcept {
        return store_;
    }

    /* The same store, with all that it does to run actions recorded in a batch. */
    actions_ref in(const wheel_ref &recorder) const noexcept {
        actions_ref routed(store_);
        routed.batch_ = recorder.get();
        routed.is_routed_ = true;
        return routed;
    }

    /* ---- Building ---- */

    step delay(tkw_ticks ticks) const noexcept {
        return step(store_, tkw_action_delay(store_, ticks));
    }

    template <class Callable> step call(Callable &&callable) const {
        using stored = std::decay_t<Callable>;
        using home = detail::packed_if_constant<stored, detail::changes_in_step<stored>>;
        auto held = detail::argument::make<home>(std::forward<Callable>(callable));
        return build(held, [&] {
            return tkw_action_call(
                store_, held.template route<tkw_action_fn>(detail::call_action<home>), held.get());
        });
    }

    /* `callable(tkw_routine &)` returns a tkw_yield. Its captures survive a wait. */
    template <class Callable> step routine(Callable &&callable) const {
        using stored = std::decay_t<Callable>;
        using home =
            detail::packed_if_constant<stored, detail::changes_itself<stored, tkw_routine &>()>;
        auto held = detail::argument::make<home>(std::forward<Callable>(callable));
        return build(held, [&] {
            return tkw_action_routine(
                store_, held.template route<tkw_routine_fn>(detail::call_routine<home>),
                held.get());
        });
    }

    /* Eases a float, double, int32_t or int64_t that outlives the step. `curve` is a tkw_easing, or
     * a callable from float to float. */
    template <class Value, class Curve = tkw_easing>
    step ease(Value &value, std::common_type_t<Value> to, tkw_ticks ticks,
              Curve &&curve = TKW_EASE_LINEAR) const {
        return make_property<Value>(detail::ease_spec(&value, to, ticks), nullptr, nullptr,
                                    std::forward<Curve>(curve));
    }

    /* The same for a value that `read()` returns and `write(value)` takes. */
    template <class Getter, class Setter, class Curve = tkw_easing>
    step ease(Getter &&read, Setter &&write, detail::value_of<Getter> to, tkw_ticks ticks,
              Curve &&curve = TKW_EASE_LINEAR) const {
        using value = detail::value_of<Getter>;
        return make_property<value>(detail::ease_spec<value>(nullptr, to, ticks),
                                    std::forward<Getter>(read), std::forward<Setter>(write),
                                    std::forward<Curve>(curve));
    }

    /* tkw_action_property, for several floats. With `read(float *)` and `write(const float *)`,
     * the spec's own callbacks and `arg` must be null. */
    step property(const tkw_property_spec &spec) const noexcept {
        return step(store_, finish_property(spec));
    }
    template <class Getter, class Setter>
    step property(const tkw_property_spec &spec, Getter &&read, Setter &&write) const {
        static_assert(std::is_invocable_v<Getter &, float *>, "the getter takes a float *");
        if (spec.get != nullptr || spec.set != nullptr || spec.curve != nullptr ||
            spec.arg != nullptr) {
            return failed(TKW_INVALID);
        }
        return make_property<float>(spec, std::forward<Getter>(read), std::forward<Setter>(write),
                                    spec.easing);
    }

    step relative(step eased) const noexcept {
        return step(store_, tkw_action_relative(store_, take(std::move(eased))));
    }

    template <class... Steps> step sequence(Steps &&...steps) const {
        return group(false, to_step(std::forward<Steps>(steps))...);
    }
    template <class... Steps> step parallel(Steps &&...steps) const {
        return group(true, to_step(std::forward<Steps>(steps))...);
    }
    template <class Step> step repeat(uint32_t rounds, Step &&each) const {
        return step(store_, tkw_action_repeat(store_, rounds, take(std::forward<Step>(each))));
    }
    template <class Step> step repeat_forever(Step &&each) const {
        return step(store_, tkw_action_forever(store_, take(std::forward<Step>(each))));
    }

    /* `parent` is the `get()` of a sequence or parallel, which stays the same once it is started.
     */
    template <class Step> tkw_status append(tkw_action parent, Step &&last) const {
        return tkw_action_append(store_, parent, take(std::forward<Step>(last)));
    }

    /* ---- Running ---- */

    /* tkw_action_start. The spec's `on_finish` and `arg` must be null unless `on_finish` is
     * nullptr. With no `out` the action is detached. */
    template <class Step, class Callable>
    tkw_status start(tkw_action_spec spec, Step &&tree, [[maybe_unused]] Callable &&on_finish,
                     action *out = nullptr) const {
        step built = to_step(std::forward<Step>(tree));
        const tkw_action handle = built.get();
        tkw_status status = TKW_INVALID;
        if constexpr (detail::is_absent<Callable>) {
            status = start_step(spec, built);
        } else if (spec.on_finish == nullptr && spec.arg == nullptr) {
            using stored = std::decay_t<Callable>;
            using home = detail::packed_if_it_fits<stored, detail::changes_in_step<stored>>;
            auto held = detail::argument::make<home>(std::forward<Callable>(on_finish));
            spec.on_finish = held.template route<tkw_action_fn>(detail::call_action<home>);
            spec.arg = held.get();
            status =
                held.status() != TKW_OK ? held.status() : held.hand_over(start_step(spec, built));
        }
        if (status == TKW_OK && out != nullptr) {
            *out = action(store_, handle);
        }
        return status;
    }

    /* Keep the result, or detach it. It is empty on failure. */
    template <class Step> [[nodiscard]] action start(Step &&tree) const {
        action started;
        start(tkw_action_spec{}, std::forward<Step>(tree), nullptr, &started);
        return started;
    }

    /* The same in a borrowed scope, which then owns the action. The null handle on failure. */
    template <class Step> tkw_action start(borrowed_scope within, Step &&tree) const {
        step built = to_step(std::forward<Step>(tree));
        tkw_action_spec spec{};
        spec.scope = within.get();
        const tkw_action handle = built.get();
        return within && start_step(spec, built) == TKW_OK ? handle : tkw_action{};
    }

    /* As a wheel's. */
    tkw_status cancel(action &held) const noexcept {
        return detail::end_by(held, store_, [this](tkw_action handle) {
            return is_routed_ ? tkw_action_cancel_in(store_, batch_, handle)
                              : tkw_action_cancel(store_, handle);
        });
    }
    tkw_status replace(action &held, action next) const noexcept {
        return detail::assign_after(cancel(held), held, next);
    }

    tkw_status pause(borrowed_action started) const noexcept {
        return is_routed_ ? tkw_action_pause_in(store_, batch_, started.get())
                          : tkw_action_pause(store_, started.get());
    }
    tkw_status resume(borrowed_action started) const noexcept {
        return is_routed_ ? tkw_action_resume_in(store_, batch_, started.get())
                          : tkw_action_resume(store_, started.get());
    }
    tkw_status finish(borrowed_action started) const noexcept {
        return is_routed_ ? tkw_action_finish_in(store_, batch_, started.get())
                          : tkw_action_finish(store_, started.get());
    }

  private:
    step failed(tkw_status reason) const noexcept {
        return step(store_, tkw_action_failed(reason));
    }

    template <class Build> step build(detail::argument &held, Build make) const {
        step built = held.status() == TKW_OK ? step(store_, make()) : failed(held.status());
        held.hand_over(built ? TKW_OK : TKW_FULL);
        return built;
    }

    template <class Step> step to_step(Step &&given) const {
        using type = std::decay_t<Step>;
        if constexpr (std::is_same_v<type, step>) {
            step taken(std::forward<Step>(given));
            return issuer_of(taken) == store_ ? std::move(taken)
                                              : failed(taken ? TKW_INVALID : TKW_GONE);
        } else if constexpr (std::is_same_v<type, tkw_action>) {
            return step(store_, given);
        } else if constexpr (detail::is_or_makes_task<type>()) {
            const tkw_status status = detail::task_routine<type>::status_of(given);
            return status == TKW_OK ? routine(detail::task_routine<type>(std::forward<Step>(given)))
                                    : failed(status);
        } else {
            return call(std::forward<Step>(given));
        }
    }

    template <class Step> tkw_action take(Step &&given) const {
        return to_step(std::forward<Step>(given)).detach();
    }

    template <class... Steps> step group(bool is_parallel, Steps... steps) const noexcept {
        const tkw_action handles[] = {steps.detach()..., tkw_action{}};
        return step(store_, is_parallel ? tkw_action_parallel(store_, handles, sizeof...(steps))
                                        : tkw_action_sequence(store_, handles, sizeof...(steps)));
    }

    tkw_status start_step(const tkw_action_spec &spec, step &tree) const noexcept {
        return is_routed_ ? tkw_action_start_in(store_, batch_, tree.detach(), &spec)
                          : tkw_action_start(store_, tree.detach(), &spec);
    }

    tkw_action finish_property(const tkw_property_spec &spec) const noexcept {
        return tkw_action_property(store_, &spec);
    }
    tkw_action finish_property(const tkw_number_spec &spec) const noexcept {
        return tkw_action_number(store_, &spec);
    }

    template <class Value, class Getter, class Setter, class Curve>
    step make_property(detail::spec_for<Value> spec, Getter &&read, Setter &&write,
                       [[maybe_unused]] Curve &&curve) const {
        if constexpr (!std::is_same_v<std::decay_t<Curve>, tkw_easing>) {
            return with_callables<Value>(spec, std::forward<Getter>(read),
                                         std::forward<Setter>(write), std::forward<Curve>(curve));
        } else if constexpr (!detail::is_absent<Getter>) {
            spec.easing = curve;
            return with_callables<Value>(spec, std::forward<Getter>(read),
                                         std::forward<Setter>(write), nullptr);
        } else {
            spec.easing = curve;
            return step(store_, finish_property(spec));
        }
    }

    template <class Value, class Getter, class Setter, class Curve>
    step with_callables(detail::spec_for<Value> spec, Getter &&read, Setter &&write,
                        Curve &&curve) const {
        using getter = std::decay_t<Getter>;
        using setter = std::decay_t<Setter>;
        using parts = detail::three_parts<getter, setter, std::decay_t<Curve>>;
        using written =
            std::conditional_t<std::is_invocable_v<getter &, float *>, const float *, Value>;
        using home =
            detail::packed_if_constant<parts,
                                       detail::changes_itself<getter, float *>() ||
                                           detail::changes_itself<setter, written>() ||
                                           detail::changes_itself<std::decay_t<Curve>, float>()>;
        using calls = detail::property_calls<home>;
        auto held = detail::argument::make<home>(parts(std::in_place, std::forward<Getter>(read),
                                                       std::forward<Setter>(write),
                                                       std::forward<Curve>(curve)));
        spec.arg = held.get();
        if constexpr (!detail::is_absent<Curve>) {
            spec.curve = calls::curve;
        }
        if constexpr (detail::is_absent<Getter>) {
            spec.curve = held.route(spec.curve);
        } else if constexpr (std::is_same_v<Value, float>) {
            spec.get = calls::get_floats;
            spec.set = held.template route<tkw_setter_fn>(calls::set_floats);
        } else {
            spec.get = calls::template get_number<Value>;
            spec.set = held.template route<tkw_number_setter_fn>(calls::template set_number<Value>);
        }
        return build(held, [&] { return finish_property(spec); });
    }

    tkw_actions *store_;
    tkw_wheel *batch_ = nullptr;
    bool is_routed_ = false;
};

/* Owns a store. It is false, with errno set, if tkw_actions_create failed. Destroy it outside
 * callbacks and not at a budget's stop, with its batches submitted, on its wheel's owner or while
 * that has none: otherwise tkw_actions_destroy refuses, and the store leaks. */
class actions : public detail::owner<actions_ref, detail::actions_destroyer> {
  public:
    explicit actions(const wheel_ref &target, const tkw_actions_config &config = {}) noexcept
        : owner(actions_ref(tkw_actions_create(target.get(), &config)), {target.get()}) {}
};

} // namespace tkw

#endif
