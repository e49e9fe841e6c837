/* Moving an entity between two processes, over a pipe: export, pause, import, drop.
 *
 * The forest sends two monsters to the town. The wolf arrives with its timers. The dragon has a
 * callback that the town has no name for, so it is refused, and goes on in the forest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tickwheel/state.h>
#include <unistd.h>

enum {
    WOLF,
    DRAGON,
    MONSTERS
};

typedef struct {
    tkw_scope scope;
    tkw_timer attack;
    uint32_t attacks;
    uint32_t deaths;
    tkw_ticks last_attack;
} monster;

typedef struct {
    const char *name;
    tkw_wheel *wheel;
    tkw_names *names;
    monster monsters[MONSTERS];
    FILE *in, *out;
} zone;

/* Both ends are one program here. Between machines, write each field in a fixed byte order. */
typedef struct {
    uint64_t id;
    monster monster; /* with the sender's handles */
    size_t size;
    unsigned char exported[1024];
} parcel;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "moving_entity: failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* ---- The game. A callback's argument is a monster's id, which is the same in every zone. ---- */

static const char *name_of(uint64_t id) {
    return id == WOLF ? "wolf" : "dragon";
}

static tkw_ticks attack(void *id, const tkw_call *call) {
    zone *z = call->user;
    monster *m = &z->monsters[(uintptr_t)id];
    m->attacks++;
    m->last_attack = call->tick;
    printf("%s, tick %d: the %s attacks\n", z->name, (int)call->tick, name_of((uintptr_t)id));
    return TKW_CONTINUE;
}

static tkw_ticks fly(void *id, const tkw_call *call) {
    const zone *z = call->user;
    printf("%s, tick %d: the %s flies\n", z->name, (int)call->tick, name_of((uintptr_t)id));
    return TKW_STOP;
}

static tkw_ticks die(void *id, const tkw_call *call) {
    ((zone *)call->user)->monsters[(uintptr_t)id].deaths++;
    return TKW_STOP;
}

static void add_name(const zone *z, const char *name, tkw_fn *fn) {
    const tkw_name_spec spec = {.name = name, .fn = fn, .arg_is_number = true};
    require(tkw_names_add(z->names, &spec) == TKW_OK, name);
}

static void open_zone(zone *z, tkw_ticks now, int in, int out) {
    z->wheel = tkw_create(&(tkw_config){.max_timers = 64, .start = now, .user = z});
    z->names = tkw_names_create();
    z->in = fdopen(in, "rb");
    z->out = fdopen(out, "wb");
    require(z->wheel != NULL && z->in != NULL && z->out != NULL, z->name);
    add_name(z, "attack", attack);
    add_name(z, "die", die);
}

static void close_zone(const zone *z) {
    tkw_destroy(z->wheel);
    tkw_names_destroy(z->names);
    fclose(z->in);
    fclose(z->out);
}

static void spawn(zone *z, uintptr_t id) {
    monster *m = &z->monsters[id];
    m->scope = tkw_scope_open(z->wheel, &(tkw_scope_spec){.on_end = die, .arg = (void *)id});
    const tkw_spec spec = {
        .fn = attack, .arg = (void *)id, .period = 10, .count = 3, .scope = m->scope};
    require(tkw_set(z->wheel, &spec, &m->attack) == TKW_OK, "a set");
}

/* ---- Moving ---- */

static void post(const zone *z, const void *message, size_t size) {
    require(fwrite(message, size, 1, z->out) == 1 && fflush(z->out) == 0, "a write");
}

static bool pack(void *arg, const void *bytes, size_t size) {
    parcel *p = arg;
    if (size > sizeof p->exported - p->size) {
        return false;
    }
    memcpy(p->exported + p->size, bytes, size);
    p->size += size;
    return true;
}

