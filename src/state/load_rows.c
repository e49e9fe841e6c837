/* The rows that a load or an import needs of each table: checked first, and taken last. */
#include "state/loader.h"

#include <inttypes.h>

enum {
    WORDS_AHEAD = 24
};

/* ---- Checking ---- */

/* With a bit for each index where those are dense, and otherwise by sorting, so that the memory
 * follows the input. */
static bool has_repeats(tkwi_job *job, const tkwi_rows_request *request, uint32_t mask) {
    const uint64_t *const keys = request->keys + 1;
    const uint32_t count = request->wanted.count;
    const bool dense = request->highest_index / 128 <= count;
    uint64_t *const room = tkwi_job_take(
        job, dense ? request->highest_index / 64 + 1 : 2 * (uint64_t)count, sizeof *room);
    uint64_t repeats = 0;
    for (uint32_t i = 0; room != NULL && i < count; i++) {
        const uint32_t index = (uint32_t)keys[i] & mask;
        if (dense) {
            repeats |= room[index / 64] >> index % 64 & (index != 0);
            room[index / 64] |= UINT64_C(1) << index % 64;
        } else {
            room[i] = tkwi_item(index, 0);
        }
    }
    if (room != NULL && !dense) {
        tkwi_sort_stable(room, room + count, count, 32);
        for (uint32_t i = 1; i < count; i++) {
            repeats |= room[i] != 0 && room[i] == room[i - 1];
        }
    }
    tkwi_job_give(job, room);
    return repeats != 0;
}

static void check_saved_keys(tkwi_job *job, tkwi_rows_request *request, uint64_t index_bits) {
    const uint32_t mask =
        (UINT32_C(1) << (index_bits != 0 ? index_bits : TKWI_MOST_INDEX_BITS)) - 1;
    const tkwi_column column = request->saved_keys;
    uint64_t *const keys = request->keys;
    uint32_t highest = 0;
    uint32_t without_index = 0;
    uint32_t without_key = 0;
    uint64_t all_bits = 0;
    for (uint32_t row = 1, rows = request->wanted.count; row <= rows; row++) {
        const uint64_t key = keys[row] = tkwi_cell(&column, row);
        highest = (uint32_t)tkwi_max(highest, key & mask);
        without_index += (key & mask) == 0;
        without_key += key == 0;
        all_bits |= key;
    }
    request->highest_index = highest;
    request->without_key = without_key;
    if (without_index != without_key || has_repeats(job, request, mask)) {
        (void)tkwi_malformed(job, "two rows have one handle, or a handle has no row");
    } else if ((all_bits & ~(uint64_t)mask & request->wanted.table->index_mask) != 0) {
        tkwi_fail(job, TKW_RANGE,
                  "The save's handles are so worn that it needs the saver's own %s.",
                  request->wanted.capacity);
    }
}

static void read_table(tkwi_loading *loading, tkwi_rows_request *request) {
    const tkwi_rows_wanted *const wanted = &request->wanted;
    if (loading->tables_read++ == 0) {
        loading->tables = tkwi_read_section(loading, &tkwi_tables_schema);
        loading->worn = tkwi_read_section(loading, &tkwi_worn_schema);
    }
    const uint32_t row = loading->tables_read;
    if (row > loading->tables.rows) {
        if (wanted->count != 0) {
            (void)tkwi_malformed(loading->job, "it has handles of a table that it lacks");
        }
        return;
    }
    request->salt = tkwi_get(&loading->tables, row, TKWI_TABLES_SALT) << TKWI_MOST_INDEX_BITS;
    if (wanted->count != 0) {
        request->saved_keys = wanted->input->columns[wanted->key_field];
    }
    if (loading->is_import) {
        return;
    }
    request->floor = tkwi_get(&loading->tables, row, TKWI_TABLES_FLOOR);
    request->worn = (uint32_t)tkwi_get(&loading->tables, row, TKWI_TABLES_WORN);
    request->worn_before = loading->worn_read;
    if (request->worn > loading->worn.rows - loading->worn_read) {
        (void)tkwi_malformed(loading->job, "a table's worn rows are missing");
        return;
    }
    if (request->worn != 0) {
        request->worn_floors = loading->worn.columns[0];
        loading->worn_read += request->worn;
    }
    check_saved_keys(loading->job, request,
                     tkwi_get(&loading->tables, row, TKWI_TABLES_INDEX_BITS));
}

static void refuse_rows(tkwi_job *job, const tkwi_rows_request *request, uint64_t needed) {
    tkwi_fail(job, TKW_FULL, "The save needs a %s of at least %" PRIu64 ".",
              request->wanted.capacity, needed);
}

const uint64_t *tkwi_read_rows(tkwi_loading *loading, const tkwi_rows_wanted *wanted) {
    tkwi_loader *const loader = loading->loader;
    tkwi_job *const job = loading->job;
    tkwi_rows_request *const request = tkwi_job_take_raw(job, 1, sizeof *request);
    uint64_t *const keys = tkwi_job_take(job, (uint64_t)wanted->count + 1, sizeof *keys);
    if (request == NULL || keys == NULL) {
        return NULL;
    }
    TKWI_ASSERT(wanted->input == NULL || wanted->input->rows == wanted->count);
    *request = (tkwi_rows_request){
        .next = loader->requests,
        .wanted = *wanted,
        .floors = loading->layer != NULL ? &loading->layer->floors : &loading->view->kernel->floors,
        .keys = keys,
        .saved_keys = tkwi_no_column(),
        .salt = wanted->table->salt,
        .without_key = wanted->count};
    loader->requests = request;
    if (wanted->input != NULL) {
        read_table(loading, request);
    }
    request->wanted.input = NULL; /* it may lie on the caller's stack */
    const uint32_t highest = (uint32_t)tkwi_max(request->highest_index, request->worn);
    if (!loading->is_import &&
        (wanted->count > wanted->table->capacity || highest > wanted->table->last_index)) {
        refuse_rows(job, request, tkwi_max(wanted->count, highest));
    }
    return keys;
}

