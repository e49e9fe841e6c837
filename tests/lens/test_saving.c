/* Rolling back, hashing, saving and loading lens sets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwheel/owned.h>

#include "lens/theatre.h"
#include "state/format.h"

#define PINNED_FILE "tests/lens/saved/lenses.tkw"
#define PINNED_HASH UINT64_C(0xa04b07715717c202)

/* What is left of the scene below, from tick 10 on. */
#define REST_OF_SCENE "-D@10 +E@10 -S:closed@10 -B:expired@30 b(B) x(B) y(B) -C:expired@60"

typedef struct {
    tkw_lens plain, over, finished;
} scene_handles;

/* Lenses at every stage of their lives. */
static scene_handles play_scene(lens_theatre *theatre) {
    const tkw_scope slow = tkw_scope_open(theatre->wheel, &(tkw_scope_spec){.rate = {1, 3}});
    const tkw_scope doomed = tkw_scope_open(theatre->wheel, NULL);
    scene_handles handles = {.plain = HOLD(theatre, "A")};
    const tkw_lens timed = HOLD(theatre, "B", .ticks = 30, .on_finish = theatre_log_finish,
                                .arg = LABEL(theatre, 'b'));
    HOLD(theatre, "C", .ticks = 20, .scope = slow);
    handles.finished = HOLD(theatre, "D");
    handles.over = HOLD(theatre, "O", .ticks = 99);
    HOLD(theatre, "S", .scope = doomed);
    theatre_on_finish(theatre, timed, 'x');
    theatre_on_finish(theatre, handles.plain, 'z');
    theatre_on_finish(theatre, timed, 'y');
    (void)theatre_log_at(theatre, 10);
    assert_ok(tkw_lens_finish(theatre->set, handles.over));
    theatre_finish_elsewhere(theatre, handles.finished);
    (void)theatre_acquire_elsewhere(theatre, (tkw_lens_spec){.payload = "E"});
    assert_ok(tkw_scope_close(theatre->wheel, doomed));
    theatre->log[0] = '\0';
    return handles;
}

static void assert_scene_goes_on(lens_theatre *theatre, scene_handles handles) {
    assert_string_equal(theatre->log, "");
    assert_int_equal(tkw_lens_count(theatre->set), 5);
    assert_false(tkw_lens_alive(theatre->set, handles.over));
    assert_false(tkw_lens_alive(theatre->set, handles.finished));
    assert_string_equal(theatre_log_at(theatre, 99), REST_OF_SCENE);
    assert_string_equal(theatre_letters(theatre), "AE");
    assert_ok(tkw_lens_finish(theatre->set, handles.plain));
    assert_string_equal(theatre_log_at(theatre, 99), "-A@99 z(A)");
}

static void a_rollback_brings_back_lenses_payloads_callbacks_and_reports(void **state) {
    (void)state;
    lens_theatre *theatre = NEW_THEATRE();
    const scene_handles handles = play_scene(theatre);
    tkw_snapshot *snapshot = tkw_snapshot_create(theatre->wheel);
    assert_ok(tkw_snapshot_take(snapshot));
    tkw_lens false_lenses[3] = {{0}};
    for (size_t i = 0; i < COUNT_OF(false_lenses); i++) {
        assert_scene_goes_on(theatre, handles);
        false_lenses[i] = HOLD(theatre, "F", .ticks = 1);
        assert_ok(tkw_snapshot_restore(snapshot));
        *(char *)tkw_lens_payload(theatre->set, handles.plain) = '?';
        assert_ok(tkw_snapshot_restore(snapshot));
        theatre->log[0] = '\0';
        for (size_t j = 0; j <= i; j++) {
            assert_false(tkw_lens_alive(theatre->set, false_lenses[j]));
            assert_true(j == i || false_lenses[j].id != false_lenses[i].id);
        }
    }
    tkw_snapshot_destroy(snapshot);
    theatre_destroy(theatre);
}

