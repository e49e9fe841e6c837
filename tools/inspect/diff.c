/* Two files: the differences between their paired rows, and the rows that only one has. */
#include "align.h"
#include "inspect.h"
#include "known.h"
#include "sequences.h"
#include "titles.h"

typedef struct {
    const inspect_model *model;
    const inspect_options *options;
    inspect_output *out;
    uint64_t count;
} comparing;

typedef struct {
    const inspect_table *table;   /* NULL if it is of the files themselves */
    uint32_t rows[INSPECT_SIDES]; /* 0 on a side that lacks it */
    tkwi_text field;
    inspect_value values[INSPECT_SIDES];
} difference;

/* What a difference is said to be of. */
typedef struct {
    inspect_value tick;
    inspect_value name;
    inspect_value argument;
    inspect_value due;
} subject;

/* ---- Output ---- */

static subject subject_of(const comparing *self, const difference *found) {
    const inspect_table *const table = found->table;
    const int side = table == NULL || found->rows[INSPECT_LEFT] != 0 ? INSPECT_LEFT : INSPECT_RIGHT;
    subject about = {.tick = inspect_tick(
                         inspect_now(self->model, side, table != NULL ? table->place.kernel : 0))};
    if (table != NULL) {
        const inspect_label *const label = &table->labels[side][found->rows[side]];
        about.name = inspect_name(self->model, side, label->name);
        about.argument.kind = label->name != 0 ? INSPECT_ID : INSPECT_NONE;
        about.argument.number = label->argument;
        about.due = inspect_tick(label->due);
    }
    return about;
}

static void print_if_any(inspect_output *out, const char *before, inspect_value value,
                         const char *after) {
    if (value.kind != INSPECT_NONE) {
        inspect_put(out, before);
        inspect_print(out, value);
        inspect_put(out, after);
    }
}

static void print_difference(const comparing *self, const difference *found) {
    inspect_output *const out = self->out;
    const subject about = subject_of(self, found);
    const uint32_t left = found->rows[INSPECT_LEFT];
    const uint32_t right = found->rows[INSPECT_RIGHT];
    print_if_any(out, "tick ", about.tick, ": ");
    if (found->table == NULL) {
        inspect_put(out, "file");
    } else {
        inspect_print_table(out, self->model, found->table);
        if (!inspect_has_one_row(&found->table->place)) {
            inspect_put_between(out, " #", left != 0 ? left : right, "");
        }
    }
    print_if_any(out, ", ", about.name, "");
    print_if_any(out, ", argument ", about.argument, "");
    if (!tkwi_text_is(found->field, "due")) {
        print_if_any(out, ", due ", about.due, "");
    }
    if (found->table != NULL && (left == 0 || right == 0)) {
        inspect_put(out, ": only in ");
        inspect_print(out, inspect_path(self->model, left != 0 ? INSPECT_LEFT : INSPECT_RIGHT));
    } else {
        inspect_put(out, ": ");
        inspect_print_heading(out, found->field);
        inspect_put(out, " ");
        inspect_print(out, found->values[INSPECT_LEFT]);
        inspect_put(out, " != ");
        inspect_print(out, found->values[INSPECT_RIGHT]);
    }
    inspect_put(out, "\n");
}

static inspect_value row_value(uint32_t row) {
    return (inspect_value){.kind = row != 0 ? INSPECT_ROW : INSPECT_NONE, .number = row};
}

static void print_difference_as_json(const comparing *self, const difference *found) {
    inspect_output *const out = self->out;
    const subject about = subject_of(self, found);
    inspect_put(out, self->count == 0 ? "\n  {" : ",\n  {");
    if (found->table != NULL) {
        inspect_print_table_members(out, self->model, found->table);
    } else {
        inspect_member(out, "", "section", inspect_word("file"));
    }
    inspect_member(out, ", ", "tick", about.tick);
    inspect_member(out, ", ", "name", about.name);
    inspect_member(out, ", ", "argument", about.argument);
    inspect_member(out, ", ", "due", about.due);
    inspect_member(out, ", ", "left_row", row_value(found->rows[INSPECT_LEFT]));
    inspect_member(out, ", ", "right_row", row_value(found->rows[INSPECT_RIGHT]));
    inspect_member(out, ", ", "field", inspect_quoted(found->field));
    inspect_member(out, ", ", "left", found->values[INSPECT_LEFT]);
    inspect_member(out, ", ", "right", found->values[INSPECT_RIGHT]);
    inspect_put(out, "}");
}

