/* Virtual time for the event loops, where a tick is a millisecond. Between start and stop, the
 * calling thread's CLOCK_MONOTONIC moves only when it is told to. */
#ifndef BENCH_VIRTUAL_TIME_H
#define BENCH_VIRTUAL_TIME_H

void bench_virtual_time_start(void);
void bench_virtual_time_tick(void);
void bench_virtual_time_stop(void);

#endif
