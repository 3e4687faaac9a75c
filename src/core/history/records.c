#include "core/history/records.h"

#include <stdlib.h>
#include <string.h>

/* Light that has moved by less than this many dB gets no forecast. */
#define LEAST_LIGHT_MOVE 0.5f
/* A ratio that has stayed this many times under its limit gets none either. */
#define FARTHEST_RATIO 1e5f
/* Nor does one that has not grown by this factor, though it is worth watching within it. */
#define LEAST_RATIO_MOVE 4

#define CUT(vector, time, limit)                                                   \
    while ((vector)->count && (vector)->items[(vector)->count - 1] time > (limit)) \
    (vector)->count--

static void cut_link(struct link_records *link, micros until)
{
    CUT(&link->cables, .since, until);
    CUT(&link->errors, .first, until);
    CUT(&link->outages, .since, until);
    CUT(&link->episodes, .since, until);
    CUT(&link->passes, , until);
    FOR_EACH (outage, &link->outages)
        outage->until = outage->until > until ? NEVER : outage->until;
    FOR_EACH (episode, &link->episodes)
        episode->until = episode->until > until ? NEVER : episode->until;
    FOR_EACH (series, &link->series) {
        CUT(&series->samples, .time, until);
        series->last_read = MIN(series->last_read, until);
    }
    if (link->retired > until)
        link->retired = 0;
}

void history_records_cut(struct history_records *records, micros until)
{
    FOR_EACH (link, &records->links)
        cut_link(link, until);
    CUT(&records->reboots, .since, until);
}

const struct outage_record *last_outage(const struct link_records *link)
{
    return link->outages.count ? &link->outages.items[link->outages.count - 1] : NULL;
}

long link_end_find(const hostlist *hosts, const struct link_end *end)
{
    const char *name = end->host[0] ? end->host : end->name;
    long found = hostlist_find(hosts, name, strlen(name));
    return found >= 0 ? found : hostlist_find(hosts, name, strcspn(name, "."));
}

static void link_records_release(struct link_records *link)
{
    FOR_EACH (series, &link->series)
        free(series->samples.items);
    free(link->series.items);
    free(link->cables.items);
    free(link->errors.items);
    free(link->outages.items);
    free(link->episodes.items);
    free(link->passes.items);
    *link = (struct link_records){0};
}

void history_records_release(struct history_records *records)
{
    FOR_EACH (link, &records->links)
        link_records_release(link);
    free(records->links.items);
    free(records->watched.items);
    free(records->reboots.items);
    *records = (struct history_records){0};
}

bool series_may_matter(enum gauge gauge, float least, float most, float low, float high)
{
    if (gauge_is_light(gauge))
        return low < high && most - least >= LEAST_LIGHT_MOVE;
    if (gauge == GAUGE_TEMPERATURE)
        return false;
    return most >= high / LEAST_RATIO_MOVE ||
           (most >= high / FARTHEST_RATIO && most >= least * LEAST_RATIO_MOVE);
}