/* ---- A load ---- */

static uint64_t worn_floor(const tkwi_rows_request *request, uint32_t index) {
    return tkwi_cell(&request->worn_floors, request->worn_before + index);
}

/* The handles that the loading wheel has issued stay dead too. */
static bool prepare_table(tkwi_job *job, tkwi_rows_request *request) {
    tkwi_table *const table = request->wanted.table;
    const tkwi_table_ages own = tkwi_survey_ages(table);
    request->floor = tkwi_max(request->floor, own.floor);
    uint64_t retired = own.retired;
    for (uint32_t index = 1; index <= request->worn; index++) {
        retired +=
            tkwi_table_word_of_age(table, worn_floor(request, index)) == table->generation_mask;
    }
    if (request->without_key != 0 && request->wanted.count + retired > table->last_index) {
        refuse_rows(job, request, request->wanted.count + retired);
    } else if (!tkwi_floors_reserve(request->floors, table,
                                    (uint32_t)tkwi_max(own.last_worn, request->worn),
                                    &job->allocator)) {
        tkwi_fail(job, TKW_FULL, "There is not enough memory.");
    }
    return job->status == TKW_OK;
}

bool tkwi_prepare_rows(tkwi_loader *loader) {
    tkwi_rows_request *request = loader->requests;
    while (request != NULL && prepare_table(&loader->job, request)) {
        request = request->next;
    }
    return request == NULL;
}

/* Any free row's key, or 0. */
static uint64_t take_any_row(const tkwi_rows_wanted *wanted) {
    if (wanted->pool == NULL) {
        return tkwi_table_take(wanted->table, 1);
    }
    const uint32_t index = tkwi_pool_take(wanted->pool, wanted->cache);
    return index != 0 ? tkwi_table_key_at(wanted->table, index) : 0;
}

/* Relaxed: no other thread is using the table. */
static void take_saved_rows(const tkwi_rows_request *request) {
    const tkwi_rows_wanted *const wanted = &request->wanted;
    tkwi_table *const table = wanted->table;
    uint64_t *const keys = request->keys;
    table->salt = request->salt;
    if (request->floor > tkwi_table_age(table, table->first_word)) {
        table->first_word = tkwi_table_word_of_age(table, request->floor);
    }
    for (uint32_t index = 1; index <= request->worn; index++) {
        table->floors->ages[index] =
            tkwi_max(table->floors->ages[index], worn_floor(request, index));
    }
    const uint64_t highest = tkwi_max(request->highest_index, request->worn);
    atomic_store_explicit(&table->touched, (uint32_t)tkwi_max(tkwi_table_touched(table), highest),
                          memory_order_relaxed);
    for (uint32_t row = 1; row <= wanted->count; row++) {
        if (row + WORDS_AHEAD <= wanted->count) {
            tkwi_prefetch(
                tkwi_table_word(table, tkwi_table_low_bits(table, keys[row + WORDS_AHEAD])));
        }
        if (keys[row] != 0) {
            atomic_store_explicit(tkwi_table_word(table, tkwi_table_low_bits(table, keys[row])),
                                  tkwi_table_with(table, keys[row], 1), memory_order_relaxed);
        }
    }
    tkwi_table_refill(table, wanted->pool, wanted->cache);
    for (uint32_t row = 1; request->without_key != 0 && row <= wanted->count; row++) {
        keys[row] = keys[row] != 0 ? keys[row] : take_any_row(wanted);
        TKWI_ASSERT(keys[row] != 0);
    }
}

void tkwi_take_saved_rows(const tkwi_loader *loader) {
    for (const tkwi_rows_request *request = loader->requests; request != NULL;
         request = request->next) {
        take_saved_rows(request);
    }
}

/* ---- An import ---- */

static void give_rows_back(const tkwi_rows_request *request) {
    const tkwi_rows_wanted *const wanted = &request->wanted;
    for (uint32_t row = wanted->count; row != 0; row--) {
        const uint32_t index = tkwi_table_low_bits(wanted->table, request->keys[row]);
        if (index != 0 && wanted->pool != NULL) {
            tkwi_pool_give(wanted->pool, wanted->cache, index);
        } else if (index != 0) {
            tkwi_table_give(wanted->table, index);
        }
    }
}

bool tkwi_take_new_rows(tkwi_loader *loader) {
    tkwi_job *const job = &loader->job;
    for (const tkwi_rows_request *request = loader->requests;
         request != NULL && job->status == TKW_OK; request = request->next) {
        const tkwi_rows_wanted *const wanted = &request->wanted;
        for (uint32_t row = 1; row <= wanted->count && job->status == TKW_OK; row++) {
            if ((request->keys[row] = take_any_row(wanted)) == 0) {
                tkwi_fail(job, TKW_FULL,
                          "The import needs room for %" PRIu32
                          " of %s, and there is room for %" PRIu32 ".",
                          wanted->count, wanted->capacity, row - 1);
            }
        }
    }
    for (const tkwi_rows_request *request = loader->requests;
         request != NULL && job->status != TKW_OK; request = request->next) {
        give_rows_back(request);
    }
    return job->status == TKW_OK;
}
