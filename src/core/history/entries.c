#include "core/history/entries.h"

#include <math.h>

#define SIZE_WITH(member) (offsetof(struct entry, member) + sizeof((struct entry *)0)->member)

size_t entry_size(enum entry_kind kind)
{
    static const size_t sizes[ENTRY_KIND_COUNT] = {
        [ENTRY_LINK] = SIZE_WITH(description), [ENTRY_RETIRED] = SIZE_WITH(time),
        [ENTRY_CABLE] = SIZE_WITH(cable),      [ENTRY_ERRORS] = SIZE_WITH(errors),
        [ENTRY_OUTAGE] = SIZE_WITH(outage),    [ENTRY_EPISODE] = SIZE_WITH(episode),
        [ENTRY_GAUGES] = SIZE_WITH(gauges),    [ENTRY_PASS] = SIZE_WITH(time),
        [ENTRY_REBOOT] = SIZE_WITH(reboot),    [ENTRY_WATCHED] = SIZE_WITH(watched),
        [ENTRY_TOTALS] = SIZE_WITH(totals),    [ENTRY_CLOCK_STEP] = SIZE_WITH(clock),
        [ENTRY_END] = SIZE_WITH(kind)};
    assert(kind < ENTRY_KIND_COUNT);
    return sizes[kind];
}

struct gauges gauges_unread(micros time, int end)
{
    struct gauges gauges = {time, end};
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        gauges.value[slot] = NAN;
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
        gauges.low[gauge] = gauges.high[gauge] = NAN;
    return gauges;
}

int gauge_lanes(enum gauge gauge)
{
    return gauge_is_light(gauge) ? MODULE_LANES : 1;
}

int gauge_slot(enum gauge gauge, int lane)
{
    assert(lane >= 0 && lane < gauge_lanes(gauge));
    for (enum gauge before = 0; before < gauge; before++)
        lane += gauge_lanes(before);
    return lane;
}
