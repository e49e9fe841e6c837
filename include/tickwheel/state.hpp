/* State for C++17: snapshots that keep lambdas alive, and callbacks that can be saved.
 *
 *     static void explode(uint32_t bomb) {
 *         std::cout << "bomb " << bomb << " explodes\n";
 *     }
 *
 *     tkw::names names;
 *     names.add<explode>("explode");
 *     tkw::wheel wheel;
 *     wheel.after(3, tkw::named<explode>(7)).detach();
 *
 *     std::string file;
 *     tkw::save(wheel, names, [&](const char *bytes, size_t size) { file.append(bytes, size); });
 *     tkw::wheel later;
 *     tkw::load(later, names, file.data(), file.size());
 *     later.advance(3);
 *
 * A snapshot takes lambdas as they are. A hash, a save and an export take only named callbacks.
 * Each call is the C call of its name, for a wheel or for a loop. docs/cpp.md has the full rules.
 */
#ifndef TICKWHEEL_STATE_HPP
#define TICKWHEEL_STATE_HPP

#include <tickwheel/action.hpp>
#include <tickwheel/loop.hpp>
#include <tickwheel/state.h>

namespace tkw {
namespace detail {

/* Owns a C object whose `Destroy` ignores null. */
template <class Object, void (*Destroy)(Object *)> class unique_object {
  public:
    explicit unique_object(Object *made = nullptr) noexcept : object_(made) {}
    unique_object(unique_object &&other) noexcept
        : object_(std::exchange(other.object_, nullptr)) {}

    unique_object &operator=(unique_object &&other) noexcept {
        unique_object taken(std::move(other));
        std::swap(object_, taken.object_);
        return *this;
    }

    ~unique_object() {
        Destroy(object_);
    }

    explicit operator bool() const noexcept {
        return object_ != nullptr;
    }
    Object *get() const noexcept {
        return object_;
    }

  private:
    Object *object_;
};

/* A named function's parameters: its argument, and then the event if it takes one. */
struct no_argument {};
template <class Arg, class... Event> struct parameters {};

template <class T>
inline constexpr bool is_argument =
    std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>;

template <class Result, class... Event>
parameters<no_argument, Event...> parameters_of(Result (*)(Event...), long);
template <class Result, class Arg, class... Event>
std::enable_if_t<is_argument<Arg>, parameters<Arg, Event...>>
parameters_of(Result (*)(Arg, Event...), int);
template <class Result, class Class, class... Event>
parameters<Class *, Event...> parameters_of(Result (Class::*)(Event...), int);
template <class Result, class Class, class... Event>
parameters<const Class *, Event...> parameters_of(Result (Class::*)(Event...) const, int);

template <class Event = tkw_call> struct event_or_default { using type = std::decay_t<Event>; };

/* A callable whose bytes are exactly the C argument, so that a name can turn them into an id. */
template <auto Fn, class = decltype(parameters_of(Fn, 0))> class bound;

template <auto Fn, class Arg, class... Event> class bound<Fn, parameters<Arg, Event...>> {
    static_assert(fits_in_argument<Arg>, "a named callback's argument fits in a pointer");

  public:
    using argument_type = Arg;
    using event_type = typename event_or_default<Event...>::type;

    /* A negative number is not sign-extended, so that its id is the same on every word size. */
    explicit bound([[maybe_unused]] Arg value) noexcept {
        if constexpr (std::is_pointer_v<Arg>) {
            bits_ = reinterpret_cast<uintptr_t>(value);
        } else if constexpr (is_argument<Arg>) {
            bits_ =
                static_cast<uintptr_t>(value) & UINTPTR_MAX >> 8 * (sizeof bits_ - sizeof value);
        }
    }

    auto operator()(Event... event) const {
        if constexpr (std::is_member_function_pointer_v<decltype(Fn)>) {
            return (reinterpret_cast<Arg>(bits_)->*Fn)(event...);
        } else if constexpr (std::is_pointer_v<Arg>) {
            return Fn(reinterpret_cast<Arg>(bits_), event...);
        } else if constexpr (is_argument<Arg>) {
            return Fn(static_cast<Arg>(bits_), event...);
        } else {
            return Fn(event...);
        }
    }

  private:
    uintptr_t bits_ = 0;
};

template <class F> bool call_writer(void *writer, const void *bytes, size_t size) noexcept {
    const char *const text = static_cast<const char *>(bytes);
    return goes_on(*static_cast<F *>(writer), text, size);
}

template <class F> tkw_write_fn *writer_of(const F &writer) noexcept {
    return is_null(writer) ? nullptr : call_writer<F>;
}

} // namespace detail

/* Holds a wheel's or a loop's state, and keeps the lambdas in it alive, so none may capture a
 * handle object. It is false, with errno set, if it could not be made. */
class snapshot : public detail::unique_object<tkw_snapshot, tkw_snapshot_destroy> {
  public:
    snapshot() noexcept = default;
    explicit snapshot(const wheel_ref &of) noexcept
        : unique_object(tkw_snapshot_create(of.get())) {}
    explicit snapshot(const loop_ref &of) noexcept
        : unique_object(tkw_loop_snapshot_create(of.get())) {}

