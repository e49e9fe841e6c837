/* Reloading game code while its timers are pending. The wheel has addresses in the old shared
 * object, so it is saved with the old code's names and loaded with the new code's.
 *
 * The game is reloaded/game.c, whose two versions are built beside this program. It must call the
 * host's copy of the library: link both to the shared one, or export the host's with -rdynamic. */
#include "reloaded/game.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *library;
    const game_code *code;
    tkw_names *names;
} module;

typedef struct {
    size_t size;
    unsigned char bytes[4096];
} buffer;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "hot_reload: failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* Each version has a file of its own, since dlopen does not read one that is open already. */
static module open_module(const char *program, int version) {
    char path[FILENAME_MAX];
    require(snprintf(path, sizeof path, "%s-%d.so", program, version) < FILENAME_MAX, "a path");
    module m = {.library = dlopen(path, RTLD_NOW | RTLD_LOCAL), .names = tkw_names_create()};
    if (m.library == NULL) {
        require(false, dlerror());
    }
    m.code = dlsym(m.library, "game");
    require(m.code != NULL && m.code->add_names(m.names) == TKW_OK, "the game's names");
    return m;
}

static void close_module(module m) {
    tkw_names_destroy(m.names);
    dlclose(m.library);
}

static bool append(void *arg, const void *bytes, size_t size) {
    buffer *b = arg;
    if (size > sizeof b->bytes - b->size) {
        return false;
    }
    memcpy(b->bytes + b->size, bytes, size);
    b->size += size;
    return true;
}

/* The old code is closed only once the load has worked, so a refusal leaves the game running. */
static bool reload(tkw_wheel *wheel, module *running, module next) {
    buffer save = {0};
    tkw_problem problem;
    if (tkw_save(wheel, running->names, append, &save, &problem) != TKW_OK ||
        tkw_load(wheel, next.names, save.bytes, save.size, &problem) != TKW_OK) {
        printf("Not reloaded: %s\n", problem.text);
        close_module(next);
        return false;
    }
    puts("Reloaded.");
    close_module(*running);
    *running = next;
    return true;
}

int main(int argc, char **argv) {
    require(argc > 0, "the program's path");
    hero player = {0};
    tkw_wheel *wheel = tkw_create(&(tkw_config){.max_timers = 64, .user = &player});
    module running = open_module(argv[0], 1);
    require(running.code->begin(wheel, &player) == TKW_OK, "the game begins");
    tkw_advance(wheel, 25);
    require(player.health == 80, "version 1 hits twice");

    require(reload(wheel, &running, open_module(argv[0], 2)), "a reload");
    require(tkw_alive(wheel, player.poison), "the handle still works");
    tkw_advance(wheel, 5);
    require(player.health == 76, "version 2 hits on the old schedule");

    /* A heal is pending now, and version 1 has none. */
    require(!reload(wheel, &running, open_module(argv[0], 1)), "going back is refused");
    tkw_advance(wheel, 100);
    require(player.health == 74 && !tkw_alive(wheel, player.poison), "version 2 plays on");

    tkw_destroy(wheel); /* first, since it may call the game's notices */
    close_module(running);
    return EXIT_SUCCESS;
}
