#include "state/core_scene.h"

#define FAR (UINT64_C(1) << 36)

core_scene_handles core_scene_play(rig *r, tkw_config config) {
    config.groups = 2;
    rig_configure(r, config);
    tkw_wheel *const wheel = r->wheel;
    core_scene_handles scene = {.fired = SET(r, "X", .delay = 1), .closed = rig_open(r, "Q")};
    scene.unit = tkw_scope_open(
        wheel, &(tkw_scope_spec){.on_end = rig_log_call, .arg = "U", .rate = {3, 7}});
    scene.child = tkw_scope_open(wheel, &(tkw_scope_spec){.parent = scene.unit});
    (void)rig_open(r, "E");
    SET(r, "G", .delay = 20, .group = 1);
    const tkw_timer moved = SET(r, "A", .delay = 20, .flags = TKW_NOTIFY_END);
    SET(r, "B", .delay = 20);
    assert_ok(tkw_reset(wheel, moved, 20));
    SET(r, "R", .period = 2, .count = 5, .scope = scene.unit);
    SET(r, "H", .delay = 6, .scope = scene.child);
    SET(r, "O", .delay = 11, .period = 1, .count = 1, .flags = TKW_ONCE_PER_ADVANCE);
    scene.paused = SET(r, "P", .delay = 13);
    scene.far = SET(r, "F", .delay = FAR, .period = TKW_MAX_PERIOD, .count = 1000);
    scene.cancelled = SET(r, "N", .delay = 99, .flags = TKW_NOTIFY_END);
    SET(r, "C", .delay = 99, .scope = scene.closed, .flags = TKW_NOTIFY_END);
    assert_log_at(r, 10, "X@1 R@5 R@10");
    assert_ok(tkw_pause(wheel, scene.paused));
    assert_ok(tkw_scope_pause(wheel, scene.child));
    assert_ok(tkw_scope_pause(wheel, scene.child));
    assert_ok(tkw_scope_close(wheel, scene.closed));
    assert_ok(tkw_cancel(wheel, scene.cancelled));
    assert_ok(tkw_set_horizon(wheel, 15));
    return scene;
}

void core_scene_finish(rig *r, const core_scene_handles *scene) {
    tkw_wheel *const wheel = r->wheel;
    assert_int_equal(tkw_now(wheel), 10);
    assert_int_equal(rig_stats(r).pending, 8);
    assert_false(tkw_alive(wheel, scene->fired) || tkw_alive(wheel, scene->cancelled) ||
                 tkw_scope_alive(wheel, scene->closed));
    const tkw_info far = rig_info(r, scene->far);
    assert_int_equal(far.remaining, FAR - 10);
    assert_int_equal(far.period, TKW_MAX_PERIOD);
    assert_int_equal(far.calls_left, 1000);
    assert_log_at(r, 11, "N:cancelled@10 C:closed@10 ~Q:closed@10 O@11+4");
    assert_ok(tkw_scope_resume(wheel, scene->child));
    assert_log_at(r, 30, "R@14 R@19 B@20 A@20 A:done@20 G@20 R@24");
    assert_ok(tkw_scope_resume(wheel, scene->child));
    assert_ok(tkw_resume(wheel, scene->paused));
    assert_log_at(r, 40, "P@33 H@34");
    assert_ok(tkw_scope_close(wheel, scene->unit));
    assert_false(tkw_scope_alive(wheel, scene->child));
    assert_log_at(r, FAR, "~U:closed@40 F@68719476736");
}
