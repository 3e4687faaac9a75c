#include "core/query/isolation.h"

#include "core/model/host.h"

#include <stdlib.h>

#define BAD_LINK_FINDINGS                                                    \
    (FAILING_CABLE_FINDINGS | KIND(PHYSICAL_ERRORS) | KIND(DEGRADED_WIDTH) | \
     KIND(DEGRADED_SPEED) | KIND(LINK_FLAP))
#define UNSOUND_FINDINGS (BAD_LINK_FINDINGS | KIND(UNRESPONSIVE))

static bool is_trunk_cable(const struct port *port)
{
    return port_is_trunk(port) && port_stands_for_cable(port) && !port->peer->replaced;
}

static const struct node *far_switch(const struct port *port)
{
    return node_chassis(port->peer->node);
}

/* This goes by what was last read, so that it also holds behind a link that is down just now. */
static bool has_link(const struct port *cable)
{
    FOR_EACH_PLANE (plane, cable)
        if (plane->peer && port_has_link(plane) && port_has_link(plane->peer))
            return true;
    return false;
}

static bool is_disabled(const struct port *cable)
{
    FOR_EACH_PLANE (plane, cable)
        if (port_physical_state(plane) != PHYSICAL_DISABLED)
            return false;
    return true;
}

/* A silence hides a fault from the ports' alarms, but the link carries traffic no better for it. */
static port_list silenced_faults_at(const struct fabric *fabric, const struct node *chassis)
{
    port_list ports = {0};
    FOR_EACH (finding, &fabric->findings) {
        if (!finding->silenced || !finding->port || finding->ended ||
            finding->severity == SEVERITY_INFO || !(FINDING_BIT(finding->kind) & UNSOUND_FINDINGS))
            continue;
        struct port *ends[] = {fabric->ports.items[finding->port->index], finding->port->peer};
        for (size_t i = 0; i < COUNT_OF(ends) && ends[i]; i++)
            if (node_chassis(ends[i]->node) == chassis)
                VECTOR_ADD(&ports, ends[i]);
    }
    return ports;
}

static bool is_bad(const struct port *cable, const port_list *silenced)
{
    FOR_EACH_PORT_IN (port, silenced)
        if (share_a_cable_end(port, cable))
            return true;
    FOR_EACH_PLANE (plane, cable) {
        bool is_inactive = plane->info.state == STATE_INIT || plane->info.state == STATE_ARMED;
        if (is_inactive || !link_is_up(plane) ||
            (plane->alarms | plane->peer->alarms) & UNSOUND_FINDINGS)
            return true;
    }
    return false;
}

bool finding_calls_for_isolation(const struct finding *finding)
{
    const struct port *port = finding->port;
    if (!port || finding->ended || finding->severity == SEVERITY_INFO || !port_is_trunk(port) ||
        port->is_internal || port->replaced || !port_is_trunk(cable_first(port)) ||
        !port_is_trunk(cable_first(port->peer)))
        return false;
    if (FINDING_BIT(finding->kind) & (KIND(LINK_DOWN) | KIND(MISSING_LINK)))
        return is_disabled(port) || is_disabled(port->peer);
    return FINDING_BIT(finding->kind) & BAD_LINK_FINDINGS;
}

/* The switches that can be reached from one end without the cable, as far as they are known yet. */
struct side {
    const struct port *end;
    VECTOR(const struct node *) switches;
    size_t visited;
};

struct search {
    struct side sides[2];
    uint8_t *side_of; /* by node index: 1 or 2, or 0 if it has not been found */
    bool have_met;
};

static void add_switch(struct search *search, int side, const struct node *node)
{
    uint8_t *mark = &search->side_of[node->index];
    search->have_met |= *mark && *mark != side + 1;
    if (*mark)
        return;
    *mark = side + 1;
    VECTOR_ADD(&search->sides[side].switches, node);
}

static bool is_complete(const struct side *side)
{
    return side->visited == side->switches.count;
}

static void visit_next(struct search *search, int which)
{
    struct side *side = &search->sides[which];
    const struct node *node = side->switches.items[side->visited++];
    FOR_EACH_CHIP (chip, node)
        FOR_EACH_PORT (port, chip)
            if (is_trunk_cable(port) && port != side->end && has_link(port))
                add_switch(search, which, far_switch(port));
}

/*
 * The search goes out from both ends in turn. In a fat tree they meet after a few switches, and
 * otherwise the smaller side runs out first, so the size of the fabric hardly matters.
 */