static void a_load_replaces_a_sets_lenses_and_keeps_the_saved_handles(void **state) {
    (void)state;
    lens_theatre *saver = NEW_THEATRE();
    lens_theatre *loader = theatre_create((tkw_lens_set_config){.max_lenses = 20000});
    const tkw_lens replaced = HOLD(loader, "R", .ticks = 20);
    theatre_on_finish(loader, replaced, 'r');
    loader->log[0] = '\0';
    const scene_handles handles = play_scene(saver);
    saved data = saved_wheel(saver->wheel, saver->names);
    assert_ok(tkw_load(loader->wheel, loader->names, data.bytes, data.size, NULL));
    assert_int_equal(saved_hash(loader->wheel, loader->names),
                     saved_hash(saver->wheel, saver->names));
    assert_false(tkw_lens_alive(loader->set, replaced));
    assert_scene_goes_on(loader, handles);
    assert_scene_goes_on(saver, handles);
    free(data.bytes);
    theatre_destroy(saver);
    theatre_destroy(loader);
}

static saved read_pinned_file(void) {
    saved data = {harness_calloc(4096, 1), 0};
    FILE *file = fopen(PINNED_FILE, "rb");
    assert_non_null(file);
    data.size = fread(data.bytes, 1, 4096, file);
    assert_int_equal(fclose(file), 0);
    return data;
}

static void a_file_from_the_first_format_loads_with_its_hash(void **state) {
    (void)state;
    lens_theatre *played = NEW_THEATRE();
    lens_theatre *loaded = NEW_THEATRE();
    (void)play_scene(played);
    saved data = read_pinned_file();
    assert_ok(tkw_load(loaded->wheel, loaded->names, data.bytes, data.size, NULL));
    assert_int_equal(saved_hash(played->wheel, played->names), PINNED_HASH);
    assert_int_equal(saved_hash(loaded->wheel, loaded->names), PINNED_HASH);
    assert_string_equal(theatre_log_at(loaded, 99), REST_OF_SCENE);
    free(data.bytes);
    theatre_destroy(played);
    theatre_destroy(loaded);
}

/* Variant 0 is the one that the others differ from. */
static uint64_t hash_of_variant(int variant) {
    lens_theatre *theatre = theatre_create((tkw_lens_set_config){.id = variant == 1 ? 7 : 0});
    const tkw_lens first = HOLD(theatre, variant == 2 ? "B" : "A", .ticks = variant == 3 ? 6 : 5);
    const tkw_lens second =
        HOLD(theatre,
             variant == 2   ? "A"
             : variant == 4 ? "C"
                            : "B",
             .on_finish = theatre_log_finish, .arg = LABEL(theatre, variant == 5 ? 'c' : 'b'));
    theatre_on_finish(theatre, first, variant == 6 ? 'y' : 'x');
    theatre_on_finish(theatre, variant == 7 ? second : first, variant == 6 ? 'x' : 'y');
    if (variant == 8) {
        theatre_finish_elsewhere(theatre, second);
    } else if (variant == 9 || variant == 10) {
        (void)(variant == 9 ? theatre_acquire : theatre_acquire_elsewhere)(theatre,
                                                                           (tkw_lens_spec){0});
    }
    const uint64_t hash = saved_hash(theatre->wheel, theatre->names);
    theatre_destroy(theatre);
    return hash;
}

static void each_part_of_a_set_changes_the_hash(void **state) {
    (void)state;
    uint64_t hashes[11];
    for (int i = 0; i < (int)COUNT_OF(hashes); i++) {
        hashes[i] = hash_of_variant(i);
        for (int j = 0; j < i; j++) {
            assert_int_not_equal(hashes[i], hashes[j]);
        }
    }
}

