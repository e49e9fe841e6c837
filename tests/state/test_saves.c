/* Saves and loads, and the data that a load refuses. */
#include "state/core_scene.h"
#include "state/format.h"

#include <stdlib.h>

static void a_new_wheel_of_any_size_goes_on_as_the_saver_would(void **state) {
    rig *r = *state;
    const uint32_t sizes[] = {16, 1000, 0};
    for (size_t from = 0; from < COUNT_OF(sizes); from++) {
        const core_scene_handles scene =
            core_scene_play(r, (tkw_config){.max_timers = sizes[from]});
        saved data = saved_wheel(r->wheel, letters());
        core_scene_finish(r, &scene);
        for (size_t to = from; to < COUNT_OF(sizes); to++) {
            CONFIGURE(r, .max_timers = sizes[to], .groups = 2, .start = 12345);
            letters_load(r, data);
            saved again = saved_wheel(r->wheel, letters());
            assert_true(saved_equal(again, data));
            core_scene_finish(r, &scene);
            saved_free(&again);
        }
        saved_free(&data);
    }
}

static void a_reset_timer_keeps_its_place_and_a_new_one_comes_last(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 50);
    SET(r, "B", .delay = 50);
    assert_ok(DO(r, RESET, .timer = a, .ticks = 50));
    RELOAD(r, 0);
    SET(r, "C", .at = 50);
    assert_log_at(r, 50, "B@50 A@50 C@50");
}

static void a_load_ends_what_was_pending_silently(void **state) {
    rig *r = *state;
    SET(r, "B", .delay = 9);
    saved data = saved_wheel(r->wheel, letters());
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 5, .scope = scope, .flags = TKW_NOTIFY_END);
    assert_ok(tkw_cancel(r->wheel, SET(r, "N", .delay = 5, .flags = TKW_NOTIFY_END)));
    letters_load(r, data);
    SET(r, "C", .delay = 9, .scope = tkw_scope_open(r->wheel, NULL));
    assert_int_equal(DO(r, CANCEL, .timer = a), TKW_GONE);
    assert_false(tkw_scope_alive(r->wheel, scope));
    rig_advance_to(r, 99);
    rig_destroy(r);
    assert_log(r, "B@9 C@9");
    saved_free(&data);
}

static void handles_that_were_dead_at_the_save_or_are_the_loaders_stay_dead(void **state) {
    enum {
        DEAD = 40
    };
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 16);
    CONFIGURE(r, .max_timers = 16);
    tkw_timer timers[DEAD];
    tkw_scope scopes[DEAD];
    for (size_t i = 0; i < DEAD; i++) {
        rig *const side = i % 2 == 0 ? r : there;
        scopes[i] = tkw_scope_open(side->wheel, NULL);
        timers[i] = SET(side, "A", .delay = 5, .scope = scopes[i]);
        if (i != DEAD - 1) {
            assert_ok(tkw_scope_close(side->wheel, scopes[i]));
            assert_ok(tkw_sync(side->wheel));
        }
    }
    saved data = saved_wheel(r->wheel, letters());
    letters_load(there, data);
    for (size_t use = 0; use < 2 * COUNT_OF(timers); use++) {
        const tkw_scope scope = tkw_scope_open(there->wheel, NULL);
        SET(there, "B", .delay = 5, .scope = scope);
        for (size_t i = 0; i < DEAD; i++) {
            assert_false(tkw_alive(there->wheel, timers[i]));
            assert_false(tkw_scope_alive(there->wheel, scopes[i]));
        }
        assert_ok(tkw_scope_close(there->wheel, scope));
        assert_ok(tkw_sync(there->wheel));
    }
    saved_free(&data);
    letters_end_rig(there);
}

static tkw_ticks note_handle(void *arg, const tkw_call *call) {
    (void)arg;
    *(tkw_timer *)call->user = call->timer;
    return TKW_CONTINUE;
}

