#include "cpp/fixture.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace {

std::atomic<int> made{0};
std::atomic<int> unfreed{0};
std::atomic<int> tokens{0};
int successes_left = -1;
bool has_refused = false;

void *allocate(size_t size) {
    made++;
    unfreed++;
    return harness_calloc(1, size + 1);
}

} // namespace

void *operator new(size_t size) {
    return allocate(size);
}

void *operator new(size_t size, const std::nothrow_t & /*tag*/) noexcept {
    if (successes_left >= 0 && successes_left-- == 0) {
        has_refused = true;
        return nullptr;
    }
    return allocate(size);
}

void operator delete(void *bytes) noexcept {
    unfreed -= bytes != nullptr ? 1 : 0;
    std::free(bytes);
}

void operator delete(void *bytes, size_t /*size*/) noexcept {
    operator delete(bytes);
}

int allocations() {
    return made;
}

void refuse_allocation_after(int successes) {
    successes_left = successes;
    has_refused = false;
}

bool allocation_was_refused() {
    successes_left = -1;
    return has_refused;
}

int begin_counting(void ** /*state*/) {
    made = unfreed = tokens = 0;
    successes_left = -1;
    return 0;
}

int check_all_is_freed(void ** /*state*/) {
    if (unfreed == 0 && tokens == 0) {
        return 0;
    }
    std::fprintf(stderr, "%d allocations and %d tokens are left\n", unfreed.load(), tokens.load());
    return -1;
}

token::token(tally &counts) noexcept : counts_(&counts) {
    tokens++;
}

token::token(token &&other) noexcept : counts_(std::exchange(other.counts_, nullptr)) {}

token::~token() {
    if (counts_ != nullptr) {
        counts_->destroyed++;
        tokens--;
    }
}

tkw_config small_wheel() {
    tkw_config config{};
    config.max_timers = 64;
    return config;
}

tkw_loop_config small_loop() {
    tkw_loop_config config{};
    config.step_length = 0.25;
    config.max_timers = config.max_commands = config.max_lenses = 64;
    config.max_tickables = config.max_dependencies = 64;
    return config;
}

tkw_actions_config small_store() {
    tkw_actions_config config{};
    config.max_actions = 8;
    config.max_steps = 32;
    return config;
}

void journal::add(char what, tkw_ticks when) {
    const size_t used = std::strlen(text_);
    std::snprintf(text_ + used, sizeof text_ - used, "%s%c%u", used != 0 ? " " : "", what,
                  static_cast<unsigned>(when));
}
