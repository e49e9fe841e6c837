/* Files with a good checksum that no release wrote: forged ones, and those of later releases. */
#include "forged/host.h"
#include "forged/mutate.h"
#include "support/harness.h"
#include "support/testing.h"

#define WHEEL "tests/state/saved/wheel.tkw"
#define LOOP "tests/loop/saved/loop.tkw"

static const char *const pinned[] = {WHEEL,
                                     LOOP,
                                     "tests/state/saved/export.tkw",
                                     "tests/action/saved/play.tkw",
                                     "tests/action/saved/unit.tkw",
                                     "tests/lens/saved/lenses.tkw",
                                     "tests/loop/saved/object.tkw",
                                     "tests/realtime/saved/server.tkw"};

static forgery *open_pinned(const char *path) {
    saved file = saved_file(path);
    forgery *const forged = forgery_open(file);
    assert_non_null(forged);
    saved_free(&file);
    return forged;
}

static void expect(forgery *forged, tkw_status status, const char *cause) {
    saved file = forgery_finish(forged);
    tkw_problem problem;
    assert_int_equal(host_try(file, &problem), status);
    if (strstr(problem.text, cause) == NULL) {
        assert_string_equal(problem.text, cause);
    }
    saved_free(&file);
}

static void put(forged_section *section, uint32_t row, const char *field, tkwi_field_type type,
                uint64_t value) {
    if (row > section->rows) {
        forgery_insert_row(section, row, 0);
    }
    forgery_add_field(section, field, type)->values[row] = value;
}

/* ---- The checksum ---- */

static void the_checksum_is_xxh64(void **state) {
    (void)state;
    /* As libxxhash gives them. */
    static const struct {
        size_t size;
        uint64_t sum;
    } known[] = {{0, UINT64_C(0xef46db3751d8e999)},  {1, UINT64_C(0xf592c0c7639c4cb6)},
                 {4, UINT64_C(0xfb1e5cf2f1ae4d95)},  {8, UINT64_C(0x57cb2b7521f3e21a)},
                 {31, UINT64_C(0xe4a0e629e519a4ae)}, {32, UINT64_C(0xcc6b8aaada790b2d)},
                 {63, UINT64_C(0xbf9f0ba3cf95b28a)}, {200, UINT64_C(0x2f074b6dd9094e34)}};
    unsigned char bytes[200];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)(i * 37 + 11);
    }
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        assert_int_equal(tkwi_checksum_of(bytes, known[i].size), known[i].sum);
        const size_t first = known[i].size / 2 / TKWI_STRIPE * TKWI_STRIPE;
        tkwi_checksum pieces = {0};
        tkwi_checksum_add(&pieces, bytes, first);
        tkwi_checksum_add(&pieces, bytes + first, known[i].size - first);
        assert_int_equal(tkwi_checksum_end(&pieces), known[i].sum);
    }
}

/* ---- Later releases ---- */

static void a_new_field_in_any_section_is_a_newer_format(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        for (uint32_t at = 0, count = 1; at < count; at++) {
            forgery *const forged = open_pinned(pinned[i]);
            count = forged->section_count;
            put(&forged->sections[at], 1, "later", TKWI_FIELD_ASIDE, 1);
            expect(forged, TKW_BAD_DATA, "newer format");
        }
    }
}

/* The host lacks these files' names too, which bad data outranks. */
static void a_new_section_in_any_part_is_a_newer_format(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        for (uint32_t part = 0, last = 0; part <= last; part++) {
            forgery *const forged = open_pinned(pinned[i]);
            forged_host *const host = host_create(forged);
            last = forgery_section(forged, 0, "parts")->rows;
            put(forgery_add_section(forged, part, "later"), 1, "amount", TKWI_FIELD_NUMBER, 1);
            saved file = forgery_finish(forged);
            assert_int_equal(host_load(host, file), TKW_BAD_DATA);
            assert_non_null(strstr(host->problem.text, "newer format"));
            saved_free(&file);
            host_destroy(host);
        }
    }
}

static void a_new_value_of_a_field_may_be_a_newer_format(void **state) {
    (void)state;
    forgery *const forged = open_pinned(LOOP);
    put(forgery_section(forged, ANY_PART, "properties"), 1, "easing", TKWI_FIELD_NUMBER, 31);
    expect(forged, TKW_BAD_DATA, "newer format: the field \"easing\"");
}

static forgery *with_new_layer(tkwi_field_type type, bool has_state) {
    forgery *const forged = open_pinned(WHEEL);
    forged_section *const parts = forgery_section(forged, 0, "parts");
    put(parts, parts->rows + 1, "kind", TKWI_FIELD_ASIDE, 99);
    forged_section *const section = forgery_add_section(forged, parts->rows, "later");
    put(section, 1, "amount", type, 1);
    section->has_state = has_state;
    return forged;
}

