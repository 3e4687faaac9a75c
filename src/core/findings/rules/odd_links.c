#include "core/findings/rules/odd_links.h"

#include "core/model/host.h"
#include "core/model/names.h"

#include <ctype.h>
#include <string.h>

enum { ALL_LINKS = 1, TRUNKS = 2, LEAST_LINKS = 4 };

/* A file that gives a port's state also says what the link could be, or has the masks. */
static bool has_only_rate(const struct port *port)
{
    return port->peer && !port->plane && !port->is_internal && port->is_primary_end &&
           (!port->node->info.device || !port->peer->node->info.device) &&
           port->info.state == STATE_UNKNOWN && port->peer->info.state == STATE_UNKNOWN;
}

/* The adapter's own name keeps its digits, since a host may have slower ones for storage. */
static uint64_t likeness(const struct port *port)
{
    if (port_is_trunk(port))
        return DIGEST(TRUNKS);
    const struct port *end = node_is_switch(port->node) ? port->peer : port;
    struct text name = text_of("%s", end->node->name);
    size_t host_length = node_is_anonymous(end->node) ? 0 : strcspn(name.s, " "), kept = 0;
    for (size_t i = 0; i < name.length; i++)
        if (i >= host_length || !isdigit((unsigned char)name.s[i]))
            name.s[kept++] = name.s[i];
    return DIGEST(digest_of(name.s, kept), end->number);
}

void rate_tally_add(struct u64_map *tallies, uint64_t key, const struct port *port)
{
    struct rate_tally *tally = u64_map_get(tallies, key);
    if (!tally)
        u64_map_put(tallies, key, tally = NEW(struct rate_tally));
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        unsigned active = link_active(port, property);
        tally->links[property] += active != 0;
        tally->at[property][active ? __builtin_ctz(active) : 0] += active != 0;
    }
}

void odd_links_count(const struct fabric *fabric, struct u64_map *tallies)
{
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!has_only_rate(port))
            continue;
        rate_tally_add(tallies, DIGEST(ALL_LINKS), port);
        rate_tally_add(tallies, likeness(port), port);
    }
}

struct comparison {
    unsigned usual; /* the most that three quarters reach, or 0 if that is no more than this link */
    bool is_rare;   /* It is the only link below that, or at most one in ten are. */
};

static struct comparison compare(const struct rate_tally *tally, const struct negotiation *link)
{
    size_t links = tally->links[link->property], reaching = 0;
    for (int bit = LANE_BITS - 1; links >= LEAST_LINKS && 1U << bit > link->active; bit--) {
        reaching += tally->at[link->property][bit];
        if (4 * reaching >= 3 * links)
            return (struct comparison){1U << bit, links - reaching <= MAX(links / 10, 1)};
    }
    return (struct comparison){0};
}

/* A switch can do what any of its links does. Of an adapter, only similar ones can tell. */
static bool may_reach(const struct node *node, enum link_property property, unsigned wanted)
{
    FOR_EACH_PORT (port, node)
        if (link_active(port, property) >= wanted)
            return true;
    return !node_is_switch(node);
}

void odd_links_check(const struct u64_map *tallies, const struct port *port,
                     struct negotiation *link)
{
    if (!has_only_rate(port))
        return;
    assert(link->active);
    struct comparison similar = compare(u64_map_get(tallies, likeness(port)), link);
    struct comparison all = compare(u64_map_get(tallies, DIGEST(ALL_LINKS)), link);
    if (!similar.usual && !all.is_rare)
        return;
    link->shortfall = SHORTFALL_LIKELY;
    link->by_similar = true;
    link->likely = similar.usual ? similar.usual : all.usual;
    link->may_be_older = !similar.is_rare || !may_reach(port->node, link->property, link->likely) ||
                         !may_reach(port->peer->node, link->property, link->likely);
}
