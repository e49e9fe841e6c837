/* The loop that a user could write in place of eases: one array, and tkw_easing_at for each. */
#include "layers/runner.h"

#include <tickwheel/action.h>

typedef struct {
    float *value;
    float from;
    float to;
    uint32_t elapsed;
    uint32_t ticks;
    tkw_easing easing;
} ease;

struct runner {
    uint32_t count;
    ease all[];
};

static runner *create(uint32_t most_entities) {
    return bench_commit(1, sizeof(runner) + most_entities * sizeof(ease));
}

static void destroy(runner *self) {
    bench_release(self);
}

static bool start(runner *self, script_kind script, entity *entities, uint32_t count) {
    for (entity *own = entities; own != entities + count; own++) {
        self->all[self->count++] = (ease){&own->value, 0, 1, 0, own->ticks, TKW_EASE_IN_QUAD};
    }
    return script == EASE_TO_AND_FRO;
}

static void tick(runner *self) {
    const ease *const end = self->all + self->count;
    for (ease *own = self->all; own != end; own++) {
        const float along = tkw_easing_at(own->easing, (float)++own->elapsed / (float)own->ticks);
        *own->value = own->from + (own->to - own->from) * along;
        if (own->elapsed == own->ticks) {
            *own = (ease){own->value, own->to, own->from, 0, own->ticks, own->easing};
        }
    }
}

const runner_kind runner_of_polled_array = {create, destroy, start, tick};
