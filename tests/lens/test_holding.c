/* Lenses on the owner. */
#include "lens/booth.h"

#include <errno.h>

static void lenses_are_counted_visited_in_order_and_finished_once(void **state) {
    booth *b = *state;
    const tkw_lens first = ACQUIRE("A");
    const tkw_lens second = ACQUIRE("B");
    ACQUIRE("C");
    assert_ok(tkw_lens_finish(b->set, second));
    ACQUIRE("D");
    assert_int_equal(tkw_lens_finish(b->set, second), TKW_GONE);
    assert_false(tkw_lens_alive(b->set, second));
    assert_null(tkw_lens_payload(b->set, second));
    *(char *)tkw_lens_payload(b->set, first) = 'a';
    assert_int_equal(tkw_lens_count(b->set), 3);
    assert_string_equal(booth_letters(b), "aCD");
    assert_log(b->rig, "+A@0 +B@0 +C@0 -B@0 +D@0");
}

static void on_finish_callbacks_run_once_in_the_order_added(void **state) {
    booth *b = *state;
    booth_callback x = {b, 'x'};
    booth_callback y = {b, 'y'};
    booth_callback z = {b, 'z'};
    const tkw_lens lens = ACQUIRE("A", .on_finish = booth_log_finish, .arg = &x);
    assert_ok(tkw_lens_on_finish(b->set, lens, booth_log_finish, &y));
    assert_ok(tkw_lens_on_finish(b->set, lens, booth_log_finish, &z));
    assert_ok(tkw_lens_finish(b->set, lens));
    assert_int_equal(tkw_lens_finish(b->set, lens), TKW_GONE);
    assert_log(b->rig, "+A@0 -A@0 x(A) y(A) z(A)");
    assert_ok(tkw_lens_on_finish(b->set, lens, booth_log_finish, &x));
    assert_log(b->rig, "x(?)");
}

static void a_lens_expires_on_its_tick_unless_it_is_finished_first(void **state) {
    booth *b = *state;
    ACQUIRE("A", .ticks = 5);
    ACQUIRE("B", .ticks = 5);
    assert_ok(tkw_lens_finish(b->set, ACQUIRE("C", .ticks = 3)));
    assert_log_at(b->rig, 4, "+A@0 +B@0 +C@0 -C@0");
    assert_log_at(b->rig, 5, "-A:expired@5 -B:expired@5");
    assert_false(tkw_lens_any(b->set));
}

static void a_lens_pauses_and_ends_with_its_scope(void **state) {
    booth *b = *state;
    const tkw_scope entity = rig_open(b->rig, "S");
    ACQUIRE("A", .scope = entity);
    ACQUIRE("B", .scope = entity, .ticks = 5);
    assert_ok(tkw_scope_pause(b->wheel, entity));
    assert_log_at(b->rig, 10, "+A@0 +B@0");
    assert_ok(tkw_scope_resume(b->wheel, entity));
    assert_log_at(b->rig, 20, "-B:expired@15");
    assert_ok(tkw_scope_close(b->wheel, entity));
    assert_ok(tkw_sync(b->wheel));
    assert_log(b->rig, "-A:closed@20 ~S:closed@20");
    assert_int_equal(tkw_lens_acquire(b->set, &(tkw_lens_spec){.scope = entity}, NULL), TKW_GONE);
}

typedef struct {
    booth *booth;
    tkw_lens victim;
} meddler;

static bool meddle(void *arg, tkw_lens lens, void *payload) {
    const meddler *own = arg;
    booth *b = own->booth;
    tkw_lens_finish(b->set, lens);
    tkw_lens_finish(b->set, own->victim);
    ACQUIRE("N");
    rig_note(b->rig, (char[]){*(const char *)payload, '\0'});
    rig_note(b->rig, booth_letters(b));
    assert_int_equal(tkw_lens_set_destroy(b->set), TKW_BUSY);
    return true;
}

static void a_visitor_may_finish_acquire_and_visit(void **state) {
    booth *b = *state;
    ACQUIRE("A");
    meddler own = {b, ACQUIRE("B")};
    ACQUIRE("C");
    rig_take_log(b->rig);
    assert_ok(tkw_lens_visit(b->set, meddle, &own));
    assert_log(b->rig, "-A@0 -B@0 +N@0 A CN -C@0 +N@0 C NN");
}

static bool take_first(void *visits, tkw_lens lens, void *payload) {
    *(int *)visits += lens.id != 0 && payload != NULL ? 1 : 100;
    return false;
}

static void a_visitor_may_stop_the_visit(void **state) {
    booth *b = *state;
    ACQUIRE("A");
    ACQUIRE("B");
    int visits = 0;
    assert_ok(tkw_lens_visit(b->set, take_first, &visits));
    assert_int_equal(visits, 1);
}

static void veto(void *changes, const tkw_lens_event *event) {
    ++*(int *)changes;
    tkw_lens_finish(event->set, event->lens);
}

