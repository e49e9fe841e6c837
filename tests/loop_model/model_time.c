/* What the model makes of a frame's seconds: on each clock, and in steps that run, are owed or are
 * dropped. */
#include <math.h>

#include "loop_model/model.h"

/* The driver's scales are small binary fractions, so their product is exact. */
static void read_pause_and_scale(model *m) {
    m->info.paused = m->paused;
    m->info.scale = (double)m->scale / UNIT;
    for (uint32_t slot = 0; slot < LENS_SLOTS; slot++) {
        const model_lens *lens = &m->lenses[slot];
        if (lens->held && lens->batch == 0) {
            m->info.paused |= slot < PAUSE_LENSES;
            m->info.scale *= slot < PAUSE_LENSES ? 1 : (double)lens->scale / UNIT;
        }
    }
}

static double smooth(model *m, double elapsed) {
    const double tolerance = (double)m->setup.settings.smoothing / UNIT;
    const double step = m->setup.settings.span_ns / 1e9;
    if (tolerance == 0 || elapsed == 0 || elapsed == step) {
        return elapsed;
    }
    if (m->averaged != 0 && fabs(elapsed - m->average) <= tolerance) {
        m->averaged += m->averaged < 32;
        m->average += (elapsed - m->average) / m->averaged;
    } else {
        m->average = elapsed;
        m->averaged = 1;
    }
    double guess = m->average / step >= 0.75 ? step * round(m->average / step)
                                             : step / round(step / m->average);
    guess = fabs(guess - m->average) <= tolerance / m->averaged ? guess : m->average;
    const double behind = m->behind + (elapsed - guess);
    m->behind = fmin(fmax(behind, -tolerance), tolerance);
    return fmax(guess + (behind - m->behind), 0);
}

/* Rounds, and keeps what that leaves for the next time. */
static uint64_t ns_of(double seconds, double *residue) {
    const double ns = seconds * 1e9;
    const double whole = floor(ns + *residue + 0.5);
    *residue = ns + *residue - whole;
    return (uint64_t)whole;
}

static uint64_t ns_of_steps(const model *m, uint64_t steps) {
    return steps * m->setup.settings.span_ns / m->setup.settings.steps;
}

static void find_fraction(model *m) {
    const loop_settings *settings = &m->setup.settings;
    const double past_step =
        (double)(m->scaled_ns * settings->steps) - (double)(m->due_steps * settings->span_ns);
    m->info.fraction = m->info.owed_steps != 0 ? 1
                       : past_step > 0         ? past_step / settings->span_ns
                                               : 0;
}

static void drop(model *m, uint64_t ns) {
    m->info.dropped += (double)ns / 1e9;
    m->info.total_dropped += (double)ns / 1e9;
}

void loop_model_measure_frame(model *m, int64_t elapsed) {
    const loop_settings *settings = &m->setup.settings;
    tkw_loop_info *info = &m->info;
    read_pause_and_scale(m);
    const double given = m->discards ? (double)elapsed / UNIT : smooth(m, (double)elapsed / UNIT);
    const double cap = settings->max_elapsed != 0 ? (double)settings->max_elapsed / UNIT : given;
    info->real_elapsed = m->discards ? 0 : fmin(given, cap);
    info->discarded = given - info->real_elapsed;
    m->discards = false;

    uint64_t game_ns = ns_of(info->paused ? 0 : info->real_elapsed * info->scale, &m->game_residue);
    m->scaled_ns += game_ns;
    uint64_t steps = 0; /* a step is due in the nanosecond in which it falls */
    while (ns_of_steps(m, m->due_steps + 1) <= m->scaled_ns) {
        m->due_steps++;
        steps++;
    }
    info->frame_steps = steps < settings->max_steps ? steps : settings->max_steps;
    game_ns -= ns_of_steps(m, steps - info->frame_steps);
    info->dropped = 0;
    drop(m, ns_of_steps(m, steps - info->frame_steps));
    while (info->owed_steps != 0 && info->frame_steps < settings->max_steps && !info->paused &&
           info->scale != 0) {
        game_ns += ns_of_steps(m, info->owed_steps) - ns_of_steps(m, info->owed_steps - 1);
        info->owed_steps--;
        info->frame_steps++;
    }
    const uint64_t waited = game_ns < m->game_lead ? game_ns : m->game_lead;
    m->game_lead -= waited;
    info->game_elapsed = (double)(game_ns - waited) / 1e9;
    find_fraction(m);

    m->clocks[TKW_GAME_TIME].frame_end += game_ns - waited;
    m->clocks[TKW_REAL_TIME].frame_end += ns_of(info->real_elapsed, &m->real_residue);
    m->clocks[TKW_STEPS].frame_end += info->frame_steps;
    m->clocks[TKW_FRAMES].frame_end++;
}

void loop_model_stop_steps(model *m, tkw_steps_left left) {
    tkw_loop_info *info = &m->info;
    for (model_clock *steps = &m->clocks[TKW_STEPS]; steps->frame_end > steps->now;) {
        m->game_lead += ns_of_steps(m, info->owed_steps + 1) - ns_of_steps(m, info->owed_steps);
        steps->frame_end--;
        info->frame_steps--;
        info->owed_steps++;
    }
    if (left == TKW_DROP_STEPS) {
        drop(m, ns_of_steps(m, info->owed_steps));
        info->owed_steps = 0;
    }
    find_fraction(m);
}
