/* Each kind's own measure of how bad it is, so that the end of an incident can tell its peak. */
#include "core/findings/findings.h"

#include <math.h>

float finding_measure(const struct finding *finding)
{
    const union evidence *evidence = &finding->evidence;
    switch (finding->kind) {
    case FINDING_PHYSICAL_ERRORS:
    case FINDING_DISCARDS:
        return fmaxf(evidence->errors.rate, 0);
    case FINDING_BIT_ERRORS:
    case FINDING_RETRANSMISSIONS:
        return evidence->phy.figure;
    case FINDING_SLOW_RECEIVER:
    case FINDING_OVERSUBSCRIBED:
        return (float)evidence->root.victims;
    case FINDING_CONGESTED:
        return (float)evidence->congested.ratio;
    case FINDING_LINK_FLAP:
        return (float)evidence->outage.count;
    case FINDING_SWITCH_LOST:
        return (float)evidence->loss.hosts;
    case FINDING_HOST_DOWN:
        return (float)evidence->loss.links_down;
    default:
        return 0;
    }
}

struct text finding_peak_text(const struct finding *finding)
{
    static const char *const units[FINDING_KIND_COUNT] = {
        [FINDING_PHYSICAL_ERRORS] = "errors/s",    [FINDING_DISCARDS] = "drops/s",
        [FINDING_BIT_ERRORS] = "errors a bit",     [FINDING_RETRANSMISSIONS] = "resends/s",
        [FINDING_SLOW_RECEIVER] = "ports held up", [FINDING_OVERSUBSCRIBED] = "ports held up",
        [FINDING_CONGESTED] = "ticks a packet",    [FINDING_LINK_FLAP] = "outages",
        [FINDING_SWITCH_LOST] = "hosts affected",  [FINDING_HOST_DOWN] = "links down",
    };
    if (!units[finding->kind] || !(finding->peak > 0))
        return (struct text){0};
    return text_of(
        "%s %s",
        (finding->kind == FINDING_BIT_ERRORS ? text_ratio : text_quantity)(finding->peak).s,
        units[finding->kind]);
}
