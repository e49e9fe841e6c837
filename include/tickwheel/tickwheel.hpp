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
 * does. It is copied or moved into one allocation, so a set here is only as lock-free as `new`.
 * It is destroyed exactly once: on the owner, with the notice of its timer's end, or at once if
 * the set fails. If it throws, the program terminates.
 *
 * Each call has the threads, cost and failures of the C call that it is named for, and answers
 * TKW_FULL if `new` fails. Nothing here throws or needs RTTI. `get()` gives the C object for all
 * other calls. A wheel must outlive its timer, scope and batch objects: declare it first. */
#ifndef TICKWHEEL_TICKWHEEL_HPP
#define TICKWHEEL_TICKWHEEL_HPP

#include <new>
#include <tickwheel/tickwheel.h>
#include <type_traits>
#include <utility>

namespace tkw {
namespace detail {

template <class Callable> auto call_with_or_without(Callable &callable, const tkw_call &call) {
    if constexpr (std::is_invocable_v<Callable &, const tkw_call &>) {
        return callable(call);
    } else {
        return callable();
    }
}

template <class Callable> struct closure {
    Callable callable;
    bool wants_notice;

    template <class From> static closure *make(From &&from, bool wants_notice) {
        return new (std::nothrow) closure{std::forward<From>(from), wants_notice};
    }

    tkw_ticks invoke(const tkw_call &call) {
        using result = decltype(call_with_or_without(callable, call));
        static_assert(std::is_void_v<result> || std::is_same_v<result, tkw_ticks>,
                      "a callback returns void or tkw_ticks: `true` would mean one tick");
        if constexpr (std::is_void_v<result>) {
            call_with_or_without(callable, call);
            return TKW_CONTINUE;
        } else {
            return call_with_or_without(callable, call);
        }
    }

    static tkw_ticks on_call(void *arg, const tkw_call *call) noexcept {
        auto *self = static_cast<closure *>(arg);
        if (call->ended == TKW_END_NONE) {
            return self->invoke(*call);
        }
        if (self->wants_notice) {
            self->invoke(*call);
        }
        delete self;
        return TKW_STOP;
    }
};

/* A handle that `End` ends when this object is destroyed or assigned to. */
template <class Handle, tkw_status (*End)(tkw_wheel *, Handle)> class unique_handle {
  public:
    unique_handle() noexcept = default;

    /* Takes over a handle from the C API. The wheel may be given as one of its batches. */
    unique_handle(tkw_wheel *wheel, Handle handle) noexcept
        : wheel_(tkw_wheel_of(wheel)), handle_(handle) {}

    unique_handle(unique_handle &&other) noexcept : wheel_(other.wheel_), handle_(other.detach()) {}

    unique_handle &operator=(unique_handle &&other) noexcept {
        unique_handle taken(std::move(other));
        std::swap(wheel_, taken.wheel_);
        std::swap(handle_, taken.handle_);
        return *this;
    }

    ~unique_handle() {
        end();
    }

    /* Whether it holds a handle, which may be stale: false after a failure, a move or detach. */
    explicit operator bool() const noexcept {
        return handle_.id != 0;
    }

    Handle get() const noexcept {
        return handle_;
    }

    /* Lets the timer or scope live on without this object. */
    Handle detach() noexcept {
        return std::exchange(handle_, Handle{});
    }

  protected:
    template <class Call, class... Args> tkw_status apply(Call call, Args... args) const noexcept {
        return *this ? call(wheel_, handle_, args...) : TKW_GONE;
    }

    tkw_status end() const noexcept {
        return apply(End);
    }

    const tkw_wheel *home() const noexcept {
        return wheel_;
    }

  private:
    tkw_wheel *wheel_ = nullptr;
    Handle handle_{};
};

} // namespace detail

/* Cancels its timer when destroyed. On a thread other than the owner, a call may then still be in
 * progress: keep what it uses in its captures. Its calls are plain ones, never a batch's. */
class timer : public detail::unique_handle<tkw_timer, tkw_cancel> {
  public:
    using unique_handle::unique_handle;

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
    bool alive() const noexcept {
        return *this && tkw_alive(home(), get());
    }
};

/* Closes its scope when destroyed: a member for an entity that has timers. */
class scope : public detail::unique_handle<tkw_scope, tkw_scope_close> {
  public:
    using unique_handle::unique_handle;

