#include "action/drafts.h"

#include "base/sort.h"
#include "state/names.h"

listed_tree tkwi_action_list_tree(tkwi_job *job, const tkw_actions *actions, uint32_t root,
                                  listed_step *steps) {
    listed_tree tree = {.steps = steps};
    uint32_t parent = 0;
    for (uint32_t index = root; index != 0; index = tkwi_action_next_down(actions, root, index)) {
        const action_step *const step = step_at(actions, index);
        if ((tree.steps = tkwi_job_extend(job, tree.steps, tree.size, sizeof *steps)) == NULL) {
            return (listed_tree){0};
        }
        /* The parent is the last step, or one above that. */
        while (parent != 0 && tree.steps[parent - 1].step != step_at(actions, step->parent)) {
            parent = tree.steps[parent - 1].parent;
        }
        tree.steps[tree.size++] =
            (listed_step){.step = step,
                          .detail = step_has_detail(step) ? detail_at(actions, step->detail) : NULL,
                          .key = tkwi_table_key_at(&actions->steps, index),
                          .parent = parent};
        parent = tree.size;
    }
    return tree;
}

/* ---- Digests, which like the hash know nothing of addresses. A missing name is found later. ----
 */

static bool mix_name(const tkwi_job *job, const tkwi_name *name, void *arg, uint64_t *digest) {
    uint64_t id = (uintptr_t)arg;
    if (name == NULL || (name->to_id != NULL && !name->to_id(job->user, arg, &id))) {
        return false;
    }
    *digest = tkwi_mix(tkwi_mix(*digest, tkwi_checksum_of(name->text, name->length)), id);
    return true;
}

static uint64_t mix_callback(const tkwi_job *job, uint64_t digest, tkwi_name_kind kind,
                             uintptr_t fn, void *arg) {
    (void)mix_name(job, fn != 0 ? tkwi_name_of(job->names, kind, fn) : NULL, arg, &digest);
    return tkwi_mix(digest, 0);
}

static uint64_t mix_target(const tkwi_job *job, uint64_t digest, const property_detail *property) {
    const uintptr_t shape = target_shape(property->path.type, property->path.components);
    for (uint32_t i = 0; job->names != NULL && i < job->names->target_count; i++) {
        const tkwi_name *const name = job->names->targets[i];
        if (name->address == shape && mix_name(job, name, property->target, &digest)) {
            break;
        }
    }
    return digest;
}

static uint64_t mix_property(const tkwi_job *job, uint64_t digest,
                             const property_detail *property) {
    const value_path *const path = &property->path;
    const uint64_t fields[] = {property->ticks, path->type, path->easing, path->is_relative};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        digest = tkwi_mix(digest, fields[i]);
    }
    for (uint32_t i = 0; i < path->components; i++) {
        digest = tkwi_mix(digest, path->type == VALUE_FLOATS ? tkwi_from_float(path->to.floats[i])
                                                             : (uint64_t)path->to.number.integer);
    }
    void *const arg = property->arg;
    digest = mix_callback(job, digest, TKWI_NAME_CURVE, (uintptr_t)property->curve, arg);
    if (!property_has_accessors(property)) {
        return mix_target(job, digest, property);
    }
    if (path->type == VALUE_FLOATS) {
        digest = mix_callback(job, digest, TKWI_NAME_GETTER, (uintptr_t)property->get, arg);
        return mix_callback(job, digest, TKWI_NAME_SETTER, (uintptr_t)property->set, arg);
    }
    digest =
        mix_callback(job, digest, TKWI_NAME_NUMBER_GETTER, (uintptr_t)property->get_number, arg);
    return mix_callback(job, digest, TKWI_NAME_NUMBER_SETTER, (uintptr_t)property->set_number, arg);
}

static uint64_t mix_step(const tkwi_job *job, uint64_t digest, const listed_step *own) {
    const action_step *const step = own->step;
    digest = tkwi_mix(tkwi_mix(digest, own->parent), step->kind);
    switch (step->kind) {
    case STEP_DELAY:
        return tkwi_mix(digest, step->ticks);
    case STEP_CALL:
        return mix_callback(job, digest, TKWI_NAME_ACTION, (uintptr_t)step->call.fn,
                            step->call.arg);
    case STEP_ROUTINE:
        return mix_callback(job, digest, TKWI_NAME_ROUTINE, (uintptr_t)own->detail->routine.fn,
                            own->detail->routine.arg);
    case STEP_PROPERTY:
        return mix_property(job, digest, &own->detail->property);
    case STEP_REPEAT:
        return tkwi_mix(digest, step->rounds);
    default:
        return digest;
    }
}

static uint64_t digest_of_tree(const void *trees, uint32_t at) {
    return ((const listed_tree *)trees)[at].digest;
}

/* Equal ones stay in the order of their rows, which a load keeps. */
static listed_tree *sort_by_digest(tkwi_job *job, const listed_tree *trees, uint32_t count) {
    uint64_t *const items = tkwi_job_take(job, 2 * (uint64_t)count, sizeof *items);
    listed_tree *const sorted = tkwi_job_take(job, count, sizeof *sorted);
    if (items == NULL || sorted == NULL) {
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        items[i] = i;
    }
    tkwi_sort_by_wide_key(items, items + count, count, digest_of_tree, trees);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = trees[tkwi_item_index(items[i])];
    }
    return sorted;
}

listed_tree *tkwi_action_list_drafts(tkwi_job *job, tkw_actions *actions, tkwi_numbering *numbers,
                                     uint32_t *count) {
    listed_tree *trees = tkwi_action_copy_drafts(job, actions, numbers, count);
    if (*count > 1) {
        for (listed_tree *tree = trees; tree != trees + *count; tree++) {
            for (uint32_t i = 0; i < tree->size; i++) {
                tree->digest = mix_step(job, tree->digest, &tree->steps[i]);
            }
        }
        trees = sort_by_digest(job, trees, *count);
    }
    *count = job->stopped ? 0 : *count;
    return trees;
}
