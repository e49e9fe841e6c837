/* Stands in for <stdatomic.h> when the library is compiled for Relacy. Every operation goes to the
 * simulator, with its place in the source. Only the _explicit forms exist, so an ordering that
 * nobody chose does not compile. */
#ifndef TICKWHEEL_TESTS_RELACY_STDATOMIC_H
#define TICKWHEEL_TESTS_RELACY_STDATOMIC_H

#include "relacy/simulator.h"

typedef sim_order memory_order;
#define memory_order_relaxed SIM_RELAXED
#define memory_order_acquire SIM_ACQUIRE
#define memory_order_release SIM_RELEASE
#define memory_order_acq_rel SIM_ACQ_REL
#define memory_order_seq_cst SIM_SEQ_CST

#define ATOMIC_INT_LOCK_FREE 2
#define ATOMIC_LONG_LOCK_FREE 2
#define ATOMIC_LLONG_LOCK_FREE 2
#define ATOMIC_POINTER_LOCK_FREE 2

/* The linker gathers the sites into one list, so that those which never run are known too. */
#define SIM_SITE(kind, order, on_failure)                                                          \
    __extension__({                                                                                \
        static const sim_site sim_here = {__FILE__, __func__, __LINE__, kind, order, on_failure};  \
        static const sim_site *sim_listed __attribute__((section("sim_sites"), used)) = &sim_here; \
        &sim_here;                                                                                 \
    })

#define SIM_VALUE_TYPE(object) __typeof__((void)0, *(object))

/* Through a union, so that a double keeps its bits. */
#define SIM_OPERATE(kind, object, operand, order)                                                  \
    __extension__({                                                                                \
        union {                                                                                    \
            uint64_t bits;                                                                         \
            SIM_VALUE_TYPE(object) value;                                                          \
        } sim_word = {0};                                                                          \
        sim_word.value = (SIM_VALUE_TYPE(object))(operand);                                        \
        sim_word.bits = sim_atomic(SIM_SITE(kind, order, SIM_RELAXED), (void *)(object),           \
                                   sizeof *(object), sim_word.bits);                               \
        sim_word.value;                                                                            \
    })
#define SIM_SWAP_IF(kind, object, expected, desired, order, on_failure)                            \
    sim_swap_if(SIM_SITE(kind, order, on_failure), (void *)(object), sizeof *(object), expected,   \
                (uint64_t)(desired))

#define atomic_init(object, value) atomic_store_explicit(object, value, SIM_RELAXED)
#define atomic_load_explicit(object, order) SIM_OPERATE(SIM_LOAD, object, 0, order)
#define atomic_store_explicit(object, value, order)                                                \
    (void)SIM_OPERATE(SIM_STORE, object, value, order)
#define atomic_exchange_explicit(object, value, order)                                             \
    SIM_OPERATE(SIM_EXCHANGE, object, value, order)
#define atomic_fetch_add_explicit(object, value, order) SIM_OPERATE(SIM_ADD, object, value, order)
#define atomic_fetch_sub_explicit(object, value, order)                                            \
    SIM_OPERATE(SIM_ADD, object, -(uint64_t)(value), order)
#define atomic_fetch_or_explicit(object, value, order) SIM_OPERATE(SIM_OR, object, value, order)
#define atomic_fetch_and_explicit(object, value, order) SIM_OPERATE(SIM_AND, object, value, order)
#define atomic_compare_exchange_strong_explicit(...) SIM_SWAP_IF(SIM_SWAP_STRONG, __VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(...) SIM_SWAP_IF(SIM_SWAP_WEAK, __VA_ARGS__)
#define atomic_thread_fence(order) sim_fence(SIM_SITE(SIM_FENCE, order, SIM_RELAXED))

#endif
