/* What the C++ headers share: how a callable becomes a C callback's argument, and how handles and
 * objects are owned. Include the header of a layer, not this one. */
#ifndef TICKWHEEL_DETAIL_HPP
#define TICKWHEEL_DETAIL_HPP

#include <cstddef>
#include <cstring>
#include <new>
#include <tickwheel/owned.h>
#include <type_traits>
#include <utility>

namespace tkw::detail {

/* ---- Callables ---- */

template <class F, class = void> inline constexpr bool may_be_null = false;
template <class F>
inline constexpr bool
    may_be_null<F, std::enable_if_t<std::is_constructible_v<F, std::nullptr_t>,
                                    std::void_t<decltype(std::declval<const F &>() == nullptr)>>> =
        true;

/* A null function pointer, or an empty std::function or the like. */
template <class F> bool is_null([[maybe_unused]] const F &callable) noexcept {
    if constexpr (may_be_null<F>) {
        return callable == nullptr;
    } else {
        return false;
    }
}

/* A literal nullptr stands for a callback that is left out. */
template <class F> inline constexpr bool is_absent = std::is_null_pointer_v<std::decay_t<F>>;

template <class F, class Event> auto call_with_or_without(F &callable, const Event &event) {
    if constexpr (std::is_invocable_v<F &, const Event &>) {
        return callable(event);
    } else {
        return callable();
    }
}

template <class F, class Event> void tell(F &callable, const Event &event) {
    static_assert(std::is_void_v<decltype(call_with_or_without(callable, event))>,
                  "this kind of callback returns nothing");
    call_with_or_without(callable, event);
}

/* Whether a call may change the callable itself, as a mutable lambda's does. */
template <class F, class... Args> constexpr bool changes_itself() {
    if constexpr (is_absent<F>) {
        return false;
    } else if constexpr (std::is_invocable_v<F &, Args...>) {
        return !std::is_invocable_v<const F &, Args...>;
    } else {
        return !std::is_invocable_v<const F &>;
    }
}

template <class F, class... Args> bool goes_on(F &visitor, Args &...args) {
    if constexpr (std::is_void_v<decltype(visitor(args...))>) {
        visitor(args...);
        return true;
    } else {
        static_assert(std::is_same_v<decltype(visitor(args...)), bool>,
                      "this kind of callback returns nothing, or whether to go on");
        return visitor(args...);
    }
}

template <class F, class Handle, class Info>
bool call_visitor(void *visitor, Handle handle, const Info *info) noexcept {
    return goes_on(*static_cast<F *>(visitor), handle, *info);
}

/* Several callables behind one argument. One that is absent takes no room. */
struct no_parts {
    explicit no_parts(std::in_place_t /*tag*/) noexcept {}

