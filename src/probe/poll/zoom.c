#include "probe/poll/zoom.h"

#include "probe/poll/sampler.h"

#define ZOOM_PERIOD (100 * MILLISECOND)
#define PORT_INFO_PERIOD SECOND

static void on_sample(void *context, struct map_port *port, struct sample_result *result)
{
    struct zoom *zoom = context;
    polled(port)->is_zooming = false;
    if (result->outcome == SAMPLE_READ)
        probe_emit(zoom->probe, &result->reading);
}

static void look_at(struct zoom *zoom, struct zoomed_port *watched, micros now)
{
    struct map_port *port = map_find(&zoom->probe->map, watched->key);
    if (!port)
        return;
    if (!polled(port)->is_zooming && agent_is_readable(zoom->probe, port->endpoint)) {
        polled(port)->is_zooming = true;
        sampler_read(zoom->probe, port, READING_ZOOM, on_sample, zoom);
    }
    if (now >= watched->port_info_due) {
        watched->port_info_due = now + PORT_INFO_PERIOD;
        ports_read(zoom->ports, port);
    }
}

void zoom_watch(struct zoom *zoom, const struct port_key *ports, size_t count)
{
    zoom->count = LESSER(count, MAX_WATCHED_PORTS);
    for (size_t i = 0; i < zoom->count; i++)
        if (!key_equal(zoom->watched[i].key, ports[i]))
            zoom->watched[i] = (struct zoomed_port){.key = ports[i]};
}

void zoom_step(struct zoom *zoom, micros now)
{
    if (now < zoom_next_deadline(zoom))
        return;
    zoom->due = (now - zoom->due < ZOOM_PERIOD / 2 ? zoom->due : now) + ZOOM_PERIOD;
    for (size_t i = 0; i < zoom->count; i++)
        look_at(zoom, &zoom->watched[i], now);
}

micros zoom_next_deadline(const struct zoom *zoom)
{
    return zoom->count ? zoom->due : NEVER;
}
