#include "forged/mutate.h"

#include <stdio.h>

#include "forged/host.h"
#include "support/harness.h"

/* ---- The fields that there are ---- */

typedef struct {
    uint64_t kind; /* of its part; 0 for any */
    char section[FORGED_NAME_SIZE];
    char name[FORGED_NAME_SIZE];
    tkwi_field_type type;
} known_field;

typedef struct {
    known_field fields[256];
    uint32_t count;
} known_fields;

/* As "| `name`, `argument` | callback | ...". */
static void learn_row(known_fields *known, known_field field, const char *line) {
    static const char *const types[] = {"number", "signed", "double", "float", "callback", "id",
                                        "timer",  "scope",  "bytes",  "key",   "aside"};
    const char *const type = strstr(line, "` | ") + 4;
    field.type = TKWI_FIELD_NUMBER;
    while (strncmp(type, types[field.type], strlen(types[field.type])) != 0) {
        harness_require(++field.type <= TKWI_FIELD_ASIDE, line);
    }
    for (const char *name = line + 2; name < type - 2; name += strlen(field.name) + 4) {
        harness_require(sscanf(name, "`%31[^`]", field.name) == 1, line);
        harness_require(known->count < COUNT_OF(known->fields), "room for a field");
        known->fields[known->count++] = field;
        field.type = field.type == TKWI_FIELD_NAME ? TKWI_FIELD_ID : field.type;
    }
}

static const known_fields *fields_on_page(void) {
    static known_fields known;
    if (known.count != 0) {
        return &known;
    }
    FILE *const page = fopen("docs/format.md", "r");
    harness_require(page != NULL, "docs/format.md");
    known_field field = {0};
    for (char line[512]; fgets(line, sizeof line, page) != NULL;) {
        if (strncmp(line, "## ", 3) == 0) {
            const char *const kind = strstr(line, "(kind ");
            field = (known_field){.kind = kind != NULL ? (uint64_t)(kind[6] - '0') : 0};
        } else if (sscanf(line, "### `%31[^`]", field.section) != 1 && field.section[0] != '\0' &&
                   strncmp(line, "| `", 3) == 0) {
            learn_row(&known, field, line);
        }
    }
    harness_require(fclose(page) == 0 && known.count != 0, "fields on the page");
    return &known;
}

/* ---- Values ---- */

static uint64_t odd_real(uint64_t *seed, double old) {
    const double scaled = old * (harness_random(seed, 2) != 0 ? 1024 : 1.0 / 1024);
    const double reals[] = {0,    -old,   scaled, old + 1, 0.5,    1,      1e3,    1e9,
                            1e18, 1e-300, 1e300,  0x1p53,  0x1p60, 0x1p62, 0x1p-32};
    const uint32_t choice = harness_random(seed, COUNT_OF(reals) + 2);
    return choice < COUNT_OF(reals) ? tkwi_from_double(reals[choice])
                                    : (UINT64_C(0x7ff0) << 48) + choice % 2; /* infinite, or NaN */
}

static uint64_t odd_value(uint64_t *seed, const forged_section *section, const forged_field *field,
                          uint64_t old) {
    static const uint32_t limits[] = {20, 29, 31, 32, 34, 40, 41, 42, 53, 56, 60, 62, 63};
    const bool may_be_real = field->type == TKWI_FIELD_DOUBLE || field->type == TKWI_FIELD_ASIDE;
    const uint64_t limit = UINT64_C(1) << limits[harness_random(seed, COUNT_OF(limits))];
    const uint64_t power = UINT64_C(1) << harness_random(seed, 64);
    switch (harness_random(seed, may_be_real ? 14 : 10)) {
    case 0:
        return old == 0;
    case 1:
    case 2:
        return harness_random(seed, 6);
    case 3:
        return old + harness_random(seed, 5) - 2;
    case 4:
        return field->values[1 + harness_random(seed, section->rows)];
    case 5:
        return harness_random(seed, section->rows + 2);
    case 6:
        return old ^ power;
    case 7:
        return power - harness_random(seed, 3);
    case 8:
        return limit - harness_random(seed, 4);
    case 9:
        return field->type == TKWI_FIELD_FLOAT ? 0x7f800000 - harness_random(seed, 2) : ~old;
    default:
        return odd_real(seed, tkwi_to_double(old));
    }
}

/* ---- Changes ---- */

static void change_cell(const forged_section *section, forged_field *field, uint32_t row,
                        uint64_t *seed) {
    if (field != NULL) {
        field->values[row] = odd_value(seed, section, field, field->values[row]);
    }
}

