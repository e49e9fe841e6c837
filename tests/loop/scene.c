#include "loop/scene.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void scene_configure(scene *s, tkw_loop_config config) {
    if (s->loop != NULL) {
        assert_ok(tkw_loop_destroy(s->loop));
    }
    config.user = s;
    s->loop = tkw_loop_create(&config);
    assert_non_null(s->loop);
    (void)scene_take_log(s);
}

void scene_restart(scene *s) {
    NEW_SCENE(s, .step_length = 1, .groups = 3, .max_timers = 4096, .max_commands = 4096);
}

int scene_setup(void **state) {
    *state = harness_calloc(1, sizeof(scene));
    scene_restart(*state);
    return 0;
}

int scene_teardown(void **state) {
    scene *s = *state;
    const bool destroyed = s->loop == NULL || tkw_loop_destroy(s->loop) == TKW_OK;
    free(s);
    return destroyed ? 0 : -1;
}

void scene_play(scene *s, int frames, double elapsed) {
    for (int frame = 0; frame < frames; frame++) {
        assert_ok(tkw_loop_frame(s->loop, elapsed));
    }
}

tkw_loop_info scene_info(const scene *s) {
    tkw_loop_info info;
    assert_ok(tkw_loop_get_info(s->loop, &info));
    return info;
}

double scene_remaining(const scene *s, tkw_loop_timer timer) {
    double remaining = -1;
    assert_ok(tkw_loop_remaining(s->loop, timer, &remaining));
    return remaining;
}

void scene_note(scene *s, const char *word) {
    const size_t room = sizeof s->log - s->length;
    const int added = snprintf(s->log + s->length, room, s->length == 0 ? "%s" : " %s", word);
    harness_require((size_t)added < room, "room in the log");
    s->length += (size_t)added;
}

const char *scene_take_log(scene *s) {
    const bool empty = s->length == 0;
    s->length = 0;
    return empty ? "" : s->log;
}

static void log_entry(scene *s, const char *name, tkw_end ended, uint64_t missed) {
    static const char *const causes[] = {"", ":done", ":cancelled", ":closed", ":destroyed"};
    char word[96];
    (void)snprintf(word, sizeof word, "%s%s@%" PRIu64 "%s%.0" PRIu64, name, causes[ended],
                   scene_info(s).frames, missed != 0 ? "+" : "", missed);
    scene_note(s, word);
}

void scene_log_call(void *name, const tkw_loop_call *call) {
    log_entry(call->user, name, call->ended, call->missed);
}

tkw_ticks scene_log_plain_call(void *name, const tkw_call *call) {
    log_entry(call->user, name, call->ended, call->missed);
    return TKW_CONTINUE;
}

void scene_count_call(void *counter, const tkw_loop_call *call) {
    (void)call;
    ++*(uint64_t *)counter;
}

tkw_loop_timer scene_set(tkw_loop *loop_or_batch, tkw_loop_spec spec) {
    tkw_loop_timer timer;
    harness_require(tkw_loop_set(loop_or_batch, &spec, &timer) == TKW_OK, "a loop timer");
    return timer;
}

tkw_object scene_open(scene *s, void *name) {
    const tkw_object object =
        tkw_object_open(s->loop, &(tkw_object_spec){.on_end = scene_log_call, .arg = name});
    assert_int_not_equal(object.id, 0);
    return object;
}

void scene_check_near(double actual, double expected, const char *file, int line) {
    if (!(fabs(actual - expected) <= 1e-8)) {
        fail_msg("%s:%d: %.12g is not %.12g", file, line, actual, expected);
    }
}
