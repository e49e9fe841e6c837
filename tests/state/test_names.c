/* The table of names, and what a missing name or id does. */
#include "state/letters.h"

#include <inttypes.h>
#include <stdio.h>

/* Their bodies differ, so that no linker folds them. */
static tkw_ticks fire_a(void *arg, const tkw_call *call) {
    (void)arg;
    return rig_log_call("A", call);
}

static tkw_ticks fire_b(void *arg, const tkw_call *call) {
    (void)arg;
    return rig_log_call("B", call);
}

static tkw_ticks fire_c(void *arg, const tkw_call *call) {
    (void)arg;
    return rig_log_call("C", call);
}

/* Names those callbacks "A", "B" and "C", in the given order. */
static tkw_names *names_of(const char *order) {
    tkw_fn *const callbacks[] = {fire_a, fire_b, fire_c};
    tkw_names *const names = tkw_names_create();
    for (; *order != '\0'; order++) {
        const char text[] = {*order, '\0'};
        const tkw_name_spec spec = {
            .name = text, .fn = callbacks[*order - 'A'], .arg_is_number = true};
        assert_ok(tkw_names_add(names, &spec));
    }
    return names;
}

static void a_malformed_or_repeated_name_is_refused_and_not_added(void **state) {
    (void)state;
    tkw_names *const names = names_of("A");
    const tkw_name_spec refused[] = {
        {.name = "B", .fn = fire_b},
        {.name = "B", .fn = fire_b, .to_id = letters_to_id},
        {.name = "B", .fn = fire_b, .from_id = letters_from_id},
        {.name = "B", .fn = fire_b, .arg_is_number = true, .to_id = letters_to_id},
        {"B", fire_b, true, letters_to_id, letters_from_id, {0}},
        {.name = "B", .fn = fire_b, .arg_is_number = true, .reserved[3] = 1},
        {.name = "B", .arg_is_number = true},
        {.name = "", .fn = fire_b, .arg_is_number = true},
        {.fn = fire_b, .arg_is_number = true},
        {.name = "A", .fn = fire_b, .arg_is_number = true},
        {.name = "B", .fn = fire_a, .arg_is_number = true}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(tkw_names_add(names, &refused[i]), TKW_INVALID);
    }
    const tkw_name_spec good = {.name = "B", .fn = fire_b, .arg_is_number = true};
    assert_int_equal(tkw_names_add(NULL, &good), TKW_INVALID);
    assert_int_equal(tkw_names_add(names, NULL), TKW_INVALID);
    assert_ok(tkw_names_add(names, &good));
    tkw_names_destroy(names);
    tkw_names_destroy(NULL);
}

static void the_order_of_names_does_not_matter_but_a_missing_one_does(void **state) {
    rig *r = *state;
    tkw_names *const savers = names_of("AB");
    tkw_names *const loaders = names_of("CBA");
    tkw_names *const lacking = names_of("AC");
    (void)tkw_after(r->wheel, 5, fire_b, NULL);
    (void)tkw_after(r->wheel, 6, fire_a, NULL);
    saved data = saved_wheel(r->wheel, savers);
    saved other = saved_wheel(r->wheel, loaders);
    assert_true(saved_equal(data, other));
    assert_int_equal(saved_hash(r->wheel, savers), saved_hash(r->wheel, loaders));
    CONFIGURE(r, .max_timers = 16);
    tkw_problem problem;
    assert_int_equal(tkw_load(r->wheel, lacking, data.bytes, data.size, &problem), TKW_UNNAMED);
    letters_assert_says(&problem, "\"B\"");
    assert_int_equal(tkw_load(r->wheel, NULL, data.bytes, data.size, NULL), TKW_UNNAMED);
    assert_log_at(r, 9, "");
    assert_ok(tkw_load(r->wheel, loaders, data.bytes, data.size, NULL));
    assert_log_at(r, 9, "B@5 A@6");
    saved_free(&data);
    saved_free(&other);
    tkw_names_destroy(savers);
    tkw_names_destroy(loaders);
    tkw_names_destroy(lacking);
}

