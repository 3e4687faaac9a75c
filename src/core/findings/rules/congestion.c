/*
 * The top of a congestion table is usually a victim. A port waits because the switch that it sends
 * to cannot pass its packets on, so we follow waiting ports downstream until we reach a host that
 * takes its data slowly, or a port that is simply full.
 */
#include "core/findings/rules/rules.h"

#include <math.h>
#include <stdlib.h>

#define FULL_LOAD 0.9
/* A port that waits less than this share of another's waiting can hardly be what holds it up. */
#define PLAUSIBLE_SHARE 0.25
/* One candidate is preferred to another only if it waits this many times as much. */
#define DOMINANCE 2.0

enum outcome { UNVISITED, VISITING, SLOW_HOST, FULL, TRACED, NO_SIGN, UNREADABLE, SEVERAL, CYCLE };

struct pressure {
    const struct port *root, *next;
    float ratio, load, waiting;
    uint32_t victims;
    uint8_t outcome;
    bool congested, full, blamed;
};

struct analysis {
    const struct fabric *fabric;
    struct pressure *ports; /* by port index */
    uint8_t *levels;        /* by node index: hops from the nearest host, plus one; 0 if none */
};

static struct pressure *pressure_of(const struct analysis *analysis, const struct port *port)
{
    return &analysis->ports[port->index];
}

static void measure_levels(struct analysis *analysis)
{
    const struct fabric *fabric = analysis->fabric;
    VECTOR(const struct node *) queue = {0};
    analysis->levels = allocate(fabric->nodes.count, 1);
    FOR_EACH (node, &fabric->nodes) {
        if (node_is_host(*node)) {
            analysis->levels[(*node)->index] = 1;
            VECTOR_ADD(&queue, *node);
        }
    }
    for (size_t i = 0; i < queue.count; i++) {
        const struct node *node = queue.items[i];
        FOR_EACH_PORT (port, node) {
            if (!port->peer || !node_is_switch(port->peer->node) ||
                analysis->levels[port->peer->node->index])
                continue;
            analysis->levels[port->peer->node->index] =
                LESSER(analysis->levels[node->index] + 1, UINT8_MAX);
            VECTOR_ADD(&queue, port->peer->node);
        }
    }
    free(queue.items);
}

static bool leads_down(const struct analysis *analysis, const struct port *port)
{
    return port->peer &&
           analysis->levels[port->peer->node->index] < analysis->levels[port->node->index];
}

/* How well `exit` would explain the waiting of `port`, which feeds its switch. 0 is not at all. */
static int plausibility(const struct analysis *analysis, const struct port *port,
                        const struct port *exit)
{
    const struct pressure *own = pressure_of(analysis, port), *other = pressure_of(analysis, exit);
    if ((!other->congested && !other->full) || (exit->peer && exit->peer->node == port->node))
        return 0;
    int strength = other->congested && other->waiting >= own->waiting * PLAUSIBLE_SHARE ? 3
                   : other->full                                                        ? 2
                                                                                        : 1;
    /* In a tree, a packet that has started down does not turn up again. */
    bool turns_up = leads_down(analysis, port) && !leads_down(analysis, exit);
    return turns_up ? strength : strength + 3;
}

static void trace(struct analysis *analysis, const struct port *port, int depth);

/* Among equally plausible exits, all must lead to one root, or one must wait far more than the
 * rest. */
