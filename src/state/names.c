#include "state/names.h"

#include "base/reserved.h"
#include "state/format.h"

#include <stdlib.h>

enum {
    FEWEST_NAME_CELLS = 64,
    MOST_NAMES = 1 << 24
};

static tkwi_name **cell_for_text(const tkw_names *names, const void *text, size_t length) {
    for (uint32_t at = (uint32_t)tkwi_checksum_of(text, length);; at++) {
        tkwi_name **const cell = &names->by_text[at & names->mask];
        if (*cell == NULL ||
            ((*cell)->length == length && memcmp((*cell)->text, text, length) == 0)) {
            return cell;
        }
    }
}

const tkwi_name *tkwi_name_called(const tkw_names *names, const void *text, size_t length) {
    return names != NULL ? *cell_for_text(names, text, length) : NULL;
}

static void insert_name(const tkw_names *names, tkwi_name *name) {
    *cell_for_text(names, name->text, name->length) = name;
    if (name->kind != TKWI_NAME_TARGET) {
        uint32_t at = tkwi_address_hash(name->address);
        while (names->by_address[at & names->mask] != NULL) {
            at++;
        }
        names->by_address[at & names->mask] = name;
    }
}

/* One block holds both tables and the targets. */
static bool resize_names(tkw_names *names, uint32_t cells) {
    tkwi_name **const block = calloc((size_t)cells * 3, sizeof(tkwi_name *));
    if (block == NULL) {
        return false;
    }
    const tkw_names old = *names;
    names->by_address = block;
    names->by_text = block + cells;
    names->targets = block + 2 * (size_t)cells;
    names->mask = cells - 1;
    for (uint32_t at = 0; old.count != 0 && at <= old.mask; at++) {
        if (old.by_text[at] != NULL) {
            insert_name(names, old.by_text[at]);
        }
    }
    for (uint32_t at = 0; at < old.target_count; at++) {
        names->targets[at] = old.targets[at];
    }
    free(old.by_address);
    return true;
}

tkw_names *tkw_names_create(void) {
    tkw_names *const names = calloc(1, sizeof *names);
    if (names != NULL && !resize_names(names, FEWEST_NAME_CELLS)) {
        free(names);
        return NULL;
    }
    return names;
}

void tkw_names_destroy(tkw_names *names) {
    if (names == NULL) {
        return;
    }
    for (uint32_t at = 0; at <= names->mask; at++) {
        free(names->by_text[at]);
    }
    free(names->by_address);
    free(names);
}

static bool is_good_name(const tkw_names *names, const tkw_name_spec *spec, tkwi_name_kind kind,
                         uintptr_t address) {
    const int functions = (spec->to_id != NULL) + (spec->from_id != NULL);
    return spec->name != NULL && spec->name[0] != '\0' && TKWI_RESERVED_IS_ZERO(spec) &&
           functions == (spec->arg_is_number ? 0 : 2) &&
           (kind == TKWI_NAME_TARGET ? !spec->arg_is_number : address != 0) &&
           tkwi_name_of(names, kind, address) == NULL &&
           tkwi_name_called(names, spec->name, strlen(spec->name)) == NULL;
}

static tkw_status add_name(tkw_names *names, const tkw_name_spec *spec, tkwi_name_kind kind,
                           uintptr_t address) {
    if (names == NULL || !is_good_name(names, spec, kind, address)) {
        return TKW_INVALID;
    }
    if (names->count == MOST_NAMES ||
        (names->count > names->mask / 4 && !resize_names(names, 2 * (names->mask + 1)))) {
        return TKW_FULL;
    }
    const size_t length = strlen(spec->name);
    tkwi_name *const name = malloc(sizeof *name + length + 1);
    if (name == NULL) {
        return TKW_FULL;
    }
    *name = (tkwi_name){.address = address,
                        .kind = kind,
                        .index = names->count++,
                        .to_id = spec->to_id,
                        .from_id = spec->from_id,
                        .length = length};
    memcpy(name->text, spec->name, length + 1);
    insert_name(names, name);
    if (kind == TKWI_NAME_TARGET) {
        uint32_t at = names->target_count++;
        for (; at != 0 && strcmp(names->targets[at - 1]->text, name->text) > 0; at--) {
            names->targets[at] = names->targets[at - 1];
        }
        names->targets[at] = name;
    }
    return TKW_OK;
}

tkw_status tkwi_names_add(tkw_names *names, const tkw_name_spec *spec, tkwi_name_kind kind,
                          uintptr_t address) {
    return spec != NULL && spec->fn == NULL ? add_name(names, spec, kind, address) : TKW_INVALID;
}

tkw_status tkw_names_add(tkw_names *names, const tkw_name_spec *spec) {
    return spec != NULL ? add_name(names, spec, TKWI_NAME_TIMER, (uintptr_t)spec->fn) : TKW_INVALID;
}
