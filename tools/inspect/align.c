#include "align.h"

#include "sequences.h"
#include "value.h"

#include <stdlib.h>

/* What two rows must share to be paired. Each way is tried on those that the ones before left. */
typedef enum {
    BY_TIMER,
    BY_EVERYTHING, /* with the rows that it owns */
    BY_LABEL,
    BY_ALL_BUT_ARGUMENTS,
    BY_ALL_BUT_NAMES,
    BY_OWNER,
    WAYS
} way;

typedef struct {
    const inspect_model *model;
    uint64_t *name_digests[INSPECT_SIDES];
    uint64_t **owned_digests[INSPECT_SIDES]; /* by sorted table and row */
} aligning;

static uint64_t digest_of_text(tkwi_text text) {
    return text.size != 0 ? tkwi_checksum_of(text.bytes, text.size) : 0;
}

static uint64_t digest_of_name(const aligning *self, int side, uint64_t name) {
    return name <= self->model->inputs[side].file.name_count ? self->name_digests[side][name]
                                                             : name;
}

static uint64_t *owned_digests_of(const aligning *self, const inspect_table *table, int side) {
    return self->owned_digests[side][table - self->model->sorted];
}

/* The same on both sides for rows that are paired, and 1 for any that is not. */
static uint64_t digest_of_link(const inspect_field *link, int side, uint32_t row) {
    const uint32_t linked = inspect_follow(link, side, row);
    const uint32_t partner = linked != 0 ? link->target->partners[side][linked] : 0;
    return linked == 0    ? 0
           : partner == 0 ? 1
                          : 1 + (uint64_t)(side == INSPECT_LEFT ? linked : partner);
}

static uint64_t digest_of_cell(const aligning *self, const inspect_field *field, int side,
                               uint32_t row) {
    const inspect_table *const table = field->table;
    if (field->target != NULL) {
        return digest_of_link(field, side, row);
    }
    if (field->type == TKWI_FIELD_NAME) {
        return digest_of_name(self, side, inspect_cell(field, side, row));
    }
    if (field->type == TKWI_FIELD_BYTES) {
        return digest_of_text(inspect_value_of(self->model, field, side, row).text);
    }
    return field == table->remaining && table->labels[side][row].due != INSPECT_NO_TICK
               ? table->labels[side][row].due
               : inspect_cell(field, side, row);
}

static bool counts_for(way how, const inspect_field *field) {
    switch (how) {
    case BY_TIMER:
        return field->type == TKWI_FIELD_TIMER;
    case BY_LABEL:
    case BY_OWNER:
        return field->is_to_owner && field->target != NULL;
    case BY_ALL_BUT_ARGUMENTS:
        return field->type != TKWI_FIELD_ID;
    case BY_ALL_BUT_NAMES:
        return field->type != TKWI_FIELD_NAME;
    default:
        return true;
    }
}

static uint64_t key_of(const aligning *self, const inspect_table *table, int side, uint32_t row,
                       way how) {
    const inspect_label *const label = &table->labels[side][row];
    uint64_t key =
        how == BY_EVERYTHING ? owned_digests_of(self, table, side)[row]
        : how == BY_LABEL
            ? tkwi_mix(tkwi_mix(0, digest_of_name(self, side, label->name)), label->argument)
            : 0;
    for (uint32_t i = 0; i < table->field_count; i++) {
        if (counts_for(how, &table->fields[i])) {
            key = tkwi_mix(key, digest_of_cell(self, &table->fields[i], side, row));
        }
    }
    return key;
}

/* The ways that go by links alone would pair any two rows that have none. */
static bool can_be_paired(const inspect_table *table, int side, uint32_t row, way how) {
    if (how != BY_TIMER && how != BY_OWNER) {
        return true;
    }
    for (uint32_t i = 0; i < table->field_count; i++) {
        if (counts_for(how, &table->fields[i]) &&
            digest_of_link(&table->fields[i], side, row) > 1) {
            return true;
        }
    }
    return false;
}

static void pair_by_content(const aligning *self, const inspect_table *table) {
    inspect_sequences rows = {.job = self->model->job, .partners = table->partners};
    for (int side = 0; side < INSPECT_SIDES; side++) {
        rows.items[side] = inspect_allocate(rows.job, table->rows[side], sizeof(inspect_item));
    }
    for (way how = BY_TIMER; how < WAYS; how++) {
        for (int side = 0; side < INSPECT_SIDES; side++) {
            rows.counts[side] = 0;
            for (uint32_t row = 1; row <= table->rows[side]; row++) {
                if (table->partners[side][row] == 0 && can_be_paired(table, side, row, how)) {
                    rows.items[side][rows.counts[side]++] =
                        (inspect_item){key_of(self, table, side, row, how), row};
                }
            }
        }
        inspect_pair_items(rows);
    }
    tkwi_job_give(rows.job, rows.items[INSPECT_RIGHT]);
    tkwi_job_give(rows.job, rows.items[INSPECT_LEFT]);
}

/* ---- Pairing by links: a scope is the one that its timers are in ---- */

typedef struct {
    uint64_t rows; /* the left one above the right one */
    uint32_t count;
} vote;

static int compare_votes(const void *left, const void *right) {
    const vote *const a = left;
    const vote *const b = right;
    return a->count != b->count ? inspect_compare(b->count, a->count)
                                : inspect_compare(a->rows, b->rows);
}

