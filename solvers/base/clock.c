#include "base/clock.h"

#include <time.h>

uint64_t ik_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static void renew_credit(Clock *clock) {
    clock->counted = clock_work(clock);
    clock->credit = WORK_BETWEEN_READINGS;
}

void ik__clock_start(Clock *clock, IkTimes times) {
    clock->times = times;
    renew_credit(clock);
    clock->expired |= times.deadline_ns && ik_now_ns() >= times.deadline_ns;
    clock->pausing = false;
}

void ik__clock_read(Clock *clock) {
    renew_credit(clock);
    IkTimes times = clock->times;
    if (clock->expired || (!times.deadline_ns && !times.pause_ns))
        return;
    uint64_t now = ik_now_ns();
    clock->expired = times.deadline_ns && now >= times.deadline_ns;
    clock->pausing = !clock->expired && times.pause_ns && now >= times.pause_ns;
}
