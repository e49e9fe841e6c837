/* Storage that goes round between threads. Thread 0 is the owner. */
#include "base/table.h"
#include "relacy/fixture.h"

static tkw_ticks never_called(void *arg, const tkw_call *call) {
    (void)arg;
    SIM_CHECK(call == NULL);
    return TKW_STOP;
}

/* Sets timers until the wheel is full or has `most`, and then cancels the last `freed`. */
static uint32_t fill(tkw_wheel *wheel, tkw_timer *handles, uint32_t most, uint32_t freed) {
    uint32_t count = 0;
    for (; count < most; count++) {
        handles[count] = tkw_after(wheel, 1000, never_called, NULL);
        if (handles[count].id == 0) {
            break;
        }
    }
    for (uint32_t i = 0; i < freed && i < count; i++) {
        SIM_CHECK(tkw_cancel(wheel, handles[count - 1 - i]) == TKW_OK);
    }
    return count;
}

enum {
    MOST_TIMERS = FIXTURE_TIMERS + 3 * TKWI_SMALLEST_CACHE + TKWI_MOST_CANCELLED + TKWI_BATCH_CACHE
};

typedef struct {
    wheel_fixture fixture;
    uint32_t room;
    tkw_timer filler[MOST_TIMERS + 1];
} pool_fixture;

/* Some records have been used before, so that the workers take them from the free ones. */
static void prepare_pool(void *arg) {
    pool_fixture *const pool = arg;
    fixture_prepare(&pool->fixture, FIXTURE_TIMERS);
    const uint32_t used = sim_random(2) == 0 ? sim_random(5) : sim_random(FIXTURE_TIMERS + 1);
    fill(pool->fixture.wheel, pool->filler, used, used);
    SIM_CHECK(tkw_sync(pool->fixture.wheel) == TKW_OK);
}

static void run_pool(void *arg, uint32_t thread) {
    pool_fixture *const pool = arg;
    wheel_fixture *const fixture = &pool->fixture;
    const uint32_t first = thread == 0 ? 6 : 3 * (thread - 1);
    for (uint32_t i = first; i < first + 3 && i < FIXTURE_TIMERS; i++) {
        checked_timer *const timer = &fixture->timers[i];
        const tkw_status status = fixture_set(fixture->wheel, timer, (tkw_spec){.delay = 1});
        SIM_CHECK(status == TKW_OK || (status == TKW_FULL && pool->room != 0));
        if (sim_random(2) == 0) {
            fixture_check_answer(timer, tkw_cancel(fixture->wheel, timer->handle));
        }
        for (uint32_t round = 0; thread == 0 && round < 2; round++) {
            SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
        }
    }
    SIM_CHECK(pool->room != 0 || tkw_cancel(fixture->wheel, pool->filler[0]) == TKW_GONE);
}

static void conclude_pool(void *arg) {
    pool_fixture *const pool = arg;
    wheel_fixture *const fixture = &pool->fixture;
    SIM_CHECK(tkw_advance(fixture->wheel, 2) == TKW_OK);
    for (const checked_timer *timer = fixture->timers; timer < fixture->timers + FIXTURE_TIMERS;
         timer++) {
        SIM_CHECK(!timer->accepted || timer->calls == timer->most_calls || timer->calls == 0);
        SIM_CHECK(!tkw_alive(fixture->wheel, timer->handle));
        for (const checked_timer *other = fixture->timers; other < timer; other++) {
            SIM_CHECK(!timer->accepted || timer->handle.id != other->handle.id);
        }
    }
    if (pool->room != 0) {
        SIM_CHECK(fill(fixture->wheel, pool->filler, MOST_TIMERS, 0) == pool->room);
    }
    fixture_conclude(fixture);
}

/* The same on a wheel with room for only a few more, none of which may leak. */
static void prepare_last_room(void *arg) {
    pool_fixture *const pool = arg;
    fixture_prepare(&pool->fixture, FIXTURE_TIMERS);
    pool->room = 1 + sim_random(4);
    SIM_CHECK(fill(pool->fixture.wheel, pool->filler, MOST_TIMERS + 1, pool->room) <= MOST_TIMERS);
    SIM_CHECK(tkw_sync(pool->fixture.wheel) == TKW_OK);
}

const sim_scenario scenario_pool = {"record pool", sizeof(pool_fixture), prepare_pool, run_pool,
                                    conclude_pool};
const sim_scenario scenario_last_room = {"last room", sizeof(pool_fixture), prepare_last_room,
                                         run_pool, conclude_pool};

/* The owner closes a full wheel's scopes while the workers open new ones, until the pool's cells
 * have been used again. An open pushes nothing, so only the pool orders the workers. */
enum {
    MOST_SCOPES = FIXTURE_SCOPES + TKWI_SMALLEST_CACHE,
    OPENS_EACH = 4
};

typedef struct {
    wheel_fixture fixture;
    uint32_t held;
    tkw_scope scopes[MOST_SCOPES + 1];
    tkw_scope opened[SIM_THREADS][OPENS_EACH];
} reuse_fixture;

