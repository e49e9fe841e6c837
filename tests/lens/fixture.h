/* The lens tests' fixture: a set whose payload is one letter, and a log of its callbacks.
 *
 * The log reads "+A@0 -A:expired@5 x(A)": A was acquired, it expired, and on-finish callback x ran.
 */
#ifndef TICKWHEEL_TESTS_LENS_FIXTURE_H
#define TICKWHEEL_TESTS_LENS_FIXTURE_H

#include <tickwheel/lens.h>

#include "support/rig.h"

#define FIXTURE_LENSES 8
#define FIXTURE_CALLBACKS 4

typedef struct {
    rig *rig;
    tkw_wheel *wheel;
    tkw_lens_set *set;
    char seen[FIXTURE_LENSES * 2];
} lens_fixture;

typedef struct {
    lens_fixture *fixture;
    char name;
} lens_label;

int lens_fixture_setup(void **state);
int lens_fixture_teardown(void **state); /* checks that no lens, callback or timer has leaked */
#define LENS_TEST(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, lens_fixture_setup, lens_fixture_teardown)

void lens_log_finish(void *callback, const tkw_lens_event *event);

/* An acquire that must succeed, on any thread. The payload is a string's first letter. */
tkw_lens lens_must_acquire(lens_fixture *f, tkw_wheel *route, tkw_lens_spec spec);
#define ACQUIRE_IN(route, ...) lens_must_acquire(f, route, (tkw_lens_spec){.payload = __VA_ARGS__})
#define ACQUIRE(...) ACQUIRE_IN(f->wheel, __VA_ARGS__)

/* The letters of the live lenses, as a visit gives them. */
const char *lens_letters(lens_fixture *f);

#endif