    tkw_status take() noexcept {
        return tkw_snapshot_take(get());
    }
    tkw_status restore() const noexcept {
        return tkw_snapshot_restore(get());
    }
};

/* `Fn` with its argument, as a callable that a tkw::names can name. `Fn` is a function, whose first
 * parameter may be an integer, an enum or a pointer; or a member function, whose argument is its
 * object. Then it may take the event, as any callable may. */
template <auto Fn>
detail::bound<Fn> named(typename detail::bound<Fn>::argument_type argument) noexcept {
    return detail::bound<Fn>(argument);
}
template <auto Fn> detail::bound<Fn> named() noexcept {
    return detail::bound<Fn>(detail::no_argument{});
}

/* A table of names. It is false if there was no memory for it. */
class names : public detail::unique_object<tkw_names, tkw_names_destroy> {
  public:
    names() noexcept : unique_object(tkw_names_create()) {}

    /* Names tkw::named<Fn>, for the kind of callback whose event `Fn` takes: tkw_call,
     * tkw_loop_call, tkw_action_event, tkw_lens_event, tkw_routine, or a tickable's double. If it
     * takes none, give `Event`, which is tkw_call otherwise. */
    template <auto Fn, class Event = typename detail::bound<Fn>::event_type>
    tkw_status add(const char *name) noexcept {
        static_assert(!std::is_pointer_v<typename detail::bound<Fn>::argument_type>,
                      "an address cannot be saved: give a to_id and a from_id");
        tkw_name_spec spec = spec_of(name, nullptr, nullptr);
        spec.arg_is_number = true;
        return add_for<detail::packed<detail::bound<Fn>>, Event>(spec);
    }
    template <auto Fn, class Event = typename detail::bound<Fn>::event_type>
    tkw_status add(const char *name, tkw_to_id_fn *to_id, tkw_from_id_fn *from_id) noexcept {
        return add_for<detail::packed<detail::bound<Fn>>, Event>(spec_of(name, to_id, from_id));
    }

    /* Names what eases write to: one value of this type, or so many floats. */
    template <class Value, uint32_t Components = 1>
    tkw_status add_target(const char *name, tkw_to_id_fn *to_id, tkw_from_id_fn *from_id) noexcept {
        const tkw_name_spec spec = spec_of(name, to_id, from_id);
        if constexpr (std::is_same_v<Value, float>) {
            return tkw_names_add_floats(get(), &spec, Components);
        } else {
            static_assert(Components == 1, "only floats have components");
            return tkw_names_add_number(get(), &spec, detail::ease_spec<Value>(nullptr, 0, 0).type);
        }
    }

  private:
    static tkw_name_spec spec_of(const char *name, tkw_to_id_fn *to_id,
                                 tkw_from_id_fn *from_id) noexcept {
        tkw_name_spec spec{};
        spec.name = name;
        spec.to_id = to_id;
        spec.from_id = from_id;
        return spec;
    }

    template <class Home, class Event> tkw_status add_for(tkw_name_spec spec) noexcept {
        if constexpr (std::is_same_v<Event, tkw_call>) {
            spec.fn = detail::call_timer<Home>;
            return tkw_names_add(get(), &spec);
        } else if constexpr (std::is_same_v<Event, tkw_loop_call>) {
            return tkw_names_add_loop(get(), &spec, detail::call_loop<Home>);
        } else if constexpr (std::is_same_v<Event, double>) {
            return tkw_names_add_tickable(get(), &spec, detail::call_tickable<Home>);
        } else if constexpr (std::is_same_v<Event, tkw_action_event>) {
            return tkw_names_add_action(get(), &spec, detail::call_action<Home>);
        } else if constexpr (std::is_same_v<Event, tkw_routine>) {
            return tkw_names_add_routine(get(), &spec, detail::call_routine<Home>);
        } else {
            static_assert(std::is_same_v<Event, tkw_lens_event>, "no callback has this event");
            return tkw_names_add_lens(get(), &spec, detail::call_lens<Home>);
        }
    }
};

/* What an import made. `find` gives the new handle for an old one, or null. */
class arrivals : public detail::unique_object<tkw_arrivals, tkw_arrivals_destroy> {
  public:
    using unique_object::unique_object;

