#include "probe/poll/lane_maps.h"

#include "probe/poll/vendor.h"
#include "probe/poll/vendor_capabilities.h"

#include <stdlib.h>

/* A node that misses this many MADs in a row is taken to lack the registers. */
enum { MOST_MISSES = 4 };

struct search {
    struct probe_context *probe;
    struct endpoint *endpoint;
    struct topo_port *port; /* whose PMLP is being asked for; NULL while that is a PLIB */
};

static struct lane_search *progress_of(const struct search *search)
{
    return &agent_of(search->endpoint)->vendor.lanes;
}

static void emit_lanes(struct probe_context *probe, const struct topo_port *port)
{
    const struct lane_map *map = &polled(port)->health.lanes;
    struct text lanes = {0};
    for (int lane = 0; lane < map->count; lane++)
        text_join(&lanes, " ", text_of("%d", map->rx[lane] + 1).s);
    struct reading reading = {READING_ATTRIBUTE, 0, topo_key(port), .attribute = {LANES_IN_MODULE}};
    text_copy(reading.attribute.text, sizeof reading.attribute.text,
              map->count ? lanes.s : "unknown");
    probe_emit(probe, &reading);
}

static void stop(struct search *search)
{
    progress_of(search)->is_running = false;
    free(search);
}

static void conclude(struct search *search)
{
    progress_of(search)->is_done = true;
    const struct topo_port *last = last_port(search->endpoint);
    for (struct topo_port *port = first_port(search->endpoint); port <= last; port++) {
        struct port_health *health = &polled(port)->health;
        if (!health->has_own_lanes)
            health->lanes = usual_lane_map(&port->node->info, port->number);
        if (!health->has_own_lanes && register_plane(port))
            health->lanes.count = 0;
        if (health->awaits_lanes)
            health->module_due = 0;
        if (port->was_up)
            emit_lanes(search->probe, port);
    }
    search->probe->has_changes_for_passes = true;
    stop(search);
}

static void on_answer(void *context, void *subject, const struct answer *answer);

/* A chip numbers two ports for each one, in case it is split. */
static void ask_next(struct search *search)
{
    const struct lane_search *progress = progress_of(search);
    const struct topo_node *node = search->endpoint->base_port->node;
    unsigned ports = last_port(search->endpoint) - first_port(search->endpoint) + 1;
    unsigned numbers = topo_is_switch(node) ? 2 * ports : ports;
    if (progress->tried >= numbers || progress->found >= ports) {
        conclude(search);
        return;
    }
    struct register_request request = {search->port ? PMLP : PLIB, .index = progress->tried + 1};
    if (!topo_is_switch(node)) {
        search->port = first_port(search->endpoint) + progress->tried;
        request = (struct register_request){PMLP, .plane = register_plane(search->port)};
        request.index = request.plane ? 1 : search->port->number;
    }
    capabilities_ask(search->probe, search->endpoint, &request, on_answer, search);
}

static void take(struct search *search, const uint8_t *data)
{
    struct topo_node *node = search->endpoint->base_port->node;
    if (data && !search->port) {
        unsigned number = place_get(data, PLIB_IB_PORT);
        if (number && number <= node->info.port_count &&
            !polled(&node->ports[number])->health.has_own_lanes) {
            search->port = &node->ports[number];
            return;
        }
    } else if (data && place_get(data, PMLP_WIDTH)) {
        polled(search->port)->health.lanes = lane_map_read(data);
        polled(search->port)->health.has_own_lanes = true;
        progress_of(search)->found++;
    }
    search->port = NULL;
    progress_of(search)->tried++;
}

static void on_answer(void *context, void *subject, const struct answer *answer)
{
    struct search *search = subject;
    struct lane_search *progress = progress_of(search);
    if (answer->outcome == CANCELLED || agent_of(search->endpoint)->vendor.state != VENDOR_READY) {
        stop(search);
    } else if (answer->outcome == TIMED_OUT) {
        /* The search goes on after the next sweep, so that a node that fails is asked little. */
        if (++progress->misses < MOST_MISSES)
            stop(search);
        else
            conclude(search);
    } else if ((answer->status & 0xFF) == STATUS_NO_REGISTER && !progress->found) {
        conclude(search);
    } else {
        progress->misses = 0;
        take(search, answer->outcome == ANSWERED ? answer->data : NULL);
        ask_next(search);
    }
}

static bool is_wanted(const struct probe_context *probe, const struct topo_port *port)
{
    const struct vendor_agent *vendor = &agent_of(port->endpoint)->vendor;
    return (polled(port)->health.awaits_lanes || vendor_reads_all_modules(probe)) &&
           vendor->state == VENDOR_READY && !vendor->lanes.is_done && !vendor->lanes.is_running &&
           agent_is_readable(probe, port->endpoint);
}

static void begin(struct probe_context *probe, struct topo_port *port)
{
    struct search *search = duplicate(&(struct search){probe, port->endpoint}, sizeof *search);
    progress_of(search)->is_running = true;
    ask_next(search);
}

const struct attribute_query lane_maps = {is_wanted, .run = begin};
