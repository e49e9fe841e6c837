#include "firing/colony.h"

#include <stdlib.h>

#include "support/harness.h"
#include "support/insides.h"

enum {
    FAMILIES = 4,
    LONGEST_DELAY = 4
};

/* Its timers share all of this without a lock, but for `beat`, which only the owner writes. */
typedef struct {
    uint64_t dice;
    tkw_scope scope;
    tkw_timer beat;
} entity;

typedef struct {
    const colony_spec *spec;
    tkw_wheel *wheel;
    entity *entities;
    tkw_scope families[FAMILIES];
    uint64_t checksum; /* of what runs on the owner, in its order */
    bool ending;
} colony;

static uint32_t roll(entity *self, uint32_t bound) {
    return harness_random(&self->dice, bound);
}

static void witness(const entity *self, const tkw_call *call) {
    colony *const all = call->user;
    const uint64_t event = (uint64_t)(self - all->entities) << 32 | call->tick << 4 | call->ended;
    all->checksum = (all->checksum ^ event) * UINT64_C(0x9e3779b97f4a7c15);
    all->checksum ^= all->checksum >> 29;
}

static tkw_ticks on_report(void *self, const tkw_call *call) {
    witness(self, call);
    return TKW_CONTINUE;
}

static tkw_ticks on_errand(void *arg, const tkw_call *call) {
    entity *const self = arg;
    if (call->ended != TKW_END_NONE) {
        return on_report(self, call);
    }
    self->dice += call->tick;
    return roll(self, 2) == 0 ? TKW_STOP : 1 + roll(self, LONGEST_DELAY);
}

static void meddle(entity *self, const tkw_call *call) {
    const colony *const all = call->user;
    const tkw_timer other = all->entities[roll(self, all->spec->entities)].beat;
    const uint32_t choice = roll(self, 5);
    if (choice == 0) {
        (void)tkw_reset(call->wheel, other, roll(self, LONGEST_DELAY));
    } else if (choice == 1) {
        (void)tkw_postpone(call->wheel, other, 1);
    } else if (choice == 2) {
        (void)(roll(self, 3) == 0 ? tkw_pause : tkw_resume)(call->wheel, other);
    } else if (choice == 3) {
        (void)tkw_set_period(call->wheel, other, 1 + roll(self, LONGEST_DELAY));
    } else {
        (void)tkw_scope_set_rate(call->wheel, all->families[roll(self, FAMILIES)],
                                 (tkw_rate){2 + roll(self, 4), 3});
    }
}

static tkw_ticks on_beat(void *arg, const tkw_call *call) {
    entity *const self = arg;
    const colony *const all = call->user;
    const uint32_t choice = roll(self, 16);
    const tkw_ticks delay = roll(self, LONGEST_DELAY);
    self->dice += call->tick;
    if (choice < 3) {
        const tkw_spec errand = {.fn = on_errand,
                                 .arg = self,
                                 .delay = delay,
                                 .flags = TKW_NOTIFY_END,
                                 .scope = self->scope};
        harness_require(tkw_set(call->wheel, &errand, NULL) == TKW_OK, "room for an errand");
    } else if (choice < 6) {
        const tkw_spec report = {.fn = on_report, .arg = self, .delay = delay, .group = 1};
        harness_require(tkw_set(call->wheel, &report, NULL) == TKW_OK, "room for a report");
    } else if (choice < 8) {
        (void)(choice == 6 ? tkw_reset : tkw_postpone)(call->wheel, call->timer, delay);
    } else if (choice == 8) {
        (void)tkw_scope_close(call->wheel, self->scope);
    } else if (choice < 13 && all->spec->meddling) {
        meddle(self, call);
    }
    return TKW_CONTINUE;
}

static void spawn(colony *all, entity *self);

static tkw_ticks on_death(void *self, const tkw_call *call) {
    colony *const all = call->user;
    witness(self, call);
    if (!all->ending) {
        spawn(all, self);
    }
    return TKW_CONTINUE;
}

static void spawn(colony *all, entity *self) {
    const uint32_t family = roll(self, 2 * FAMILIES);
    self->scope = tkw_scope_open(
        all->wheel,
        &(tkw_scope_spec){.on_end = on_death,
                          .arg = self,
                          .parent = family < FAMILIES ? all->families[family] : (tkw_scope){0}});
    const tkw_spec beat = {
        .fn = on_beat, .arg = self, .period = 1 + roll(self, LONGEST_DELAY), .scope = self->scope};
    harness_require(self->scope.id != 0 && tkw_set(all->wheel, &beat, &self->beat) == TKW_OK,
                    "room for an entity");
}

static void run_ticks(const colony *all) {
    const colony_spec *const spec = all->spec;
    if (spec->budget == 0) {
        harness_require(tkw_advance(all->wheel, spec->ticks) == TKW_OK, "an advance");
    }
    for (uint32_t tick = 0; spec->budget != 0 && tick < spec->ticks;) {
        const tkw_status status = tkw_tick_some(all->wheel, spec->budget);
        harness_require(status == TKW_OK || status == TKW_MORE, "a part of a tick");
        tick += status == TKW_OK ? 1 : 0;
    }
}

colony_result colony_run(const colony_spec *spec) {
    colony all = {.spec = spec, .entities = harness_calloc(spec->entities, sizeof(entity))};
    all.wheel = tkw_create(&(tkw_config){
        .max_timers = 64 + 8 * spec->entities, .groups = 2, .max_passes = 3, .user = &all});
    harness_require(tkw_set_parallel(all.wheel, 0, spec->parallel_for, spec->parallel_arg) ==
                        TKW_OK,
                    "a wheel");
    for (uint32_t i = 0; i < FAMILIES; i++) {
        all.families[i] = tkw_scope_open(all.wheel, &(tkw_scope_spec){.rate = {2 + i, 3}});
    }
    for (uint32_t i = 0; i < spec->entities; i++) {
        all.entities[i].dice = spec->seed << 32 | i;
        spawn(&all, &all.entities[i]);
    }
    run_ticks(&all);
    tkw_stats stats;
    harness_require(tkw_get_stats(all.wheel, &stats) == TKW_OK && stats.refused == 0, "room");
    const char *const fault = insides_check(all.wheel);
    harness_require(fault == NULL, fault);
    all.ending = true;
    for (uint32_t i = 0; i < spec->entities; i++) {
        all.checksum = all.checksum * 31 + all.entities[i].dice;
    }
    const colony_result result = {all.checksum, stats.calls};
    harness_require(tkw_destroy(all.wheel) == TKW_OK, "a destroy");
    free(all.entities);
    return result;
}
