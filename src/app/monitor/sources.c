#include "app/monitor/sources.h"

#include "app/player.h"
#include "base/clock.h"
#include "probe/demo/demo_transport.h"
#include "probe/demo/scenarios.h"
#include "probe/import/load.h"
#include "probe/live/live.h"
#include "probe/local/local.h"
#include "probe/mad/umad_transport.h"

#include <stdlib.h>

static struct transport *open_adapter(void *context, struct text *error)
{
    const struct source_request *request = context;
    return umad_transport_open(&request->plan->port, error);
}

static struct transport *open_demo(void *context, struct text *error)
{
    const struct source_request *request = context;
    struct model *model = scenario_build(request->plan->demo.s, clock_steady(), error);
    return model ? demo_transport_new(model, NULL) : NULL;
}

static bool is_checked(void *context, struct port_key key)
{
    const struct source_request *request = context;
    const hostlist *hosts = &request->config->selection.hosts;
    const struct port *port = fabric_port(request->fabric, key);
    return port && (hostlist_find_node(hosts, port->node) >= 0 ||
                    (port->peer && hostlist_find_node(hosts, port->peer->node) >= 0));
}

static bool is_polled(void *context, struct port_key key)
{
    const struct source_request *request = context;
    FOR_EACH (port, request->polled_ports)
        if (key_equal(*port, key))
            return true;
    return false;
}

static struct source *open_live(struct source_request *request, struct text *error)
{
    const struct config *config = request->config;
    struct transport_opener opener = {open_adapter, request, ORIGIN_FABRIC};
    struct probe_config probe = config->probe;
    probe.engine.trace = request->trace;
    probe.reads_modules_hourly = request->keeps_history;
    probe.only.context = request;
    if (config->demo)
        opener = (struct transport_opener){open_demo, request, ORIGIN_DEMO};
    /* A check of some hosts reads no other counters, unless a recording wants them. */
    if (config->selection.own_faults_only && !config->job && !request->is_recorded)
        probe.only.includes = is_checked;
    if (config->verify) {
        probe.only.includes = is_polled;
        probe.only.limits_port_info = true;
    }
    return live_open(request->loop, opener, &probe, request->sink, error);
}

static struct source *open_recording(const struct source_request *request, struct text *error)
{
    const struct subnet_plan *plan = request->plan;
    struct play_request play = {.path = plan->recording.s,
                                .at = request->config->at ? plan->at.s : NULL,
                                .job = plan->job,
                                .follows = request->config->follow,
                                .is_unpaced = !request->on_screen};
    return player_open(request->loop, &play, request->sink, error);
}

static struct source *open_local(const struct source_request *request, struct text *error)
{
    const struct config *config = request->config;
    struct local_request local = {config->sysfs, config->adapter, config->probe.delay,
                                  request->fabric->policy->expected_links > 0};
    return local_open(request->loop, &local, request->sink, error);
}

static void close_files(struct source *source)
{
    free(source);
}

/* Files say all they have at once, so there is nothing to ask of them afterwards. */
static struct source *open_files(const struct source_request *request, struct text *error)
{
    const struct config *config = request->config;
    struct load_request load = {config->loads.items, config->loads.count, config->reset_every_poll};
    if (!load_files(&load, request->sink, error))
        return NULL;
    return duplicate(&(struct source){.close = close_files}, sizeof(struct source));
}

struct source *source_open(struct source_request *request, struct text *error)
{
    const struct config *config = request->config;
    if (config->replay || config->follow)
        return open_recording(request, error);
    if (config->local)
        return open_local(request, error);
    if (config->loads.count)
        return open_files(request, error);
    return open_live(request, error);
}
