/* A fixed step under uneven frames.
 *
 * A ball bounces at 60 steps a second and is drawn between steps. The same few seconds are played
 * at several frame rates, with slow motion and a pause, and the ball must always end in the same
 * place. Frame times are made up here; a game would measure them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwheel/loop.h>

enum {
    SIMULATION,
    DRAWING,
    GROUPS
};

typedef struct {
    tkw_loop *loop;
    tkw_object ball;
    double height, last_height, speed;
    double drawn_height;
    uint32_t kicks;
    bool over;
} game;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "fixed_step: %s failed\n", what);
        exit(1);
    }
}

static void move_ball(void *arg, double step_seconds) {
    game *g = arg;
    g->last_height = g->height;
    g->speed -= 9.8 * step_seconds;
    g->height += g->speed * step_seconds;
    if (g->height < 0) {
        g->height = -g->height;
        g->speed *= -0.5;
    }
}

static void blend_ball(void *arg, double fraction) {
    game *g = arg;
    g->drawn_height = g->last_height + (g->height - g->last_height) * fraction;
}

static void kick(void *arg, const tkw_loop_call *call) {
    (void)call;
    game *g = arg;
    g->speed += 4;
    g->kicks++;
}

/* Nobody needs to undo these two: each lens expires, in milliseconds of real time. */
static void slow_down(void *arg, const tkw_loop_call *call) {
    (void)arg;
    const tkw_lens_spec for_a_second = {.ticks = 1000};
    require(tkw_loop_hold_scale(call->loop, 0.25, &for_a_second, NULL) == TKW_OK, "slow motion");
}

static void open_menu(void *arg, const tkw_loop_call *call) {
    (void)arg;
    require(tkw_loop_hold_pause(call->loop, &(tkw_lens_spec){.ticks = 500}, NULL) == TKW_OK,
            "a pause");
}

/* The ball's tickable and its kicks end with it, even if this frame has more steps. */
static void blow_whistle(void *arg, const tkw_loop_call *call) {
    game *g = arg;
    require(tkw_object_close(call->loop, g->ball) == TKW_OK, "a close");
    g->over = true;
}

static void draw(void *arg, const tkw_loop_call *call) {
    const game *g = arg;
    tkw_loop_info info;
    require(tkw_loop_get_info(call->loop, &info) == TKW_OK, "a question");
    const char *note = info.scale < 1 ? "slow" : "";
    printf("%4.2f s  step %3" PRIu64 "  %-6s |%*s\n", info.real_time, info.steps,
           info.paused ? "paused" : note, 1 + (int)(g->drawn_height * 12), "o");
}

static void start(game *g, bool shown) {
    g->loop = tkw_loop_create(&(tkw_loop_config){.step_rate = 60, .groups = GROUPS});
    require(g->loop != NULL, "making the loop");
    g->ball = tkw_object_open(g->loop, NULL);
    require(g->ball.id != 0, "an object");
    const tkw_tickable_spec ball = {
        .process_tick = move_ball, .interpolate = blend_ball, .arg = g, .object = g->ball};
    require(tkw_tickable_add(g->loop, &ball, NULL) == TKW_OK, "a tickable");

    /* What changes the simulation runs on steps, so that the frame rate cannot move it. */
    const tkw_loop_spec timers[] = {
        {.fn = kick,
         .arg = g,
         .clock = TKW_STEPS,
         .flags = TKW_IN_SECONDS,
         .period = 0.625,
         .object = g->ball},
        {.fn = blow_whistle, .arg = g, .clock = TKW_STEPS, .delay = 180},
        {.fn = slow_down, .clock = TKW_GAME_TIME, .delay = 1},
        {.fn = open_menu, .clock = TKW_REAL_TIME, .delay = 2.5},
        {.fn = draw,
         .arg = g,
         .clock = TKW_REAL_TIME,
         .period = 0.2,
         .group = DRAWING,
         .flags = TKW_ONCE_PER_FRAME | (shown ? 0 : TKW_START_PAUSED)}};
    for (size_t i = 0; i < sizeof timers / sizeof timers[0]; i++) {
        require(tkw_loop_set(g->loop, &timers[i], NULL) == TKW_OK, "a timer");
    }
}

static double play(double frame_rate, bool shown) {
    static const double unevenness[] = {1, 0.6, 1.7, 0.9, 0.8};
    game g = {.height = 2};
    start(&g, shown);
    uint32_t frames = 0;
    while (!g.over) {
        const double elapsed = unevenness[frames++ % 5] / frame_rate;
        require(tkw_loop_frame(g.loop, elapsed) == TKW_OK, "a frame");
    }
    require(tkw_loop_destroy(g.loop) == TKW_OK, "destroying the loop");
    printf("%3.0f frames a second: %4" PRIu32 " frames, %" PRIu32 " kicks, ends at %.9f m\n",
           frame_rate, frames, g.kicks, g.height);
    return g.height;
}

int main(void) {
    const double height = play(60, true);
    require(play(24, false) == height && play(144, false) == height, "ending in the same place");
    return 0;
}
