/* Rollback netcode: two peers play one duel, and each hears the other's button a few ticks late.
 * A peer predicts "not pressed". When that proves wrong, it restores a snapshot and replays.
 *
 * The peers compare hashes as they go. In a second duel one of them has a bug, and the hashes lead
 * to its tick. Both then save that tick beside this program, for tickwheel-inspect to compare. */
#include <stdio.h>
#include <stdlib.h>
#include <tickwheel/state.h>

enum {
    PLAYERS = 2,
    LAST_TICK = 120,
    LAG = 4,
    COMPARE_EVERY = 30,
    HISTORY = 64,
    ROUND_TWO = 37
};

/* The game's own state. Handles survive a restore, so it is rolled back by copying. */
typedef struct {
    int32_t health[PLAYERS];
    tkw_timer cooldown[PLAYERS];
    tkw_timer healing;
} duel;

/* All state after one tick. */
typedef struct {
    duel game;
    tkw_snapshot *timers;
    uint64_t hash;
} frame;

typedef struct {
    tkw_wheel *wheel;
    const tkw_names *names;
    duel game;
    bool has_bug;
    bool pressed[LAST_TICK + LAG + 1][PLAYERS]; /* known, or predicted */
    frame history[HISTORY];
    uint32_t rollbacks;
} peer;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "rollback: failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* ---- The game. A timer's argument is a player's number. ---- */

static tkw_ticks poison(void *player, const tkw_call *call) {
    ((peer *)call->user)->game.health[(uintptr_t)player] -= 3;
    return TKW_CONTINUE;
}

static tkw_ticks heal(void *player, const tkw_call *call) {
    ((peer *)call->user)->game.health[(uintptr_t)player] += 1;
    return TKW_CONTINUE;
}

static tkw_ticks cool_down(void *player, const tkw_call *call) {
    (void)player;
    (void)call;
    return TKW_STOP;
}

static bool presses(uintptr_t player, tkw_ticks tick) {
    return tick % (7 + 4 * player) == 3;
}

static void play_tick(peer *p) {
    const tkw_ticks tick = tkw_now(p->wheel) + 1;
    for (uintptr_t player = 0; player < PLAYERS; player++) {
        if (p->pressed[tick][player] && !tkw_alive(p->wheel, p->game.cooldown[player])) {
            const tkw_spec dart = {
                .fn = poison, .arg = (void *)(1 - player), .period = 5, .count = 3};
            require(tkw_set(p->wheel, &dart, NULL) == TKW_OK, "a set");
            p->game.cooldown[player] = tkw_after(p->wheel, 12, cool_down, (void *)player);
        }
    }
    if (tick == ROUND_TWO) {
        tkw_set_period(p->wheel, p->game.healing, p->has_bug ? 9 : 8);
    }
    tkw_tick(p->wheel);
}

/* ---- Rolling back ---- */

static void remember(peer *p) {
    frame *now = &p->history[tkw_now(p->wheel) % HISTORY];
    now->game = p->game;
    require(tkw_snapshot_take(now->timers) == TKW_OK, "a take");
    tkw_problem problem;
    require(tkw_hash(p->wheel, p->names, &now->hash, &problem) == TKW_OK, problem.text);
    for (size_t player = 0; player < PLAYERS; player++) { /* the wheel's hash is only the wheel's */
        now->hash = now->hash * 31 + (uint32_t)p->game.health[player];
    }
}

static void go_back_to(peer *p, tkw_ticks tick) {
    const frame *then = &p->history[tick % HISTORY];
    p->game = then->game;
    require(tkw_snapshot_restore(then->timers) == TKW_OK, "a restore");
}

static void play_until(peer *p, tkw_ticks tick) {
    while (tkw_now(p->wheel) < tick) {
        play_tick(p);
        remember(p);
    }
}

static void receive(peer *p, uintptr_t player, tkw_ticks tick, bool pressed) {
    const bool is_mispredicted = tick <= tkw_now(p->wheel) && p->pressed[tick][player] != pressed;
    p->pressed[tick][player] = pressed;
    if (is_mispredicted) {
        go_back_to(p, tick - 1);
        p->rollbacks++;
    }
}

