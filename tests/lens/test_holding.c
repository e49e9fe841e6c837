/* Lenses on the owner. */
#include "lens/fixture.h"

#include <errno.h>

static void lenses_are_counted_visited_in_order_and_finished_once(void **state) {
    lens_fixture *f = *state;
    const tkw_lens first = ACQUIRE("A");
    const tkw_lens second = ACQUIRE("B");
    ACQUIRE("C");
    assert_ok(tkw_lens_finish(f->set, second));
    ACQUIRE("D");
    assert_int_equal(tkw_lens_finish(f->set, second), TKW_GONE);
    assert_false(tkw_lens_alive(f->set, second));
    assert_null(tkw_lens_payload(f->set, second));
    *(char *)tkw_lens_payload(f->set, first) = 'a';
    assert_int_equal(tkw_lens_count(f->set), 3);
    assert_string_equal(lens_letters(f), "aCD");
    assert_log(f->rig, "+A@0 +B@0 +C@0 -B@0 +D@0");
}

static void on_finish_callbacks_run_once_in_the_order_added(void **state) {
    lens_fixture *f = *state;
    lens_label x = {f, 'x'};
    lens_label y = {f, 'y'};
    lens_label z = {f, 'z'};
    const tkw_lens lens = ACQUIRE("A", .on_finish = lens_log_finish, .arg = &x);
    assert_ok(tkw_lens_on_finish(f->set, lens, lens_log_finish, &y));
    assert_ok(tkw_lens_on_finish(f->set, lens, lens_log_finish, &z));
    assert_ok(tkw_lens_finish(f->set, lens));
    assert_int_equal(tkw_lens_finish(f->set, lens), TKW_GONE);
    assert_log(f->rig, "+A@0 -A@0 x(A) y(A) z(A)");
    assert_ok(tkw_lens_on_finish(f->set, lens, lens_log_finish, &x));
    assert_log(f->rig, "x(?)");
}

static void a_lens_expires_on_its_tick_unless_it_is_finished_first(void **state) {
    lens_fixture *f = *state;
    ACQUIRE("A", .ticks = 5);
    ACQUIRE("B", .ticks = 5);
    assert_ok(tkw_lens_finish(f->set, ACQUIRE("C", .ticks = 3)));
    assert_log_at(f->rig, 4, "+A@0 +B@0 +C@0 -C@0");
    assert_log_at(f->rig, 5, "-A:expired@5 -B:expired@5");
    assert_false(tkw_lens_any(f->set));
}

static void a_lens_pauses_and_ends_with_its_scope(void **state) {
    lens_fixture *f = *state;
    const tkw_scope entity = rig_open(f->rig, "S");
    ACQUIRE("A", .scope = entity);
    ACQUIRE("B", .scope = entity, .ticks = 5);
    assert_ok(tkw_scope_pause(f->wheel, entity));
    assert_log_at(f->rig, 10, "+A@0 +B@0");
    assert_ok(tkw_scope_resume(f->wheel, entity));
    assert_log_at(f->rig, 20, "-B:expired@15");
    assert_ok(tkw_scope_close(f->wheel, entity));
    assert_ok(tkw_sync(f->wheel));
    assert_log(f->rig, "-A:closed@20 ~S:closed@20");
    assert_int_equal(tkw_lens_acquire(f->set, &(tkw_lens_spec){.scope = entity}, NULL), TKW_GONE);
}

typedef struct {
    lens_fixture *fixture;
    tkw_lens victim;
} meddler;

static bool meddle(void *arg, tkw_lens lens, void *payload) {
    const meddler *own = arg;
    lens_fixture *f = own->fixture;
    tkw_lens_finish(f->set, lens);
    tkw_lens_finish(f->set, own->victim);
    ACQUIRE("N");
    rig_note(f->rig, (char[]){*(const char *)payload, '\0'});
    rig_note(f->rig, lens_letters(f));
    assert_int_equal(tkw_lens_set_destroy(f->set), TKW_BUSY);
    return true;
}

static void a_visitor_may_finish_acquire_and_visit(void **state) {
    lens_fixture *f = *state;
    ACQUIRE("A");
    meddler own = {f, ACQUIRE("B")};
    ACQUIRE("C");
    rig_take_log(f->rig);
    assert_ok(tkw_lens_visit(f->set, meddle, &own));
    assert_log(f->rig, "-A@0 -B@0 +N@0 A CN -C@0 +N@0 C NN");
}

static bool take_first(void *visits, tkw_lens lens, void *payload) {
    *(int *)visits += lens.id != 0 && payload != NULL ? 1 : 100;
    return false;
}

static void a_visitor_may_stop_the_visit(void **state) {
    lens_fixture *f = *state;
    ACQUIRE("A");
    ACQUIRE("B");
    int visits = 0;
    assert_ok(tkw_lens_visit(f->set, take_first, &visits));
    assert_int_equal(visits, 1);
}

static void veto(void *changes, const tkw_lens_event *event) {
    ++*(int *)changes;
    tkw_lens_finish(event->set, event->lens);
}

