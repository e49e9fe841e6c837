/* Real time for C++17: a wheel that follows a system clock, and is destroyed with its object.
 *
 *     tkw::realtime time;
 *     bool rang = false;
 *     tkw::timer alarm = time.timers().after(time.ticks(0.25), [&] { rang = true; });
 *     while (!rang) {
 *         time.wait();
 *     }
 *
 * Each call is the C call that it is named for. */
#ifndef TICKWHEEL_REALTIME_HPP
#define TICKWHEEL_REALTIME_HPP

#include <tickwheel/realtime.h>
#include <tickwheel/tickwheel.hpp>

namespace tkw {

/* Uses a tkw_realtime that it does not own. */
class realtime_ref {
  public:
    explicit realtime_ref(tkw_realtime *target) noexcept : realtime_(target) {}

    explicit operator bool() const noexcept {
        return realtime_ != nullptr;
    }
    tkw_realtime *get() const noexcept {
        return realtime_;
    }

    /* Its wheel, for timers, scopes, batches, actions and lenses. */
    wheel_ref timers() const noexcept {
        return wheel_ref(tkw_realtime_wheel(realtime_));
    }

    tkw_ticks ticks(double seconds) const noexcept {
        return tkw_realtime_ticks(realtime_, seconds);
    }

    /* The same for a std::chrono::duration. */
    template <class Duration, class Period = typename Duration::period>
    tkw_ticks ticks(Duration time) const noexcept {
        return ticks(static_cast<double>(time.count()) * static_cast<double>(Period::num) /
                     static_cast<double>(Period::den));
    }

    tkw_ticks now() const noexcept {
        return tkw_realtime_now(realtime_);
    }
    int fd() const noexcept {
        return tkw_realtime_fd(realtime_);
    }
    void *handle() const noexcept {
        return tkw_realtime_handle(realtime_);
    }

    tkw_status wait(double timeout = TKW_NO_TIMEOUT, bool *timed_out = nullptr) const noexcept {
        return tkw_realtime_wait(realtime_, timeout, timed_out);
    }
    tkw_status dispatch() const noexcept {
        return tkw_realtime_dispatch(realtime_);
    }
    tkw_status dispatch_some(uint32_t most_calls) const noexcept {
        return tkw_realtime_dispatch_some(realtime_, most_calls);
    }
    tkw_status timeout_ms(int *milliseconds) const noexcept {
        return tkw_realtime_timeout_ms(realtime_, milliseconds);
    }
    tkw_status add_time(double seconds) const noexcept {
        return tkw_realtime_add_time(realtime_, seconds);
    }
    tkw_status after_fork() const noexcept {
        return tkw_realtime_after_fork(realtime_);
    }

  private:
    tkw_realtime *realtime_;
};

namespace detail {

struct realtime_destroyer {
    void operator()(tkw_realtime *owned) const noexcept {
        if (tkw_own(tkw_realtime_wheel(owned)) == TKW_OK) {
            tkw_realtime_destroy(owned);
        }
    }
};

} // namespace detail

/* Owns a tkw_realtime, as a tkw::wheel does a wheel. */
class realtime : public detail::owner<realtime_ref, detail::realtime_destroyer> {
  public:
    realtime() noexcept : owner(realtime_ref(tkw_realtime_create(nullptr))) {}
    explicit realtime(const tkw_realtime_config &config) noexcept
        : owner(realtime_ref(tkw_realtime_create(&config))) {}
};

} // namespace tkw

#endif
