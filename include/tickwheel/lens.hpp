/* Lenses for C++17: typed payloads, lambdas, and lenses that finish when they go out of scope.
 *
 *     tkw::wheel wheel;
 *     tkw::lens_set<double> slowdowns(wheel);
 *     tkw::lens mud = slowdowns.acquire(0.5);
 *     slowdowns.acquire_for(30, 0.25).detach();
 *
 *     double speed = 8;
 *     slowdowns.visit([&](tkw_lens, double factor) { speed *= factor; });
 *     std::cout << speed << '\n';    // 1
 *
 * A callable takes nothing or a `const tkw_lens_event &`, and returns nothing. A set must outlive
 * its lens objects. What tickwheel.hpp says of callables and calls holds here too. */
#ifndef TICKWHEEL_LENS_HPP
#define TICKWHEEL_LENS_HPP

#include <cerrno>
#include <tickwheel/lens.h>
#include <tickwheel/tickwheel.hpp>

namespace tkw {

/* The payload of a set that has none. */
struct no_payload {};

namespace detail {

template <class F>
using lens_home =
    packed_if_it_fits<std::decay_t<F>, changes_itself<std::decay_t<F>, const tkw_lens_event &>()>;

template <class Home> void call_on_change(void *arg, const tkw_lens_event *event) noexcept {
    Home home(arg);
    tell(home.get(), *event);
}

template <class Home> void call_lens(void *arg, const tkw_lens_event *event) noexcept {
    Home home(arg);
    tell(home.get(), *event);
    home.release();
}

/* Makes `give(fn, arg)` with the C form of an on-finish callback. */
template <class Callable, class Give> tkw_status give_on_finish(Callable &&callable, Give give) {
    using home = lens_home<Callable>;
    auto held = argument::make<home>(std::forward<Callable>(callable));
    return held.status() != TKW_OK
               ? held.status()
               : held.hand_over(
                     give(held.template route<tkw_lens_fn>(call_lens<home>), held.get()));
}

template <class Callable>
tkw_status add_on_finish(tkw_lens_set *set, tkw_lens handle, Callable &&callable) {
    return give_on_finish(std::forward<Callable>(callable), [=](tkw_lens_fn *fn, void *arg) {
        return tkw_lens_on_finish(set, handle, fn, arg);
    });
}

} // namespace detail

/* Finishes its lens when destroyed. Its calls are plain ones, never a batch's. */
class lens : public detail::unique_handle<tkw_lens_set, tkw_lens, tkw_lens_finish> {
  public:
    using unique_handle::unique_handle;

    tkw_status finish() noexcept {
        return end();
    }
    template <class Callable> tkw_status on_finish(Callable &&callable) {
        return *this ? detail::add_on_finish(home(), get(), std::forward<Callable>(callable))
                     : TKW_GONE;
    }
    bool alive() const noexcept {
        return *this && tkw_lens_alive(home(), get());
    }
};

using borrowed_lens = detail::borrowed<lens, tkw_lens>;

namespace detail {

/* Makes `acquire(&spec, &handle)`, with `on_finish` in the spec unless it is absent. */
template <class Callable, class Acquire>
tkw_status acquire_lens(tkw_lens_set *set, tkw_lens_spec spec,
                        [[maybe_unused]] Callable &&on_finish, lens *out, Acquire acquire) {
    tkw_lens handle{};
    tkw_status status = TKW_INVALID;
    if constexpr (is_absent<Callable>) {
        status = acquire(&spec, &handle);
    } else if (spec.on_finish == nullptr && spec.arg == nullptr) {
        status = give_on_finish(std::forward<Callable>(on_finish), [&](tkw_lens_fn *fn, void *arg) {
            spec.on_finish = fn;
            spec.arg = arg;
            return acquire(&spec, &handle);
        });
    }
    if (status == TKW_OK && out != nullptr) {
        *out = lens(set, handle);
    }
    return status;
}

struct lens_set_destroyer {
    tkw_wheel *target;
    tkw_owned *on_change; /* null unless it was allocated */

