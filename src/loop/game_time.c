/* What a frame's seconds make of each clock: the caps, the pause, the time scale, and steps that
 * are owed or dropped. */
#include <math.h>

#include "loop/state.h"

static bool is_scale(double scale) {
    return scale >= 0 && scale <= TKW_LOOP_MAX_SCALE;
}

tkw_status tkw_loop_set_paused(tkw_loop *front, bool paused) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    atomic_store_explicit(&loop->paused, paused, memory_order_relaxed);
    return TKW_OK;
}

tkw_status tkw_loop_set_scale(tkw_loop *front, double scale) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    if (!is_scale(scale)) {
        return TKW_RANGE;
    }
    atomic_store_explicit(&loop->scale, scale, memory_order_relaxed);
    return TKW_OK;
}

tkw_status tkw_loop_discard_hitch(tkw_loop *front) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL) {
        return TKW_INVALID;
    }
    atomic_store_explicit(&loop->discards_next_frame, true, memory_order_relaxed);
    return TKW_OK;
}

tkw_lens_set *tkw_loop_pause_lenses(const tkw_loop *front) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    return loop != NULL ? loop->pause_lenses : NULL;
}

tkw_lens_set *tkw_loop_scale_lenses(const tkw_loop *front) {
    const tkwi_loop *loop = tkwi_loop_of(front);
    return loop != NULL ? loop->scale_lenses : NULL;
}

/* `scale` is NULL for a pause lens. */
static tkw_status hold(tkw_loop *front, tkw_lens_set *set, const double *scale,
                       const tkw_lens_spec *spec, tkw_lens *out) {
    if (out != NULL) {
        out->id = 0;
    }
    tkw_lens_spec chosen = spec != NULL ? *spec : (tkw_lens_spec){0};
    if (set == NULL || chosen.payload != NULL) {
        return TKW_INVALID;
    }
    if (scale != NULL && !is_scale(*scale)) {
        return TKW_RANGE;
    }
    if (tkwi_loop_of(front)->kernel->dying) {
        return TKW_GONE;
    }
    chosen.payload = scale;
    tkw_wheel *wheel = tkw_loop_wheel(front, TKW_REAL_TIME);
    return wheel != NULL ? tkw_lens_acquire_in(set, wheel, &chosen, out) : TKW_FULL;
}

tkw_status tkw_loop_hold_pause(tkw_loop *front, const tkw_lens_spec *spec, tkw_lens *out) {
    return hold(front, tkw_loop_pause_lenses(front), NULL, spec, out);
}

tkw_status tkw_loop_hold_scale(tkw_loop *front, double scale, const tkw_lens_spec *spec,
                               tkw_lens *out) {
    return hold(front, tkw_loop_scale_lenses(front), &scale, spec, out);
}

/* The exponent is kept apart, so that no part of a product overflows or vanishes. */
typedef struct {
    double mantissa;
    int64_t exponent;
} scale_product;

static bool multiply(void *arg, tkw_lens lens, void *payload) {
    (void)lens;
    scale_product *product = arg;
    const double scale = *(const double *)payload;
    if (is_scale(scale)) {
        int exponents[2];
        product->mantissa =
            tkwi_product(frexp(product->mantissa, &exponents[0]), frexp(scale, &exponents[1]));
        product->exponent += exponents[0] + exponents[1];
    }
    return true;
}

static double scale_in_force(tkwi_loop *loop) {
    scale_product product = {.mantissa = atomic_load_explicit(&loop->scale, memory_order_relaxed)};
    if (tkw_lens_any(loop->scale_lenses)) {
        (void)tkw_lens_visit(loop->scale_lenses, multiply, &product);
    }
    if (product.exponent == 0) {
        return product.mantissa;
    }
    /* Past these bounds, which fit an int, the result is 0 or the limit anyway. */
    const double exponent = fmax(fmin((double)product.exponent, 64), -2048);
    return fmin(ldexp(product.mantissa, (int)exponent), TKW_LOOP_MAX_SCALE);
}

tkw_status tkw_loop_set_max_steps(tkw_loop *front, uint32_t max_steps) {
    const tkw_status status = tkwi_loop_enter(front);
    if (status == TKW_OK) {
        tkwi_loop_of(front)->max_steps = max_steps != 0 ? max_steps : TKWI_LOOP_DEFAULT_MAX_STEPS;
    }
    return status;
}

static void extend(tkwi_loop_clock *clock, uint64_t by) {
    clock->frame_end = clock->now + by;
    atomic_store_explicit(&clock->origin, clock->frame_end, memory_order_relaxed);
}

/* ---- Steps that are left out ---- */

static void drop_time(tkwi_loop *loop, uint64_t ns) {
    const double seconds = tkwi_seconds_of(ns);
    loop->info.dropped = tkwi_sum(loop->info.dropped, seconds);
    loop->info.total_dropped = tkwi_sum(loop->info.total_dropped, seconds);
    atomic_store_explicit(&loop->shown.dropped, loop->info.total_dropped, memory_order_relaxed);
}

/* Gives the game time between the old debt and the new, so that its rounding never adds up. */
static uint64_t set_owed(tkwi_loop *loop, uint64_t steps) {
    const uint64_t before = tkwi_stepper_ns(&loop->stepper, loop->info.owed_steps);
    const uint64_t after = tkwi_stepper_ns(&loop->stepper, steps);
    loop->info.owed_steps = steps;
    atomic_store_explicit(&loop->shown.owed_steps, steps, memory_order_relaxed);
    return tkwi_max(before, after) - tkwi_min(before, after);
}

/* A game that waits for a step shows the last one in full. */
static void find_fraction(tkwi_loop *loop) {
    loop->info.fraction = loop->info.owed_steps != 0 ? 1 : tkwi_stepper_fraction(&loop->stepper);
}

