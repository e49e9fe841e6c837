#include "support/ledger.h"

#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(void *arg, size_t size, size_t alignment) {
    ledger *const book = arg;
    if (++book->calls == book->refuses_at) {
        return NULL;
    }
    book->bytes += size;
    unsigned char *const block = harness_calloc(1, size + 2 * alignment);
    unsigned char *const bytes = block + 2 * alignment - (uintptr_t)block % alignment;
    memcpy(bytes - sizeof block, &block, sizeof block);
    return memset(bytes, 0xa5, size);
}

static void deallocate(void *arg, void *bytes, size_t size) {
    ((ledger *)arg)->bytes -= size;
    void *block;
    memcpy(&block, (unsigned char *)bytes - sizeof block, sizeof block);
    free(block);
}

tkw_memory ledger_memory(ledger *book) {
    return (tkw_memory){.allocate = allocate, .deallocate = deallocate, .arg = book};
}
