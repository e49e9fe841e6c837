/* Who holds a tkw_owned. The wheel lists those that it has, and a tkwi_holds says what for. */
#ifndef TICKWHEEL_STATE_OWNED_H
#define TICKWHEEL_STATE_OWNED_H

#include <tickwheel/owned.h>

typedef enum {
    TKWI_COUNT_HOLDS,
    TKWI_ADD_HOLDS,
    TKWI_RECORD_HOLDS,
    TKWI_END_HOLDS
} tkwi_holds_mode;

typedef struct {
    tkwi_holds_mode mode;
    bool cannot_rewind;
    size_t size;           /* of the record: each one's address, and then its bytes to rewind */
    unsigned char *record; /* where the next goes */
    tkw_owned *unheld;     /* a list, for tkwi_holds_destroy */
} tkwi_holds;

/* For a row whose callback is one of tkw_owned_callbacks. It runs none of the user's code. */
void tkwi_holds_note(tkwi_holds *holds, tkw_owned *owned);

/* Notes each one of a record, and with `rewind` puts its bytes back. */
void tkwi_holds_replay(tkwi_holds *holds, const unsigned char *record, size_t size, bool rewind);

/* Destroys those that have lost their last holder. That is the user's code, so it comes last. */
void tkwi_holds_destroy(tkwi_holds *holds);

#endif
