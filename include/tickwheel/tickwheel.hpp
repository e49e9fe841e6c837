/* The core for C++17: lambdas as callbacks, and objects that clean up after themselves.
 *
 *     tkw::wheel wheel;
 *     auto name = std::make_unique<std::string>("world");
 *     tkw::timer greeting = wheel.after(3, [name = std::move(name)] {
 *         std::cout << "hello, " << *name << '\n';
 *     });
 *     wheel.advance(3);
 *
 * A callable takes nothing or a `const tkw_call &`, and returns nothing or tkw_ticks, as a tkw_fn
 * does. One that is trivially copyable and fits in a pointer is kept in the timer. Any other is
 * copied or moved into one allocation, and destroyed exactly once.
 *
 * Each call has the threads, cost and failures of the C call that it is named for. It also answers
 * TKW_FULL if `new` fails, and TKW_INVALID for a null callable. `get()` gives the C object for all
 * other calls. A wheel must outlive its timer, scope and batch objects: declare it first.
 * docs/cpp.md has the full rules. */
#ifndef TICKWHEEL_TICKWHEEL_HPP
#define TICKWHEEL_TICKWHEEL_HPP

#include <tickwheel/detail.hpp>
#include <tickwheel/tickwheel.h>

namespace tkw {

/* Cancels its timer when destroyed. On a thread other than the owner, a call may then still be in
 * progress: keep what it uses in its captures. Its calls are plain ones, never a batch's. */
class timer : public detail::unique_handle<tkw_wheel, tkw_timer, tkw_cancel> {
  public:
    timer() noexcept = default;

    /* Takes over a handle from the C API. The wheel may be given as one of its batches. */
    timer(tkw_wheel *from, tkw_timer handle) noexcept : unique_handle(tkw_wheel_of(from), handle) {}

    tkw_status cancel() noexcept {
        return end();
    }
    tkw_status reset(tkw_ticks delay) noexcept {
        return apply(tkw_reset, delay);
    }
    tkw_status postpone(tkw_ticks extra) noexcept {
        return apply(tkw_postpone, extra);
    }
    tkw_status pause() noexcept {
        return apply(tkw_pause);
    }
    tkw_status resume() noexcept {
        return apply(tkw_resume);
    }
    tkw_status set_period(tkw_ticks period) noexcept {
        return apply(tkw_set_period, period);
    }
    tkw_status set_count(uint32_t count) noexcept {
        return apply(tkw_set_count, count);
    }
    tkw_status query(tkw_info *info) const noexcept {
        return apply(tkw_query, info);
    }
    bool alive() const noexcept {
        return *this && tkw_alive(home(), get());
    }
};

/* Closes its scope when destroyed: a member for an entity that has timers. */
class scope : public detail::unique_handle<tkw_wheel, tkw_scope, tkw_scope_close> {
  public:
    scope() noexcept = default;

    /* Takes over a handle, as a timer does. To borrow one, pass the tkw_scope itself. */
    scope(tkw_wheel *from, tkw_scope handle) noexcept : unique_handle(tkw_wheel_of(from), handle) {}

    tkw_status close() noexcept {
        return end();
    }
    tkw_status pause() noexcept {
        return apply(tkw_scope_pause);
    }
    tkw_status resume() noexcept {
        return apply(tkw_scope_resume);
    }
    tkw_status set_rate(tkw_rate rate) noexcept {
        return apply(tkw_scope_set_rate, rate);
    }
    tkw_status query(tkw_scope_info *info) const noexcept {
        return apply(tkw_scope_query, info);
    }
    bool alive() const noexcept {
        return *this && tkw_scope_alive(home(), get());
    }
};

/* A parameter that takes a tkw::scope or a tkw_scope, and closes neither. Given an empty or null
 * one, the call fails. */
using borrowed_scope = detail::borrowed<scope, tkw_scope>;

/* One parallel pass, for your parallel-for to call with each range. */
class parallel_pass {
  public:
    parallel_pass(tkw_range_fn *run, void *pass) noexcept : run_(run), pass_(pass) {}

    void operator()(uint32_t first, uint32_t end) const noexcept {
        run_(pass_, first, end);
    }

