/* Random calls from many threads against a ticking owner: the books must balance. */
#include "support/insides.h"
#include "support/market.h"
#include "support/testing.h"

static void check_market(tkw_wheel *wheel, uint32_t threads, bool roaming_owner) {
    const trade_books books = market_run(&(market_config){
        .wheel = wheel,
        .threads = threads,
        .timers = 256,
        .seed = threads,
        .operations = harness_size(200000, 4000000),
        .roaming_owner = roaming_owner,
    });
    assert_no_fault(books.fault);
    assert_true(books.completed > 0 && books.cancelled > 0 && books.closed > 0);
    assert_ok(tkw_destroy(wheel));
}

static void the_books_balance_with_one_producer(void **state) {
    (void)state;
    check_market(tkw_create(NULL), 1, false);
}

static void the_books_balance_with_many(void **state) {
    (void)state;
    check_market(tkw_create(NULL), 4, false);
    check_market(tkw_create(NULL), MARKET_MAX_THREADS, false);
}

static void the_books_balance_while_ownership_moves(void **state) {
    (void)state;
    check_market(tkw_create(NULL), 2, true);
    check_market(tkw_create(NULL), MARKET_MAX_THREADS, true);
}

static void the_books_balance_across_the_counters_wraps(void **state) {
    (void)state;
    const tkw_config config = {.start = (UINT64_C(1) << 42) - 500};
    check_market(insides_create_near_wraps(&config, 20, 5000), 3, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_books_balance_with_one_producer),
        cmocka_unit_test(the_books_balance_with_many),
        cmocka_unit_test(the_books_balance_while_ownership_moves),
        cmocka_unit_test(the_books_balance_across_the_counters_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
