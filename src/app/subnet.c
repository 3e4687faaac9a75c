#include "app/subnet.h"

#include "app/player.h"
#include "base/clock.h"
#include "core/findings/findings.h"
#include "core/model/host.h"
#include "probe/demo/demo_transport.h"
#include "probe/demo/scenarios.h"
#include "probe/import/load.h"
#include "probe/live/live.h"
#include "probe/local/local.h"
#include "probe/mad/umad_transport.h"
#include "probe/reference/reference.h"
#include "store/recording/recorder.h"

#include <stdlib.h>
#include <unistd.h>

static void point_out_suspects(const struct subnet *subnet)
{
    struct source *source = subnet->source;
    FOR_EACH (finding, &subnet->fabric->findings) {
        /* The links of a switch or a host that has gone are not at fault. */
        if (!finding->port || finding->severity == SEVERITY_INFO || finding->ended ||
            !kind_is(finding->kind, OF_CABLE) || !kind_is(finding_primary(finding)->kind, OF_CABLE))
            continue;
        source->suspect(source, port_key(finding->port));
        if (finding->peer)
            source->suspect(source, port_key(finding->peer));
    }
}

static void warn_unrecorded(struct subnet *subnet, const struct text *message)
{
    struct sink direct = fabric_sink(subnet->fabric);
    sink_put_note(&direct, 0, (struct port_key){0}, true, message->s);
}

static bool open_reference(struct subnet *subnet, struct text *error);

/* To a subnet that another port leads to. Its first sweep proves that it is not. */
static bool may_be_duplicate(const struct subnet *subnet)
{
    return subnet->plan.is_one_of_several && subnet->plan.port.name[0];
}

static void accept_reading(void *context, const struct reading *reading)
{
    struct subnet *subnet = context;
    struct text message;
    if (subnet->paused)
        return;
    if (reading->kind == READING_ORIGIN && subnet->fabric->sweeps && subnet->before_restart)
        subnet->before_restart(subnet->observer.context);
    if (reading->kind == READING_SWEEP && !subnet->fabric->sweeps &&
        subnet->plan.reference.length && may_be_duplicate(subnet))
        open_reference(subnet, &subnet->error);
    /* Recorded first, so that whatever a report has shown is on the disk. */
    if (subnet->writer && archive_writer_add(subnet->writer, reading, &message))
        warn_unrecorded(subnet, &message);
    fabric_apply(subnet->fabric, reading);
    if (subnet->writer &&
        archive_writer_follow_up(subnet->writer, reading, subnet->fabric, &message))
        warn_unrecorded(subnet, &message);
    if (reading->kind == READING_SWEEP && subnet->source && subnet->source->suspect)
        point_out_suspects(subnet);
    sink_put(&subnet->observer, reading);
}

struct sink subnet_sink(struct subnet *subnet)
{
    return (struct sink){accept_reading, subnet};
}

static struct transport *open_adapter(void *context, struct text *error)
{
    struct subnet *subnet = context;
    return umad_transport_open(&subnet->plan.port, error);
}

static struct transport *open_demo(void *context, struct text *error)
{
    const struct subnet *subnet = context;
    struct model *model = scenario_build(subnet->plan.demo.s, clock_steady(), error);
    return model ? demo_transport_new(model, NULL) : NULL;
}

static void close_files(struct source *source)
{
    free(source);
}

/* Files say all they have at once, so there is nothing to ask of them afterwards. */
static struct source *open_files(const struct config *config, struct sink sink, struct text *error)
{
    struct load_request request = {config->loads.items, config->loads.count,
                                   config->reset_every_poll};
    return load_files(&request, sink, error)
               ? duplicate(&(struct source){.close = close_files}, sizeof(struct source))
               : NULL;
}

static bool is_checked(void *context, struct port_key key)
{
    const struct subnet *subnet = context;
    const struct port *port = fabric_port(subnet->fabric, key);
    return port &&
           (hostlist_find_node(subnet->checked_hosts, port->node) >= 0 ||
            (port->peer && hostlist_find_node(subnet->checked_hosts, port->peer->node) >= 0));
}

/* Only for one who just wants to look, and has named no port. */
static const char *service_to_follow(const struct config *config)
{
    const char *folder = getenv("IBFABTOP_FOLDER") ? getenv("IBFABTOP_FOLDER") : SERVICE_FOLDER;
    bool needs_adapter = config->demo || config->adapter || config->port != ANY_PORT ||
                         config->show.command || config->record.file || config->record.folder ||
                         config->save_reference || config->probe.allow_writes ||
                         config->probe.check_routes || config->show.route;
    return !needs_adapter && recording_is_fresh(folder) ? folder : NULL;
}

