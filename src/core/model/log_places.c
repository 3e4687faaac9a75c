#include "core/model/log_places.h"

/* A switch is found at its port 0, and a file may know an adapter only by its port's GUID. */
static struct found_place find_guid(const struct log_finder *finder, uint64_t guid)
{
    const struct port *port = u64_map_get(&finder->by_guid, guid);
    const struct node *node = port ? port->node : fabric_node(finder->fabric, guid);
    if (!node || node_is_switch(node))
        return (struct found_place){node};
    if (!port)
        port = node_first_link(node);
    return (struct found_place){node, port ? port->number : 0};
}

/* A LID may have gone to another port since, so it serves only where the log gives no GUID. */
static struct found_place find_address(const struct log_finder *finder,
                                       const struct log_place *place)
{
    if (place->guid)
        return find_guid(finder, place->guid);
    const struct port *port = finder->is_foreign ? NULL : u64_map_get(&finder->by_lid, place->lid);
    if (!port)
        return (struct found_place){0};
    return (struct found_place){port->node, node_is_switch(port->node) ? 0 : port->number};
}

/* A host that the log names may be absent because it is down, so hosts prove nothing. */
static bool is_foreign(const struct log_finder *finder)
{
    bool names_any = false;
    FOR_EACH (entry, &finder->fabric->log) {
        if (!entry->place.guid)
            continue;
        if (find_guid(finder, entry->place.guid).node)
            return false;
        names_any |= entry->event == LOG_PERIOD || entry->event == LOG_TRAP_128 ||
                     entry->event == LOG_LINK_DOWN;
    }
    return names_any && finder->fabric->counts.links;
}

struct log_finder log_finder_of(const struct fabric *fabric)
{
    struct log_finder finder = {fabric, .manager = fabric->master};
    unsigned sm_lid = 0;
    FOR_EACH (port, &fabric->ports) {
        const struct port_info *info = &(*port)->info;
        if (info->guid)
            u64_map_put(&finder.by_guid, info->guid, *port);
        if (lid_is_valid(info->lid))
            u64_map_put(&finder.by_lid, info->lid, *port);
        if (info->sm_lid)
            sm_lid = info->sm_lid;
    }
    if (!finder.manager)
        finder.manager = u64_map_get(&finder.by_lid, sm_lid);
    finder.is_foreign = is_foreign(&finder);
    return finder;
}

void log_finder_release(struct log_finder *finder)
{
    u64_map_free(&finder->by_guid);
    u64_map_free(&finder->by_lid);
}

static struct found_place follow(const struct node *node, const struct path *path)
{
    if (!node || !path->hops)
        return (struct found_place){0};
    for (int hop = 0; hop < path->hops - 1; hop++) {
        const struct port *port = node_port(node, path->exit[hop]);
        if (!port || !port->peer || !node_is_switch(port->peer->node))
            return (struct found_place){0};
        node = port->peer->node;
    }
    return (struct found_place){node, path->exit[path->hops - 1]};
}

static bool has_address(const struct log_place *place)
{
    return place->guid || place->lid;
}

struct found_place log_find(const struct log_finder *finder, const struct log_place *place)
{
    struct found_place found = find_address(finder, place);
    if (!place->is_start) {
        if (found.node && place->port)
            found.port = place->port;
        return found;
    }
    if (!has_address(place) && finder->manager && !finder->is_foreign)
        found.node = finder->manager->node;
    return follow(found.node, &place->path);
}

const struct port *log_guess(const struct log_finder *finder, const struct log_place *place)
{
    if (!place->is_start || has_address(place) || finder->manager || finder->is_foreign)
        return NULL;
    struct found_place found =
        follow(fabric_node(finder->fabric, finder->fabric->origin.walked_from), &place->path);
    return found.node ? node_port(found.node, found.port) : NULL;
}

struct log_tally fabric_log_period(const struct fabric *fabric)
{
    struct log_tally period = {0};
    FOR_EACH (entry, &fabric->log)
        if (entry->event == LOG_PERIOD)
            log_tally_add(&period, &entry->tally);
    return period;
}
