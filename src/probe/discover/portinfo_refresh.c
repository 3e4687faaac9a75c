#include "probe/discover/portinfo_refresh.h"

enum {
    SMPS_A_PERIOD = 1000, /* of a second or a sweep, whichever is longer */
    SMPS_A_PEER = 3,
    PASSES_A_PEER_QUERY = 8, /* how often a pass also asks who is there, and what it is called */
    MOST_HALVINGS = 3,
};
#define SHORTEST_PASS SECOND

static enum pass_kind pass_of(const struct probe_context *probe, const struct topo_port *port)
{
    if (!topo_is_up(port))
        return PASS_DOWN;
    return probe->has_master && awaits_activation(port) ? PASS_INACTIVE : PASS_UP;
}

/* Returns the number of SMPs that the visit costs, or 0 if this pass does not cover the port. */
static int visit(struct portinfo_refresh *refresh, struct topo_port *port, enum pass_kind kind)
{
    if (!port->endpoint || !is_reachable(port->endpoint) || pass_of(refresh->probe, port) != kind)
        return 0;
    if (refresh->probe->config.only.limits_port_info &&
        !probe_reads_counters_of(refresh->probe, port))
        return 0;
    bool thorough = kind == PASS_UP &&
                    refresh->passes[kind].count % PASSES_A_PEER_QUERY == PASSES_A_PEER_QUERY - 1;
    if (thorough && topo_forwards(&refresh->probe->topology, port) && !faces_unresponsive(port)) {
        ports_read_link(refresh->ports, port);
        return 1 + SMPS_A_PEER;
    }
    ports_read(refresh->ports, port);
    return 1;
}

/* A pass is due at once while it is under way, and otherwise when the next one begins. */
static micros pass_due(const struct portinfo_refresh *refresh, enum pass_kind kind)
{
    const struct refresh_pass *pass = &refresh->passes[kind];
    if (pass->node < refresh->probe->topology.nodes.count)
        return 0;
    if (kind == PASS_INACTIVE)
        return pass->began + 2 * SHORTEST_PASS;
    return pass->began + MAX(SHORTEST_PASS, refresh->probe->config.delay / 2);
}

/* Returns what is left of the budget. */
static int advance(struct portinfo_refresh *refresh, enum pass_kind kind, int budget, micros now)
{
    struct refresh_pass *pass = &refresh->passes[kind];
    while (budget > 0) {
        if (pass->node >= refresh->probe->topology.nodes.count) {
            if (now < pass_due(refresh, kind))
                break;
            *pass = (struct refresh_pass){.count = pass->count + 1, .began = now};
        }
        struct topo_node *node = refresh->probe->topology.nodes.items[pass->node];
        budget -= visit(refresh, &node->ports[pass->port], kind);
        if (pass->port++ == node->info.port_count) {
            pass->node++;
            pass->port = 0;
        }
    }
    return budget;
}

/* Returns the rate in SMPs a second. A second with loss halves it, and one without doubles it. */
static double set_send_rate(struct portinfo_refresh *refresh, micros now)
{
    const struct probe_config *config = &refresh->probe->config;
    if (now - refresh->paced >= SECOND) {
        uint64_t lost = engine_totals(refresh->probe->engine).lost;
        micros seconds = (now - refresh->paced) / SECOND;
        if (lost > refresh->lost)
            refresh->halvings = MIN(refresh->halvings + 1, MOST_HALVINGS);
        else
            refresh->halvings -= (unsigned)MIN(seconds, (micros)refresh->halvings);
        refresh->lost = lost;
        refresh->paced = now;
    }
    /* Under a cap on MADs, the counters come first. */
    double cap = config->engine.max_rate > 0 ? config->engine.max_rate / 10 : SMPS_A_PERIOD;
    return MIN(cap, SMPS_A_PERIOD / to_seconds(MAX(config->delay, SECOND))) /
           (1U << refresh->halvings);
}

void portinfo_refresh_step(struct portinfo_refresh *refresh, micros now)
{
    /* A busy queue means that the walk has more urgent queries, or the last step is unfinished. */
    if (now < refresh->due || engine_is_busy(refresh->probe->engine, SMP_QUEUE))
        return;
    double rate = set_send_rate(refresh, now);
    int budget = (int)MAX(rate * to_seconds(PERIODIC_INTERVAL), PASS_KIND_COUNT + 1);
    int left = budget;
    /* Each pass may take half of what the earlier ones have left, and the last all of it. */
    for (int kind = 0; kind < PASS_KIND_COUNT; kind++) {
        int allowed = kind == PASS_UP ? left : left / 2;
        left -= allowed - advance(refresh, kind, allowed, now);
    }
    refresh->due = now + (micros)((budget - left) / rate * SECOND);
}

int portinfo_refresh_lend(struct portinfo_refresh *refresh, int wanted, micros now)
{
    if (now < refresh->next_loan)
        return 0;
    double rate = set_send_rate(refresh, now);
    double period = to_seconds(MAX(refresh->probe->config.delay, SECOND));
    int lent = MIN(wanted, MAX((int)(rate * period / 2), 1));
    micros pause = (micros)(lent / rate * SECOND);
    refresh->due = MAX(refresh->due, now) + pause;
    refresh->next_loan = now + 2 * pause;
    return lent;
}

micros portinfo_refresh_next_deadline(const struct portinfo_refresh *refresh)
{
    if (engine_is_busy(refresh->probe->engine, SMP_QUEUE))
        return NEVER;
    micros next = NEVER;
    for (int kind = 0; kind < PASS_KIND_COUNT; kind++)
        next = MIN(next, pass_due(refresh, kind));
    return MAX(next, refresh->due);
}
