#include "implied.h"

enum {
    KIND_ROUTINE = 2,
    KIND_PROPERTY = 3,
    CELL_SIZE = 8
};

const char *inspect_implied_field(const inspect_place *place) {
    if (place->kind != TKWI_PART_ACTIONS) {
        return NULL;
    }
    if (tkwi_text_is(place->name, "steps")) {
        return "action";
    }
    return tkwi_text_is(place->name, "routines") || tkwi_text_is(place->name, "properties") ? "step"
                                                                                            : NULL;
}

static void set_cell(unsigned char *cells, uint32_t row, uint64_t value) {
    tkwi_store_8(cells + (size_t)(row - 1) * CELL_SIZE, value);
}

/* The nth tree is the nth action's. Those after the last action's are not started. */
static void find_actions(const inspect_field *action, int side, unsigned char *cells) {
    const inspect_field *const parent = inspect_find_field(action->table, "parent");
    uint32_t trees = 0;
    for (uint32_t row = 1; row <= action->table->rows[side]; row++) {
        trees += inspect_cell(parent, side, row) == 0 ? 1 : 0;
        set_cell(cells, row, trees <= action->target->rows[side] ? trees : 0);
    }
}

/* The nth row is of the nth step of its kind. */
static void find_steps(const inspect_field *step, int side, unsigned char *cells) {
    const inspect_field *const kind = inspect_find_field(step->target, "kind");
    const uint64_t wanted =
        tkwi_text_is(step->table->place.name, "routines") ? KIND_ROUTINE : KIND_PROPERTY;
    uint32_t found = 0;
    for (uint32_t row = 1; row <= step->target->rows[side] && found < step->table->rows[side];
         row++) {
        if (inspect_cell(kind, side, row) == wanted) {
            set_cell(cells, ++found, row);
        }
    }
}

void inspect_fill_implied_field(const inspect_model *model, const inspect_table *table, int side) {
    inspect_field *const field = table->fields;
    if (inspect_implied_field(&table->place) == NULL || field->target == NULL ||
        field->columns[side].width != 0) {
        return;
    }
    unsigned char *const cells = inspect_allocate(model->job, table->rows[side], CELL_SIZE);
    (tkwi_text_is(field->name, "action") ? find_actions : find_steps)(field, side, cells);
    field->columns[side] = (tkwi_column){cells, UINT64_MAX, CELL_SIZE};
}
