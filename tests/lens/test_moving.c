/* Lenses that travel with their scope, and saves that race other threads. */
#include <stdatomic.h>
#include <stdlib.h>

#include "lens/set.h"
#include "lens/theatre.h"

static tkw_arrivals *send_scope(lens_theatre *from, tkw_scope scope, lens_theatre *to) {
    tkw_arrivals *arrivals = NULL;
    assert_no_fault(
        trip_send(from->wheel, scope, to->wheel, from->names, &arrivals, &(tkw_problem){0}));
    return arrivals;
}

static void a_units_lenses_move_with_their_ticks_payloads_and_callbacks(void **state) {
    (void)state;
    lens_theatre *here = NEW_THEATRE();
    lens_theatre *there = NEW_THEATRE();
    const tkw_scope unit = tkw_scope_open(here->wheel, NULL);
    const tkw_scope casts =
        tkw_scope_open(here->wheel, &(tkw_scope_spec){.parent = unit, .rate = {1, 2}});
    const tkw_lens timed = HOLD(here, "A", .ticks = 10, .scope = casts,
                                .on_finish = theatre_log_finish, .arg = LABEL(here, 'a'));
    const tkw_lens staying = HOLD(here, "S", .ticks = 50);
    const tkw_lens held = HOLD(here, "B", .scope = unit);
    theatre_on_finish(here, timed, 'x');
    HOLD(there, "T");
    (void)theatre_log_at(here, 5);
    (void)theatre_log_at(there, 100);
    tkw_arrivals *arrivals = send_scope(here, unit, there);
    assert_ok(tkw_scope_drop(here->wheel, unit));
    assert_false(tkw_lens_alive(here->set, held));
    assert_string_equal(theatre_letters(here), "S");
    assert_string_equal(theatre_log_at(here, 99), "-S:expired@50");
    assert_int_equal(tkw_lens_count(there->set), 3);
    assert_string_equal(theatre_letters(there), "TAB");
    assert_int_equal(tkw_arrived_lens(arrivals, staying).id, 0);
    assert_int_equal(tkw_arrived_lens(NULL, held).id, 0);
    assert_ok(tkw_lens_finish(there->set, tkw_arrived_lens(arrivals, held)));
    assert_string_equal(theatre_log_at(there, 200), "-B@100 -A:expired@115 a(A) x(A)");
    tkw_arrivals_destroy(arrivals);
    theatre_destroy(here);
    theatre_destroy(there);
}

typedef struct {
    lens_theatre *theatre;
    tkw_scope scope;
} late_holder;

static void hold_another(void *arg, const tkw_lens_event *event) {
    (void)event;
    const late_holder *holder = arg;
    HOLD(holder->theatre, "A", .scope = holder->scope);
}

static void lenses_travel_in_the_sets_order_where_their_timers_have_another(void **state) {
    (void)state;
    lens_theatre *here = NEW_THEATRE();
    lens_theatre *there = NEW_THEATRE();
    late_holder holder = {here, tkw_scope_open(here->wheel, NULL)};
    tkw_wheel *batch = tkw_batch_begin(here->wheel, 0);
    assert_ok(tkw_lens_finish_in(here->set, batch,
                                 HOLD(here, "X", .on_finish = hold_another, .arg = &holder)));
    assert_ok(tkw_lens_acquire_in(here->set, batch,
                                  &(tkw_lens_spec){.payload = "B", .scope = holder.scope}, NULL));
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_sync(here->wheel));
    tkw_arrivals_destroy(send_scope(here, holder.scope, there));
    assert_string_equal(theatre_letters(here), "AB");
    assert_string_equal(theatre_letters(there), "AB");
    theatre_destroy(here);
    theatre_destroy(there);
}

