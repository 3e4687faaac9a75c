/*
 * Each step gives findings a group key, and those with the same group key become parts of the
 * primary among them. Earlier steps know of larger faults, and a finding that has become a part
 * takes no more steps.
 */
#include "core/findings/incidents.h"

#include "core/findings/rules/cabling.h"
#include "core/model/downtime.h"
#include "core/model/drops.h"
#include "core/model/planes.h"
#include "core/model/rails.h"

#include <stdlib.h>

/* A link shows these findings when a node at its end goes, or comes back. */
#define SIGNS_OF_DOWNTIME                                                             \
    (KIND(LINK_DOWN) | KIND(LINK_FLAP) | KIND(MISSING_LINK) | KIND(PHYSICAL_ERRORS) | \
     KIND(NO_COUNTERS) | KIND(REROUTING) | KIND(UNEVEN_LINKS) | KIND(HOST_DOWN) |     \
     KIND(UNRESPONSIVE))

struct joining {
    const struct fabric *fabric;
    struct u64_map losses;       /* switch_lost and host_down, by the node's `node_host_key` */
    struct u64_map unresponsive; /* by the GUID of the switch that does not answer */
    struct u64_map congested;    /* by port index */
    struct u64_map suspects;     /* a suspect_switch, by its GUID */
};

struct ends {
    const struct port *end[2]; /* either may be NULL */
};

static struct ends ends_of(const struct finding *finding)
{
    const struct port *port = finding->port ? finding->port : finding->related_port;
    if (finding->reference_port && !finding->peer)
        port = finding->reference_port;
    if (port == finding->port)
        return (struct ends){{port, finding->peer}};
    return (struct ends){{port, port ? port->peer : NULL}};
}

/* This is the same for every plane of a cable, and from either end. */
static uint64_t cable_digest(struct ends ends, uint64_t salt)
{
    uint64_t near = cable_end_digest(ends.end[0]),
             far = ends.end[1] ? cable_end_digest(ends.end[1]) : 0;
    return DIGEST(MIN(near, far), MAX(near, far), salt);
}

/* A node's downtime explains a link's finding, unless the link stays down when the node is back. */
static bool accounts_for(const struct fabric *fabric, const struct downtime *downtime,
                         const struct finding *finding)
{
    bool is_away = downtime_covers(fabric, downtime, fabric->now);
    switch (finding->kind) {
    case FINDING_LINK_DOWN:
    case FINDING_LINK_FLAP:
        return downtime_covers(fabric, downtime, finding->since) &&
               downtime_covers(fabric, downtime, finding->evidence.outage.last) &&
               (is_away || finding->evidence.outage.is_up);
    case FINDING_HOST_DOWN:
        return downtime_covers(fabric, downtime, finding->evidence.loss.downtime.since) &&
               (is_away || finding->evidence.loss.downtime.until);
    case FINDING_PHYSICAL_ERRORS: /* a link counts some as it drops, but not once it is up again */
        return downtime_covers(fabric, downtime, finding->since) && finding->evidence.errors.last &&
               (!downtime->until || finding->evidence.errors.last <=
                                        downtime->until + OUTAGE_LEAD + fabric->sweep.delay);
    default:
        return is_away;
    }
}

static uint64_t group_key_of_loss(const struct joining *joining, const struct finding *finding,
                                  enum finding_kind kind)
{
    if (finding->kind == kind)
        return finding->evidence.loss.group;
    struct ends ends = ends_of(finding);
    for (int i = 0; i < 2 && FINDING_BIT(finding->kind) & SIGNS_OF_DOWNTIME; i++) {
        const struct finding *loss =
            ends.end[i] ? u64_map_get(&joining->losses, node_host_key(ends.end[i]->node)) : NULL;
        if (loss && loss->kind == kind &&
            accounts_for(joining->fabric, &loss->evidence.loss.downtime, finding))
            return loss->evidence.loss.group;
    }
    return 0;
}

static uint64_t by_lost_switch(const struct joining *joining, const struct finding *finding)
{
    return group_key_of_loss(joining, finding, FINDING_SWITCH_LOST);
}

