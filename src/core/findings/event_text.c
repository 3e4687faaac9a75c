/* The sentence for each kind of event. */
#include "core/findings/findings.h"
#include "core/model/names.h"

static struct text word_link_down(const struct event *event)
{
    if (event->cause != EVENT_CAUSE_COUNTER)
        return text_of("%s went down.", event->text);
    return text_of("%s went down (LinkDownedCounter +%u).", event->text, event->count);
}

static struct text word_finding_ended(const struct event *event)
{
    const char *how = "cleared";
    if (event->cause == EVENT_CAUSE_SILENCED)
        how = "silenced";
    else if (event->cause == EVENT_CAUSE_MERGED)
        how = "merged into another incident";
    struct text sentence = text_of("%s: %s after %s (%s", event->text, how,
                                   text_duration(MAX(event->duration, SECOND)).s,
                                   finding_types[event->finding_kind].title);
    struct text peak = finding_peak_text(&(struct finding){
        .kind = event->finding_kind, .severity = event->severity, .peak = event->peak});
    if (peak.length)
        text_add(&sentence, ", peak %s", peak.s);
    text_add(&sentence, ").");
    return sentence;
}

static struct text word(const struct event *event)
{
    const char *subject = event->text;
    switch (event->kind) {
    case EVENT_LINK_DOWN:
        return word_link_down(event);
    case EVENT_LINK_UP:
        return text_of("%s came up at %s.", subject, rate_text(event->new_rate).s);
    case EVENT_RETRAINED:
        return text_of("%s retrained from %s to %s.", subject, rate_text(event->old_rate).s,
                       rate_text(event->new_rate).s);
    case EVENT_ENABLED_CHANGED:
        return text_of("%s: enabled %s changed from %s to %s.", subject,
                       link_property_name(event->property),
                       lanes_list(event->property, event->old_value).s,
                       lanes_list(event->property, event->new_value).s);
    case EVENT_LID_CHANGED:
        return text_of("%s: LID changed from %u to %u.", subject, event->old_value,
                       event->new_value);
    case EVENT_UNRESPONSIVE:
        return text_of("%s stopped answering.", subject);
    case EVENT_BACK:
        return text_of("%s answers again, after %s.", subject, text_duration(event->duration).s);
    case EVENT_COUNTERS_RESET:
        assert(event->counters);
        if (event->count > 1)
            return text_of("%s: %u counters were reset.", subject, event->count);
        return text_of("%s: %s was reset.", subject,
                       counter_types[__builtin_ctz(event->counters)].name);
    case EVENT_COUNTERS_LOST:
        return text_of("%s stopped answering counter queries at once; the subnet manager has "
                       "probably not rerouted yet.",
                       text_count(event->count, "node").s);
    case EVENT_SM_CHANGED:
        if (event->cause == EVENT_CAUSE_SM_LOST)
            return text_of("%s: the subnet manager stopped answering.", subject);
        return text_of("%s now runs the master subnet manager.", subject);
    case EVENT_LINK_VERIFIED:
        return text_of("%s has passed --verify, after %s at full rate.", subject,
                       text_duration(event->duration).s);
    case EVENT_FINDING_ENDED:
        return word_finding_ended(event);
    case EVENT_FINDING_BEGAN:
    case EVENT_NOTE:
    case EVENT_NOTICE:
    case EVENT_KIND_COUNT:
        break;
    }
    return text_of("%s", event->text);
}

struct text event_sentence(const struct event *event)
{
    if (event->is_worded)
        return text_of("%s", event->text);
    char sentence[NOTE_SIZE];
    text_copy(sentence, sizeof sentence, word(event).s);
    return text_of("%s", sentence);
}