static void a_waiting_notice_keeps_its_handle(void **state) {
    (void)state;
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){.name = "note", .fn = note_handle, .arg_is_number = true}));
    tkw_timer told = {0};
    tkw_timer timer;
    tkw_wheel *const saver = tkw_create(&(tkw_config){.max_timers = 8, .user = &told});
    tkw_wheel *const loader = tkw_create(&(tkw_config){.max_timers = 8, .user = &told});
    assert_ok(tkw_set(saver, &(tkw_spec){.fn = note_handle, .flags = TKW_NOTIFY_END}, &timer));
    assert_ok(tkw_cancel(saver, timer));
    saved data = saved_wheel(saver, names);
    assert_ok(tkw_load(loader, names, data.bytes, data.size, NULL));
    assert_ok(tkw_sync(loader));
    assert_int_equal(told.id, timer.id);
    assert_ok(tkw_destroy(saver));
    assert_ok(tkw_destroy(loader));
    saved_free(&data);
    tkw_names_destroy(names);
}

/* A wheel takes a little more than its capacities, and so must its twin. */
static void wake_nobody(void *arg) {
    (void)arg;
}

/* The hook is no capacity, though a wheel that sleeps needs more slack. */
static void a_wheel_that_is_full_to_the_last_row_loads_into_any_with_its_capacities(void **state) {
    rig *r = *state;
    for (uint32_t size = 1; size <= 3000; size *= 7) {
        CONFIGURE(r, .max_timers = size, .wake = wake_nobody);
        uint64_t timers = 0;
        while (DO(r, SET_TIMER, .spec = LOGGED("A", .delay = 5)) == TKW_OK) {
            timers++;
        }
        while (tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {1, 2}}).id != 0 ||
               tkw_scope_open(r->wheel, NULL).id != 0) {
        }
        const uint64_t hash = saved_hash(r->wheel, letters());
        RELOAD(r, .max_timers = size);
        RELOAD(r, .max_timers = size, .wake = wake_nobody);
        assert_int_equal(saved_hash(r->wheel, letters()), hash);
        assert_int_equal(rig_stats(r).pending, timers);
    }
}

static void a_wheel_that_is_too_small_is_told_what_it_needs(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 1000, .groups = 3);
    for (int i = 0; i < 900; i++) {
        SET(r, "A", .delay = 5, .group = 2,
            .scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {1, 2}}));
    }
    saved data = saved_wheel(r->wheel, letters());
    CONFIGURE(r, .max_timers = 1000, .groups = 2);
    letters_refused(r, false, data, TKW_RANGE, "need 3 groups");
    static const char *const capacities[] = {"max_timers", "max_scopes", "max_linked_scopes"};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        uint32_t sizes[] = {1000, 1000, 1000};
        sizes[i] = 10;
        CONFIGURE(r, .max_timers = sizes[0], .max_scopes = sizes[1],
                  .max_linked_scopes = sizes[i == 1 ? 1 : 2], .groups = 3);
        SET(r, "K", .delay = 1);
        letters_refused(r, false, data, TKW_FULL, capacities[i]);
        tkw_problem problem;
        assert_int_equal(tkw_load(r->wheel, letters(), data.bytes, data.size, &problem), TKW_FULL);
        assert_log_at(r, 9, "K@1");
        sizes[i] = (uint32_t)strtoul(strrchr(problem.text, ' '), NULL, 10);
        CONFIGURE(r, .max_timers = sizes[0], .max_scopes = sizes[1],
                  .max_linked_scopes = sizes[i == 1 ? 1 : 2], .groups = 3);
        letters_load(r, data);
    }
    saved_free(&data);
}

static bool write_some(void *pieces_left, const void *bytes, size_t size) {
    (void)bytes;
    assert_int_not_equal(size, 0);
    assert_true(*(int *)pieces_left >= 0);
    return (*(int *)pieces_left)-- != 0;
}