static uint64_t by_host_that_went(const struct joining *joining, const struct finding *finding)
{
    return group_key_of_loss(joining, finding, FINDING_HOST_DOWN);
}

static uint64_t by_suspect_switch(const struct joining *joining, const struct finding *finding)
{
    if (finding->kind == FINDING_SUSPECT_SWITCH)
        return finding->port->node->guid;
    const struct port *ends[] = {finding->port, finding->peer};
    for (size_t i = 0; i < COUNT_OF(ends) && kind_is(finding->kind, OF_CABLE); i++) {
        const struct finding *suspect =
            ends[i] ? u64_map_get(&joining->suspects, ends[i]->node->guid) : NULL;
        if (suspect && suspect_switch_has_link(suspect, ends[i]))
            return ends[i]->node->guid;
    }
    return 0;
}

/* The cables are not at fault if all the links of a host flap. */
static uint64_t by_flapping_host(const struct joining *joining, const struct finding *finding)
{
    const struct host *host = finding->kind == FINDING_LINK_FLAP ? link_host(finding->port) : NULL;
    if (!host)
        return 0;
    FOR_EACH_HOST_LINK (link, host)
        if (!link_is_flapping(joining->fabric, link))
            return 0;
    return node_host_key(host->adapters);
}

static uint64_t by_host_without_links(const struct joining *joining, const struct finding *finding)
{
    const struct host *host =
        finding_is_of_own_down_port(finding) ? link_host(finding->port) : NULL;
    return host && !host_cables_up(joining->fabric, host) ? node_host_key(host->adapters) : 0;
}

static uint64_t by_cause(const struct joining *joining, const struct finding *finding)
{
    if (finding_is_cause(finding))
        return finding->port->index + 1;
    if (finding->kind == FINDING_PCIE_DEGRADED)
        return finding->peer ? finding->peer->index + 1 : 0;
    /* Packets that wait too long are dropped. */
    if (finding->kind == FINDING_DISCARDS)
        finding = u64_map_get(&joining->congested, finding->port->index);
    return finding && finding->cause ? finding->cause->index + 1 : 0;
}

/* This step joins the adapters of one host, or the links to one switch. */
static uint64_t by_unresponsive_node(const struct joining *joining, const struct finding *finding)
{
    struct ends ends = ends_of(finding);
    if (finding->kind == FINDING_UNRESPONSIVE && finding->port) {
        const struct port *known = unresponsive_port(finding);
        return known ? node_host_key(node_chassis(known->node)) : port_rail_position(finding->port);
    }
    if (finding->kind == FINDING_UNEVEN_LINKS && !finding->evidence.uneven.similar)
        return finding_host_key(finding);
    if (finding->kind != FINDING_NO_COUNTERS && finding->kind != FINDING_MISSING_LINK)
        return 0;
    for (int i = 0; i < 2; i++)
        if (ends.end[i] && u64_map_get(&joining->unresponsive, ends.end[i]->node->guid))
            return node_chassis(ends.end[i]->node)->guid;
    for (int i = 0; i < 2; i++)
        if (ends.end[i] && node_is_host(ends.end[i]->node))
            return node_host_key(ends.end[i]->node);
    return 0;
}

/* This step joins two cables that were swapped, whichever rule has found that. */
static uint64_t by_swap(const struct joining *joining, const struct finding *finding)
{
    const struct port *other = finding_swapped_with(joining->fabric, finding);
    if (!other || !other->peer || !finding->peer)
        return 0;
    /* A sum of all four ends is the same from whichever end it is seen. */
    return cable_end_digest(finding->port) + cable_end_digest(finding->peer) +
           cable_end_digest(other) + cable_end_digest(other->peer);
}

static uint64_t by_miscabled_host(const struct joining *joining, const struct finding *finding)
{
    return finding->kind == FINDING_WRONG_RAIL ? node_host_key(finding->port->node) : 0;
}

