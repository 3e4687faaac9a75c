#include "core/history/cables.h"

#include <string.h>

/* A recorder reads each module once an hour, so a new one is seen within this time. */
#define READING_DELAY (2 * HOUR)

const char *serial_at(const struct link_records *link, int end, micros time)
{
    const char *serial = "";
    FOR_EACH (cable, &link->cables)
        if (cable->end == end && cable->since <= time && cable->serial[0])
            serial = cable->serial;
    return serial;
}

static bool had_serial(const struct link_records *link, const char *serial, micros time)
{
    return !strcmp(serial_at(link, 0, time), serial) || !strcmp(serial_at(link, 1, time), serial);
}

/* No cable is changed without an outage, so the change dates from the end of that. */
static micros change_time(const struct link_records *link, const struct cable_record *cable)
{
    const struct outage_record *best = NULL;
    FOR_EACH (outage, &link->outages) {
        if (outage->since > cable->since || outage->until < cable->since - READING_DELAY)
            continue;
        if (!best || best->cause != OUTAGE_RECABLED || outage->cause == OUTAGE_RECABLED)
            best = outage;
    }
    return best && best->until != NEVER ? best->until : cable->since;
}

/* The second end of a new cable is no further change, and nor is a cable that was turned round. */
static bool is_change(const struct link_records *link, const struct cable_record *cable)
{
    const char *former = serial_at(link, cable->end, cable->since - 1);
    if (!cable->serial[0] || !*former || had_serial(link, cable->serial, cable->since - 1))
        return false;
    micros earlier = cable->since - READING_DELAY;
    return strcmp(serial_at(link, !cable->end, earlier), cable->serial) != 0 ||
           !strcmp(serial_at(link, cable->end, earlier), cable->serial);
}

micros cable_replaced(const struct link_records *link)
{
    for (size_t i = link->cables.count; i-- > 0;)
        if (is_change(link, &link->cables.items[i]))
            return change_time(link, &link->cables.items[i]);
    return 0;
}

bool cable_tenure(const struct link_records *link, const char *serial, struct stretch *tenure)
{
    int end = EITHER_END;
    bool is_there = false;
    FOR_EACH (cable, &link->cables) {
        bool is_it = !strcmp(cable->serial, serial);
        if (is_it && !is_there) {
            *tenure =
                (struct stretch){is_change(link, cable) ? change_time(link, cable) : 0, NEVER};
            end = cable->end;
            is_there = true;
        } else if (!is_it && is_there && cable->end == end && cable->serial[0]) {
            tenure->until = change_time(link, cable);
            is_there = false;
        }
    }
    if (is_there && link->retired)
        tenure->until = link->retired;
    return end != EITHER_END;
}
