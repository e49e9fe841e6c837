/* The countdown list behind one mutex. A mutex alone would leave the order to the scheduler, so
 * batches are recorded and applied by key, as the wheel's are. */
#include "countdown.h"
#include "engine.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

typedef enum {
    START,
    CANCEL,
    RESET,
    POSTPONE,
    CLOSE_SCOPE,
    PAUSE_SCOPE,
    RESUME_SCOPE
} command_kind;

typedef struct {
    command_kind kind;
    uint32_t ticks;
    uint64_t target;
} command;

typedef struct shared_list shared_list;

/* What a `tkw_wheel` pointer stands for here: the list's own port, or a batch. */
typedef struct port {
    shared_list *shared;
    struct port *next;
    uint64_t key;
    command *commands;
    size_t count;
    size_t capacity;
} port;

struct shared_list {
    port direct;
    pthread_mutex_t mutex;
    countdown list;
    port *submitted; /* by descending key, since most arrive in ascending order */
    void *user;
    uint32_t groups;
    tkw_ticks now;
    uint64_t calls;
};

static port *port_of(tkw_wheel *wheel) {
    return (port *)(void *)wheel;
}

static tkw_wheel *wheel_of(port *from) {
    return (tkw_wheel *)(void *)from;
}

static shared_list *lock(tkw_wheel *wheel) {
    shared_list *shared = port_of(wheel)->shared;
    pthread_mutex_lock(&shared->mutex);
    return shared;
}

static void unlock(shared_list *shared) {
    pthread_mutex_unlock(&shared->mutex);
}

static tkw_status apply(countdown *list, command what) {
    const tkw_timer timer = {what.target};
    const tkw_scope scope = {what.target};
    switch (what.kind) {
    case START:
        return countdown_start(list, timer);
    case CANCEL:
        return countdown_cancel(list, timer);
    case RESET:
        return countdown_reset(list, timer, what.ticks);
    case POSTPONE:
        return countdown_postpone(list, timer, what.ticks);
    case CLOSE_SCOPE:
        return countdown_scope_close(list, scope);
    case PAUSE_SCOPE:
        return countdown_scope_pause(list, scope);
    case RESUME_SCOPE:
        return countdown_scope_resume(list, scope);
    }
    return TKW_INVALID;
}

static tkw_status record(port *batch, command what) {
    if (batch->count == batch->capacity) {
        const size_t capacity = 2 * batch->capacity + 64;
        command *commands = realloc(batch->commands, capacity * sizeof *commands);
        if (commands == NULL) {
            return TKW_FULL;
        }
        batch->commands = commands;
        batch->capacity = capacity;
    }
    batch->commands[batch->count++] = what;
    return TKW_OK;
}

static tkw_status issue(tkw_wheel *wheel, command_kind kind, uint64_t target, tkw_ticks ticks) {
    const command what = {.kind = kind, .ticks = (uint32_t)ticks, .target = target};
    port *through = port_of(wheel);
    if (through != &through->shared->direct) {
        return record(through, what);
    }
    shared_list *shared = lock(wheel);
    const tkw_status status = apply(&shared->list, what);
    unlock(shared);
    return status;
}

static tkw_status list_sync(tkw_wheel *wheel) {
    shared_list *shared = lock(wheel);
    port *ascending = NULL;
    while (shared->submitted != NULL) {
        port *batch = shared->submitted;
        shared->submitted = batch->next;
        batch->next = ascending;
        ascending = batch;
    }
    while (ascending != NULL) {
        port *batch = ascending;
        ascending = batch->next;
        for (size_t i = 0; i < batch->count; i++) {
            (void)apply(&shared->list, batch->commands[i]); /* dropped if its target has ended */
        }
        free(batch->commands);
        free(batch);
    }
    unlock(shared);
    return TKW_OK;
}

static tkw_wheel *list_create(const tkw_config *config) {
    shared_list *shared = malloc(sizeof *shared);
    if (shared == NULL) {
        return NULL;
    }
    *shared = (shared_list){.direct.shared = shared,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .user = config->user,
                            .groups = config->groups};
    if (!countdown_init(&shared->list, config->max_timers, config->max_scopes)) {
        free(shared);
        errno = ENOMEM;
        return NULL;
    }
    return wheel_of(&shared->direct);
}

static tkw_status list_destroy(tkw_wheel *wheel) {
    shared_list *shared = port_of(wheel)->shared;
    (void)list_sync(wheel);
    countdown_free(&shared->list);
    pthread_mutex_destroy(&shared->mutex);
    free(shared);
    return TKW_OK;
}