static bool are_free(const inspect_table *table, uint32_t left, uint32_t right) {
    return left != 0 && right != 0 && table->partners[INSPECT_LEFT][left] == 0 &&
           table->partners[INSPECT_RIGHT][right] == 0;
}

static void pair_if_free(const inspect_table *table, uint32_t left, uint32_t right) {
    if (are_free(table, left, right)) {
        table->partners[INSPECT_LEFT][left] = right;
        table->partners[INSPECT_RIGHT][right] = left;
    }
}

static size_t gather_votes(const inspect_table *table, vote *votes) {
    size_t count = 0;
    for (const inspect_field *link = table->links; link != NULL; link = link->next_to_target) {
        for (uint32_t row = 1; row <= link->table->rows[INSPECT_LEFT]; row++) {
            const uint32_t partner = link->table->partners[INSPECT_LEFT][row];
            const uint32_t left = inspect_follow(link, INSPECT_LEFT, row);
            const uint32_t right = partner != 0 ? inspect_follow(link, INSPECT_RIGHT, partner) : 0;
            if (are_free(table, left, right)) {
                if (votes != NULL) {
                    votes[count] = (vote){(uint64_t)left << 32 | right, 1};
                }
                count++;
            }
        }
    }
    return count;
}

/* The majority decides, so that one timer in the wrong scope is one difference. */
static void pair_by_links(const aligning *self, const inspect_table *table) {
    vote *const votes =
        inspect_allocate(self->model->job, gather_votes(table, NULL), sizeof *votes);
    const size_t count = gather_votes(table, votes);
    qsort(votes, count, sizeof *votes, compare_votes);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct != 0 && votes[distinct - 1].rows == votes[i].rows) {
            votes[distinct - 1].count++;
        } else {
            votes[distinct++] = votes[i];
        }
    }
    qsort(votes, distinct, sizeof *votes, compare_votes);
    for (size_t i = 0; i < distinct; i++) {
        pair_if_free(table, (uint32_t)(votes[i].rows >> 32), (uint32_t)votes[i].rows);
    }
    tkwi_job_give(self->model->job, votes);
}

/* A parent comes before its children, so one sweep from the end reaches every ancestor. */
static void pair_ancestors(const inspect_table *table) {
    for (const inspect_field *link = table->links; link != NULL; link = link->next_to_target) {
        for (uint32_t row = table->rows[INSPECT_LEFT]; link->table == table && row != 0; row--) {
            const uint32_t partner = table->partners[INSPECT_LEFT][row];
            if (partner != 0) {
                pair_if_free(table, inspect_follow(link, INSPECT_LEFT, row),
                             inspect_follow(link, INSPECT_RIGHT, partner));
            }
        }
    }
}

/* ---- All tables ---- */

/* Two actions' timers may differ only in their steps. So each row's digest joins its owner's. */
static void digest_owned_rows(const aligning *self, const inspect_table *table, int side) {
    for (uint32_t row = table->rows[side]; row != 0; row--) {
        for (uint32_t i = 0; i < table->field_count; i++) {
            const inspect_field *const link = &table->fields[i];
            const uint32_t owner = link->is_to_owner ? inspect_follow(link, side, row) : 0;
            if (owner != 0) {
                owned_digests_of(self, link->target, side)[owner] +=
                    tkwi_mix(0, key_of(self, table, side, row, BY_EVERYTHING));
            }
        }
    }
}

static void prepare_side(aligning *self, int side) {
    const inspect_model *const model = self->model;
    const tkwi_file *const file = &model->inputs[side].file;
    self->name_digests[side] = inspect_allocate(model->job, file->name_count, sizeof(uint64_t));
    for (uint32_t name = file->name_count; name != 0; name--) {
        self->name_digests[side][name] = digest_of_text(tkwi_file_name(file, name));
    }
    self->owned_digests[side] =
        inspect_allocate(model->job, model->table_count, sizeof(uint64_t *));
    for (size_t i = 0; i < model->table_count; i++) {
        inspect_table *const table = &model->sorted[i];
        table->partners[side] = inspect_allocate(model->job, table->rows[side], sizeof(uint32_t));
        self->owned_digests[side][i] =
            inspect_allocate(model->job, table->rows[side], sizeof(uint64_t));
    }
    for (size_t i = model->table_count; i > 0; i--) {
        digest_owned_rows(self, model->tables[i - 1], side);
    }
}

/* Scopes and notices say little of themselves, so they wait for all that links to them. */
static bool is_known_by_links(const inspect_table *table) {
    return inspect_table_is(table, "scopes") || inspect_table_is(table, "notices");
}

static void pair_table(const aligning *self, const inspect_table *table) {
    pair_by_links(self, table);
    pair_ancestors(table);
    pair_by_content(self, table);
}

void inspect_align(const inspect_model *model) {
    aligning self = {.model = model};
    prepare_side(&self, INSPECT_LEFT);
    prepare_side(&self, INSPECT_RIGHT);
    for (size_t i = 0; i < model->table_count; i++) {
        if (!is_known_by_links(model->tables[i])) {
            pair_table(&self, model->tables[i]);
        }
    }
    /* A loop's object may be known only by a timer in one of its wheels' scopes, and then tells
     * which its other scopes are. */
    for (size_t i = 0; i < model->table_count; i++) {
        if (is_known_by_links(model->tables[i])) {
            pair_by_links(&self, model->tables[i]);
        }
    }
    for (size_t i = 0; i < model->table_count; i++) {
        if (is_known_by_links(model->tables[i])) {
            pair_table(&self, model->tables[i]);
        }
    }
}