/* A routing fault is one incident, at however many switches it shows. */
static uint64_t by_routing_fault(const struct joining *joining, const struct finding *finding)
{
    if (finding->kind == FINDING_CONGESTED)
        return finding->evidence.congested.unknown_reason == UNKNOWN_CAUSE_CYCLE;
    bool is_of_tables = finding->kind == FINDING_ROUTING_LOOP ||
                        (finding->kind == FINDING_NO_ROUTE && !finding->port->number);
    return is_of_tables ? DIGEST(finding->kind, finding->related_port->index) : 0;
}

/* All the nodes that run one wrong version need the same update. */
static uint64_t by_firmware(const struct joining *joining, const struct finding *finding)
{
    return finding->kind == FINDING_FIRMWARE_MISMATCH ? firmware_digest(finding) : 0;
}

static uint64_t by_what_they_lack(const struct joining *joining, const struct finding *finding)
{
    return finding->kind == FINDING_UNEVEN_LINKS ? finding->evidence.uneven.group : 0;
}

static uint64_t by_link(const struct joining *joining, const struct finding *finding)
{
    struct ends ends = ends_of(finding);
    bool of_cable = kind_is(finding->kind, OF_CABLE) ||
                    FINDING_BIT(finding->kind) & (KIND(REROUTING) | KIND(ADAPTER_MISSING));
    if (!ends.end[0] || (!of_cable && finding->kind != FINDING_CANNOT_JOIN))
        return 0;
    return cable_digest(ends, of_cable);
}

uint64_t finding_planes_digest(const struct finding *finding)
{
    if (!finding_plane(finding))
        return 0;
    const struct port *place = finding_place(finding);
    if (!place->number)
        return node_chassis(place->node)->guid;
    return cable_digest(ends_of(finding), 0);
}

/* This step joins the same fault on several planes of a cable, or on several chips of a switch. */
static uint64_t by_planes(const struct joining *joining, const struct finding *finding)
{
    uint64_t place = finding_planes_digest(finding);
    return place ? DIGEST(place, finding->kind, finding->instance) : 0;
}

/* The standard counters count some of the same errors again. */
static uint64_t by_bit_errors(const struct joining *joining, const struct finding *finding)
{
    return finding->kind == FINDING_BIT_ERRORS || finding->kind == FINDING_PHYSICAL_ERRORS
               ? by_link(joining, finding)
               : 0;
}

static const struct step {
    uint64_t (*group_key)(const struct joining *joining,
                          const struct finding *finding); /* 0 for none */
    /* If there are any, one of these must be the primary, and silencing it silences its parts. */
    finding_set primaries;
    uint32_t least;       /* fewer than this, the primary included, may be chance */
    bool follows_effects; /* `join_effects` comes just before it */
} steps[] = {
    {by_lost_switch, KIND(SWITCH_LOST)},
    {by_host_that_went, KIND(HOST_DOWN)},
    {by_suspect_switch, KIND(SUSPECT_SWITCH)},
    {by_cause, CAUSE_FINDINGS},
    {by_unresponsive_node, .follows_effects = true},
    {by_swap},
    {by_miscabled_host},
    {by_routing_fault},
    {by_firmware},
    {by_what_they_lack, .least = 4},
    {by_bit_errors, KIND(BIT_ERRORS)},
    {by_link},
    {by_planes},
    {by_flapping_host},
    {by_host_without_links},
};

/* The oldest wins a tie, so that an incident keeps its identity while it grows. */
static bool outranks(const struct step *step, const struct finding *a, const struct finding *b)
{
    bool a_leads = step->primaries & FINDING_BIT(a->kind),
         b_leads = step->primaries & FINDING_BIT(b->kind);
    if (a_leads != b_leads)
        return a_leads;
    if (a->severity != b->severity)
        return a->severity > b->severity;
    if (a->impact != b->impact)
        return a->impact > b->impact;
    return a->kind != b->kind ? a->kind < b->kind : a->since < b->since;
}

struct finding_group {
    struct finding *primary;
    uint32_t size;
};

