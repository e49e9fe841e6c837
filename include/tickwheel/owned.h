/* For language bindings: an argument that lives while the wheel or any snapshot has it.
 *
 *     static tkw_ticks on_call(void *owned, const tkw_call *call) {
 *         if (call->ended != TKW_END_NONE) {
 *             tkw_owned_release(owned);
 *         }
 *         return TKW_CONTINUE;
 *     }
 *
 *     static void destroy(tkw_owned *owned) {
 *         puts("nothing can call it any more");
 *     }
 *
 *     tkw_owned owned = {.call.timer = on_call, .destroy = destroy};
 *     tkw_spec spec = {.fn = tkw_owned_callbacks()->timer, .arg = &owned, .flags = TKW_NOTIFY_END};
 *     tkw_wheel *wheel = tkw_create(NULL);
 *     tkw_set(wheel, &spec, NULL);
 *     tkw_destroy(wheel);
 *
 * Start the argument with a tkw_owned, and give the library one of tkw_owned_callbacks in place of
 * your own. One timer, scope or step has it. It has no name, so it cannot be hashed or saved. */
#ifndef TICKWHEEL_OWNED_H
#define TICKWHEEL_OWNED_H

#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tkw_owned tkw_owned;
typedef void tkw_owned_destroy_fn(tkw_owned *owned);

/* Start it from zero. */
struct tkw_owned {
    /* It runs once, when the last holder lets go. The wheel, if it still exists, is whole. */
    tkw_owned_destroy_fn *destroy;
    void *rewind; /* bytes that a take copies and a restore puts back */
    size_t rewind_size;
    tkw_owned *next;        /* the library's */
    uint32_t other_holders; /* likewise */
    bool cannot_rewind;     /* a take answers TKW_INVALID while the wheel has it */
    /* Your callback, whose argument is the tkw_owned. */
    union {
        tkw_fn *timer;
        tkw_loop_fn *loop;
        tkw_tickable_fn *tickable;
        tkw_action_fn *action;
        tkw_routine_fn *routine;
        tkw_setter_fn *setter;
        tkw_number_setter_fn *number_setter;
        tkw_curve_fn *curve;
        tkw_lens_fn *lens;
    } call;
    uint64_t reserved[2];
};

/* Each calls its namesake in the argument's `call`. */
typedef struct {
    tkw_fn *timer; /* or a scope's on_end */
    tkw_loop_fn *loop;
    tkw_tickable_fn *tickable;
    tkw_action_fn *action;
    tkw_routine_fn *routine;
    tkw_setter_fn *setter;
    tkw_number_setter_fn *number_setter;
    tkw_curve_fn *curve;
    tkw_lens_fn *lens;
} tkw_owned_fns;

/* The table is static. Any thread. O(1). */
TKW_API const tkw_owned_fns *tkw_owned_callbacks(void);

/* Ends the wheel's hold. Call it in the last call: a notice, an on_end or an on_finish. The library
 * does so itself for what a restore, a load or a drop ends, and for steps and tickables, which have
 * no last call. NULL is ignored. Owner. O(1). */
TKW_API void tkw_owned_release(tkw_owned *owned);

#ifdef __cplusplus
}
#endif

#endif
