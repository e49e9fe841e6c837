/* One file: its counts by name, and its tables. */
#include "inspect.h"
#include "known.h"
#include "titles.h"

#include <stdlib.h>

enum {
    SIDE = INSPECT_LEFT,
    WIDEST_PADDING = 40, /* a longer value pushes only its own line aside */
    COUNT_WIDTH = 10,
    COLUMN_GAP = 2
};

typedef struct {
    const inspect_model *model;
    const inspect_options *options;
    inspect_output *out;
} showing;

static void pad(inspect_output *out, size_t used, size_t width) {
    inspect_put_spaces(out, (used < width ? width - used : 0) + COLUMN_GAP);
}

static size_t widened(size_t width, size_t wanted) {
    return wanted > width && wanted <= WIDEST_PADDING ? wanted : width;
}

static bool is_wanted_name(const showing *self, uint64_t number) {
    const inspect_value name = inspect_name(self->model, SIDE, number);
    return self->options->name == NULL ||
           (name.kind == INSPECT_TEXT && tkwi_text_is(name.text, self->options->name));
}

/* ---- Counts ---- */

typedef struct {
    const inspect_table *table;
    size_t table_order;
    inspect_value name;
    uint64_t count;
} tally;

/* The most first. */
static int compare_tallies(const void *left, const void *right) {
    const tally *const a = left;
    const tally *const b = right;
    return a->table != b->table   ? inspect_compare(a->table_order, b->table_order)
           : a->count != b->count ? inspect_compare(b->count, a->count)
                                  : inspect_compare_texts(a->name.text, b->name.text);
}

typedef struct {
    uint32_t *counts; /* by name; all 0 between tables */
    uint32_t *met;    /* the names whose count is not 0 */
    tally *tallies;
    size_t tally_count;
} counting;

/* A row counts once for each name that it has, or else under no name. */
static void count_table(const showing *self, size_t order, counting *all) {
    const inspect_table *const table = self->model->tables[order];
    const uint32_t last_name = self->model->inputs[SIDE].file.name_count;
    uint32_t met = 0;
    for (uint32_t row = 1; row <= table->rows[SIDE]; row++) {
        bool has_name = false;
        for (uint32_t i = 0; i <= table->field_count; i++) {
            const bool is_name = i < table->field_count && table->fields[i].type == TKWI_FIELD_NAME;
            const uint64_t name = is_name ? inspect_cell(&table->fields[i], SIDE, row) : 0;
            if ((name != 0 && name <= last_name) || (i == table->field_count && !has_name)) {
                has_name = true;
                if (all->counts[name]++ == 0) {
                    all->met[met++] = (uint32_t)name;
                }
            }
        }
    }
    for (uint32_t i = 0; i < met; i++) {
        const uint32_t name = all->met[i];
        if (is_wanted_name(self, name)) {
            all->tallies[all->tally_count++] =
                (tally){table, order, inspect_name(self->model, SIDE, name), all->counts[name]};
        }
        all->counts[name] = 0;
    }
}

static counting count_names(const showing *self) {
    const inspect_model *const model = self->model;
    const uint64_t names = model->inputs[SIDE].file.name_count;
    uint64_t most = 0;
    for (size_t i = 0; i < model->table_count; i++) {
        uint64_t cells = 0;
        for (uint32_t field = 0; field < model->tables[i]->field_count; field++) {
            const bool is_name = model->tables[i]->fields[field].type == TKWI_FIELD_NAME;
            cells += is_name ? model->tables[i]->rows[SIDE] : 0;
        }
        most += 1 + (cells < names ? cells : names);
    }
    counting all = {.counts = inspect_allocate(model->job, names, sizeof *all.counts),
                    .met = inspect_allocate(model->job, names, sizeof *all.met),
                    .tallies = inspect_allocate(model->job, most, sizeof *all.tallies)};
    for (size_t i = 0; i < model->table_count; i++) {
        if (!inspect_has_one_row(&model->tables[i]->place)) {
            count_table(self, i, &all);
        }
    }
    qsort(all.tallies, all.tally_count, sizeof *all.tallies, compare_tallies);
    return all;
}

