#include "engine.h"

const zone_engine zone_wheel_engine = {
    .name = "wheel",
    .create = tkw_create,
    .destroy = tkw_destroy,
    .set_parallel = tkw_set_parallel,
    .batch_begin = tkw_batch_begin,
    .batch_submit = tkw_batch_submit,
    .set = tkw_set,
    .cancel = tkw_cancel,
    .reset = tkw_reset,
    .postpone = tkw_postpone,
    .scope_open = tkw_scope_open,
    .scope_close = tkw_scope_close,
    .scope_pause = tkw_scope_pause,
    .scope_resume = tkw_scope_resume,
    .sync = tkw_sync,
    .tick = tkw_tick,
    .get_stats = tkw_get_stats,
};
