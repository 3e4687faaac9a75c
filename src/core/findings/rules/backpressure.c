#include "core/findings/rules/backpressure.h"

#include <stdlib.h>

/*
 * An exit holds others up only while it has a queue, which is likely only when it is busy nearly
 * all the time. To this power, an exit that is 90% busy counts a quarter as much as a full one.
 */
#define STEEPNESS 12
/* An exit that waits for this share of its busy time only passes on what holds it up. */
#define PASSES_ON 0.2F
/* No exit explains a port's waiting unless some exit is busy for nearly as long. */
#define LEAST_COVER 0.8F
/* An exit this busy explains it, even beside others that cannot be read. */
#define SURELY_FULL 0.9F
/* However the sums come out, some of what enters a switch from below may turn round in it. */
#define LEAST_LOCAL 0.05F
/* Exits with less of the weight than this are not followed. */
#define NEGLIGIBLE 0.01F

enum { UNVISITED, VISITING, VISITED };
enum way { DOWN = -1, ACROSS, UP };

struct exit {
    const struct port *port;
    const struct node *leads_to;
    float weight;
    enum way way;
};

/* What is worked out once for each switch. */
struct switch_flows {
    struct exit *exits; /* NULL until then */
    size_t count;
    float local; /* the share of its downward traffic that came from below */
    bool is_blind;
};

struct tracing {
    const struct fabric *fabric;
    struct pressure *ports;
    struct switch_flows *switches;      /* by node index */
    VECTOR(const struct port *) traced; /* each after those that it waits for */
    float *shares; /* by port index: room to add them up, and all zeros otherwise */
};

static struct pressure *pressure_of(const struct tracing *tracing, const struct port *port)
{
    assert(port);
    return &tracing->ports[port->index];
}

static float busy(const struct pressure *pressure)
{
    return fminf(pressure->load + pressure->stall, 1);
}

/* Any unit will do where no rate is known, since only ports of one switch are compared. */
static float capacity_of(const struct port *port)
{
    return isnan(link_capacity(port)) ? 1 : (float)link_capacity(port);
}

static enum way way_of(const struct port *port)
{
    if (!port->peer || !node_is_switch(port->peer->node))
        return DOWN;
    int own = port->node->tier, far = port->peer->node->tier;
    if (!node_is_switch(port->node) || far > own)
        return UP;
    return far < own ? DOWN : ACROSS;
}

static const struct switch_flows *flows_of(struct tracing *tracing, const struct node *node)
{
    struct switch_flows *flows = &tracing->switches[node->index];
    float sent_down = 0, came_down = 0;
    if (flows->exits)
        return flows;
    flows->exits = allocate(node->port_slots, sizeof *flows->exits);
    FOR_EACH_PORT (port, node) {
        const struct pressure *exit = pressure_of(tracing, port);
        flows->is_blind |= port_has_link(port) && !exit->is_known &&
                           !(port->peer && port->peer->node->is_aggregation);
        if (!exit->is_known)
            continue;
        /* Waiting shows a queue even in bursts, which leave an exit far from busy on the whole. */
        float has_queue = powf(busy(exit), STEEPNESS) + exit->stall * exit->stall;
        flows->exits[flows->count++] =
            (struct exit){port, port->peer ? port->peer->node : NULL,
                          has_queue * busy(exit) * capacity_of(port), way_of(port)};
        if (way_of(port) == DOWN)
            sent_down += exit->load * capacity_of(port);
        else
            came_down += pressure_of(tracing, port->peer)->load * capacity_of(port);
    }
    /* All that comes from above goes on down, so only the rest can have come from below. */
    flows->local = sent_down > 0 ? fmaxf(1 - came_down / sent_down, LEAST_LOCAL) : 1;
    return flows;
}

/* The weight is 0 if no shortest path takes the exit, since none turns back or goes up again. */
static float weight_of(const struct switch_flows *flows, const struct port *port, enum way way,
                       const struct exit *exit)
{
    bool is_flat = port->peer->node->tier <= 1; /* as a torus is, whose switches all have hosts */
    if (exit->leads_to == port->node || (way == DOWN && exit->way != DOWN) ||
        (way == ACROSS && exit->way != DOWN && !is_flat))
        return 0;
    return way == UP && exit->way == DOWN ? exit->weight * flows->local : exit->weight;
}

