#include "core/events.h"

const struct event_type event_types[EVENT_KIND_COUNT] = {
    [EVENT_LINK_DOWN] = {"link_down", true},
    [EVENT_LINK_UP] = {"link_up", false},
    [EVENT_RETRAINED] = {"retrained", true},
    [EVENT_ENABLED_CHANGED] = {"enabled_changed", false},
    [EVENT_LID_CHANGED] = {"lid_changed", false},
    [EVENT_SILENT] = {"silent", true},
    [EVENT_BACK] = {"back", false},
    [EVENT_COUNTERS_RESET] = {"counters_reset", false},
    [EVENT_COUNTERS_LOST] = {"counters_lost", true},
    [EVENT_SM_CHANGED] = {"sm_changed", true},
    [EVENT_NOTE] = {"note", false},
    [EVENT_NOTICE] = {"notice", true},
};

static void append(struct event_log *log, const struct event *event)
{
    struct event *slot = &log->ring[log->count % EVENT_LOG_SIZE];
    *slot = *event;
    slot->serial = ++log->count;
}

void events_add(struct event_log *log, const struct event *event)
{
    if (++log->this_sweep[event->kind] <= EVENTS_OF_A_KIND_A_SWEEP)
        append(log, event);
}

void events_end_sweep(struct event_log *log, uint64_t sweep, micros time)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (log->this_sweep[kind] > EVENTS_OF_A_KIND_A_SWEEP) {
            struct event summary = {.sweep = sweep, .time = time, .kind = kind};
            text_copy(summary.text, sizeof summary.text,
                      text_of("%u more of this kind in the same sweep.",
                              log->this_sweep[kind] - EVENTS_OF_A_KIND_A_SWEEP)
                          .s);
            append(log, &summary);
        }
        log->this_sweep[kind] = 0;
    }
}

const struct event *events_get(const struct event_log *log, size_t age)
{
    if (age >= log->count || age >= EVENT_LOG_SIZE)
        return NULL;
    return &log->ring[(log->count - 1 - age) % EVENT_LOG_SIZE];
}
