#include "model.h"

#include "implied.h"
#include "known.h"
#include "state/schemas.h"

#include <stdlib.h>

/* A side of a table has a section, and perhaps another that gives its rows more fields. */
#define MOST_SECTIONS_A_SIDE 2

typedef struct {
    inspect_place place;
    const tkwi_file_section *section;
    int side;
    uint64_t position;
} source;

int inspect_compare_texts(tkwi_text a, tkwi_text b) {
    const size_t common = a.size < b.size ? a.size : b.size;
    const int order = common != 0 ? memcmp(a.bytes, b.bytes, common) : 0;
    return order != 0 ? order : inspect_compare(a.size, b.size);
}

static int compare_parts(const inspect_place *a, const inspect_place *b) {
    return a->kernel != b->kernel ? inspect_compare(a->kernel, b->kernel)
           : a->kind != b->kind   ? inspect_compare(a->kind, b->kind)
           : a->id != b->id       ? inspect_compare(a->id, b->id)
                                  : inspect_compare(a->rank, b->rank);
}

/* Also of sources and tables, which start with their place. */
static int compare_places(const void *left, const void *right) {
    const inspect_place *const a = left;
    const inspect_place *const b = right;
    const int order = compare_parts(a, b);
    return order != 0 ? order : inspect_compare_texts(a->name, b->name);
}

static int compare_sources(const void *left, const void *right) {
    const int order = compare_places(left, right);
    return order != 0 ? order
                      : inspect_compare(((const source *)left)->position,
                                        ((const source *)right)->position);
}

static int compare_positions(const void *left, const void *right) {
    const inspect_table *const a = *(inspect_table *const *)left;
    const inspect_table *const b = *(inspect_table *const *)right;
    const int order = compare_parts(&a->place, &b->place);
    return order != 0 ? order : inspect_compare(a->position, b->position);
}

inspect_table *inspect_find_table(const inspect_model *model, const inspect_place *place) {
    return bsearch(place, model->sorted, model->table_count, sizeof *model->sorted, compare_places);
}

inspect_table *inspect_kernel_table(const inspect_model *model, uint64_t kernel, const char *name) {
    return inspect_find_table(
        model,
        &(inspect_place){.kernel = kernel, .kind = TKWI_PART_WHEEL, .name = inspect_text(name)});
}

const inspect_field *inspect_find_field(const inspect_table *table, const char *name) {
    for (uint32_t i = 0; table != NULL && i < table->field_count; i++) {
        if (tkwi_text_is(table->fields[i].name, name)) {
            return &table->fields[i];
        }
    }
    return NULL;
}

uint64_t inspect_now(const inspect_model *model, int side, uint64_t kernel) {
    const tkwi_content content = model->inputs[side].file.content;
    if (content == TKWI_SCOPE_EXPORT || content == TKWI_OBJECT_EXPORT) {
        return INSPECT_NO_TICK;
    }
    if (content == TKWI_LOOP_SAVE && kernel == INSPECT_LOOPS_KERNEL) {
        kernel = INSPECT_STEPS_KERNEL;
    }
    const inspect_table *const wheel = inspect_kernel_table(model, kernel, "wheel");
    return inspect_cell(inspect_find_field(wheel, "now"), side, 1);
}

/* ---- Building ---- */

static inspect_field *field_for(inspect_table *table, tkwi_text name, tkwi_field_type type) {
    for (uint32_t i = 0; i < table->field_count; i++) {
        inspect_field *const field = &table->fields[i];
        if (field->type == type && inspect_compare_texts(field->name, name) == 0) {
            return field;
        }
    }
    table->fields[table->field_count] = (inspect_field){.name = name, .type = type, .table = table};
    return &table->fields[table->field_count++];
}

/* A wheel's timers and scopes always have all their fields, so that scripts can rely on them. */
static const tkwi_schema *fixed_schema(const inspect_model *model, const inspect_table *table) {
    if (inspect_is_of_loop(model) && table->place.kernel == INSPECT_LOOPS_KERNEL) {
        return NULL;
    }
    return inspect_table_is(table, "timers")   ? &tkwi_timers_schema
           : inspect_table_is(table, "scopes") ? &tkwi_scopes_schema
                                               : NULL;
}

static void add_fixed_fields(inspect_table *table, const tkwi_schema *schema) {
    for (uint32_t i = 0; i < schema->field_count; i++) {
        if (tkwi_field_is_state(schema->fields[i].type)) {
            (void)field_for(table, inspect_text(schema->fields[i].name), schema->fields[i].type);
        }
    }
    if (schema == &tkwi_timers_schema) {
        table->remaining = inspect_find_field(table, "remaining");
    }
}

/* A real-time wheel's clock is worth showing, but is no state, so it is never compared. */
static bool shows_asides(const inspect_model *model, const inspect_place *place) {
    return model->sides == 1 && place->kind == TKWI_PART_REALTIME;
}

