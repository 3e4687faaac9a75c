#include "core/query/shown.h"

#include <stdlib.h>

static void mark(struct shown *shown, const struct fabric *fabric, const struct finding *finding,
                 enum severity max_severity)
{
    uint8_t *marked = &shown->by_index.items[finding - fabric->findings.items];
    *marked = MAX(*marked, max_severity + 1);
}

static void count(struct shown *shown, const struct finding *finding, enum severity max_severity)
{
    shown->counts[finding->kind][finding->severity] += !finding->silenced;
    shown->incidents[max_severity] += finding_is_incident(finding);
    shown->silenced += finding->silenced && !finding->part_of;
}

void shown_refresh(struct shown *shown, const struct fabric *fabric,
                   const struct selection *selection, enum ended_mode ended_mode)
{
    *shown = (struct shown){{shown->findings.items, 0, shown->findings.capacity},
                            {shown->by_index.items, 0, shown->by_index.capacity}};
    FOR_EACH (finding, &fabric->findings) {
        VECTOR_ADD(&shown->by_index, 0);
        if ((finding->ended && ended_mode == ENDED_HIDDEN) ||
            !selection_has_finding(selection, finding))
            continue;
        const struct finding *whole = finding_primary(finding);
        bool weighs = !finding->silenced && (!finding->ended || ended_mode == ENDED_COUNTED);
        mark(shown, fabric, finding, finding->severity);
        mark(shown, fabric, whole,
             weighs ? MAX(whole->severity, finding->severity) : whole->severity);
    }
    FOR_EACH (finding, &fabric->findings) {
        if (!shown_has(shown, fabric, finding))
            continue;
        VECTOR_ADD(&shown->findings, finding);
        if (!finding->ended || ended_mode == ENDED_COUNTED)
            count(shown, finding, shown_max_severity(shown, fabric, finding));
    }
}

bool shown_has(const struct shown *shown, const struct fabric *fabric,
               const struct finding *finding)
{
    size_t index = finding - fabric->findings.items;
    assert(index < shown->by_index.count);
    return shown->by_index.items[index];
}

enum severity shown_max_severity(const struct shown *shown, const struct fabric *fabric,
                                 const struct finding *finding)
{
    assert(shown_has(shown, fabric, finding));
    return shown->by_index.items[finding - fabric->findings.items] - 1;
}

void shown_release(struct shown *shown)
{
    free(shown->findings.items);
    free(shown->by_index.items);
}

size_t shown_count(const struct shown *shown, finding_set kinds, enum severity severity)
{
    size_t count = 0;
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        count += kinds & FINDING_BIT(kind) ? shown->counts[kind][severity] : 0;
    return count;
}
