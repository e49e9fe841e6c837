#include "relacy/simulator.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <sstream>
#include <utility>

#include <relacy/relacy.hpp>
#undef new /* Relacy's does not allow placement */

namespace {

constexpr size_t arena_bytes = size_t{16} << 20;
constexpr size_t patch_bytes = 256;
constexpr size_t max_atomics = 448;
constexpr size_t max_plain_words = 65536;
constexpr size_t max_history = 4096;

/* Relacy's atomics must exist before the threads do, when their addresses are not yet known. So
 * each starts at zero, and holds its object's value XOR the value that it was found with. */
struct shadow_atomic {
    rl::atomic<uint64_t> atomic;
    const void *object = nullptr;
    uint64_t base = 0;
    uint64_t latest = 0;
};

struct shadow_word {
    uint64_t execution;
    uintptr_t key;
    uint32_t index;
};

struct history_line {
    const sim_site *site;
    uint32_t thread;
    size_t offset;
    uint64_t found, left;
};

struct execution;

/* The hooks that the compiler calls carry no argument of ours, so this is global. */
struct simulation {
    const sim_scenario *scenario;
    const sim_weakening *weakening;
    bool met_weakening;
    execution *racing; /* null while one thread runs alone */
    uint64_t executions;
    uint64_t next_schedule, random;
    uint32_t stall_odds;
    size_t allocated, history_length;
    const void *last_plain_access;
    uint32_t last_plain_thread;
    std::array<char, 400> why;
    std::array<history_line, max_history> history;
    std::array<shadow_word, 2 * max_plain_words> words;
    alignas(rl::var<bool>)
        std::array<unsigned char, max_plain_words * sizeof(rl::var<bool>)> word_storage;
    /* Most of the arena is never used, so only the patches that were written are cleared. */
    std::array<bool, arena_bytes / patch_bytes> is_written;
    std::array<uint32_t, arena_bytes / patch_bytes> written;
    size_t written_count;
    alignas(4096) std::array<unsigned char, arena_bytes> arena;
} sim;

struct execution : rl::test_suite<execution, SIM_THREADS> {
    std::array<shadow_atomic, max_atomics> atomics;
    size_t atomics_used = 0;
    rl::var<bool> *plain_words;
    uint32_t plain_words_used = 0;
    void *state = nullptr;

    void before();
    void thread(unsigned index);
    void after();
};

size_t offset_of(const void *address) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(sim.arena.data());
}

void note_written(size_t offset, size_t size) {
    for (size_t patch = offset / patch_bytes;
         patch * patch_bytes < offset + size && offset < arena_bytes; patch++) {
        if (!std::exchange(sim.is_written[patch], true)) {
            sim.written[sim.written_count++] = static_cast<uint32_t>(patch);
        }
    }
}

void clear_arena() {
    while (sim.written_count > 0) {
        const size_t patch = sim.written[--sim.written_count];
        std::fill_n(&sim.arena[patch * patch_bytes], patch_bytes, 0);
        sim.is_written[patch] = false;
    }
}

void execution::before() {
    sim.racing = nullptr;
    clear_arena();
    sim.allocated = sim.history_length = 0;
    sim.executions++;
    sim.random = sim.next_schedule++ << 32;
    sim.stall_odds = 4u << sim_random(5);
    for (shadow_atomic &shadow : atomics) {
        shadow.atomic.store(0, rl::mo_relaxed, RL_INFO);
    }
    plain_words = reinterpret_cast<rl::var<bool> *>(sim.word_storage.data());
    state = sim_allocate(sim.scenario->state_size);
    note_written(offset_of(state), sim.scenario->state_size);
    sim.scenario->prepare(state);
    sim.racing = this;
}

void execution::thread(unsigned index) {
    sim_stall();
    sim.scenario->run(state, index);
}

void execution::after() {
    sim.racing = nullptr;
    std::destroy_n(plain_words, plain_words_used);
    sim.scenario->conclude(state);
}

rl::var<bool> &word_for(uintptr_t key) {
    execution &racing = *sim.racing;
    for (size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;; at++) {
        shadow_word &word = sim.words[at % sim.words.size()];
        if (word.execution != sim.executions) {
            SIM_CHECK(racing.plain_words_used < max_plain_words);
            word = {sim.executions, key, racing.plain_words_used++};
            /* A variable must be written before it is read, and that write must race with
             * nothing: so it is dated to the start. */
            rl::timestamp_t &clock = rl::ctx().threadx_->own_acq_rel_order_;
            const rl::timestamp_t present = std::exchange(clock, 0);
            new (&racing.plain_words[word.index]) rl::var<bool>(false);
            clock = present;
        }
        if (word.key == key) {
            return racing.plain_words[word.index];
        }
    }
}

/* Words of four bytes are watched, or single bytes where the access is narrower. */
void touch(const void *address, size_t size, bool writes, const void *code) {
    const size_t offset = offset_of(address);
    if (writes) {
        note_written(offset, size);
    }
    if (sim.racing == nullptr || offset >= arena_bytes) {
        return;
    }
    sim.last_plain_access = code;
    sim.last_plain_thread = sim_thread();
    const size_t stride = (offset | size) % 4 == 0 ? 4 : 1;
    for (size_t at = offset; at < offset + size; at += stride) {
        if (writes) {
            word_for(at)(RL_INFO).store(true);
        } else {
            word_for(at)(RL_INFO).load();
        }
    }
}

