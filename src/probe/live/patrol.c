/*
 * Rereads PortInfo in rotation, for the changes that no counter or timeout hints at: a link that
 * comes up, a new Enabled value, a new name. Ports that are down have a lap of their own, so that a
 * new link is seen soon however many are up.
 */
#include "probe/live/parts.h"

enum {
    SMPS_A_SECOND = 1000,
    SMPS_A_GREETING = 3,
    LAPS_A_GREETING = 8, /* how often a lap also asks who is there, and what it is called */
};

#define SHORTEST_LAP SECOND

/* The SMPs that visiting this port costs; 0 if it is not this lap's business. */
static int visit(struct prober *prober, struct map_port *port, bool up_lap, unsigned lap_count)
{
    if (!port->endpoint || !port->endpoint->reachable || map_is_up(port) != up_lap)
        return 0;
    bool thorough = up_lap && lap_count % LAPS_A_GREETING == LAPS_A_GREETING - 1;
    if (thorough && map_forwards(&prober->map, port) && !port->silence) {
        walk_recheck(prober, port);
        return 1 + SMPS_A_GREETING;
    }
    walk_inspect(prober, port);
    return 1;
}

/* Returns what is left of the budget. */
static int advance(struct prober *prober, struct lap *lap, int budget, micros now)
{
    while (budget > 0) {
        if (lap->node >= prober->map.nodes.count) {
            if (now - lap->began < SHORTEST_LAP)
                break;
            *lap = (struct lap){.count = lap->count + 1, .began = now};
        }
        struct map_node *node = prober->map.nodes.items[lap->node];
        budget -= visit(prober, &node->ports[lap->port], lap == &prober->up_lap, lap->count);
        if (lap->port++ == node->info.port_count) {
            lap->node++;
            lap->port = 0;
        }
    }
    return budget;
}

void patrol_step(struct prober *prober, micros now)
{
    /* While the lane is busy, the walk has more pressing things to ask, or the last step is not
     * through. */
    if (now < prober->patrol_due || engine_is_busy(prober->engine, SMP_LANE))
        return;
    /* Under a cap on MADs, the counters come first. */
    double cap = prober->config.engine.max_rate,
           rate = cap > 0 ? LESSER(cap / 10, SMPS_A_SECOND) : SMPS_A_SECOND;
    int budget = (int)GREATER(rate * to_seconds(CHORE_PERIOD), 2);
    int unspent = advance(prober, &prober->down_lap, budget / 2, now);
    unspent = advance(prober, &prober->up_lap, budget - budget / 2 + unspent, now);
    prober->patrol_due = now + (micros)((budget - unspent) / rate * SECOND);
}