static void a_new_layer_is_passed_over_only_if_it_has_no_state(void **state) {
    (void)state;
    expect(with_new_layer(TKWI_FIELD_ASIDE, false), TKW_OK, "");
    expect(with_new_layer(TKWI_FIELD_NUMBER, true), TKW_BAD_DATA, "newer format");
    expect(with_new_layer(TKWI_FIELD_NUMBER, false), TKW_BAD_DATA, "malformed");
}

/* ---- Forgeries ---- */

/* Changes the first repeat on a clock. */
static forgery *with_time(tkw_loop_clock clock, bool in_seconds, const char *field, double time) {
    forgery *const forged = open_pinned(LOOP);
    forged_section *const times = forgery_section(forged, ANY_PART, "timer_times");
    uint32_t row = 1;
    while (forgery_get(times, row, "clock") != clock || forgery_get(times, row, "period") == 0) {
        assert_true(++row <= times->rows);
    }
    put(times, row, "in_seconds", TKWI_FIELD_NUMBER, in_seconds);
    put(times, row, field, TKWI_FIELD_DOUBLE, tkwi_from_double(time));
    return forged;
}

static forgery *with_period(tkw_loop_clock clock, bool in_seconds, double period) {
    return with_time(clock, in_seconds, "period", period);
}

/* Or else a shorter period would make a loop whose own save does not load. */
static void a_loop_timer_is_within_reach_of_its_shortest_period(void **state) {
    (void)state;
    expect(with_time(TKW_STEPS, false, "first", TKW_LOOP_MAX_DELAY), TKW_OK, "");
    expect(with_time(TKW_STEPS, true, "first", 60 * TKW_LOOP_MAX_DELAY), TKW_OK, "");
    expect(with_time(TKW_GAME_TIME, false, "first", 1e9 * TKW_LOOP_MAX_DELAY), TKW_OK, "");
    expect(with_period(TKW_GAME_TIME, false, 1e9 * TKW_LOOP_MAX_DELAY), TKW_OK, "");
    expect(with_time(TKW_STEPS, false, "first", 0x1p52), TKW_BAD_DATA, "out of range");
    expect(with_period(TKW_STEPS, false, 0x1p52), TKW_BAD_DATA, "out of range");
    forgery *const late = open_pinned(LOOP);
    forged_section *const times = forgery_section(late, ANY_PART, "timer_times");
    assert_int_equal(forgery_get(times, 1, "clock"), TKW_STEPS);
    put(times, 1, "lead", TKWI_FIELD_NUMBER, UINT64_C(1) << 52);
    expect(late, TKW_BAD_DATA, "out of range");
}

static void a_loop_timer_repeats_no_faster_than_a_set_allows(void **state) {
    (void)state;
    expect(with_period(TKW_FRAMES, false, 1e-3), TKW_OK, "");
    expect(with_period(TKW_FRAMES, false, 1e-4), TKW_BAD_DATA, "out of range");
    expect(with_period(TKW_FRAMES, true, 1e-4), TKW_BAD_DATA, "out of range");
    expect(with_period(TKW_STEPS, false, 1e-4), TKW_BAD_DATA, "out of range");
    expect(with_period(TKW_STEPS, true, 60e-6), TKW_OK, "");
    expect(with_period(TKW_STEPS, true, 50e-6), TKW_BAD_DATA, "out of range");
    expect(with_period(TKW_GAME_TIME, false, 1000), TKW_OK, "");
    expect(with_period(TKW_GAME_TIME, false, 900), TKW_BAD_DATA, "out of range");
}

/* Each file that loads is forged further. host_try makes the checks. */
static void random_forgeries_are_refused_or_harmless(void **state) {
    (void)state;
    const uint32_t count = harness_size(200, 10000);
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        saved file = saved_file(pinned[i]);
        uint64_t seed = i;
        uint32_t loaded = 0;
        for (uint32_t round = 0; round < count; round++) {
            saved forged = mutate_tables(file, &seed);
            tkw_problem problem;
            const bool has_loaded = host_try(forged, &problem) == TKW_OK;
            loaded += has_loaded;
            saved_free(has_loaded ? &file : &forged);
            file = has_loaded ? forged : file;
            if (round % 50 == 49) {
                saved_free(&file);
                file = saved_file(pinned[i]);
            }
        }
        assert_in_range(loaded, count / 10, count - count / 10);
        saved_free(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_xxh64),
        cmocka_unit_test(a_new_field_in_any_section_is_a_newer_format),
        cmocka_unit_test(a_new_section_in_any_part_is_a_newer_format),
        cmocka_unit_test(a_new_value_of_a_field_may_be_a_newer_format),
        cmocka_unit_test(a_new_layer_is_passed_over_only_if_it_has_no_state),
        cmocka_unit_test(a_loop_timer_repeats_no_faster_than_a_set_allows),
        cmocka_unit_test(a_loop_timer_is_within_reach_of_its_shortest_period),
        cmocka_unit_test(random_forgeries_are_refused_or_harmless),
    };
    return cmocka_run_group_tests_name("forged saves", tests, NULL, NULL);
}
