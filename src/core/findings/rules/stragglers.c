/*
 * A straggler is an adapter that moved far less over a job's run than those of the same name on the
 * job's other hosts. So a rail that the job does not use, or a storage adapter, stays quiet.
 */
#include "core/base/sort_list.h"
#include "core/findings/rules/rules.h"
#include "core/model/host.h"
#include "core/model/planes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A collective's ranks differ by less than this, and below that load the rail is not in use. */
#define STRAGGLER_SHARE 0.5
#define LEAST_LOAD 0.02

enum { LEAST_SIMILAR = 3, RAIL_SHIFT = 40 };

struct straggler_evidence {
    float share;      /* of what the median of similar adapters moved */
    uint32_t similar; /* adapters that it was compared with */
    uint32_t others;  /* adapters of its own host that lag too */
};

struct lag {
    const struct port *port;
    struct straggler_evidence evidence;
};

static double moved(const struct fabric *fabric, const struct port *port)
{
    return cable_traffic(fabric, port, SCOPE_MARK);
}

/* Sorts the job's links by rail, and within a rail by traffic. */
static sort_list rank_links(const struct fabric *fabric)
{
    sort_list links = {0};
    FOR_EACH (host, &fabric->hosts) {
        if (hostlist_find_node(fabric->policy->job_hosts, host->adapters) < 0)
            continue;
        FOR_EACH_HOST_CABLE (link, host) {
            const char *rail = node_rail(link->node);
            int number = link->number - link->plane;
            double rate = fmin(moved(fabric, link), 0x1p39);
            if (!isnan(moved(fabric, link)) && link_is_up(link))
                VECTOR_ADD(&links, (struct sort_item){DIGEST(digest_of(rail, strlen(rail)), number)
                                                              << RAIL_SHIFT |
                                                          (uint64_t)rate,
                                                      link});
        }
    }
    sort_list_sort(&links);
    return links;
}

/* `lags` has each host's slowest, by the host's index. */
static void check_similar(const struct fabric *fabric, const struct sort_item *similar,
                          size_t count, struct lag *lags)
{
    const struct port *median = similar[count / 2].item;
    double usual = moved(fabric, median);
    if (count < LEAST_SIMILAR || !(usual > 2 * LEAST_LOAD * cable_capacity(median)))
        return;
    for (size_t i = 0; moved(fabric, similar[i].item) < STRAGGLER_SHARE * usual; i++) {
        const struct port *port = similar[i].item;
        struct lag *lag = &lags[port->node->host->index];
        float share = (float)(moved(fabric, port) / usual);
        lag->evidence.others += lag->port != NULL;
        if (!lag->port || share < lag->evidence.share)
            *lag = (struct lag){port, {share, count - 1, lag->evidence.others}};
    }
}

static void find_stragglers(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    if (diagnosis->scope != SCOPE_MARK || !fabric->policy->job_hosts)
        return;
    sort_list links = rank_links(fabric);
    struct lag *lags = allocate(fabric->hosts.count, sizeof *lags);
    for (size_t first = 0, end = 0; first < links.count; first = end) {
        while (end < links.count &&
               links.items[end].key >> RAIL_SHIFT == links.items[first].key >> RAIL_SHIFT)
            end++;
        check_similar(fabric, links.items + first, end - first, lags);
    }
    for (struct lag *lag = lags; lag < lags + fabric->hosts.count; lag++) {
        if (!lag->port)
            continue;
        struct finding *finding =
            diagnosis_add(diagnosis, FINDING_STRAGGLER, SEVERITY_WARNING, lag->port);
        finding->since = fabric->marked;
        PUT_EVIDENCE(finding, lag->evidence);
    }
    free(lags);
    free(links.items);
}

const struct rule straggler_rule = {.find = find_stragglers};

void explain_straggler(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    const struct straggler_evidence *lag = &EVIDENCE(finding, struct straggler_evidence);
    out->brief = text_of("straggler, moves %.0f%%", lag->share * 100);
    text_add(
        &out->what,
        "%s moved %.0f%% as much data as the same adapter on the job's %u other hosts (median).",
        port_label(finding->port).s, lag->share * 100, lag->similar);
    if (lag->others)
        text_add(&out->what, " %s of its host lagged too.",
                 text_count(lag->others, "more adapter").s);
    if (lag->others) {
        text_add(&out->next, "See whether the job ran on that host, and check its CPUs and GPUs.");
        return;
    }
    text_add(&out->next, "Check that the job uses this adapter (NCCL_IB_HCA).");
    if (!is_ruled_out(finding, USUAL_CAUSE_LINK_RATE) ||
        !is_ruled_out(finding, USUAL_CAUSE_LINK_ERRORS))
        text_add(&out->next, " Check its link.");
    if (!is_ruled_out(finding, USUAL_CAUSE_PCIE))
        text_add(&out->next, " Check its PCIe link (lspci -vv).");
}
