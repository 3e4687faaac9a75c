/* Finds a switch on which too many links are bad at once for their cables to be the cause. */
#include "core/findings/incidents.h"
#include "core/findings/rules/rules.h"
#include "core/model/downtime.h"

#include <stdlib.h>

/* A link that is merely down is left out, since reboots and maintenance take many down at once. */
#define SIGNS_OF_A_BAD_LINK                                                                    \
    (FAILING_CABLE_FINDINGS | KIND(PHYSICAL_ERRORS) | KIND(LINK_FLAP) | KIND(DEGRADED_WIDTH) | \
     KIND(DEGRADED_SPEED))

enum { LEAST_BAD_LINKS = 4 };

/* Chance alone may put so many bad links on some switch in at most this share of fabrics. */
#define MOST_CHANCE 0.001
/* A small fabric says little of how often links are bad, so these are added to its other links. */
#define ASSUMED_LINKS 50.0
#define ASSUMED_BAD_LINKS 0.5

struct tally {
    uint32_t links, bad;
    double chance;
    struct suspect_evidence blamed; /* the bad links that are put down to this end */
    enum severity severity;
};

/* A link counts errors as it goes down and as it trains, and its switch's loss makes it flap. */
static bool comes_of_an_outage(const struct fabric *fabric, const struct finding *finding)
{
    const struct port *port = finding->port;
    if (finding->kind == FINDING_LINK_FLAP)
        return downtime_is_recent(fabric, &port->node->downtime) ||
               (port->peer && downtime_is_recent(fabric, &port->peer->node->downtime));
    if (finding->kind != FINDING_PHYSICAL_ERRORS || !port_outages(port)->last ||
        !source_traits(fabric)->has_clock)
        return false;
    micros back = MAX(port_outages(port)->last, port->state_since);
    return !port_has_link(port) ||
           finding->evidence.errors.last <= back + OUTAGE_LEAD + fabric->sweep.delay;
}

/* A link that runs at its best is sound, though the operator may have expected more. */
static bool is_only_unexpected(const struct finding *finding)
{
    return FINDING_BIT(finding->kind) & (KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED)) &&
           finding->evidence.negotiation.shortfall == SHORTFALL_EXPECTED;
}

/* The caller frees the list. */
static finding_list gather_signs(const struct diagnosis *diagnosis)
{
    finding_list signs = {0};
    FOR_EACH (finding, &diagnosis->found) {
        if (!(FINDING_BIT(finding->kind) & SIGNS_OF_A_BAD_LINK) ||
            finding->severity == SEVERITY_INFO || is_only_unexpected(finding) ||
            comes_of_an_outage(diagnosis->fabric, finding))
            continue;
        VECTOR_ADD(&signs, *finding);
        signs.items[signs.count - 1].key = finding_key(finding);
    }
    silence_findings(diagnosis->fabric, &signs);
    return signs;
}

static const struct port *primary_end(const struct port *port)
{
    return port->is_primary_end || !port->peer ? port : port->peer;
}

/* Gives the binomial chance of `bad` or more among `links`, if each is bad so often. */
static double chance_of(uint32_t bad, uint32_t links, double probability)
{
    double chance = 0, log_ways = 0;
    for (uint32_t count = 1; count <= links; count++) {
        log_ways += log((double)(links - count + 1) / count);
        if (count >= bad)
            chance +=
                exp(log_ways + count * log(probability) + (links - count) * log1p(-probability));
    }
    return chance;
}

static void weigh_switches(const struct fabric *fabric, const port_list *bad_links,
                           struct tally *tallies)
{
    FOR_EACH_PORT_IN (port, bad_links) {
        tallies[port->node->index].bad++;
        if (port->peer && port->peer->node != port->node)
            tallies[port->peer->node->index].bad++;
    }
    FOR_EACH (node, &fabric->nodes) {
        struct tally *tally = &tallies[(*node)->index];
        tally->chance = INFINITY;
        if (!node_is_switch(*node) || !node_port(*node, 0) || tally->bad < LEAST_BAD_LINKS)
            continue;
        FOR_EACH_PORT (port, *node)
            tally->links += port->was_up;
        tally->links = MAX(tally->links, tally->bad);
        double bad_elsewhere = (double)(bad_links->count - tally->bad);
        double elsewhere = fmax((double)fabric->counts.links - tally->links, bad_elsewhere);
        double seen = bad_elsewhere / fmax(elsewhere, 1);
        double assumed = (bad_elsewhere + ASSUMED_BAD_LINKS) / (elsewhere + ASSUMED_LINKS);
        if (seen < 1)
            tally->chance = chance_of(tally->bad, tally->links, fmax(seen, assumed));
    }
}