static void the_owner_may_finish_a_lens_as_it_arrives_and_needs_no_tick_for_room(void **state) {
    booth *b = *state;
    int changes = 0;
    tkw_lens_set *set = tkw_lens_set_create(
        b->wheel, &(tkw_lens_set_config){.max_lenses = 1, .on_change = veto, .arg = &changes});
    for (int i = 0; i < 1000; i++) {
        assert_ok(tkw_lens_acquire(set, NULL, NULL));
    }
    assert_int_equal(changes, 2000);
    assert_false(tkw_lens_any(set));
    assert_int_equal(tkw_lens_acquire(set, &(tkw_lens_spec){.payload = "A"}, NULL), TKW_INVALID);
    assert_ok(tkw_lens_set_destroy(set));
}

static void a_full_set_refuses_and_a_reused_payload_is_zero(void **state) {
    booth *b = *state;
    tkw_lens lens = {0};
    for (int i = 0; i < BOOTH_LENSES; i++) {
        lens = ACQUIRE("A");
    }
    tkw_lens refused = lens;
    assert_int_equal(tkw_lens_acquire(b->set, NULL, &refused), TKW_FULL);
    assert_int_equal(refused.id, 0);
    assert_ok(tkw_lens_finish(b->set, lens));
    assert_int_equal(*(char *)tkw_lens_payload(b->set, ACQUIRE(NULL)), 0);
}

static void bad_input_is_refused_and_changes_nothing(void **state) {
    booth *b = *state;
    const tkw_lens none = {0};
    const tkw_lens_set_config bad[] = {{.payload_size = TKW_LENS_MAX_PAYLOAD + 1},
                                       {.max_lenses = UINT32_MAX},
                                       {.max_callbacks = UINT32_MAX},
                                       {.group = TKW_MAX_GROUPS},
                                       {.reserved = {1}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_null(tkw_lens_set_create(b->wheel, &bad[i]));
        assert_int_equal(errno, EINVAL);
    }
    assert_null(tkw_lens_set_create(NULL, NULL));
    assert_int_equal(tkw_lens_acquire(b->set, &(tkw_lens_spec){.ticks = UINT64_MAX}, NULL),
                     TKW_RANGE);
    assert_int_equal(tkw_lens_acquire(b->set, &(tkw_lens_spec){.reserved = {1}}, NULL),
                     TKW_INVALID);
    assert_int_equal(tkw_lens_acquire(NULL, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_acquire_in(b->set, NULL, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_finish_in(b->set, NULL, none), TKW_INVALID);
    assert_int_equal(tkw_lens_finish(NULL, none), TKW_INVALID);
    assert_int_equal(tkw_lens_finish(b->set, none), TKW_GONE);
    assert_int_equal(tkw_lens_on_finish(b->set, none, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_visit(b->set, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_lens_set_destroy(NULL), TKW_INVALID);
    assert_false(tkw_lens_any(NULL) || tkw_lens_alive(NULL, none));
    assert_log_at(b->rig, 1, "");
}

static void destroying_the_set_ends_every_lens_and_nothing_comes_after(void **state) {
    booth *b = *state;
    booth_callback x = {b, 'x'};
    ACQUIRE("A", .ticks = 5);
    const tkw_lens plain = ACQUIRE("B", .on_finish = booth_log_finish, .arg = &x);
    tkw_wheel *batch = tkw_batch_begin(b->wheel, 0);
    ACQUIRE_IN(batch, "C", .ticks = 5);
    assert_ok(tkw_lens_finish_in(b->set, batch, plain));
    assert_ok(tkw_lens_set_destroy(b->set));
    b->set = NULL;
    assert_log(b->rig, "+A@0 +B@0 -A:destroyed@0 -B:destroyed@0 x(B) +C@0 -C:destroyed@0");
    assert_ok(tkw_sync(b->wheel));
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(b->rig, 10, "");
    assert_int_equal(rig_stats(b->rig).pending, 0);
}

static void the_wheel_may_be_destroyed_first(void **state) {
    booth *b = *state;
    ACQUIRE("A", .ticks = 5);
    const tkw_lens lens = ACQUIRE("B");
    rig_destroy(b->rig);
    assert_log(b->rig, "+A@0 +B@0 -A:destroyed@0 -B:destroyed@0");
    assert_int_equal(tkw_lens_finish(b->set, lens), TKW_GONE);
    assert_int_equal(tkw_lens_acquire(b->set, NULL, NULL), TKW_GONE);
    assert_ok(tkw_lens_set_destroy(b->set));
    b->set = NULL;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_BOOTH(lenses_are_counted_visited_in_order_and_finished_once),
        IN_BOOTH(on_finish_callbacks_run_once_in_the_order_added),
        IN_BOOTH(a_lens_expires_on_its_tick_unless_it_is_finished_first),
        IN_BOOTH(a_lens_pauses_and_ends_with_its_scope),
        IN_BOOTH(a_visitor_may_finish_acquire_and_visit),
        IN_BOOTH(a_visitor_may_stop_the_visit),
        IN_BOOTH(the_owner_may_finish_a_lens_as_it_arrives_and_needs_no_tick_for_room),
        IN_BOOTH(a_full_set_refuses_and_a_reused_payload_is_zero),
        IN_BOOTH(bad_input_is_refused_and_changes_nothing),
        IN_BOOTH(destroying_the_set_ends_every_lens_and_nothing_comes_after),
        IN_BOOTH(the_wheel_may_be_destroyed_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
