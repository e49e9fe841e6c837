/* Saving a cutscene half-way: in the middle of a routine, with two eases under way.
 *
 * The scene is played straight through. Then it is played to frame 100, saved to a file, and loaded
 * into a new wheel, which must show the same frames. A file that is cut short is refused. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwheel/action.h>

enum {
    SAVED_ON = 100,
    FRAMES = 200,
    MOST_BYTES = 4096
};

/* What the game saves by itself: the values that actions move, and its handles. */
typedef struct {
    float light;
    float gate;
    uint32_t lines_said;
    tkw_action cutscene;
} scene;

typedef struct {
    scene scene;
    tkw_wheel *wheel;
    tkw_actions *actions;
} game;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "saved_cutscene: failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* ---- The cutscene ---- */

static void say(scene *s, const tkw_routine *routine, const char *line) {
    printf("  %4d  %s\n", (int)routine->event.tick, line);
    s->lines_said++;
}

/* Each wait has a label, so that a save outlives edits to this file. */
static tkw_yield guard_answers(void *arg, tkw_routine *routine) {
    scene *s = arg;
    tkw_actions *a = routine->event.actions;
    TKW_ROUTINE_BEGIN(routine);
    say(s, routine, "Who goes there?");
    TKW_WAIT_AT(routine, 1, 40);
    say(s, routine, "Oh. It's you.");
    TKW_AWAIT_AT(routine, 2, tkw_action_ease(a, &s->gate, 90, 60, TKW_EASE_OUT_BOUNCE));
    say(s, routine, "Come in.");
    TKW_ROUTINE_END(routine);
}

static void begin_cutscene(game *g) {
    tkw_actions *a = g->actions;
    scene *s = &g->scene;
    s->cutscene = TKW_PARALLEL(
        a, tkw_action_ease(a, &s->light, 1, 180, TKW_EASE_IN_SINE),
        TKW_SEQUENCE(a, tkw_action_delay(a, 30), tkw_action_routine(a, guard_answers, s)));
    require(tkw_action_start(a, s->cutscene, NULL) == TKW_OK, "a start");
}

/* ---- Names. A save has an id where the wheel has an address. `user` is the scene. ---- */

static bool scene_to_id(void *user, void *arg, uint64_t *id) {
    *id = 0;
    return arg == user;
}

static bool scene_from_id(void *user, uint64_t id, void **arg) {
    *arg = user;
    return id == 0;
}

static bool value_to_id(void *user, void *value, uint64_t *id) {
    const scene *s = user;
    *id = value == &s->light ? 0 : 1;
    return value == &s->light || value == &s->gate;
}

static bool value_from_id(void *user, uint64_t id, void **value) {
    scene *s = user;
    *value = id == 0 ? &s->light : &s->gate;
    return id <= 1;
}

static tkw_names *make_names(void) {
    const tkw_name_spec routine = {
        .name = "guard_answers", .to_id = scene_to_id, .from_id = scene_from_id};
    const tkw_name_spec value = {
        .name = "scene_value", .to_id = value_to_id, .from_id = value_from_id};
    tkw_names *names = tkw_names_create();
    require(tkw_names_add_routine(names, &routine, guard_answers) == TKW_OK, routine.name);
    require(tkw_names_add_floats(names, &value, 1) == TKW_OK, value.name);
    return names;
}

/* ---- The file: the scene, and then the wheel ----
 * The wheel's part loads on every platform. A struct that is written as it is does not. */

static bool write_to_file(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

static void save(const game *g, const tkw_names *names, FILE *file) {
    require(write_to_file(file, &g->scene, sizeof g->scene), "a write");
    tkw_problem problem;
    require(tkw_save(g->wheel, names, write_to_file, file, &problem) == TKW_OK, problem.text);
    require(fflush(file) == 0, "a write");
}

/* The scene is replaced only if the wheel's load worked, so a bad file changes nothing. */
static tkw_status load(game *g, const tkw_names *names, FILE *file, size_t most_bytes) {
    scene saved;
    unsigned char bytes[MOST_BYTES];
    require(fseek(file, 0, SEEK_SET) == 0 && fread(&saved, sizeof saved, 1, file) == 1, "a read");
    const size_t size = fread(bytes, 1, most_bytes, file);

    tkw_problem problem;
    const tkw_status status = tkw_load(g->wheel, names, bytes, size, &problem);
    if (status == TKW_OK) {
        g->scene = saved;
    } else {
        printf("  Not loaded: %s\n", problem.text);
    }
    return status;
}

/* ---- Playing ---- */

static void launch(game *g) {
    *g = (game){.wheel = tkw_create(&(tkw_config){.max_timers = 64, .user = &g->scene})};
    g->actions = tkw_actions_create(g->wheel, &(tkw_actions_config){.max_actions = 4});
    require(g->actions != NULL, "a wheel and a store");
}

static void quit(const game *g) {
    tkw_actions_destroy(g->actions);
    tkw_destroy(g->wheel);
}

int main(void) {
    tkw_names *names = make_names();
    game straight, before, after;

    puts("Straight through:");
    scene film[FRAMES + 1];
    launch(&straight);
    begin_cutscene(&straight);
    for (size_t frame = 1; frame <= FRAMES; frame++) {
        tkw_tick(straight.wheel);
        film[frame] = straight.scene;
    }
    quit(&straight);

    puts("Until the save:");
    FILE *file = tmpfile();
    require(file != NULL, "a file");
    launch(&before);
    begin_cutscene(&before);
    tkw_advance(before.wheel, SAVED_ON);
    save(&before, names, file);
    quit(&before);

    puts("From half of the file:");
    launch(&after);
    const size_t half = ((size_t)ftell(file) - sizeof(scene)) / 2;
    require(load(&after, names, file, half) == TKW_BAD_DATA, "half a file is refused");

    puts("From the file:");
    require(load(&after, names, file, MOST_BYTES) == TKW_OK, "a load");
    const scene *s = &after.scene;
    require(tkw_action_alive(after.actions, s->cutscene), "the saved handle works");
    for (size_t frame = SAVED_ON + 1; frame <= FRAMES; frame++) {
        tkw_tick(after.wheel);
        require(s->light == film[frame].light && s->gate == film[frame].gate &&
                    s->lines_said == film[frame].lines_said,
                "each frame is the unbroken run's");
    }
    require(s->gate == 90 && s->lines_said == 3 && !tkw_action_alive(after.actions, s->cutscene),
            "the cutscene ends");
    quit(&after);

    fclose(file);
    tkw_names_destroy(names);
    return EXIT_SUCCESS;
}
