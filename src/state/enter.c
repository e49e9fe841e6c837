#include "state/enter.h"

#include "kernel/counters.h"
#include "kernel/family.h"
#include "kernel/members.h"

tkwi_allocator tkwi_subject_allocator(const tkwi_subject *subject) {
    const tkwi_block *const block = &subject->kernels[0]->block;
    return block->allocate != NULL && block->deallocate != NULL
               ? (tkwi_allocator){block->allocate, block->deallocate, block->arg}
               : (tkwi_allocator){0};
}

tkw_status tkwi_refuse_state_call(tkw_status status, tkw_problem *problem) {
    tkwi_job job = {.problem = problem};
    tkwi_fail(&job, status, "%s",
              status == TKW_NOT_OWNER ? "The calling thread is not the owner."
              : status == TKW_BUSY    ? "A callback is running, or a tick or frame is open."
              : status == TKW_GONE    ? "What is to be exported is closed."
                                      : "A null pointer or a batch was given.");
    return status;
}

/* ---- Before ---- */

static void check_idle(tkwi_job *job, const tkwi_kernel *kernel, bool is_a_loops) {
    if (tkwi_in_callback(kernel)) {
        tkwi_fail(job, TKW_BUSY, "A callback is running.");
    } else if (tkwi_tick_is_open(kernel)) {
        tkwi_fail(job, TKW_BUSY, "%s",
                  is_a_loops ? "A frame is open."
                  : tkwi_is_stopped(kernel)
                      ? "A tick is open, where a budget stopped it: finish it."
                      : "A tick is open.");
    } else if (atomic_load_explicit(&kernel->open_batches, memory_order_relaxed) != 0) {
        tkwi_fail(job, TKW_BUSY, "A batch is open: submit it, and sync.");
    } else if (!tkwi_queue_is_empty(&kernel->batches)) {
        tkwi_fail(job, TKW_BUSY, "A batch waits to be applied: sync first.");
    }
}

static void check_layers(tkwi_job *job, const tkwi_kernel *kernel) {
    for (const tkwi_layer *layer = kernel->first_layer; layer != NULL; layer = layer->next) {
        const tkwi_state_type *const type = layer->type->state;
        if (type == NULL) {
            tkwi_fail(job, TKW_INVALID, "The wheel has a layer whose state cannot be reached.");
        } else if (type->is_busy != NULL && type->is_busy(layer)) {
            tkwi_fail(job, TKW_BUSY, "%s",
                      type->kind == TKWI_PART_LOOP ? "A frame is open." : "A callback is running.");
        }
    }
}

/* A destroyed layer lives on until its notices are given, and no walk can reach it. */
static bool has_orphans(const tkwi_kernel *kernel) {
    const tkwi_setter_types types = tkwi_setter_types_on(kernel);
    for (uint32_t index = kernel->first_notice; index != 0;) {
        const tkwi_record *const record = tkwi_timer_at(kernel, index);
        if (tkwi_setter_of(tkwi_word_load(&record->word)) != TKWI_BY_USER &&
            tkwi_layer_of_timer(&types, record) == NULL) {
            return true;
        }
        index = record->where;
    }
    for (const tkwi_notice *notice = kernel->first_layer_notice; notice != NULL;
         notice = notice->next) {
        if (notice->layer->serial == 0) {
            return true;
        }
    }
    return false;
}

tkwi_job tkwi_begin_job(const tkwi_subject *subject, bool whole, const tkw_names *names,
                        tkw_problem *problem) {
    tkwi_job job = {.problem = problem,
                    .names = names,
                    .user = subject->kernels[0]->user,
                    .allocator = tkwi_subject_allocator(subject)};
    if (problem != NULL) {
        *problem = (tkw_problem){0};
    }
    for (uint32_t i = 0; i < subject->count; i++) {
        check_idle(&job, subject->kernels[i], subject->count > 1);
    }
    for (uint32_t i = 0; i < subject->count && job.status == TKW_OK; i++) {
        tkwi_catch_up_fully(subject->kernels[i]);
        check_layers(&job, subject->kernels[i]);
        if (job.status == TKW_OK && whole && has_orphans(subject->kernels[i])) {
            tkwi_fail(&job, TKW_BUSY, "A destroyed layer's notices wait: sync first.");
        }
    }
    return job;
}

void tkwi_set_busy(const tkwi_subject *subject, bool busy) {
    for (uint32_t i = 0; i < subject->count; i++) {
        subject->kernels[i]->busy = busy;
    }
}

void tkwi_show_change(const tkwi_subject *subject) {
    for (uint32_t i = 0; i < subject->count; i++) {
        tkwi_kernel *const kernel = subject->kernels[i];
        /* Relaxed: see tkwi_shared_now. */
        atomic_store_explicit(&kernel->shared_now, kernel->schedule.now, memory_order_relaxed);
        tkwi_counters_show(kernel);
        tkwi_wake_for(kernel, 0);
    }
}

/* ---- Owned arguments ---- */

tkw_fn *tkwi_owned_mark(const tkwi_kernel *kernel) {
    const union {
        tkw_loop_fn *fn;
        tkw_fn *stored;
    } of_loop = {tkw_owned_callbacks()->loop};
    return kernel->policy != NULL ? of_loop.stored : tkw_owned_callbacks()->timer;
}

