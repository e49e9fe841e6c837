/* cmocka, with the headers that it needs first. Assert on the test's own thread only. */
#ifndef TICKWHEEL_TESTS_TESTING_H
#define TICKWHEEL_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/harness.h"

#define assert_ok(status) assert_int_equal(status, TKW_OK)

/* For a check that gives NULL or the rule that was broken. */
static inline void assert_no_fault(const char *fault) {
    if (fault != NULL) {
        fail_msg("%s", fault);
    }
}

#endif
