/* The state in one file or two, as tables. Two files share their tables and fields, with a side
 * each, and what one of them lacks is empty or zero there. Handles and asides are left out. */
#ifndef TICKWHEEL_INSPECT_MODEL_H
#define TICKWHEEL_INSPECT_MODEL_H

#include "input.h"

#define INSPECT_NO_TICK UINT64_MAX

enum {
    INSPECT_LEFT, /* or the only one */
    INSPECT_RIGHT,
    INSPECT_SIDES
};

typedef struct inspect_table inspect_table;

typedef struct inspect_field {
    tkwi_text name;
    tkwi_field_type type;
    tkwi_column columns[INSPECT_SIDES];
    const unsigned char *tails[INSPECT_SIDES];
    inspect_table *table;
    const struct inspect_field *argument;    /* of a name, or NULL */
    const char *const *words;                /* for its values from 0 on, up to a NULL; or NULL */
    const struct inspect_field *denominator; /* of a rate's part: where it is 0, both are 1 */
    bool is_plus_one;                        /* 0 is none */
    /* A link is a field whose value is a row of another table, or of its own. */
    bool is_link;
    inspect_table *target; /* NULL if no file has a row of it */
    bool is_to_owner;      /* the row is a part of that one, and ends with it */
    const struct inspect_field *next_to_target;
} inspect_field;

/* What a user knows a row by. One with no name has that of a row that it goes with. */
typedef struct {
    uint64_t argument;
    uint64_t due;  /* or INSPECT_NO_TICK */
    uint32_t name; /* in the file's names, or 0 */
} inspect_label;

/* Which section of which part it is. */
typedef struct {
    uint64_t kernel;
    uint64_t kind;
    uint64_t id;
    uint64_t rank;
    tkwi_text name;
} inspect_place;

struct inspect_table {
    inspect_place place;
    uint32_t rows[INSPECT_SIDES];
    inspect_field *fields;
    uint32_t field_count;
    uint64_t position;              /* in the files */
    const inspect_field *links;     /* those that have it as their target */
    const inspect_field *remaining; /* of a wheel's timers */
    /* These are by row, and rows count from 1. */
    inspect_label *labels[INSPECT_SIDES];
    uint32_t *partners[INSPECT_SIDES]; /* the row on the other side, or 0: see align.h */
};

typedef struct {
    tkwi_job *job;
    const inspect_input *inputs;
    int sides;
    inspect_table **tables; /* as the files have them */
    inspect_table *sorted;  /* by place */
    size_t table_count;
} inspect_model;

/* False with the cause in the job, and the side that is at fault. */
bool inspect_model_build(inspect_model *model, int *faulty_side);

/* Gives every row its label. */
void inspect_model_label(const inspect_model *model);

/* These give NULL if there is none. `table` may be NULL. */
inspect_table *inspect_find_table(const inspect_model *model, const inspect_place *place);
inspect_table *inspect_kernel_table(const inspect_model *model, uint64_t kernel, const char *name);
const inspect_field *inspect_find_field(const inspect_table *table, const char *name);

/* The present on a kernel's clock. INSPECT_NO_TICK in an export. */
uint64_t inspect_now(const inspect_model *model, int side, uint64_t kernel);

static inline tkwi_text inspect_text(const char *string) {
    return (tkwi_text){(const unsigned char *)string, strlen(string)};
}

int inspect_compare_texts(tkwi_text a, tkwi_text b);

static inline int inspect_compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static inline bool inspect_is_of_loop(const inspect_model *model) {
    const tkwi_content content = model->inputs[INSPECT_LEFT].file.content;
    return content == TKWI_LOOP_SAVE || content == TKWI_OBJECT_EXPORT;
}

/* Whether it is that section of a kernel, and not a layer's. */
static inline bool inspect_table_is(const inspect_table *table, const char *name) {
    return table->place.kind == TKWI_PART_WHEEL && tkwi_text_is(table->place.name, name);
}

/* 0 for a null field. */
static inline uint64_t inspect_cell(const inspect_field *field, int side, uint32_t row) {
    return field != NULL && field->columns[side].width != 0 ? tkwi_cell(&field->columns[side], row)
                                                            : 0;
}

/* The row that a link names; 0 if there is none, or the field is no link. */
static inline uint32_t inspect_follow(const inspect_field *field, int side, uint32_t row) {
    const uint64_t value = inspect_cell(field, side, row);
    return value != 0 && field->target != NULL && value <= field->target->rows[side]
               ? (uint32_t)value
               : 0;
}

#endif
