/* tkw_action_finish: the run's clock races to its end, while the wheel's stands still.
 *
 * The request travels as a change of the run's timer, and becomes a notice. That makes a true call
 * of the timer, so a cancel or a close on another thread is answered as in any other call. */
#include "action/store.h"

#include "kernel/route.h"

void tkwi_action_ask_to_finish(tkwi_layer *layer, uint32_t timer) {
    tkwi_kernel *const kernel = TKWI_CONTAINER(tkw_actions, layer, layer)->kernel;
    action_run *const run = tkwi_action_run_of(tkwi_timer_at(kernel, timer));
    if (!run->is_asked_to_finish && !run->is_skipping) {
        run->is_asked_to_finish = true;
        tkwi_notice_queue(kernel, layer, run_finish_notice(run));
    }
}

void tkwi_action_finish_now(tkwi_layer *layer, tkwi_notice *notice) {
    const tkw_actions *const actions = TKWI_CONTAINER(tkw_actions, layer, layer);
    tkwi_kernel *const kernel = actions->kernel;
    action_run *const run = run_of_notice(actions, notice);
    run->is_asked_to_finish = false;
    tkwi_catch_up(kernel);
    if (run_live_word(run) != 0) {
        const tkw_ticks present = tkwi_action_present(run);
        run->now = tkwi_min(present, run->planned);
        run->is_skipping = true;
        tkwi_call_from_notice(kernel, run_timer_index(run));
    }
}

/* The timer's last call. */
tkw_ticks tkwi_action_skip_to_end(action_run *run) {
    run->actions->horizon = run->now + TKW_MAX_TICK;
    run->appends = 0;
    run->is_halted = run->is_held = false;
    run->is_walking = true;
    tkwi_action_give_up_waits(run);
    while (!run->is_done && !run->is_held) {
        tkwi_action_walk(run);
        if (!run->is_held) {
            run->now = run->focus != 0 ? step_at(run->actions, run->focus)->wake
                                       : run->actions->branches[run->waiting].wake;
        }
        if (run->now > run->actions->horizon) {
            /* Its clock must not overflow. */
            (void)tkwi_route_cancel(&run->actions->kernel->handle, run_timer(run),
                                    TKW_END_CANCELLED);
            break;
        }
    }
    run->is_walking = false;
    return TKW_STOP;
}
