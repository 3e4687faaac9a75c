#include "probe/poll/tracer.h"

#define TRACE_PERIOD (2 * SECOND)

static void trace_from(struct tracer *tracer, struct topo_port *arrival);

static void on_forwarding_block(void *context, void *subject, const struct answer *answer)
{
    struct tracer *tracer = context;
    struct topo_node *node = subject;
    tracer->is_asking = false;
    if (answer->outcome != ANSWERED)
        return;
    unsigned exit = answer->data[tracer->lid % LIDS_A_BLOCK];
    struct reading reading = {READING_FORWARD, 0, {node->guid, exit}, .forwarded_lid = tracer->lid};
    probe_emit(tracer->probe, &reading);
    if (exit && exit <= node->info.port_count)
        trace_from(tracer, node->ports[exit].peer);
}

static void trace_from(struct tracer *tracer, struct topo_port *arrival)
{
    if (!arrival || !topo_is_switch(arrival->node) || !is_reachable(arrival->endpoint) ||
        tracer->hops++ > MAX_HOPS)
        return;
    struct query query = {SMP_BY_PATH, SMP_FORWARDING_TABLE, tracer->lid / LIDS_A_BLOCK};
    query.priority = PRIORITY_URGENT;
    tracer->is_asking = true;
    probe_ask(tracer->probe, arrival->endpoint, &query, on_forwarding_block, tracer, arrival->node);
}

micros tracer_next_deadline(const struct tracer *tracer)
{
    return tracer->ends.count && !tracer->is_asking ? tracer->due : NEVER;
}

void tracer_step(struct tracer *tracer, micros now)
{
    if (now < tracer_next_deadline(tracer))
        return;
    struct topo_port *from =
        topology_find(&tracer->probe->topology, tracer->ends.from[tracer->next]);
    const struct topo_port *to =
        topology_find(&tracer->probe->topology, tracer->ends.to[tracer->next]);
    tracer->next = (tracer->next + 1) % tracer->ends.count;
    tracer->due = tracer->next ? now : now + TRACE_PERIOD;
    if (!from || !to || !to->endpoint->address.lid)
        return;
    tracer->lid = to->endpoint->address.lid;
    tracer->hops = 0;
    trace_from(tracer, topo_is_switch(from->node) ? from : from->peer);
}

void tracer_set_routes(struct tracer *tracer, const struct route_ends *ends)
{
    tracer->ends = *ends;
    tracer->next = 0;
    tracer->due = 0;
}
