#include "core/query/shown.h"

#include "core/model/host.h"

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

void down_hosts_add(down_host_list *down_hosts, const struct shown *shown,
                    const struct fabric *fabric)
{
    FOR_EACH (each, &shown->findings) {
        const struct finding *finding = *each;
        if (!(FINDING_BIT(finding->kind) & (KIND(HOST_DOWN) | KIND(LINK_DOWN))) ||
            !finding_is_incident(finding) || finding->ended ||
            shown_max_severity(shown, fabric, finding) != SEVERITY_WARNING)
            continue;
        const struct host *host = link_host(finding_place(finding));
        if (host)
            VECTOR_ADD(down_hosts, (struct down_host){node_host_key(host->adapters),
                                                      finding->kind == FINDING_HOST_DOWN});
    }
}

size_t down_hosts_repeated(const down_host_list *down_hosts)
{
    struct u64_map down = {0};
    size_t warnings = 0;
    FOR_EACH (down_host, down_hosts)
        if (down_host->is_down)
            u64_map_put(&down, down_host->host, &down);
    FOR_EACH (down_host, down_hosts)
        warnings += u64_map_get(&down, down_host->host) != NULL;
    size_t repeated = warnings - down.count;
    u64_map_free(&down);
    return repeated;
}
