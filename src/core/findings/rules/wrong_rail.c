/* On a fabric cabled by rail, a leaf has the same adapter of each host. */
#include "core/findings/rules/rules.h"
#include "core/model/host.h"
#include "core/model/planes.h"

#include <string.h>

/* A leaf needs this many adapters of one name to count as that rail. */
enum { LEAST_ON_A_RAIL = 4 };

/* Gives the peer's rail, as in " mlx5_3", or NULL unless its host has several adapters. */
static const char *rail_behind(const struct port *port)
{
    const struct node *adapter = port->peer ? port->peer->node : NULL;
    return adapter && adapter->host && adapter->host->adapters->next_of_host && *node_rail(adapter)
               ? node_rail(adapter)
               : NULL;
}

/* Gives the rail that three quarters of the switch's adapters are on, by a vote, or NULL. */
static const char *rail_of(const struct node *leaf)
{
    const char *leader = NULL, *rail;
    int lead = 0, all = 0, votes = 0;
    FOR_EACH_PORT (port, leaf) {
        if (!(rail = rail_behind(port)))
            continue;
        leader = lead ? leader : rail;
        lead += strcmp(rail, leader) ? -1 : 1;
        all++;
    }
    FOR_EACH_PORT (port, leaf)
        votes += leader && (rail = rail_behind(port)) && !strcmp(rail, leader);
    return votes >= LEAST_ON_A_RAIL && votes < all && 4 * votes >= 3 * all ? leader : NULL;
}

/* A host that names its adapters in another way has none that belongs here, or has it here too. */
static void check_port(struct diagnosis *diagnosis, const struct port *port, const char *rail)
{
    FOR_EACH_HOST_CABLE (link, port->peer->node->host)
        if (rail_behind(link->peer) && !strcmp(rail_behind(link->peer), rail) &&
            node_chassis(link->peer->node) != node_chassis(port->node))
            PUT_EVIDENCE(diagnosis_add(diagnosis, FINDING_WRONG_RAIL, SEVERITY_WARNING, port->peer),
                         port_key(link));
}

static void find_wrong_rails(struct diagnosis *diagnosis)
{
    FOR_EACH (node, &diagnosis->fabric->nodes) {
        const char *rail = (*node)->tier == 1 && !(*node)->replaced ? rail_of(*node) : NULL;
        if (!rail)
            continue;
        FOR_EACH_PORT (port, *node)
            if (rail_behind(port) && strcmp(rail_behind(port), rail) != 0 && link_is_up(port))
                check_port(diagnosis, port, rail);
    }
}

const struct rule wrong_rail_rule = {.find = find_wrong_rails, .rests_on_layout = true};

void explain_wrong_rail(const struct fabric *fabric, const struct finding *finding,
                        struct explanation *out)
{
    /* The evidence is the adapter of the same host that belongs on this switch. */
    const struct port *mate = fabric_port(fabric, EVIDENCE(finding, struct port_key));
    out->impact = finding_far_end(finding);
    text_add(&out->what, "%s is on the wrong rail: it is cabled to %s, where %s belongs.",
             port_label(finding->port).s, port_label(finding->peer).s,
             mate ? port_label(mate).s : "another");
    text_add(
        &out->next,
        "Swap the cables at the host, unless it just numbers its adapters in a different order.");
}
