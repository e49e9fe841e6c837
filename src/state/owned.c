#include "state/owned.h"

#include <string.h>

static const tkw_owned *as_owned(const void *arg) {
    return arg;
}

static tkw_ticks call_owned_timer(void *arg, const tkw_call *call) {
    return as_owned(arg)->call.timer(arg, call);
}

static void call_owned_loop(void *arg, const tkw_loop_call *call) {
    as_owned(arg)->call.loop(arg, call);
}

static void call_owned_tickable(void *arg, double value) {
    as_owned(arg)->call.tickable(arg, value);
}

static void call_owned_action(void *arg, const tkw_action_event *event) {
    as_owned(arg)->call.action(arg, event);
}

static tkw_yield call_owned_routine(void *arg, tkw_routine *routine) {
    return as_owned(arg)->call.routine(arg, routine);
}

static void call_owned_setter(void *arg, const float *values) {
    as_owned(arg)->call.setter(arg, values);
}

static void call_owned_number_setter(void *arg, tkw_number value) {
    as_owned(arg)->call.number_setter(arg, value);
}

static float call_owned_curve(void *arg, float t) {
    return as_owned(arg)->call.curve(arg, t);
}

static void call_owned_lens(void *arg, const tkw_lens_event *event) {
    as_owned(arg)->call.lens(arg, event);
}

/* A table, because an exported function may have another address in the program that imports it. */
const tkw_owned_fns *tkw_owned_callbacks(void) {
    static const tkw_owned_fns fns = {.timer = call_owned_timer,
                                      .loop = call_owned_loop,
                                      .tickable = call_owned_tickable,
                                      .action = call_owned_action,
                                      .routine = call_owned_routine,
                                      .setter = call_owned_setter,
                                      .number_setter = call_owned_number_setter,
                                      .curve = call_owned_curve,
                                      .lens = call_owned_lens};
    return &fns;
}

void tkw_owned_release(tkw_owned *owned) {
    if (owned == NULL) {
        return;
    }
    if (owned->other_holders != 0) {
        owned->other_holders--;
    } else {
        owned->destroy(owned);
    }
}

/* What a snapshot keeps of one, before its bytes. */
typedef struct {
    tkw_owned *owned;
    size_t rewind_size;
} hold_entry;

void tkwi_holds_note(tkwi_holds *holds, tkw_owned *owned) {
    if (holds->mode == TKWI_COUNT_HOLDS) {
        holds->cannot_rewind |= owned->cannot_rewind;
        holds->size += sizeof(hold_entry) + owned->rewind_size;
    } else if (holds->mode == TKWI_ADD_HOLDS) {
        owned->other_holders++;
    } else if (holds->mode == TKWI_RECORD_HOLDS) {
        const hold_entry entry = {owned, owned->rewind_size};
        memcpy(holds->record, &entry, sizeof entry);
        if (entry.rewind_size != 0) {
            memcpy(holds->record + sizeof entry, owned->rewind, entry.rewind_size);
        }
        holds->record += sizeof entry + entry.rewind_size;
    } else if (owned->other_holders != 0) {
        owned->other_holders--;
    } else {
        owned->next = holds->unheld;
        holds->unheld = owned;
    }
}

void tkwi_holds_replay(tkwi_holds *holds, const unsigned char *record, size_t size, bool rewind) {
    for (size_t at = 0; at < size;) {
        hold_entry entry;
        memcpy(&entry, record + at, sizeof entry);
        if (rewind && entry.rewind_size != 0) {
            memcpy(entry.owned->rewind, record + at + sizeof entry, entry.rewind_size);
        }
        tkwi_holds_note(holds, entry.owned);
        at += sizeof entry + entry.rewind_size;
    }
}

void tkwi_holds_destroy(tkwi_holds *holds) {
    while (holds->unheld != NULL) {
        tkw_owned *const owned = holds->unheld;
        holds->unheld = owned->next;
        owned->destroy(owned);
    }
}
