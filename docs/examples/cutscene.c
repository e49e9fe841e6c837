/* A cutscene as one action: a knight walks up to a gate at dusk, knocks, and is let in.
 *
 * It is played three times: straight through, with the pause menu open for a while, and skipped
 * by the player. A tick is a frame, and nothing waits for real time. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwheel/action.h>

typedef struct {
    float light;
    float knight[2];
    float gate; /* degrees open */
    bool has_black_bars;
    bool is_guard_talking;
    uint32_t line;
    tkw_ticks ended_on;
    tkw_end ended;
} scene;

static void say(void *line, const tkw_action_event *event) {
    if ((event->flags & TKW_ACTION_SKIPPING) == 0) {
        printf("  %4" PRIu64 "  %s\n", event->tick, (const char *)line);
    }
}

static tkw_action walk_to(tkw_actions *a, float *position, float x, float y, tkw_ticks ticks) {
    const tkw_property_spec walk = {
        .values = position, .components = 2, .to = {x, y}, .ticks = ticks};
    return tkw_action_property(a, &walk);
}

/* A routine keeps its loop counter in `arg`, because local variables do not survive a wait. */
static tkw_yield guard_answers(void *arg, tkw_routine *routine) {
    static char *const lines[] = {"Guard: Who goes there?", "Guard: Oh. It's you.",
                                  "Guard: Come in."};
    scene *s = arg;
    tkw_actions *a = routine->event.actions;
    if (routine->event.ended != TKW_END_NONE) {
        s->is_guard_talking = false; /* cut off in mid-sentence */
    }
    TKW_ROUTINE_BEGIN(routine);
    s->is_guard_talking = true;
    for (s->line = 0; s->line < 3; s->line++) {
        say(lines[s->line], &routine->event);
        TKW_WAIT(routine, 40);
    }
    s->is_guard_talking = false;
    TKW_AWAIT(routine, tkw_action_ease(a, &s->gate, 90, 45, TKW_EASE_OUT_BOUNCE));
    TKW_ROUTINE_END(routine);
}

/* clang-format off */
static tkw_action at_the_gate(tkw_actions *a, scene *s) {
    return TKW_SEQUENCE(a,
        TKW_PARALLEL(a,
            tkw_action_ease(a, &s->light, 1, 60, TKW_EASE_IN_SINE),
            walk_to(a, s->knight, 40, 0, 90)),
        tkw_action_repeat(a, 3, TKW_SEQUENCE(a,
            tkw_action_call(a, say, "Knock."),
            tkw_action_delay(a, 15))),
        tkw_action_routine(a, guard_answers, s),
        TKW_PARALLEL(a,
            walk_to(a, s->knight, 40, 10, 30),
            tkw_action_ease(a, &s->light, 0, 60, TKW_EASE_OUT_QUAD)));
}
/* clang-format on */

static void give_back_control(void *arg, const tkw_action_event *event) {
    scene *s = arg;
    s->has_black_bars = false;
    s->ended = event->ended;
    s->ended_on = event->tick;
    printf("  %4" PRIu64 "  (the end)\n", event->tick);
}

typedef struct {
    const char *title;
    tkw_ticks opens_menu, closes_menu, skips; /* 0: never */
} player;

static scene play(player viewer) {
    scene s = {.has_black_bars = true};
    puts(viewer.title);
    tkw_wheel *wheel = tkw_create(NULL);
    tkw_actions *a = tkw_actions_create(wheel, NULL);

    const tkw_action cutscene = at_the_gate(a, &s);
    const tkw_action_spec spec = {.on_finish = give_back_control, .arg = &s};
    const tkw_status status = tkw_action_start(a, cutscene, &spec);
    if (status != TKW_OK) {
        fprintf(stderr, "cutscene: cannot start: %s\n", tkw_status_text(status));
    }

    while (tkw_action_alive(a, cutscene)) {
        tkw_tick(wheel);
        const tkw_ticks frame = tkw_now(wheel);
        if (frame == viewer.opens_menu) {
            tkw_action_pause(a, cutscene);
        } else if (frame == viewer.closes_menu) {
            tkw_action_resume(a, cutscene);
        } else if (frame == viewer.skips) {
            tkw_action_finish(a, cutscene);
        }
    }
    tkw_actions_destroy(a);
    tkw_destroy(wheel);
    return s;
}

static bool is_played_out(scene s, tkw_ticks frames) {
    return s.ended == TKW_END_DONE && s.ended_on == frames && s.light == 0 && s.gate == 90 &&
           s.knight[0] == 40 && s.knight[1] == 10 && !s.has_black_bars;
}

int main(void) {
    const scene whole = play((player){.title = "Straight through:"});
    const scene paused =
        play((player){.title = "Paused from 100 to 600:", .opens_menu = 100, .closes_menu = 600});
    const scene skipped = play((player){.title = "Skipped at 150:", .skips = 150});
    if (!is_played_out(whole, 360) || !is_played_out(paused, 860) || !is_played_out(skipped, 150) ||
        skipped.is_guard_talking) {
        fputs("cutscene: a scene went wrong\n", stderr);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
