/* tickwheel-inspect, less main(), so that tests can run it in their process. */
#ifndef TICKWHEEL_INSPECT_INSPECT_H
#define TICKWHEEL_INSPECT_INSPECT_H

#include "model.h"
#include "output.h"

typedef struct {
    bool as_json;
    bool only_counts;
    bool is_embedded;
    const char *name; /* only the rows that have it; or NULL */
    uint64_t limit;   /* of the rows of each table, or of the differences */
} inspect_options;

/* These give the exit status. */
int inspect_command(int argc, char *const *argv, FILE *out, FILE *err);

/* For one or two files that are read already. */
int inspect_files(const inspect_options *options, inspect_input *inputs, int count, FILE *out,
                  FILE *err);

void inspect_show(const inspect_model *model, const inspect_options *options, inspect_output *out);
int inspect_diff(const inspect_model *model, const inspect_options *options, inspect_output *out);

#endif