static void choose_exit(struct analysis *analysis, const struct port *port, int best, int depth)
{
    const struct port *chosen = NULL;
    FOR_EACH_PORT (exit, port->peer->node) {
        if (plausibility(analysis, port, exit) != best)
            continue;
        trace(analysis, exit, depth + 1);
        if (!chosen ||
            pressure_of(analysis, exit)->waiting > pressure_of(analysis, chosen)->waiting)
            chosen = exit;
    }
    if (!chosen)
        return;

    struct pressure *own = pressure_of(analysis, port), *winner = pressure_of(analysis, chosen);
    bool contested = false;
    FOR_EACH_PORT (exit, port->peer->node) {
        struct pressure *rival = pressure_of(analysis, exit);
        if (plausibility(analysis, port, exit) != best)
            continue;
        rival->blamed |= rival->outcome == FULL;
        contested |= rival->root != winner->root &&
                     !(winner->congested && winner->waiting >= rival->waiting * DOMINANCE);
    }
    own->next = chosen;
    own->root = contested ? NULL : winner->root;
    own->outcome = contested                                                     ? SEVERAL
                   : winner->root                                                ? TRACED
                   : winner->outcome == VISITING || winner->outcome == UNVISITED ? CYCLE
                                                                                 : winner->outcome;
}

static void trace(struct analysis *analysis, const struct port *port, int depth)
{
    struct pressure *own = pressure_of(analysis, port);
    if (own->outcome != UNVISITED || depth > MAX_HOPS)
        return;
    if (own->full || port_faces_host(port)) {
        own->outcome = own->full ? FULL : SLOW_HOST;
        own->root = port;
        own->blamed |= own->congested;
        return;
    }
    if (!port->peer || !node_is_switch(port->peer->node)) {
        own->outcome = UNREADABLE;
        return;
    }

    int best = 0;
    bool blind = !port->peer->activity;
    own->outcome = VISITING;
    FOR_EACH_PORT (exit, port->peer->node) {
        best = GREATER(best, plausibility(analysis, port, exit));
        blind |= port_is_up(exit) && isnan(pressure_of(analysis, exit)->ratio);
    }
    if (best)
        choose_exit(analysis, port, best, depth);
    else
        own->outcome = blind ? UNREADABLE : NO_SIGN;
}

static size_t measure_pressure(struct analysis *analysis, enum scope scope)
{
    const struct fabric *fabric = analysis->fabric;
    size_t congested = 0;
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        struct figures figures = port_figures(fabric, port, scope);
        struct pressure *pressure = pressure_of(analysis, port);
        *pressure = (struct pressure){
            .ratio = (float)figures.ratio,
            .load = (float)figures.load,
            .waiting = isnan(figures.waiting) ? 0 : (float)figures.waiting,
            .congested = figures_congested(&figures, fabric->policy),
            .full = figures.load >= FULL_LOAD,
        };
        congested += pressure->congested;
    }
    return congested;
}

static void report(struct diagnosis *diagnosis, const struct port *port,
                   const struct pressure *pressure)
{
    if (pressure->congested) {
        struct finding *finding =
            diagnosis_add(diagnosis, FINDING_CONGESTED, SEVERITY_WARNING, port);
        finding->cause = pressure->root;
        finding->cause_peer = pressure->root ? pressure->root->peer : NULL;
        finding->next = pressure->next;
        finding->evidence.congested.ratio = pressure->ratio;
        finding->evidence.congested.doubt = pressure->outcome == CYCLE        ? DOUBT_CYCLE
                                            : pressure->outcome == SEVERAL    ? DOUBT_SEVERAL
                                            : pressure->outcome == UNREADABLE ? DOUBT_UNREADABLE
                                            : pressure->root                  ? DOUBT_NONE
                                                                              : DOUBT_NO_SIGN;
    }
    if (pressure->blamed) {
        enum finding_kind kind =
            pressure->outcome == FULL ? FINDING_OVERSUBSCRIBED : FINDING_SLOW_RECEIVER;
        struct finding *finding = diagnosis_add(diagnosis, kind, SEVERITY_WARNING, port);

        finding->evidence.root.load = pressure->load;
        finding->evidence.root.victims = pressure->victims;
        finding->evidence.root.faces_host = port_faces_host(port);
        finding->evidence.root.degraded =
            link_shortfall(diagnosis->fabric, port, WIDTH) > SHORTFALL_HELD ||
            link_shortfall(diagnosis->fabric, port, SPEED) > SHORTFALL_HELD;
        finding->evidence.root.rate = link_rate(port);
    }
}

