#include "support/random_caller.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "support/insides.h"

enum {
    SCOPES = 8,
    ARRAY_LENGTH = 3,
    STEPS_A_BURST = 128
};

/* What is known of one scope. */
typedef struct tracked_scope {
    random_caller *caller;
    struct tracked_scope *parent; /* or NULL */
    tkw_scope handle;             /* null: not in use */
    bool closed;                  /* itself, or by an ancestor */
    atomic_uint notices_due, children_due;
    atomic_bool ended; /* on_end's release pairs with the acquire in retire_scope */
} tracked_scope;

/* What is known of one timer. */
typedef struct {
    random_caller *caller;
    tkw_timer *handle; /* in the caller's array; it holds null while not in use */
    tkw_spec spec;
    tracked_scope *scope;
    tkw_ticks earliest;
    uint32_t calls;
    uint32_t calls_when_stopped;
    bool stopped;        /* a cancel has answered that no call is in progress */
    bool cancel_won;     /* a cancel has answered TKW_OK */
    bool cancel_may_win; /* one was recorded, or has answered TKW_RUNNING */
    tkw_end cause;
    atomic_bool noticed; /* the notice's release pairs with the acquire in retire_timer */
} tracked_timer;

struct random_caller {
    tkw_wheel *wheel;
    uint64_t seed, next_key;
    tkw_ticks last_burst;
    call_totals totals;
    _Atomic(const char *) fault;
    tracked_scope scopes[SCOPES];
    uint32_t timer_count;
    tkw_timer *handles;
    tracked_timer timers[];
};

/* Only tallies and flags: ordering them would hide the library's races. */
#define RELAXED memory_order_relaxed

static void expect(random_caller *t, bool holds, const char *otherwise) {
    const char *none = NULL;
    if (!holds) {
        atomic_compare_exchange_strong(&t->fault, &none, otherwise);
    }
}

static uint32_t pick(random_caller *t, uint32_t bound) {
    return harness_random(&t->seed, bound);
}

static tkw_status counted(random_caller *t, tkw_status status) {
    t->totals.operations++;
    return status;
}

/* ---- On the owner ---- */

static tkw_ticks on_timer(void *arg, const tkw_call *call) {
    tracked_timer *k = arg;
    random_caller *t = k->caller;
    expect(t, call->timer.id == k->handle->id, "a call came for a timer that had ended");
    expect(t, k->cause == TKW_END_NONE, "a call or a second notice followed a notice");
    expect(t, tkw_is_owner(t->wheel), "a callback ran off the owner");
    if (call->ended == TKW_END_NONE) {
        expect(t, call->tick >= k->earliest, "a timer was early");
        k->calls++;
        return k->spec.period == 0 && k->calls < k->spec.count ? k->spec.delay + 1 : TKW_CONTINUE;
    }
    expect(t, k->spec.flags == TKW_NOTIFY_END, "a notice came unasked");
    if (k->scope != NULL) {
        atomic_fetch_sub_explicit(&k->scope->notices_due, 1, RELAXED);
    }
    k->cause = call->ended;
    atomic_store_explicit(&k->noticed, true, memory_order_release);
    return TKW_CONTINUE;
}

static tkw_ticks on_scope_end(void *arg, const tkw_call *call) {
    tracked_scope *a = arg;
    random_caller *t = a->caller;
    expect(t, a->closed && call->ended == TKW_END_SCOPE_CLOSED, "an open scope got its on_end");
    expect(t, atomic_load_explicit(&a->notices_due, RELAXED) == 0, "an on_end overtook a notice");
    expect(t, atomic_load_explicit(&a->children_due, RELAXED) == 0, "an on_end overtook a child's");
    if (a->parent != NULL) {
        atomic_fetch_sub_explicit(&a->parent->children_due, 1, RELAXED);
    }
    expect(t, !atomic_exchange_explicit(&a->ended, true, memory_order_release),
           "an on_end came twice");
    return TKW_CONTINUE;
}

/* ---- Timers ---- */

static void check_end(random_caller *t, tracked_timer *k, tkw_end cause) {
    expect(t, !tkw_alive(t->wheel, *k->handle), "an ended timer is alive");
    expect(t, k->calls <= k->spec.count, "a timer was called too often");
    expect(t, !k->stopped || k->calls == k->calls_when_stopped, "a call followed a cancel");
    expect(t, !k->cancel_won || cause == TKW_END_CANCELLED, "a cancel's TKW_OK was not the end");
    if (cause == TKW_END_DONE) {
        expect(t, k->calls == k->spec.count, "a call was lost");
        t->totals.completed++;
    } else if (cause == TKW_END_CANCELLED) {
        expect(t, k->cancel_won || k->cancel_may_win, "a timer that nobody cancelled was");
        t->totals.cancelled++;
    } else {
        expect(t, k->scope != NULL && !tkw_scope_alive(t->wheel, k->spec.scope),
               "a timer was lost");
        t->totals.closed++;
    }
    t->totals.calls += k->calls;
    k->handle->id = 0;
}

