/* Runs the inspector in this process, and keeps what it writes. */
#ifndef TICKWHEEL_TESTS_INSPECTION_H
#define TICKWHEEL_TESTS_INSPECTION_H

#include "inspect/inspect.h"
#include "state/saved.h"
#include "support/testing.h"

/* The texts last until the next run. */
typedef struct {
    int status;
    const char *out;
    const char *err;
} inspection;

/* The files are called "left" and "right". A limit of 0 stands for none. Every run is checked for
 * what always holds: a refusal is one line and no output, text has no control character, and JSON
 * is valid. */
inspection inspection_of_one(saved file, inspect_options options);
inspection inspection_of_two(saved left, saved right, inspect_options options);
#define SHOW(file, ...) inspection_of_one(file, (inspect_options){__VA_ARGS__})
#define COMPARE(left, right, ...) inspection_of_two(left, right, (inspect_options){__VA_ARGS__})

/* `arguments` are split at spaces. */
inspection inspection_of_command(const char *arguments);

/* The differences between two files that must have some, without the lines about the files. */
const char *inspection_differences(saved left, saved right);

/* Any run of spaces in `text` matches one in `part`, since columns' widths vary. */
void inspection_assert_has(const char *text, const char *part);

/* A callback that does nothing, and a table that names it. Its argument is a number. */
tkw_fn inspection_call;
tkw_names *inspection_names(const char *name);
#define NUMBER(n) ((void *)(uintptr_t)(n))

#endif
