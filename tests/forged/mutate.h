/* Changes a file as tables, so that most results get past the reader and reach the checks. */
#ifndef TICKWHEEL_TESTS_FORGED_MUTATE_H
#define TICKWHEEL_TESTS_FORGED_MUTATE_H

#include "forged/forgery.h"

/* A new file with the cast's names, or an empty one if this is none that forgery_open takes. It
 * learns the sections and fields from docs/format.md, under the working directory. */
saved mutate_tables(saved file, uint64_t *seed);

#endif
