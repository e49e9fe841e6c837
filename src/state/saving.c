/* What a layer's walk calls. */
#include "state/ages.h"
#include "state/walk.h"

#include <inttypes.h>

tkwi_output *tkwi_write_section(tkwi_saving *saving, const tkwi_schema *schema, uint32_t expected) {
    TKWI_ASSERT(schema->field_count - 1 < TKWI_MOST_FIELDS);
    tkwi_walk *const walk = saving->walk;
    tkwi_output *const output = tkwi_job_take(
        saving->job, sizeof *output + schema->field_count * sizeof(tkwi_output_column), 1);
    if (output == NULL) {
        return &walk->spare_section;
    }
    *output = (tkwi_output){.field_count = schema->field_count,
                            .room = expected,
                            .hashing = walk->hashing,
                            .job = saving->job,
                            .schema = schema,
                            .columns = (tkwi_output_column *)(void *)(output + 1),
                            .spare_row = walk->spare_row};
    tkwi_output **last = &saving->sections;
    while (*last != NULL) {
        last = &(*last)->following;
    }
    return *last = output;
}

void tkwi_write_table(tkwi_saving *saving, const tkwi_table *table) {
    if (saving->walk->hashing) {
        return;
    }
    if (saving->tables == NULL) {
        saving->tables = tkwi_write_section(saving, &tkwi_tables_schema, 2);
    }
    const tkwi_table_ages none = {0};
    const tkwi_table_ages ages = saving->is_export ? none : tkwi_survey_ages(table);
    uint64_t *const row = tkwi_add_row(saving->tables);
    row[TKWI_TABLES_SALT] = table->salt >> TKWI_MOST_INDEX_BITS;
    row[TKWI_TABLES_FLOOR] = ages.floor;
    if (ages.last_worn == 0) {
        return;
    }
    row[TKWI_TABLES_WORN] = ages.last_worn;
    row[TKWI_TABLES_INDEX_BITS] = tkwi_bit_count(table->index_mask);
    if (saving->worn == NULL) {
        saving->worn = tkwi_write_section(saving, &tkwi_worn_schema, ages.last_worn);
    }
    for (uint32_t index = 1; index <= ages.last_worn; index++) {
        const uint64_t age = tkwi_table_unused_age(table, index);
        *tkwi_add_row(saving->worn) = age > TKWI_WORN_AGE ? age : 0;
    }
}

uint32_t tkwi_number_new_name(tkwi_walk *walk, const tkwi_name *name) {
    uint64_t *const row = tkwi_add_row(walk->names);
    *row = tkwi_add_bytes(walk->names, name->text, name->length);
    return walk->name_numbers[name->index] = walk->names->rows;
}

uint64_t tkwi_ask_for_id(tkwi_job *job, const tkwi_name *name, void *arg) {
    uint64_t id = 0;
    if (job->status == TKW_OK && !name->to_id(job->user, arg, &id)) {
        tkwi_fail(job, TKW_UNNAMED, "The name \"%s\" has no id for the argument 0x%" PRIxPTR ".",
                  tkwi_quote(name->text, name->length).text, (uintptr_t)arg);
    }
    return id;
}

static bool is_owned_callback(uintptr_t fn) {
    const tkw_owned_fns *const owned = tkw_owned_callbacks();
    return fn == (uintptr_t)owned->timer || fn == (uintptr_t)owned->loop ||
           fn == (uintptr_t)owned->tickable || fn == (uintptr_t)owned->action ||
           fn == (uintptr_t)owned->routine || fn == (uintptr_t)owned->setter ||
           fn == (uintptr_t)owned->number_setter || fn == (uintptr_t)owned->curve ||
           fn == (uintptr_t)owned->lens;
}

void tkwi_refuse_nameless(tkwi_job *job, uintptr_t fn, const char *whose) {
    if (is_owned_callback(fn)) {
        tkwi_fail(job, TKW_UNNAMED,
                  "The callback of %s is a C++ lambda, a task or a tkw_owned, and has no name.",
                  whose);
    } else {
        tkwi_fail(job, TKW_UNNAMED, "The callback at 0x%" PRIxPTR ", of %s, has no name.", fn,
                  whose);
    }
}

const tkwi_name *tkwi_name_for(tkwi_job *job, tkwi_name_kind kind, uintptr_t fn,
                               const char *whose) {
    const tkwi_name *const name = tkwi_name_of(job->names, kind, fn);
    if (name == NULL) {
        tkwi_refuse_nameless(job, fn, whose);
    }
    return name;
}

void tkwi_write_callback(tkwi_saving *saving, tkwi_name_kind kind, uintptr_t fn, void *arg,
                         uint64_t *name_and_id, const char *whose) {
    const tkwi_name *const name = fn != 0 ? tkwi_name_for(saving->job, kind, fn, whose) : NULL;
    if (name != NULL) {
        name_and_id[0] = tkwi_name_number(saving->walk, name);
        name_and_id[1] = tkwi_id_of(saving->job, name, arg);
    }
}

void tkwi_write_target(tkwi_saving *saving, void *target, uintptr_t shape, uint64_t *name_and_id) {
    const tkw_names *const names = saving->job->names;
    for (uint32_t i = 0; names != NULL && i < names->target_count; i++) {
        uint64_t id = 0;
        if (names->targets[i]->address == shape &&
            names->targets[i]->to_id(saving->job->user, target, &id)) {
            name_and_id[0] = tkwi_name_number(saving->walk, names->targets[i]);
            name_and_id[1] = id;
            return;
        }
    }
    tkwi_fail(saving->job, TKW_UNNAMED,
              "No name of its type and size has an id for a property's target, at 0x%" PRIxPTR ".",
              (uintptr_t)target);
}
