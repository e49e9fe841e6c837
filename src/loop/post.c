/* How calls reach the owner: at once, through the post, or in a batch. */
#include "lens/callbacks.h"
#include "loop/internal.h"

static void apply_plain_calls(tkwi_loop *loop) {
    (void)tkw_tick(loop->post);
}

tkw_status tkwi_loop_enter(tkw_loop *front) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL || front->batch != NULL) {
        return TKW_INVALID;
    }
    if (!tkw_is_owner(loop->post)) {
        return TKW_NOT_OWNER;
    }
    apply_plain_calls(loop);
    return TKW_OK;
}

/* A lens's callback and a wheel's visitor can run outside the loop's own calls. A wheel tells that
 * it is in one before it refuses an advance as too long. */
static bool in_a_callback(const tkwi_loop *loop) {
    bool busy = loop->busy || tkwi_lens_in_callback(loop->pause_lenses) ||
                tkwi_lens_in_callback(loop->scale_lenses);
    for (int i = 0; !busy && i < TKWI_LOOP_CLOCKS; i++) {
        busy = tkw_advance(loop->clocks[i].wheel, TKW_NEVER) == TKW_BUSY;
    }
    return busy;
}

tkw_status tkwi_loop_enter_idle(tkw_loop *front) {
    const tkw_status status = tkwi_loop_enter(front);
    return status == TKW_OK && in_a_callback(front->loop) ? TKW_BUSY : status;
}

static bool enqueue(tkw_loop *front, tkw_fn *deliver, void *record) {
    tkw_wheel *post = front->batch != NULL ? front->batch : front->loop->post;
    return tkw_after(post, 0, deliver, record).id != 0;
}

bool tkwi_loop_post(tkw_loop *front, tkw_fn *deliver, void *record) {
    if (tkwi_loop_enter(front) != TKW_OK) {
        return enqueue(front, deliver, record);
    }
    (void)deliver(record, &(tkw_call){.user = front->loop});
    return true;
}

static tkw_status perform(tkwi_loop *loop, const tkwi_loop_command *command) {
    switch (command->verb) {
    case TKWI_LOOP_CANCEL:
        return tkw_loop_cancel(&loop->front, (tkw_loop_timer){command->handle});
    case TKWI_LOOP_CLOSE_OBJECT:
        return tkw_object_close(&loop->front, (tkw_object){command->handle});
    case TKWI_LOOP_PAUSE_OBJECT:
    case TKWI_LOOP_RESUME_OBJECT:
        return tkwi_object_change(loop, command);
    default:
        return tkwi_loop_change(loop, command);
    }
}

static tkw_ticks deliver_command(void *command, const tkw_call *call) {
    tkwi_loop *loop = call->user;
    if (call->wheel == loop->batch_post) {
        apply_plain_calls(loop); /* one made before the submit may have come since the intake's */
    }
    const tkw_status status = perform(loop, command);
    if (status != TKW_OK && status != TKW_RUNNING && status != TKW_GONE) {
        tkwi_loop_count_refusal(loop);
    }
    tkwi_loop_give(&loop->commands, command);
    return TKW_STOP;
}

tkw_status tkwi_loop_send(tkw_loop *front, tkwi_loop_command command) {
    tkwi_loop *loop = front->loop;
    if (tkwi_loop_enter(front) == TKW_OK) {
        return perform(loop, &command);
    }
    tkwi_loop_command *queued = tkwi_loop_take(loop, &loop->commands);
    if (queued == NULL) {
        return TKW_FULL;
    }
    *queued = command;
    if (!enqueue(front, deliver_command, queued)) {
        tkwi_loop_give(&loop->commands, queued);
        return TKW_FULL;
    }
    return TKW_OK;
}

void tkwi_loop_say_farewell(tkwi_loop *loop, tkwi_farewell *farewell) {
    tkw_loop_call call = {.loop = &loop->front, .user = loop->user, .ended = farewell->cause};
    tkw_loop_fn *const fn = farewell->fn;
    void *const arg = farewell->arg;
    if (farewell->of_object) {
        tkwi_loop_give(&loop->objects, TKWI_HOLDER(tkwi_object, farewell, farewell));
    } else {
        const tkwi_loop_timer *timer = TKWI_HOLDER(tkwi_loop_timer, farewell, farewell);
        call.timer.id = timer->handle;
        tkwi_loop_give(&loop->timers, timer);
    }
    if (fn != NULL) {
        fn(arg, &call);
    }
}

static void say_farewells(tkwi_loop *loop, tkwi_link *link) {
    while (link != NULL) {
        tkwi_farewell *farewell = TKWI_HOLDER(tkwi_farewell, link, link);
        link = link->next;
        tkwi_loop_say_farewell(loop, farewell);
    }
}

void tkwi_loop_intake(tkwi_loop *loop) {
    apply_plain_calls(loop);
    (void)tkw_tick(loop->batch_post);
    /* What these raise waits for the next intake, so that none is endless. The notices go first: a
     * set that came before its object's close may have been applied only now. */
    tkwi_link *const notices = loop->notices.first;
    tkwi_link *const on_ends = loop->on_ends.first;
    loop->notices = (tkwi_list){0};
    loop->on_ends = (tkwi_list){0};
    say_farewells(loop, notices);
    say_farewells(loop, on_ends);
}

tkw_loop *tkw_loop_batch_begin(tkw_loop *front, uint64_t key) {
    tkwi_loop *loop = tkwi_loop_of(front);
    tkw_loop *batch = loop != NULL && !loop->dying ? tkwi_loop_take(loop, &loop->batches) : NULL;
    if (batch == NULL) {
        return NULL;
    }
    *batch = (tkw_loop){.loop = loop, .batch = tkw_batch_begin(loop->batch_post, key), .key = key};
    if (batch->batch == NULL) {
        tkwi_loop_give(&loop->batches, batch);
        return NULL;
    }
    return batch;
}

tkw_status tkw_loop_batch_submit(tkw_loop *batch) {
    tkwi_loop *loop = tkwi_loop_of(batch);
    if (loop == NULL || batch->batch == NULL) {
        return TKW_INVALID;
    }
    const tkw_loop parts = *batch;
    batch->loop = NULL;
    tkwi_loop_give(&loop->batches, batch);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        if (parts.wheel_batches[i] != NULL) {
            (void)tkw_batch_submit(parts.wheel_batches[i]);
        }
    }
    return tkw_batch_submit(parts.batch);
}

tkw_loop *tkw_loop_of(tkw_loop *loop_or_batch) {
    tkwi_loop *loop = tkwi_loop_of(loop_or_batch);
    return loop != NULL ? &loop->front : NULL;
}

tkw_wheel *tkw_loop_wheel(tkw_loop *front, tkw_loop_clock clock) {
    tkwi_loop *loop = tkwi_loop_of(front);
    if (loop == NULL || (unsigned)clock >= TKWI_LOOP_CLOCKS) {
        return NULL;
    }
    if (front->batch == NULL) {
        return loop->clocks[clock].wheel;
    }
    if (front->wheel_batches[clock] == NULL) {
        front->wheel_batches[clock] = tkw_batch_begin(loop->clocks[clock].wheel, front->key);
    }
    return front->wheel_batches[clock];
}
