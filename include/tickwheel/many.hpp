/* The array calls for C++17: setting, resetting and cancelling many timers at once.
 *
 *     tkw::wheel wheel;
 *     tkw_spec specs[3] = {};
 *     tkw::timer fuses[3];
 *     const auto explode = [](size_t bomb) { return [bomb] { std::cout << bomb << '\n'; }; };
 *     tkw::set_many(wheel, specs, explode, fuses);
 *     tkw::reset_many(wheel, fuses, 10);
 *     tkw::cancel_many(wheel, fuses);
 *
 * An array is anything with a size and `[]`, such as a std::vector or a std::span. Timers are
 * tkw::timer objects or tkw_timer handles. Each call is the C call of its name, on a wheel or a
 * batch: an element that fails does not stop the rest, and the result is the first answer that is
 * not TKW_OK. `statuses` may be null, or has room for every answer. Arrays of different sizes are
 * TKW_INVALID, and nothing is done. */
#ifndef TICKWHEEL_MANY_HPP
#define TICKWHEEL_MANY_HPP

#include <array>
#include <tickwheel/tickwheel.hpp>

namespace tkw {
namespace detail {

/* The C calls take so many elements at a time, from the stack. */
inline constexpr size_t chunk_size = 64;

/* `prepare(index, slot)` readies an element for `call(count, answers)`, or says why it cannot.
 * `settle(index, slot, status)` is then told its outcome. */
template <class Prepare, class Call, class Settle>
tkw_status in_chunks(const wheel_ref &target, size_t count, tkw_status *statuses, Prepare prepare,
                     Call call, Settle settle) {
    if (!target) {
        return TKW_INVALID;
    }
    tkw_status result = TKW_OK;
    for (size_t first = 0; first < count; first += chunk_size) {
        const size_t size = count - first < chunk_size ? count - first : chunk_size;
        tkw_status prepared[chunk_size];
        tkw_status answers[chunk_size];
        for (size_t slot = 0; slot < size; slot++) {
            prepared[slot] = prepare(first + slot, slot);
        }
        call(size, answers);
        for (size_t slot = 0; slot < size; slot++) {
            const tkw_status status = prepared[slot] != TKW_OK ? prepared[slot] : answers[slot];
            settle(first + slot, slot, status);
            result = result != TKW_OK ? result : status;
            if (statuses != nullptr) {
                statuses[first + slot] = status;
            }
        }
    }
    return result;
}

inline tkw_status borrow_timer(const wheel_ref & /*target*/, tkw_timer from,
                               tkw_timer &to) noexcept {
    to = from;
    return TKW_OK;
}

inline tkw_status borrow_timer(const wheel_ref &target, const timer &from, tkw_timer &to) noexcept {
    const bool is_foreign = from && issuer_of(from) != tkw_wheel_of(target.get());
    to = is_foreign ? tkw_timer{} : from.get();
    return is_foreign ? TKW_INVALID : TKW_OK;
}

template <class Array>
inline constexpr bool holds_timer_objects =
    std::is_same_v<std::decay_t<decltype(std::declval<Array &>()[0])>, timer>;

} // namespace detail

/* Sets a timer for each spec, as a wheel's `set` does, with the callable that `make(index)`
 * returns. With no `out` the timers are detached. An element that fails gets the null handle there,
 * but a tkw::timer keeps what it held. */
template <class Specs, class Make, class Timers = std::nullptr_t>
tkw_status set_many(const wheel_ref &target, const Specs &specs, Make make,
                    [[maybe_unused]] Timers &&out = nullptr, tkw_status *statuses = nullptr) {
    using home = detail::timer_home<std::invoke_result_t<Make &, size_t>>;
    if constexpr (!detail::is_absent<Timers>) {
        if (std::size(out) != std::size(specs)) {
            return TKW_INVALID;
        }
    }
    if (detail::is_null(make)) {
        return TKW_INVALID;
    }
    tkw_spec filled[detail::chunk_size];
    tkw_timer handles[detail::chunk_size];
    const auto prepare = [&](size_t index, size_t slot) {
        const tkw_spec spec = specs[index];
        filled[slot] = tkw_spec{}; /* which the C call refuses */
        if (spec.fn != nullptr || spec.arg != nullptr) {
            return TKW_INVALID;
        }
        auto held = detail::argument::make<home>(make(index), (spec.flags & TKW_NOTIFY_END) != 0);
        if (held.status() == TKW_OK) {
            filled[slot] = detail::with_callable<home>(spec, held);
        }
        return held.hand_over(held.status());
    };
    const auto call = [&](size_t count, tkw_status *answers) {
        tkw_set_many(target.get(), filled, count, handles, answers);
    };
    const auto settle = [&]([[maybe_unused]] size_t index, size_t slot, tkw_status status) {
        if (status != TKW_OK && filled[slot].fn != nullptr) {
            home(filled[slot].arg).release();
        }
        if constexpr (!detail::is_absent<Timers>) {
            if constexpr (!detail::holds_timer_objects<Timers>) {
                out[index] = handles[slot];
            } else if (status == TKW_OK) {
                out[index] = timer(target.get(), handles[slot]);
            }
        }
    };
    return detail::in_chunks(target, std::size(specs), statuses, prepare, call, settle);
}

/* `delays` is an array, or one delay for all. */
template <class Timers, class Delays>
tkw_status reset_many(const wheel_ref &target, const Timers &timers, const Delays &delays,
                      tkw_status *statuses = nullptr) {
    if constexpr (!std::is_integral_v<Delays>) {
        if (std::size(delays) != std::size(timers)) {
            return TKW_INVALID;
        }
    }
    tkw_timer handles[detail::chunk_size];
    tkw_ticks ticks[detail::chunk_size];
    const auto prepare = [&](size_t index, size_t slot) {
        if constexpr (std::is_integral_v<Delays>) {
            ticks[slot] = static_cast<tkw_ticks>(delays);
        } else {
            ticks[slot] = static_cast<tkw_ticks>(delays[index]);
        }
        return detail::borrow_timer(target, timers[index], handles[slot]);
    };
    const auto call = [&](size_t count, tkw_status *answers) {
        tkw_reset_many(target.get(), handles, ticks, count, answers);
    };
    return detail::in_chunks(target, std::size(timers), statuses, prepare, call,
                             [](size_t, size_t, tkw_status) {});
}

/* It empties each tkw::timer that it ends, as a wheel's `cancel` does. */
template <class Timers>
tkw_status cancel_many(const wheel_ref &target, Timers &&timers, tkw_status *statuses = nullptr) {
    tkw_timer handles[detail::chunk_size];
    const auto prepare = [&](size_t index, size_t slot) {
        return detail::borrow_timer(target, timers[index], handles[slot]);
    };
    const auto call = [&](size_t count, tkw_status *answers) {
        tkw_cancel_many(target.get(), handles, count, answers);
    };
    const auto settle = [&]([[maybe_unused]] size_t index, size_t /*slot*/,
                            [[maybe_unused]] tkw_status status) {
        if constexpr (detail::holds_timer_objects<Timers>) {
            if (detail::has_ended(status)) {
                timers[index].detach();
            }
        }
    };
    return detail::in_chunks(target, std::size(timers), statuses, prepare, call, settle);
}

} // namespace tkw

#endif
