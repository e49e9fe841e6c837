/* The calls that the zone makes, as a table, so that one game runs on two engines. The wheel's
 * table is tickwheel.h itself. The list hands out its own objects as `tkw_wheel` pointers. */
#ifndef TICKWHEEL_ZONE_ENGINE_H
#define TICKWHEEL_ZONE_ENGINE_H

#include <tickwheel/tickwheel.h>

typedef struct {
    const char *name;
    tkw_wheel *(*create)(const tkw_config *config);
    tkw_status (*destroy)(tkw_wheel *wheel);
    tkw_status (*set_parallel)(tkw_wheel *wheel, uint32_t group, tkw_parallel_for_fn *parallel_for,
                               void *arg);
    tkw_wheel *(*batch_begin)(tkw_wheel *wheel, uint64_t key);
    tkw_status (*batch_submit)(tkw_wheel *batch);
    tkw_status (*set)(tkw_wheel *wheel, const tkw_spec *spec, tkw_timer *out);
    tkw_status (*cancel)(tkw_wheel *wheel, tkw_timer timer);
    tkw_status (*reset)(tkw_wheel *wheel, tkw_timer timer, tkw_ticks delay);
    tkw_status (*postpone)(tkw_wheel *wheel, tkw_timer timer, tkw_ticks extra);
    tkw_scope (*scope_open)(tkw_wheel *wheel, const tkw_scope_spec *spec);
    tkw_status (*scope_close)(tkw_wheel *wheel, tkw_scope scope);
    tkw_status (*scope_pause)(tkw_wheel *wheel, tkw_scope scope);
    tkw_status (*scope_resume)(tkw_wheel *wheel, tkw_scope scope);
    tkw_status (*sync)(tkw_wheel *wheel);
    tkw_status (*tick)(tkw_wheel *wheel);
    tkw_status (*get_stats)(tkw_wheel *wheel, tkw_stats *stats);
} zone_engine;

extern const zone_engine zone_wheel_engine;
extern const zone_engine zone_list_engine;

#endif