  private:
    tkw_range_fn *run_;
    void *pass_;
};

namespace detail {

template <class F>
using timer_home =
    packed_if_it_fits<std::decay_t<F>, changes_itself<std::decay_t<F>, const tkw_call &>()>;

template <class Home> tkw_ticks call_timer(void *arg, const tkw_call *call) noexcept {
    Home home(arg);
    using result = decltype(call_with_or_without(home.get(), *call));
    static_assert(std::is_void_v<result> || std::is_same_v<result, tkw_ticks>,
                  "a callback returns void or tkw_ticks: `true` would mean one tick");
    const bool is_last = call->ended != TKW_END_NONE;
    tkw_ticks next = TKW_CONTINUE;
    if (!is_last || home.wants_notice()) {
        if constexpr (std::is_void_v<result>) {
            call_with_or_without(home.get(), *call);
        } else {
            next = call_with_or_without(home.get(), *call);
        }
    }
    if (is_last) {
        home.release();
    } else if constexpr (!Home::is_boxed) {
        if (home.arg() != arg) {
            tkw_set_next_arg(call, home.arg());
        }
    }
    return next;
}

/* An allocated callable needs the notice, in which it is released. */
template <class Home> tkw_spec with_callable(tkw_spec spec, const argument &held) noexcept {
    spec.fn = held.route<tkw_fn>(call_timer<Home>);
    spec.arg = held.get();
    spec.flags |= Home::is_boxed ? TKW_NOTIFY_END : 0;
    return spec;
}

template <class F>
void call_parallel_for(void *arg, tkw_range_fn *run, void *pass, uint32_t count) noexcept {
    packed<F> home(arg);
    std::as_const(home.get())(count, parallel_pass(run, pass));
}

/* A borrowed scope that still takes `{wheel, handle}`, as a tkw::scope does. */
class scope_parameter : public borrowed_scope {
  public:
    using borrowed_scope::borrowed_scope;
    scope_parameter() noexcept = default;

    [[deprecated("this makes a tkw::scope that closes the scope at once: pass the tkw_scope "
                 "alone")]] scope_parameter(tkw_wheel *from, tkw_scope handle) noexcept
        : borrowed_scope(handle), temporary_(from, handle) {}

  private:
    scope temporary_;
};

} // namespace detail

/* Sets timers on a wheel or batch that it does not own, such as a tkw_call's. */
class wheel_ref {
  public:
    explicit wheel_ref(tkw_wheel *target) noexcept : wheel_(target) {}

    explicit operator bool() const noexcept {
        return wheel_ != nullptr;
    }
    tkw_wheel *get() const noexcept {
        return wheel_;
    }
    tkw_ticks now() const noexcept {
        return tkw_now(wheel_);
    }
    tkw_status get_counters(tkw_counters *counters) const noexcept {
        return tkw_get_counters(wheel_, counters);
    }

    /* tkw_set, with `callable` for the spec's `fn` and `arg`, which must be null (TKW_INVALID).
     * It is given the notice only if the spec has TKW_NOTIFY_END. With no `out` the timer is
     * detached. `*out` is assigned after a successful set, so a callback that may run by then
     * should use `call.timer`. */
    template <class Callable>
    tkw_status set(tkw_spec spec, Callable &&callable, timer *out = nullptr) const {
        using home = detail::timer_home<Callable>;
        if (spec.fn != nullptr || spec.arg != nullptr) {
            return TKW_INVALID;
        }
        auto held = detail::argument::make<home>(std::forward<Callable>(callable),
                                                 (spec.flags & TKW_NOTIFY_END) != 0);
        if (held.status() != TKW_OK) {
            return held.status();
        }
        spec = detail::with_callable<home>(spec, held);
        tkw_timer handle{};
        const tkw_status status = held.hand_over(tkw_set(wheel_, &spec, &handle));
        if (status == TKW_OK && out != nullptr) {
            *out = timer(wheel_, handle);
        }
        return status;
    }

    /* Keep the result, or detach it. It is empty on failure. */
    template <class Callable>
    [[nodiscard]] timer after(tkw_ticks delay, Callable &&callable) const {
        return start(tkw_scope{}, delay, 0, std::forward<Callable>(callable));
    }
    template <class Callable>
    [[nodiscard]] timer every(tkw_ticks period, Callable &&callable) const {
        return period == 0 ? timer()
                           : start(tkw_scope{}, 0, period, std::forward<Callable>(callable));
    }