static bool ends_at_a_node(const struct port *port)
{
    return port_faces_host(port) || (port->peer && !node_is_switch(port->peer->node) &&
                                     port->peer->node->info.type != NODE_UNKNOWN);
}

/* The share of the waiting for this exit that is the exit's own doing. */
static float own_share(const struct port *port, const struct pressure *exit)
{
    return ends_at_a_node(port) || !exit->is_congested
               ? 1
               : fmaxf(1 - exit->stall / busy(exit) / PASSES_ON, 0);
}

typedef VECTOR(uint32_t) index_list;

static void add_share(struct tracing *tracing, index_list *roots, uint32_t root, float share)
{
    if (!(share > 0))
        return;
    if (tracing->shares[root] == 0)
        VECTOR_ADD(roots, root);
    tracing->shares[root] += share;
}

static void keep_largest(struct tracing *tracing, const index_list *roots, struct cause_share *kept)
{
    FOR_EACH (root, roots) {
        struct cause_share cause_shares = {*root, tracing->shares[*root]};
        tracing->shares[*root] = 0;
        for (struct cause_share *place = kept; place < kept + KEPT_ROOTS; place++) {
            struct cause_share smaller = *place;
            if (cause_shares.share > place->share) {
                *place = cause_shares;
                cause_shares = smaller;
            }
        }
    }
}

static void trace(struct tracing *tracing, const struct port *port, int depth);

static void share_out(struct tracing *tracing, const struct port *port,
                      const struct switch_flows *flows, float total, int depth)
{
    struct pressure *own = pressure_of(tracing, port);
    const struct exit *end = flows->exits + flows->count;
    enum way way = way_of(port);
    index_list roots = {0};
    float heaviest = 0;
    /* All tracing comes first, since it adds shares up too. */
    for (const struct exit *exit = flows->exits; exit < end; exit++)
        if (weight_of(flows, port, way, exit) >= NEGLIGIBLE * total)
            trace(tracing, exit->port, depth + 1);
    for (const struct exit *exit = flows->exits; exit < end; exit++) {
        const struct pressure *further = pressure_of(tracing, exit->port);
        float share = weight_of(flows, port, way, exit) / total;
        if (share < NEGLIGIBLE)
            continue;
        float its_own = own_share(exit->port, further);
        add_share(tracing, &roots, exit->port->index, share * its_own);
        for (int i = 0; i < KEPT_ROOTS; i++)
            add_share(tracing, &roots, further->cause_shares[i].port,
                      share * (1 - its_own) * further->cause_shares[i].share);
        if (share > heaviest) {
            heaviest = share;
            own->next = exit->port;
            own->unknown_reason = further->visit == VISITED &&
                                          further->unknown_reason != UNKNOWN_CAUSE_NONE &&
                                          !further->cause_shares[0].share && its_own == 0
                                      ? further->unknown_reason
                                      : UNKNOWN_CAUSE_SEVERAL;
        }
    }
    keep_largest(tracing, &roots, own->cause_shares);
    own->total_weight = total;
    VECTOR_ADD(&tracing->traced, port);
    free(roots.items);
}

static void trace(struct tracing *tracing, const struct port *port, int depth)
{
    struct pressure *own = pressure_of(tracing, port);
    if (own->visit != UNVISITED || !own->is_congested || ends_at_a_node(port) || depth > MAX_HOPS)
        return;
    own->visit = VISITING;
    own->unknown_reason = UNKNOWN_CAUSE_UNREADABLE;
    if (port->peer && port->peer->activity) {
        const struct switch_flows *flows = flows_of(tracing, port->peer->node);
        enum way way = way_of(port);
        float total = 0, busiest = 0;
        for (const struct exit *exit = flows->exits; exit < flows->exits + flows->count; exit++) {
            float weight = weight_of(flows, port, way, exit);
            total += weight;
            busiest = weight > 0 ? fmaxf(busiest, busy(pressure_of(tracing, exit->port))) : busiest;
        }
        if (total > 0 && busiest >= (flows->is_blind ? SURELY_FULL : LEAST_COVER * own->stall))
            share_out(tracing, port, flows, total, depth);
        else if (!flows->is_blind)
            own->unknown_reason = UNKNOWN_CAUSE_NO_SIGN;
    }
    own->visit = VISITED;
}