    static bool has_null() noexcept {
        return false;
    }
};

template <int Number, class F, class Rest = no_parts> struct part : Rest {
    template <class From, class... Others>
    part(std::in_place_t tag, From &&from, Others &&...others)
        : Rest(tag, std::forward<Others>(others)...), callable(std::forward<From>(from)) {}

    bool has_null() const noexcept {
        return is_null(callable) || Rest::has_null();
    }

    F callable;
};

template <int Number, class Rest> struct part<Number, std::nullptr_t, Rest> : Rest {
    template <class... Others>
    part(std::in_place_t tag, std::nullptr_t /*absent*/, Others &&...others)
        : Rest(tag, std::forward<Others>(others)...) {}
};

template <class First, class Second, class Third>
using three_parts = part<0, First, part<1, Second, part<2, Third>>>;

template <int Number, class F, class Rest> F &part_of(part<Number, F, Rest> &parts) noexcept {
    return parts.callable;
}

template <class F, class Rest> bool is_null(const part<0, F, Rest> &parts) noexcept {
    return parts.has_null();
}

/* ---- Where a callable lives ----
 * Both homes are made from a callback's argument, and give the callable. */

template <class F>
inline constexpr bool fits_in_argument = std::is_trivially_copyable_v<F> &&
                                         sizeof(F) <= sizeof(void *);

/* In the argument's own bytes. Each call has a copy. */
template <class F> class packed {
  public:
    using callable_type = F;
    static constexpr bool is_boxed = false;

    template <class From> static void *make(From &&from) {
        [[maybe_unused]] const F callable(std::forward<From>(from));
        void *arg = nullptr;
        if constexpr (!std::is_empty_v<F>) {
            std::memcpy(&arg, static_cast<const void *>(&reinterpret_cast<const char &>(callable)),
                        sizeof(F));
        }
        return arg;
    }

    explicit packed(void *arg) noexcept {
        std::memcpy(bytes_, &arg, sizeof arg);
    }

    F &get() noexcept {
        return *std::launder(reinterpret_cast<F *>(bytes_));
    }

    /* The copy as it is now. */
    void *arg() const noexcept {
        void *now = nullptr;
        std::memcpy(&now, bytes_, sizeof now);
        return now;
    }

    /* It is given a notice only if it asked for one. */
    static bool wants_notice() noexcept {
        return true;
    }

    static void release() noexcept {}

  private:
    alignas(void *) unsigned char bytes_[sizeof(void *)];
};

/* In one allocation, which the wheel and its snapshots share. */
template <class F, bool Changes> class boxed {
  public:
    using callable_type = F;
    static constexpr bool is_boxed = true;

    template <class From> static tkw_owned *make(From &&from, bool wants_notice) {
        return new (std::nothrow) box(std::forward<From>(from), wants_notice);
    }

    explicit boxed(void *arg) noexcept : box_(static_cast<box *>(static_cast<tkw_owned *>(arg))) {}

    F &get() noexcept {
        return box_->callable;
    }

    bool wants_notice() const noexcept {
        return box_->wants_notice;
    }

    void release() noexcept {
        tkw_owned_release(box_);
    }

  private:
    struct box : tkw_owned {
        template <class From>
        box(From &&from, bool notice)
            : tkw_owned{}, callable(std::forward<From>(from)), wants_notice(notice) {
            destroy = [](tkw_owned *self) noexcept { delete static_cast<box *>(self); };
            if constexpr (Changes && std::is_trivially_copyable_v<F>) {
                rewind = &reinterpret_cast<char &>(callable);
                rewind_size = sizeof(F);
            } else {
                cannot_rewind = Changes;
            }
        }

        F callable;
        bool wants_notice;
    };

    box *box_;
};

/* For a callback that is called once, or whose changed argument can be stored again. */
template <class F, bool Changes>
using packed_if_it_fits = std::conditional_t<fits_in_argument<F>, packed<F>, boxed<F, Changes>>;

/* For any other, which would lose what it changes in its copy. */
template <class F, bool Changes>
using packed_if_constant =
    std::conditional_t<fits_in_argument<F> && (!Changes || std::is_empty_v<F>), packed<F>,
                       boxed<F, Changes>>;

#define TKW_DETAIL_ROUTE(type, name)                                                               \
    inline auto route_owned(tkw_owned &owned, std::add_pointer_t<type> fn) noexcept {              \
        owned.call.name = fn;                                                                      \
        return tkw_owned_callbacks()->name;                                                        \
    }
TKW_DETAIL_ROUTE(tkw_fn, timer)
TKW_DETAIL_ROUTE(tkw_loop_fn, loop)
TKW_DETAIL_ROUTE(tkw_tickable_fn, tickable)
TKW_DETAIL_ROUTE(tkw_action_fn, action)
TKW_DETAIL_ROUTE(tkw_routine_fn, routine)
TKW_DETAIL_ROUTE(tkw_setter_fn, setter)
TKW_DETAIL_ROUTE(tkw_number_setter_fn, number_setter)
TKW_DETAIL_ROUTE(tkw_curve_fn, curve)
TKW_DETAIL_ROUTE(tkw_lens_fn, lens)
#undef TKW_DETAIL_ROUTE

/* A callable on its way into the library. It is destroyed with this object unless it arrives. */
class argument {
  public:
    template <class Home, class From> static argument make(From &&from, bool wants_notice = true) {
        const typename Home::callable_type &callable = from;
        if (is_null(callable)) {
            return argument(TKW_INVALID, nullptr, nullptr);
        }
        if constexpr (Home::is_boxed) {
            tkw_owned *const owned = Home::make(std::forward<From>(from), wants_notice);
            return argument(owned != nullptr ? TKW_OK : TKW_FULL, owned, owned);
        } else {
            static_cast<void>(wants_notice);
            return argument(TKW_OK, Home::make(std::forward<From>(from)), nullptr);
        }
    }

    argument(const argument &) = delete;
    argument &operator=(const argument &) = delete;

    ~argument() {
        if (owned_ != nullptr) {
            owned_->destroy(owned_);
        }
    }

    tkw_status status() const noexcept {
        return status_;
    }

    void *get() const noexcept {
        return arg_;
    }

    /* What to give the library for `fn`, so that it knows an argument that it owns. Of several
     * callbacks with one argument, exactly one comes through here. */
    template <class Fn> Fn *route(Fn *fn) const noexcept {
        return owned_ != nullptr ? route_owned(*owned_, fn) : fn;
    }

