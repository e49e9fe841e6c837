/* The easing curves, against their usual formulas and against a checksum of their bits. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <tickwheel/action.h>

#include "support/testing.h"

enum {
    CURVES = TKW_EASE_IN_OUT_BOUNCE + 1,
    SAMPLES = 3001
};

static float sample(uint32_t i) {
    return (float)i / (float)SAMPLES;
}

static double ball_height(double t) {
    const double centres[] = {0, 1.5, 2.25, 2.625};
    const double floors[] = {0, 0.75, 0.9375, 0.984375};
    const size_t arc = t < 1 / 2.75 ? 0 : t < 2 / 2.75 ? 1 : t < 2.5 / 2.75 ? 2 : 3;
    return 7.5625 * pow(t - centres[arc] / 2.75, 2) + floors[arc];
}

static double usual_in(uint32_t family, double t, bool is_in_out) {
    const double overshoot = is_in_out ? 2.5949095 : 1.70158;
    const double period = is_in_out ? 0.45 : 0.3;
    switch (family) {
    case TKW_EASE_IN_SINE:
        return 1 - cos(t * M_PI / 2);
    case TKW_EASE_IN_EXPO:
        return pow(2, 10 * (t - 1));
    case TKW_EASE_IN_CIRC:
        return 1 - sqrt(1 - t * t);
    case TKW_EASE_IN_BACK:
        return (overshoot + 1) * pow(t, 3) - overshoot * pow(t, 2);
    case TKW_EASE_IN_ELASTIC:
        return -pow(2, 10 * (t - 1)) * sin((t - 1 - period / 4) * 2 * M_PI / period);
    case TKW_EASE_IN_BOUNCE:
        return 1 - ball_height(1 - t);
    default:
        return pow(t, 2 + (double)(family - TKW_EASE_IN_QUAD) / 3);
    }
}

static double usual(uint32_t easing, double t) {
    if (easing == TKW_EASE_LINEAR) {
        return t;
    }
    const uint32_t mode = (easing - TKW_EASE_IN_QUAD) % 3;
    const uint32_t family = easing - mode;
    if (mode != 2) {
        return mode == 0 ? usual_in(family, t, false) : 1 - usual_in(family, 1 - t, false);
    }
    return t < 0.5 ? usual_in(family, 2 * t, true) / 2 : 1 - usual_in(family, 2 - 2 * t, true) / 2;
}

static void check_value(uint32_t easing, float t) {
    const double expected = usual(easing, t);
    const double actual = tkw_easing_at((tkw_easing)easing, t);
    if (!(fabs(actual - expected) <= fabs(expected) * FLT_EPSILON / 2 + 1e-10)) {
        fail_msg("curve %u at %.9g is %.9g, not %.9g", easing, (double)t, actual, expected);
    }
}

static void every_curve_follows_its_usual_formula(void **state) {
    (void)state;
    const float edges[] = {FLT_TRUE_MIN, FLT_MIN, 1e-9F, 0x1.fffffep-2F, 0.5F, 0x1.fffffep-1F};
    for (uint32_t easing = 0; easing < CURVES; easing++) {
        for (uint32_t i = 1; i < SAMPLES; i++) {
            check_value(easing, sample(i));
        }
        for (size_t i = 0; i < COUNT_OF(edges); i++) {
            check_value(easing, edges[i]);
        }
    }
}

static void only_back_and_elastic_overshoot_and_by_the_usual_amounts(void **state) {
    (void)state;
    const float overshoots[CURVES] = {
        [TKW_EASE_IN_BACK] = 0.1F,       [TKW_EASE_OUT_BACK] = 0.1F,
        [TKW_EASE_IN_OUT_BACK] = 0.1F,   [TKW_EASE_IN_ELASTIC] = 0.373F,
        [TKW_EASE_OUT_ELASTIC] = 0.373F, [TKW_EASE_IN_OUT_ELASTIC] = 0.118F};
    for (uint32_t easing = 0; easing < CURVES; easing++) {
        float most = 0;
        for (uint32_t i = 1; i < SAMPLES; i++) {
            const float value = tkw_easing_at((tkw_easing)easing, sample(i));
            most = fmaxf(most, fmaxf(value - 1, -value));
        }
        assert_true(fabsf(most - overshoots[easing]) <= overshoots[easing] / 200);
    }
}

static void curves_are_flat_past_their_ends_and_bad_input_gives_nan(void **state) {
    (void)state;
    for (uint32_t i = 0; i < CURVES; i++) {
        const tkw_easing easing = (tkw_easing)i;
        assert_true(tkw_easing_at(easing, 0) == 0 && tkw_easing_at(easing, -INFINITY) == 0);
        assert_true(tkw_easing_at(easing, 1) == 1 && tkw_easing_at(easing, INFINITY) == 1);
        assert_true(isnan(tkw_easing_at(easing, NAN)));
    }
    assert_true(isnan(tkw_easing_at((tkw_easing)CURVES, 0.5F)));
    assert_true(isnan(tkw_easing_at((tkw_easing)CURVES, 1)));
}

static uint64_t mix(uint64_t checksum, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (checksum ^ bits) * UINT64_C(0x100000001b3);
}

static void curves_and_eased_values_have_the_same_bits_everywhere(void **state) {
    (void)state;
    tkw_wheel *wheel = tkw_create(&(tkw_config){.max_timers = 4});
    tkw_actions *actions = tkw_actions_create(wheel, &(tkw_actions_config){.max_actions = 1});
    uint64_t checksum = 0;
    for (uint32_t i = 0; i < CURVES; i++) {
        const tkw_easing easing = (tkw_easing)i;
        float value = -1234.567F;
        const tkw_action ease = tkw_action_ease(actions, &value, 0.001F, SAMPLES, easing);
        assert_ok(tkw_action_start(actions, ease, NULL));
        for (uint32_t tick = 1; tick <= SAMPLES; tick++) {
            assert_ok(tkw_tick(wheel));
            checksum = mix(mix(checksum, value), tkw_easing_at(easing, sample(tick)));
        }
    }
    assert_ok(tkw_actions_destroy(actions));
    assert_ok(tkw_destroy(wheel));
    assert_int_equal(checksum, UINT64_C(0xdf0df9b53fba4b6f));
}

static uint64_t mix_wide(uint64_t checksum, const void *number) {
    uint64_t bits = 0;
    memcpy(&bits, number, sizeof bits);
    checksum = (checksum ^ bits) * UINT64_C(0x100000001b3);
    return checksum ^ checksum >> 32;
}

static void doubles_integers_and_relative_eases_have_the_same_bits_everywhere(void **state) {
    (void)state;
    tkw_wheel *wheel = tkw_create(&(tkw_config){.max_timers = 4});
    tkw_actions *a = tkw_actions_create(wheel, &(tkw_actions_config){.max_actions = 1});
    uint64_t checksum = 0;
    for (uint32_t i = 0; i < CURVES; i++) {
        const tkw_easing easing = (tkw_easing)i;
        double reals[2] = {-0x1.34a449ba5e354p+10, 0x1.999999999999ap-4};
        int64_t integers[2] = {INT64_MIN / 3, 7};
        float single = 0x1.333334p-2F;
        const tkw_action all = TKW_PARALLEL(
            a, tkw_action_ease_double(a, &reals[0], 0x1.0624dd2f1a9fcp-10, 251, easing),
            tkw_action_ease_int64(a, &integers[0], INT64_MAX / 7 * 6, 251, easing),
            tkw_action_relative(a, tkw_action_ease_double(a, &reals[1], 77, 251, easing)),
            tkw_action_relative(a, tkw_action_ease_double(a, &reals[1], -3, 97, easing)),
            tkw_action_relative(a, tkw_action_ease(a, &single, 77, 251, easing)),
            tkw_action_relative(a, tkw_action_ease(a, &single, -3, 97, easing)),
            tkw_action_relative(a, tkw_action_ease_int64(a, &integers[1], -999983, 251, easing)));
        assert_ok(tkw_action_start(a, all, NULL));
        for (uint32_t tick = 1; tick <= 251; tick++) {
            assert_ok(tkw_tick(wheel));
            checksum = mix_wide(mix_wide(mix(checksum, single), &reals[0]), &reals[1]);
            checksum = mix_wide(mix_wide(checksum, &integers[0]), &integers[1]);
        }
    }
    assert_ok(tkw_actions_destroy(a));
    assert_ok(tkw_destroy(wheel));
    assert_int_equal(checksum, UINT64_C(0x2c22c4bd5885bf08));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_curve_follows_its_usual_formula),
        cmocka_unit_test(only_back_and_elastic_overshoot_and_by_the_usual_amounts),
        cmocka_unit_test(curves_are_flat_past_their_ends_and_bad_input_gives_nan),
        cmocka_unit_test(curves_and_eased_values_have_the_same_bits_everywhere),
        cmocka_unit_test(doubles_integers_and_relative_eases_have_the_same_bits_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
