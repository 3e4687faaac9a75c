/*
 * A clock that moves only when the program takes a reply or waits, so that a run on the demo fabric
 * does the same work however slow the machine is: LD_PRELOAD=libvirtual_clock.so:libdemo_umad.so.
 *
 * VIRTUAL_CLOCK_MAD is the microseconds that each MAD takes. With 0, the program waits for every
 * reply. With more than the model needs to send one, the replies wait for the program.
 */
#include "core/base/base.h"

#include <dlfcn.h>
#include <infiniband/umad.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>

#define NEXT(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))
#define WALL_OFFSET (1800000000 * SECOND)

static micros now = HOUR, time_a_mad;

/* The demo fabric's descriptor is a timer, which rings when its next reply is due. */
static int alarm_descriptor = -1;
static micros alarm_due = NEVER;

static __typeof__(epoll_wait) *next_epoll_wait;
static __typeof__(timerfd_settime) *next_timerfd_settime;

__attribute__((constructor)) static void begin(void)
{
    const char *setting = getenv("VIRTUAL_CLOCK_MAD");
    time_a_mad = setting ? strtol(setting, NULL, 10) : 0;
    next_epoll_wait = NEXT(epoll_wait);
    next_timerfd_settime = NEXT(timerfd_settime);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    micros shown = clock == CLOCK_REALTIME ? now + WALL_OFFSET : now;
    *time = (struct timespec){shown / SECOND, shown % SECOND * 1000};
    return 0;
}

/* The program asks this once of each reply. */
int umad_status(void *umad)
{
    now += time_a_mad;
    return (int)((ib_user_mad_t *)umad)->status;
}

int timerfd_settime(int descriptor, int flags, const struct itimerspec *alarm,
                    struct itimerspec *former)
{
    micros due = alarm->it_value.tv_sec * SECOND + alarm->it_value.tv_nsec / 1000;
    alarm_descriptor = descriptor;
    alarm_due = due ? due : NEVER;
    return next_timerfd_settime(descriptor, 0, &(struct itimerspec){0}, former);
}

int epoll_wait(int descriptor, struct epoll_event *events, int most, int timeout_ms)
{
    static const struct itimerspec at_once = {.it_value.tv_nsec = 1};
    now++; /* libev spins until a timer's moment has passed */
    if (timeout_ms >= 0 && alarm_due > now + timeout_ms * MILLISECOND) {
        int ready = next_epoll_wait(descriptor, events, most, 0);
        now += ready ? 0 : timeout_ms * MILLISECOND;
        return ready;
    }
    if (alarm_due != NEVER) {
        now = MAX(now, alarm_due);
        next_timerfd_settime(alarm_descriptor, TFD_TIMER_ABSTIME, &at_once, NULL);
    }
    return next_epoll_wait(descriptor, events, most, -1);
}