static void open_all(reuse_fixture *reuse) {
    for (reuse->held = 0;; reuse->held++) {
        SIM_CHECK(reuse->held <= MOST_SCOPES);
        reuse->scopes[reuse->held] = tkw_scope_open(reuse->fixture.wheel, NULL);
        if (reuse->scopes[reuse->held].id == 0) {
            return;
        }
    }
}

static void close_all(reuse_fixture *reuse) {
    for (uint32_t i = 0; i < reuse->held; i++) {
        SIM_CHECK(tkw_scope_close(reuse->fixture.wheel, reuse->scopes[i]) == TKW_OK);
    }
}

static void prepare_reuse(void *arg) {
    reuse_fixture *const reuse = arg;
    fixture_prepare(&reuse->fixture, FIXTURE_TIMERS);
    open_all(reuse);
    for (uint32_t rounds = 1 + sim_random(3); rounds > 0; rounds--) {
        close_all(reuse);
        open_all(reuse);
    }
}

static void run_reuse(void *arg, uint32_t thread) {
    reuse_fixture *const reuse = arg;
    if (thread == 0) {
        close_all(reuse);
        return;
    }
    for (uint32_t i = 0; i < OPENS_EACH; i++) {
        sim_stall();
        reuse->opened[thread][i] = tkw_scope_open(reuse->fixture.wheel, NULL);
    }
}

static void conclude_reuse(void *arg) {
    reuse_fixture *const reuse = arg;
    const uint32_t room = reuse->held;
    uint32_t taken = 0;
    open_all(reuse);
    close_all(reuse);
    for (uint32_t thread = 1; thread < SIM_THREADS; thread++) {
        for (uint32_t i = 0; i < OPENS_EACH; i++) {
            const tkw_scope scope = reuse->opened[thread][i];
            SIM_CHECK(scope.id == 0 || tkw_scope_close(reuse->fixture.wheel, scope) == TKW_OK);
            taken += scope.id != 0;
        }
    }
    SIM_CHECK(taken + reuse->held == room);
    fixture_conclude(&reuse->fixture);
}

const sim_scenario scenario_reuse = {"pool going round", sizeof(reuse_fixture), prepare_reuse,
                                     run_reuse, conclude_reuse};

/* A layer's table. Each thread takes rows, passes one on, and looks at its neighbour's. */
typedef struct {
    _Atomic(uint64_t) word;
    uint32_t data;
} table_row;

typedef struct {
    tkwi_table table;
    uint64_t keys[SIM_THREADS];
    uint32_t published[SIM_THREADS];
    uint32_t results[SIM_THREADS];
    bool held[SIM_THREADS + 2];
} table_fixture;

static void prepare_table(void *arg) {
    table_fixture *const fixture = arg;
    tkwi_arena arena = {.base = sim_allocate(1024)};
    tkwi_table_init(&fixture->table, &arena,
                    (tkwi_table_shape){.rows = SIM_THREADS + 1,
                                       .row_size = sizeof(table_row),
                                       .state_bits = 8,
                                       .linked = true});
}

static uint64_t take(table_fixture *fixture) {
    const uint64_t key = tkwi_table_take(&fixture->table, 1);
    const uint32_t index = tkwi_table_low_bits(&fixture->table, key);
    if (key != 0) {
        SIM_CHECK(!fixture->held[index]);
        fixture->held[index] = true;
        sim_write(&((table_row *)tkwi_table_row(&fixture->table, index))->data);
    }
    return key;
}

static void give(table_fixture *fixture, uint64_t key) {
    const uint32_t index = tkwi_table_low_bits(&fixture->table, key);
    if (key != 0) {
        fixture->held[index] = false;
        tkwi_table_give(&fixture->table, index);
    }
}

/* Each of the three ways to learn that a row has left state 1. */
static bool has_changed(tkwi_table *table, uint64_t key) {
    switch (sim_random(3)) {
    case 0:
        return tkwi_table_state(table, key) != 1;
    case 1:
        return tkwi_table_change(table, key, 2, 3);
    default:
        return !tkwi_table_change(table, key, 1, 1);
    }
}

static void run_table(void *arg, uint32_t thread) {
    table_fixture *const fixture = arg;
    const uint32_t neighbour = (thread + 1) % SIM_THREADS;
    const uint64_t key = take(fixture);
    give(fixture, take(fixture));
    if (key != 0) {
        fixture->keys[thread] = key;
        sim_raise(&fixture->published[thread]);
        sim_write(&fixture->results[thread]);
        SIM_CHECK(sim_random(2) == 0 || tkwi_table_change(&fixture->table, key, 1, 2));
        give(fixture, key);
    }
    if (sim_is_raised(&fixture->published[neighbour]) &&
        has_changed(&fixture->table, fixture->keys[neighbour])) {
        sim_read(&fixture->results[neighbour]);
    }
    give(fixture, take(fixture));
}

static void conclude_table(void *arg) {
    table_fixture *const fixture = arg;
    for (uint32_t i = 0; i <= SIM_THREADS; i++) {
        SIM_CHECK(take(fixture) != 0);
    }
    SIM_CHECK(take(fixture) == 0);
}

const sim_scenario scenario_table = {"a layer's table", sizeof(table_fixture), prepare_table,
                                     run_table, conclude_table};
