#include "probe/poll/focus_poll.h"

#include "probe/poll/sampler.h"

#define FOCUS_POLL_PERIOD (100 * MILLISECOND)
#define PORT_INFO_PERIOD SECOND

static void on_sample(void *context, struct topo_port *port, struct sample_result *result)
{
    struct focus_poll *focus_poll = context;
    polled(port)->awaits_focus_sample = false;
    if (result->outcome == SAMPLE_READ)
        probe_emit(focus_poll->probe, &result->reading);
}

static void look_at(struct focus_poll *focus_poll, struct focused_port *watched, micros now)
{
    struct topo_port *port = topology_find(&focus_poll->probe->topology, watched->key);
    if (!port)
        return;
    if (!polled(port)->awaits_focus_sample &&
        agent_is_readable(focus_poll->probe, port->endpoint)) {
        polled(port)->awaits_focus_sample = true;
        sampler_read(focus_poll->probe, port, READING_FOCUS_SAMPLE, on_sample, focus_poll);
    }
    if (now >= watched->port_info_due) {
        watched->port_info_due = now + PORT_INFO_PERIOD;
        ports_read(focus_poll->ports, port);
    }
}

void focus_poll_set_ports(struct focus_poll *focus_poll, const struct port_key *ports, size_t count)
{
    focus_poll->count = MIN(count, MAX_WATCHED_PORTS);
    for (size_t i = 0; i < focus_poll->count; i++)
        if (!key_equal(focus_poll->watched[i].key, ports[i]))
            focus_poll->watched[i] = (struct focused_port){.key = ports[i]};
}

void focus_poll_step(struct focus_poll *focus_poll, micros now)
{
    if (now < focus_poll_next_deadline(focus_poll))
        return;
    if (now - focus_poll->due >= FOCUS_POLL_PERIOD / 2)
        focus_poll->due = now;
    focus_poll->due += FOCUS_POLL_PERIOD;
    for (size_t i = 0; i < focus_poll->count; i++)
        look_at(focus_poll, &focus_poll->watched[i], now);
}

micros focus_poll_next_deadline(const struct focus_poll *focus_poll)
{
    return focus_poll->count ? focus_poll->due : NEVER;
}
