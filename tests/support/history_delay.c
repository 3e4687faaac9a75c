/*
 * Records a scenario by a fake clock, across a restart and the turn of an hour. For each sweep it
 * prints the microseconds that the loop spent on the history, from the first counter to the end.
 * The last line has the bytes that the history's writer wrote in the 70 minutes after the restart.
 */
#include "app/monitor/history_recorder.h"
#include "base/clock.h"
#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static struct history_recorder *history;
static struct ev_loop *loop;
static micros spent;

static void before_reading(void *context, const struct reading *reading)
{
    history_recorder_before_reading(history, reading);
}

/* Health data comes between sweeps, a reading at a time. */
static void after_reading(void *context, const struct reading *reading)
{
    struct text message;
    micros began = clock_steady();
    if (history_recorder_after_reading(history, reading, &message))
        fprintf(stderr, "%s\n", message.s);
    if (reading->kind == READING_COUNTERS || reading->kind == READING_SWEEP)
        spent += clock_steady() - began;
    if (reading->kind != READING_SWEEP)
        return;
    printf("%lld\n", (long long)spent);
    spent = 0;
    ev_run(loop, EVRUN_NOWAIT);
}

static void record(struct rig *rig, const char *folder, micros delay, micros length)
{
    rig->config.delay = delay;
    rig->early_tap = rig->tap = (struct sink){0};
    rig_start_recorder(rig, folder, 1800000000 * SECOND + rig->clock);
    history = history_recorder_open(
        &(struct history_recorder_request){folder, rig->fabric, rig->writer, loop});
    rig->fabric->event_sink = history_recorder_event_sink(history);
    rig->early_tap = (struct sink){before_reading};
    rig->tap = (struct sink){after_reading};
    rig_run(rig, to_seconds(length));
    history_recorder_close(history, &(struct text){0});
    rig_stop_recorder(rig);
}

static long long written_by_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_oublock * 512LL;
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fprintf(stderr, "Usage: history_delay FOLDER SCENARIO\n");
        return EXIT_FAILURE;
    }
    struct rig *rig = rig_scenario(arguments[2]);
    loop = ev_default_loop(0);
    rig->config.health = HEALTH_LINKS;
    rig->config.reads_modules_hourly = true;
    record(rig, arguments[1], SECOND, 2 * MINUTE);
    rig_wait(rig, 600);
    long long before = written_by_children();
    record(rig, arguments[1], 30 * SECOND, HOUR + 10 * MINUTE);
    printf("%lld\n", written_by_children() - before);
    rig_free(rig);
    return EXIT_SUCCESS;
}
