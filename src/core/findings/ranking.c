/* Orders the incidents by their harm, each followed by its parts. */
#include "core/base/sort_list.h"
#include "core/findings/incidents.h"
#include "core/model/planes.h"

#include <stdlib.h>
#include <string.h>

/* A warning comes before an error only if it does more harm than a link that is down. */
#define LEAST_IMPACT_OF_AN_ERROR 1.1F

/* A finding and its parts, taken together. */
struct incident {
    const struct finding *whole;
    enum severity max_severity;
    float impact;
    uint32_t place;
};

static uint64_t by_kind_and_name(const struct finding *finding)
{
    return (uint64_t)finding->kind << 24 | (finding->port ? finding->port->rank & 0xFFFFFF : 0);
}

/* The bits of a float that is not negative rise as it does. */
static uint64_t by_impact(enum severity severity, const struct finding *finding, float impact)
{
    uint32_t bits;
    impact =
        severity == SEVERITY_ERROR ? fmaxf(impact, LEAST_IMPACT_OF_AN_ERROR + impact / 16) : impact;
    memcpy(&bits, &impact, sizeof bits);
    uint64_t tier = severity == SEVERITY_INFO ? 2 : finding->silenced;
    return (tier << 1 | (finding->ended != 0)) << 56 | (uint64_t)(~bits >> 8) << 32 |
           by_kind_and_name(finding);
}

/* Puts the incidents in order, and gives each finding's incident by the finding's index. */
static struct incident **rank_incidents(const finding_list *found, struct incident *incidents)
{
    struct incident **incident_of = allocate(found->count, sizeof *incident_of);
    struct u64_map by_key = {0};
    sort_list order = {0};
    for (size_t i = 0; i < found->count; i++) {
        incidents[i].whole = &found->items[i];
        if (!found->items[i].part_of)
            u64_map_put(&by_key, found->items[i].key, &incidents[i]);
    }
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        struct incident *incident = incident_of[i] =
            finding->part_of ? u64_map_get(&by_key, finding->part_of) : &incidents[i];
        assert(incident);
        incident->max_severity = MAX(incident->max_severity, finding->severity);
        incident->impact += finding->impact;
    }
    for (struct incident *incident = incidents; incident < incidents + found->count; incident++)
        if (!incident->whole->part_of)
            VECTOR_ADD(&order, (struct sort_item){by_impact(incident->max_severity, incident->whole,
                                                            incident->impact),
                                                  incident});
    sort_list_sort(&order);
    for (size_t place = 0; place < order.count; place++)
        incidents[(const struct incident *)order.items[place].item - incidents].place = place;
    u64_map_free(&by_key);
    free(order.items);
    return incident_of;
}

/* Within an incident, the first finding of a kind on a cable speaks for the other planes. */
static void note_plane(struct u64_map *first_planes, struct finding *finding,
                       const struct finding *whole)
{
    finding->planes = PLANE_BIT(finding_plane(finding));
    finding->repeats_plane = false;
    if (!finding->planes)
        return;
    uint64_t key = DIGEST(finding_planes_digest(finding), whole->key, finding->kind,
                          finding->instance, finding->severity, finding->ended != 0);
    struct finding *first = u64_map_get(first_planes, key);
    if (!first) {
        u64_map_put(first_planes, key, finding);
    } else if (!(first->planes & finding->planes)) {
        first->planes |= finding->planes;
        finding->repeats_plane = true;
    }
}

finding_list findings_in_order(const finding_list *found)
{
    struct incident *incidents = allocate(found->count, sizeof *incidents),
                    **incident_of = rank_incidents(found, incidents);
    finding_list sorted = {0};
    sort_list order = {0};
    for (size_t i = 0; i < found->count; i++) {
        const struct finding *finding = &found->items[i];
        uint64_t key = (uint64_t)incident_of[i]->place << 33 | (uint64_t)(finding->part_of != 0)
                                                                   << 32;
        VECTOR_ADD(&order, (struct sort_item){key | by_kind_and_name(finding), finding});
    }
    sort_list_sort(&order);
    struct u64_map first_planes = {0};
    struct finding *whole = VECTOR_RESERVE(&sorted, order.count);
    FOR_EACH (entry, &order) {
        struct finding *finding = &sorted.items[sorted.count++];
        *finding = *(const struct finding *)entry->item;
        whole = finding->part_of ? whole : finding;
        finding->same_kind_count = 0;
        finding->parts = whole->parts = finding - whole;
        note_plane(&first_planes, finding, whole);
        whole->same_kind_count +=
            finding != whole && finding->kind == whole->kind && !finding->repeats_plane;
    }
    u64_map_free(&first_planes);
    free(order.items);
    free(incident_of);
    free(incidents);
    return sorted;
}
