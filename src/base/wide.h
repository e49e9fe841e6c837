/* Arithmetic whose middle result needs more than 64 bits. */
#ifndef TICKWHEEL_BASE_WIDE_H
#define TICKWHEEL_BASE_WIDE_H

#include <stdint.h>

typedef struct {
    uint64_t quotient; /* UINT64_MAX if it does not fit */
    uint64_t remainder;
} tkwi_division;

/* (a * b + addend) / divisor. The divisor is from 1 to 2^63. */
tkwi_division tkwi_multiply_divide(uint64_t a, uint64_t b, uint64_t addend, uint64_t divisor);

uint64_t tkwi_gcd(uint64_t a, uint64_t b);

#endif