static void check_cancel(random_caller *t, tracked_timer *k, tkw_status status) {
    counted(t, status);
    if (status == TKW_RUNNING) {
        expect(t, !k->stopped, "a call started after a cancel");
        k->cancel_may_win = true;
        return;
    }
    expect(t, status == TKW_GONE || (status == TKW_OK && !k->stopped), "a cancel answered wrongly");
    expect(t, status == TKW_GONE || k->calls < k->spec.count, "a finished timer was cancelled");
    k->cancel_won |= status == TKW_OK;
    if (!k->stopped) {
        k->stopped = true;
        k->calls_when_stopped = k->calls;
    }
}

static void cancel(random_caller *t, tracked_timer *k) {
    check_cancel(t, k, tkw_cancel(t->wheel, *k->handle));
}

/* With no notice to name the cause, a cancel says whether the last call has returned. */
static void retire_quiet_timer(random_caller *t, tracked_timer *k) {
    cancel(t, k);
    if (k->stopped) {
        const bool cancelled = k->cancel_won || k->cancel_may_win;
        check_end(t, k,
                  k->calls == k->spec.count ? TKW_END_DONE
                  : cancelled               ? TKW_END_CANCELLED
                                            : TKW_END_SCOPE_CLOSED);
    }
}

/* Checks the timer if it has ended, and says whether it is free. */
static bool retire_timer(random_caller *t, tracked_timer *k) {
    if (k->handle->id == 0) {
        return true;
    }
    if (atomic_load_explicit(&k->noticed, memory_order_acquire)) {
        check_end(t, k, k->cause);
    } else if (k->spec.flags == 0 && !tkw_alive(t->wheel, *k->handle)) {
        retire_quiet_timer(t, k);
    }
    return k->handle->id == 0;
}

/* Gives the spec, which the caller must then set. */
static tkw_spec plan_timer(random_caller *t, tracked_timer *k) {
    static const uint32_t delays[] = {2, 4, 8, 16, 64, 300, 1000, 70000};
    *k = (tracked_timer){
        .caller = t, .handle = k->handle, .spec = {.fn = on_timer, .arg = k, .count = 1}};
    k->spec.delay = 1 + pick(t, delays[pick(t, COUNT_OF(delays))]);
    k->spec.flags = pick(t, 2) == 0 ? TKW_NOTIFY_END : 0;
    if (pick(t, 4) == 0) {
        k->spec.count = 2 + pick(t, 3);
        k->spec.period = pick(t, 4);
    } else if (pick(t, 8) == 0) {
        k->spec.delay = 0;
    }
    tracked_scope *a = &t->scopes[pick(t, SCOPES)];
    if (a->handle.id != 0 && !a->closed && pick(t, 2) == 0) {
        k->scope = a;
        k->spec.scope = a->handle;
        atomic_fetch_add_explicit(&a->notices_due, k->spec.flags != 0, RELAXED);
    }
    tkw_spec spec = k->spec;
    if (spec.count == 1) {
        spec.count = 0; /* it ends by itself, and takes the plainest way through the wheel */
    }
    k->earliest = tkw_now(t->wheel) + spec.delay;
    t->totals.accepted++;
    return spec;
}

static void set(random_caller *t, tkw_wheel *target, tracked_timer *k) {
    const tkw_spec spec = plan_timer(t, k);
    expect(t, counted(t, tkw_set(target, &spec, k->handle)) == TKW_OK, "a set was refused");
}

static void expect_changed(random_caller *t, tkw_status status) {
    counted(t, status);
    expect(t, status != TKW_FULL, "a change found no room");
    expect(t, status != TKW_RANGE, "a change was out of range");
    expect(t, status == TKW_OK || status == TKW_GONE || status == TKW_BUSY, "a change was refused");
}

/* A batch has nothing to record for a timer that has ended, and answers as the wheel would. */
static void cancel_in_batch(random_caller *t, tkw_wheel *batch, tracked_timer *k) {
    k->cancel_may_win = true;
    const tkw_status status = tkw_cancel(batch, *k->handle);
    if (status == TKW_RUNNING) {
        counted(t, status);
        expect(t, !k->stopped, "a call started after a cancel");
        expect(t, !tkw_alive(t->wheel, *k->handle), "a cancel's TKW_RUNNING was not the end");
    } else {
        expect_changed(t, status);
    }
}

