/* For the tests of lenses' state: a wheel with one set, whose callbacks have names.
 *
 * The log reads as the fixture's does. */
#ifndef TICKWHEEL_TESTS_LENS_THEATRE_H
#define TICKWHEEL_TESTS_LENS_THEATRE_H

#include <tickwheel/lens.h>

#include "support/round_trip.h"
#include "support/testing.h"

enum {
    THEATRE_LENSES = 8,
    THEATRE_CALLBACKS = 4
};

typedef struct lens_theatre lens_theatre;

typedef struct {
    lens_theatre *theatre;
    char letter;
} theatre_label;

struct lens_theatre {
    tkw_wheel *wheel;
    tkw_lens_set *set; /* its payload is one letter */
    tkw_names *names;
    theatre_label labels['z' - 'a' + 1];
    char log[512];
    char taken[512];
};

/* The set has the capacities above, unless `config` has others. */
lens_theatre *theatre_create(tkw_lens_set_config config);
#define NEW_THEATRE() theatre_create((tkw_lens_set_config){0})

/* Checks that no lens, callback or timer has leaked. */
void theatre_destroy(lens_theatre *theatre);

tkw_lens_set *theatre_add_set(lens_theatre *theatre, tkw_lens_set_config config);

/* The on-finish callback, which is named "finish". Its argument is a label. */
void theatre_log_finish(void *label, const tkw_lens_event *event);
#define LABEL(theatre, letter) (&(theatre)->labels[(letter) - 'a'])

/* These must succeed, on any thread. */
tkw_lens theatre_acquire(lens_theatre *theatre, tkw_lens_spec spec);
#define HOLD(theatre, ...) theatre_acquire(theatre, (tkw_lens_spec){.payload = __VA_ARGS__})
void theatre_on_finish(lens_theatre *theatre, tkw_lens lens, char letter);

/* By another thread, so that the report waits. */
tkw_lens theatre_acquire_elsewhere(lens_theatre *theatre, tkw_lens_spec spec);
void theatre_finish_elsewhere(lens_theatre *theatre, tkw_lens lens);

/* Advances to a tick, gives the log, and starts a new one. */
const char *theatre_log_at(lens_theatre *theatre, tkw_ticks tick);

/* The letters of the live lenses, as a visit gives them. */
const char *theatre_letters(lens_theatre *theatre);

#endif
