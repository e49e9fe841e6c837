/* The C callbacks and specs behind action.hpp. Include that header, not this one. */
#ifndef TICKWHEEL_DETAIL_ACTION_HPP
#define TICKWHEEL_DETAIL_ACTION_HPP

#include <tickwheel/detail.hpp>

namespace tkw::detail {

/* A step has no last call, and the store releases it. */
template <class Home> void call_action(void *arg, const tkw_action_event *event) noexcept {
    Home home(arg);
    tell(home.get(), *event);
    if (event->ended != TKW_END_NONE) {
        home.release();
    }
}

template <class Home> tkw_yield call_routine(void *arg, tkw_routine *routine) noexcept {
    Home home(arg);
    return home.get()(*routine);
}

/* A property's callables are three parts: its getter, its setter and its curve. */
template <class Home> struct property_calls {
    static void get_floats(void *arg, float *values) noexcept {
        Home home(arg);
        if constexpr (std::is_invocable_v<decltype(part_of<0>(home.get())), float *>) {
            part_of<0>(home.get())(values);
        } else {
            *values = part_of<0>(home.get())();
        }
    }

    static void set_floats(void *arg, const float *values) noexcept {
        Home home(arg);
        if constexpr (std::is_invocable_v<decltype(part_of<0>(home.get())), float *>) {
            part_of<1>(home.get())(values);
        } else {
            part_of<1>(home.get())(*values);
        }
    }

    template <class Value> static tkw_number get_number(void *arg) noexcept {
        Home home(arg);
        return number_of<Value>(part_of<0>(home.get())());
    }

    template <class Value> static void set_number(void *arg, tkw_number number) noexcept {
        Home home(arg);
        if constexpr (std::is_integral_v<Value>) {
            part_of<1>(home.get())(static_cast<Value>(number.integer));
        } else {
            part_of<1>(home.get())(number.real);
        }
    }

    static float curve(void *arg, float t) noexcept {
        Home home(arg);
        return part_of<2>(home.get())(t);
    }

    template <class Value> static tkw_number number_of(Value value) noexcept {
        tkw_number number{};
        if constexpr (std::is_integral_v<Value>) {
            number.integer = value;
        } else {
            number.real = value;
        }
        return number;
    }
};

template <class Value>
inline constexpr bool is_easable = std::is_same_v<Value, float> || std::is_same_v<Value, double> ||
                                   std::is_same_v<Value, int32_t> || std::is_same_v<Value, int64_t>;

template <class Value>
using spec_for =
    std::conditional_t<std::is_same_v<Value, float>, tkw_property_spec, tkw_number_spec>;

/* With a null `value`, the getter and the setter are still to be filled in. */
template <class Value> spec_for<Value> ease_spec(Value *value, Value to, tkw_ticks ticks) noexcept {
    static_assert(is_easable<Value>, "a property is a float, a double, an int32_t or an int64_t");
    spec_for<Value> spec{};
    spec.ticks = ticks;
    if constexpr (std::is_same_v<Value, float>) {
        spec.values = value;
        spec.to[0] = to;
    } else {
        spec.type = !std::is_integral_v<Value> ? TKW_NUMBER_DOUBLE
                    : sizeof(Value) == 4       ? TKW_NUMBER_INT32
                                               : TKW_NUMBER_INT64;
        spec.value = value;
        spec.to = property_calls<void>::number_of(to);
    }
    return spec;
}

template <class Getter> using value_of = std::decay_t<std::invoke_result_t<Getter &>>;

} // namespace tkw::detail

#endif
