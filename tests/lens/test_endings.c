/* A set's end, and its wheel's, from wherever they can come. */
#include "lens/fixture.h"

#include <errno.h>

typedef struct {
    lens_fixture *fixture;
    tkw_lens lens;
} victim;

static void *finish_victim(void *arg) {
    const victim *own = arg;
    harness_require(tkw_lens_finish(own->fixture->set, own->lens) == TKW_OK, "a finish");
    return NULL;
}

static void have_a_worker_finish(void *arg, const tkw_lens_event *event) {
    (void)event;
    harness_elsewhere(finish_victim, arg);
}

static void destroy_set(lens_fixture *f) {
    assert_ok(tkw_lens_set_destroy(f->set));
    f->set = NULL;
}

static void a_worker_may_finish_a_lens_during_the_destroy(void **state) {
    lens_fixture *f = *state;
    victim listed = {.fixture = f};
    victim batched = {.fixture = f};
    ACQUIRE("A", .on_finish = have_a_worker_finish, .arg = &listed);
    listed.lens = ACQUIRE("B", .on_finish = have_a_worker_finish, .arg = &batched);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    batched.lens = ACQUIRE_IN(batch, "C");
    destroy_set(f);
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(f->rig, 1, "+A@0 +B@0 -A:destroyed@0 -B@0 +C@0 -C@0");
}

static void destroy_wheel(void *fixture, const tkw_lens_event *event) {
    (void)event;
    rig_destroy(((lens_fixture *)fixture)->rig);
}

static void note_wheel(void *fixture, const tkw_lens_event *event) {
    rig_note(((lens_fixture *)fixture)->rig, event->wheel != NULL ? "wheel" : "none");
}

static void a_callback_of_the_sets_destroy_may_destroy_the_wheel(void **state) {
    lens_fixture *f = *state;
    const tkw_lens first = ACQUIRE("A", .ticks = 5, .on_finish = destroy_wheel, .arg = f);
    assert_ok(tkw_lens_on_finish(f->set, first, note_wheel, f));
    ACQUIRE("B", .on_finish = note_wheel, .arg = f);
    ACQUIRE("C", .ticks = 5);
    rig_take_log(f->rig);
    destroy_set(f);
    assert_log(f->rig, "-A:destroyed@0 -C:destroyed@0 -B:destroyed@0 wheel none");
}

static bool visit_and_destroy_wheel(void *fixture, tkw_lens lens, void *payload) {
    (void)lens;
    destroy_wheel(fixture, NULL);
    rig_note(((lens_fixture *)fixture)->rig, (char[]){*(const char *)payload, '\0'});
    return true;
}

static void a_visitor_may_destroy_the_wheel(void **state) {
    lens_fixture *f = *state;
    ACQUIRE("A");
    ACQUIRE("B");
    assert_ok(tkw_lens_visit(f->set, visit_and_destroy_wheel, f));
    assert_log(f->rig, "+A@0 +B@0 -A:destroyed@0 -B:destroyed@0 A");
    destroy_set(f);
}

static void a_report_inside_an_acquire_may_destroy_the_wheel(void **state) {
    lens_fixture *f = *state;
    victim first = {f, ACQUIRE("A", .on_finish = destroy_wheel, .arg = f)};
    victim second = {f, ACQUIRE("B")};
    harness_elsewhere(finish_victim, &first);
    harness_elsewhere(finish_victim, &second);
    assert_int_equal(tkw_lens_acquire(f->set, &(tkw_lens_spec){.ticks = 1}, NULL), TKW_GONE);
    assert_log(f->rig, "+A@0 +B@0 -A@0 -B@0");
    destroy_set(f);
}

static tkw_ticks try_to_create(void *cause, const tkw_call *call) {
    *(int *)cause = tkw_lens_set_create(call->wheel, NULL) == NULL ? errno : 0;
    return TKW_STOP;
}

static void a_set_needs_no_scope_but_a_wheel_that_is_not_ending(void **state) {
    rig *r = *state;
    int cause = 0;
    CONFIGURE(r, .max_scopes = 1);
    while (tkw_scope_open(r->wheel, &(tkw_scope_spec){.on_end = try_to_create, .arg = &cause}).id !=
           0) {
    }
    assert_ok(tkw_lens_set_destroy(tkw_lens_set_create(r->wheel, NULL)));
    rig_destroy(r);
    assert_int_equal(cause, ENOSPC);
}

static void a_lens_that_a_worker_finished_keeps_its_room_until_its_report(void **state) {
    lens_fixture *f = *state;
    victim last = {.fixture = f};
    for (int i = 0; i < FIXTURE_LENSES; i++) {
        last.lens = ACQUIRE("A");
    }
    harness_elsewhere(finish_victim, &last);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    assert_int_equal(tkw_lens_acquire_in(f->set, batch, NULL, NULL), TKW_FULL);
    assert_ok(tkw_sync(f->wheel));
    ACQUIRE_IN(batch, "B");
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_sync(f->wheel));
    assert_string_equal(lens_letters(f), "AAAAAAAB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        LENS_TEST(a_worker_may_finish_a_lens_during_the_destroy),
        LENS_TEST(a_callback_of_the_sets_destroy_may_destroy_the_wheel),
        LENS_TEST(a_visitor_may_destroy_the_wheel),
        LENS_TEST(a_report_inside_an_acquire_may_destroy_the_wheel),
        ON_OWNER(a_set_needs_no_scope_but_a_wheel_that_is_not_ending),
        LENS_TEST(a_lens_that_a_worker_finished_keeps_its_room_until_its_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