/* A link between two switches is put down to the one that chance explains less. */
static void blame_ends(const port_list *bad_links, struct tally *tallies)
{
    FOR_EACH_PORT_IN (port, bad_links) {
        const struct port *end = port;
        if (port->peer &&
            tallies[port->peer->node->index].chance < tallies[port->node->index].chance)
            end = port->peer;
        struct suspect_evidence *blamed = &tallies[end->node->index].blamed;
        blamed->ports[end->number / 64] |= (uint64_t)1 << end->number % 64;
        blamed->bad++;
    }
}

static bool has_port(const struct suspect_evidence *suspect, const struct port *port)
{
    return suspect->ports[port->number / 64] >> port->number % 64 & 1;
}

bool suspect_switch_has_link(const struct finding *suspect, const struct port *port)
{
    return port->node == suspect->port->node && has_port(&suspect->evidence.suspect, port);
}

static void rate_by_parts(const struct diagnosis *diagnosis, struct tally *tallies)
{
    FOR_EACH (part, &diagnosis->found) {
        const struct port *ends[] = {part->port, part->peer};
        for (size_t i = 0; i < COUNT_OF(ends) && kind_is(part->kind, OF_CABLE); i++) {
            struct tally *tally = ends[i] ? &tallies[ends[i]->node->index] : NULL;
            if (tally && has_port(&tally->blamed, ends[i]))
                tally->severity = MAX(tally->severity, part->severity);
        }
    }
}

static void check_switches(struct diagnosis *diagnosis, const port_list *bad_links)
{
    const struct fabric *fabric = diagnosis->fabric;
    struct tally *tallies = allocate(fabric->nodes.count, sizeof *tallies);
    weigh_switches(fabric, bad_links, tallies);
    blame_ends(bad_links, tallies);
    rate_by_parts(diagnosis, tallies);
    FOR_EACH (node, &fabric->nodes) {
        struct tally *tally = &tallies[(*node)->index];
        if (tally->blamed.bad < LEAST_BAD_LINKS ||
            !(tally->chance * (double)fabric->counts.switches < MOST_CHANCE))
            continue;
        tally->blamed.links = tally->links;
        tally->blamed.bad_elsewhere = bad_links->count - tally->blamed.bad;
        diagnosis_add(diagnosis, FINDING_SUSPECT_SWITCH, tally->severity, node_port(*node, 0))
            ->evidence.suspect = tally->blamed;
    }
    free(tallies);
}

static void find_suspect_switches(struct diagnosis *diagnosis)
{
    finding_list signs = gather_signs(diagnosis);
    struct u64_map seen = {0};
    port_list bad_links = {0};
    FOR_EACH (sign, &signs) {
        struct port *link = diagnosis->fabric->ports.items[primary_end(sign->port)->index];
        if (sign->silenced || u64_map_get(&seen, link->index))
            continue;
        u64_map_put(&seen, link->index, link);
        VECTOR_ADD(&bad_links, link);
    }
    if (bad_links.count >= LEAST_BAD_LINKS && !diagnosis->fabric->origin.is_excerpt)
        check_switches(diagnosis, &bad_links);
    free(bad_links.items);
    u64_map_free(&seen);
    free(signs.items);
}

static struct measure measure_suspect(const struct finding *finding)
{
    return (struct measure){(float)finding->evidence.suspect.bad, "bad links"};
}

const struct rule suspect_switch_rule = {
    .find = find_suspect_switches, .rests_on_findings = true, .measure = measure_suspect};

void explain_suspect_switch(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    enum { MOST_LISTED = 8 };
    const struct suspect_evidence *suspect = &finding->evidence.suspect;
    struct text numbers = {0};
    unsigned listed = 0;
    FOR_EACH_PORT (port, finding->port->node)
        if (has_port(suspect, port) && listed++ < MOST_LISTED)
            text_join(&numbers, ", ", text_of("%u", port->number).s);
    if (listed > MOST_LISTED)
        text_add(&numbers, " and %u more", listed - MOST_LISTED);
    struct text elsewhere = text_of("none");
    if (suspect->bad_elsewhere)
        elsewhere = text_of("%u", suspect->bad_elsewhere);
    out->where = chassis_label(finding->port->node);
    out->brief = text_of("suspect switch");
    out->impact = text_of("%u of %u links bad", suspect->bad, suspect->links);
    text_add(&out->what, "%s has %u bad links of %u, at ports %s; the rest of the fabric has %s.",
             out->where.s, suspect->bad, suspect->links, numbers.s, elsewhere.s);
    text_add(&out->next,
             "Suspect the switch before its cables: check its %s%spower and log, and whatever "
             "those cables share.",
             is_ruled_out(finding, USUAL_CAUSE_HEAT) ? "" : "temperature, ",
             is_ruled_out(finding, USUAL_CAUSE_FANS) ? "" : "fans, ");
}
