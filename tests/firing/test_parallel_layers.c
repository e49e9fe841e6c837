/* Parallel groups with actions, lenses, a frame loop, and the caller's memory. */
#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>
#include <tickwheel/realtime.h>

#include "firing/parallel_rig.h"

/* ---- Actions and lenses ---- */

typedef struct {
    rig *r;
    const char *word;
    tkw_actions *actions;
    tkw_lens_set *lenses;
    tkw_status status;
} speaker;

static void speak(const speaker *self) {
    rig_note(self->r, tkw_is_owner(self->r->wheel) ? self->word : "!owner");
}

static void on_step(void *self, const tkw_action_event *event) {
    (void)event;
    speak(self);
}

static void on_lens(void *self, const tkw_lens_event *event) {
    (void)event;
    speak(self);
}

static tkw_action speak_after(speaker *self, tkw_ticks delay) {
    return TKW_SEQUENCE(self->actions, tkw_action_delay(self->actions, delay),
                        tkw_action_call(self->actions, on_step, self));
}

static void actions_and_lenses_run_on_the_owner_in_their_turn(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    speaker step = {.r = r, .word = "step", .actions = tkw_actions_create(r->wheel, NULL)};
    speaker lens = {.r = r, .word = "lens", .lenses = tkw_lens_set_create(r->wheel, NULL)};
    job a = {.name = "A"};
    job b = {.name = "B"};
    SET_JOB(r, &a, .delay = 2, .scope = scope);
    assert_ok(
        tkw_action_start(step.actions, speak_after(&step, 2), &(tkw_action_spec){.scope = scope}));
    assert_ok(tkw_lens_acquire(
        lens.lenses, &(tkw_lens_spec){.ticks = 2, .on_finish = on_lens, .arg = &lens}, NULL));
    SET_JOB(r, &b, .delay = 2, .scope = scope);
    assert_ok(tkw_action_start(step.actions, speak_after(&step, 3), NULL));
    assert_log_at(r, 3, "A:done@2 step lens B:done@2 step");
    assert_int_equal(split_of(r)->passes, 1);
    assert_int_equal(split_of(r)->last_count, 1);
    assert_ok(tkw_lens_set_destroy(lens.lenses));
    assert_ok(tkw_actions_destroy(step.actions));
}

static void a_call_that_closes_its_scope_ends_the_action_due_after_it(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    speaker step = {.r = r, .word = "step", .actions = tkw_actions_create(r->wheel, NULL)};
    job a = {.name = "A", .steps = {STEP(CLOSE_SCOPE, .scope = scope)}};
    SET_JOB(r, &a, .delay = 2, .scope = scope);
    assert_ok(
        tkw_action_start(step.actions, speak_after(&step, 2), &(tkw_action_spec){.scope = scope}));
    assert_log_at(r, 3, "A:closed@2");
    assert_ok(tkw_actions_destroy(step.actions));
}

static tkw_ticks start_action_and_lens(void *arg, const tkw_call *call) {
    speaker *const self = arg;
    self->status = tkw_action_start_in(self->actions, call->wheel, speak_after(self, 1), NULL);
    if (self->status == TKW_OK) {
        const tkw_lens_spec spec = {.ticks = 2, .on_finish = on_lens, .arg = self};
        self->status = tkw_lens_acquire_in(self->lenses, call->wheel, &spec, NULL);
    }
    return TKW_STOP;
}

static void calls_start_actions_and_acquire_lenses_in_set_order(void **state) {
    rig *r = *state;
    tkw_actions *const actions = tkw_actions_create(r->wheel, NULL);
    tkw_lens_set *const lenses = tkw_lens_set_create(r->wheel, NULL);
    speaker speakers[] = {{r, "a", actions, lenses, TKW_BUSY},
                          {r, "b", actions, lenses, TKW_BUSY},
                          {r, "c", actions, lenses, TKW_BUSY}};
    for (size_t i = 0; i < COUNT_OF(speakers); i++) {
        (void)tkw_after(r->wheel, 1, start_action_and_lens, &speakers[i]);
    }
    assert_log_at(r, 2, "a b c");
    assert_int_equal(tkw_lens_count(lenses), 3);
    assert_log_at(r, 3, "a b c");
    assert_ok(speakers[0].status | speakers[1].status | speakers[2].status);
    assert_ok(tkw_lens_set_destroy(lenses));
    assert_ok(tkw_actions_destroy(actions));
}

/* ---- A frame loop ---- */

typedef struct {
    tkw_loop *loop;
    tkw_object object;
    uint32_t calls;
    uint32_t on_ends;
    bool owned_anything;
    tkw_status close;
    tkw_status set_parallel;
} resident;

static tkw_ticks close_own_object(void *arg, const tkw_call *call) {
    (void)call;
    resident *const self = arg;
    tkw_loop_info info;
    self->owned_anything = tkw_loop_get_info(self->loop, &info) != TKW_NOT_OWNER ||
                           tkw_loop_own(self->loop) != TKW_BUSY;
    for (tkw_loop_clock clock = TKW_STEPS; tkw_loop_wheel(self->loop, clock) != NULL; clock++) {
        self->owned_anything |= tkw_is_owner(tkw_loop_wheel(self->loop, clock));
    }
    self->calls++;
    self->close = tkw_object_close(self->loop, self->object);
    return TKW_CONTINUE;
}

static void on_object_end(void *arg, const tkw_loop_call *call) {
    resident *const self = arg;
    self->on_ends++;
    self->set_parallel = tkw_set_parallel(tkw_loop_wheel(call->loop, TKW_REAL_TIME), 0, NULL, NULL);
}