static void print_counts(const showing *self, const counting *all) {
    inspect_output *const out = self->out;
    if (all->tally_count == 0) {
        inspect_put(out, self->options->name != NULL ? "\nNothing has that name.\n"
                                                     : "\nNothing is pending.\n");
        return;
    }
    size_t width = strlen("name");
    for (size_t i = 0; i < all->tally_count; i++) {
        width = widened(width, inspect_print(NULL, all->tallies[i].name));
    }
    inspect_put(out, "\n     count  ");
    pad(out, inspect_put(out, "name"), width);
    inspect_put(out, "in\n");
    for (const tally *next = all->tallies; next < all->tallies + all->tally_count; next++) {
        const size_t digits = inspect_put_number(NULL, next->count);
        inspect_put_spaces(out, digits < COUNT_WIDTH ? COUNT_WIDTH - digits : 0);
        pad(out, inspect_put_number(out, next->count), 0);
        pad(out, inspect_print(out, next->name), width);
        inspect_print_table(out, self->model, next->table);
        inspect_put(out, "\n");
    }
}

static void print_counts_as_json(const showing *self, const counting *all) {
    inspect_put(self->out, ",\n\"counts\": [");
    for (size_t i = 0; i < all->tally_count; i++) {
        inspect_put(self->out, i == 0 ? "\n  {" : ",\n  {");
        inspect_print_table_members(self->out, self->model, all->tallies[i].table);
        inspect_member(self->out, ", ", "name", all->tallies[i].name);
        inspect_member(self->out, ", ", "count", inspect_number(all->tallies[i].count));
        inspect_put(self->out, "}");
    }
    inspect_put(self->out, "]");
}

/* ---- Lists ---- */

typedef struct {
    uint64_t due;
    uint64_t group;
    uint32_t row;
} listed_row;

typedef enum {
    OF_FIELD,
    OF_ROW,
    OF_DUE
} column_kind;

typedef struct {
    column_kind kind;
    tkwi_text heading;
    const inspect_field *field;
    size_t width;
} column;

typedef struct {
    const inspect_table *table;
    listed_row *rows;
    uint32_t count;
    uint32_t shown;
    column *columns;
    uint32_t column_count;
} listing;

/* As they will be called. */
static int compare_rows(const void *left, const void *right) {
    const listed_row *const a = left;
    const listed_row *const b = right;
    return a->due != b->due       ? inspect_compare(a->due, b->due)
           : a->group != b->group ? inspect_compare(a->group, b->group)
                                  : inspect_compare(a->row, b->row);
}

static bool is_wanted_row(const showing *self, const inspect_table *table, uint32_t row) {
    bool is_wanted = self->options->name == NULL;
    for (uint32_t i = 0; !is_wanted && i < table->field_count; i++) {
        is_wanted = table->fields[i].type == TKWI_FIELD_NAME &&
                    is_wanted_name(self, inspect_cell(&table->fields[i], SIDE, row));
    }
    return is_wanted;
}

/* Text leaves out the fields that are 0 in every row, but for a name's argument. */
static void choose_columns(const showing *self, listing *list) {
    const inspect_table *const table = list->table;
    column *next = list->columns;
    *next++ = (column){.kind = OF_ROW, .heading = inspect_text("row")};
    if (table->remaining != NULL) {
        *next++ = (column){.kind = OF_DUE, .heading = inspect_text("due")};
    }
    for (const inspect_field *field = table->fields; field < table->fields + table->field_count;
         field++) {
        const bool is_argument = field->type == TKWI_FIELD_ID && next[-1].field != NULL &&
                                 next[-1].field->type == TKWI_FIELD_NAME;
        const inspect_field *const telling =
            field->denominator != NULL ? field->denominator : field;
        if (self->options->as_json || telling->columns[SIDE].width != 0 || is_argument) {
            *next++ = (column){.heading = field->name, .field = field};
        }
    }
    list->column_count = (uint32_t)(next - list->columns);
}

static listing list_table(const showing *self, const inspect_table *table) {
    tkwi_job *const job = self->model->job;
    listing list = {.table = table,
                    .rows = inspect_allocate(job, table->rows[SIDE], sizeof *list.rows),
                    .columns = inspect_allocate(job, table->field_count + 2, sizeof(column))};
    const inspect_field *const group = inspect_find_field(table, "group");
    for (uint32_t row = 1; row <= table->rows[SIDE]; row++) {
        if (is_wanted_row(self, table, row)) {
            list.rows[list.count++] =
                (listed_row){table->labels[SIDE][row].due, inspect_cell(group, SIDE, row), row};
        }
    }
    if (table->remaining != NULL) {
        qsort(list.rows, list.count, sizeof *list.rows, compare_rows);
    }
    list.shown = list.count < self->options->limit ? list.count : (uint32_t)self->options->limit;
    choose_columns(self, &list);
    return list;
}

