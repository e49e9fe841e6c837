/* The handles that an import made, sorted by the old ones. */
#include "state/loader.h"

typedef struct {
    uint64_t old;
    uint64_t made;
    tkwi_arrival_kind kind;
} arrival;

struct tkw_arrivals {
    tkwi_allocator allocator;
    size_t size;
    size_t count;
    arrival entries[];
};

static int by_old_handle(const void *first, const void *second) {
    const arrival *const one = first;
    const arrival *const other = second;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : (one->old > other->old) - (one->old < other->old);
}

static uint32_t rows_with_handles(const tkwi_rows_request *request) {
    return request->saved_keys.width != 0 ? request->wanted.count : 0;
}

tkw_arrivals *tkwi_arrivals_create(tkwi_loader *loader) {
    uint64_t size = sizeof(tkw_arrivals);
    for (const tkwi_rows_request *request = loader->requests; request != NULL;
         request = request->next) {
        size += (uint64_t)rows_with_handles(request) * sizeof(arrival);
    }
    tkw_arrivals *const arrivals = tkwi_allocate(&loader->job.allocator, size);
    if (arrivals == NULL) {
        tkwi_fail(&loader->job, TKW_FULL, "There is not enough memory.");
        return NULL;
    }
    *arrivals = (tkw_arrivals){.allocator = loader->job.allocator, .size = (size_t)size};
    return arrivals;
}

void tkwi_arrivals_fill(tkw_arrivals *arrivals, const tkwi_loader *loader) {
    for (const tkwi_rows_request *request = loader->requests; request != NULL;
         request = request->next) {
        for (uint32_t row = 1; row <= rows_with_handles(request); row++) {
            const uint64_t key = tkwi_cell(&request->saved_keys, row);
            if (key != 0) {
                arrivals->entries[arrivals->count++] =
                    (arrival){key ^ request->salt,
                              tkwi_table_handle(request->wanted.table, request->keys[row]),
                              request->wanted.arrives_as};
            }
        }
    }
    qsort(arrivals->entries, arrivals->count, sizeof(arrival), by_old_handle);
}

uint64_t tkwi_arrived(const tkw_arrivals *arrivals, tkwi_arrival_kind kind, uint64_t old) {
    const arrival like = {.old = old, .kind = kind};
    const arrival *const found =
        arrivals != NULL
            ? bsearch(&like, arrivals->entries, arrivals->count, sizeof like, by_old_handle)
            : NULL;
    return found != NULL ? found->made : 0;
}

tkw_scope tkw_arrived_scope(const tkw_arrivals *arrivals, tkw_scope old) {
    return (tkw_scope){tkwi_arrived(arrivals, TKWI_ARRIVED_SCOPE, old.id)};
}

tkw_timer tkw_arrived_timer(const tkw_arrivals *arrivals, tkw_timer old) {
    return (tkw_timer){tkwi_arrived(arrivals, TKWI_ARRIVED_TIMER, old.id)};
}

void tkw_arrivals_destroy(tkw_arrivals *arrivals) {
    if (arrivals != NULL) {
        tkwi_deallocate(arrivals->allocator, arrivals, arrivals->size);
    }
}