static void report(comparing *self, const difference *found) {
    if (self->count < self->options->limit && self->options->as_json) {
        print_difference_as_json(self, found);
    } else if (self->count < self->options->limit) {
        if (self->count == 0) {
            inspect_print_file(self->out, self->model, INSPECT_LEFT);
            inspect_print_file(self->out, self->model, INSPECT_RIGHT);
        }
        print_difference(self, found);
    }
    self->count++;
}

/* ---- Comparing ---- */

/* Whether the same cell means the same in both files. */
static bool is_self_contained(const inspect_field *field) {
    return !field->is_link && field->denominator == NULL && field->type != TKWI_FIELD_NAME &&
           field->type != TKWI_FIELD_BYTES;
}

static void compare_field(comparing *self, const inspect_field *field, uint32_t left,
                          uint32_t right) {
    if (is_self_contained(field) && field != field->table->remaining &&
        inspect_cell(field, INSPECT_LEFT, left) == inspect_cell(field, INSPECT_RIGHT, right)) {
        return;
    }
    const inspect_table *const table = field->table;
    difference found = {.table = table, .rows = {left, right}, .field = field->name};
    const uint64_t dues[INSPECT_SIDES] = {table->labels[INSPECT_LEFT][left].due,
                                          table->labels[INSPECT_RIGHT][right].due};
    /* Saves of different ticks agree on a timer that is due on the same one. */
    const bool is_by_due = field == table->remaining && dues[INSPECT_LEFT] != INSPECT_NO_TICK &&
                           dues[INSPECT_RIGHT] != INSPECT_NO_TICK;
    for (int side = 0; side < INSPECT_SIDES; side++) {
        found.values[side] = is_by_due
                                 ? inspect_tick(dues[side])
                                 : inspect_value_of(self->model, field, side, found.rows[side]);
    }
    const uint32_t linked[INSPECT_SIDES] = {inspect_follow(field, INSPECT_LEFT, left),
                                            inspect_follow(field, INSPECT_RIGHT, right)};
    const bool is_same =
        linked[INSPECT_LEFT] != 0 && linked[INSPECT_RIGHT] != 0
            ? field->target->partners[INSPECT_LEFT][linked[INSPECT_LEFT]] == linked[INSPECT_RIGHT]
            : inspect_values_match(found.values[INSPECT_LEFT], found.values[INSPECT_RIGHT]);
    if (!is_same) {
        found.field = is_by_due ? inspect_text("due") : field->name;
        report(self, &found);
    }
}

static void report_move(comparing *self, const inspect_table *table, uint32_t left) {
    const uint32_t right = table->partners[INSPECT_LEFT][left];
    report(self, &(difference){.table = table,
                               .rows = {left, right},
                               .field = inspect_text("order"),
                               .values = {row_value(left), row_value(right)}});
}

/* An action that one side lacks is one difference, and not one more for each of its steps. */
static bool goes_with_missing_owner(const inspect_table *table, int side, uint32_t row) {
    for (uint32_t i = 0; i < table->field_count; i++) {
        const inspect_field *const link = &table->fields[i];
        const uint32_t owner = link->is_to_owner ? inspect_follow(link, side, row) : 0;
        const bool comes_first =
            owner != 0 &&
            (link->target == table ? owner < row : link->target->position < table->position);
        if (comes_first && link->target->partners[side][owner] == 0) {
            return true;
        }
    }
    return false;
}

static void report_if_alone(comparing *self, const inspect_table *table, int side, uint32_t row) {
    if (table->partners[side][row] == 0 && !goes_with_missing_owner(table, side, row)) {
        difference found = {.table = table, .field = inspect_text("presence")};
        found.rows[side] = row;
        found.values[side] = inspect_word("present");
        found.values[1 - side] = inspect_word("absent");
        report(self, &found);
    }
}

