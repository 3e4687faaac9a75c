#include "core/model/events.h"

#include <string.h>

// clang-format off
const struct event_type event_types[EVENT_KIND_COUNT] = {
    [EVENT_LINK_DOWN]       = {"link_down",       true,  25},
    [EVENT_LINK_UP]         = {"link_up",         false, 25},
    [EVENT_RETRAINED]       = {"retrained",       true,  25},
    [EVENT_ENABLED_CHANGED] = {"enabled_changed", false, 25},
    [EVENT_LID_CHANGED]     = {"lid_changed",     false, 25},
    [EVENT_UNRESPONSIVE]    = {"silent",          true,  25},
    [EVENT_BACK]            = {"back",            false, 25},
    [EVENT_COUNTERS_RESET]  = {"counters_reset",  false, 5},
    [EVENT_COUNTERS_LOST]   = {"counters_lost",   true,  25},
    [EVENT_SM_CHANGED]      = {"sm_changed",      true,  25},
    [EVENT_FINDING_BEGAN]   = {"finding_began",   true,  100},
    [EVENT_FINDING_ENDED]   = {"finding_ended",   false, 100},
    [EVENT_NOTE]            = {"note",            false, 25},
    [EVENT_NOTICE]          = {"notice",          true,  25},
    [EVENT_LINK_VERIFIED]   = {"link_verified",   false, 25},
};
// clang-format on

int event_kind_named(const char *name)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (!strcmp(name, event_types[kind].name))
            return kind;
    return -1;
}

uint64_t event_fold_place(struct event_fold *fold, struct event *event, uint64_t next_line)
{
    enum event_kind kind = event->kind;
    unsigned most_shown = event_types[kind].most_shown;
    /* A line that stood for just one event would save nothing. */
    if (++fold->count[kind] <= most_shown + 1) {
        fold->last_line[kind] = next_line;
        return next_line;
    }
    *event = (struct event){kind, event->severity, event->time, event->wall, .is_worded = true};
    text_copy(event->text, sizeof event->text,
              text_of("%u more of this kind in the same sweep.", fold->count[kind] - most_shown).s);
    return fold->last_line[kind];
}

void event_log_add(struct event_log *log, const struct event *event)
{
    if (!event_is_listed(event))
        return;
    struct event shown = *event;
    uint64_t line = event_fold_place(&log->fold, &shown, log->count);
    assert(log->count - line < EVENT_LOG_SIZE);
    log->ring[line % EVENT_LOG_SIZE] = shown;
    log->count = MAX(log->count, line + 1);
}

void event_log_end_sweep(struct event_log *log)
{
    log->fold = (struct event_fold){0};
}

const struct event *events_get(const struct event_log *log, size_t age)
{
    if (age >= log->count - log->forgotten || age >= EVENT_LOG_SIZE)
        return NULL;
    return &log->ring[(log->count - 1 - age) % EVENT_LOG_SIZE];
}