static bool may_join(const struct step *step, const struct finding *finding,
                     const struct finding_group *finding_group)
{
    if (!finding_group || finding_group->primary == finding || finding_group->size < step->least)
        return false;
    if (step->primaries && !(step->primaries & FINDING_BIT(finding_group->primary->kind)))
        return false;
    /* An alarm must not hide under mere information. */
    return finding_group->primary->severity > SEVERITY_INFO || finding->severity == SEVERITY_INFO;
}

static void take_step(const struct joining *joining, const struct step *step, finding_list *found)
{
    struct finding_group *finding_groups = allocate(found->count, sizeof *finding_groups),
                         **finding_group_of = allocate(found->count, sizeof *finding_group_of);
    struct u64_map by_group_key = {0};
    for (size_t i = 0; i < found->count; i++) {
        struct finding *finding = &found->items[i];
        bool is_free = !finding->part_of && !finding->ended &&
                       (finding->severity > SEVERITY_INFO || step->group_key == by_cause);
        uint64_t group_key = is_free ? step->group_key(joining, finding) : 0;
        if (!group_key)
            continue;
        group_key ^= (uint64_t)(finding->silenced && !step->primaries) << 63;
        if (!(finding_group_of[i] = u64_map_get(&by_group_key, group_key)))
            u64_map_put(&by_group_key, group_key, finding_group_of[i] = &finding_groups[i]);
        if (!finding_group_of[i]->size++ || outranks(step, finding, finding_group_of[i]->primary))
            finding_group_of[i]->primary = finding;
    }
    for (size_t i = 0; i < found->count; i++) {
        if (!may_join(step, &found->items[i], finding_group_of[i]))
            continue;
        found->items[i].part_of = finding_group_of[i]->primary->key;
        found->items[i].silenced |= finding_group_of[i]->primary->silenced;
    }
    u64_map_free(&by_group_key);
    free(finding_group_of);
    free(finding_groups);
}

static void index_finding(struct joining *joining, struct finding *finding)
{
    if (finding->kind == FINDING_SWITCH_LOST || finding->kind == FINDING_HOST_DOWN)
        u64_map_put(&joining->losses, node_host_key(finding_place(finding)->node), finding);
    else if (finding->kind == FINDING_UNRESPONSIVE && finding->peer &&
             node_is_switch(finding->peer->node))
        u64_map_put(&joining->unresponsive, finding->peer->node->guid, finding);
    else if (finding->kind == FINDING_SUSPECT_SWITCH)
        u64_map_put(&joining->suspects, finding->port->node->guid, finding);
    else if (finding->kind == FINDING_CONGESTED)
        u64_map_put(&joining->congested, finding->port->index, finding);
}

/* A primary may itself have become a part, and the whole of one that has ended may be gone. */
static void flatten(finding_list *found)
{
    struct u64_map by_key = {0};
    FOR_EACH (finding, found)
        u64_map_put(&by_key, finding->key, finding);
    FOR_EACH (finding, found) {
        const struct finding *whole = finding;
        for (size_t depth = 0; whole && whole->part_of && depth <= 2 * COUNT_OF(steps); depth++)
            whole = u64_map_get(&by_key, whole->part_of);
        bool is_sound = whole && whole != finding && !whole->part_of &&
                        (whole->severity > SEVERITY_INFO || finding->severity == SEVERITY_INFO);
        finding->part_of = is_sound ? whole->key : 0;
        finding->silenced |= is_sound && whole->silenced;
    }
    u64_map_free(&by_key);
}

void join_findings(const struct fabric *fabric, finding_list *found)
{
    struct joining joining = {fabric};
    FOR_EACH (finding, found)
        if (!finding->ended)
            index_finding(&joining, finding);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (steps[i].follows_effects)
            join_effects(found);
        take_step(&joining, &steps[i], found);
    }
    flatten(found);
    u64_map_free(&joining.losses);
    u64_map_free(&joining.unresponsive);
    u64_map_free(&joining.congested);
    u64_map_free(&joining.suspects);
}

bool part_needs_own_silence(const struct finding *part)
{
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i].primaries & FINDING_BIT(finding_primary(part)->kind) &&
            steps[i].group_key != by_bit_errors)
            return false;
    return part->severity > SEVERITY_INFO;
}
