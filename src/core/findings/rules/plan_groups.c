/*
 * topology.conf often calls its switches s0, s1 and so on. Such a switch is taken to be the one
 * that most of its hosts are on. It may also stand for several, if no other hosts are on those.
 */
#include "core/findings/rules/plan_check.h"

#include "core/model/planes.h"

#include <stdlib.h>
#include <string.h>

/* One host apart from so many is in the wrong place, even on a switch that the plan leaves out. */
enum { LEAST_HOSTS_BESIDE_A_STRAY = 3 };

/* What is known of one of the fabric's switches. */
struct tally {
    const char *user; /* the plan's name for the switch of one of its hosts */
    bool is_shared;   /* Hosts of another of the plan's switches are on it too. */
    const struct checked_cable *group, *last_host;
    size_t hosts; /* of that group */
};

/* These are the hosts of one line. */
struct host_group {
    struct checked_cable *first, *end;
    size_t present, switches;
    const struct node *home; /* the switch that has the most of them */
};

static const struct node *switch_at(const struct port *port)
{
    return link_is_up(port) && node_is_switch(port->peer->node) ? node_chassis(port->peer->node)
                                                                : NULL;
}

static void note_user(struct tally *tallies, const struct checked_cable *host)
{
    const char *name = host->planned->ends[1].name;
    FOR_EACH_ALIAS (alias, &host->ends[0]) {
        FOR_EACH_PORT (port, alias->node) {
            if (!switch_at(port))
                continue;
            struct tally *tally = &tallies[switch_at(port)->index];
            tally->is_shared |= tally->user && strcasecmp(tally->user, name) != 0;
            tally->user = name;
        }
    }
}

static void count_host(struct tally *tallies, struct host_group *group,
                       const struct checked_cable *host)
{
    bool is_present = false;
    FOR_EACH_ALIAS (alias, &host->ends[0]) {
        FOR_EACH_PORT (port, alias->node) {
            const struct node *node = switch_at(port);
            if (!node || tallies[node->index].last_host == host)
                continue;
            struct tally *tally = &tallies[node->index];
            group->switches += tally->group != group->first;
            tally->hosts = tally->group == group->first ? tally->hosts + 1 : 1;
            tally->group = group->first;
            tally->last_host = host;
            if (!group->home || tally->hosts > tallies[group->home->index].hosts)
                group->home = node;
            is_present = true;
        }
    }
    group->present += is_present;
}

/* Gives the host's switch that has the most of its group, or NULL if it is on none. */
static const struct node *best_switch(const struct tally *tallies, const struct checked_cable *host)
{
    const struct node *best = NULL;
    FOR_EACH_ALIAS (alias, &host->ends[0]) {
        FOR_EACH_PORT (port, alias->node) {
            const struct node *node = switch_at(port);
            if (node && (!best || tallies[node->index].hosts > tallies[best->index].hosts))
                best = node;
        }
    }
    return best;
}

/* Gives the switch that the host should be on, or NULL if that cannot be told. */
static const struct node *place_host(const struct tally *tallies, const struct host_group *group,
                                     struct checked_cable *host)
{
    const struct node *own = best_switch(tallies, host);
    size_t at_home = tallies[group->home->index].hosts;
    if (host->planned->is_block)
        return own;
    if (!own)
        return group->switches == 1 ? group->home : NULL;
    const struct tally *tally = &tallies[own->index];
    if (2 * tally->hosts > group->present)
        return own;
    if (2 * at_home <= group->present) {
        host->outcome = tally->is_shared ? CABLE_SCATTERED : host->outcome;
        return own;
    }
    bool is_alone = tally->hosts == 1 && at_home >= LEAST_HOSTS_BESIDE_A_STRAY;
    return tally->is_shared || is_alone ? group->home : own;
}

static void infer_switch(struct plan_check *check, struct tally *tallies, struct host_group *group)
{
    for (const struct checked_cable *host = group->first; host < group->end; host++)
        count_host(tallies, group, host);
    for (struct checked_cable *host = group->first; group->home && host < group->end; host++) {
        const struct node *node = place_host(tallies, group, host);
        if (node)
            host->ends[1] = plan_end_of_switch(&check->index, node);
        host->is_inferred = node != NULL;
    }
}

void plan_infer_switches(struct plan_check *check)
{
    struct tally *tallies = allocate(check->fabric->nodes.count, sizeof *tallies);
    FOR_EACH (cable, &check->cables)
        if (cable->planned->is_loose && !cable->planned->is_block)
            note_user(tallies, cable);
    for (size_t first = 0, end = 0; first < check->cables.count; first = end) {
        struct checked_cable *cables = check->cables.items;
        const char *name = cables[first].planned->ends[1].name;
        while (end < check->cables.count && !strcmp(cables[end].planned->ends[1].name, name))
            end++;
        if (cables[first].planned->is_loose && !cables[first].ends[1].nodes)
            infer_switch(check, tallies, &(struct host_group){&cables[first], &cables[end]});
    }
    free(tallies);
}
