/* Finds a host's own link that is slower than similar ones. */
#include "core/findings/rules/own_ports.h"
#include "core/model/host.h"
#include "core/model/planes.h"

#include <stdlib.h>

enum { SDR_GBPS = 10, CONNECTX_3 = 4099 };

enum odd_rate_grounds { AGAINST_ITS_HOST, AGAINST_OTHER_HOSTS, ON_EVERY_HOST, IS_FALLBACK };

struct odd_rate_evidence {
    struct negotiation link; /* It comes first, since other files read it as any slow link's. */
    struct rate own, usual;
    enum odd_rate_grounds grounds;
    uint32_t others; /* that run at the usual rate */
    uint32_t hosts;  /* with ON_EVERY_HOST: those on which it is as slow */
};

static uint16_t half_gbps(const struct port *port)
{
    return (uint16_t)MIN(2 * cable_gbps(port), UINT16_MAX);
}

static bool is_slower(const struct port *port, const struct port *other)
{
    return cable_gbps(port) < cable_gbps(other);
}

/* A link falls back to one lane or to SDR when it cannot train, and nobody builds one so. */
static bool is_fallback(const struct port *port)
{
    bool is_recent = !strncmp(node_rail(port->node), "mlx5", 4) ||
                     (port->node->info.vendor == NVIDIA && port->node->info.device >= CONNECTX_3);
    return (link_active(port, WIDTH) == WIDTH_1X && link_active(port, SPEED) != SPEED_XDR) ||
           (is_recent && cable_gbps(port) <= SDR_GBPS);
}

static enum link_property property_at_fault(const struct port *port, const struct port *usual)
{
    unsigned width = link_active(port, WIDTH),
             wanted = usual ? link_active(usual, WIDTH) : WIDTH_2X;
    return width && width < wanted ? WIDTH : SPEED;
}

/* What the operator expects of the links outweighs what similar ones do. */
static void add_odd_rate(struct diagnosis *diagnosis, const struct port *port,
                         const struct port *usual, enum severity severity,
                         struct odd_rate_evidence evidence)
{
    const struct policy *policy = diagnosis->fabric->policy;
    enum link_property property = property_at_fault(port, usual);
    if (link_expected_gbps(policy, port) ||
        (policy->expected[property] && link_active(port, property)))
        return;
    evidence.link = (struct negotiation){property, SHORTFALL_LIKELY, link_active(port, property),
                                         .is_of_own_port = true, .gbps = (float)cable_gbps(port)};
    evidence.own = link_rate(port);
    if (usual) {
        evidence.usual = link_rate(usual);
        evidence.link.likely = link_active(usual, property);
        evidence.link.expected_gbps = (float)cable_gbps(usual);
    }
    enum finding_kind kind = property == WIDTH ? FINDING_DEGRADED_WIDTH : FINDING_DEGRADED_SPEED;
    PUT_EVIDENCE(diagnosis_add(diagnosis, kind, severity, port), evidence);
}

/* Slower ports may serve storage if they have another manager, or are several of no known model. */
static bool may_be_meant(const struct port *port, const struct standing *host)
{
    unsigned own = port->info.sm_lid, usual = host->usual->info.sm_lid;
    return (own && usual && own != usual) || (!port->node->info.device && host->same > 1);
}

static void check_within_host(struct diagnosis *diagnosis, const struct port *port,
                              const struct standing *host, const struct standing *rail)
{
    bool is_odd = is_slower(port, host->usual);
    const struct port *usual = is_odd ? host->usual : host->best;
    struct odd_rate_evidence evidence = {.others = is_odd ? host->as_usual : host->as_best};
    if (is_fallback(port)) {
        add_odd_rate(diagnosis, port, usual, SEVERITY_WARNING, evidence);
    } else if (rail->same >= LEAST_LIKE_PORTS) {
        evidence.grounds = ON_EVERY_HOST;
        evidence.hosts = rail->same;
        if (rail->is_first)
            add_odd_rate(diagnosis, port, usual, SEVERITY_INFO, evidence);
    } else {
        add_odd_rate(diagnosis, port, usual,
                     is_odd && !may_be_meant(port, host) ? SEVERITY_WARNING : SEVERITY_INFO,
                     evidence);
    }
}

