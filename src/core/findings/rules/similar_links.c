#include "core/findings/rules/similar_links.h"

#include "core/model/reference.h"

enum { ALL_LINKS = 1, LANE_BITS = 16 };

struct similar {
    size_t links[LINK_PROPERTY_COUNT], at[LINK_PROPERTY_COUNT][LANE_BITS];
};

/* 0 if either model is not known. */
static uint64_t models_of(const struct port *port)
{
    unsigned own = port->node->info.device, far = port->peer ? port->peer->node->info.device : 0;
    return own && far ? (uint64_t)MIN(own, far) << 16 | MAX(own, far) : 0;
}

static void count_link(struct u64_map *similar_links, uint64_t key, const struct port *port)
{
    struct similar *similar = u64_map_get(similar_links, key);
    if (!similar)
        u64_map_put(similar_links, key, similar = NEW(struct similar));
    for (int property = 0; property < LINK_PROPERTY_COUNT; property++) {
        unsigned active = link_active(port, property);
        similar->links[property] += active != 0;
        similar->at[property][active ? __builtin_ctz(active) : 0] += active != 0;
    }
}

struct u64_map similar_links_count(const struct fabric *fabric)
{
    struct u64_map similar_links = {0};
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!port->is_primary_end)
            continue;
        count_link(&similar_links, ALL_LINKS, port);
        if (models_of(port))
            count_link(&similar_links, models_of(port), port);
    }
    return similar_links;
}

/* The most that three quarters of them reach; 0 if there are none. */
static unsigned usual_of(const struct similar *similar, enum link_property property)
{
    size_t reaching = 0;
    for (int bit = LANE_BITS - 1; similar && bit >= 0; bit--) {
        reaching += similar->at[property][bit];
        if (reaching && 4 * reaching >= 3 * similar->links[property])
            return 1U << bit;
    }
    return 0;
}

void suspect_link(const struct fabric *fabric, const struct u64_map *similar_links,
                  const struct port *port, struct negotiation *link)
{
    enum link_property property = link->property;
    const struct port *reference_port = port_in_reference(fabric, port);
    if (!link->active || link->expected || (link->supported.near && link->supported.far) ||
        (reference_port && link_active(reference_port, property) <= link->active))
        return;
    unsigned enabled = port->info.lanes[property].enabled |
                       (port->peer ? port->peer->info.lanes[property].enabled : 0),
             said = lanes_best(property == WIDTH ? enabled & (2 * WIDTH_4X - 1) : enabled),
             usual = models_of(port)
                         ? usual_of(u64_map_get(similar_links, models_of(port)), property)
                         : 0;
    if (usual <= link->active && link->active == 1) /* 1X or SDR */
        usual = usual_of(u64_map_get(similar_links, ALL_LINKS), property);
    link->by_similar = said <= link->active;
    if (MAX(said, usual) <= link->active)
        return;
    link->likely = link->by_similar ? usual : said;
    link->shortfall = SHORTFALL_LIKELY;
}
