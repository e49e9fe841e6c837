#include "action/value.h"

#include <string.h>

#include "base/numbers.h"
#include "base/wide.h"
#include "platform/rounding.h"

TKWI_EXACT_ROUNDING_BEGIN

/* By its bits, which no compiler flag can assume away. */
static bool is_finite_real(double real) {
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

static double real_of(const value_path *path, const property_value *value, uint32_t component) {
    return path->type == VALUE_FLOATS ? (double)value->floats[component] : value->number.real;
}

bool tkwi_value_target_is_in_range(const value_path *path) {
    if (value_is_integer(path)) {
        const int64_t to = path->to.number.integer;
        return path->type == TKW_NUMBER_INT64 || (to >= INT32_MIN && to <= INT32_MAX);
    }
    for (uint32_t i = 0; i < path->components; i++) {
        if (!is_finite_real(real_of(path, &path->to, i))) {
            return false;
        }
    }
    return true;
}

/* Both fit a signed number, which converts in one instruction. */
static double exact_fraction(tkw_ticks elapsed, tkw_ticks ticks) {
    return (double)(int64_t)elapsed / (double)(int64_t)ticks;
}

float tkwi_value_fraction(tkw_ticks elapsed, tkw_ticks ticks) {
    /* A float cannot tell the last ticks of a very long step from its end. */
    const float just_below_one = 0x1.fffffep-1F;
    const float nearest = (float)exact_fraction(elapsed, ticks);
    return nearest < just_below_one ? nearest : just_below_one;
}

double tkwi_value_progress(const value_path *path, tkw_ticks elapsed, tkw_ticks ticks) {
    const tkw_easing easing = (tkw_easing)path->easing;
    return path->type == VALUE_FLOATS
               ? (double)tkw_easing_at(easing, tkwi_value_fraction(elapsed, ticks))
               : tkwi_easing_at(easing, exact_fraction(elapsed, ticks));
}

/* ---- Integers ---- */

/* Two 64-bit integers may be further apart than one can show. */
typedef struct {
    uint64_t size;
    bool is_down;
} integer_distance;

static integer_distance distance_between(int64_t from, int64_t to) {
    return to < from ? (integer_distance){(uint64_t)from - (uint64_t)to, true}
                     : (integer_distance){(uint64_t)to - (uint64_t)from, false};
}

/* It stops at the ends of the range. */
static int64_t move_integer(int64_t from, integer_distance distance) {
    const uint64_t room = distance_between(from, distance.is_down ? INT64_MIN : INT64_MAX).size;
    const uint64_t size = tkwi_min(distance.size, room);
    const uint64_t bits = distance.is_down ? (uint64_t)from - size : (uint64_t)from + size;
    return bits <= INT64_MAX ? (int64_t)bits : -(int64_t)~bits - 1;
}

/* To the nearest, and a half away from the start. A double may round the whole distance up, which
 * must not carry the value past its target. */
static integer_distance share_of_distance(integer_distance whole, double progress) {
    if (!is_finite_real(progress)) {
        return (integer_distance){0, false};
    }
    const bool is_backward = progress < 0;
    const double share = is_backward ? -progress : progress;
    const double exact = (double)whole.size * share;
    uint64_t size = UINT64_MAX;
    if (exact < 0x1p64) {
        size = (uint64_t)exact;
        size += exact - (double)size >= 0.5 ? 1 : 0;
    }
    return (integer_distance){share <= 1 ? tkwi_min(size, whole.size) : size,
                              whole.is_down != is_backward};
}

static int64_t relative_offset(const value_path *path, double progress) {
    return move_integer(0,
                        share_of_distance(distance_between(0, path->to.number.integer), progress));
}

static property_value integer_within_type(const value_path *path, int64_t integer) {
    if (path->type == TKW_NUMBER_INT32) {
        integer = integer < INT32_MIN ? INT32_MIN : integer > INT32_MAX ? INT32_MAX : integer;
    }
    return (property_value){.number = {.integer = integer}};
}

static property_value integer_with_offset(const value_path *path, int64_t offset) {
    const int64_t added = relative_offset(path, path->from.made);
    return integer_within_type(
        path, move_integer(path->from.number.integer, distance_between(added, offset)));
}

static property_value integer_at(const value_path *path, double progress) {
    if (path->is_relative) {
        return integer_with_offset(path, relative_offset(path, progress));
    }
    const integer_distance whole =
        distance_between(path->from.number.integer, path->to.number.integer);
    return integer_within_type(
        path, move_integer(path->from.number.integer, share_of_distance(whole, progress)));
}

/* ---- Floats and doubles ---- */

static double start_of(const value_path *path, uint32_t component) {
    return path->type == VALUE_FLOATS ? (double)path->from.floats[component]
                                      : path->from.number.real;
}

static double real_at(const value_path *path, uint32_t component, double progress) {
    const double from = start_of(path, component);
    const double to = real_of(path, &path->to, component);
    const double distance = path->is_relative ? to : to - from;
    /* Only two doubles can be too far apart for a double. */
    const double real = path->type == VALUE_FLOATS || is_finite_real(distance)
                            ? from + distance * progress
                            : from * (1 - progress) + to * progress;
    return path->type == VALUE_FLOATS ? (double)(float)real : real;
}

/* What differs from the last write is what others have added since. */
static double shifted_start(const value_path *path, uint32_t component, double read) {
    const double made = path->type == VALUE_FLOATS ? (double)path->floats_made : path->from.made;
    const double start = start_of(path, component) + (read - real_at(path, component, made));
    return is_finite_real(start) ? start : read - real_of(path, &path->to, component) * made;
}

/* ---- Any type ---- */

void tkwi_value_note(value_path *path, const property_value *read) {
    if (value_is_integer(path)) {
        path->from.number.integer = read->number.integer;
        return;
    }
    for (uint32_t i = 0; i < path->components; i++) {
        const double real = real_of(path, read, i);
        const double start = path->is_relative ? shifted_start(path, i, real) : real;
        if (path->type == VALUE_FLOATS) {
            path->from.floats[i] = (float)start;
        } else {
            path->from.number.real = start;
        }
    }
}

property_value tkwi_value_at(value_path *path, double progress) {
    property_value value = {.floats = {0}};
    if (path->type == VALUE_FLOATS) {
        for (uint32_t i = 0; i < path->components; i++) {
            value.floats[i] = (float)real_at(path, i, progress);
        }
        path->floats_made = path->is_relative ? (float)progress : 0;
        return value;
    }
    if (path->type == TKW_NUMBER_DOUBLE) {
        value.number.real = real_at(path, 0, progress);
    } else {
        value = integer_at(path, progress);
    }
    path->from.made = path->is_relative ? progress : 0;
    return value;
}

void tkwi_value_write_floats(const value_path *path, tkw_ticks elapsed, tkw_ticks ticks,
                             float *floats) {
    const double progress =
        tkw_easing_at((tkw_easing)path->easing, tkwi_value_fraction(elapsed, ticks));
    for (uint32_t i = 0, count = path->components; i < count; i++) {
        const double from = path->from.floats[i];
        floats[i] = (float)(from + (path->to.floats[i] - from) * progress);
    }
}

property_value tkwi_value_at_end(value_path *path, uint64_t skipped_rounds) {
    if (!path->is_relative) {
        return path->to;
    }
    if (!value_is_integer(path)) {
        return tkwi_value_at(path, (double)skipped_rounds + 1);
    }
    integer_distance total = distance_between(0, path->to.number.integer);
    total.size = tkwi_multiply_divide(total.size, skipped_rounds, total.size, 1).quotient;
    return integer_with_offset(path, move_integer(0, total));
}

TKWI_EXACT_ROUNDING_END