    tkw_status close() noexcept {
        return end();
    }
    tkw_status pause() noexcept {
        return apply(tkw_scope_pause);
    }
    tkw_status resume() noexcept {
        return apply(tkw_scope_resume);
    }
    bool alive() const noexcept {
        return *this && tkw_scope_alive(home(), get());
    }
};

/* Sets timers on a wheel or batch that it does not own, such as a tkw_call's. */
class wheel_ref {
  public:
    explicit wheel_ref(tkw_wheel *wheel) noexcept : wheel_(wheel) {}

    explicit operator bool() const noexcept {
        return wheel_ != nullptr;
    }
    tkw_wheel *get() const noexcept {
        return wheel_;
    }
    tkw_ticks now() const noexcept {
        return tkw_now(wheel_);
    }

    /* tkw_set, with `callable` for the spec's `fn` and `arg`, which must be null (TKW_INVALID).
     * It is given the notice only if the spec has TKW_NOTIFY_END. With no `out` the timer is
     * detached. `*out` is assigned after a successful set, so a callback that may run by then
     * should use `call.timer`. */
    template <class Callable>
    tkw_status set(tkw_spec spec, Callable &&callable, timer *out = nullptr) const {
        using closure = detail::closure<std::decay_t<Callable>>;
        if (spec.fn != nullptr || spec.arg != nullptr) {
            return TKW_INVALID;
        }
        closure *held =
            closure::make(std::forward<Callable>(callable), (spec.flags & TKW_NOTIFY_END) != 0);
        if (held == nullptr) {
            return TKW_FULL;
        }
        spec.fn = closure::on_call;
        spec.arg = held;
        spec.flags |= TKW_NOTIFY_END;
        tkw_timer handle{};
        const tkw_status status = tkw_set(wheel_, &spec, &handle);
        if (status != TKW_OK) {
            delete held;
        } else if (out != nullptr) {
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

    /* The same in a scope, which then owns the timer. The null handle on failure, as when the
     * scope object is empty. */
    template <class Callable>
    tkw_timer after(const scope &owner, tkw_ticks delay, Callable &&callable) const {
        return owner ? start(owner.get(), delay, 0, std::forward<Callable>(callable)).detach()
                     : tkw_timer{};
    }
    template <class Callable>
    tkw_timer every(const scope &owner, tkw_ticks period, Callable &&callable) const {
        return owner && period != 0
                   ? start(owner.get(), 0, period, std::forward<Callable>(callable)).detach()
                   : tkw_timer{};
    }

    /* tkw_scope_open. The result is empty on failure, and `on_end` is then not called. */
    [[nodiscard]] scope open_scope() const noexcept {
        return scope(wheel_, tkw_scope_open(wheel_, nullptr));
    }
    template <class Callable> [[nodiscard]] scope open_scope(Callable &&on_end) const {
        using closure = detail::closure<std::decay_t<Callable>>;
        closure *held = closure::make(std::forward<Callable>(on_end), true);
        if (held == nullptr) {
            return scope();
        }
        tkw_scope_spec spec{};
        spec.on_end = closure::on_call;
        spec.arg = held;
        const tkw_scope handle = tkw_scope_open(wheel_, &spec);
        if (handle.id == 0) {
            delete held;
        }
        return scope(wheel_, handle);
    }

  protected:
    tkw_wheel *replace(tkw_wheel *with) noexcept {
        return std::exchange(wheel_, with);
    }

  private:
    template <class Callable>
    timer start(tkw_scope owner, tkw_ticks delay, tkw_ticks period, Callable &&callable) const {
        tkw_spec spec{};
        spec.scope = owner;
        spec.delay = delay;
        spec.period = period;
        timer started;
        set(spec, std::forward<Callable>(callable), &started);
        return started;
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
 * room for a batch, and once submitted; its calls then fail with TKW_INVALID. */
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