static void the_owner_may_finish_a_lens_as_it_arrives_and_needs_no_tick_for_room(void **state) {
    lens_fixture *f = *state;
    int changes = 0;
    tkw_lens_set *set = tkw_lens_set_create(
        f->wheel, &(tkw_lens_set_config){.max_lenses = 1, .on_change = veto, .arg = &changes});
    for (int i = 0; i < 1000; i++) {
        assert_ok(tkw_lens_acquire(set, NULL, NULL));
    }
    assert_int_equal(changes, 2000);
    assert_false(tkw_lens_any(set));
    assert_int_equal(tkw_lens_acquire(set, &(tkw_lens_spec){.payload = "A"}, NULL), TKW_INVALID);
    assert_ok(tkw_lens_set_destroy(set));
}

static void a_full_set_refuses_and_a_reused_payload_is_zero(void **state) {
    lens_fixture *f = *state;
    tkw_lens lens = {0};
    for (int i = 0; i < FIXTURE_LENSES; i++) {
        lens = ACQUIRE("A");
    }
    tkw_lens refused = lens;
    assert_int_equal(tkw_lens_acquire(f->set, NULL, &refused), TKW_FULL);
    assert_int_equal(refused.id, 0);
    assert_ok(tkw_lens_finish(f->set, lens));
    assert_int_equal(*(char *)tkw_lens_payload(f->set, ACQUIRE(NULL)), 0);
}

static void bad_input_is_refused_and_changes_nothing(void **state) {
    lens_fixture *f = *state;
    const tkw_lens none = {0};
    const tkw_lens_set_config bad[] = {{.payload_size = TKW_LENS_MAX_PAYLOAD + 1},
                                       {.max_lenses = UINT32_MAX},
                                       {.max_callbacks = UINT32_MAX},
                                       {.group = TKW_MAX_GROUPS},
                                       {.reserved = {1}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_null(tkw_lens_set_create(f->wheel, &bad[i]));
        assert_int_equal(errno, EINVAL);
    }
    assert_null(tkw_lens_set_create(NULL, NULL));
    assert_int_equal(tkw_lens_acquire(f->set, &(tkw_lens_spec){.ticks = UINT64_MAX}, NULL),
                     TKW_RANGE);
    assert_int_equal(tkw_lens_acquire(f->set, &(tkw_lens_spec){.reserved = {1}}, NULL),
                     TKW_INVALID);
    assert_int_equal(tkw_lens_acquire(NULL, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_acquire_in(f->set, NULL, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_finish_in(f->set, NULL, none), TKW_INVALID);
    assert_int_equal(tkw_lens_finish(NULL, none), TKW_INVALID);
    assert_int_equal(tkw_lens_finish(f->set, none), TKW_GONE);
    assert_int_equal(tkw_lens_on_finish(f->set, none, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_visit(f->set, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_set_destroy(NULL), TKW_INVALID);
    assert_false(tkw_lens_any(NULL) || tkw_lens_alive(NULL, none));
    assert_log_at(f->rig, 1, "");
}

static void destroying_the_set_ends_every_lens_and_nothing_comes_after(void **state) {
    lens_fixture *f = *state;
    lens_label x = {f, 'x'};
    ACQUIRE("A", .ticks = 5);
    const tkw_lens plain = ACQUIRE("B", .on_finish = lens_log_finish, .arg = &x);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    ACQUIRE_IN(batch, "C", .ticks = 5);
    assert_ok(tkw_lens_finish_in(f->set, batch, plain));
    assert_ok(tkw_lens_set_destroy(f->set));
    f->set = NULL;
    assert_log(f->rig, "+A@0 +B@0 -A:destroyed@0 -B:destroyed@0 x(B) +C@0 -C:destroyed@0");
    assert_ok(tkw_sync(f->wheel));
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(f->rig, 10, "");
    assert_int_equal(rig_stats(f->rig).pending, 0);
}

static void the_wheel_may_be_destroyed_first(void **state) {
    lens_fixture *f = *state;
    ACQUIRE("A", .ticks = 5);
    const tkw_lens lens = ACQUIRE("B");
    rig_destroy(f->rig);
    assert_log(f->rig, "+A@0 +B@0 -A:destroyed@0 -B:destroyed@0");
    assert_int_equal(tkw_lens_finish(f->set, lens), TKW_GONE);
    assert_int_equal(tkw_lens_acquire(f->set, NULL, NULL), TKW_GONE);
    assert_ok(tkw_lens_set_destroy(f->set));
    f->set = NULL;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        LENS_TEST(lenses_are_counted_visited_in_order_and_finished_once),
        LENS_TEST(on_finish_callbacks_run_once_in_the_order_added),
        LENS_TEST(a_lens_expires_on_its_tick_unless_it_is_finished_first),
        LENS_TEST(a_lens_pauses_and_ends_with_its_scope),
        LENS_TEST(a_visitor_may_finish_acquire_and_visit),
        LENS_TEST(a_visitor_may_stop_the_visit),
        LENS_TEST(the_owner_may_finish_a_lens_as_it_arrives_and_needs_no_tick_for_room),
        LENS_TEST(a_full_set_refuses_and_a_reused_payload_is_zero),
        LENS_TEST(bad_input_is_refused_and_changes_nothing),
        LENS_TEST(destroying_the_set_ends_every_lens_and_nothing_comes_after),
        LENS_TEST(the_wheel_may_be_destroyed_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