void find_congestion(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    struct analysis analysis = {.fabric = fabric,
                                .ports = allocate(fabric->ports.count, sizeof(struct pressure))};
    if (measure_pressure(&analysis, diagnosis->scope)) {
        measure_levels(&analysis);
        FOR_EACH_PORT_IN (port, &fabric->listed) {
            const struct pressure *pressure = pressure_of(&analysis, port);
            if (!pressure->congested)
                continue;
            trace(&analysis, port, 0);
            if (pressure->root && pressure->root != port)
                pressure_of(&analysis, pressure->root)->victims++;
        }
        FOR_EACH_PORT_IN (port, &fabric->listed)
            report(diagnosis, port, pressure_of(&analysis, port));
    }
    free(analysis.ports);
    free(analysis.levels);
}

static struct text direction(const struct port *port, const struct port *peer)
{
    return peer ? text_of("%s -> %s", port_label(port).s, port_label(peer).s) : port_label(port);
}

void explain_congested(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    static const char *const doubts[] = {
        [DOUBT_NO_SIGN] = "no port further on waits or is full",
        [DOUBT_UNREADABLE] = "ports further on cannot be read",
        [DOUBT_SEVERAL] = "several causes meet further on",
        [DOUBT_CYCLE] = "the waiting ports form a cycle",
    };
    const struct port *cause = finding->cause;
    text_add(&out->what, "%s waits %s ticks a packet", direction(finding->port, finding->peer).s,
             text_quantity(finding->evidence.congested.ratio).s);
    if (!cause) {
        text_add(&out->what, "; cause unknown, since %s.",
                 doubts[finding->evidence.congested.doubt]);
        text_add(&out->next, "%s",
                 finding->evidence.congested.doubt == DOUBT_CYCLE
                     ? "Check the routing for a credit loop."
                     : "Look at the ports of the switch that it sends to.");
    } else if (cause == finding->port) {
        text_add(&out->what, ", and the congestion starts here.");
        text_add(&out->next, "See this port's other finding.");
    } else {
        text_add(&out->what, ", held up by %s.", direction(cause, finding->cause_peer).s);
        text_add(&out->next, "Nothing here: it is a victim. Cure %s.", port_label(cause).s);
    }
}

void explain_slow_receiver(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct port *port = finding->port;
    text_add(&out->what, "%s is a slow receiver: it keeps %s waiting",
             finding->peer ? port_label(finding->peer).s : "A host", port_label(port).s);
    if (!isnan(finding->evidence.root.load))
        text_add(&out->what, " and takes %.0f%% of its link", finding->evidence.root.load * 100);
    if (finding->evidence.root.victims)
        text_add(&out->what, ", which holds up %s",
                 text_count(finding->evidence.root.victims, "more port").s);
    text_add(&out->what, ".");
    text_add(&out->next, "Check that host's PCIe link, CPU governor and memory.");
}

void explain_oversubscribed(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    const struct port *port = finding->port;
    bool degraded = finding->evidence.root.degraded;
    text_add(&out->what, "%s is oversubscribed: it is %.0f%% full",
             direction(port, finding->peer).s, finding->evidence.root.load * 100);
    if (finding->evidence.root.victims)
        text_add(&out->what, " and holds up %s",
                 text_count(finding->evidence.root.victims, "port").s);
    if (degraded)
        text_add(&out->what, ", and it is degraded, at %s",
                 rate_text(finding->evidence.root.rate).s);
    text_add(&out->what, ".");
    text_add(
        &out->next, "%s",
        degraded ? "Repair the link first: it carries less than it could."
        : finding->evidence.root.faces_host
            ? "Many senders aim at one host: spread that work, or give the host more bandwidth."
            : "Too many routes share this link: check the routing, the jobs' placement and missing "
              "links.");
}
