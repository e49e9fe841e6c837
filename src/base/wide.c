#include "base/wide.h"

static uint64_t high_product(uint64_t a, uint64_t b) {
    const uint64_t a_low = (uint32_t)a;
    const uint64_t b_low = (uint32_t)b;
    const uint64_t one = (a >> 32) * b_low + (a_low * b_low >> 32);
    const uint64_t other = a_low * (b >> 32) + (uint32_t)one;
    return (a >> 32) * (b >> 32) + (one >> 32) + (other >> 32);
}

tkwi_division tkwi_multiply_divide(uint64_t a, uint64_t b, uint64_t addend, uint64_t divisor) {
    uint64_t low = a * b + addend;
    uint64_t high = high_product(a, b) + (low < addend ? 1 : 0);
    if (high == 0) {
        return (tkwi_division){low / divisor, low % divisor};
    }
    if (high >= divisor) {
        return (tkwi_division){UINT64_MAX, 0};
    }
    /* Long division, a bit at a time: the quotient grows into `low`, and `high` is what remains. */
    for (uint32_t bit = 0; bit < 64; bit++) {
        high = high << 1 | low >> 63;
        const uint64_t fits = high >= divisor ? 1 : 0;
        high -= fits * divisor;
        low = low << 1 | fits;
    }
    return (tkwi_division){low, high};
}

uint64_t tkwi_gcd(uint64_t a, uint64_t b) {
    while (b != 0) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
