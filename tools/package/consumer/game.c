/* A game's first use of each layer, as C and as C++. game.expected has what it prints. */
#include <stdio.h>
#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>
#include <tickwheel/realtime.h>

static tkw_ticks ring(void *rang, const tkw_call *call) {
    (void)call;
    *(bool *)rang = true;
    return TKW_STOP;
}

int main(void) {
    tkw_realtime *const realtime = tkw_realtime_create(NULL);
    tkw_wheel *const wheel = tkw_realtime_wheel(realtime);
    bool rang = false;
    tkw_after(wheel, tkw_realtime_ticks(realtime, 0.005), ring, &rang);
    while (!rang && tkw_realtime_wait(realtime, 10, NULL) == TKW_OK) {
    }
    printf("the timer %s\n", rang ? "rang" : "did not ring");

    tkw_lens_set *const lenses = tkw_lens_set_create(wheel, NULL);
    tkw_lens lens;
    tkw_lens_acquire(lenses, NULL, &lens);
    printf("lenses: %d\n", (int)tkw_lens_count(lenses));
    printf("eased: %.3f\n", (double)tkw_easing_at(TKW_EASE_IN_QUAD, 0.5F));

    tkw_loop *const loop = tkw_loop_create(NULL);
    printf("a frame: %s\n", tkw_status_text(tkw_loop_frame(loop, 0.1)));

    tkw_loop_destroy(loop);
    tkw_lens_set_destroy(lenses);
    return tkw_realtime_destroy(realtime) == TKW_OK ? 0 : 1;
}