    /* The same in a borrowed scope, which then owns the timer. The null handle on failure. */
    template <class Callable>
    tkw_timer after(const detail::scope_parameter &in, tkw_ticks delay, Callable &&callable) const {
        return in ? start(in.get(), delay, 0, std::forward<Callable>(callable)).detach()
                  : tkw_timer{};
    }
    template <class Callable>
    tkw_timer every(const detail::scope_parameter &in, tkw_ticks period,
                    Callable &&callable) const {
        return in && period != 0
                   ? start(in.get(), 0, period, std::forward<Callable>(callable)).detach()
                   : tkw_timer{};
    }

    /* tkw_scope_open. The result is empty on failure, and `on_end` is then not called. With an
     * `on_end`, the spec's own and its `arg` must be null. */
    [[nodiscard]] scope open_scope() const noexcept {
        return scope(wheel_, tkw_scope_open(wheel_, nullptr));
    }
    [[nodiscard]] scope open_scope(tkw_scope_spec spec) const noexcept {
        return scope(wheel_, tkw_scope_open(wheel_, &spec));
    }
    template <class Callable> [[nodiscard]] scope open_scope(Callable &&on_end) const {
        return open_scope(tkw_scope_spec{}, std::forward<Callable>(on_end));
    }
    template <class Callable>
    [[nodiscard]] scope open_scope(tkw_scope_spec spec, Callable &&on_end) const {
        using home = detail::timer_home<Callable>;
        auto held = detail::argument::make<home>(std::forward<Callable>(on_end));
        if (held.status() != TKW_OK || spec.on_end != nullptr || spec.arg != nullptr) {
            return scope();
        }
        spec.on_end = held.template route<tkw_fn>(detail::call_timer<home>);
        spec.arg = held.get();
        scope opened = open_scope(spec);
        held.hand_over(opened ? TKW_OK : TKW_FULL);
        return opened;
    }

    /* The same with a parent, and with or without an `on_end`. */
    template <class... Callable>
    [[nodiscard]] scope open_child(borrowed_scope parent, Callable &&...on_end) const {
        tkw_scope_spec spec{};
        spec.parent = parent.get();
        return parent ? open_scope(spec, std::forward<Callable>(on_end)...) : scope();
    }

    /* End it through this wheel or batch, and empty the object. If they fail, it keeps its handle:
     * TKW_FULL in a batch, or TKW_INVALID for another wheel's. */
    tkw_status cancel(timer &held) const noexcept {
        return detail::end_by(held, tkw_wheel_of(wheel_),
                              [this](tkw_timer handle) { return tkw_cancel(wheel_, handle); });
    }
    tkw_status close(scope &held) const noexcept {
        return detail::end_by(held, tkw_wheel_of(wheel_),
                              [this](tkw_scope handle) { return tkw_scope_close(wheel_, handle); });
    }

    /* `held = std::move(next)`, with what it held ended as above. If that fails, the assignment
     * ends it with a plain call. TKW_OK if it held nothing that was alive. */
    tkw_status replace(timer &held, timer next) const noexcept {
        return detail::assign_after(cancel(held), held, next);
    }
    tkw_status replace(scope &held, scope next) const noexcept {
        return detail::assign_after(close(held), held, next);
    }

    /* `visitor(handle, info)` returns nothing, or whether to go on. */
    template <class Visitor> tkw_status visit(Visitor visitor) const {
        return visit_timers(tkw_scope{}, visitor);
    }
    template <class Visitor> tkw_status visit(borrowed_scope in, Visitor visitor) const {
        return in ? visit_timers(in.get(), visitor) : TKW_GONE;
    }
    template <class Visitor> tkw_status visit_scopes(Visitor visitor) const {
        tkw_scope_visit_fn *const fn = detail::call_visitor<Visitor, tkw_scope, tkw_scope_info>;
        return detail::is_null(visitor) ? TKW_INVALID : tkw_visit_scopes(wheel_, fn, &visitor);
    }