static struct source *open_source(struct subnet *subnet, struct ev_loop *loop, bool unpaced,
                                  struct text *error)
{
    const struct config *config = subnet->config;
    const char *at = config->at ? subnet->plan.at.s : NULL;
    if (config->replay || config->follow)
        return player_open(
            loop, &(struct play_request){subnet->plan.recording.s, at, config->follow, unpaced},
            subnet_sink(subnet), error);
    if (config->local)
        return local_open(
            loop, &(struct local_request){config->sysfs, config->adapter, config->probe.delay},
            subnet_sink(subnet), error);
    if (config->loads.count)
        return open_files(config, subnet_sink(subnet), error);
    struct transport_opener opener = {config->demo ? open_demo : open_adapter, subnet,
                                      config->demo ? ORIGIN_DEMO : ORIGIN_FABRIC};
    struct probe_config probe = config->probe;
    if (subnet->checked_hosts) {
        probe.only.includes = is_checked;
        probe.only.context = subnet;
    }
    struct source *source = live_open(loop, opener, &probe, subnet_sink(subnet), error);
    if (source || subnet->plan.is_added || !(subnet->followed = service_to_follow(config)))
        return source;
    error->length = 0;
    return player_open(loop, &(struct play_request){subnet->followed, NULL, true, unpaced},
                       subnet_sink(subnet), error);
}

static void end_reference(struct subnet *subnet)
{
    ev_io_stop(subnet->loop, &subnet->reference_ready);
    subnet->fabric->reference = subnet->reference =
        reference_end(subnet->reference_reader, &subnet->error);
    subnet->reference_reader = NULL;
}

static void on_reference_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct subnet *subnet = watcher->data;
    if (reference_continue(subnet->reference_reader))
        return;
    end_reference(subnet);
    sink_put_note(&subnet->observer, 0, (struct port_key){0}, false, "");
}

/* A live screen does not wait for it. Anything else gives a verdict, and must. */
static bool open_reference(struct subnet *subnet, struct text *error)
{
    const struct config *config = subnet->config;
    if (subnet->is_unpaced || config->replay || config->follow || config->loads.count)
        return (subnet->fabric->reference = subnet->reference =
                    read_reference(subnet->plan.reference.s, &config->policy, error));
    if (!(subnet->reference_reader =
              reference_begin(subnet->plan.reference.s, &config->policy, error)))
        return false;
    ev_io_init(&subnet->reference_ready, on_reference_ready,
               reference_descriptor(subnet->reference_reader), EV_READ);
    subnet->reference_ready.data = subnet;
    ev_io_start(subnet->loop, &subnet->reference_ready);
    return true;
}

bool subnet_open(struct subnet *subnet, const struct config *config, const struct subnet_plan *plan,
                 struct ev_loop *loop, bool unpaced, struct sink observer, struct text *error)
{
    *subnet = (struct subnet){.config = config,
                              .plan = *plan,
                              .is_unpaced = unpaced,
                              .fabric = fabric_new(&config->policy),
                              .loop = loop,
                              .observer = observer};
    if (config->selection.own_faults_only && !config->job && !config->record.file &&
        !config->record.folder)
        subnet->checked_hosts = &config->selection.hosts;
    if (plan->reference.length && !may_be_duplicate(subnet) && !open_reference(subnet, error))
        return false;
    struct archive_writer_request record = config->record;
    record.file = plan->record.length ? subnet->plan.record.s : NULL;
    record.folder = plan->record_folder.length ? subnet->plan.record_folder.s : NULL;
    if ((record.file || record.folder) &&
        !(subnet->writer = archive_writer_open(&record, clock_wall(), error)))
        return false;
    subnet->source = open_source(subnet, loop, unpaced, error);
    return subnet->source != NULL;
}

void subnet_stop(struct subnet *subnet)
{
    subnet->paused = true;
    if (subnet->reference_reader)
        end_reference(subnet);
    if (subnet->source)
        subnet->source->close(subnet->source);
    archive_writer_close(subnet->writer);
    if (may_be_duplicate(subnet))
        rmdir(subnet->plan.record_folder.s); /* only if nothing was recorded */
    subnet->source = NULL;
    subnet->writer = NULL;
}

void subnet_close(struct subnet *subnet)
{
    subnet_stop(subnet);
    fabric_free(subnet->fabric);
    fabric_free(subnet->reference);
}
