#include "core/query/job_faults.h"

#include "core/model/host.h"

/* These take bandwidth away, which matters only where the rest is too little. */
#define LESS_BANDWIDTH                                                                        \
    (KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED) | KIND(MISSING_LINK) | KIND(PORT_DISABLED) | \
     KIND(UNEVEN_LINKS) | KIND(WRONG_RAIL) | KIND(PCIE_DEGRADED))
/* These lose or hold up packets. The kinds in neither set slow no traffic. */
#define HARM_TO_PACKETS                                                                     \
    (KIND(SWITCH_LOST) | KIND(SUSPECT_SWITCH) | KIND(CREDIT_LOOP) | KIND(ROUTING_LOOP) |    \
     KIND(NO_ROUTE) | KIND(UNRESPONSIVE) | KIND(DUPLICATE_GUID) | KIND(BIT_ERRORS) |        \
     KIND(PHYSICAL_ERRORS) | KIND(HOST_DOWN) | KIND(SLOW_RECEIVER) | KIND(OVERSUBSCRIBED) | \
     KIND(LINK_FLAP) | KIND(LINK_DOWN) | KIND(RETRANSMISSIONS) | KIND(DISCARDS) |           \
     KIND(NOT_ACTIVE) | KIND(ADAPTER_MISSING))

static bool is_deadlock(const struct finding *finding)
{
    return finding->kind == FINDING_CONGESTED &&
           finding->evidence.congested.unknown_reason == UNKNOWN_CAUSE_CYCLE;
}

static bool slows_traffic(const struct finding *finding)
{
    return finding->severity > SEVERITY_INFO &&
           (FINDING_BIT(finding->kind) & (LESS_BANDWIDTH | HARM_TO_PACKETS) ||
            is_deadlock(finding));
}

static bool is_listed(const struct selection *selection, const struct port *port)
{
    return port && hostlist_find_node(&selection->hosts, port->node) >= 0;
}

static bool links_listed_host(const struct selection *selection, const struct port *port)
{
    return port && (is_listed(selection, port) || is_listed(selection, port->peer));
}

static enum fault_place place_of(const struct selection *selection, const struct finding *finding)
{
    if (finding->kind == FINDING_CONGESTED && is_listed(selection, finding->port))
        return slows_traffic(finding_primary(finding)) ? FAULT_FURTHER : FAULT_NONE;
    if (!slows_traffic(finding))
        return FAULT_NONE;
    if (links_listed_host(selection, finding_place(finding)) ||
        is_listed(selection, finding->peer) || links_listed_host(selection, finding->related_port))
        return FAULT_ON_HOSTS;
    if (finding_place(finding) &&
        !(finding->port && selection_is_between(selection, finding->port)))
        return FAULT_NONE;
    bool only_narrows = FINDING_BIT(finding->kind) & (LESS_BANDWIDTH | KIND(OVERSUBSCRIBED));
    return only_narrows ? FAULT_HAS_ROOM : FAULT_BETWEEN;
}

struct job_faults job_faults_find(const struct fabric *fabric, const struct selection *selection,
                                  bool counts_ended)
{
    struct job_faults faults = {0};
    const struct finding *counted = NULL;
    FOR_EACH (finding, &fabric->findings) {
        enum fault_place place =
            finding->ended && !counts_ended ? FAULT_NONE : place_of(selection, finding);
        const struct finding *whole = finding_primary(finding);
        if (!place || place < faults.place)
            continue;
        if (place > faults.place)
            faults = (struct job_faults){slows_traffic(whole) ? whole : finding, place};
        faults.count += !faults.count || whole != counted;
        counted = whole;
    }
    return faults;
}