    /* tkw_set_parallel. `parallel_for(count, pass)` is given a uint32_t and a tkw::parallel_pass.
     * With nullptr, the group's calls are made on the owner again. */
    template <class Callable> tkw_status set_parallel(uint32_t group, Callable parallel_for) const {
        static_assert(detail::fits_in_argument<Callable>,
                      "a parallel-for is kept in one pointer: capture your job system by "
                      "reference, or pass std::ref of a callable that outlives the wheel");
        if constexpr (detail::is_absent<Callable>) {
            return tkw_set_parallel(wheel_, group, parallel_for, nullptr);
        } else {
            return detail::is_null(parallel_for)
                       ? TKW_INVALID
                       : tkw_set_parallel(wheel_, group, detail::call_parallel_for<Callable>,
                                          detail::packed<Callable>::make(parallel_for));
        }
    }

  protected:
    tkw_wheel *replace(tkw_wheel *with) noexcept {
        return std::exchange(wheel_, with);
    }

  private:
    template <class Callable>
    timer start(tkw_scope in, tkw_ticks delay, tkw_ticks period, Callable &&callable) const {
        tkw_spec spec{};
        spec.scope = in;
        spec.delay = delay;
        spec.period = period;
        timer started;
        set(spec, std::forward<Callable>(callable), &started);
        return started;
    }

    template <class Visitor> tkw_status visit_timers(tkw_scope in, Visitor &visitor) const {
        tkw_visit_fn *const fn = detail::call_visitor<Visitor, tkw_timer, tkw_info>;
        return detail::is_null(visitor) ? TKW_INVALID : tkw_visit(wheel_, in, fn, &visitor);
    }

    tkw_wheel *wheel_;
};

/* Owns a wheel. It is false, with errno set, if tkw_create failed. Destroy it outside callbacks,
 * on its owner or while it has none: otherwise tkw_destroy refuses, and the wheel leaks. */
class wheel : public wheel_ref {
  public:
    wheel() noexcept : wheel_ref(tkw_create(nullptr)) {}
    explicit wheel(const tkw_config &config) noexcept : wheel_ref(tkw_create(&config)) {}
    wheel(wheel &&other) noexcept : wheel_ref(other.replace(nullptr)) {}

    wheel &operator=(wheel &&other) noexcept {
        destroy(replace(other.replace(nullptr)));
        return *this;
    }

    ~wheel() {
        destroy(get());
    }

    tkw_status tick() noexcept {
        return tkw_tick(get());
    }
    tkw_status tick_begin() noexcept {
        return tkw_tick_begin(get());
    }
    tkw_status tick_through(uint32_t group) noexcept {
        return tkw_tick_through(get(), group);
    }
    tkw_status tick_end() noexcept {
        return tkw_tick_end(get());
    }
    tkw_status tick_some(uint32_t most_calls) noexcept {
        return tkw_tick_some(get(), most_calls);
    }
    tkw_status advance(tkw_ticks ticks) noexcept {
        return tkw_advance(get(), ticks);
    }
    tkw_status sync() noexcept {
        return tkw_sync(get());
    }

  private:
    static void destroy(tkw_wheel *owned) noexcept {
        if (tkw_own(owned) == TKW_OK) {
            tkw_destroy(owned);
        }
    }
};

/* Records calls under a key, and submits them when destroyed. It is false if the wheel has no
 * room for a batch, and once submitted; its calls then fail with TKW_INVALID.
 * `held = batch.after(...)` would cancel the old timer at once: to stay in the batch, write
 * `batch.replace(held, batch.after(...))`. */
class batch : public wheel_ref {
  public:
    batch(const wheel_ref &target, uint64_t key) noexcept
        : wheel_ref(tkw_batch_begin(tkw_wheel_of(target.get()), key)) {}
    batch(batch &&other) noexcept : wheel_ref(other.replace(nullptr)) {}

    batch &operator=(batch &&other) noexcept {
        tkw_batch_submit(replace(other.replace(nullptr)));
        return *this;
    }

    ~batch() {
        submit();
    }

    tkw_status submit() noexcept {
        return tkw_batch_submit(replace(nullptr));
    }
};

} // namespace tkw

#endif
