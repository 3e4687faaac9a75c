#include "core/model/events.h"

#include <string.h>

const struct event_type event_types[EVENT_KIND_COUNT] = {
    [EVENT_LINK_DOWN] = {"link_down", true, 25},
    [EVENT_LINK_UP] = {"link_up", false, 25},
    [EVENT_RETRAINED] = {"retrained", true, 25},
    [EVENT_ENABLED_CHANGED] = {"enabled_changed", false, 25},
    [EVENT_LID_CHANGED] = {"lid_changed", false, 25},
    [EVENT_UNRESPONSIVE] = {"silent", true, 25},
    [EVENT_BACK] = {"back", false, 25},
    [EVENT_COUNTERS_RESET] = {"counters_reset", false, 5},
    [EVENT_COUNTERS_LOST] = {"counters_lost", true, 25},
    [EVENT_SM_CHANGED] = {"sm_changed", true, 25},
    [EVENT_FINDING_BEGAN] = {"finding_began", true, 100},
    [EVENT_FINDING_ENDED] = {"finding_ended", false, 100},
    [EVENT_NOTE] = {"note", false, 25},
    [EVENT_NOTICE] = {"notice", true, 25},
};

static void append(struct event_log *log, const struct event *event)
{
    struct event *slot = &log->ring[log->count % EVENT_LOG_SIZE];
    *slot = *event;
    slot->serial = ++log->count;
}

void events_add(struct event_log *log, const struct event *event)
{
    if (++log->this_sweep[event->kind] <= event_types[event->kind].most_a_sweep)
        append(log, event);
}

void events_end_sweep(struct event_log *log, uint64_t sweep, micros time)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (log->this_sweep[kind] > event_types[kind].most_a_sweep) {
            struct event summary = {.sweep = sweep, .time = time, .kind = kind};
            text_copy(summary.text, sizeof summary.text,
                      text_of("%u more of this kind in the same sweep.",
                              log->this_sweep[kind] - event_types[kind].most_a_sweep)
                          .s);
            append(log, &summary);
        }
        log->this_sweep[kind] = 0;
    }
}

const struct event *events_get(const struct event_log *log, size_t age)
{
    if (age >= log->count - log->forgotten || age >= EVENT_LOG_SIZE)
        return NULL;
    return &log->ring[(log->count - 1 - age) % EVENT_LOG_SIZE];
}

int event_kind_named(const char *name)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (!strcmp(name, event_types[kind].name))
            return kind;
    return -1;
}
