#include "probe/discover/probe_context.h"

#include "probe/discover/states.h"

static const unsigned stage_moves[] = {
    [STAGE_WALKING] = TO(STAGE_SEEKING_SM) | TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_SEEKING_SM] = TO(STAGE_SWEEPING) | TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_SWEEPING] = TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_LOST] = TO(STAGE_LOST) | TO(STAGE_CLOSING),
    [STAGE_CLOSING] = 0,
};

void probe_init(struct probe_context *probe, struct transport *transport,
                const struct probe_config *config, struct sink sink)
{
    *probe =
        (struct probe_context){transport, engine_new(transport, &config->engine), *config, sink};
    probe->began = probe_now(probe);
}

void probe_close(struct probe_context *probe)
{
    probe_enter(probe, STAGE_CLOSING);
    engine_free(probe->engine);
    probe->engine = NULL;
}

void probe_enter(struct probe_context *probe, enum stage stage)
{
    MOVE(probe->stage, stage, stage_moves);
}

micros probe_now(const struct probe_context *probe)
{
    return probe->transport->now(probe->transport);
}

void probe_emit(struct probe_context *probe, struct reading *reading)
{
    if (!reading->time)
        reading->time = probe_now(probe);
    if (!probe_is_closing(probe))
        sink_put(&probe->sink, reading);
}

void probe_note(struct probe_context *probe, const struct topo_port *port, bool important,
                const char *text)
{
    if (!probe_is_closing(probe))
        sink_put_note(&probe->sink, probe_now(probe), topo_key(port), important, text);
}

void probe_ask(struct probe_context *probe, struct endpoint *endpoint, const struct query *query,
               answer_handler *done, void *context, void *subject)
{
    engine_ask(probe->engine, &endpoint->base_port->node->channel, &endpoint->address, query, done,
               context, subject);
}

void probe_refresh_keys(const struct probe_config *config, const struct sink *sink, micros now)
{
    struct text error = {0};
    if (config->key_files.refresh && !config->key_files.refresh(config->key_files.context, &error))
        sink_put_note(sink, now, (struct port_key){0}, true,
                      text_of("%s. The keys stay as they were.", error.s).s);
}

bool probe_reads_counters_of(const struct probe_context *probe, const struct topo_port *port)
{
    const struct probe_config *config = &probe->config;
    return port->was_up && (!config->only.includes ||
                            (probe->stage != STAGE_WALKING &&
                             config->only.includes(config->only.context, topo_key(port))));
}