static void a_write_that_answers_false_is_the_last(void **state) {
    rig *r = *state;
    for (int i = 0; i < 3000; i++) {
        SET(r, "A", .delay = 5);
    }
    int pieces = 0;
    tkw_problem problem;
    for (int left = 0; tkw_save(r->wheel, letters(), write_some, &left, &problem) == TKW_INVALID;
         left = ++pieces) {
        letters_assert_says(&problem, "answered false");
    }
    assert_string_equal(problem.text, "");
    assert_true(pieces > 1);
    assert_int_equal(tkw_save(r->wheel, letters(), NULL, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_hash(r->wheel, letters(), NULL, NULL), TKW_INVALID);
    letters_refused(r, false, (saved){NULL, 1}, TKW_INVALID, "null");
}

/* ---- Bad data ---- */

/* Leaves the rig with a wheel that lacks room and a group for it, which bad data outranks. */
static saved scene_for_misfit(rig *r) {
    (void)core_scene_play(r, (tkw_config){.max_timers = 16});
    const saved data = saved_wheel(r->wheel, letters());
    CONFIGURE(r, .max_timers = 1);
    SET(r, "K", .delay = 1);
    return data;
}

/* In a block of just that size, so that a sanitizer sees a read past its end. */
static void refuse_copy(rig *r, saved data, const char *cause) {
    saved copy = saved_copy(data);
    letters_refused(r, false, copy, TKW_BAD_DATA, cause);
    saved_free(&copy);
}

static void a_save_that_is_cut_anywhere_or_runs_on_is_bad(void **state) {
    rig *r = *state;
    saved data = scene_for_misfit(r);
    letters_refused(r, false, (saved){0}, TKW_BAD_DATA, "cut short");
    for (size_t size = 0; size < data.size; size++) {
        refuse_copy(r, (saved){data.bytes, size}, "cut short");
    }
    saved twice = saved_copy(data);
    (void)saved_append(&twice, data.bytes, data.size);
    refuse_copy(r, twice, "follow its end");
    refuse_copy(r, (saved){twice.bytes, data.size + 1}, "1 byte follows its end");
    saved_free(&twice);
    saved_free(&data);
}

static void a_change_of_any_bit_is_found(void **state) {
    rig *r = *state;
    saved data = scene_for_misfit(r);
    for (size_t bit = (size_t)8 * TKWI_MAGIC_SIZE; bit < 8 * data.size; bit++) {
        tkw_problem problem;
        data.bytes[bit / 8] ^= (unsigned char)(1u << bit % 8);
        assert_int_equal(tkw_load(r->wheel, NULL, data.bytes, data.size, &problem), TKW_BAD_DATA);
        letters_assert_says(&problem, "altered");
        data.bytes[bit / 8] ^= (unsigned char)(1u << bit % 8);
    }
    assert_log_at(r, 99, "K@1");
    saved_free(&data);
}

static void converted_line_ends_are_named(void **state) {
    static const char *const conversions[][2] = {
        {"\r\n", "\n"}, {"\n", "\r\n"}, {"\n", "\r"}, {"\r", "\n"}};
    rig *r = *state;
    saved data = scene_for_misfit(r);
    for (size_t i = 0; i < COUNT_OF(conversions); i++) {
        const size_t length = strlen(conversions[i][0]);
        saved text = {0};
        for (size_t at = 0; at < data.size;) {
            if (at + length <= data.size &&
                memcmp(data.bytes + at, conversions[i][0], length) == 0) {
                (void)saved_append(&text, conversions[i][1], strlen(conversions[i][1]));
                at += length;
            } else {
                (void)saved_append(&text, data.bytes + at++, 1);
            }
        }
        refuse_copy(r, text, "line ends");
        saved_free(&text);
    }
    saved_free(&data);
}

/* What the first byte becomes when a save is read as a string and written again. */
static void a_converted_encoding_is_named(void **state) {
    static const char *const starts[] = {"\xef\xbf\xbd", "\xc2\x89", "\xe2\x80\xb0", "?", "\x89"};
    rig *r = *state;
    saved data = scene_for_misfit(r);
    for (size_t i = 0; i < 2 * COUNT_OF(starts) - 1; i++) {
        saved text = {0};
        if (i % 2 == 0) {
            (void)saved_append(&text, "\xef\xbb\xbf", 3);
        }
        (void)saved_append(&text, starts[i / 2], strlen(starts[i / 2]));
        (void)saved_append(&text, data.bytes + 1, data.size - 1);
        refuse_copy(r, text, "encoding was converted");
        saved_free(&text);
    }
    saved_free(&data);
}

static void another_kind_of_file_is_named(void **state) {
    rig *r = *state;
    unsigned char files[][64] = {"\x89PNG\r\n\x1a\n", "{\"timers\": []}", ""};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        refuse_copy(r, (saved){files[i], sizeof files[i]}, "another kind of file");
        refuse_copy(r, (saved){files[i], 3}, "another kind of file");
    }
}