static inspect_value value_in(const showing *self, const column *in, const listed_row *row) {
    return in->kind == OF_ROW   ? (inspect_value){.kind = INSPECT_ROW, .number = row->row}
           : in->kind == OF_DUE ? inspect_tick(row->due)
                                : inspect_value_of(self->model, in->field, SIDE, row->row);
}

/* A null `row` gives the headings. */
static void print_line(const showing *self, const listing *list, const listed_row *row) {
    pad(self->out, 0, 0);
    for (uint32_t i = 0; i < list->column_count; i++) {
        const column *const in = &list->columns[i];
        const size_t used = row != NULL ? inspect_print(self->out, value_in(self, in, row))
                                        : inspect_print_heading(self->out, in->heading);
        if (i + 1 < list->column_count) {
            pad(self->out, used, in->width);
        }
    }
    inspect_put(self->out, "\n");
}

static void print_list(const showing *self, const listing *list) {
    for (column *in = list->columns; in < list->columns + list->column_count; in++) {
        in->width = widened(0, inspect_print_heading(NULL, in->heading));
        for (uint32_t i = 0; i < list->shown; i++) {
            in->width = widened(in->width, inspect_print(NULL, value_in(self, in, &list->rows[i])));
        }
    }
    inspect_put(self->out, "\n");
    inspect_print_table(self->out, self->model, list->table);
    inspect_put(self->out, ":\n");
    print_line(self, list, NULL);
    for (uint32_t i = 0; i < list->shown; i++) {
        print_line(self, list, &list->rows[i]);
    }
    if (list->shown < list->count) {
        inspect_put_between(self->out, "  and ", list->count - list->shown, " more\n");
    }
}

/* A table that always has one row takes one line, and none if it would tell only the tick. */
static void print_single_row(const showing *self, const listing *list) {
    if (list->column_count == 1 ||
        (list->column_count == 2 && tkwi_text_is(list->columns[1].heading, "now"))) {
        return;
    }
    inspect_put(self->out, "\n");
    inspect_print_table(self->out, self->model, list->table);
    for (uint32_t i = 1; i < list->column_count; i++) {
        inspect_put(self->out, i == 1 ? ": " : ", ");
        inspect_print_heading(self->out, list->columns[i].heading);
        inspect_put(self->out, " ");
        inspect_print(self->out, value_in(self, &list->columns[i], list->rows));
    }
    inspect_put(self->out, "\n");
}

static void print_list_as_json(const showing *self, const listing *list, bool is_first) {
    inspect_put(self->out, is_first ? "\n  {" : ",\n  {");
    inspect_print_table_members(self->out, self->model, list->table);
    inspect_member(self->out, ", ", "count", inspect_number(list->count));
    inspect_put(self->out, ", \"rows\": [");
    for (uint32_t i = 0; i < list->shown; i++) {
        inspect_put(self->out, i == 0 ? "\n    {" : ",\n    {");
        for (const column *in = list->columns; in < list->columns + list->column_count; in++) {
            inspect_print_member(self->out, in == list->columns ? "" : ", ", in->heading,
                                 value_in(self, in, &list->rows[i]));
        }
        inspect_put(self->out, "}");
    }
    inspect_put(self->out, "]}");
}

static void print_lists(const showing *self) {
    bool is_first = true;
    for (size_t i = 0; i < self->model->table_count; i++) {
        const listing list = list_table(self, self->model->tables[i]);
        if (list.count != 0) {
            if (self->options->as_json) {
                print_list_as_json(self, &list, is_first);
            } else if (inspect_has_one_row(&list.table->place)) {
                print_single_row(self, &list);
            } else {
                print_list(self, &list);
            }
            is_first = false;
        }
        tkwi_job_give(self->model->job, list.columns);
        tkwi_job_give(self->model->job, list.rows);
    }
}

void inspect_show(const inspect_model *model, const inspect_options *options, inspect_output *out) {
    const showing self = {model, options, out};
    const counting all = count_names(&self);
    if (!options->as_json) {
        inspect_print_file(out, model, SIDE);
        print_counts(&self, &all);
        if (!options->only_counts) {
            print_lists(&self);
        }
        return;
    }
    inspect_put(out, "{");
    inspect_print_file_members(out, model, SIDE);
    print_counts_as_json(&self, &all);
    if (!options->only_counts) {
        inspect_put(out, ",\n\"lists\": [");
        print_lists(&self);
        inspect_put(out, "]");
    }
    inspect_put(out, "}\n");
}
