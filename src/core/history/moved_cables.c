/* A cable's record follows its serial to another port, and a port's record stays with the port. */
#include "core/base/u64_map.h"
#include "core/history/cables.h"
#include "core/history/link_analysis.h"

#include <stdlib.h>
#include <string.h>

/* The port that a cable left may be read this much later than the one that it went to. */
#define READING_SKEW (2 * HOUR)

/* The links that had faults, and at some time a cable with one serial. */
typedef VECTOR(const struct link_analysis *) holder_list;

static void add_holder(struct u64_map *holders, const char *serial,
                       const struct link_analysis *analysis)
{
    uint64_t key = digest_of(serial, strlen(serial));
    holder_list *list = u64_map_get(holders, key);
    if (!list) {
        list = NEW(holder_list);
        u64_map_put(holders, key, list);
    }
    if (!list->count || list->items[list->count - 1] != analysis)
        VECTOR_ADD(list, analysis);
}

/* A link that is still down has lost its cable if that now serves another. */
static bool gave_up(const struct link_analysis *holder, struct stretch *tenure, micros arrived)
{
    const struct link_records *link = holder->row.link;
    const struct outage_record *outage = last_outage(link);
    if (outage && outage->until == NEVER)
        tenure->until = MIN(tenure->until, outage->since - 1);
    /* The ports of a split cable or a twin module have one serial at the same time. */
    return tenure->until <= arrived + READING_SKEW && tenure->since < arrived;
}

/* The outage in which it was pulled out is no fault of the cable. */
static micros before_pulling(const struct link_records *link, micros left)
{
    FOR_EACH (outage, &link->outages)
        if (outage->since <= left && outage->until >= left)
            return outage->since - 1;
    return left;
}

static micros arrival(const struct link_records *link, const char *serial)
{
    struct stretch tenure = {0};
    cable_tenure(link, serial, &tenure);
    if (tenure.since)
        return tenure.since;
    return link->first_seen ? link->first_seen : link->cables.items[0].since;
}

static void find_origin(struct link_analysis *analysis, const char *serial,
                        const holder_list *holders)
{
    micros arrived = arrival(analysis->row.link, serial), latest = 0;
    FOR_EACH (each, holders) {
        const struct link_analysis *holder = *each;
        struct stretch tenure;
        if (holder == analysis || !cable_tenure(holder->row.link, serial, &tenure) ||
            !gave_up(holder, &tenure, arrived))
            continue;
        tenure.until = before_pulling(holder->row.link, tenure.until);
        /* Faults that stayed behind were the other port's. */
        bool stayed = holder->present.kinds & ~NODE_FAULTS && holder->present.last->since > arrived;
        bool had_faults = faults_sum(&holder->faults, 0, tenure).kinds & ~NODE_FAULTS;
        if (stayed || !had_faults || tenure.until < latest)
            continue;
        latest = tenure.until;
        analysis->origin = holder;
        analysis->at_origin = faults_sum(&holder->faults, analysis->query->since, tenure);
    }
}

static bool has_another_cable(const struct link_records *link, const struct link_records *former)
{
    const char *serials[] = {serial_at(link, 0, NEVER), serial_at(link, 1, NEVER)};
    bool is_known = false;
    for (int end = 0; end < 2; end++) {
        const char *serial = serial_at(former, end, NEVER);
        if (*serial && (!strcmp(serial, serials[0]) || !strcmp(serial, serials[1])))
            return false;
        is_known |= *serial;
    }
    return is_known && (*serials[0] || *serials[1]);
}

static bool had_faults_before_its_end(const struct link_analysis *analysis)
{
    const struct link_records *link = analysis->row.link;
    return link->retired &&
           has_link_fault_before(&analysis->faults, before_pulling(link, link->retired) + 1);
}

static void trace_kept_ports(link_analysis_list *analyses)
{
    struct u64_map retired = {0};
    FOR_EACH (analysis, analyses) {
        const struct link_end *ends = analysis->row.link->ends;
        for (int end = 0; end < 2 && had_faults_before_its_end(analysis); end++)
            if (ends[end].key.guid)
                u64_map_put(&retired, DIGEST(ends[end].key.guid, ends[end].key.port), analysis);
    }
    FOR_EACH (analysis, analyses) {
        const struct link_records *link = analysis->row.link;
        for (int end = 0; end < 2 && analysis->present.last && !link->retired; end++) {
            struct port_key key = link->ends[end].key;
            const struct link_analysis *former = u64_map_get(&retired, DIGEST(key.guid, key.port));
            if (former && has_another_cable(link, former->row.link))
                analysis->former = former;
        }
    }
    u64_map_free(&retired);
}

void trace_moved_cables(link_analysis_list *analyses)
{
    struct u64_map holders = {0};
    FOR_EACH (analysis, analyses)
        FOR_EACH (cable, &analysis->row.link->cables)
            if (analysis->faults.count && cable->serial[0])
                add_holder(&holders, cable->serial, analysis);
    FOR_EACH (analysis, analyses) {
        for (int end = 0; end < 2 && !analysis->origin; end++) {
            const char *serial = serial_at(analysis->row.link, end, NEVER);
            const holder_list *list = u64_map_get(&holders, digest_of(serial, strlen(serial)));
            if (list)
                find_origin(analysis, serial, list);
        }
    }
    for (size_t i = 0; i < holders.capacity; i++)
        if (holders.slots[i].value)
            free(((holder_list *)holders.slots[i].value)->items);
    u64_map_free_with_values(&holders);
    trace_kept_ports(analyses);
}
