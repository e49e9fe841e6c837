/* Comparisons side by side, which compilers do not vectorise reliably by themselves. */
#ifndef TICKWHEEL_PLATFORM_LANES_H
#define TICKWHEEL_PLATFORM_LANES_H

#include "platform/compiler.h"

#include <string.h>

#define TKWI_LANES 16

/* For each of the TKWI_LANES `limits`, counts the `values` that are smaller. */
TKWI_INLINE void tkwi_count_smaller(const int32_t *values, size_t count, const int32_t *limits,
                                    int32_t *smaller) {
#ifdef __GNUC__
    typedef int32_t four __attribute__((vector_size(16)));
    four limit[TKWI_LANES / 4];
    four sum[TKWI_LANES / 4] = {{0}};
    memcpy(limit, limits, sizeof limit);
    TKWI_UNROLL(2)
    for (size_t i = 0; i < count; i++) {
        const four value = {values[i], values[i], values[i], values[i]};
        TKWI_UNROLL(4)
        for (size_t part = 0; part < TKWI_LANES / 4; part++) {
            sum[part] -= value < limit[part];
        }
    }
    memcpy(smaller, sum, sizeof sum);
#else
    int32_t sum[TKWI_LANES] = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t lane = 0; lane < TKWI_LANES; lane++) {
            sum[lane] += values[i] < limits[lane];
        }
    }
    memcpy(smaller, sum, sizeof sum);
#endif
}

#endif