/* Little-endian, and without memcpy, which counts as a plain access. */
uint64_t peek(const void *object, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= uint64_t{static_cast<const unsigned char *>(object)[i]} << 8 * i;
    }
    return value;
}

void poke(void *object, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) {
        static_cast<unsigned char *>(object)[i] = static_cast<unsigned char>(value >> 8 * i);
    }
}

/* An object that a plain write has changed, as through a union, starts afresh. */
shadow_atomic &shadow_for(const void *object, uint64_t value) {
    execution &racing = *sim.racing;
    for (size_t i = 0; i < racing.atomics_used; i++) {
        shadow_atomic &shadow = racing.atomics[i];
        if (shadow.object == object && shadow.latest == value) {
            return shadow;
        }
        shadow.object = shadow.object == object ? nullptr : shadow.object;
    }
    SIM_CHECK(racing.atomics_used < max_atomics);
    shadow_atomic &shadow = racing.atomics[racing.atomics_used++];
    shadow.object = object;
    shadow.base = shadow.latest = value;
    return shadow;
}

rl::memory_order order_at(const sim_site *site, bool on_failure = false) {
    uint32_t order = on_failure ? site->on_failure : site->order;
    const sim_weakening *const weakening = sim.weakening;
    if (weakening != nullptr && (on_failure || !weakening->only_on_failure) &&
        weakening->site->line == site->line && weakening->site->kind == site->kind &&
        std::strcmp(weakening->site->file, site->file) == 0) {
        sim.met_weakening = true;
        order &= ~static_cast<uint32_t>(weakening->dropped | SIM_TOTAL_ORDER);
    }
    /* A swap that fails is a load. Given acq_rel for that, Relacy would never swap at all. */
    if (order != SIM_SEQ_CST && (on_failure || site->kind <= SIM_STORE)) {
        order &= site->kind == SIM_STORE ? SIM_RELEASE : SIM_ACQUIRE;
    }
    constexpr std::array orders = {rl::mo_relaxed, rl::mo_acquire, rl::mo_release, rl::mo_acq_rel};
    return order == SIM_SEQ_CST ? rl::mo_seq_cst : orders[order & SIM_ACQ_REL];
}

uint64_t combine(sim_kind kind, uint64_t found, uint64_t operand) {
    switch (kind) {
    case SIM_ADD:
        return found + operand;
    case SIM_OR:
        return found | operand;
    case SIM_AND:
        return found & operand;
    default:
        return operand;
    }
}

/* One atomic operation. `found` starts as the newest value, and `left` as what a write leaves. */
struct operation {
    const sim_site *site;
    uint64_t found, left, expected;
    bool writes;
};

void run_on_shadow(operation &op, shadow_atomic &shadow) {
    const sim_site *const site = op.site;
    const rl::debug_info where(site->function, site->file, site->line);
    const rl::memory_order order = order_at(site);
    const uint64_t left = op.left ^ shadow.base;
    uint64_t expected = op.expected ^ shadow.base;
    if (site->kind == SIM_LOAD) {
        op.found = shadow.atomic.load(order, where) ^ shadow.base;
    } else if (site->kind == SIM_STORE) {
        shadow.atomic.store(left, order, where);
    } else if (site->kind == SIM_SWAP_WEAK) {
        op.writes = shadow.atomic.compare_exchange_weak(expected, left, order, where,
                                                        order_at(site, true), where);
    } else if (site->kind == SIM_SWAP_STRONG) {
        const bool must_swap = op.writes;
        op.writes = shadow.atomic.compare_exchange_strong(expected, left, order, where,
                                                          order_at(site, true), where);
        if (op.writes != must_swap) { /* not a failed check, which would pass for a catch */
            std::fprintf(stderr, "Relacy got the swap in %s wrong.\n", site->function);
            std::abort();
        }
    } else {
        shadow.atomic.exchange(left, order, where);
    }
    shadow.latest = op.writes ? op.left : shadow.latest;
}

operation perform(const sim_site *site, void *object, size_t size, uint64_t operand,
                  uint64_t expected) {
    sim_step();
    const bool compares = site->kind == SIM_SWAP_WEAK || site->kind == SIM_SWAP_STRONG;
    const uint64_t newest = peek(object, size);
    const uint64_t combined = combine(site->kind, newest, operand);
    operation op = {site, newest, peek(&combined, size), expected,
                    compares ? newest == expected : site->kind != SIM_LOAD};
    if (sim.racing != nullptr) {
        const rl::preemption_disabler alone(rl::ctx());
        touch(object, size, false, __builtin_return_address(0));
        run_on_shadow(op, shadow_for(object, newest));
        sim.history[sim.history_length++ % max_history] = {
            site, sim_thread(), offset_of(object), op.found, op.writes ? op.left : op.found};
    }
    if (op.writes) {
        note_written(offset_of(object), size);
        poke(object, size, op.left);
    }
    return op;
}

} // namespace

