#include "core/findings/rules/likes.h"

#include "core/model/reference.h"

enum { ALL_LINKS = 1, LANE_BITS = 16 };

struct like {
    size_t links[ASPECT_COUNT], at[ASPECT_COUNT][LANE_BITS];
};

/* 0 if either model is not known. */
static uint64_t models_of(const struct port *port)
{
    unsigned own = port->node->info.device, far = port->peer ? port->peer->node->info.device : 0;
    return own && far ? (uint64_t)LESSER(own, far) << 16 | GREATER(own, far) : 0;
}

static void count_link(struct guid_map *likes, uint64_t key, const struct port *port)
{
    struct like *like = guid_map_get(likes, key);
    if (!like)
        guid_map_put(likes, key, like = NEW(struct like));
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        unsigned active = link_active(port, aspect);
        like->links[aspect] += active != 0;
        like->at[aspect][active ? __builtin_ctz(active) : 0] += active != 0;
    }
}

struct guid_map likes_count(const struct fabric *fabric)
{
    struct guid_map likes = {0};
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        if (!port->leads_link)
            continue;
        count_link(&likes, ALL_LINKS, port);
        if (models_of(port))
            count_link(&likes, models_of(port), port);
    }
    return likes;
}

/* The most that three quarters of them reach; 0 if there are none. */
static unsigned usual_of(const struct like *like, enum aspect aspect)
{
    size_t reaching = 0;
    for (int bit = LANE_BITS - 1; like && bit >= 0; bit--) {
        reaching += like->at[aspect][bit];
        if (reaching && 4 * reaching >= 3 * like->links[aspect])
            return 1U << bit;
    }
    return 0;
}

void suspect_link(const struct fabric *fabric, const struct guid_map *likes,
                  const struct port *port, struct negotiation *link)
{
    enum aspect aspect = link->aspect;
    const struct port *former = port_in_reference(fabric, port);
    if (!link->active || link->expected || (link->supported.near && link->supported.far) ||
        (former && link_active(former, aspect) <= link->active))
        return;
    unsigned enabled = port->info.lanes[aspect].enabled |
                       (port->peer ? port->peer->info.lanes[aspect].enabled : 0),
             said = lanes_best(aspect == WIDTH ? enabled & (2 * WIDTH_4X - 1) : enabled),
             usual = models_of(port) ? usual_of(guid_map_get(likes, models_of(port)), aspect) : 0;
    if (usual <= link->active && link->active == 1) /* 1X or SDR */
        usual = usual_of(guid_map_get(likes, ALL_LINKS), aspect);
    link->by_its_like = said <= link->active;
    if (GREATER(said, usual) <= link->active)
        return;
    link->likely = link->by_its_like ? usual : said;
    link->shortfall = SHORTFALL_LIKELY;
}
