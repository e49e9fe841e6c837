/* What a frame's seconds make of each clock: the pause, the time scale and the cap on steps. */
#include <math.h>

#include "kernel/counters.h"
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
        product->mantissa = frexp(product->mantissa, &exponents[0]) * frexp(scale, &exponents[1]);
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

static double seconds_of(uint64_t ns) {
    return (double)ns / TKWI_NS_PER_SECOND;
}

static void extend(tkwi_loop_clock *clock, uint64_t by) {
    clock->frame_end = clock->now + by;
    atomic_store_explicit(&clock->origin, clock->frame_end, memory_order_relaxed);
}

void tkwi_loop_measure_frame(tkwi_loop *loop, double elapsed) {
    tkw_loop_info *info = &loop->info;
    info->scale = scale_in_force(loop);
    info->paused = atomic_load_explicit(&loop->paused, memory_order_relaxed) ||
                   tkw_lens_any(loop->pause_lenses);

    const double scaled = info->paused ? 0 : elapsed * info->scale;
    const uint64_t scaled_ns =
        tkwi_stepper_fit(&loop->stepper, scaled, tkwi_whole_ns(scaled, &loop->game_residue));
    const uint64_t owed = tkwi_stepper_add(&loop->stepper, scaled_ns);
    const bool capped = loop->max_steps != TKW_NO_STEP_CAP && owed > loop->max_steps;
    info->frame_steps = capped ? loop->max_steps : owed;
    /* Whole steps go, from game time too, so that it stays in line with the steps. */
    const uint64_t dropped_ns =
        capped ? tkwi_stepper_ns(&loop->stepper, owed - info->frame_steps) : 0;

    extend(&loop->clocks[TKW_GAME_TIME], scaled_ns - dropped_ns);
    extend(&loop->clocks[TKW_REAL_TIME], tkwi_whole_ns(elapsed, &loop->real_residue));
    extend(&loop->clocks[TKW_STEPS], info->frame_steps);
    extend(&loop->clocks[TKW_FRAMES], 1);

    info->fraction = tkwi_stepper_fraction(&loop->stepper);
    info->real_elapsed = elapsed;
    info->game_elapsed = seconds_of(scaled_ns - dropped_ns);
    info->dropped = seconds_of(dropped_ns);
    info->total_dropped += info->dropped;
}

tkw_status tkw_loop_get_info(tkw_loop *front, tkw_loop_info *info) {
    const tkw_status status = info != NULL ? tkwi_loop_enter(front) : TKW_INVALID;
    if (status == TKW_OK) {
        const tkwi_loop *loop = tkwi_loop_of(front);
        const tkwi_loop_clock *clocks = loop->clocks;
        *info = loop->info;
        info->refused = tkwi_refusals(loop->kernel);
        info->key_collisions = loop->kernel->key_collisions;
        info->pending = loop->kernel->pending;
        info->steps = clocks[TKW_STEPS].now;
        info->frames = clocks[TKW_FRAMES].now;
        info->real_time = seconds_of(clocks[TKW_REAL_TIME].now);
        info->game_time = seconds_of(clocks[TKW_GAME_TIME].now);
    }
    return status;
}