static void check_port(struct diagnosis *diagnosis, const struct port *port,
                       const struct standing *host, struct standing rail)
{
    /* A few hosts that are as slow do not make it the rule. */
    if (4 * rail.same < 3 * rail.count)
        rail.same = 0;
    if (is_slower(port, rail.usual))
        add_odd_rate(
            diagnosis, port, rail.usual, SEVERITY_WARNING,
            (struct odd_rate_evidence){.grounds = AGAINST_OTHER_HOSTS, .others = rail.as_usual});
    else if (is_slower(port, host->best))
        check_within_host(diagnosis, port, host, &rail);
    else if (is_fallback(port))
        add_odd_rate(diagnosis, port, NULL, SEVERITY_WARNING,
                     (struct odd_rate_evidence){.grounds = IS_FALLBACK});
}

void find_odd_rates(struct diagnosis *diagnosis, const port_list *ports)
{
    port_list links = {0};
    struct standing *standings[LIKENESS_COUNT];
    FOR_EACH_PORT_IN (port, ports)
        if (!port->peer && port_is_up(port) && cable_gbps(port) > 0)
            VECTOR_ADD(&links, port);
    for (int likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        standings[likeness] = rank_among_like(&links, likeness, half_gbps);
    for (size_t i = 0; i < links.count; i++) {
        bool has_like_hosts = standings[ON_LIKE_HOSTS][i].count >= LEAST_LIKE_PORTS;
        check_port(diagnosis, links.items[i], &standings[ON_ITS_HOST][i],
                   standings[has_like_hosts ? ON_LIKE_HOSTS : ON_ANY_HOST][i]);
    }
    for (int likeness = 0; likeness < LIKENESS_COUNT; likeness++)
        free(standings[likeness]);
    free(links.items);
}

static struct text full_rate_text(struct rate rate, float gbps)
{
    if (!rate.width || !rate.speed)
        return text_of("%g Gb/s", gbps);
    return text_of("%s (%g Gb/s)", rate_text(rate).s, gbps);
}

static struct text brief_of(const struct negotiation *link)
{
    struct text brief = link->active
                            ? text_of("link at %s", lanes_name(link->property, link->active))
                            : text_of("link at %g Gb/s", link->gbps);
    if (link->active && link->likely)
        text_add(&brief, ", not %s", lanes_name(link->property, link->likely));
    else if (link->expected_gbps > 0)
        text_add(&brief, ", not %g%s", link->expected_gbps, link->active ? " Gb/s" : "");
    return brief;
}

void explain_odd_rate(const struct fabric *fabric, const struct finding *finding,
                      struct explanation *out)
{
    struct odd_rate_evidence odd = EVIDENCE(finding, struct odd_rate_evidence);
    struct text usual = full_rate_text(odd.usual, odd.link.expected_gbps);
    out->brief = brief_of(&odd.link);
    text_add(&out->what, "%s runs at %s, ", port_label(finding->port).s,
             full_rate_text(odd.own, odd.link.gbps).s);
    if (odd.grounds == IS_FALLBACK)
        text_add(&out->what, "which a link falls back to when it cannot train.");
    else if (odd.grounds == AGAINST_OTHER_HOSTS)
        text_add(&out->what, "while the same port of %u other hosts runs at %s.", odd.others,
                 usual.s);
    else
        text_add(&out->what, "while %s of its host run%s at %s.",
                 text_count(odd.others, "similar port").s, odd.others == 1 ? "s" : "", usual.s);
    if (odd.grounds == ON_EVERY_HOST)
        text_add(&out->what, " It is the same on %u more hosts.", odd.hosts - 1);
    if (finding->severity == SEVERITY_INFO)
        text_add(&out->next,
                 "That may be intended, as for storage. If not, check its cable and its "
                 "switch port, and give --expect-speed.");
    else
        advise_link_repair(
            finding,
            "reseat or replace its cable, and check what the switch port at the other end enables.",
            out);
}
