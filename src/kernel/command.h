/* A call as data, and the things that carry calls to the owner. */
#ifndef TICKWHEEL_KERNEL_COMMAND_H
#define TICKWHEEL_KERNEL_COMMAND_H

#include "base/pool.h"
#include "platform/queue.h"

#include <stdalign.h>

typedef struct tkwi_kernel tkwi_kernel;
typedef struct tkwi_layer tkwi_layer;

/* What a caller holds: a part of a kernel, or of a batch. */
struct tkw_wheel {
    _Atomic(uintptr_t) owner; /* 0 for nobody, and so always on a batch */
    tkwi_kernel *kernel;      /* NULL once a batch is submitted */
};

typedef enum {
    /* These take none of `max_commands`. */
    TKWI_LINK, /* the key is a new family's index */
    TKWI_POST, /* the key is a tkwi_post's address */
    TKWI_SET,  /* the key is the scope's, or 0, and the ticks are the due tick */
    /* These have a scope's key. */
    TKWI_SCOPE_CLOSE,
    TKWI_SCOPE_PAUSE,
    TKWI_SCOPE_RATE,
    TKWI_SCOPE_GO_LAST, /* among its siblings, which takes a batch's opens in order */
    TKWI_SCOPE_RESUME,
    /* The rest have a timer's. */
    TKWI_CANCEL,
    TKWI_RESET,
    TKWI_POSTPONE,
    TKWI_PAUSE,
    TKWI_RESUME,
    TKWI_SET_PERIOD,
    TKWI_SET_COUNT,
    TKWI_LAYER_CHANGE,     /* the ticks are the address of the layer whose timer it is */
    TKWI_FIRST_POLICY_VERB /* from here on the ticks and the present are the policy's own */
} tkwi_verb;

typedef struct {
    uint64_t key;
    tkw_ticks ticks;
    tkw_ticks present; /* when it was made */
    uint32_t timer;    /* the index, or 0 */
    uint16_t verb;
    uint16_t count; /* a set's, packed and shifted down */
} tkwi_command;

/* In a set's present: its due tick was given as it is, so a scope's rate does not scale it. */
#define TKWI_SET_AT (UINT64_C(1) << 63)

/* A set can also travel as its own record, so it never needs other room. Then the record's timing
 * is the whole due tick, and this flag says that the extras have a count. */
#define TKWI_QUEUED_COUNT (UINT64_C(1) << 63)

/* A layer's call. It lies in the layer's own memory, so it never needs room either. */
typedef struct {
    tkwi_node node;
    tkwi_layer *layer;
} tkwi_post;

/* The memory-model checker sets a smaller one. */
#ifndef TKWI_COMMANDS_PER_ARRAY
#define TKWI_COMMANDS_PER_ARRAY 33
#endif

/* Batches record into these while there are any, and one node for each call after that. */
typedef struct {
    alignas(TKWI_CACHE_LINE) tkwi_node node;
    uint32_t count;
    alignas(sizeof(tkwi_command)) tkwi_command commands[TKWI_COMMANDS_PER_ARRAY];
} tkwi_command_array;

/* Free timers and room for commands, for the batch that has borrowed it. So jobs on many cores meet
 * at the pools only once in a while, and know which records to prefetch. */
typedef struct {
    alignas(TKWI_CACHE_LINE) _Atomic(uint32_t) borrowed;
    uint32_t credits;
    tkwi_index_cache timers;
} tkwi_batch_cache;

/* One command, or a batch. */
typedef struct {
    union {
        alignas(8) tkwi_node node;
        tkwi_batch_cache *cache; /* of a batch that is not submitted yet, or NULL */
    };
    union {
        tkwi_command command;
        struct {
            tkw_wheel handle;
            _Atomic(uint64_t) key;
            tkwi_node *newest; /* each node leads to the one recorded before it */
        } batch;
    };
} tkwi_message;

/* Relaxed: the queue orders a submitted batch's key. A close may also read that of an open batch,
 * which a loop changes as it submits, and then any value will do. */
static inline uint64_t tkwi_key_of_batch(const tkwi_message *batch) {
    return atomic_load_explicit(&batch->batch.key, memory_order_relaxed);
}

#endif
