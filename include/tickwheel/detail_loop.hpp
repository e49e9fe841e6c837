/* The C callbacks behind loop.hpp. Include that header, not this one. */
#ifndef TICKWHEEL_DETAIL_LOOP_HPP
#define TICKWHEEL_DETAIL_LOOP_HPP

#include <tickwheel/detail.hpp>

namespace tkw::detail {

template <class F> constexpr bool changes_in_loop_call = changes_itself<F, const tkw_loop_call &>();

template <class Home> void call_loop(void *arg, const tkw_loop_call *call) noexcept {
    Home home(arg);
    const bool is_last = call->ended != TKW_END_NONE;
    if (!is_last || home.wants_notice()) {
        tell(home.get(), *call);
    }
    if (is_last) {
        home.release();
    }
}

template <class Home> void call_tickable(void *arg, double value) noexcept {
    Home home(arg);
    tell(home.get(), value);
}

template <class Home, int Phase> void call_phase(void *arg, double value) noexcept {
    Home home(arg);
    tell(part_of<Phase>(home.get()), value);
}

/* The callbacks of a tickable that is given as `F`. A lone callable is its process_tick. */
template <class F> struct tickable_of {
    using home = packed_if_constant<F, changes_itself<F, const double &>()>;

    static void fill(tkw_tickable_spec &spec) noexcept {
        spec.process_tick = call_tickable<home>;
    }
};

template <class First, class Second, class Third>
struct tickable_of<three_parts<First, Second, Third>> {
    using home = packed_if_constant<three_parts<First, Second, Third>,
                                    changes_itself<First, const double &>() ||
                                        changes_itself<Second, const double &>() ||
                                        changes_itself<Third, const double &>()>;

    static void fill([[maybe_unused]] tkw_tickable_spec &spec) noexcept {
        if constexpr (!is_absent<First>) {
            spec.process_tick = call_phase<home, 0>;
        }
        if constexpr (!is_absent<Second>) {
            spec.interpolate = call_phase<home, 1>;
        }
        if constexpr (!is_absent<Third>) {
            spec.advance_time = call_phase<home, 2>;
        }
    }
};

struct loop_destroyer {
    void operator()(tkw_loop *owned) const noexcept {
        if (tkw_loop_own(owned) == TKW_OK) {
            tkw_loop_destroy(owned);
        }
    }
};

struct loop_batch_submitter {
    void operator()(tkw_loop *recorded) const noexcept {
        tkw_loop_batch_submit(recorded);
    }
};

} // namespace tkw::detail

#endif