static void an_unreported_end_stays_behind_and_an_unreported_acquire_travels(void **state) {
    (void)state;
    lens_theatre *here = NEW_THEATRE();
    lens_theatre *there = NEW_THEATRE();
    const tkw_scope unit = tkw_scope_open(here->wheel, NULL);
    const tkw_lens ended =
        HOLD(here, "E", .scope = unit, .on_finish = theatre_log_finish, .arg = LABEL(here, 'e'));
    theatre_finish_elsewhere(here, ended);
    const tkw_lens fresh =
        theatre_acquire_elsewhere(here, (tkw_lens_spec){.payload = "F", .ticks = 4, .scope = unit});
    tkw_arrivals *arrivals = send_scope(here, unit, there);
    assert_int_equal(tkw_arrived_lens(arrivals, ended).id, 0);
    assert_true(tkw_lens_alive(there->set, tkw_arrived_lens(arrivals, fresh)));
    assert_ok(tkw_scope_drop(here->wheel, unit));
    assert_int_equal(tkw_lens_count(here->set), 0);
    lens_theatre *later = NEW_THEATRE();
    assert_no_fault(trip_copy(here->wheel, later->wheel, here->names, &(tkw_problem){0}));
    assert_string_equal(theatre_log_at(here, 9), "+E@0 -E@0 e(E)");
    assert_string_equal(theatre_log_at(later, 9), "-E@0 e(E)");
    assert_string_equal(theatre_log_at(there, 9), "+F@0 -F:expired@4");
    tkw_arrivals_destroy(arrivals);
    theatre_destroy(here);
    theatre_destroy(there);
    theatre_destroy(later);
}

static void an_import_that_finds_no_room_adds_nothing(void **state) {
    (void)state;
    lens_theatre *here = NEW_THEATRE();
    lens_theatre *there = theatre_create((tkw_lens_set_config){.max_lenses = 2});
    const tkw_scope unit = tkw_scope_open(here->wheel, NULL);
    HOLD(here, "A", .scope = unit);
    HOLD(here, "B", .scope = unit);
    const tkw_lens resident = HOLD(there, "T");
    saved exported = {0};
    assert_ok(tkw_scope_export(here->wheel, unit, here->names, saved_append, &exported, NULL));
    const uint64_t hash = saved_hash(there->wheel, there->names);
    assert_int_equal(
        tkw_scope_import(there->wheel, NULL, exported.bytes, exported.size, NULL, NULL), TKW_FULL);
    assert_int_equal(saved_hash(there->wheel, there->names), hash);
    assert_ok(tkw_lens_finish(there->set, resident));
    assert_ok(tkw_scope_import(there->wheel, NULL, exported.bytes, exported.size, NULL, NULL));
    assert_string_equal(theatre_letters(there), "AB");
    free(exported.bytes);
    theatre_destroy(here);
    theatre_destroy(there);
}

typedef struct {
    lens_theatre *theatre;
    _Atomic(uint64_t) scope;
    atomic_bool is_done;
} busy_worker;

static void *acquire_and_finish(void *arg) {
    busy_worker *worker = arg;
    for (uint32_t i = 0; !atomic_load(&worker->is_done); i++) {
        const tkw_lens_spec spec = {.payload = "W",
                                    .ticks = i % 3,
                                    .scope = {i % 2 == 0 ? atomic_load(&worker->scope) : 0}};
        tkw_lens lens;
        if (tkw_lens_acquire(worker->theatre->set, &spec, &lens) == TKW_OK &&
            (i % 4 != 0 || spec.ticks == 0)) {
            (void)tkw_lens_finish(worker->theatre->set, lens);
        }
    }
    return NULL;
}

