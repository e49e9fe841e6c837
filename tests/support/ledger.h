/* An allocator that keeps count, gives dirty memory, and can refuse one call. */
#ifndef TICKWHEEL_TESTS_SUPPORT_LEDGER_H
#define TICKWHEEL_TESTS_SUPPORT_LEDGER_H

#include <tickwheel/tickwheel.h>

typedef struct {
    uint64_t calls;
    uint64_t refuses_at; /* that one call; 0: none */
    uint64_t bytes;      /* in use */
} ledger;

tkw_memory ledger_memory(ledger *book);

#endif
