/* Other threads cancel and close while a parallel pass runs. Each victim's data is plain, so under
 * ThreadSanitizer an answer that comes too early is a data race as well. */
#include <sched.h>
#include <stdatomic.h>

#include "support/insides.h"
#include "support/splits.h"
#include "support/testing.h"

enum {
    VICTIMS = 96
};

typedef enum {
    BY_CANCEL,
    BY_CLOSE,
    BY_PARENT,
    MEANS
} means;

typedef struct {
    tkw_scope parent;
    tkw_scope scope;
    tkw_timer timers[2];
    uint32_t calls;
    uint32_t calls_at_answer;
    tkw_status answer;
    uint32_t notices;
    uint32_t wrong_causes;
    means ended_by;
} victim;

typedef struct {
    tkw_wheel *wheel;
    victim victims[VICTIMS];
    _Atomic(uint32_t) calls_begun;
    _Atomic(bool) done;
} hunt;

/* Relaxed: the counts only pace the threads, and must give them no order. */
static tkw_ticks on_victim(void *arg, const tkw_call *call) {
    victim *const self = arg;
    hunt *const all = call->user;
    if (call->ended != TKW_END_NONE) {
        self->notices++;
        self->wrong_causes +=
            call->ended != (self->ended_by == BY_CANCEL ? TKW_END_CANCELLED : TKW_END_SCOPE_CLOSED);
        return TKW_CONTINUE;
    }
    if (atomic_fetch_add_explicit(&all->calls_begun, 1, memory_order_relaxed) % 64 == 0) {
        (void)sched_yield();
    }
    self->calls++;
    return TKW_CONTINUE;
}

static tkw_status end_victim(tkw_wheel *wheel, const victim *self) {
    if (self->ended_by != BY_CANCEL) {
        return tkw_scope_close(wheel, self->ended_by == BY_CLOSE ? self->scope : self->parent);
    }
    const tkw_status first = tkw_cancel(wheel, self->timers[0]);
    const tkw_status second = tkw_cancel(wheel, self->timers[1]);
    return first != TKW_OK ? first : second;
}

static void *end_all(void *arg) {
    hunt *const all = arg;
    for (uint32_t i = 0; i < VICTIMS; i++) {
        while (atomic_load_explicit(&all->calls_begun, memory_order_relaxed) <= 4 * i) {
            (void)sched_yield();
        }
        victim *const self = &all->victims[i * 7 % VICTIMS];
        self->answer = end_victim(all->wheel, self);
        if (self->answer == TKW_OK) {
            self->calls_at_answer = self->calls;
        }
    }
    atomic_store_explicit(&all->done, true, memory_order_relaxed);
    return NULL;
}

static void set_up_victim(tkw_wheel *wheel, victim *self, means ended_by) {
    *self = (victim){.ended_by = ended_by};
    self->parent = ended_by == BY_PARENT ? tkw_scope_open(wheel, NULL) : (tkw_scope){0};
    self->scope = tkw_scope_open(wheel, &(tkw_scope_spec){.parent = self->parent});
    for (size_t i = 0; i < COUNT_OF(self->timers); i++) {
        const tkw_spec spec = {.fn = on_victim,
                               .arg = self,
                               .period = 1,
                               .flags = TKW_NOTIFY_END,
                               .scope = self->scope};
        assert_ok(tkw_set(wheel, &spec, &self->timers[i]));
    }
}

static void an_answer_of_ok_means_no_call_is_in_progress_or_follows(void **state) {
    (void)state;
    hunt all = {0};
    split racing = {.kind = SPLIT_RACING};
    all.wheel = tkw_create(&(tkw_config){.max_timers = 1024, .user = &all});
    assert_ok(tkw_set_parallel(all.wheel, 0, split_for, &racing));
    for (uint32_t round = 0; round < harness_size(30, 3000); round++) {
        for (uint32_t i = 0; i < VICTIMS; i++) {
            set_up_victim(all.wheel, &all.victims[i], (means)((i + round) % MEANS));
        }
        all.calls_begun = 0;
        all.done = false;
        const pthread_t hunter = harness_start(end_all, &all);
        while (!atomic_load_explicit(&all.done, memory_order_relaxed)) {
            assert_ok(tkw_tick(all.wheel));
        }
        harness_join(hunter);
        assert_ok(tkw_tick(all.wheel));
        assert_no_fault(insides_check(all.wheel));
        for (const victim *self = all.victims; self != all.victims + VICTIMS; self++) {
            assert_true(self->answer == TKW_OK ? self->calls == self->calls_at_answer
                                               : self->answer == TKW_RUNNING && self->calls != 0);
            assert_int_equal(self->notices, 2);
            assert_int_equal(self->wrong_causes, 0);
            (void)tkw_scope_close(all.wheel, self->scope);
        }
    }
    assert_ok(tkw_destroy(all.wheel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_of_ok_means_no_call_is_in_progress_or_follows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
