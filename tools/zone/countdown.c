#include "countdown.h"

#include <stdlib.h>

static uint64_t handle_of(uint32_t generation, uint32_t index) {
    return (uint64_t)generation << 32 | index;
}

static uint32_t index_of(uint64_t id) {
    return (uint32_t)id;
}

static countdown_timer *find_timer(const countdown *list, tkw_timer timer) {
    countdown_timer *record = &list->timers[index_of(timer.id)];
    return timer.id != 0 && record->generation == timer.id >> 32 ? record : NULL;
}

/* The null scope finds scopes[0], which is always open and never paused. */
static countdown_scope *find_scope(const countdown *list, tkw_scope scope) {
    countdown_scope *record = &list->scopes[index_of(scope.id)];
    return record->generation == scope.id >> 32 ? record : NULL;
}

static void append(countdown *list, uint32_t index) {
    countdown_timer *head = &list->timers[0];
    list->timers[index].previous = head->previous;
    list->timers[index].next = 0;
    list->timers[head->previous].next = index;
    head->previous = index;
}

static void detach(countdown *list, const countdown_timer *record) {
    list->timers[record->previous].next = record->next;
    list->timers[record->next].previous = record->previous;
}

static void drop(countdown *list, uint32_t index) {
    countdown_timer *record = &list->timers[index];
    detach(list, record);
    record->generation++;
    record->next = list->timer_room.first_free;
    list->timer_room.first_free = index;
    list->pending--;
}

static uint32_t take_unused(countdown_room *room) {
    return room->used < room->capacity ? ++room->used : 0;
}

bool countdown_init(countdown *list, uint32_t max_timers, uint32_t max_scopes) {
    *list = (countdown){
        .timers = calloc((size_t)max_timers + 1, sizeof *list->timers),
        .scopes = calloc((size_t)max_scopes + 1, sizeof *list->scopes),
        .due = calloc(max_timers, sizeof *list->due),
        .timer_room.capacity = max_timers,
        .scope_room.capacity = max_scopes,
    };
    if (list->timers == NULL || list->scopes == NULL || list->due == NULL) {
        countdown_free(list);
        return false;
    }
    return true;
}

void countdown_free(countdown *list) {
    free(list->timers);
    free(list->scopes);
    free(list->due);
}

tkw_timer countdown_prepare(countdown *list, const tkw_spec *spec) {
    uint32_t index = list->timer_room.first_free;
    if (index != 0) {
        list->timer_room.first_free = list->timers[index].next;
    } else {
        index = take_unused(&list->timer_room);
    }
    if (index == 0) {
        return (tkw_timer){0};
    }
    countdown_timer *record = &list->timers[index];
    record->remaining = (uint32_t)(spec->delay != 0 ? spec->delay : spec->period);
    record->period = (uint32_t)spec->period;
    record->calls_left = spec->count;
    record->group = spec->group;
    record->scope = spec->scope;
    record->fn = spec->fn;
    record->arg = spec->arg;
    return (tkw_timer){handle_of(record->generation, index)};
}

tkw_status countdown_start(countdown *list, tkw_timer timer) {
    append(list, index_of(timer.id));
    list->pending++;
    return TKW_OK;
}

tkw_status countdown_cancel(countdown *list, tkw_timer timer) {
    if (find_timer(list, timer) == NULL) {
        return TKW_GONE;
    }
    drop(list, index_of(timer.id));
    return TKW_OK;
}

tkw_status countdown_reset(countdown *list, tkw_timer timer, uint32_t delay) {
    countdown_timer *record = find_timer(list, timer);
    if (record == NULL) {
        return TKW_GONE;
    }
    record->remaining = delay;
    detach(list, record);
    append(list, index_of(timer.id));
    return TKW_OK;
}

tkw_status countdown_postpone(countdown *list, tkw_timer timer, uint32_t extra) {
    countdown_timer *record = find_timer(list, timer);
    if (record == NULL) {
        return TKW_GONE;
    }
    record->remaining += extra;
    return TKW_OK;
}

tkw_scope countdown_scope_open(countdown *list) {
    uint32_t index = list->scope_room.first_free;
    if (index != 0) {
        list->scope_room.first_free = list->scopes[index].next_free;
    } else {
        index = take_unused(&list->scope_room);
    }
    return (tkw_scope){handle_of(list->scopes[index].generation, index)};
}

tkw_status countdown_scope_close(countdown *list, tkw_scope scope) {
    countdown_scope *record = find_scope(list, scope);
    if (record == NULL) {
        return TKW_GONE;
    }
    *record = (countdown_scope){.generation = record->generation + 1,
                                .next_free = list->scope_room.first_free};
    list->scope_room.first_free = index_of(scope.id);
    return TKW_OK;
}

tkw_status countdown_scope_pause(countdown *list, tkw_scope scope) {
    countdown_scope *record = find_scope(list, scope);
    if (record == NULL) {
        return TKW_GONE;
    }
    record->pauses++;
    return TKW_OK;
}

tkw_status countdown_scope_resume(countdown *list, tkw_scope scope) {
    countdown_scope *record = find_scope(list, scope);
    if (record == NULL) {
        return TKW_GONE;
    }
    if (record->pauses == 0) {
        return TKW_INVALID;
    }
    record->pauses--;
    return TKW_OK;
}

uint32_t countdown_step(countdown *list) {
    uint32_t due = 0;
    uint32_t next = 0;
    for (uint32_t index = list->timers[0].next; index != 0; index = next) {
        countdown_timer *record = &list->timers[index];
        const countdown_scope *scope = find_scope(list, record->scope);
        next = record->next;
        if (scope == NULL) {
            drop(list, index);
        } else if (scope->pauses == 0 && --record->remaining == 0) {
            list->due[due++] = (tkw_timer){handle_of(record->generation, index)};
        }
    }
    return due;
}

const countdown_timer *countdown_still_due(const countdown *list, tkw_timer timer) {
    const countdown_timer *record = find_timer(list, timer);
    return record != NULL && record->remaining == 0 && find_scope(list, record->scope) != NULL
               ? record
               : NULL;
}

void countdown_called(countdown *list, tkw_timer timer) {
    countdown_timer *record = find_timer(list, timer);
    if (record == NULL) {
        return;
    }
    if (record->period == 0 || (record->calls_left != 0 && --record->calls_left == 0)) {
        drop(list, index_of(timer.id));
    } else {
        record->remaining = record->period;
    }
}