static void list_kernels_owned(const tkwi_kernel *kernel, tkwi_holds *holds) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkw_fn *const mark = tkwi_owned_mark(kernel);
    const unsigned char *const scopes = tables->scopes.rows;
    const size_t scope_size = tables->scopes.row_size;
    TKWI_UNROLL(4)
    for (size_t index = tkwi_table_touched(&tables->scopes); index != 0; index--) {
        const tkwi_scope *const scope = (const void *)(scopes + index * scope_size);
        if (tkwi_first_timer_cell(scope) != 0 && TKWI_UNLIKELY(scope->cells[0].on_end == mark)) {
            tkwi_holds_note(holds, scope->cells[1].arg);
        }
    }
    const tkwi_record *const records = tkwi_record_at(tables, 0);
    TKWI_UNROLL(8)
    for (size_t index = tkwi_table_touched(&tables->timers); index != 0; index--) {
        if (TKWI_UNLIKELY(records[index].fn == mark) &&
            tkwi_phase_of(tkwi_word_load(&records[index].word)) != TKWI_FREE) {
            tkwi_holds_note(holds, records[index].arg);
        }
    }
}

void tkwi_list_owned(const tkwi_subject *subject, tkwi_holds *holds) {
    for (uint32_t i = 0; i < subject->count; i++) {
        list_kernels_owned(subject->kernels[i], holds);
        for (tkwi_layer *layer = subject->kernels[i]->first_layer; layer != NULL;
             layer = layer->next) {
            if (layer->type->state->list_owned != NULL) {
                layer->type->state->list_owned(layer, holds);
            }
        }
    }
}

/* ---- Layers ---- */

tkwi_setter_types tkwi_setter_types_on(const tkwi_kernel *kernel) {
    tkwi_setter_types types = {{NULL}};
    for (const tkwi_layer *layer = kernel->first_layer; layer != NULL; layer = layer->next) {
        types.of[layer->type->state->setter] = layer->type->state;
    }
    return types;
}

tkwi_layer *tkwi_layer_of_timer(const tkwi_setter_types *types, const tkwi_record *record) {
    const tkwi_state_type *const type = types->of[tkwi_setter_of(tkwi_word_load(&record->word))];
    tkwi_layer *const layer = type != NULL ? type->layer_of(record) : NULL;
    return layer != NULL && layer->serial != 0 ? layer : NULL;
}

static int compare_numbers(uint64_t one, uint64_t other) {
    return (one > other) - (one < other);
}

static int compare_layer_ids(const tkwi_layer_entry *one, const tkwi_layer_entry *other) {
    return one->kernel != other->kernel ? compare_numbers(one->kernel, other->kernel)
           : one->kind != other->kind   ? compare_numbers(one->kind, other->kind)
                                        : compare_numbers(one->id, other->id);
}

static int by_layer_serial(const void *first, const void *second) {
    const tkwi_layer_entry *const one = first;
    const tkwi_layer_entry *const other = second;
    const int order = compare_layer_ids(one, other);
    return order != 0 ? order : compare_numbers(one->layer->serial, other->layer->serial);
}

static int by_layer_rank(const void *first, const void *second) {
    const tkwi_layer_entry *const one = first;
    const tkwi_layer_entry *const other = second;
    const int order = compare_layer_ids(one, other);
    return order != 0 ? order : compare_numbers(one->rank, other->rank);
}

static tkwi_layer_entry entry_for(uint32_t kernel, tkwi_layer *layer) {
    const tkwi_state_type *const type = layer->type->state;
    return (tkwi_layer_entry){kernel, type->kind, type->id != NULL ? type->id(layer) : 0, 0, layer};
}

tkwi_layer_list tkwi_list_layers(tkwi_job *job, const tkwi_subject *subject) {
    tkwi_layer_list list = {0};
    for (uint32_t i = 0; i < subject->count; i++) {
        for (tkwi_layer *layer = subject->kernels[i]->first_layer; layer != NULL;
             layer = layer->next) {
            list.entries = tkwi_job_extend(job, list.entries, list.count, sizeof *list.entries);
            if (list.entries == NULL) {
                return (tkwi_layer_list){0};
            }
            list.entries[list.count++] = entry_for(i, layer);
        }
    }
    if (list.count > 1) {
        qsort(list.entries, list.count, sizeof *list.entries, by_layer_serial);
    }
    for (uint32_t i = 1; i < list.count; i++) {
        if (compare_layer_ids(&list.entries[i - 1], &list.entries[i]) == 0) {
            list.entries[i].rank = list.entries[i - 1].rank + 1;
        }
    }
    return list;
}

const tkwi_layer_entry *tkwi_match_layer(const tkwi_layer_list *list,
                                         const tkwi_layer_entry *like) {
    return list->count == 0
               ? NULL
               : bsearch(like, list->entries, list->count, sizeof *like, by_layer_rank);
}

const tkwi_layer_entry *tkwi_entry_of_layer(const tkwi_layer_list *list, uint32_t kernel,
                                            tkwi_layer *layer) {
    const tkwi_layer_entry like = entry_for(kernel, layer);
    return bsearch(&like, list->entries, list->count, sizeof like, by_layer_serial);
}

/* ---- Trees of scopes ---- */

uint32_t tkwi_next_in_tree(const tkwi_tables *tables, uint32_t root_index, uint32_t scope_index) {
    const tkwi_family *family = tkwi_family_of(tables, tkwi_scope_at(tables, scope_index));
    if (family == NULL) {
        return 0;
    }
    if (family->children.first != 0) {
        return tkwi_family_at(tables, family->children.first)->scope;
    }
    while (family->scope != root_index && family->siblings.next == 0) {
        family = tkwi_parent_family(tables, family);
    }
    return family->scope != root_index ? tkwi_family_at(tables, family->siblings.next)->scope : 0;
}
