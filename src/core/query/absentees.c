#include "core/query/absentees.h"

#include "core/findings/findings.h"
#include "core/model/host.h"

void absentees_add(absentee_list *absentees, const struct shown *shown, const struct fabric *fabric)
{
    FOR_EACH (each, &shown->findings) {
        const struct finding *finding = *each;
        if (!(FINDING_BIT(finding->kind) & (KIND(HOST_DOWN) | KIND(LINK_DOWN))) ||
            !finding_is_incident(finding) || finding->ended ||
            shown_gravity(shown, fabric, finding) != SEVERITY_WARNING)
            continue;
        const struct host *host = link_host(finding_place(finding));
        if (host)
            VECTOR_ADD(absentees, (struct absentee){node_host_key(host->adapters),
                                                    finding->kind == FINDING_HOST_DOWN});
    }
}

size_t absentees_repeated(const absentee_list *absentees)
{
    struct guid_map down = {0};
    size_t warnings = 0;
    FOR_EACH (absentee, absentees)
        if (absentee->is_down)
            guid_map_put(&down, absentee->host, &down);
    FOR_EACH (absentee, absentees)
        warnings += guid_map_get(&down, absentee->host) != NULL;
    size_t repeated = warnings - down.count;
    guid_map_free(&down);
    return repeated;
}
