#include "probe/control/guards.h"

#include "probe/poll/agents.h"

static bool may_cut(const struct probe_context *probe, const struct topo_port *port,
                    struct text *refusal)
{
    const struct topo_port *local = probe->topology.local->base_port;
    if (port == local || port->peer == local)
        return fail_with(refusal, "Refused: this is the link that we manage the fabric through. Do "
                                  "it from another host.");
    if (!topo_is_switch(port->node))
        return fail_with(refusal,
                         "Refused: only a switch's port can be brought back once it is down.");
    if (port->peer && port->peer == port->endpoint->via)
        return fail_with(
            refusal,
            "Refused: we manage this switch through this very link. Act on its other end (o).");
    return true;
}

struct topo_port *guards_end_to_retrain(const struct probe_context *probe, struct topo_port *port)
{
    struct topo_port *ends[] = {port, port->peer};
    struct text refusal;
    for (int i = 0; i < 2; i++) {
        /* With no switch there is nothing else to lose, and our own port is always in reach. */
        bool is_back_to_back =
            ends[i] == probe->topology.local->base_port && !topo_is_switch(ends[!i]->node);
        if (is_back_to_back || may_cut(probe, ends[i], &refusal))
            return ends[i];
    }
    return NULL;
}

static bool may_restore(const struct probe_context *probe, struct topo_port *port,
                        struct text *refusal)
{
    if (!topo_is_up(port) || !port->peer || !is_reachable(port->peer->endpoint) ||
        !port->peer->endpoint->address.lid)
        return fail_with(
            refusal, "Refused: the link must be up, and both its ends must answer and have a LID.");
    return guards_end_to_retrain(probe, port) || may_cut(probe, port, refusal);
}

bool guards_allow(const struct probe_context *probe, const struct action *action,
                  struct text *refusal)
{
    struct topo_port *port = topology_find(&probe->topology, action->port);
    if (!probe->config.allow_writes)
        return fail_with(refusal, "Refused: --allow-writes was not given.");
    if (!port || !port->number || !is_reachable(port->endpoint))
        return fail_with(refusal, "Refused: that port cannot be reached.");
    /* A Set writes the LID back, and a port may take no Set that gives it none. */
    if (!port->endpoint->address.lid)
        return fail_with(refusal,
                         "Refused: that port has no LID. Let a subnet manager give it one first.");
    if (action->kind == ACTION_RESTORE)
        return may_restore(probe, port, refusal);
    if (action->kind == ACTION_CLEAR)
        return agent_is_readable(probe, port->endpoint) ||
               fail_with(refusal, "Refused: that port does not answer counter queries.");
    if (action->kind == ACTION_ENABLE && topo_is_up(port))
        return fail_with(refusal,
                         "That port is enabled already."); /* and the same Set would retrain it */
    if (action->kind != ACTION_SET_ENABLED)
        return may_cut(probe, port, refusal);
    if (!topo_is_up(port))
        return fail_with(refusal, "Refused: a port that is down does not tell what it supports.");
    if (port->peer && !(action->enabled & port->peer->info.lanes[action->property].enabled))
        return fail_with(
            refusal,
            "Refused: the other end enables none of that, so the link would not come up again.");
    return true;
}