static struct search search_round(const struct fabric *fabric, const struct port *port)
{
    struct search search = {{{cable_first(port)}, {cable_first(port->peer)}},
                            allocate(fabric->nodes.count, sizeof *search.side_of)};
    for (int side = 0; side < 2; side++)
        add_switch(&search, side, node_chassis(search.sides[side].end->node));
    for (int side = 0;
         !search.have_met && !is_complete(&search.sides[0]) && !is_complete(&search.sides[1]);
         side = !side)
        visit_next(&search, side);
    return search;
}

static void search_release(struct search *search)
{
    free(search->sides[0].switches.items);
    free(search->sides[1].switches.items);
    free(search->side_of);
}

/* The side must be complete. The port is a switch's, or an adapter's; it may be NULL. */
static bool is_on_side(const struct search *search, int side, const struct port *port)
{
    if (port && !node_is_switch(port->node))
        port = port->peer;
    return port && search->side_of[node_chassis(port->node)->index] == side + 1;
}

static bool has_link_elsewhere(const struct search *search, int side, const struct host *host)
{
    FOR_EACH_HOST_LINK (link, host)
        if (port_has_link(link) && !is_on_side(search, side, link))
            return true;
    return false;
}

struct host_count {
    size_t all, with_other_links;
};

static struct host_count count_hosts(const struct fabric *fabric, struct search *search, int side)
{
    struct host_count count = {0};
    bool *is_counted = allocate(fabric->hosts.count, sizeof *is_counted);
    while (!is_complete(&search->sides[side]))
        visit_next(search, side);
    FOR_EACH (node, &search->sides[side].switches)
        FOR_EACH_CHIP (chip, *node)
            FOR_EACH_PORT (port, chip) {
                const struct host *host = link_host(port);
                if (!host || is_counted[host->index] || !port_has_link(port))
                    continue;
                is_counted[host->index] = true;
                count.all++;
                count.with_other_links += has_link_elsewhere(search, side, host);
            }
    free(is_counted);
    return count;
}

static void measure_cut(const struct fabric *fabric, struct search *search,
                        struct isolation *isolation)
{
    int cut = !is_complete(&search->sides[0]);
    struct host_count hosts = count_hosts(fabric, search, cut);
    if (2 * hosts.all > fabric->hosts.count) {
        struct host_count others = count_hosts(fabric, search, !cut);
        if (others.all < hosts.all) {
            cut = !cut;
            hosts = others;
        }
    }
    isolation->cut_switch = node_chassis(search->sides[cut].end->node);
    isolation->cut_hosts = hosts.all;
    isolation->hosts_with_other_links = hosts.with_other_links;
    isolation->cuts_off_sm = !isolation->lacks_sm && is_on_side(search, cut, fabric->master);
    isolation->cuts_off_us = is_on_side(search, cut, fabric->local);
    /* A file may not say where it was made, and the SM's host is then the likeliest place. */
    bool acts_on_cut_side = fabric->local ? isolation->cuts_off_us : isolation->cuts_off_sm;
    isolation->end = search->sides[acts_on_cut_side ? cut : !cut].end;
}

/* Gives the hops of our path to the switch, or SIZE_MAX if it is unknown or uses the cable. */
static size_t hops_avoiding_cable(const struct fabric *fabric, const struct port *port)
{
    const struct reachability *reachability = port_base(port)->reachability;
    if (!fabric->local || !reachability || !reachability->has_path || !reachability->reachable)
        return SIZE_MAX;
    const struct node *node = fabric->local->node;
    for (int hop = 0; hop < reachability->path.hops; hop++) {
        const struct port *exit = node_port(node, reachability->path.exit[hop]);
        if (!exit || !exit->peer || share_a_cable_end(exit, port) ||
            share_a_cable_end(exit->peer, port))
            return SIZE_MAX;
        node = exit->peer->node;
    }
    return node == port->node ? reachability->path.hops : SIZE_MAX;
}

/* Routes are shortest paths, so a MAD to the nearer end does not have to cross the bad cable. */
static const struct port *nearer_end(const struct fabric *fabric, const struct port *a,
                                     const struct port *b)
{
    return hops_avoiding_cable(fabric, b) < hops_avoiding_cable(fabric, a) ? b : a;
}

static void count_cables(const struct fabric *fabric, const struct port *end,
                         struct isolation *isolation)
{
    port_list silenced = silenced_faults_at(fabric, node_chassis(end->node));
    isolation->base = node_chassis(end->node);
    isolation->are_uplinks = end->peer->node->tier > end->node->tier;
    FOR_EACH_CHIP (chip, end->node)
        FOR_EACH_PORT (port, chip) {
            if (port == end || !is_trunk_cable(port) ||
                (isolation->are_uplinks && port->peer->node->tier <= chip->tier))
                continue;
            if (!has_link(port)) {
                isolation->down++;
                continue;
            }
            isolation->remaining++;
            isolation->bad += is_bad(port, &silenced);
            isolation->parallel += far_switch(port) == far_switch(end);
        }
    free(silenced.items);
}

