/* For a file whose floating-point results must have the same bits on every platform. It stops the
 * compiler from fusing a multiplication and an addition, which rounds once instead of twice.
 *
 * gcc lacks the pragma. It fuses nothing under -std=c11, and the build also passes it
 * -ffp-contract=off. */
#ifndef TICKWHEEL_ACTION_ROUNDING_H
#define TICKWHEEL_ACTION_ROUNDING_H

#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#endif

#endif
