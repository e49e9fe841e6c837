/* What the C++ tests share: a count of allocations, and callables that report their fate. */
#ifndef TICKWHEEL_TESTS_CPP_FIXTURE_HPP
#define TICKWHEEL_TESTS_CPP_FIXTURE_HPP

#include <tickwheel/tickwheel.hpp>

extern "C" {
#include "support/testing.h"
}

/* Calls of `new` since the test began. */
int allocations();

/* Makes the nothrow `new` after so many more fail, once. */
void refuse_allocation_after(int successes);

/* Whether that one has been refused. It also calls the refusal off. */
bool allocation_was_refused();

int begin_counting(void **state);
int check_all_is_freed(void **state);

/* A test that fails unless every allocation is freed, and every token destroyed, exactly once. */
#define counted_test(test) cmocka_unit_test_setup_teardown(test, begin_counting, check_all_is_freed)

struct tally {
    int calls = 0;
    int destroyed = 0;
};

/* A capture that can only be moved, and so keeps a callable out of the argument. */
class token {
  public:
    explicit token(tally &counts) noexcept;
    token(token &&other) noexcept;
    ~token();

    void operator()() const noexcept {
        counts_->calls++;
    }

  private:
    tally *counts_;
};

#define assert_tally(counts, expected_calls, expected_destroyed)                                   \
    assert_int_equal((counts).calls, expected_calls);                                              \
    assert_int_equal((counts).destroyed, expected_destroyed)

/* Small, so that making one is quick. */
tkw_config small_wheel();
tkw_loop_config small_loop();
tkw_actions_config small_store();

/* What happened, in order, as text. */
class journal {
  public:
    void add(char what, tkw_ticks when);

    const char *text() const noexcept {
        return text_;
    }

  private:
    char text_[256] = {};
};

/* Runs `scenario` once for each of its allocations, with that one refused, and once with none
 * refused. It gives whether all went well. Returns how many allocations it has. */
template <class Scenario> int refuse_each_allocation(Scenario scenario) {
    for (int successes = 0;; successes++) {
        refuse_allocation_after(successes);
        const bool went_well = scenario();
        const bool refused = allocation_was_refused();
        assert_true(went_well != refused);
        assert_int_equal(check_all_is_freed(nullptr), 0);
        if (!refused) {
            return successes;
        }
    }
}

#endif
