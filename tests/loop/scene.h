/* The loop tests' fixture: a loop whose `user` is a log of its callbacks.
 *
 * "A@5 B@6+3 A:cancelled@6" says that A was called in frame 5, B in frame 6 with 3 missed, and
 * that A then got its notice. */
#ifndef TICKWHEEL_TESTS_SCENE_H
#define TICKWHEEL_TESTS_SCENE_H

#include <tickwheel/loop.h>

#include "support/testing.h"

typedef struct {
    tkw_loop *loop;
    size_t length;
    char log[4096];
} scene;

/* The loop has three groups and a step of a second. */
int scene_setup(void **state);
int scene_teardown(void **state);
#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)

/* Replaces the loop, and clears the log. */
void scene_configure(scene *s, tkw_loop_config config);
#define NEW_SCENE(s, ...) scene_configure(s, (tkw_loop_config){__VA_ARGS__})

void scene_play(scene *s, int frames, double elapsed);
tkw_loop_info scene_info(const scene *s);
double scene_remaining(const scene *s, tkw_loop_timer timer);

void scene_note(scene *s, const char *word);
tkw_loop_fn scene_log_call;   /* `arg` is a name */
tkw_loop_fn scene_count_call; /* `arg` is a uint64_t */
tkw_fn scene_log_plain_call;  /* for a timer on a clock's wheel */

/* Returns the log, which is valid until the next entry, and starts a new one. */
const char *scene_take_log(scene *s);
#define assert_played(s, expected) assert_string_equal(scene_take_log(s), expected)
#define assert_plays(s, frames, elapsed, expected)                                                 \
    (scene_play(s, frames, elapsed), assert_played(s, expected))

/* The set must succeed. Any thread. */
tkw_loop_timer scene_set(tkw_loop *loop_or_batch, tkw_loop_spec spec);
#define TIMER(loop, ...) scene_set(loop, (tkw_loop_spec){__VA_ARGS__})
#define CUE(s, name, ...) TIMER((s)->loop, .fn = scene_log_call, .arg = (name), __VA_ARGS__)

/* Opens an object whose on_end is logged. */
tkw_object scene_open(scene *s, void *name);

void scene_check_near(double actual, double expected, const char *file, int line);
#define assert_near(actual, expected) scene_check_near(actual, expected, __FILE__, __LINE__)

/* For a test that holds on every clock: with frames of a second, all four run alike. */
#define FOR_EACH_CLOCK(clock)                                                                      \
    for (tkw_loop_clock(clock) = TKW_GAME_TIME; (clock) <= TKW_FRAMES; (clock)++)

/* Starts anew with the fixture's own loop. */
void scene_restart(scene *s);

#endif
