#include "firing/job_systems/adapters.h"

void on_openmp(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    (void)arg;
#pragma omp parallel for schedule(dynamic) if (count > 64)
    for (uint32_t first = 0; first < count; first += 64) {
        run(pass, first, count - first > 64 ? first + 64 : count);
    }
}
