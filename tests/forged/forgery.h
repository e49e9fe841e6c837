/* A save as tables that can be edited in any way, and written with a good checksum. */
#ifndef TICKWHEEL_TESTS_FORGED_FORGERY_H
#define TICKWHEEL_TESTS_FORGED_FORGERY_H

#include "state/format.h"
#include "state/saved.h"

enum {
    FORGED_NAME_SIZE = 32,
    FORGED_SECTIONS = 64,
    FORGED_FIELDS = 32,
    FORGED_ROWS = 160
};

typedef struct {
    char name[FORGED_NAME_SIZE];
    tkwi_field_type type;
    uint64_t values[FORGED_ROWS + 1]; /* by row; for bytes, how many the row has */
} forged_field;

typedef struct {
    char name[FORGED_NAME_SIZE];
    uint32_t part;
    uint32_t rows;
    bool has_state;
    uint32_t field_count;
    forged_field *fields[FORGED_FIELDS];
    saved tail; /* is cut, or padded with zeros, to fit the rows */
} forged_section;

typedef struct {
    uint32_t content;
    uint32_t section_count;
    forged_section sections[FORGED_SECTIONS];
} forgery;

/* NULL unless the reader takes the file, and it is within the limits above. */
forgery *forgery_open(saved file);

/* Both free it. */
saved forgery_finish(forgery *forged);
void forgery_discard(forgery *forged);

/* The first of that name, in `part` or with ANY_PART in any; or NULL. */
#define ANY_PART UINT32_MAX
forged_section *forgery_section(forgery *forged, uint32_t part, const char *name);

/* Or NULL, as for a null section. */
forged_field *forgery_field(const forged_section *section, const char *name);

/* 0 for what is not there. */
uint64_t forgery_get(const forged_section *section, uint32_t row, const char *field);

/* These give the one that is there, or else a new one with no rows or with zeros. NULL if there is
 * no room. */
forged_section *forgery_add_section(forgery *forged, uint32_t part, const char *name);
forged_field *forgery_add_field(forged_section *section, const char *name, tkwi_field_type type);

/* Puts a copy of row `from`, or with 0 a row of zeros, before row `at`. */
void forgery_insert_row(forged_section *section, uint32_t at, uint32_t from);
void forgery_remove_row(forged_section *section, uint32_t row);

#endif
