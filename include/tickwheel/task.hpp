/* Coroutines for C++20: a task waits for delays, actions and other tasks, and ends with its scope.
 *
 *     static tkw::task patrol(tkw::actions_ref a, float &x) {
 *         for (;;) {
 *             co_await a.ease(x, 8, 10);
 *             co_await tkw::delay(5);
 *             co_await a.ease(x, 0, 10);
 *         }
 *     }
 *
 *     tkw::wheel wheel;
 *     tkw::actions a(wheel);
 *     float x = 0;
 *     tkw::scope guard = wheel.open_scope();
 *     a.start(guard, patrol(a, x));
 *     wheel.advance(100);
 *
 * A task is a routine step, so it runs, pauses, changes rate and ends as an action does. If that
 * ends first, the suspended frame is destroyed and never resumed. A callable that returns a task is
 * a step too, and makes a new task for each round of a repeat. It lives as long as the step, so a
 * lambda with captures may be a coroutine if you pass it uncalled.
 *
 * Where the compiler or its library lacks coroutines, this header is only action.hpp. */
#ifndef TICKWHEEL_TASK_HPP
#define TICKWHEEL_TASK_HPP

#include <tickwheel/action.hpp>

#if defined(__cpp_impl_coroutine) && __has_include(<coroutine>)

#include <coroutine>
#include <exception>

namespace tkw {

/* `co_await tkw::delay(ticks)` goes on after so many ticks; after 0, at once. */
class [[nodiscard]] delay {
  public:
    explicit delay(tkw_ticks ticks) noexcept : ticks_(ticks) {}

    tkw_ticks ticks() const noexcept {
        return ticks_;
    }

  private:
    tkw_ticks ticks_;
};

/* What every co_await gives. */
struct wait_result {
    /* Why the wait was refused, as in a tkw_routine; TKW_FULL for an empty task. */
    tkw_status status;
    tkw_end awaited; /* how the action or task ended */
    tkw_action_event event;
};

/* A coroutine that has not begun. Start it, make it a step or co_await it; otherwise it is
 * destroyed with this object. It is empty if `new` failed, and a start then answers TKW_FULL. */
class [[nodiscard]] task {
  public:
    class promise_type;

    task() noexcept = default;
    task(task &&other) noexcept : frame_(other.detach()) {}

    task &operator=(task &&other) noexcept {
        task taken(std::move(other));
        std::swap(frame_, taken.frame_);
        return *this;
    }

    ~task() {
        if (frame_) {
            frame_.destroy();
        }
    }

    explicit operator bool() const noexcept {
        return static_cast<bool>(frame_);
    }

  private:
    using frame = std::coroutine_handle<promise_type>;
    template <class Source> friend class detail::task_routine;

    explicit task(frame made) noexcept : frame_(made) {}

    frame detach() noexcept {
        return std::exchange(frame_, nullptr);
    }

    frame frame_;
};

/* A co_await only leaves its wish here and suspends. The routine does the rest. */
class task::promise_type {
    struct wait : std::suspend_always {
        explicit wait(const promise_type &of) noexcept : promise(&of) {}

        wait_result await_resume() const noexcept {
            return promise->result_;
        }

        const promise_type *promise;
    };

  public:
    task get_return_object() noexcept {
        return task(frame::from_promise(*this));
    }
    static task get_return_object_on_allocation_failure() noexcept {
        return task();
    }
    static std::suspend_always initial_suspend() noexcept {
        return {};
    }
    static std::suspend_always final_suspend() noexcept {
        return {};
    }
    static void return_void() noexcept {}
    static void unhandled_exception() noexcept {
        std::terminate();
    }

    wait await_transform(delay time) noexcept {
        return wait_for(tkw_yield_ticks(time.ticks()));
    }

    /* As in TKW_AWAIT: a step becomes part of the task, and a started action is only watched. */
    wait await_transform(step &&part) noexcept {
        return await_transform(part.detach());
    }
    wait await_transform(const action &started) noexcept {
        return await_transform(started.get());
    }
    wait await_transform(tkw_action handle) noexcept {
        return wait_for(tkw_yield_action(handle));
    }

    /* The other task runs as a part of this one. */
    wait await_transform(task &&other) noexcept {
        if (!other) {
            return await_transform(tkw_action_failed(TKW_FULL));
        }
        inner_ = other.detach();
        return await_transform(delay(0));
    }

  private:
    template <class Source> friend class detail::task_routine;

    wait wait_for(tkw_yield next) noexcept {
        next_ = next;
        return wait(*this);
    }

    tkw_yield next_{};
    wait_result result_{};
    frame outer_; /* the task that waits for this one */
    frame inner_; /* and the one that this waits for */
};

namespace detail {

/* The routine that runs a task and those that it waits for. It owns all their frames, and resumes
 * and destroys them one by one, so no depth of tasks deepens the stack. `Source` is a task, or a
 * callable that makes one. */
template <class Source> class task_routine {
  public:
    static tkw_status status_of(const Source &source) noexcept {
        if constexpr (std::is_same_v<Source, task>) {
            return source ? TKW_OK : TKW_FULL;
        } else {
            return is_null(source) ? TKW_INVALID : TKW_OK;
        }
    }

    explicit task_routine(Source source) : source_(std::move(source)) {}

    /* It is moved only before its first call. */
    task_routine(task_routine &&other) noexcept : source_(std::move(other.source_)) {}

    ~task_routine() {
        unwind();
    }

    tkw_yield operator()(tkw_routine &routine) noexcept {
        if (routine.event.ended != TKW_END_NONE) {
            unwind();
            return tkw_yield_done();
        }
        if (routine.resume_at == 0) {
            routine.resume_at = 1;
            begin(routine.event);
        }
        if (!innermost_) {
            return tkw_yield_done();
        }
        task::promise_type &promise = innermost_.promise();
        const bool has_returned = static_cast<bool>(std::exchange(promise.inner_, nullptr));
        promise.result_ = {routine.status, has_returned ? TKW_END_DONE : routine.awaited,
                           routine.event};
        innermost_.resume();
        if (innermost_.done()) {
            /* The task that waited goes on in a call of its own, which a pause or an end stops. */
            pop();
            return innermost_ ? tkw_yield_ticks(0) : tkw_yield_done();
        }
        if (promise.inner_) {
            promise.inner_.promise().outer_ = std::exchange(innermost_, promise.inner_);
        }
        return promise.next_;
    }

  private:
    void begin([[maybe_unused]] const tkw_action_event &event) noexcept {
        if constexpr (std::is_same_v<Source, task>) {
            innermost_ = source_.detach();
        } else {
            innermost_ = source_().detach();
            if (!innermost_) {
                /* With no memory for its frame, the steps after it must not run as if it had. */
                tkw_action_cancel(event.actions, event.action);
            }
        }
    }

    void pop() noexcept {
        std::exchange(innermost_, innermost_.promise().outer_).destroy();
    }

    void unwind() noexcept {
        while (innermost_) {
            pop();
        }
    }

    Source source_;
    task::frame innermost_;
};

} // namespace detail
} // namespace tkw

#endif

#endif