uint64_t sim_atomic(const sim_site *site, void *object, size_t size, uint64_t operand) {
    return perform(site, object, size, operand, 0).found;
}

bool sim_swap_if(const sim_site *site, void *object, size_t size, void *expected,
                 uint64_t desired) {
    const operation op = perform(site, object, size, desired, peek(expected, size));
    poke(expected, size, op.found);
    return op.writes;
}

void sim_fence(const sim_site *site) {
    sim_step();
    if (sim.racing != nullptr) {
        const rl::memory_order order = order_at(site);
        if (order != rl::mo_relaxed) {
            rl::atomic_thread_fence(order, rl::debug_info(site->function, site->file, site->line));
        }
    }
}

void sim_access(const void *address, size_t size, bool writes, const void *code) {
    touch(address, size, writes, code);
}

void *sim_allocate(size_t size) {
    const size_t start = (sim.allocated + 127) / 128 * 128;
    SIM_CHECK(size <= arena_bytes - start);
    sim.allocated = start + size;
    return &sim.arena[start];
}

uint32_t sim_thread() {
    return sim.racing != nullptr ? rl::thread_index() : 0;
}

/* SplitMix64. Relacy's own generator gives neighbouring schedules related numbers. */
uint32_t sim_random(uint32_t bound) {
    uint64_t bits = ++sim.random * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return static_cast<uint32_t>((bits >> 32) * bound >> 32);
}

void sim_stall() {
    if (sim.racing != nullptr) {
        for (uint32_t left = sim_random(8u << sim_random(6)); left > 0; left--) {
            rl::ctx().sched();
        }
    }
}

/* Relacy picks a thread afresh at each step, so one would hardly ever stand still while another
 * makes a whole call. Stalls bring that about. */
void sim_step() {
    if (sim.racing != nullptr) {
        rl::ctx().sched();
        if (sim_random(sim.stall_odds) == 0) {
            sim_stall();
        }
    }
}

void sim_read(const uint32_t *data) {
    touch(data, sizeof *data, false, __builtin_return_address(0));
}

void sim_write(uint32_t *data) {
    touch(data, sizeof *data, true, __builtin_return_address(0));
}

void sim_raise(uint32_t *flag) {
    static const sim_site site = {"scenario", __func__, 0, SIM_STORE, SIM_RELEASE, SIM_RELAXED};
    sim_atomic(&site, flag, sizeof *flag, 1);
}

bool sim_is_raised(uint32_t *flag) {
    static const sim_site site = {"scenario", __func__, 0, SIM_LOAD, SIM_ACQUIRE, SIM_RELAXED};
    return sim_atomic(&site, flag, sizeof *flag, 0) != 0;
}

void sim_check(bool holds, const char *what, const char *file, uint32_t line) {
    if (!holds) {
        std::snprintf(sim.why.data(), sim.why.size(), "%s:%" PRIu32 ": %s", file, line, what);
        rl::ctx().fail_test(what, rl::test_result_user_assert_failed, RL_INFO);
    }
}

sim_outcome sim_explore(const sim_scenario *scenario, uint64_t first, uint64_t count,
                        const sim_weakening *weakening) {
    sim.scenario = scenario;
    sim.weakening = weakening;
    sim.met_weakening = false;
    sim.next_schedule = first;
    std::ostream silence(nullptr);
    rl::test_params params;
    params.initial_state = std::to_string(first);
    params.iteration_count = first + count - 1;
    params.execution_depth_limit = 1000000;
    params.output_stream = params.progress_stream = &silence;
    params.output_history = true; /* or Relacy would repeat a failure to collect its own */
    const bool passed = rl::simulate<execution>(params);
    if (params.test_result == rl::test_result_data_race) {
        std::snprintf(sim.why.data(), sim.why.size(),
                      "a data race in thread %" PRIu32 ", at %p (addr2line -i names the line)",
                      sim.last_plain_thread, sim.last_plain_access);
    } else if (params.test_result != rl::test_result_user_assert_failed) {
        std::snprintf(sim.why.data(), sim.why.size(), "%s",
                      rl::test_result_str(params.test_result));
    }
    sim.racing = nullptr;
    return {!passed, sim.met_weakening, params.stop_iteration - first + 1, sim.why.data()};
}

void sim_print_history() {
    constexpr std::array kinds = {"load", "store", "exchange", "add", "or", "and", "swap", "swap"};
    for (size_t i = sim.history_length - std::min(sim.history_length, max_history);
         i < sim.history_length; i++) {
        const history_line &line = sim.history[i % max_history];
        std::printf("%*s[%" PRIu32 "] %s:%" PRIu32 " %s: %s @%zx %" PRIx64,
                    static_cast<int>(line.thread) * 4, "", line.thread, line.site->file,
                    line.site->line, line.site->function, kinds[line.site->kind], line.offset,
                    line.found);
        if (line.left != line.found) {
            std::printf(" -> %" PRIx64, line.left);
        }
        std::printf("\n");
    }
}