static void the_hash_ignores_a_sets_history_and_capacity(void **state) {
    (void)state;
    lens_theatre *direct = NEW_THEATRE();
    lens_theatre *winding = theatre_create((tkw_lens_set_config){.max_lenses = 100});
    tkw_lens_set *unused = theatre_add_set(winding, (tkw_lens_set_config){0});
    const tkw_lens passing[] = {HOLD(winding, "X"), HOLD(winding, "Y", .ticks = 3)};
    theatre_on_finish(winding, passing[0], 'x');
    assert_ok(tkw_lens_finish(winding->set, passing[0]));
    assert_ok(tkw_tick_begin(winding->wheel));
    HOLD(winding, "A", .scope = tkw_scope_open(winding->wheel, NULL));
    assert_ok(tkw_tick_end(winding->wheel));
    (void)theatre_acquire_elsewhere(winding, (tkw_lens_spec){.payload = "B", .ticks = 13});
    (void)theatre_log_at(winding, 5);
    (void)theatre_log_at(direct, 5);
    HOLD(direct, "A", .scope = tkw_scope_open(direct->wheel, NULL));
    HOLD(direct, "B", .ticks = 9);
    assert_int_equal(saved_hash(winding->wheel, winding->names),
                     saved_hash(direct->wheel, direct->names));
    assert_ok(tkw_lens_set_destroy(unused));
    theatre_destroy(direct);
    theatre_destroy(winding);
}

static void sets_are_matched_by_id_whatever_their_order(void **state) {
    (void)state;
    lens_theatre *saver = theatre_create((tkw_lens_set_config){.id = 1});
    lens_theatre *loader = theatre_create((tkw_lens_set_config){.id = 2});
    tkw_lens_set *savers_other = theatre_add_set(saver, (tkw_lens_set_config){.id = 2});
    tkw_lens_set *loaders_other = theatre_add_set(loader, (tkw_lens_set_config){.id = 1});
    HOLD(saver, "A");
    assert_ok(tkw_lens_acquire(savers_other, &(tkw_lens_spec){.payload = "B", .ticks = 4}, NULL));
    assert_no_fault(trip_copy(saver->wheel, loader->wheel, saver->names, &(tkw_problem){0}));
    assert_string_equal(theatre_letters(loader), "B");
    assert_int_equal(tkw_lens_count(loaders_other), 1);
    assert_ok(tkw_lens_set_destroy(savers_other));
    assert_ok(tkw_lens_set_destroy(loaders_other));
    theatre_destroy(saver);
    theatre_destroy(loader);
}

static void a_set_that_does_not_fit_is_refused_and_loses_nothing(void **state) {
    (void)state;
    const struct {
        tkw_lens_set_config config;
        tkw_status status;
        const char *cause;
    } misfits[] = {{{.max_lenses = 2}, TKW_FULL, "max_lenses"},
                   {{.max_callbacks = 2}, TKW_FULL, "max_callbacks"},
                   {{.payload_size = 2}, TKW_RANGE, "payload_size of 1"},
                   {{.id = 5}, TKW_RANGE, "lens set"},
                   {{0}, TKW_UNNAMED, "finish"}};
    saved data = read_pinned_file();
    for (size_t i = 0; i < COUNT_OF(misfits); i++) {
        lens_theatre *theatre = theatre_create(misfits[i].config);
        HOLD(theatre, "K", .ticks = 3);
        tkw_problem problem = {0};
        const tkw_names *names = misfits[i].status == TKW_UNNAMED ? NULL : theatre->names;
        assert_int_equal(tkw_load(theatre->wheel, names, data.bytes, data.size, &problem),
                         misfits[i].status);
        assert_non_null(strstr(problem.text, misfits[i].cause));
        assert_string_equal(theatre_log_at(theatre, 99), "+K@0 -K:expired@3");
        theatre_destroy(theatre);
    }
    free(data.bytes);
}

/* Whatever still loads must run to its end, and give every row back. */
static void a_forged_set_is_refused_or_harmless(void **state) {
    (void)state;
    saved data = read_pinned_file();
    const size_t end = data.size - TKWI_CHECKSUM_SIZE;
    uint32_t refusals = 0;
    for (size_t at = TKWI_HEADER_SIZE; at < end; at++) {
        const unsigned char real = data.bytes[at];
        for (unsigned char forged = 0; forged < 8 && real < 16; forged++) {
            lens_theatre *theatre = NEW_THEATRE();
            data.bytes[at] = forged;
            saved_repair(data);
            refusals += tkw_load(theatre->wheel, theatre->names, data.bytes, data.size, NULL) ==
                        TKW_BAD_DATA;
            (void)tkw_advance(theatre->wheel, 99);
            theatre_destroy(theatre);
        }
        data.bytes[at] = real;
    }
    assert_true(refusals > 100);
    free(data.bytes);
}