static void start(peer *p, const tkw_names *names, bool has_bug) {
    *p = (peer){.names = names, .game.health = {100, 100}, .has_bug = has_bug};
    p->wheel = tkw_create(&(tkw_config){.max_timers = 64, .user = p});
    require(p->wheel != NULL, "a wheel");
    for (size_t i = 0; i < HISTORY; i++) {
        p->history[i].timers = tkw_snapshot_create(p->wheel);
    }
    p->game.healing = tkw_every(p->wheel, 10, heal, (void *)1);
    remember(p);
}

static void stop(peer *p) {
    for (size_t i = 0; i < HISTORY; i++) {
        tkw_snapshot_destroy(p->history[i].timers);
    }
    tkw_destroy(p->wheel);
}

/* ---- Finding a desync ---- */

static bool agree(const peer *a, const peer *b, tkw_ticks tick) {
    return a->history[tick % HISTORY].hash == b->history[tick % HISTORY].hash;
}

/* Gives the tick on which the peers saw that they differ, or 0. */
static tkw_ticks play_duel(peer *peers) {
    for (tkw_ticks tick = 1; tick <= LAST_TICK + LAG; tick++) {
        const tkw_ticks confirmed = tick > LAG ? tick - LAG : 0; /* no prediction is left in it */
        for (uintptr_t me = 0; me < PLAYERS; me++) {
            receive(&peers[me], me, tick, presses(me, tick));
            if (confirmed > 0) {
                receive(&peers[me], 1 - me, confirmed, presses(1 - me, confirmed));
            }
            play_until(&peers[me], tick);
        }
        if (confirmed % COMPARE_EVERY == 0 && !agree(&peers[0], &peers[1], confirmed)) {
            return confirmed;
        }
    }
    return 0;
}

static bool write_to_file(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

static void save_tick(peer *p, tkw_ticks tick, const char *path) {
    go_back_to(p, tick);
    FILE *file = fopen(path, "wb");
    require(file != NULL, path);
    tkw_problem problem;
    require(tkw_save(p->wheel, p->names, write_to_file, file, &problem) == TKW_OK, problem.text);
    require(fclose(file) == 0, path);
}

static void play_in_step(const tkw_names *names) {
    peer peers[PLAYERS], offline;
    start(&peers[0], names, false);
    start(&peers[1], names, false);
    require(play_duel(peers) == 0, "the peers stay in step");
    printf("In step for %d ticks, after %u and %u rollbacks.\n", LAST_TICK,
           (unsigned)peers[0].rollbacks, (unsigned)peers[1].rollbacks);

    start(&offline, names, false);
    for (tkw_ticks tick = 1; tick <= LAST_TICK; tick++) {
        receive(&offline, 0, tick, presses(0, tick));
        receive(&offline, 1, tick, presses(1, tick));
    }
    play_until(&offline, LAST_TICK);
    require(peers[0].rollbacks > 0 && peers[1].rollbacks > 0, "both peers roll back");
    require(agree(&peers[0], &offline, LAST_TICK), "they end as a duel with no lag does");
    stop(&offline);
    stop(&peers[0]);
    stop(&peers[1]);
}

static void find_the_bug(const tkw_names *names, const char *program) {
    peer peers[PLAYERS];
    start(&peers[0], names, false);
    start(&peers[1], names, true);
    const tkw_ticks noticed = play_duel(peers);
    require(noticed > 0, "the bug is noticed");
    tkw_ticks first = noticed - COMPARE_EVERY;
    while (agree(&peers[0], &peers[1], first)) {
        first++;
    }
    printf("With a bug: noticed on tick %d, began on tick %d. To see what differs:\n", (int)noticed,
           (int)first);
    require(first == ROUND_TWO, "the bug's tick is found");

    printf("  tickwheel-inspect");
    for (int i = 0; i < PLAYERS; i++) {
        char path[FILENAME_MAX];
        require(snprintf(path, sizeof path, "%s-%d.save", program, i) < FILENAME_MAX, "a path");
        save_tick(&peers[i], first, path);
        printf(" %s", path);
        stop(&peers[i]);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    const tkw_name_spec callbacks[] = {
        {.name = "poison", .fn = poison, .arg_is_number = true},
        {.name = "heal", .fn = heal, .arg_is_number = true},
        {.name = "cool_down", .fn = cool_down, .arg_is_number = true}};
    tkw_names *names = tkw_names_create();
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++) {
        require(tkw_names_add(names, &callbacks[i]) == TKW_OK, callbacks[i].name);
    }
    play_in_step(names);
    find_the_bug(names, argc > 0 ? argv[0] : "rollback");
    tkw_names_destroy(names);
    return EXIT_SUCCESS;
}
