/* The table of kinds, and the sentence for each. */
#include "core/model/events.h"

#include "core/findings/findings.h"
#include "core/model/names.h"

#include <string.h>

static struct text word_link_down(const struct event *event)
{
    if (event->cause != EVENT_CAUSE_COUNTER)
        return text_of("%s went down.", event->text);
    struct text times = event->count == 1 ? text_of("once") : text_count(event->count, "time");
    return text_of("%s went down %s, says LinkDownedCounter.", event->text, times.s);
}

static struct text word_link_up(const struct event *event)
{
    return text_of("%s came up at %s.", event->text, rate_text(event->new_rate).s);
}

static struct text word_retrained(const struct event *event)
{
    return text_of("%s retrained from %s to %s.", event->text, rate_text(event->old_rate).s,
                   rate_text(event->new_rate).s);
}

static struct text word_enabled(const struct event *event)
{
    return text_of("%s: Enabled %s went from %s to %s.", event->text,
                   link_property_name(event->property),
                   lanes_list(event->property, event->old_value).s,
                   lanes_list(event->property, event->new_value).s);
}

static struct text word_lid(const struct event *event)
{
    return text_of("%s: LID went from %u to %u.", event->text, event->old_value, event->new_value);
}

static struct text word_unresponsive(const struct event *event)
{
    return text_of("%s stopped answering.", event->text);
}

static struct text word_back(const struct event *event)
{
    return text_of("%s answers again, after %s.", event->text, text_duration(event->duration).s);
}

static struct text word_reset(const struct event *event)
{
    assert(event->counters);
    if (event->count > 1)
        return text_of("%s: someone reset %u counters.", event->text, event->count);
    return text_of("%s: someone reset %s.", event->text,
                   counter_types[__builtin_ctz(event->counters)].name);
}

static struct text word_counters_lost(const struct event *event)
{
    return text_of("Counter queries to %s began to fail at once; the subnet manager has probably "
                   "not rerouted yet.",
                   text_count(event->count, "node").s);
}

static struct text word_sm(const struct event *event)
{
    if (event->cause == EVENT_CAUSE_SM_LOST)
        return text_of("The subnet manager on %s stopped answering.", event->text);
    return text_of("The master subnet manager is now on %s.", event->text);
}

static struct text word_finding_ended(const struct event *event)
{
    const char *how = "Ended";
    if (event->cause == EVENT_CAUSE_SILENCED)
        how = "Silenced";
    else if (event->cause == EVENT_CAUSE_MERGED)
        how = "Now part of a larger incident";
    struct text sentence =
        text_of("%s after %s", how, text_duration(MAX(event->duration, SECOND)).s);
    struct text peak =
        finding_peak_text(&(struct finding){.kind = event->finding_kind, .peak = event->peak});
    if (peak.length)
        text_add(&sentence, ", with a peak of %s", peak.s);
    text_add(&sentence, ": %s", event->text);
    return sentence;
}

static struct text word_verbatim(const struct event *event)
{
    return text_of("%s", event->text);
}

// clang-format off
const struct event_type event_types[EVENT_KIND_COUNT] = {
    [EVENT_LINK_DOWN]       = {"link_down",       true,  25,  word_link_down},
    [EVENT_LINK_UP]         = {"link_up",         false, 25,  word_link_up},
    [EVENT_RETRAINED]       = {"retrained",       true,  25,  word_retrained},
    [EVENT_ENABLED_CHANGED] = {"enabled_changed", false, 25,  word_enabled},
    [EVENT_LID_CHANGED]     = {"lid_changed",     false, 25,  word_lid},
    [EVENT_UNRESPONSIVE]    = {"silent",          true,  25,  word_unresponsive},
    [EVENT_BACK]            = {"back",            false, 25,  word_back},
    [EVENT_COUNTERS_RESET]  = {"counters_reset",  false, 5,   word_reset},
    [EVENT_COUNTERS_LOST]   = {"counters_lost",   true,  25,  word_counters_lost},
    [EVENT_SM_CHANGED]      = {"sm_changed",      true,  25,  word_sm},
    [EVENT_FINDING_BEGAN]   = {"finding_began",   true,  100, word_verbatim},
    [EVENT_FINDING_ENDED]   = {"finding_ended",   false, 100, word_finding_ended},
    [EVENT_NOTE]            = {"note",            false, 25,  word_verbatim},
    [EVENT_NOTICE]          = {"notice",          true,  25,  word_verbatim},
};
// clang-format on

struct text event_sentence(const struct event *event)
{
    if (event->is_worded)
        return word_verbatim(event);
    char sentence[NOTE_SIZE];
    text_copy(sentence, sizeof sentence, event_types[event->kind].word(event).s);
    return text_of("%s", sentence);
}

int event_kind_named(const char *name)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (!strcmp(name, event_types[kind].name))
            return kind;
    return -1;
}
