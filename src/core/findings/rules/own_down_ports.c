/* Tells a host's own port that should have a link from one that has no cable. */
#include "core/findings/rules/own_ports.h"
#include "core/model/downtime.h"
#include "core/model/drops.h"
#include "core/model/host.h"

#include <stdlib.h>

enum down_grounds { SEEMS_UNUSED, HOST_HAS_NO_LINK, HAD_A_LINK, SIMILAR_ARE_UP };

struct down_port_evidence {
    struct outage_evidence outage; /* It is all zeros, since other files read it as any outage's. */
    enum down_grounds grounds;
    enum physical_state physical;
    uint32_t others; /* similar ports that are up; or hosts on which it seems unused too */
};

static uint16_t is_up(const struct port *port)
{
    return port_is_up(port);
}

/* A port keeps its LID when it goes down, and has none if it has been down since the boot. */
static bool had_link(const struct port *port)
{
    return port->was_up || port->info.lid;
}

static enum down_grounds grounds_of(const struct fabric *fabric, const struct port *port,
                                    const struct standing *host, const struct standing *rail)
{
    if (fabric->policy->expected_links)
        return SEEMS_UNUSED;
    if (!host_cables_up(fabric, port->node->host))
        return HOST_HAS_NO_LINK;
    bool is_down_everywhere = rail->count >= LEAST_LIKE_PORTS && !port_is_up(rail->best);
    if (port_is_up(host->usual) && (had_link(port) || !is_down_everywhere))
        return SIMILAR_ARE_UP;
    /* A card's second port is often tried once, and then left without a cable. */
    return had_link(port) && !(port_attribute(port, CARD_PORTS) > 1) ? HAD_A_LINK : SEEMS_UNUSED;
}

/* A fresh outage, a missing adapter and too few links have findings of their own. */
static bool is_told_elsewhere(const struct fabric *fabric, const struct port *port)
{
    if (port_outages(port)->last &&
        (port->peer || fabric->now - port_outages(port)->last < OUTAGE_MEMORY ||
         link_is_flapping(fabric, port)))
        return true;
    for (int place = 0; place < MAX_NAMED_ADAPTERS; place++)
        if (fabric->named_adapters[place].fault &&
            fabric->named_adapters[place].port.guid == port->node->guid)
            return true;
    return (int)host_cables_up(fabric, port->node->host) < fabric->policy->expected_links;
}

/* A link takes a while to come back after a boot, or after its driver was loaded anew. */
static bool may_be_coming_up(const struct fabric *fabric, const struct port *port)
{
    return port_outages(port)->was_reloaded && fabric->now - port->state_since < OUTAGE_MEMORY;
}

/* A port that is unused on many hosts is told once. */
static void add_unused(struct diagnosis *diagnosis, const struct port *port, struct u64_map *firsts)
{
    uint64_t key = DIGEST(name_digest(node_rail(port->node)), port->number);
    struct finding *first = add_folded(diagnosis, firsts, key, FINDING_UNUSED_PORT, port);
    struct down_port_evidence evidence = EVIDENCE(first, struct down_port_evidence);
    evidence.physical = first->port->info.physical;
    evidence.others += first->port != port;
    PUT_EVIDENCE(first, evidence);
}

void find_own_down_ports(struct diagnosis *diagnosis, const port_list *ports)
{
    const struct fabric *fabric = diagnosis->fabric;
    struct standing *hosts = rank_among_like(ports, ON_ITS_HOST, is_up),
                    *rails = rank_among_like(ports, ON_LIKE_HOSTS, is_up);
    struct u64_map first_unused = {0};
    for (size_t i = 0; i < ports->count; i++) {
        const struct port *port = ports->items[i];
        if (port->info.state != STATE_DOWN || is_told_elsewhere(fabric, port) ||
            may_be_coming_up(fabric, port))
            continue;
        struct down_port_evidence evidence = {.grounds =
                                                  grounds_of(fabric, port, &hosts[i], &rails[i]),
                                              .physical = port->info.physical,
                                              .others = hosts[i].as_usual};
        enum finding_kind kind =
            evidence.physical == PHYSICAL_DISABLED ? FINDING_PORT_DISABLED : FINDING_LINK_DOWN;
        if (evidence.grounds == SEEMS_UNUSED)
            add_unused(diagnosis, port, &first_unused);
        else
            PUT_EVIDENCE(diagnosis_add(diagnosis, kind, SEVERITY_WARNING, port), evidence);
    }
    u64_map_free_with_values(&first_unused);
    free(hosts);
    free(rails);
}

bool finding_is_of_own_down_port(const struct finding *finding)
{
    return FINDING_BIT(finding->kind) & (KIND(LINK_DOWN) | KIND(PORT_DISABLED)) &&
           EVIDENCE(finding, struct down_port_evidence).grounds;
}

static void explain_state(const struct finding *finding, struct explanation *out)
{
    const char *physical =
        physical_state_name(EVIDENCE(finding, struct down_port_evidence).physical);
    out->brief = physical ? text_of("down (%s)", physical) : text_of("down");
    text_add(&out->what, "%s is %s", port_label(finding->port).s, out->brief.s);
}

static const char *advice_for(enum physical_state physical)
{
    switch (physical) {
    case PHYSICAL_DISABLED:
        return "An adapter shows Disabled with no cable, or with one that it rejects: look in the "
               "kernel log. If somebody disabled it, enable it with ibportstate.";
    case PHYSICAL_TRAINING:
    case PHYSICAL_RECOVERING:
        return "It sees the other end but cannot train: reseat or replace its cable.";
    case PHYSICAL_LINK_UP:
        return "Its cable works. Check the kernel log, and for a virtual function or a DPU the "
               "port behind it.";
    default:
        return "Check its cable, and that the switch port at the other end is on and enabled.";
    }
}

void explain_own_down_port(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    struct down_port_evidence down = EVIDENCE(finding, struct down_port_evidence);
    explain_state(finding, out);
    if (down.grounds == SIMILAR_ARE_UP)
        text_add(&out->what, ", while %u similar ports of its host are up.", down.others);
    else if (down.grounds == HAD_A_LINK)
        text_add(&out->what, ", but has had a link since its host booted.");
    else
        text_add(&out->what, ", and no other port of its host shows a link.");
    text_add(&out->next, "%s", advice_for(down.physical));
    if (down.grounds != HOST_HAS_NO_LINK)
        text_add(&out->next, " If it is unused, give --expect-links.");
}

void explain_unused_port(const struct fabric *fabric, const struct finding *finding,
                         struct explanation *out)
{
    struct down_port_evidence down = EVIDENCE(finding, struct down_port_evidence);
    explain_state(finding, out);
    if (down.others)
        text_add(&out->what, ", as on %s", text_count(down.others, "more host").s);
    text_add(&out->what, ", and seems to be unused.");
    text_add(&out->next, "If it should have a link, check its cable, and %s --expect-links.",
             fabric->policy->expected_links ? "raise" : "give");
}
