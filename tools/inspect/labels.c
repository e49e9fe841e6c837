/* The name, argument and due tick by which a user knows each row. */
#include "model.h"

static void label_by_own_name(const inspect_model *model, inspect_table *table, int side) {
    inspect_label *const labels = inspect_allocate(model->job, table->rows[side], sizeof *labels);
    table->labels[side] = labels;
    for (uint32_t row = 0; row <= table->rows[side]; row++) {
        labels[row].due = INSPECT_NO_TICK;
    }
    for (uint32_t i = 0; i < table->field_count; i++) {
        const inspect_field *const field = &table->fields[i];
        for (uint32_t row = 1; field->type == TKWI_FIELD_NAME && row <= table->rows[side]; row++) {
            const uint64_t name = inspect_cell(field, side, row);
            if (labels[row].name == 0 && name != 0 && name <= model->inputs[side].file.name_count) {
                labels[row].name = (uint32_t)name;
                labels[row].argument = inspect_cell(field->argument, side, row);
            }
        }
    }
}

/* By row: whether a pause or a rate of 0 holds it. A parent comes before its children. */
static bool *held_scopes(const inspect_model *model, const inspect_table *scopes, int side) {
    const uint32_t rows = scopes != NULL ? scopes->rows[side] : 0;
    const inspect_field *const parent = inspect_find_field(scopes, "parent");
    const inspect_field *const pauses = inspect_find_field(scopes, "pauses");
    const inspect_field *const numerator = inspect_find_field(scopes, "numerator");
    const inspect_field *const denominator = inspect_find_field(scopes, "denominator");
    bool *const held = inspect_allocate(model->job, rows, sizeof *held);
    for (uint32_t row = 1; row <= rows; row++) {
        held[row] =
            held[inspect_follow(parent, side, row)] || inspect_cell(pauses, side, row) != 0 ||
            (inspect_cell(numerator, side, row) == 0 && inspect_cell(denominator, side, row) != 0);
    }
    return held;
}

static void find_due_ticks(const inspect_model *model, const inspect_table *timers, int side) {
    const uint64_t now = inspect_now(model, side, timers->place.kernel);
    const inspect_field *const scope = inspect_find_field(timers, "scope");
    const inspect_field *const paused = inspect_find_field(timers, "paused");
    const inspect_field *const ended = inspect_find_field(timers, "ended");
    bool *const held = held_scopes(model, scope->target, side);
    for (uint32_t row = 1; now != INSPECT_NO_TICK && row <= timers->rows[side]; row++) {
        if (inspect_cell(paused, side, row) == 0 && inspect_cell(ended, side, row) == 0 &&
            !held[inspect_follow(scope, side, row)]) {
            timers->labels[side][row].due = now + inspect_cell(timers->remaining, side, row);
        }
    }
    tkwi_job_give(model->job, held);
}

static void lend_name(inspect_label *to, const inspect_label *from) {
    if (to->name == 0) {
        to->name = from->name;
        to->argument = from->argument;
    }
}

/* A nameless timer is known by its action or lens, and a nameless scope by its first timer. */
static void lend_names_along_links(const inspect_table *table, int side) {
    for (uint32_t i = 0; i < table->field_count; i++) {
        const inspect_field *const link = &table->fields[i];
        const bool lends =
            link->target != NULL && (link->is_to_owner || inspect_table_is(link->target, "scopes"));
        for (uint32_t row = 1; lends && row <= table->rows[side]; row++) {
            const uint32_t linked = inspect_follow(link, side, row);
            if (linked != 0) {
                lend_name(&link->target->labels[side][linked], &table->labels[side][row]);
            }
        }
    }
}

static void borrow_from_owners(const inspect_table *table, int side) {
    for (uint32_t row = 1; row <= table->rows[side]; row++) {
        inspect_label *const label = &table->labels[side][row];
        for (uint32_t i = 0; i < table->field_count; i++) {
            const inspect_field *const link = &table->fields[i];
            const uint32_t owner = link->is_to_owner ? inspect_follow(link, side, row) : 0;
            if (owner != 0) {
                const inspect_label *const owners = &link->target->labels[side][owner];
                lend_name(label, owners);
                label->due = label->due == INSPECT_NO_TICK ? owners->due : label->due;
            }
        }
    }
}

void inspect_model_label(const inspect_model *model) {
    for (int side = 0; side < model->sides; side++) {
        for (size_t i = 0; i < model->table_count; i++) {
            label_by_own_name(model, model->tables[i], side);
            if (model->tables[i]->remaining != NULL) {
                find_due_ticks(model, model->tables[i], side);
            }
        }
        /* Parts come after their owners, so names travel from the last table to the first. */
        for (size_t i = model->table_count; i > 0; i--) {
            lend_names_along_links(model->tables[i - 1], side);
        }
        for (size_t i = 0; i < model->table_count; i++) {
            borrow_from_owners(model->tables[i], side);
        }
    }
}
