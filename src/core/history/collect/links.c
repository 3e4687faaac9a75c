/* Knows each link by its two ends, from run to run and whatever planes it has. */
#include "core/history/collect/state.h"
#include "core/model/health.h"
#include "core/model/host.h"
#include "core/model/names.h"

/* A cable's end goes by its first plane, even if that plane has never been seen up. */
static struct port_key end_key(const struct port *port)
{
    if (!port->plane)
        return port_key(port);
    if (port->node->chassis)
        return (struct port_key){port->node->chassis->guid, port->number};
    const struct port *first = cable_first(port);
    return (struct port_key){first->node->guid, (uint8_t)(first->number - first->plane + 1)};
}

static struct link_id id_of(const struct port *port)
{
    struct port_key near = end_key(port);
    if (!port->peer)
        return (struct link_id){{near}};
    struct port_key far = end_key(port->peer);
    if (near.guid < far.guid || (near.guid == far.guid && near.port <= far.port))
        return (struct link_id){{near, far}};
    return (struct link_id){{far, near}};
}

static uint64_t end_digest(struct port_key key)
{
    return DIGEST(key.guid, key.port);
}

static bool is_link(const struct tracked_link *link, struct link_id id)
{
    return link && !link->is_retired && key_equal(link->id.ends[0], id.ends[0]) &&
           key_equal(link->id.ends[1], id.ends[1]);
}

struct faults *tracked_link_touch(struct collector *collector, struct tracked_link *link)
{
    if (!link->faults)
        link->faults = NEW(struct faults);
    if (!link->faults->is_active)
        VECTOR_ADD(&collector->active_links, link);
    link->faults->is_active = link->faults->is_changed = true;
    return link->faults;
}

void tracked_link_retire(struct collector *collector, struct tracked_link *link)
{
    if (link->is_retired)
        return;
    link->is_retired = true;
    tracked_link_touch(collector, link);
    VECTOR_ADD(&collector->retired, link->id);
}

struct tracked_link *tracked_link_add(struct collector *collector, struct link_id id)
{
    struct tracked_link *link = u64_map_get(&collector->links_by_end, end_digest(id.ends[0]));
    if (is_link(link, id))
        return link;
    link = duplicate(&(struct tracked_link){id}, sizeof *link);
    VECTOR_ADD(&collector->links, link);
    for (int end = 0; end < 2 && id.ends[end].guid; end++) {
        uint64_t digest = end_digest(id.ends[end]);
        struct tracked_link *former = u64_map_get(&collector->links_by_end, digest);
        if (former && former != link)
            tracked_link_retire(collector, former);
        u64_map_put(&collector->links_by_end, digest, link);
    }
    return link;
}

void tracked_links_flush(struct collector *collector)
{
    /* A cable may have been plugged back meanwhile. */
    FOR_EACH (id, &collector->retired)
        if (!is_link(u64_map_get(&collector->links_by_end, end_digest(id->ends[0])), *id))
            collector_put(collector,
                          &(struct entry){ENTRY_RETIRED, *id, .time = collector_now(collector)});
    collector->retired.count = 0;
}

struct tracked_link *tracked_link_at(const struct collector *collector, const struct port *port)
{
    return u64_map_get(&collector->links_by_end, end_digest(end_key(port)));
}

void tracked_link_forget(struct collector *collector, struct port_key key)
{
    const struct port *port = fabric_port(collector->fabric, key);
    struct tracked_link *link =
        u64_map_get(&collector->links_by_end, end_digest(port ? end_key(port) : key));
    if (!link || (port && (port->peer || port_has_link(port))))
        return;
    tracked_link_retire(collector, link);
    collector->has_news = true;
}

static bool is_of_fabric(const struct fabric *fabric, const struct port *port)
{
    return port->index < fabric->ports.count && fabric->ports.items[port->index] == port;
}

struct tracked_link *tracked_link_of(struct collector *collector, const struct port *port)
{
    bool is_own = is_of_fabric(collector->fabric, port);
    /* A peer that does not answer is most likely the one that was there before. */
    struct tracked_link *link = port->peer && is_own ? NULL : tracked_link_at(collector, port);
    if (!link || (link->is_retired && is_own && port_has_link(port)))
        link = tracked_link_add(collector, id_of(port));
    if (is_own)
        link->port = port;
    return link;
}

const struct port *tracked_link_port(const struct collector *collector, struct tracked_link *link)
{
    for (int end = 0; end < 2 && !link->port; end++)
        link->port = fabric_port(collector->fabric, link->id.ends[end]);
    return link->port;
}

int tracked_link_end(const struct tracked_link *link, const struct port *port)
{
    return !key_equal(link->id.ends[0], end_key(port));
}

static void describe_end(const struct fabric *fabric, const struct port *port, struct link_end *end)
{
    const struct node *node = port->node;
    const char *rack = node_location(fabric, node);
    text_copy(end->name, sizeof end->name,
              (port->plane ? chassis_label(node) : node_label(node)).s);
    text_copy(end->label, sizeof end->label, port_label(port).s);
    if (node_is_host(node))
        text_copy(end->host, sizeof end->host, node_host_name(node).s);
    text_copy(end->panel, sizeof end->panel, port_panel_label(cable_first(port)).s);
    text_copy(end->rack, sizeof end->rack, rack ? rack : "");
}

void tracked_link_describe(const struct collector *collector, struct tracked_link *link,
                           const struct port *port)
{
    struct entry entry = {ENTRY_LINK, link->id, .description = {collector_now(collector)}};
    struct link_end *ends = entry.description.ends;
    int near = tracked_link_end(link, port);
    if (link->is_retired)
        return;
    describe_end(collector->fabric, port, &ends[near]);
    if (port->peer && key_equal(end_key(port->peer), link->id.ends[!near]))
        describe_end(collector->fabric, port->peer, &ends[!near]);
    uint32_t digest = (uint32_t)digest_of(ends, sizeof entry.description.ends) | 1;
    if (digest != link->description)
        collector_put(collector, &entry);
    link->description = digest;
}