static bool send_monster(zone *z, uintptr_t id) {
    const tkw_scope scope = z->monsters[id].scope;
    parcel p = {.id = id, .monster = z->monsters[id]};
    tkw_problem problem;
    require(tkw_scope_export(z->wheel, scope, z->names, pack, &p, &problem) == TKW_OK,
            problem.text);
    tkw_scope_pause(z->wheel, scope); /* after the export, or it would arrive paused */
    post(z, &p, sizeof p);

    tkw_advance(z->wheel, 5); /* the zone goes on while the answer is on its way */

    tkw_problem refusal;
    require(fread(&refusal, sizeof refusal, 1, z->in) == 1, "an answer");
    if (refusal.text[0] != '\0') {
        printf("%s: the %s stays: %s\n", z->name, name_of(id), refusal.text);
        tkw_scope_resume(z->wheel, scope);
        return false;
    }
    printf("%s: the %s has left\n", z->name, name_of(id));
    require(tkw_scope_drop(z->wheel, scope) == TKW_OK, "a drop"); /* a close would run `die` */
    return true;
}

static void receive_monster(zone *z, const parcel *p) {
    require(p->id < MONSTERS && p->size <= sizeof p->exported, "a sound parcel");
    tkw_arrivals *arrivals;
    tkw_problem refusal = {0}; /* its text is empty after a success */
    if (tkw_scope_import(z->wheel, z->names, p->exported, p->size, &arrivals, &refusal) == TKW_OK) {
        monster *m = &z->monsters[p->id];
        *m = p->monster;
        m->scope = tkw_arrived_scope(arrivals, m->scope);
        m->attack = tkw_arrived_timer(arrivals, m->attack);
        tkw_arrivals_destroy(arrivals);
    }
    post(z, &refusal, sizeof refusal);
}

/* ---- The two processes ---- */

static void run_forest(int in, int out) {
    zone z = {.name = "forest"};
    open_zone(&z, 0, in, out);
    add_name(&z, "fly", fly);
    spawn(&z, WOLF);
    spawn(&z, DRAGON);
    const monster *wolf = &z.monsters[WOLF], *dragon = &z.monsters[DRAGON];
    const tkw_spec flight = {.fn = fly, .arg = (void *)DRAGON, .delay = 25, .scope = dragon->scope};
    require(tkw_set(z.wheel, &flight, NULL) == TKW_OK, "a set");

    tkw_advance(z.wheel, 13);
    require(send_monster(&z, WOLF), "the wolf moves");
    require(!send_monster(&z, DRAGON), "the dragon is refused");
    tkw_advance(z.wheel, 100);
    require(wolf->attacks == 1 && wolf->deaths == 0, "the wolf left without dying");
    require(dragon->attacks == 3 && dragon->last_attack == 35, "the dragon only waited 5 ticks");
    close_zone(&z);
}

static void run_town(int in, int out) {
    zone z = {.name = "town"};
    open_zone(&z, 1000, in, out);
    parcel p;
    while (fread(&p, sizeof p, 1, z.in) == 1) {
        receive_monster(&z, &p);
    }
    const monster *wolf = &z.monsters[WOLF];
    tkw_info info;
    require(tkw_query(z.wheel, wolf->attack, &info) == TKW_OK && info.remaining == 7,
            "the wolf's attack keeps its ticks remaining");
    tkw_advance(z.wheel, 100);
    require(wolf->attacks == 3 && wolf->last_attack == 1017, "the wolf makes its other attacks");
    require(z.monsters[DRAGON].attacks == 0, "nothing of the dragon arrived");
    close_zone(&z);
    require(wolf->deaths == 1, "the wolf's on_end came along");
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that the two processes' lines come in order */
    int to_town[2], to_forest[2];
    require(pipe(to_town) == 0 && pipe(to_forest) == 0, "two pipes");
    const pid_t town = fork();
    require(town != -1, "a fork");
    if (town == 0) {
        close(to_town[1]);
        close(to_forest[0]);
        run_town(to_town[0], to_forest[1]);
        return EXIT_SUCCESS;
    }
    close(to_town[0]);
    close(to_forest[1]);
    run_forest(to_forest[0], to_town[1]);

    int status;
    require(waitpid(town, &status, 0) == town && status == 0, "the town's checks");
    return EXIT_SUCCESS;
}
