#include "probe/discover/patrol.h"

enum {
    SMPS_A_SECOND = 1000,
    SMPS_A_PEER = 3,
    LAPS_A_PEER_QUERY = 8, /* how often a lap also asks who is there, and what it is called */
};

#define SHORTEST_LAP SECOND

/* The SMPs that visiting this port costs; 0 if it is not this lap's business. */
static int visit(struct patrol *patrol, struct map_port *port, bool up_lap, unsigned lap_count)
{
    if (!port->endpoint || !is_reachable(port->endpoint) || map_is_up(port) != up_lap)
        return 0;
    bool thorough = up_lap && lap_count % LAPS_A_PEER_QUERY == LAPS_A_PEER_QUERY - 1;
    if (thorough && map_forwards(&patrol->probe->map, port) && !faces_silence(port)) {
        ports_read_link(patrol->ports, port);
        return 1 + SMPS_A_PEER;
    }
    ports_read(patrol->ports, port);
    return 1;
}

/* Returns what is left of the budget. */
static int advance(struct patrol *patrol, struct patrol_lap *lap, int budget, micros now)
{
    while (budget > 0) {
        if (lap->node >= patrol->probe->map.nodes.count) {
            if (now - lap->began < SHORTEST_LAP)
                break;
            *lap = (struct patrol_lap){.count = lap->count + 1, .began = now};
        }
        struct map_node *node = patrol->probe->map.nodes.items[lap->node];
        budget -= visit(patrol, &node->ports[lap->port], lap == &patrol->up_lap, lap->count);
        if (lap->port++ == node->info.port_count) {
            lap->node++;
            lap->port = 0;
        }
    }
    return budget;
}

void patrol_step(struct patrol *patrol, micros now)
{
    /* While the lane is busy, the walk has more pressing things to ask, or the last step is not
     * through. */
    if (now < patrol->due || engine_is_busy(patrol->probe->engine, SMP_LANE))
        return;
    /* Under a cap on MADs, the counters come first. */
    double cap = patrol->probe->config.engine.max_rate,
           rate = cap > 0 ? LESSER(cap / 10, SMPS_A_SECOND) : SMPS_A_SECOND;
    int budget = (int)GREATER(rate * to_seconds(CHORE_PERIOD), 2);
    int unspent = advance(patrol, &patrol->down_lap, budget / 2, now);
    unspent = advance(patrol, &patrol->up_lap, budget - budget / 2 + unspent, now);
    patrol->due = now + (micros)((budget - unspent) / rate * SECOND);
}
