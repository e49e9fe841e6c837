/* The code that hot_reload.c reloads. It is built twice: in version 2, poison is weaker, and each
 * hit is followed by a heal. */
#include "game.h"

#include <stdio.h>

#ifndef GAME_VERSION
#define GAME_VERSION 1
#endif

static void change_health(const tkw_call *call, int32_t by) {
    hero *player = call->user;
    player->health += by;
    printf("%3d: version %d, health %+d\n", (int)call->tick, GAME_VERSION, (int)by);
}

#if GAME_VERSION == 1

static tkw_ticks poison(void *arg, const tkw_call *call) {
    (void)arg;
    change_health(call, -10);
    return TKW_CONTINUE;
}

#else

static tkw_ticks heal(void *arg, const tkw_call *call) {
    (void)arg;
    change_health(call, +1);
    return TKW_STOP;
}

static tkw_ticks poison(void *arg, const tkw_call *call) {
    change_health(call, -4);
    tkw_after(call->wheel, 6, heal, arg);
    return TKW_CONTINUE;
}

#endif

static tkw_status add_names(tkw_names *names) {
    const tkw_name_spec callbacks[] = {
#if GAME_VERSION == 2
        {.name = "heal", .fn = heal, .arg_is_number = true},
#endif
        {.name = "poison", .fn = poison, .arg_is_number = true}
    };
    tkw_status status = TKW_OK;
    for (size_t i = 0; status == TKW_OK && i < sizeof callbacks / sizeof *callbacks; i++) {
        status = tkw_names_add(names, &callbacks[i]);
    }
    return status;
}

static tkw_status begin(tkw_wheel *wheel, hero *player) {
    player->health = 100;
    return tkw_set(wheel, &(tkw_spec){.fn = poison, .period = 10, .count = 4}, &player->poison);
}

const game_code game = {.add_names = add_names, .begin = begin};
