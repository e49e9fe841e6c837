#include "threads/layer_calls.h"

#include "support/harness.h"

typedef struct {
    const layer_set *layers;
    layer_tally *tally;
    tkw_loop *loop; /* these two are batches, or the real things */
    tkw_wheel *frames;
    uint32_t unexpected;
} layer_round;

static void expect(layer_round *e, bool holds) {
    e->unexpected += !holds;
}

static void expect_ok(layer_round *e, tkw_status status) {
    expect(e, status == TKW_OK);
}

static void add_to(layer_tally *tally, bool is_ending) {
    ++*(is_ending ? &tally->endings : &tally->calls);
}

static void on_timer(void *tally, const tkw_loop_call *call) {
    add_to(tally, call->ended != TKW_END_NONE);
}

static void on_lens(void *tally, const tkw_lens_event *event) {
    add_to(tally, event->change != TKW_LENS_ACQUIRED);
}

static void on_action(void *tally, const tkw_action_event *event) {
    add_to(tally, event->ended != TKW_END_NONE);
}

/* One call. */
static void use_timers(layer_round *e) {
    const tkw_loop_spec far = {.fn = on_timer, .arg = e->tally, .clock = TKW_FRAMES, .delay = 1e9};
    tkw_loop_timer timer = {0};
    expect_ok(e, tkw_loop_set(e->loop, &far, &timer));
    expect_ok(e, tkw_loop_pause(e->loop, timer));
    expect_ok(e, tkw_loop_reset(e->loop, timer, 1));
    expect_ok(e, tkw_loop_resume(e->loop, timer));
    expect_ok(e, tkw_loop_set(e->loop, &far, &timer));
    expect_ok(e, tkw_loop_skip_frame(e->loop, timer));
    expect(e, tkw_loop_alive(e->loop, timer));
    expect_ok(e, tkw_loop_cancel(e->loop, timer));
}

/* Two endings. */
static void use_an_object(layer_round *e) {
    const tkw_object object =
        tkw_object_open(e->loop, &(tkw_object_spec){.on_end = on_timer, .arg = e->tally});
    const tkw_loop_spec doomed = {
        .fn = on_timer, .arg = e->tally, .delay = 1e6, .flags = TKW_NOTIFY_END, .object = object};
    expect_ok(e, tkw_loop_set(e->loop, &doomed, NULL));
    expect_ok(e, tkw_object_pause(e->loop, object));
    expect_ok(e, tkw_object_resume(e->loop, object));
    expect(e, tkw_object_alive(e->loop, object));
    expect(e, tkw_scope_alive(e->frames, tkw_object_scope(e->loop, object, TKW_FRAMES)));
    expect_ok(e, tkw_object_close(e->loop, object));
}

/* One ending. */
static void use_lenses(layer_round *e) {
    tkw_lens_set *const set = e->layers->lenses;
    const tkw_lens_spec spec = {.ticks = TKW_MAX_DELAY, .on_finish = on_lens, .arg = e->tally};
    tkw_lens lens = {0};
    expect_ok(e, tkw_lens_acquire_in(set, e->frames, &spec, &lens));
    expect(e, tkw_lens_alive(set, lens));
    expect(e, e->loop != e->layers->loop || (tkw_lens_any(set) && tkw_lens_count(set) > 0));
    expect_ok(e, tkw_lens_finish_in(set, e->frames, lens));
}

static void use_game_time(layer_round *e) {
    tkw_lens lens = {0};
    expect_ok(e, tkw_loop_hold_pause(e->loop, NULL, &lens));
    expect_ok(e, tkw_lens_finish(tkw_loop_pause_lenses(e->loop), lens));
    expect_ok(e, tkw_loop_hold_scale(e->loop, 0.5, NULL, &lens));
    expect_ok(e, tkw_lens_finish(tkw_loop_scale_lenses(e->loop), lens));
    expect_ok(e, tkw_loop_set_paused(e->loop, false));
    expect_ok(e, tkw_loop_set_scale(e->loop, 1));
}

static tkw_yield end_at_once(void *arg, tkw_routine *routine) {
    (void)arg;
    (void)routine;
    return tkw_yield_done();
}

static void get_zero(void *arg, float *value) {
    (void)arg;
    *value = 0;
}

static void set_nothing(void *arg, const float *value) {
    (void)arg;
    (void)value;
}

/* One call and two endings. */
static void use_actions(layer_round *e) {
    tkw_actions *const a = e->layers->actions;
    const tkw_action_spec spec = {.on_finish = on_action, .arg = e->tally};
    const tkw_action brief = TKW_SEQUENCE(a, tkw_action_routine(a, end_at_once, NULL));
    const tkw_action once = tkw_action_repeat(a, 1, tkw_action_call(a, on_action, e->tally));
    expect_ok(e, tkw_action_append(a, brief, once));
    expect_ok(e, tkw_action_start_in(a, e->frames, brief, &spec));

    const tkw_property_spec fade = {.get = get_zero, .set = set_nothing, .to = {1}, .ticks = 9};
    const tkw_action endless = tkw_action_forever(
        a, TKW_PARALLEL(a, tkw_action_delay(a, 9), tkw_action_property(a, &fade)));
    expect_ok(e, tkw_action_start_in(a, e->frames, endless, &spec));
    expect_ok(e, tkw_action_pause_in(a, e->frames, endless));
    expect_ok(e, tkw_action_resume_in(a, e->frames, endless));
    expect(e, tkw_action_alive(a, endless));
    expect_ok(e, tkw_action_cancel_in(a, e->frames, endless));
}

uint32_t layer_calls_make(const layer_set *layers, layer_tally *tally, bool in_batch) {
    layer_round e = {.layers = layers, .tally = tally};
    e.loop = in_batch ? tkw_loop_batch_begin(layers->loop, 0) : layers->loop;
    e.frames = tkw_loop_wheel(e.loop, TKW_FRAMES);
    use_timers(&e);
    use_an_object(&e);
    use_lenses(&e);
    use_game_time(&e);
    use_actions(&e);
    expect(&e, !in_batch || tkw_loop_batch_submit(e.loop) == TKW_OK);
    return e.unexpected;
}

layer_set layer_set_create(void) {
    layer_set layers = {.loop = tkw_loop_create(NULL)};
    layers.lenses = tkw_lens_set_create(tkw_loop_wheel(layers.loop, TKW_FRAMES), NULL);
    layers.actions = tkw_actions_create(tkw_loop_wheel(layers.loop, TKW_FRAMES), NULL);
    harness_require(layers.lenses != NULL && layers.actions != NULL, "a loop, lenses and actions");
    return layers;
}

void layer_set_destroy(const layer_set *layers) {
    harness_require(tkw_actions_destroy(layers->actions) == TKW_OK &&
                        tkw_lens_set_destroy(layers->lenses) == TKW_OK &&
                        tkw_loop_destroy(layers->loop) == TKW_OK,
                    "destroying a loop, lenses and actions");
}