/* Game time is at the frame's end already, and timers count from there. So it does not go back
 * with the steps, but waits for them in the frames that follow. */
tkw_status tkw_loop_stop_steps(tkw_loop *front, tkw_steps_left left) {
    const tkw_status status =
        (unsigned)left <= TKW_DROP_STEPS ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status != TKW_OK || tkwi_loop_of(front)->kernel->dying) {
        return status;
    }
    tkwi_loop *const loop = tkwi_loop_of(front);
    tkwi_loop_clock *const steps = &loop->clocks[TKW_STEPS];
    const uint64_t unrun = steps->frame_end - steps->now;
    extend(steps, 0);
    steps->wheel->horizon = steps->now;
    loop->info.frame_steps -= unrun;
    loop->game_lead += set_owed(loop, loop->info.owed_steps + unrun);
    const uint64_t most_owed = left == TKW_OWE_STEPS ? tkwi_loop_most_owed(loop) : 0;
    if (loop->info.owed_steps > most_owed) {
        drop_time(loop, set_owed(loop, most_owed));
    }
    find_fraction(loop);
    return TKW_OK;
}

/* Adds the owed steps that the frame has room for. Gives its game time, which is `game_ns` with
 * theirs, less the lead. */
static TKWI_OUT_OF_LINE uint64_t make_up_steps(tkwi_loop *loop, uint64_t game_ns) {
    tkw_loop_info *const info = &loop->info;
    if (!info->paused && info->scale != 0) {
        const uint64_t room =
            loop->max_steps != TKW_NO_STEP_CAP ? loop->max_steps - info->frame_steps : UINT64_MAX;
        const uint64_t made_up = tkwi_min(info->owed_steps, room);
        info->frame_steps += made_up;
        game_ns += set_owed(loop, info->owed_steps - made_up);
    }
    const uint64_t waited = tkwi_min(game_ns, loop->game_lead);
    loop->game_lead -= waited;
    return game_ns - waited;
}

void tkwi_loop_show_time(tkwi_loop *loop) {
    for (tkwi_loop_clock *clock = loop->clocks; clock < loop->clocks + TKWI_LOOP_CLOCKS; clock++) {
        extend(clock, 0);
        atomic_store_explicit(&clock->frame_start, clock->now, memory_order_relaxed);
    }
    loop->info.step_length = loop->stepper.length;
    loop->info.step_rate = tkwi_stepper_rate(&loop->stepper);
    atomic_store_explicit(&loop->shown.owed_steps, loop->info.owed_steps, memory_order_relaxed);
    atomic_store_explicit(&loop->shown.dropped, loop->info.total_dropped, memory_order_relaxed);
    find_fraction(loop);
}

/* ---- A frame's times ---- */

/* What a frame counts for, after a hitch, the smoothing and the cap. */
static double seconds_that_count(tkwi_loop *loop, double elapsed) {
    double counted = elapsed;
    if (loop->smoothing != 0 ||
        atomic_load_explicit(&loop->discards_next_frame, memory_order_relaxed)) {
        if (atomic_exchange_explicit(&loop->discards_next_frame, false, memory_order_relaxed)) {
            counted = 0;
        } else if (elapsed != 0 && !tkwi_stepper_is_one(&loop->stepper, elapsed)) {
            elapsed = tkwi_smooth(&loop->smoother, elapsed, loop->stepper.length, loop->smoothing);
            counted = elapsed;
        }
    }
    if (loop->max_elapsed != 0 && counted > loop->max_elapsed) {
        counted = loop->max_elapsed;
    }
    loop->info.discarded = 0;
    if (counted != elapsed) {
        loop->info.discarded = tkwi_sum(elapsed, -counted);
        const double so_far = atomic_load_explicit(&loop->shown.discarded, memory_order_relaxed);
        atomic_store_explicit(&loop->shown.discarded, tkwi_sum(so_far, loop->info.discarded),
                              memory_order_relaxed);
    }
    return counted;
}

void tkwi_loop_measure_frame(tkwi_loop *loop, double elapsed) {
    tkw_loop_info *info = &loop->info;
    info->scale = scale_in_force(loop);
    info->paused = atomic_load_explicit(&loop->paused, memory_order_relaxed) ||
                   tkw_lens_any(loop->pause_lenses);
    info->real_elapsed = seconds_that_count(loop, elapsed);

    const double scaled = info->paused ? 0 : tkwi_product(info->real_elapsed, info->scale);
    uint64_t game_ns =
        tkwi_stepper_fit(&loop->stepper, scaled, tkwi_whole_ns(scaled, &loop->game_residue));
    info->frame_steps = tkwi_stepper_add(&loop->stepper, game_ns);
    info->dropped = 0;
    if (loop->max_steps != TKW_NO_STEP_CAP && info->frame_steps > loop->max_steps) {
        /* Whole steps go, from game time too, so that it stays in line with the steps. */
        const uint64_t dropped_ns =
            tkwi_stepper_ns(&loop->stepper, info->frame_steps - loop->max_steps);
        info->frame_steps = loop->max_steps;
        game_ns -= dropped_ns;
        drop_time(loop, dropped_ns);
    }
    if (TKWI_UNLIKELY((info->owed_steps | loop->game_lead) != 0)) {
        game_ns = make_up_steps(loop, game_ns);
    }

    extend(&loop->clocks[TKW_GAME_TIME], game_ns);
    extend(&loop->clocks[TKW_REAL_TIME], tkwi_whole_ns(info->real_elapsed, &loop->real_residue));
    extend(&loop->clocks[TKW_STEPS], info->frame_steps);
    extend(&loop->clocks[TKW_FRAMES], 1);
    find_fraction(loop);
    info->game_elapsed = tkwi_seconds_of(game_ns);
}