/* Between switches of one tier, the one with fewer cables left has more to lose. */
static struct isolation count_at_lower_end(const struct fabric *fabric, const struct port *a,
                                           const struct port *b)
{
    struct isolation at_a = {.end = a}, at_b = {.end = b};
    count_cables(fabric, a, &at_a);
    count_cables(fabric, b, &at_b);
    if (at_a.are_uplinks || at_b.are_uplinks)
        return at_a.are_uplinks ? at_a : at_b;
    if (at_a.remaining != at_b.remaining)
        return at_a.remaining < at_b.remaining ? at_a : at_b;
    return a->index < b->index ? at_a : at_b;
}

static bool has_link_to_any(const struct node *node, const bool *is_wanted)
{
    FOR_EACH_CHIP (chip, node)
        FOR_EACH_PORT (port, chip)
            if (is_trunk_cable(port) && is_wanted[far_switch(port)->index] && has_link(port))
                return true;
    return false;
}

/* Up/down and fat-tree routing never go down and up again, so two leaves need a common spine. */
static size_t count_leaves_apart(const struct fabric *fabric, const struct port *uplink)
{
    const struct node *leaf = node_chassis(uplink->node), *spine = far_switch(uplink);
    size_t count = 0;
    if (leaf->tier != 1 || spine->uplinks)
        return 0;
    bool *is_kept = allocate(fabric->nodes.count, sizeof *is_kept);
    bool *is_seen = allocate(fabric->nodes.count, sizeof *is_seen);
    is_kept[leaf->index] = is_seen[leaf->index] = true;
    FOR_EACH_CHIP (chip, leaf)
        FOR_EACH_PORT (port, chip)
            if (is_trunk_cable(port) && port != uplink && has_link(port))
                is_kept[far_switch(port)->index] = true;
    FOR_EACH_CHIP (chip, spine)
        FOR_EACH_PORT (port, chip) {
            if (!is_trunk_cable(port) || !has_link(port) || far_switch(port)->tier != 1 ||
                is_seen[far_switch(port)->index])
                continue;
            is_seen[far_switch(port)->index] = true;
            count += !has_link_to_any(far_switch(port), is_kept);
        }
    free(is_kept);
    free(is_seen);
    return count;
}

static enum isolation_verdict verdict_of(const struct isolation *isolation)
{
    if (is_disabled(isolation->end))
        return ISOLATION_DONE;
    if (isolation->cut_hosts || isolation->cuts_off_sm || isolation->cuts_off_us)
        return ISOLATION_CUTS_OFF;
    /* Its traffic is shared among the others, which is no gain if half of them are bad too. */
    bool lacks_sound_cables = 2 * isolation->bad >= isolation->remaining;
    if (lacks_sound_cables || isolation->leaves_apart || isolation->lacks_sm ||
        isolation->cut_switch)
        return ISOLATION_RISKY;
    return ISOLATION_SAFE;
}

struct isolation isolation_of(const struct fabric *fabric, const struct port *port)
{
    assert(port_is_trunk(port));
    struct search search = search_round(fabric, port);
    const struct port *a = search.sides[0].end, *b = search.sides[1].end;
    struct isolation isolation = count_at_lower_end(fabric, a, b);
    const struct port *lower = isolation.end, *upper = lower == a ? b : a;
    isolation.lacks_sm = fabric->sm == SM_ABSENT;
    if (!search.have_met) {
        measure_cut(fabric, &search, &isolation);
    } else {
        isolation.end = nearer_end(fabric, lower, upper);
        if (isolation.are_uplinks && !isolation.parallel)
            isolation.leaves_apart = count_leaves_apart(fabric, lower);
    }
    if (is_disabled(a) || is_disabled(b))
        isolation.end = is_disabled(a) ? a : b;
    isolation.verdict = verdict_of(&isolation);
    search_release(&search);
    return isolation;
}

enum addressing isolation_addressing(const struct fabric *fabric, const struct isolation *isolation,
                                     const struct port *plane)
{
    bool is_on_cut_side = node_chassis(plane->node) == isolation->cut_switch;
    bool loses_sm = fabric->master && is_on_cut_side != isolation->cuts_off_sm;
    if (!isolation->lacks_sm && !loses_sm)
        return BY_GUID;
    if (hops_avoiding_cable(fabric, plane) != SIZE_MAX)
        return BY_DIRECT_PATH;
    /* The switches on our side keep their forwarding tables while they have no SM. */
    return port_lid(plane) ? BY_SWITCH_LID : BY_GUID;
}
