/* A wheel, a real-time wheel or a loop, with the layers that a file asks for and the cast's names.
 * A broken rule aborts, so that the fuzzer can use it too. */
#ifndef TICKWHEEL_TESTS_FORGED_HOST_H
#define TICKWHEEL_TESTS_FORGED_HOST_H

#include <tickwheel/realtime.h>

#include "forged/cast.h"

#define HOST_TICK_SECONDS 100

enum {
    HOST_GROUPS = 4,
    HOST_LAYERS = 4 /* of each kind */
};

typedef struct {
    tkw_loop *loop;
    tkw_realtime *realtime;
    tkw_wheel *wheels[4];
    uint32_t wheel_count;
    tkw_actions *stores[HOST_LAYERS];
    uint32_t store_count;
    tkw_lens_set *sets[HOST_LAYERS];
    uint32_t set_count;
    bool takes_exports;
    size_t allocated;
    size_t most_allocated;
    tkw_problem problem; /* of the last load or save */
} forged_host;

/* With a null file it is a plain wheel. */
forged_host *host_create(forgery *like);
void host_destroy(forged_host *host);

/* A load, or an import if the host was made like an export. Its memory must be in proportion to
 * the file, and a refusal must have a cause and change nothing. */
tkw_status host_load(forged_host *host, saved file);

/* Empty if an action could take too many steps at once, and otherwise it must succeed. */
saved host_save(forged_host *host);

/* play.c. Makes random calls of every kind on what is in `file`, the host's own save, adds to it,
 * and lets time pass. */
void host_play(forged_host *host, saved file, uint64_t *seed);

/* Of a random scope or object, or empty. */
saved host_export(forged_host *host, uint64_t *seed);

/* Repairs the size and the checksum, and gives the file to a host that fits it: as it is, or if
 * that lacks its names, with the cast's. What loads is saved and played. Gives the load's answer.
 */
tkw_status host_try(saved file, tkw_problem *problem);

#endif