    /* Passes on the answer of the call that was given the argument. */
    tkw_status hand_over(tkw_status answer) noexcept {
        if (answer == TKW_OK) {
            owned_ = nullptr;
        }
        return answer;
    }

  private:
    argument(tkw_status status, void *arg, tkw_owned *owned) noexcept
        : status_(status), arg_(arg), owned_(owned) {}

    tkw_status status_;
    void *arg_;
    tkw_owned *owned_;
};

/* ---- Ownership ---- */

/* A handle that `End` ends when this object is destroyed or assigned to. */
template <class Issuer, class Handle, tkw_status (*End)(Issuer *, Handle)> class unique_handle {
  public:
    unique_handle() noexcept = default;
    unique_handle(Issuer *issuer, Handle handle) noexcept : issuer_(issuer), handle_(handle) {}

    unique_handle(unique_handle &&other) noexcept
        : issuer_(other.issuer_), handle_(other.detach()) {}

    unique_handle &operator=(unique_handle &&other) noexcept {
        unique_handle taken(std::move(other));
        std::swap(issuer_, taken.issuer_);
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

    /* Lets what the handle names live on without this object. */
    Handle detach() noexcept {
        return std::exchange(handle_, Handle{});
    }

  protected:
    template <class Call, class... Args> tkw_status apply(Call call, Args... args) const noexcept {
        return *this ? call(issuer_, handle_, args...) : TKW_GONE;
    }

    tkw_status end() const noexcept {
        return apply(End);
    }

    Issuer *home() const noexcept {
        return issuer_;
    }

  private:
    friend Issuer *issuer_of(const unique_handle &held) noexcept {
        return held.issuer_;
    }

    Issuer *issuer_ = nullptr;
    Handle handle_{};
};

/* Whether a cancel, a close or a finish that answers so leaves nothing to end. */
inline bool has_ended(tkw_status status) noexcept {
    return status == TKW_OK || status == TKW_RUNNING || status == TKW_GONE;
}

/* Ends a handle by a call that a batch may only record. It then empties the object, whose
 * destructor would otherwise make the plain call. */
template <class Held, class End> tkw_status end_by(Held &held, const void *issuer, End end) {
    if (!held) {
        return TKW_GONE;
    }
    const tkw_status status = issuer_of(held) == issuer ? end(held.get()) : TKW_INVALID;
    if (has_ended(status)) {
        held.detach();
    }
    return status;
}

/* The rest of a replace, given the answer of ending what was held. */
template <class Held> tkw_status assign_after(tkw_status ended, Held &held, Held &next) noexcept {
    held = std::move(next);
    return ended == TKW_GONE ? TKW_OK : ended;
}

/* A parameter that borrows a handle, given by itself or as the object that owns it. */
template <class Held, class Handle> class borrowed {
  public:
    borrowed(Handle handle = {}) noexcept : handle_(handle) {}

    template <class From, class = std::enable_if_t<std::is_convertible_v<From &, const Held &>>>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it takes only a Held
    borrowed(From &&from) noexcept : handle_(static_cast<const Held &>(from).get()) {}

    explicit operator bool() const noexcept {
        return handle_.id != 0;
    }

    Handle get() const noexcept {
        return handle_;
    }

  private:
    Handle handle_;
};

/* Owns the object that `Ref` borrows. `Destroyer` has what it takes to destroy that. */
template <class Ref, class Destroyer> class owner : public Ref {
  public:
    owner(owner &&other) noexcept
        : Ref(std::exchange(static_cast<Ref &>(other), Ref(nullptr))), destroy_(other.destroy_) {}

    owner &operator=(owner &&other) noexcept {
        owner taken(std::move(other));
        std::swap(static_cast<Ref &>(*this), static_cast<Ref &>(taken));
        std::swap(destroy_, taken.destroy_);
        return *this;
    }

    ~owner() {
        if (this->get() != nullptr) {
            destroy_(this->get());
        }
    }

  protected:
    explicit owner(const Ref &made, Destroyer destroy = {}) noexcept
        : Ref(made), destroy_(destroy) {}

  private:
    Destroyer destroy_;
};

/* Destroys an action store or a lens set, also while its wheel has no owner. */
template <class Layer>
tkw_status destroy_layer(tkw_status (*destroy)(Layer *), Layer *layer, tkw_wheel *wheel) noexcept {
    tkw_status status = destroy(layer);
    if (status == TKW_NOT_OWNER && tkw_own(wheel) == TKW_OK) {
        status = destroy(layer);
        tkw_disown(wheel);
    }
    return status;
}

} // namespace tkw::detail

#endif