static void another_threads_call_is_wholly_in_a_save_or_wholly_out(void **state) {
    (void)state;
    const tkw_lens_set_config config = {.max_lenses = 30};
    busy_worker worker = {.theatre = theatre_create(config)};
    tkw_wheel *wheel = worker.theatre->wheel;
    const pthread_t thread = harness_start(acquire_and_finish, &worker);
    for (uint32_t i = 0; i < harness_size(2000, 100000); i++) {
        const tkw_scope unit = tkw_scope_open(wheel, NULL);
        atomic_store(&worker.scope, unit.id);
        lens_theatre *copy = theatre_create(config);
        saved data = {0};
        tkw_problem problem = {0};
        assert_ok(tkw_advance(wheel, 2));
        assert_ok(i % 2 == 0 ? tkw_save(wheel, NULL, saved_append, &data, NULL)
                             : tkw_scope_export(wheel, unit, NULL, saved_append, &data, NULL));
        assert_ok(tkw_scope_drop(wheel, unit));
        (void)(i % 2 == 0
                   ? tkw_load(copy->wheel, NULL, data.bytes, data.size, &problem)
                   : tkw_scope_import(copy->wheel, NULL, data.bytes, data.size, NULL, &problem));
        assert_string_equal(problem.text, "");
        theatre_destroy(copy);
        free(data.bytes);
    }
    atomic_store(&worker.is_done, true);
    harness_join(thread);
    theatre_destroy(worker.theatre);
}

/* Another thread's finish has two steps, and the thread may stall between them. */
static tkwi_post *begin_to_finish(tkw_lens_set *set, tkw_lens lens) {
    const uint64_t key = tkwi_table_key(&set->lenses, lens.id);
    assert_true(tkwi_lens_claim(set, key, TKW_LENS_FINISHED));
    return &tkwi_lens_at(set, tkwi_table_low_bits(&set->lenses, key))->finish;
}

static void a_lens_that_lost_its_timer_amid_a_finish_is_not_saved_as_held(void **state) {
    (void)state;
    for (int is_dropped = 0; is_dropped < 2; is_dropped++) {
        lens_theatre *theatre = NEW_THEATRE();
        lens_theatre *copy = NEW_THEATRE();
        tkw_wheel *const wheel = theatre->wheel;
        const tkw_scope unit = tkw_scope_open(wheel, NULL);
        tkwi_post *const post =
            begin_to_finish(theatre->set, HOLD(theatre, "A", .ticks = 3, .scope = unit));
        assert_ok(is_dropped ? tkw_scope_drop(wheel, unit) : tkw_advance(wheel, 3));
        assert_no_fault(trip_copy(wheel, copy->wheel, theatre->names, &(tkw_problem){0}));
        assert_string_equal(theatre_log_at(copy, 9), is_dropped ? "-A@0" : "");
        assert_int_equal(tkw_lens_count(copy->set), 0);
        tkwi_send_post(wheel, post);
        assert_string_equal(theatre_log_at(theatre, 9), is_dropped ? "+A@0 -A@0" : "+A@0 -A@3");
        theatre_destroy(copy);
        theatre_destroy(theatre);
    }
}

static void a_destroyed_set_outlasts_a_finish_that_has_stalled(void **state) {
    (void)state;
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 8});
    tkw_lens_set *const set = tkw_lens_set_create(wheel, &(tkw_lens_set_config){.max_lenses = 1});
    tkw_lens lens;
    assert_ok(tkw_lens_acquire(set, &(tkw_lens_spec){.ticks = 1}, &lens));
    tkwi_post *const post = begin_to_finish(set, lens);
    assert_ok(tkw_tick(wheel));
    assert_ok(tkw_lens_set_destroy(set));
    assert_int_equal(atomic_load(&set->references), 1);
    tkwi_send_post(wheel, post);
    assert_ok(tkw_destroy(wheel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_units_lenses_move_with_their_ticks_payloads_and_callbacks),
        cmocka_unit_test(lenses_travel_in_the_sets_order_where_their_timers_have_another),
        cmocka_unit_test(an_unreported_end_stays_behind_and_an_unreported_acquire_travels),
        cmocka_unit_test(an_import_that_finds_no_room_adds_nothing),
        cmocka_unit_test(another_threads_call_is_wholly_in_a_save_or_wholly_out),
        cmocka_unit_test(a_lens_that_lost_its_timer_amid_a_finish_is_not_saved_as_held),
        cmocka_unit_test(a_destroyed_set_outlasts_a_finish_that_has_stalled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
