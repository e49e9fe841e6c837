// Building and running actions from C++.
#include <tickwheel/action.h>

extern "C" {
#include "support/testing.h"
}

namespace {

tkw_yield count_twice(void *calls, tkw_routine *routine) {
    TKW_ROUTINE_BEGIN(routine);
    ++*static_cast<int *>(calls);
    TKW_WAIT(routine, 2);
    ++*static_cast<int *>(calls);
    TKW_ROUTINE_END(routine);
}

void lists_macros_and_lambdas_build_a_tree(void ** /*state*/) {
    tkw_wheel *wheel = tkw_create(nullptr);
    tkw_actions *a = tkw_actions_create(wheel, nullptr);
    float x = 0;
    int calls = 0;
    const auto add_ten = [](void *total, const tkw_action_event *) {
        *static_cast<int *>(total) += 10;
    };
    const tkw_action scene =
        tkw_action_sequence(a, {tkw_action_delay(a, 3),
                                TKW_PARALLEL(a, tkw_action_ease(a, &x, 5, 4, TKW_EASE_OUT_QUAD),
                                             tkw_action_routine(a, count_twice, &calls)),
                                TKW_SEQUENCE(a, tkw_action_call(a, add_ten, &calls))});
    assert_ok(tkw_action_start(a, scene, nullptr));
    assert_ok(tkw_advance(wheel, 6));
    assert_int_equal(calls, 2);
    assert_ok(tkw_tick(wheel));
    assert_true(x == 5 && calls == 12);
    assert_ok(tkw_actions_destroy(a));
    assert_ok(tkw_destroy(wheel));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(lists_macros_and_lambdas_build_a_tree)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