/* The list makes every call on the main thread, which gives the same outcome. */
static tkw_status list_set_parallel(tkw_wheel *wheel, uint32_t group,
                                    tkw_parallel_for_fn *parallel_for, void *arg) {
    (void)parallel_for;
    (void)arg;
    return group < port_of(wheel)->shared->groups ? TKW_OK : TKW_RANGE;
}

static tkw_wheel *list_batch_begin(tkw_wheel *wheel, uint64_t key) {
    port *batch = malloc(sizeof *batch);
    if (batch != NULL) {
        *batch = (port){.shared = port_of(wheel)->shared, .key = key};
    }
    return wheel_of(batch);
}

static tkw_status list_batch_submit(tkw_wheel *wheel) {
    port *batch = port_of(wheel);
    shared_list *shared = lock(wheel);
    port **link = &shared->submitted;
    while (*link != NULL && (*link)->key > batch->key) {
        link = &(*link)->next;
    }
    batch->next = *link;
    *link = batch;
    unlock(shared);
    return TKW_OK;
}

static tkw_status list_set(tkw_wheel *wheel, const tkw_spec *spec, tkw_timer *out) {
    shared_list *shared = lock(wheel);
    const tkw_timer timer = countdown_prepare(&shared->list, spec);
    unlock(shared);
    if (out != NULL) {
        *out = timer;
    }
    return timer.id == 0 ? TKW_FULL : issue(wheel, START, timer.id, 0);
}

static tkw_status list_cancel(tkw_wheel *wheel, tkw_timer timer) {
    return issue(wheel, CANCEL, timer.id, 0);
}

static tkw_status list_reset(tkw_wheel *wheel, tkw_timer timer, tkw_ticks delay) {
    return issue(wheel, RESET, timer.id, delay);
}

static tkw_status list_postpone(tkw_wheel *wheel, tkw_timer timer, tkw_ticks extra) {
    return issue(wheel, POSTPONE, timer.id, extra);
}

static tkw_scope list_scope_open(tkw_wheel *wheel, const tkw_scope_spec *spec) {
    (void)spec;
    shared_list *shared = lock(wheel);
    const tkw_scope scope = countdown_scope_open(&shared->list);
    unlock(shared);
    return scope;
}

static tkw_status list_scope_close(tkw_wheel *wheel, tkw_scope scope) {
    return issue(wheel, CLOSE_SCOPE, scope.id, 0);
}

static tkw_status list_scope_pause(tkw_wheel *wheel, tkw_scope scope) {
    return issue(wheel, PAUSE_SCOPE, scope.id, 0);
}

static tkw_status list_scope_resume(tkw_wheel *wheel, tkw_scope scope) {
    return issue(wheel, RESUME_SCOPE, scope.id, 0);
}

static void call_group(tkw_wheel *wheel, uint32_t group, uint32_t due) {
    shared_list *shared = port_of(wheel)->shared;
    tkw_call call = {.wheel = wheel, .user = shared->user, .tick = shared->now};
    for (uint32_t i = 0; i < due; i++) {
        call.timer = shared->list.due[i];
        const countdown_timer *timer = countdown_still_due(&shared->list, call.timer);
        if (timer != NULL && timer->group == group) {
            unlock(shared); /* a callback may call the list */
            (void)timer->fn(timer->arg, &call);
            lock(wheel)->calls++;
            countdown_called(&shared->list, call.timer);
        }
    }
}

static tkw_status list_tick(tkw_wheel *wheel) {
    (void)list_sync(wheel);
    shared_list *shared = lock(wheel);
    shared->now++;
    const uint32_t due = countdown_step(&shared->list);
    for (uint32_t group = 0; group < shared->groups; group++) {
        call_group(wheel, group, due);
    }
    unlock(shared);
    return TKW_OK;
}

static tkw_status list_get_stats(tkw_wheel *wheel, tkw_stats *stats) {
    shared_list *shared = lock(wheel);
    *stats = (tkw_stats){.pending = shared->list.pending, .calls = shared->calls};
    unlock(shared);
    return TKW_OK;
}

const zone_engine zone_list_engine = {
    .name = "list",
    .create = list_create,
    .destroy = list_destroy,
    .set_parallel = list_set_parallel,
    .batch_begin = list_batch_begin,
    .batch_submit = list_batch_submit,
    .set = list_set,
    .cancel = list_cancel,
    .reset = list_reset,
    .postpone = list_postpone,
    .scope_open = list_scope_open,
    .scope_close = list_scope_close,
    .scope_pause = list_scope_pause,
    .scope_resume = list_scope_resume,
    .sync = list_sync,
    .tick = list_tick,
    .get_stats = list_get_stats,
};