static bool add_fields(const inspect_model *model, inspect_table *table, const source *from) {
    tkwi_file_field fields[TKWI_MOST_FIELDS];
    tkwi_section_fields(from->section, fields);
    inspect_field *name = NULL;
    for (uint32_t i = 0; i < from->section->field_count; i++) {
        /* A later release's type may be state, so it counts as a number. */
        const bool is_aside =
            fields[i].type == TKWI_FIELD_KEY || fields[i].type == TKWI_FIELD_ASIDE;
        if (is_aside && !shows_asides(model, &table->place)) {
            continue;
        }
        inspect_field *const field = field_for(table, fields[i].name, fields[i].type);
        if (field->columns[from->side].width != 0) {
            return tkwi_malformed(model->job, "a section has a field twice");
        }
        field->columns[from->side] = fields[i].column;
        field->tails[from->side] = from->section->tail.bytes;
        if (field->type == TKWI_FIELD_ID && name != NULL) {
            name->argument = field;
        }
        name = field->type == TKWI_FIELD_NAME ? field : NULL;
    }
    return true;
}

static bool build_table(const inspect_model *model, inspect_table *table, const source *sources,
                        size_t count, int *side) {
    *table = (inspect_table){.place = sources->place, .position = sources->position};
    const tkwi_schema *const fixed = fixed_schema(model, table);
    uint64_t most_fields = 1 + (fixed != NULL ? fixed->field_count : 0);
    for (size_t i = 0; i < count; i++) {
        most_fields += sources[i].section->field_count;
    }
    table->fields = inspect_allocate(model->job, most_fields, sizeof *table->fields);
    const char *const implied = inspect_implied_field(&table->place);
    if (implied != NULL) {
        (void)field_for(table, inspect_text(implied), TKWI_FIELD_NUMBER);
    }
    if (fixed != NULL) {
        add_fixed_fields(table, fixed);
    }
    if (inspect_has_one_row(&table->place)) {
        table->rows[INSPECT_LEFT] = 1;
        table->rows[INSPECT_RIGHT] = model->sides == INSPECT_SIDES;
    }
    uint32_t sections[INSPECT_SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        *side = sources[i].side;
        if (++sections[*side] > MOST_SECTIONS_A_SIDE) {
            return tkwi_malformed(model->job, "a section comes twice");
        }
        if (table->rows[*side] != 0 && table->rows[*side] != sources[i].section->rows) {
            return tkwi_malformed(model->job, "a section has the wrong number of rows");
        }
        table->rows[*side] = sources[i].section->rows;
        if (!add_fields(model, table, &sources[i])) {
            return false;
        }
    }
    return true;
}

static void list_sources(const inspect_model *model, int side, source *sources, size_t *count) {
    const tkwi_file *const file = &model->inputs[side].file;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const tkwi_file_section *const section = &file->sections[i];
        const tkwi_file_part *const part = &file->parts[section->part];
        const inspect_place place = {part->kernel, part->kind, part->id, part->rank, section->name};
        if (section->part != 0 && (section->has_state || shows_asides(model, &place))) {
            sources[*count] = (source){inspect_known_place(place), section, side, *count};
            ++*count;
        }
    }
}

static void link_tables(const inspect_model *model) {
    for (size_t i = 0; i < model->table_count; i++) {
        const inspect_table *const table = model->tables[i];
        for (inspect_field *field = table->fields; field < table->fields + table->field_count;
             field++) {
            inspect_explain_field(model, field);
            if (field->target != NULL) {
                field->next_to_target = field->target->links;
                field->target->links = field;
            }
        }
        for (int side = 0; side < model->sides; side++) {
            inspect_fill_implied_field(model, table, side);
        }
    }
}

bool inspect_model_build(inspect_model *model, int *faulty_side) {
    uint64_t most = 0;
    for (int side = 0; side < model->sides; side++) {
        most += model->inputs[side].file.section_count;
    }
    source *const sources = inspect_allocate(model->job, most, sizeof *sources);
    size_t count = 0;
    for (int side = 0; side < model->sides; side++) {
        list_sources(model, side, sources, &count);
    }
    qsort(sources, count, sizeof *sources, compare_sources);
    model->sorted = inspect_allocate(model->job, count, sizeof *model->sorted);
    model->tables = inspect_allocate(model->job, count, sizeof(inspect_table *));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_places(&sources[first], &sources[end]) == 0) {
            end++;
        }
        inspect_table *const table = &model->sorted[model->table_count];
        model->tables[model->table_count++] = table;
        if (!build_table(model, table, &sources[first], end - first, faulty_side)) {
            return false;
        }
    }
    qsort(model->tables, model->table_count, sizeof(inspect_table *), compare_positions);
    link_tables(model);
    return true;
}