/* The made-up callbacks are never called. */
static void a_table_grows_and_a_name_is_any_text(void **state) {
    enum {
        NAMES = 700
    };
    rig *r = *state;
    tkw_names *const names = tkw_names_create();
    static char text[NAMES + 2];
    for (uintptr_t i = 0; i < NAMES; i++) {
        const unsigned char byte = (unsigned char)(1 + i % 255);
        memcpy(&text[i], &byte, 1);
        tkw_fn *const fn = (tkw_fn *)(16 * (i + 1));
        assert_ok(
            tkw_names_add(names, &(tkw_name_spec){.name = text, .fn = fn, .arg_is_number = true}));
        (void)tkw_after(r->wheel, 5, fn, (void *)~i);
    }
    const tkw_timer last =
        tkw_after(r->wheel, 5, (tkw_fn *)(uintptr_t)(16 * NAMES), (void *)UINTPTR_MAX);
    const uint64_t hash = saved_hash(r->wheel, names);
    saved data = saved_wheel(r->wheel, names);
    CONFIGURE(r, .max_timers = 1000);
    assert_ok(tkw_load(r->wheel, names, data.bytes, data.size, NULL));
    assert_int_equal(saved_hash(r->wheel, names), hash);
    assert_int_equal((uintptr_t)rig_info(r, last).fn, 16 * NAMES);
    assert_int_equal((uintptr_t)rig_info(r, last).arg, UINTPTR_MAX);
    CONFIGURE(r, .max_timers = 1000);
    letters_refused(r, false, data, TKW_UNNAMED, "\"\\x01\"");
    saved_free(&data);
    tkw_names_destroy(names);
}

/* Asserts that a hash and a save are both refused, and that neither gives anything. */
static void assert_unnamed(rig *r, const char *cause) {
    tkw_problem problem;
    uint64_t hash = 7;
    assert_int_equal(tkw_hash(r->wheel, letters(), &hash, &problem), TKW_UNNAMED);
    letters_assert_says(&problem, cause);
    assert_int_equal(hash, 7);
    saved data = {0};
    assert_int_equal(tkw_save(r->wheel, letters(), saved_append, &data, &problem), TKW_UNNAMED);
    letters_assert_says(&problem, cause);
    assert_null(data.bytes);
}

static void a_nameless_callback_is_given_by_its_address_and_tick(void **state) {
    rig *r = *state;
    char address[32];
    (void)snprintf(address, sizeof address, "0x%" PRIxPTR, (uintptr_t)fire_a);
    const tkw_timer timer =
        rig_set(r, (tkw_spec){.fn = fire_a, .delay = 37, .flags = TKW_NOTIFY_END});
    rig_advance_to(r, 7);
    assert_unnamed(r, address);
    assert_unnamed(r, "due on tick 37");
    assert_ok(tkw_pause(r->wheel, timer));
    assert_unnamed(r, "30 ticks remaining");
    assert_ok(tkw_cancel(r->wheel, timer));
    assert_unnamed(r, "waiting notice");
    assert_log_at(r, 8, "A:cancelled@7");
    const tkw_scope scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.on_end = fire_a});
    assert_unnamed(r, address);
    assert_ok(tkw_scope_close(r->wheel, scope));
    assert_unnamed(r, "on_end");
}

static void an_argument_or_id_that_the_name_refuses_fails_the_call(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .delay = 5, .scope = scope);
    const char *const sections[] = {"timers", "scopes"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        saved data = saved_wheel(r->wheel, letters());
        saved_forge(data, sections[i], 1, "argument", 33);
        letters_refused(r, false, data, TKW_UNNAMED, "\"log\" has no argument for the id 33");
        saved_free(&data);
    }
    const tkw_timer odd = SET(r, "no letter", .delay = 5);
    assert_unnamed(r, "\"log\" has no id");
    assert_ok(tkw_cancel(r->wheel, odd));
    (void)rig_open(r, "no letter");
    assert_unnamed(r, "\"log\" has no id");
}

static bool offset_to_id(void *user, void *arg, uint64_t *id) {
    *id = UINT64_MAX - (uint64_t)((char *)arg - ((rig *)user)->log);
    return true;
}

static bool offset_from_id(void *user, uint64_t id, void **arg) {
    *arg = ((rig *)user)->log + (UINT64_MAX - id);
    return true;
}

static void ids_have_64_bits_and_each_wheel_gives_its_own_user(void **state) {
    rig *r = *state;
    rig *there = OTHER_RIG(.max_timers = 16);
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){
                   .name = "A", .fn = fire_a, .to_id = offset_to_id, .from_id = offset_from_id}));
    const tkw_timer timer = tkw_after(r->wheel, 5, fire_a, r->log + 9);
    saved data = saved_wheel(r->wheel, names);
    assert_ok(tkw_load(there->wheel, names, data.bytes, data.size, NULL));
    assert_ptr_equal(rig_info(there, timer).arg, there->log + 9);
    saved_free(&data);
    tkw_names_destroy(names);
    letters_end_rig(there);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_malformed_or_repeated_name_is_refused_and_not_added),
        ON_OWNER(the_order_of_names_does_not_matter_but_a_missing_one_does),
        ON_OWNER(a_table_grows_and_a_name_is_any_text),
        ON_OWNER(a_nameless_callback_is_given_by_its_address_and_tick),
        ON_OWNER(an_argument_or_id_that_the_name_refuses_fails_the_call),
        ON_OWNER(ids_have_64_bits_and_each_wheel_gives_its_own_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