static void try_to_hash(void *status, const tkw_lens_event *event) {
    *(tkw_status *)status = tkw_hash(event->wheel, NULL, &(uint64_t){0}, NULL);
}

static void a_callback_needs_a_name_and_cannot_save_its_own_wheel(void **state) {
    (void)state;
    lens_theatre *theatre = NEW_THEATRE();
    tkw_status status = TKW_OK;
    tkw_problem problem = {0};
    const tkw_lens lens = HOLD(theatre, "A", .on_finish = try_to_hash, .arg = &status);
    assert_int_equal(tkw_hash(theatre->wheel, theatre->names, &(uint64_t){0}, &problem),
                     TKW_UNNAMED);
    assert_non_null(strstr(problem.text, "lens"));
    assert_ok(tkw_lens_finish(theatre->set, lens));
    assert_int_equal(status, TKW_BUSY);
    const tkw_name_spec spec = {.name = "other", .arg_is_number = true};
    assert_int_equal(tkw_names_add_lens(theatre->names, &spec, NULL), TKW_INVALID);
    assert_int_equal(tkw_names_add_lens(theatre->names, &spec, theatre_log_finish), TKW_INVALID);
    theatre_destroy(theatre);
}

typedef struct {
    tkw_owned owned;
    uint32_t calls, destroyed;
} owned_callback;

static void on_owned_finish(void *owned, const tkw_lens_event *event) {
    (void)event;
    ((owned_callback *)owned)->calls++;
    tkw_owned_release(owned);
}

static void destroy_owned(tkw_owned *owned) {
    ((owned_callback *)owned)->destroyed++;
}

static void an_owned_callback_lives_while_the_wheel_or_a_snapshot_has_it(void **state) {
    (void)state;
    lens_theatre *theatre = NEW_THEATRE();
    const tkw_scope unit = tkw_scope_open(theatre->wheel, NULL);
    tkw_lens_fn *const fn = tkw_owned_callbacks()->lens;
    owned_callback kept = {.owned = {.destroy = destroy_owned, .call.lens = on_owned_finish}};
    owned_callback undone = kept;
    const tkw_lens lens = HOLD(theatre, "A", .scope = unit, .on_finish = fn, .arg = &kept);
    tkw_snapshot *snapshot = tkw_snapshot_create(theatre->wheel);
    assert_ok(tkw_snapshot_take(snapshot));
    assert_ok(tkw_lens_finish(theatre->set, lens));
    assert_ok(tkw_lens_on_finish(theatre->set, HOLD(theatre, "B"), fn, &undone));
    assert_ok(tkw_snapshot_restore(snapshot));
    assert_true(undone.calls == 0 && undone.destroyed == 1);
    tkw_snapshot_destroy(snapshot);
    assert_true(kept.calls == 1 && kept.destroyed == 0);
    assert_ok(tkw_scope_drop(theatre->wheel, unit));
    assert_true(kept.calls == 1 && kept.destroyed == 1);
    theatre_destroy(theatre);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rollback_brings_back_lenses_payloads_callbacks_and_reports),
        cmocka_unit_test(a_load_replaces_a_sets_lenses_and_keeps_the_saved_handles),
        cmocka_unit_test(a_file_from_the_first_format_loads_with_its_hash),
        cmocka_unit_test(each_part_of_a_set_changes_the_hash),
        cmocka_unit_test(the_hash_ignores_a_sets_history_and_capacity),
        cmocka_unit_test(sets_are_matched_by_id_whatever_their_order),
        cmocka_unit_test(a_set_that_does_not_fit_is_refused_and_loses_nothing),
        cmocka_unit_test(a_forged_set_is_refused_or_harmless),
        cmocka_unit_test(a_callback_needs_a_name_and_cannot_save_its_own_wheel),
        cmocka_unit_test(an_owned_callback_lives_while_the_wheel_or_a_snapshot_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
