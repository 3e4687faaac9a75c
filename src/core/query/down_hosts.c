#include "core/query/down_hosts.h"

#include "core/model/host.h"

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