static void compare_table(comparing *self, const inspect_table *table, bool with_order) {
    const uint32_t *const partners = table->partners[INSPECT_LEFT];
    bool *const moved = inspect_find_moved(self->model->job, partners, table->rows[INSPECT_LEFT]);
    uint32_t right = 1;
    for (uint32_t left = 1; left <= table->rows[INSPECT_LEFT]; left++) {
        for (; !moved[left] && right < partners[left]; right++) {
            report_if_alone(self, table, INSPECT_RIGHT, right);
        }
        report_if_alone(self, table, INSPECT_LEFT, left);
        const uint64_t count_before = self->count;
        for (uint32_t i = 0; partners[left] != 0 && i < table->field_count; i++) {
            compare_field(self, &table->fields[i], left, partners[left]);
        }
        /* A timer that was reset has a new place too, which is no news. */
        if (moved[left] && with_order && self->count == count_before) {
            report_move(self, table, left);
        }
    }
    for (; right <= table->rows[INSPECT_RIGHT]; right++) {
        report_if_alone(self, table, INSPECT_RIGHT, right);
    }
    tkwi_job_give(self->model->job, moved);
}

/* One state has one order of rows, so the same state needs no pairing. */
static bool is_same_row_by_row(const inspect_model *model, const inspect_table *table) {
    bool is_same = table->rows[INSPECT_LEFT] == table->rows[INSPECT_RIGHT];
    for (uint32_t i = 0; i < table->field_count; i++) {
        const inspect_field *const field = &table->fields[i];
        for (uint32_t row = 1; is_same && row <= table->rows[INSPECT_LEFT]; row++) {
            is_same =
                is_self_contained(field)
                    ? inspect_cell(field, INSPECT_LEFT, row) ==
                          inspect_cell(field, INSPECT_RIGHT, row)
                    : inspect_values_match(inspect_value_of(model, field, INSPECT_LEFT, row),
                                           inspect_value_of(model, field, INSPECT_RIGHT, row));
        }
    }
    return is_same;
}

static void compare_files(comparing *self) {
    const inspect_model *const model = self->model;
    if (model->inputs[INSPECT_LEFT].file.content != model->inputs[INSPECT_RIGHT].file.content) {
        report(self, &(difference){.field = inspect_text("holds"),
                                   .values = {inspect_content(model, INSPECT_LEFT),
                                              inspect_content(model, INSPECT_RIGHT)}});
        return;
    }
    size_t same = 0;
    while (same < model->table_count && is_same_row_by_row(model, model->tables[same])) {
        same++;
    }
    if (same == model->table_count) {
        return;
    }
    inspect_align(model);
    /* The clocks come first: if they differ, so does nearly all else. */
    for (int clocks = 1; clocks >= 0; clocks--) {
        for (size_t i = 0; i < model->table_count; i++) {
            const inspect_table *const table = model->tables[i];
            if (inspect_has_one_row(&table->place) == (clocks != 0)) {
                compare_table(self, table, inspect_has_own_order(&table->place));
            }
        }
    }
    /* The other tables' orders mostly follow from what is reported already. If nothing is, they are
     * the difference. */
    for (size_t i = 0; self->count == 0 && i < model->table_count; i++) {
        if (!inspect_has_own_order(&model->tables[i]->place)) {
            compare_table(self, model->tables[i], true);
        }
    }
}

int inspect_diff(const inspect_model *model, const inspect_options *options, inspect_output *out) {
    comparing self = {.model = model, .options = options, .out = out};
    if (options->as_json) {
        inspect_put(out, "{\"left\": {");
        inspect_print_file_members(out, model, INSPECT_LEFT);
        inspect_put(out, "},\n\"right\": {");
        inspect_print_file_members(out, model, INSPECT_RIGHT);
        inspect_put(out, "},\n\"differences\": [");
    }
    compare_files(&self);
    if (options->as_json) {
        inspect_member(out, "],\n", "count", inspect_number(self.count));
        inspect_put(out, "}\n");
    } else if (self.count > options->limit && options->limit != 0) {
        inspect_put_between(out, "and ", self.count - options->limit,
                            " more (--limit shows them)\n");
    }
    return self.count == 0 ? INSPECT_SAME : INSPECT_DIFFERENT;
}
