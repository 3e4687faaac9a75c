#include "probe/discover/probe.h"

#include "probe/discover/states.h"

static const unsigned stage_moves[] = {
    [STAGE_WALKING] = TO(STAGE_SEEKING_SM) | TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_SEEKING_SM] = TO(STAGE_SWEEPING) | TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_SWEEPING] = TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_LOST] = TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_CLOSING] = 0,
};

void probe_init(struct probe *probe, struct transport *transport, const struct probe_config *config,
                struct sink sink)
{
    *probe = (struct probe){transport, engine_new(transport, &config->engine), *config, sink};
}

void probe_close(struct probe *probe)
{
    probe_enter(probe, STAGE_CLOSING);
    engine_free(probe->engine);
    probe->engine = NULL;
}

void probe_enter(struct probe *probe, enum stage stage)
{
    MOVE(probe->stage, stage, stage_moves);
}

micros probe_now(const struct probe *probe)
{
    return probe->transport->now(probe->transport);
}

void probe_emit(struct probe *probe, struct reading *reading)
{
    if (!reading->time)
        reading->time = probe_now(probe);
    if (!probe_is_closing(probe))
        sink_put(&probe->sink, reading);
}

void probe_note(struct probe *probe, const struct map_port *port, bool important, const char *text)
{
    if (!probe_is_closing(probe))
        sink_put_note(&probe->sink, probe_now(probe), map_key(port), important, text);
}

void probe_ask(struct probe *probe, struct endpoint *endpoint, const struct query *query,
               answer_handler *done, void *context, void *subject)
{
    engine_ask(probe->engine, &endpoint->home->node->channel, &endpoint->address, query, done,
               context, subject);
}

bool probe_reads_counters_of(const struct probe *probe, const struct map_port *port)
{
    const struct probe_config *config = &probe->config;
    return port->was_up &&
           (!config->only.includes || (probe->stage != STAGE_WALKING &&
                                       config->only.includes(config->only.context, map_key(port))));
}
