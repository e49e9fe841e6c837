#include "loop/arithmetic.h"

#include "platform/rounding.h"

#define NOISE_IN_NS 0x1p-13
#define NOISE_IN_STEPS 0x1p-26
#define LONGEST_OFFSET 0x1.8p62 /* no clock gets so far */

TKWI_EXACT_ROUNDING_BEGIN

double tkwi_sum(double one, double other) {
    return one + other;
}

double tkwi_product(double one, double other) {
    return one * other;
}

double tkwi_quotient(double dividend, double divisor) {
    return dividend / divisor;
}

double tkwi_exact_offset(double first, double period, uint64_t periods) {
    const double count = (double)(int64_t)periods;
    return first + count * period;
}

/* Each call is rounded from its exact offset, so rounding never adds up. Steps and frames round
 * up, past the noise of writing a decimal in binary. Time is due in the nanosecond in which it
 * falls, so that a period as long as the frames meets every one of them. */
uint64_t tkwi_whole_offset(double first, double period, uint64_t periods, bool is_time) {
    const double count = (double)(int64_t)periods;
    const double offset = first + count * period;
    const double nudged = offset * (is_time ? 1 + 0x1p-51 : 1 - 0x1p-49);
    const int64_t whole = (int64_t)nudged;
    const bool rounds_up = is_time ? whole == 0 && offset > 0 : (double)whole < nudged;
    return (uint64_t)whole + (rounds_up ? 1 : 0);
}

int64_t tkwi_round_rebased(double offset, bool is_time) {
    const double bounded = offset > LONGEST_OFFSET    ? LONGEST_OFFSET
                           : offset < -LONGEST_OFFSET ? -LONGEST_OFFSET
                                                      : offset;
    const double nudged =
        is_time ? bounded * (1 + 0x1p-50) + NOISE_IN_NS : bounded * (1 - 0x1p-48) - NOISE_IN_STEPS;
    const int64_t whole = (int64_t)nudged;
    if (!is_time) {
        return nudged <= 0 ? 0 : whole + ((double)whole < nudged ? 1 : 0);
    }
    return whole == 0 && offset > NOISE_IN_NS ? 1 : whole - ((double)whole > nudged ? 1 : 0);
}

TKWI_EXACT_ROUNDING_END