/* A port's waiting, and that of the ports which wait for it, goes to the exits it waits for. */
static void pass_impact_on(struct tracing *tracing, const struct port *port)
{
    const struct pressure *own = pressure_of(tracing, port);
    const struct switch_flows *flows = flows_of(tracing, port->peer->node);
    enum way way = way_of(port);
    float capacity = (float)link_capacity(port);
    for (const struct exit *exit = flows->exits; exit < flows->exits + flows->count; exit++) {
        float share = weight_of(flows, port, way, exit) / own->total_weight;
        if (share < NEGLIGIBLE)
            continue;
        struct pressure *further = pressure_of(tracing, exit->port);
        float its_own = own_share(exit->port, further),
              waiting = share * (own->stall + own->passed_on);
        further->impact += its_own * waiting;
        further->passed_on += (1 - its_own) * waiting;
        further->blocked += its_own * share * own->stall * capacity;
    }
}

static bool waits_for_similar(const struct tracing *tracing, const struct port *port)
{
    FOR_EACH_PORT (exit, port->peer->node)
        if (pressure_of(tracing, exit)->in_cycle && exit->peer->node != port->node)
            return true;
    return false;
}

/* Some ports wait and send nothing. This drops those of them that wait for no other such port,
 * until only cycles and what feeds them are left. */
static void find_cycles(struct tracing *tracing)
{
    VECTOR(const struct port *) dead = {0};
    FOR_EACH_PORT_IN (port, &tracing->fabric->linked_ports)
        if (pressure_of(tracing, port)->is_dead && port_is_trunk(port) &&
            !pressure_of(tracing, port)->cause_shares[0].share)
            pressure_of(tracing, VECTOR_ADD(&dead, port))->in_cycle = true;
    for (bool dropped = true; dropped;) {
        dropped = false;
        FOR_EACH (port, &dead) {
            struct pressure *pressure = pressure_of(tracing, *port);
            if (pressure->in_cycle && !waits_for_similar(tracing, *port)) {
                pressure->in_cycle = false;
                dropped = true;
            }
        }
    }
    free(dead.items);
}

static size_t measure(struct tracing *tracing, enum scope scope)
{
    const struct fabric *fabric = tracing->fabric;
    size_t congested = 0;
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        struct rates rates = port_rates(fabric, port, scope);
        struct time_shares shares =
            scope == SCOPE_INTERVAL ? port->smoothed : rates_time_shares(&rates, port);
        if (isnan(rates.ratio) && isnan(rates.load))
            continue;
        struct pressure *pressure = pressure_of(tracing, port);
        *pressure = (struct pressure){shares.load, shares.stall, true,
                                      rates_congested(&rates, fabric->policy)};
        pressure->is_dead = pressure->is_congested && rates.tx_bytes == 0;
        congested += pressure->is_congested;
    }
    return congested;
}

struct pressure *trace_backpressure(const struct fabric *fabric, enum scope scope)
{
    struct tracing tracing = {fabric, allocate(fabric->ports.count, sizeof *tracing.ports)};
    if (!measure(&tracing, scope)) {
        free(tracing.ports);
        return NULL;
    }
    tracing.switches = allocate(fabric->nodes.count, sizeof *tracing.switches);
    tracing.shares = allocate(fabric->ports.count, sizeof *tracing.shares);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        struct pressure *pressure = pressure_of(&tracing, port);
        if (pressure->is_congested && ends_at_a_node(port))
            pressure->impact += pressure->stall;
        trace(&tracing, port, 0);
    }
    while (tracing.traced.count)
        pass_impact_on(&tracing, tracing.traced.items[--tracing.traced.count]);
    free(tracing.traced.items);
    find_cycles(&tracing);
    for (size_t i = 0; i < fabric->nodes.count; i++)
        free(tracing.switches[i].exits);
    free(tracing.switches);
    free(tracing.shares);
    return tracing.ports;
}