static void check_clock(tkw_loop_clock clock, split_kind kind) {
    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 64});
    tkw_wheel *const wheel = tkw_loop_wheel(loop, clock);
    split way = {.kind = kind};
    assert_ok(tkw_set_parallel(wheel, 0, split_for, &way));
    resident residents[8];
    for (resident *self = residents; self != residents + COUNT_OF(residents); self++) {
        *self = (resident){.loop = loop};
        self->object =
            tkw_object_open(loop, &(tkw_object_spec){.on_end = on_object_end, .arg = self});
        const tkw_spec spec = {.fn = close_own_object,
                               .arg = self,
                               .period = 1,
                               .scope = tkw_object_scope(loop, self->object, clock)};
        assert_ok(tkw_set(wheel, &spec, NULL));
        assert_ok(tkw_set(wheel, &spec, NULL));
    }
    assert_ok(tkw_loop_frame(loop, 0.1));
    assert_ok(tkw_loop_frame(loop, 0.1));
    assert_int_equal(way.last_count, COUNT_OF(residents));
    for (const resident *self = residents; self != residents + COUNT_OF(residents); self++) {
        assert_true(self->calls == 1 && self->on_ends == 1 && !self->owned_anything);
        assert_int_equal(self->close, TKW_RUNNING);
        assert_int_equal(self->set_parallel, TKW_BUSY);
    }
    assert_ok(tkw_loop_destroy(loop));
}

static void each_of_a_loops_wheels_fires_in_parallel_with_no_owner_of_the_loop(void **state) {
    (void)state;
    const tkw_loop_clock clocks[] = {TKW_STEPS, TKW_FRAMES, TKW_GAME_TIME, TKW_REAL_TIME};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        check_clock(clocks[i], SPLIT_WHOLE);
        check_clock(clocks[i], SPLIT_RACING);
    }
}

/* ---- Memory ---- */

typedef struct {
    unsigned char *block;
    size_t used;
    size_t limit;
    size_t blocks_out;
} bump_allocator;

static void *bump(void *arg, size_t size, size_t alignment) {
    bump_allocator *const self = arg;
    const size_t start = self->used + (0 - (uintptr_t)(self->block + self->used)) % alignment;
    if (start + size > self->limit) {
        return NULL;
    }
    self->used = start + size;
    self->blocks_out++;
    return self->block + start;
}

static void count_back(void *arg, void *bytes, size_t size) {
    (void)bytes;
    (void)size;
    ((bump_allocator *)arg)->blocks_out--;
}

static void check_allocates_once(tkw_wheel *wheel, bump_allocator *allocator) {
    split way = {.kind = SPLIT_WHOLE};
    const size_t limit = allocator->limit;
    allocator->limit = 0;
    assert_int_equal(tkw_set_parallel(wheel, 0, split_for, &way), TKW_FULL);
    assert_ok(tkw_set_parallel(wheel, 0, NULL, NULL));
    allocator->limit = limit;
    for (int i = 0; i < 2; i++) {
        assert_ok(tkw_set_parallel(wheel, 0, split_for, &way));
        assert_ok(tkw_set_parallel(wheel, 0, NULL, NULL));
        assert_int_equal(allocator->blocks_out, 2);
    }
}

static void the_memory_comes_from_the_objects_allocator_and_goes_back(void **state) {
    (void)state;
    const size_t limit = (size_t)4 << 20;
    bump_allocator allocator = {.block = test_malloc(limit), .limit = limit};
    const tkw_memory memory = {.allocate = bump, .deallocate = count_back, .arg = &allocator};
    const tkw_config config = {.max_timers = 64, .memory = &memory};

    tkw_wheel *wheel = tkw_create(&config);
    check_allocates_once(wheel, &allocator);
    assert_ok(tkw_destroy(wheel));
    assert_int_equal(allocator.blocks_out, 0);

    tkw_realtime *const realtime = tkw_realtime_create(&(tkw_realtime_config){.wheel = config});
    check_allocates_once(tkw_realtime_wheel(realtime), &allocator);
    assert_ok(tkw_realtime_destroy(realtime));
    assert_int_equal(allocator.blocks_out, 0);

    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 64,
                                                              .max_commands = 64,
                                                              .max_tickables = 1,
                                                              .max_dependencies = 1,
                                                              .max_lenses = 1,
                                                              .memory = &memory});
    check_allocates_once(tkw_loop_wheel(loop, TKW_FRAMES), &allocator);
    assert_ok(tkw_loop_destroy(loop));
    assert_int_equal(allocator.blocks_out, 0);

    tkw_memory bytes = {.size = tkw_size(&config)};
    bytes.bytes = bump(&allocator, bytes.size, TKW_MEMORY_ALIGNMENT);
    wheel = tkw_create(&(tkw_config){.max_timers = 64, .memory = &bytes});
    assert_int_equal(tkw_set_parallel(wheel, 0, split_for, NULL), TKW_FULL);
    assert_ok(tkw_destroy(wheel));
    test_free(allocator.block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_SPLIT(actions_and_lenses_run_on_the_owner_in_their_turn),
        ON_EVERY_SPLIT(a_call_that_closes_its_scope_ends_the_action_due_after_it),
        ON_EVERY_SPLIT(calls_start_actions_and_acquire_lenses_in_set_order),
        cmocka_unit_test(each_of_a_loops_wheels_fires_in_parallel_with_no_owner_of_the_loop),
        cmocka_unit_test(the_memory_comes_from_the_objects_allocator_and_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