/* No change makes a timer due before `earliest`. */
static void change(random_caller *t, tkw_wheel *target, tracked_timer *k) {
    switch (pick(t, 5)) {
    case 0:
        expect_changed(t, tkw_reset(target, *k->handle, k->spec.delay + pick(t, 4)));
        break;
    case 1:
        expect_changed(t, tkw_postpone(target, *k->handle, pick(t, 300)));
        break;
    case 2:
        expect_changed(t, tkw_pause(target, *k->handle));
        expect_changed(t, tkw_resume(target, *k->handle));
        break;
    default:
        if (target == t->wheel) {
            cancel(t, k);
        } else {
            cancel_in_batch(t, target, k);
        }
    }
}

/* Half of the picks go to a few timers, whose timers are changed while they fall due. */
static void use_timer(random_caller *t, tkw_wheel *target) {
    tracked_timer *k = &t->timers[pick(t, pick(t, 2) == 0 ? 8 : t->timer_count)];
    if (retire_timer(t, k)) {
        set(t, target, k);
    } else {
        change(t, target, k);
    }
}

/* Sets some neighbours with one call if all are free, or else resets or cancels them. */
static void use_array(random_caller *t, tkw_wheel *target) {
    tracked_timer *first = &t->timers[pick(t, t->timer_count - ARRAY_LENGTH)];
    tkw_ticks delays[ARRAY_LENGTH];
    tkw_status statuses[ARRAY_LENGTH];
    bool all_free = true;
    for (size_t i = 0; i < ARRAY_LENGTH; i++) {
        all_free &= retire_timer(t, &first[i]);
        delays[i] = first[i].spec.delay;
    }
    if (all_free) {
        tkw_spec specs[ARRAY_LENGTH];
        for (size_t i = 0; i < ARRAY_LENGTH; i++) {
            specs[i] = plan_timer(t, &first[i]);
        }
        expect(t,
               counted(t, tkw_set_many(target, specs, ARRAY_LENGTH, first->handle, NULL)) == TKW_OK,
               "an array of sets was refused");
        return;
    }
    const bool cancels = target == t->wheel && pick(t, 2) == 0;
    (void)(cancels ? tkw_cancel_many(target, first->handle, ARRAY_LENGTH, statuses)
                   : tkw_reset_many(target, first->handle, delays, ARRAY_LENGTH, statuses));
    for (size_t i = 0; i < ARRAY_LENGTH; i++) {
        if (first[i].handle->id == 0) {
            expect(t, statuses[i] == TKW_GONE, "a null handle was not gone");
        } else if (cancels) {
            check_cancel(t, &first[i], statuses[i]);
        } else {
            expect_changed(t, statuses[i]);
        }
    }
}

/* ---- Scopes ---- */

static bool is_open(const tracked_scope *a) {
    return a->handle.id != 0 && !a->closed;
}

static bool is_within(const tracked_scope *a, const tracked_scope *ancestor) {
    while (a != NULL && a != ancestor) {
        a = a->parent;
    }
    return a != NULL;
}

/* None is above 1, so that no timer is due before `earliest`. */
static tkw_rate pick_rate(random_caller *t) {
    return pick(t, 2) == 0 ? (tkw_rate){1, 1} : (tkw_rate){1 + pick(t, 2), 3};
}

static bool retire_scope(random_caller *t, tracked_scope *a) {
    if (a->handle.id != 0 && atomic_load_explicit(&a->ended, memory_order_acquire)) {
        a->handle.id = 0;
        t->totals.scopes_ended++;
    }
    return a->handle.id == 0;
}

static void close_scope(random_caller *t, tracked_scope *a) {
    if (is_open(a)) {
        for (tracked_scope *other = t->scopes; other < t->scopes + SCOPES; other++) {
            if (is_open(other) && is_within(other, a)) {
                other->closed = true;
            }
        }
        const tkw_status status = counted(t, tkw_scope_close(t->wheel, a->handle));
        expect(t, status == TKW_OK || status == TKW_RUNNING, "a close was refused");
    }
}

/* Half of them are plain, and the rest have a rate or, if it is open, a parent. */
static void open_scope(random_caller *t, tracked_scope *a) {
    tkw_scope_spec spec = {.on_end = on_scope_end, .arg = a};
    tracked_scope *parent = &t->scopes[pick(t, SCOPES)];
    *a = (tracked_scope){.caller = t};
    if (pick(t, 2) == 0) {
        spec.rate = pick_rate(t);
        if (is_open(parent)) {
            a->parent = parent;
            spec.parent = parent->handle;
            atomic_fetch_add_explicit(&parent->children_due, 1, RELAXED);
        }
    }
    a->handle = tkw_scope_open(t->wheel, &spec);
    expect(t, a->handle.id != 0, "a scope was refused");
    t->totals.operations++;
    t->totals.scopes_opened++;
    /* The child's open is then likely to be in the queue still. */
    if (a->parent != NULL && pick(t, 4) == 0) {
        close_scope(t, a->parent);
    }
}