static void a_newer_version_content_section_or_field_is_named(void **state) {
    rig *r = *state;
    saved data = scene_for_misfit(r);
    for (int change = 0; change < 4; change++) {
        saved newer = saved_copy(data);
        if (change < 2) {
            newer.bytes[change == 0 ? TKWI_VERSION_AT : TKWI_CONTENT_AT] = 99;
            saved_repair(newer);
        } else {
            saved_reword(newer, change == 2 ? "\5names" : "period",
                         change == 2 ? "\5later" : "future");
        }
        refuse_copy(r, newer, "newer format");
        saved_free(&newer);
    }
    saved_free(&data);
}

static void a_forgery_with_a_good_checksum_is_malformed(void **state) {
    static const struct {
        const char *section;
        uint32_t row;
        const char *field;
        uint64_t value;
    } forgeries[] = {
        {"timers", 1, "name", 0},   {"timers", 1, "name", 2},      {"timers", 1, "scope", 99},
        {"timers", 1, "group", 8},  {"timers", 1, "flags", 4},     {"timers", 1, "paused", 2},
        {"timers", 1, "ended", 5},  {"timers", 1, "overshoot", 1}, {"scopes", 1, "parent", 1},
        {"scopes", 1, "parent", 2}, {"scopes", 1, "numerator", 7}, {"scopes", 1, "denominator", 0},
        {"scopes", 1, "ended", 1},  {"scopes", 3, "turn", 0},      {"names", 1, "text", 200}};
    rig *r = *state;
    saved data = scene_for_misfit(r);
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        saved forged = saved_copy(data);
        saved_forge(forged, forgeries[i].section, forgeries[i].row, forgeries[i].field,
                    forgeries[i].value);
        refuse_copy(r, forged, "malformed");
        saved_free(&forged);
    }
    saved_forge(data, "timers", 1, "key", 3);
    saved_forge(data, "timers", 2, "key", 3);
    refuse_copy(r, data, "two rows have one handle");
    saved_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_new_wheel_of_any_size_goes_on_as_the_saver_would),
        OUTSIDE_CALLBACKS(a_reset_timer_keeps_its_place_and_a_new_one_comes_last),
        OUTSIDE_CALLBACKS(a_load_ends_what_was_pending_silently),
        ON_OWNER(handles_that_were_dead_at_the_save_or_are_the_loaders_stay_dead),
        cmocka_unit_test(a_waiting_notice_keeps_its_handle),
        ON_OWNER(a_wheel_that_is_full_to_the_last_row_loads_into_any_with_its_capacities),
        ON_ROUTE(a_wheel_that_is_full_to_the_last_row_loads_into_any_with_its_capacities, batch),
        ON_OWNER(a_wheel_that_is_too_small_is_told_what_it_needs),
        ON_OWNER(a_write_that_answers_false_is_the_last),
        ON_OWNER(a_save_that_is_cut_anywhere_or_runs_on_is_bad),
        ON_OWNER(a_change_of_any_bit_is_found),
        ON_OWNER(converted_line_ends_are_named),
        ON_OWNER(a_converted_encoding_is_named),
        ON_OWNER(another_kind_of_file_is_named),
        ON_OWNER(a_newer_version_content_section_or_field_is_named),
        ON_OWNER(a_forgery_with_a_good_checksum_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
