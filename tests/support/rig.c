#include "support/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/insides.h"

static int setup(void **state, rig_route route) {
    rig *r = harness_calloc(1, sizeof *r);
    r->route = route;
    *state = r;
    rig_configure(r, (tkw_config){0});
    return 0;
}

int rig_setup_owner(void **state) {
    return setup(state, FROM_OWNER);
}

int rig_setup_callback(void **state) {
    return setup(state, FROM_CALLBACK);
}

int rig_setup_thread(void **state) {
    return setup(state, FROM_THREAD);
}

int rig_setup_batch(void **state) {
    return setup(state, FROM_BATCH);
}

int rig_teardown(void **state) {
    rig_destroy(*state);
    free(*state);
    return 0;
}

void rig_destroy(rig *r) {
    if (r->wheel == NULL) {
        return;
    }
    assert_no_fault(insides_check(r->wheel));
    assert_ok(tkw_destroy(r->wheel));
    r->wheel = NULL;
}

void rig_configure(rig *r, tkw_config config) {
    rig_destroy(r);
    r->length = 0;
    config.user = r;
    r->wheel = tkw_create(&config);
    assert_non_null(r->wheel);
}

void rig_advance_to(rig *r, tkw_ticks tick) {
    assert_ok(tkw_advance(r->wheel, tick - tkw_now(r->wheel)));
    assert_int_equal(tkw_now(r->wheel), tick);
}

tkw_info rig_info(rig *r, tkw_timer timer) {
    tkw_info info = {0};
    assert_ok(tkw_query(r->wheel, timer, &info));
    return info;
}

tkw_stats rig_stats(rig *r) {
    tkw_stats stats = {0};
    assert_ok(tkw_get_stats(r->wheel, &stats));
    return stats;
}

tkw_ticks rig_next_wake(rig *r) {
    tkw_ticks tick = 0;
    assert_ok(tkw_next_wake(r->wheel, &tick));
    return tick;
}

void rig_note(rig *r, const char *word) {
    const size_t room = sizeof r->log - r->length;
    const size_t wanted =
        (size_t)snprintf(r->log + r->length, room, "%s%s", r->length > 0 ? " " : "", word);
    r->length += wanted < room ? wanted : room - 1;
}

const char *rig_take_log(rig *r) {
    r->log[r->length] = '\0';
    r->length = 0;
    return r->log;
}

tkw_ticks rig_log_call(void *name, const tkw_call *call) {
    static const char *const causes[] = {"", ":done", ":cancelled", ":closed", ":destroyed"};
    rig *r = call->user;
    char missed[24] = "";
    if (call->missed != 0) {
        (void)snprintf(missed, sizeof missed, "+%" PRIu64, call->missed);
    }
    char word[96];
    (void)snprintf(word, sizeof word, "%s%s%s@%" PRIu64 "%s", call->timer.id == 0 ? "~" : "",
                   (const char *)name, causes[call->ended], call->tick, missed);
    rig_note(r, word);
    if (call->wheel != r->wheel || !tkw_is_owner(r->wheel)) {
        rig_note(r, "!owner");
    }
    if (call->tick != tkw_now(r->wheel)) {
        rig_note(r, "!now");
    }
    if (tkw_alive(r->wheel, call->timer) != (call->ended == TKW_END_NONE)) {
        rig_note(r, "!alive");
    }
    return TKW_CONTINUE;
}

tkw_ticks rig_count_call(void *uint64_counter, const tkw_call *call) {
    (void)call;
    ++*(uint64_t *)uint64_counter;
    return TKW_CONTINUE;
}
