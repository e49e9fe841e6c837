/* The lens tests' fixture: a set whose payload is one letter, and a log of its callbacks.
 *
 * The log reads "+A@0 -A:expired@5 x(A)": A was acquired, it expired, and on-finish callback x ran.
 */
#ifndef TICKWHEEL_TESTS_BOOTH_H
#define TICKWHEEL_TESTS_BOOTH_H

#include <tickwheel/lens.h>

#include "support/rig.h"

#define BOOTH_LENSES 8
#define BOOTH_CALLBACKS 4

typedef struct {
    rig *rig;
    tkw_wheel *wheel;
    tkw_lens_set *set;
    char seen[BOOTH_LENSES * 2];
} booth;

typedef struct {
    booth *booth;
    char name;
} booth_callback;

int booth_setup(void **state);
int booth_teardown(void **state); /* checks that no lens, callback or timer has leaked */
#define IN_BOOTH(test) cmocka_unit_test_setup_teardown(test, booth_setup, booth_teardown)

void booth_log_finish(void *callback, const tkw_lens_event *event);

/* An acquire that must succeed, on any thread. The payload is a string's first letter. */
tkw_lens booth_acquire(booth *b, tkw_wheel *route, tkw_lens_spec spec);
#define ACQUIRE_IN(route, ...) booth_acquire(b, route, (tkw_lens_spec){.payload = __VA_ARGS__})
#define ACQUIRE(...) ACQUIRE_IN(b->wheel, __VA_ARGS__)

/* The letters of the live lenses, as a visit gives them. */
const char *booth_letters(booth *b);

#endif
