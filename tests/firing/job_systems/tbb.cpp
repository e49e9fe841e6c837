#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "firing/job_systems/adapters.h"

void on_tbb(void *, tkw_range_fn *run, void *pass, uint32_t count) {
    tbb::parallel_for(tbb::blocked_range<uint32_t>(0, count, 64),
                      [=](const auto &range) { run(pass, range.begin(), range.end()); });
}

void on_four_tbb_threads(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
    static tbb::task_arena arena(4);
    arena.execute([=] { on_tbb(arg, run, pass, count); });
}
