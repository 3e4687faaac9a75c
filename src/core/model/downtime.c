/* Notices when a switch goes and when it is back, even if it was only between two sweeps. */
#include "core/model/downtime.h"

#include "core/model/update.h"

#include <stdlib.h>

/* A switch with fewer links than this may lose them all by chance. */
enum { LEAST_LINKS_FOR_A_RESTART = 3 };

static bool is_gone(const struct node *node)
{
    const struct port *base_port = node_port(node, 0);
    if (!base_port || !base_port->out_of_reach || node->replaced)
        return false;
    FOR_EACH_PORT (port, node)
        if (port_is_up(port))
            return false;
    return true;
}

/* A switch whose links are up and that does not answer is unresponsive, not lost. */
static bool is_hung(const struct node *node)
{
    FOR_EACH_PORT (port, node)
        if (port->peer && port->peer->unresponsive)
            return true;
    return false;
}

/*
 * Returns, by node index, whether links that were last seen up lead to the node from our own port.
 * What lies behind a hung switch is out of reach, and is not lost for that.
 */
static bool *find_connected(const struct fabric *fabric)
{
    bool *connected = allocate(fabric->nodes.count, sizeof *connected);
    VECTOR(const struct node *) queue = {0};
    connected[fabric->local->node->index] = true;
    VECTOR_ADD(&queue, fabric->local->node);
    for (size_t i = 0; i < queue.count; i++) {
        FOR_EACH_PORT (port, queue.items[i]) {
            const struct port *peer = port->peer;
            if (!peer || !node_is_switch(peer->node) || connected[peer->node->index] ||
                !port_has_link(port) || !port_has_link(peer))
                continue;
            connected[peer->node->index] = true;
            VECTOR_ADD(&queue, peer->node);
        }
    }
    free(queue.items);
    return connected;
}

/* A switch has restarted if all its links went down since the sweep before last. */
static bool has_restarted(const struct fabric *fabric, const struct node *node)
{
    micros from = fabric->previous_sweep - fabric->sweep.delay - OUTAGE_LEAD;
    size_t links = 0;
    FOR_EACH_PORT (port, node) {
        if (!port_is_up(port) || !port->peer || port->peer->node->is_aggregation ||
            port->is_internal)
            continue;
        if (!port_outages(port)->last || port_outages(port)->last < from ||
            downtime_covers(fabric, &node->downtime, port_outages(port)->last))
            return false;
        links++;
    }
    return links >= LEAST_LINKS_FOR_A_RESTART;
}

void update_switch_downtimes(struct fabric *fabric)
{
    /* With our own link down, nothing is known of any. */
    if (!fabric->local || !port_is_up(fabric->local))
        return;
    bool *connected = NULL;
    FOR_EACH (each, &fabric->nodes) {
        struct node *node = *each;
        if (!node_is_switch(node))
            continue;
        bool was_gone = downtime_lasts(&node->downtime);
        bool may_be_lost = is_gone(node) && !was_gone && !is_hung(node);
        if (may_be_lost && !connected)
            connected = find_connected(fabric);
        micros since =
            downtime_is_recent(fabric, &node->downtime) ? node->downtime.since : fabric->now;
        if (may_be_lost && !connected[node->index])
            node->downtime = (struct downtime){since};
        else if (was_gone && !is_gone(node))
            node->downtime.until = fabric->now;
        else if (!was_gone && has_restarted(fabric, node))
            node->downtime = (struct downtime){since, fabric->now};
    }
    free(connected);
}

/* Outages are counted at a sweep, so the margins grow with the delay. */
static micros trail(const struct fabric *fabric)
{
    return OUTAGE_TRAIL + fabric->sweep.delay;
}

bool downtime_covers(const struct fabric *fabric, const struct downtime *downtime, micros time)
{
    return downtime->since && time >= downtime->since - OUTAGE_LEAD - 2 * fabric->sweep.delay &&
           (!downtime->until || time <= downtime->until + trail(fabric));
}

bool downtime_is_recent(const struct fabric *fabric, const struct downtime *downtime)
{
    return downtime->since &&
           (!downtime->until || fabric->now <= downtime->until + trail(fabric) + OUTAGE_MEMORY);
}

struct downtime host_downtime(const struct fabric *fabric, const struct host *host)
{
    micros newest = 0, first = NEVER, back = 0;
    size_t links = 0, down = 0, together = 0;
    FOR_EACH_HOST_LINK (link, host)
        newest = MAX(newest, port_outages(link)->last);
    FOR_EACH_HOST_LINK (link, host) {
        bool with_the_rest =
            port_outages(link)->last && newest - port_outages(link)->last <= trail(fabric);
        if (!with_the_rest && port_has_link(link))
            return (struct downtime){0};
        /* The planes of one cable go down together without their host. */
        links += !link->is_later_plane;
        down += !link->is_later_plane && !port_has_link(link);
        together += !link->is_later_plane && with_the_rest;
        if (with_the_rest)
            first = MIN(first, port_outages(link)->before &&
                                       fabric->now - port_outages(link)->before < OUTAGE_MEMORY
                                   ? port_outages(link)->before
                                   : port_outages(link)->last);
        if (port_has_link(link))
            back = MAX(back, MAX(link->state_since, port_outages(link)->last));
    }
    if (!newest || links < 2 || (together < 2 && down < links))
        return (struct downtime){0};
    return (struct downtime){first, back};
}
