/* The loop's floating point. Its results are state, so they have the same bits on every platform.
 *
 * Only files that include no kernel header can promise that: this one's, the stepper's and the
 * smoother's. The others compare and convert, and ask here for each operation that rounds. */
#ifndef TICKWHEEL_LOOP_ARITHMETIC_H
#define TICKWHEEL_LOOP_ARITHMETIC_H

#include <stdbool.h>
#include <stdint.h>

double tkwi_sum(double one, double other);
double tkwi_product(double one, double other);
double tkwi_quotient(double dividend, double divisor);

/* The time from a timer's origin to its call number `periods`. */
double tkwi_exact_offset(double first, double period, uint64_t periods);

/* The same in whole steps or frames, or with `is_time` nanoseconds. It is not negative. */
uint64_t tkwi_whole_offset(double first, double period, uint64_t periods, bool is_time);

/* Rounds likewise an offset that a subtraction has left: see rebase.c. It may be negative, but what
 * is overdue on steps or frames gives 0. */
int64_t tkwi_round_rebased(double offset, bool is_time);

#endif
