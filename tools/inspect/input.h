/* One file, checked and opened. */
#ifndef TICKWHEEL_INSPECT_INPUT_H
#define TICKWHEEL_INSPECT_INPUT_H

#include "state/reader.h"

#define INSPECT_PROGRAM "tickwheel-inspect"

/* As diff's. */
enum {
    INSPECT_SAME,
    INSPECT_DIFFERENT,
    INSPECT_TROUBLE
};

typedef struct {
    const char *path;
    const unsigned char *bytes;
    size_t size;
    size_t save_size; /* the rest is the game's own */
    tkwi_file file;
} inspect_input;

/* Given the first three fields, fills in the rest. With `is_embedded` the save may be anywhere in
 * the file. False with the cause in the job. */
bool inspect_input_open(tkwi_job *job, inspect_input *input, bool is_embedded);

/* A zeroed array that ends with the job, or with tkwi_job_give. Without memory the program ends. */
void *inspect_allocate(tkwi_job *job, uint64_t count, size_t size);

#endif
