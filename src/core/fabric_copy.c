/*
 * Makes, frees and copies a fabric. A plain member is copied by assignment and needs nothing here.
 * A pointer needs a line where its structure is copied, and one where it is freed if it is owned.
 */

#include "core/findings/findings.h"
#include "core/model/update.h"

#include <stdlib.h>

struct fabric *fabric_new(const struct policy *policy)
{
    return duplicate(&(struct fabric){.policy = policy, .events = NEW(struct event_log)},
                     sizeof(struct fabric));
}

static void free_port(struct port *port)
{
    if (port->activity) {
        counter_state_release(&port->activity->counter_state);
        history_clear(&port->activity->history);
        free(port->activity->recent_errors);
    }
    if (port->trace)
        counter_state_release(&port->trace->counter_state);
    free(port->activity);
    free(port->trace);
    free(port->phy);
    free(port->outages);
    free(port->unresponsive);
    free(port->reachability);
    free(port->attributes.bytes);
    free(port);
}

static void free_node(struct node *node)
{
    free(node->ports);
    free(node->attributes.bytes);
    free(node->forwarding.items);
    free(node);
}

static void release(struct fabric *fabric)
{
    index_clear(fabric);
    FOR_EACH (port, &fabric->ports)
        free_port(*port);
    FOR_EACH (node, &fabric->nodes)
        free_node(*node);
    u64_map_free(&fabric->by_guid);
    free(fabric->nodes.items);
    free(fabric->ports.items);
    free(fabric->unplaced.items);
    free(fabric->unjudged.items);
    free(fabric->log.items);
    free(fabric->traced.items);
    free(fabric->findings.items);
    free(fabric->restored.items);
    free(fabric->routing.findings.items);
    free(fabric->routing.routes.items);
    shares_free(fabric->shares);
    free(fabric->events);
}

void fabric_clear(struct fabric *fabric)
{
    struct event_log *events = NEW(struct event_log);
    events->count = events->forgotten = fabric->events->count;
    release(fabric);
    *fabric = (struct fabric){.policy = fabric->policy,
                              .reference = fabric->reference,
                              .version = fabric->version + 1,
                              .index = fabric->index,
                              .events = events,
                              .event_sink = fabric->event_sink};
}

void fabric_free(struct fabric *fabric)
{
    if (fabric)
        release(fabric);
    free(fabric);
}

/* Gives the copy's port for one of the original's. NULL and a reference's ports stay the same. */
static const struct port *remap_port(const struct fabric *original, const struct fabric *copy,
                                     const struct port *port)
{
    bool is_own =
        port && port->index < original->ports.count && original->ports.items[port->index] == port;
    return is_own ? copy->ports.items[port->index] : port;
}

static void unshare_port(const struct fabric *copy, struct port *port)
{
    port->node = copy->nodes.items[port->node->index];
    port->node->ports[port->number] = port;
    if (port->peer)
        port->peer = copy->ports.items[port->peer->index];
    if (port->next_plane)
        port->next_plane = copy->ports.items[port->next_plane->index];
    if (UNSHARE(port->activity, 1)) {
        counter_state_unshare(&port->activity->counter_state);
        history_unshare(&port->activity->history);
        UNSHARE(port->activity->recent_errors, 1);
    }
    if (UNSHARE(port->trace, 1))
        counter_state_unshare(&port->trace->counter_state);
    UNSHARE(port->phy, 1);
    UNSHARE(port->outages, 1);
    UNSHARE(port->unresponsive, 1);
    UNSHARE(port->reachability, 1);
    UNSHARE(port->attributes.bytes, port->attributes.size);
}

static void unshare_node(struct fabric *copy, struct node *node)
{
    UNSHARE(node->ports, node->port_slots);
    UNSHARE(node->attributes.bytes, node->attributes.size);
    VECTOR_UNSHARE(&node->forwarding);
    u64_map_put(&copy->by_guid, node->guid, node);
}

static void unshare_findings(const struct fabric *original, const struct fabric *copy,
                             finding_list *findings)
{
    VECTOR_UNSHARE(findings);
    FOR_EACH (finding, findings) {
        const struct port **ports[] = {
            &finding->port,       &finding->peer, &finding->reference_port, &finding->cause,
            &finding->cause_peer, &finding->next, &finding->related_port};
        for (size_t i = 0; i < COUNT_OF(ports); i++)
            *ports[i] = remap_port(original, copy, *ports[i]);
    }
}

struct fabric *fabric_snapshot(const struct fabric *fabric)
{
    struct fabric *copy = duplicate(fabric, sizeof *fabric);
    copy->by_guid = (struct u64_map){0};
    VECTOR_UNSHARE(&copy->nodes);
    FOR_EACH (node, &copy->nodes)
        unshare_node(copy, UNSHARE(*node, 1));
    VECTOR_UNSHARE(&copy->ports);
    FOR_EACH (port, &copy->ports)
        UNSHARE(*port, 1);
    FOR_EACH (port, &copy->ports)
        unshare_port(copy, *port);
    index_unshare(copy);
    unshare_port_list(copy, &copy->traced);
    copy->local = remap_port(fabric, copy, fabric->local);
    copy->master = remap_port(fabric, copy, fabric->master);
    unshare_findings(fabric, copy, &copy->findings);
    unshare_findings(fabric, copy, &copy->restored);
    unshare_findings(fabric, copy, &copy->routing.findings);
    VECTOR_UNSHARE(&copy->routing.routes);
    VECTOR_UNSHARE(&copy->unplaced);
    VECTOR_UNSHARE(&copy->unjudged);
    VECTOR_UNSHARE(&copy->log);
    copy->shares = shares_copy(fabric->shares);
    UNSHARE(copy->events, 1);
    return copy;
}