static void use_scope(random_caller *t) {
    tracked_scope *a = &t->scopes[pick(t, SCOPES)];
    if (retire_scope(t, a)) {
        open_scope(t, a);
    } else if (pick(t, 3) == 0) {
        close_scope(t, a);
    } else if (pick(t, 4) == 0) {
        expect_changed(t, tkw_scope_set_rate(t->wheel, a->handle, pick_rate(t)));
    } else {
        expect_changed(t, tkw_scope_pause(t->wheel, a->handle));
        expect_changed(t, tkw_scope_resume(t->wheel, a->handle));
    }
}

/* ---- The caller ---- */

random_caller *random_caller_create(tkw_wheel *wheel, uint32_t id, uint32_t timers) {
    harness_require(timers >= 8, "eight timers a caller");
    random_caller *t = harness_calloc(1, sizeof *t + timers * sizeof t->timers[0]);
    t->wheel = wheel;
    t->seed = id;
    t->next_key = (uint64_t)id << 32;
    t->last_burst = TKW_NEVER;
    t->timer_count = timers;
    t->handles = harness_calloc(timers, sizeof *t->handles);
    for (uint32_t i = 0; i < timers; i++) {
        t->timers[i].handle = &t->handles[i];
    }
    return t;
}

void random_caller_step(random_caller *t) {
    const uint32_t choice = pick(t, 16);
    if (choice == 0) {
        use_scope(t);
    } else if (choice == 1) {
        tkw_wheel *batch = tkw_batch_begin(t->wheel, t->next_key++);
        for (uint32_t calls = pick(t, 12); calls > 0; calls--) {
            (calls == 1 ? use_array : use_timer)(t, batch);
        }
        expect(t, counted(t, tkw_batch_submit(batch)) == TKW_OK, "a batch was refused");
    } else if (choice == 2) {
        use_array(t, t->wheel);
    } else {
        use_timer(t, t->wheel);
    }
}

bool random_caller_burst(random_caller *t) {
    const tkw_ticks now = tkw_now(t->wheel);
    if (now == t->last_burst) {
        return false;
    }
    t->last_burst = now;
    for (int i = 0; i < STEPS_A_BURST; i++) {
        random_caller_step(t);
    }
    return true;
}

uint64_t random_caller_operations(const random_caller *t) {
    return t->totals.operations;
}

static void add_totals(random_caller *t, call_totals *sum) {
    for (uint32_t i = 0; i < t->timer_count; i++) {
        expect(t, retire_timer(t, &t->timers[i]), "a timer or its notice never came");
    }
    for (size_t i = 0; i < SCOPES; i++) {
        expect(t, retire_scope(t, &t->scopes[i]), "an on_end never came");
    }
    sum->operations += t->totals.operations;
    sum->accepted += t->totals.accepted;
    sum->completed += t->totals.completed;
    sum->cancelled += t->totals.cancelled;
    sum->closed += t->totals.closed;
    sum->calls += t->totals.calls;
    sum->scopes_opened += t->totals.scopes_opened;
    sum->scopes_ended += t->totals.scopes_ended;
    sum->fault = sum->fault != NULL ? sum->fault : atomic_load(&t->fault);
}

static const char *mismatch(tkw_wheel *wheel, const call_totals *sum, uint64_t other_calls) {
    tkw_stats stats = {0};
    harness_require(tkw_get_stats(wheel, &stats) == TKW_OK, "the wheel's stats");
    if (sum->accepted != sum->completed + sum->cancelled + sum->closed ||
        sum->scopes_opened != sum->scopes_ended) {
        return "not everything that began has ended";
    }
    if (stats.calls != sum->calls + other_calls || stats.pending != 0 || stats.refused != 0) {
        return "the wheel's stats differ from the totals";
    }
    return insides_check(wheel);
}

call_totals random_callers_finish(tkw_wheel *wheel, random_caller *const *callers, size_t count,
                                  uint64_t other_calls) {
    call_totals sum = {.fault = insides_check(wheel)};
    harness_require(tkw_advance(wheel, UINT32_MAX) == TKW_OK, "an advance");
    for (size_t i = 0; i < count * SCOPES; i++) {
        close_scope(callers[i / SCOPES], &callers[i / SCOPES]->scopes[i % SCOPES]);
    }
    harness_require(tkw_sync(wheel) == TKW_OK, "a sync");
    for (size_t i = 0; i < count; i++) {
        add_totals(callers[i], &sum);
        free(callers[i]->handles);
        free(callers[i]);
    }
    sum.fault = sum.fault != NULL ? sum.fault : mismatch(wheel, &sum, other_calls);
    return sum;
}