    void operator()(tkw_lens_set *set) const noexcept {
        if (destroy_layer(tkw_lens_set_destroy, set, target) == TKW_OK) {
            tkw_owned_release(on_change);
        }
    }
};

} // namespace detail

/* Uses a set that it does not own, such as an event's. `Payload` must be the set's. */
template <class Payload = no_payload> class lens_set_ref {
    static_assert(std::is_trivially_copyable_v<Payload> &&
                      sizeof(Payload) <= TKW_LENS_MAX_PAYLOAD &&
                      alignof(Payload) <= alignof(std::max_align_t),
                  "a payload is copied as bytes, into memory with the usual alignment");

  public:
    static constexpr uint32_t payload_size =
        std::is_same_v<Payload, no_payload> ? 0 : static_cast<uint32_t>(sizeof(Payload));

    explicit lens_set_ref(tkw_lens_set *set) noexcept : set_(set) {}

    explicit operator bool() const noexcept {
        return set_ != nullptr;
    }
    tkw_lens_set *get() const noexcept {
        return set_;
    }

    /* The same set, with its acquires, finishes and replaces recorded in a batch. */
    lens_set_ref in(const wheel_ref &recorder) const noexcept {
        lens_set_ref routed(set_);
        routed.batch_ = recorder.get();
        routed.is_routed_ = true;
        return routed;
    }

    /* tkw_lens_acquire. The spec's `payload` must be null, and so must its `on_finish` and `arg`
     * unless `on_finish` is nullptr. With no `out` the lens is detached. */
    template <class Callable>
    tkw_status acquire(tkw_lens_spec spec, const Payload &value, Callable &&on_finish,
                       lens *out = nullptr) const {
        if (spec.payload != nullptr) {
            return TKW_INVALID;
        }
        spec.payload = payload_size != 0 ? &value : nullptr;
        return detail::acquire_lens(set_, spec, std::forward<Callable>(on_finish), out,
                                    [this](const tkw_lens_spec *full, tkw_lens *handle) {
                                        return is_routed_
                                                   ? tkw_lens_acquire_in(set_, batch_, full, handle)
                                                   : tkw_lens_acquire(set_, full, handle);
                                    });
    }

    /* Until it is finished, or for so many ticks, which must not be 0. Keep the result, or detach
     * it. It is empty on failure. */
    [[nodiscard]] lens acquire(const Payload &value = {}) const noexcept {
        return start(tkw_scope{}, 0, value);
    }
    [[nodiscard]] lens acquire_for(tkw_ticks ticks, const Payload &value = {}) const noexcept {
        return ticks != 0 ? start(tkw_scope{}, ticks, value) : lens();
    }

    /* The same in a borrowed scope, which then owns the lens. The null handle on failure. */
    tkw_lens acquire(borrowed_scope within, const Payload &value = {}) const noexcept {
        return within ? start(within.get(), 0, value).detach() : tkw_lens{};
    }
    tkw_lens acquire_for(borrowed_scope within, tkw_ticks ticks,
                         const Payload &value = {}) const noexcept {
        return within && ticks != 0 ? start(within.get(), ticks, value).detach() : tkw_lens{};
    }

    /* As a wheel's cancel and replace. */
    tkw_status finish(lens &held) const noexcept {
        return detail::end_by(held, set_, [this](tkw_lens handle) {
            return is_routed_ ? tkw_lens_finish_in(set_, batch_, handle)
                              : tkw_lens_finish(set_, handle);
        });
    }
    tkw_status replace(lens &held, lens next) const noexcept {
        return detail::assign_after(finish(held), held, next);
    }

    template <class Callable> tkw_status on_finish(borrowed_lens of, Callable &&callable) const {
        return detail::add_on_finish(set_, of.get(), std::forward<Callable>(callable));
    }

    Payload *payload(borrowed_lens of) const noexcept {
        return static_cast<Payload *>(tkw_lens_payload(set_, of.get()));
    }
    static Payload *payload(const tkw_lens_event &event) noexcept {
        return static_cast<Payload *>(event.payload);
    }

    bool any() const noexcept {
        return tkw_lens_any(set_);
    }
    uint32_t count() const noexcept {
        return tkw_lens_count(set_);
    }

    /* `visitor(handle, payload)`, or `visitor(handle)` if the set has none, returns nothing or
     * whether to go on. */
    template <class Visitor> tkw_status visit(Visitor visitor) const {
        return detail::is_null(visitor) ? TKW_INVALID
                                        : tkw_lens_visit(set_, call_visitor<Visitor>, &visitor);
    }

  private:
    lens start(tkw_scope within, tkw_ticks ticks, const Payload &value) const noexcept {
        tkw_lens_spec spec{};
        spec.scope = within;
        spec.ticks = ticks;
        lens started;
        acquire(spec, value, nullptr, &started);
        return started;
    }

    template <class Visitor>
    static bool call_visitor(void *visitor, tkw_lens handle,
                             [[maybe_unused]] void *value) noexcept {
        if constexpr (payload_size == 0) {
            return detail::goes_on(*static_cast<Visitor *>(visitor), handle);
        } else {
            return detail::goes_on(*static_cast<Visitor *>(visitor), handle,
                                   *static_cast<Payload *>(value));
        }
    }

    tkw_lens_set *set_;
    tkw_wheel *batch_ = nullptr;
    bool is_routed_ = false;
};

/* Owns a set. It is false, with errno set, if tkw_lens_set_create failed. The config's
 * `payload_size` may be left 0. Destroy it outside its own callbacks, on its wheel's owner or while
 * that has none: otherwise tkw_lens_set_destroy refuses, and the set leaks. */
template <class Payload = no_payload>
class lens_set : public detail::owner<lens_set_ref<Payload>, detail::lens_set_destroyer> {
    using ref = lens_set_ref<Payload>;
    using base = detail::owner<ref, detail::lens_set_destroyer>;

