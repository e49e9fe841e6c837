/* Multiplication and division through 128 bits. */
#include "base/wide.h"
#include "support/testing.h"

enum {
    DIGITS = 8
};

/* a * b + addend by hand, in digits of 16 bits. */
static void multiply_by_hand(uint64_t a, uint64_t b, uint64_t addend, uint64_t digits[DIGITS]) {
    uint64_t carry = 0;
    for (uint32_t place = 0; place < DIGITS; place++) {
        carry += place < DIGITS / 2 ? addend >> 16 * place & 0xffff : 0;
        for (uint32_t i = 0; i < DIGITS / 2 && i <= place; i++) {
            carry += place - i < DIGITS / 2
                         ? (a >> 16 * i & 0xffff) * (b >> 16 * (place - i) & 0xffff)
                         : 0;
        }
        digits[place] = carry & 0xffff;
        carry >>= 16;
    }
}

static void check_division(uint64_t a, uint64_t b, uint64_t addend, uint64_t divisor) {
    uint64_t dividend[DIGITS];
    multiply_by_hand(a, b, addend, dividend);
    const uint64_t high = dividend[4] | dividend[5] << 16 | dividend[6] << 32 | dividend[7] << 48;
    const tkwi_division result = tkwi_multiply_divide(a, b, addend, divisor);
    if (high >= divisor) {
        assert_int_equal(result.quotient, UINT64_MAX);
        return;
    }
    uint64_t back[DIGITS];
    multiply_by_hand(result.quotient, divisor, result.remainder, back);
    assert_true(result.remainder < divisor);
    assert_memory_equal(back, dividend, sizeof back);
}

static void division_is_exact_at_the_edges_of_a_word(void **state) {
    (void)state;
    const uint64_t edges[] = {0,
                              1,
                              2,
                              3,
                              UINT32_MAX,
                              UINT64_C(1) << 32,
                              (UINT64_C(1) << 32) + 1,
                              INT64_MAX,
                              UINT64_C(1) << 63,
                              UINT64_MAX - 1,
                              UINT64_MAX};
    const size_t count = COUNT_OF(edges);
    for (size_t i = 0; i < count * count * count; i++) {
        for (size_t divisor = 1; edges[divisor] <= UINT64_C(1) << 63; divisor++) {
            check_division(edges[i % count], edges[i / count % count], edges[i / count / count],
                           edges[divisor]);
        }
    }
}

static uint64_t of_any_length(uint64_t *seed) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < 4; i++) {
        bits = bits << 16 | harness_random(seed, 65536);
    }
    return bits >> harness_random(seed, 64);
}

static void division_is_exact_for_numbers_of_every_length(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 50000; i++) {
        const uint64_t a = of_any_length(&seed);
        const uint64_t b = of_any_length(&seed);
        const uint64_t addend = of_any_length(&seed);
        check_division(a, b, addend, of_any_length(&seed) / 2 + 1);
    }
}

static void the_greatest_common_divisor_takes_zero_and_large_numbers(void **state) {
    (void)state;
    assert_int_equal(tkwi_gcd(0, 7), 7);
    assert_int_equal(tkwi_gcd(7, 0), 7);
    assert_int_equal(tkwi_gcd(12, 18), 6);
    assert_int_equal(tkwi_gcd(UINT64_MAX, UINT64_MAX - 1), 1);
    assert_int_equal(tkwi_gcd(UINT64_C(3) << 62, UINT64_C(9) << 40), UINT64_C(3) << 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(division_is_exact_at_the_edges_of_a_word),
        cmocka_unit_test(division_is_exact_for_numbers_of_every_length),
        cmocka_unit_test(the_greatest_common_divisor_takes_zero_and_large_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