/* All go to one row, since most rules are between the fields of a row. */
static void change_cells(forged_section *section, uint64_t *seed) {
    const known_fields *const known = fields_on_page();
    uint32_t first = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < known->count; i++) {
        if (strcmp(known->fields[i].section, section->name) == 0) {
            first = count++ == 0 ? i : first;
        }
    }
    const uint32_t row = 1 + harness_random(seed, section->rows);
    do {
        const known_field *const field =
            &known->fields[first + (count != 0 ? harness_random(seed, count) : 0)];
        change_cell(section, forgery_add_field(section, field->name, field->type), row, seed);
    } while (harness_random(seed, 3) == 0);
}

static void change_rows(forged_section *section, uint64_t *seed) {
    const uint32_t row = 1 + harness_random(seed, section->rows);
    const uint32_t at =
        harness_random(seed, 2) != 0 ? section->rows + 1 : 1 + harness_random(seed, section->rows);
    const uint32_t choice = harness_random(seed, 3);
    forged_field *const keys = forgery_field(section, "key");
    if (choice != 0 && section->rows < FORGED_ROWS) {
        forgery_insert_row(section, at, row);
    }
    if (choice != 1) {
        forgery_remove_row(section,
                           choice == 2 && at <= row && row < section->rows ? row + 1 : row);
    } else if (keys != NULL && at <= section->rows) {
        keys->values[at] = 0; /* so that it gets any */
    }
}

static void add_section(forgery *forged, uint64_t *seed) {
    const known_fields *const known = fields_on_page();
    const known_field *const field = &known->fields[harness_random(seed, known->count)];
    forged_section *const parts = forgery_section(forged, 0, "parts");
    forged_field *const kinds = forgery_field(parts, "kind");
    if (kinds == NULL || parts->rows == 0) {
        return;
    }
    uint32_t part = 1 + harness_random(seed, parts->rows);
    while (field->kind != 0 && part <= parts->rows && kinds->values[part] != field->kind) {
        part++;
    }
    if (part > parts->rows && part <= FORGED_ROWS) {
        forgery_insert_row(parts, part, part - 1);
        kinds->values[part] = field->kind;
    }
    forged_section *const section = forgery_add_section(forged, part, field->section);
    if (section != NULL) {
        forgery_insert_row(section, section->rows + 1, 0);
        change_cell(section, forgery_add_field(section, field->name, field->type), section->rows,
                    seed);
    }
}

static void change_tables(forgery *forged, uint64_t *seed) {
    /* Sections of names and handles are many, and have few rules. */
    forged_section *section = &forged->sections[harness_random(seed, forged->section_count)];
    for (uint32_t tries = 3; tries != 0 && (section->part == 0 || !section->has_state); tries--) {
        section = &forged->sections[harness_random(seed, forged->section_count)];
    }
    const uint32_t choice = harness_random(seed, 64);
    if (choice == 0) {
        forged->content = 1 + harness_random(seed, TKWI_OBJECT_EXPORT);
    } else if (choice < 4 || section->rows == 0) {
        add_section(forged, seed);
    } else if (choice < 12) {
        change_rows(section, seed);
    } else {
        change_cells(section, seed);
    }
}

/* The library itself reaches sound states that no few changes would. */
static saved play_on(forgery *like, saved file, uint64_t *seed) {
    forged_host *const host = host_create(like);
    saved played = {0};
    cast = (cast_memory){0};
    if (host_load(host, file) == TKW_OK) {
        saved loaded = host_save(host);
        host_play(host, loaded, seed);
        saved_free(&loaded);
        played = harness_random(seed, 4) == 0 ? host_export(host, seed) : host_save(host);
    }
    host_destroy(host);
    return played;
}

saved mutate_tables(saved file, uint64_t *seed) {
    forgery *const forged = forgery_open(file);
    if (forged == NULL) {
        return (saved){0};
    }
    saved played = {0};
    if (harness_random(seed, 16) == 0) {
        played = play_on(forged, file, seed);
    }
    if (played.size != 0) {
        forgery_discard(forged);
        return played;
    }
    forged_field *const tick =
        forgery_field(forgery_section(forged, ANY_PART, "clock"), "tick_length");
    if (tick != NULL) {
        tick->values[1] = HOST_TICK_SECONDS * UINT64_C(1000000000);
    }
    do {
        change_tables(forged, seed);
    } while (harness_random(seed, 3) == 0);
    if (harness_random(seed, 32) != 0) {
        cast_rename(forged);
    }
    return forgery_finish(forged);
}
