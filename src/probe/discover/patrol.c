#include "probe/discover/patrol.h"

enum {
    SMPS_A_PERIOD = 1000, /* of a second or a sweep, whichever is longer */
    SMPS_A_PEER = 3,
    LAPS_A_PEER_QUERY = 8, /* how often a lap also asks who is there, and what it is called */
    MOST_HALVINGS = 3,
};
#define SHORTEST_LAP SECOND

static enum lap_kind lap_of(const struct probe *probe, const struct map_port *port)
{
    if (!map_is_up(port))
        return LAP_DOWN;
    return probe->has_master && awaits_activation(port) ? LAP_INACTIVE : LAP_UP;
}

/* The SMPs that visiting this port costs; 0 if it is not this lap's business. */
static int visit(struct patrol *patrol, struct map_port *port, enum lap_kind kind)
{
    if (!port->endpoint || !is_reachable(port->endpoint) || lap_of(patrol->probe, port) != kind)
        return 0;
    bool thorough =
        kind == LAP_UP && patrol->laps[kind].count % LAPS_A_PEER_QUERY == LAPS_A_PEER_QUERY - 1;
    if (thorough && map_forwards(&patrol->probe->map, port) && !faces_silence(port)) {
        ports_read_link(patrol->ports, port);
        return 1 + SMPS_A_PEER;
    }
    ports_read(patrol->ports, port);
    return 1;
}

/* When the lap has ports to visit: at once while it is under way, and else when the next begins. */
static micros lap_due(const struct patrol *patrol, enum lap_kind kind)
{
    const struct patrol_lap *lap = &patrol->laps[kind];
    if (lap->node < patrol->probe->map.nodes.count)
        return 0;
    if (kind == LAP_INACTIVE)
        return lap->began + 2 * SHORTEST_LAP;
    return lap->began + GREATER(SHORTEST_LAP, patrol->probe->config.delay / 2);
}

/* Returns what is left of the budget. */
static int advance(struct patrol *patrol, enum lap_kind kind, int budget, micros now)
{
    struct patrol_lap *lap = &patrol->laps[kind];
    while (budget > 0) {
        if (lap->node >= patrol->probe->map.nodes.count) {
            if (now < lap_due(patrol, kind))
                break;
            *lap = (struct patrol_lap){.count = lap->count + 1, .began = now};
        }
        struct map_node *node = patrol->probe->map.nodes.items[lap->node];
        budget -= visit(patrol, &node->ports[lap->port], kind);
        if (lap->port++ == node->info.port_count) {
            lap->node++;
            lap->port = 0;
        }
    }
    return budget;
}

/* SMPs a second. A second with loss halves it, and one without doubles it again. */
static double set_pace(struct patrol *patrol, micros now)
{
    const struct probe_config *config = &patrol->probe->config;
    if (now - patrol->paced >= SECOND) {
        uint64_t lost = engine_totals(patrol->probe->engine).lost;
        micros seconds = (now - patrol->paced) / SECOND;
        if (lost > patrol->lost)
            patrol->halvings = LESSER(patrol->halvings + 1, MOST_HALVINGS);
        else
            patrol->halvings -= (unsigned)LESSER(seconds, (micros)patrol->halvings);
        patrol->lost = lost;
        patrol->paced = now;
    }
    /* Under a cap on MADs, the counters come first. */
    double cap = config->engine.max_rate > 0 ? config->engine.max_rate / 10 : SMPS_A_PERIOD;
    return LESSER(cap, SMPS_A_PERIOD / to_seconds(GREATER(config->delay, SECOND))) /
           (1U << patrol->halvings);
}

void patrol_step(struct patrol *patrol, micros now)
{
    /* While the lane is busy, the walk has more pressing things to ask, or the last step is not
     * through. */
    if (now < patrol->due || engine_is_busy(patrol->probe->engine, SMP_LANE))
        return;
    double rate = set_pace(patrol, now);
    int budget = (int)GREATER(rate * to_seconds(CHORE_SPACING), LAP_KIND_COUNT + 1), allowed = 0,
        unspent = 0;
    /* Each lap may take half of what the earlier ones have left, and the last all of it. */
    for (int kind = 0, left = budget; kind < LAP_KIND_COUNT; kind++, left += unspent - allowed) {
        allowed = kind == LAP_UP ? left : left / 2;
        unspent = advance(patrol, kind, allowed, now);
    }
    patrol->due = now + (micros)((budget - unspent) / rate * SECOND);
}

micros patrol_next_deadline(const struct patrol *patrol)
{
    if (engine_is_busy(patrol->probe->engine, SMP_LANE))
        return NEVER;
    micros next = NEVER;
    for (int kind = 0; kind < LAP_KIND_COUNT; kind++)
        next = LESSER(next, lap_due(patrol, kind));
    return GREATER(next, patrol->due);
}