    tkw_scope find(tkw_scope old) const noexcept {
        return tkw_arrived_scope(get(), old);
    }
    tkw_timer find(tkw_timer old) const noexcept {
        return tkw_arrived_timer(get(), old);
    }
    tkw_action find(tkw_action old) const noexcept {
        return tkw_arrived_action(get(), old);
    }
    tkw_lens find(tkw_lens old) const noexcept {
        return tkw_arrived_lens(get(), old);
    }
    tkw_object find(tkw_object old) const noexcept {
        return tkw_arrived_object(get(), old);
    }
    tkw_loop_timer find(tkw_loop_timer old) const noexcept {
        return tkw_arrived_loop_timer(get(), old);
    }
    tkw_tickable find(tkw_tickable old) const noexcept {
        return tkw_arrived_tickable(get(), old);
    }
};

inline tkw_status hash(const wheel_ref &of, const names &table, uint64_t *value,
                       tkw_problem *problem = nullptr) noexcept {
    return tkw_hash(of.get(), table.get(), value, problem);
}
inline tkw_status hash(const loop_ref &of, const names &table, uint64_t *value,
                       tkw_problem *problem = nullptr) noexcept {
    return tkw_loop_hash(of.get(), table.get(), value, problem);
}

/* `writer(const char *bytes, size_t size)` returns nothing, or whether to go on. */
template <class Writer>
tkw_status save(const wheel_ref &from, const names &table, Writer writer,
                tkw_problem *problem = nullptr) {
    return tkw_save(from.get(), table.get(), detail::writer_of(writer), &writer, problem);
}
template <class Writer>
tkw_status save(const loop_ref &from, const names &table, Writer writer,
                tkw_problem *problem = nullptr) {
    return tkw_loop_save(from.get(), table.get(), detail::writer_of(writer), &writer, problem);
}

inline tkw_status load(const wheel_ref &into, const names &table, const void *bytes, size_t size,
                       tkw_problem *problem = nullptr) noexcept {
    return tkw_load(into.get(), table.get(), bytes, size, problem);
}
inline tkw_status load(const loop_ref &into, const names &table, const void *bytes, size_t size,
                       tkw_problem *problem = nullptr) noexcept {
    return tkw_loop_load(into.get(), table.get(), bytes, size, problem);
}

/* An entity is a wheel's scope or a loop's object. */
template <class Writer>
tkw_status export_entity(const wheel_ref &from, borrowed_scope entity, const names &table,
                         Writer writer, tkw_problem *problem = nullptr) {
    return tkw_scope_export(from.get(), entity.get(), table.get(), detail::writer_of(writer),
                            &writer, problem);
}
template <class Writer>
tkw_status export_entity(const loop_ref &from, borrowed_object entity, const names &table,
                         Writer writer, tkw_problem *problem = nullptr) {
    return tkw_object_export(from.get(), entity.get(), table.get(), detail::writer_of(writer),
                             &writer, problem);
}

/* `out` may be null. */
inline tkw_status import_entity(const wheel_ref &into, const names &table, const void *bytes,
                                size_t size, arrivals *out,
                                tkw_problem *problem = nullptr) noexcept {
    tkw_arrivals *made = nullptr;
    const tkw_status status = tkw_scope_import(into.get(), table.get(), bytes, size,
                                               out != nullptr ? &made : nullptr, problem);
    if (out != nullptr) {
        *out = arrivals(made);
    }
    return status;
}
inline tkw_status import_entity(const loop_ref &into, const names &table, const void *bytes,
                                size_t size, arrivals *out,
                                tkw_problem *problem = nullptr) noexcept {
    tkw_arrivals *made = nullptr;
    const tkw_status status = tkw_object_import(into.get(), table.get(), bytes, size,
                                                out != nullptr ? &made : nullptr, problem);
    if (out != nullptr) {
        *out = arrivals(made);
    }
    return status;
}

inline tkw_status drop_entity(const wheel_ref &from, borrowed_scope entity) noexcept {
    return tkw_scope_drop(from.get(), entity.get());
}
inline tkw_status drop_entity(const loop_ref &from, borrowed_object entity) noexcept {
    return tkw_object_drop(from.get(), entity.get());
}

} // namespace tkw

#endif