  public:
    explicit lens_set(const wheel_ref &target, const tkw_lens_set_config &config = {}) noexcept
        : lens_set(target.get(), config, nullptr) {}

    /* The config's own `on_change` and `arg` must be null. */
    template <class Callable>
    lens_set(const wheel_ref &target, const tkw_lens_set_config &config, Callable &&on_change)
        : lens_set(with_on_change(target.get(), config, std::forward<Callable>(on_change))) {}

  private:
    lens_set(tkw_wheel *target, const tkw_lens_set_config &config, tkw_owned *on_change) noexcept
        : base(ref(create(target, config)), {target, on_change}) {}

    explicit lens_set(int error) noexcept : base(ref(nullptr)) {
        errno = error;
    }

    static tkw_lens_set *create(tkw_wheel *target, tkw_lens_set_config config) noexcept {
        if (config.payload_size == 0) {
            config.payload_size = ref::payload_size;
        }
        if (config.payload_size != ref::payload_size) {
            errno = EINVAL;
            return nullptr;
        }
        return tkw_lens_set_create(target, &config);
    }

    template <class Callable>
    static lens_set with_on_change(tkw_wheel *target, tkw_lens_set_config config,
                                   Callable &&on_change) {
        using callable = std::decay_t<Callable>;
        using home =
            detail::packed_if_constant<callable,
                                       detail::changes_itself<callable, const tkw_lens_event &>()>;
        if (config.on_change != nullptr || config.arg != nullptr) {
            return lens_set(EINVAL);
        }
        auto held = detail::argument::make<home>(std::forward<Callable>(on_change));
        if (held.status() != TKW_OK) {
            return lens_set(held.status() == TKW_FULL ? ENOMEM : EINVAL);
        }
        config.on_change = detail::call_on_change<home>;
        config.arg = held.get();
        lens_set made(target, config,
                      home::is_boxed ? static_cast<tkw_owned *>(held.get()) : nullptr);
        held.hand_over(made ? TKW_OK : TKW_FULL);
        return made;
    }
};

} // namespace tkw

#endif
