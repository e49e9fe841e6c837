/* The table of names, for every type of callback. */
#ifndef TICKWHEEL_STATE_NAMES_H
#define TICKWHEEL_STATE_NAMES_H

#include <tickwheel/state.h>

/* A callback's type. It is never saved, and keeps a load from calling one as another. */
typedef enum {
    TKWI_NAME_TIMER,
    TKWI_NAME_LOOP,
    TKWI_NAME_TICKABLE,
    TKWI_NAME_ACTION,
    TKWI_NAME_ROUTINE,
    TKWI_NAME_GETTER,
    TKWI_NAME_SETTER,
    TKWI_NAME_NUMBER_GETTER,
    TKWI_NAME_NUMBER_SETTER,
    TKWI_NAME_CURVE,
    TKWI_NAME_LENS,
    TKWI_NAME_TARGET /* no callback: the argument is what a property writes to */
} tkwi_name_kind;

typedef struct {
    uintptr_t address; /* of the callback */
    tkwi_name_kind kind;
    uint32_t index;      /* in the order of adding */
    tkw_to_id_fn *to_id; /* NULL if the argument is a number */
    tkw_from_id_fn *from_id;
    size_t length;
    char text[];
} tkwi_name;

/* Two hash tables of the same names, with linear probing, at most a quarter full. */
struct tkw_names {
    tkwi_name **by_address;
    tkwi_name **by_text;
    uint32_t mask;
    uint32_t count;
    tkwi_name **targets; /* by text */
    uint32_t target_count;
};

/* tkw_names_add for a layer's type. The spec's own `fn` must be null. A target's address is its
 * shape, which others may share, and its argument is no number. */
tkw_status tkwi_names_add(tkw_names *names, const tkw_name_spec *spec, tkwi_name_kind kind,
                          uintptr_t address);

static inline uint32_t tkwi_address_hash(uintptr_t address) {
    return (uint32_t)((uint64_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 36);
}

/* These give NULL if there is none. `names` may be NULL. */
static inline const tkwi_name *tkwi_name_of(const tkw_names *names, tkwi_name_kind kind,
                                            uintptr_t address) {
    if (names == NULL) {
        return NULL;
    }
    for (uint32_t at = tkwi_address_hash(address);; at++) {
        const tkwi_name *const name = names->by_address[at & names->mask];
        if (name == NULL || (name->address == address && name->kind == kind)) {
            return name;
        }
    }
}

const tkwi_name *tkwi_name_called(const tkw_names *names, const void *text, size_t length);

#endif
