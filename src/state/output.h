/* A section that is being written: rows of numbers go in, and its hash or its columns come out. */
#ifndef TICKWHEEL_STATE_OUTPUT_H
#define TICKWHEEL_STATE_OUTPUT_H

#include "state/format.h"
#include "state/job.h"

typedef struct {
    unsigned char *bytes;
    uint32_t width; /* the fewest bytes that hold every value so far */
    uint64_t hash_key;
} tkwi_output_column;

typedef struct tkwi_output {
    uint64_t *next; /* rows are staged, and then hashed or packed a field at a time */
    uint64_t *end;
    uint32_t field_count;
    uint32_t rows; /* added so far */
    uint64_t *staged;
    uint32_t flushed;
    uint32_t room; /* in the columns */
    bool hashing;
    uint64_t hash;
    tkwi_job *job;
    const tkwi_schema *schema;
    tkwi_output_column *columns;
    unsigned char *tail; /* the rows' bytes */
    uint64_t tail_size;
    uint64_t tail_room;
    uint64_t *spare_row; /* takes the rows once the job has stopped */
    struct tkwi_output *following;
} tkwi_output;

void tkwi_output_flush(tkwi_output *output);

/* A zeroed row, to fill in before the section's next. Its number is then `output->rows`. */
TKWI_INLINE uint64_t *tkwi_add_row(tkwi_output *output) {
    if (TKWI_UNLIKELY(output->next == output->end)) {
        tkwi_output_flush(output);
    }
    uint64_t *const row = output->next;
    output->next += output->field_count;
    output->rows++;
    return row;
}

/* Gives the value for the row's TKWI_FIELD_BYTES. Every row must have it, if only for no bytes. */
uint64_t tkwi_add_bytes(tkwi_output *output, const void *bytes, size_t size);

/* ---- For src/state ---- */

bool tkwi_schema_has_state(const tkwi_schema *schema);

/* Takes no more rows. */
void tkwi_output_close(tkwi_output *output);

/* Adds a closed section to a hash, unless it has no state. */
uint64_t tkwi_output_hash(const tkwi_output *output, uint64_t part, uint64_t hash);

/* Gives `write` a file of the sections in each part's list. */
void tkwi_write_file(tkwi_job *job, tkwi_content content, tkwi_output *const *parts,
                     uint32_t part_count, tkw_write_fn *write, void *arg);

#endif
