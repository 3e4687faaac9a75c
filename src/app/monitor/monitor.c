#include "app/monitor/monitor.h"

#include "app/monitor/recorded_subnets.h"
#include "base/boot_id.h"
#include "base/clock.h"
#include "core/findings/diagnose.h"
#include "core/shares/shares.h"

#include <stdlib.h>
#include <unistd.h>

static void point_out_suspects(const struct monitor *monitor)
{
    struct source *source = monitor->view.source;
    FOR_EACH (finding, &monitor->fabric->findings) {
        /* The links of a switch or a host that has gone are not at fault. */
        if (!finding->port || finding->severity == SEVERITY_INFO || finding->ended ||
            !kind_is(finding->kind, OF_CABLE) || !kind_is(finding_primary(finding)->kind, OF_CABLE))
            continue;
        source->suspect(source, port_key(finding->port));
        if (finding->peer)
            source->suspect(source, port_key(finding->peer));
    }
}

static void ask_for_tables(const struct monitor *monitor)
{
    struct source *source = monitor->view.source;
    struct table_block blocks[MAX_WANTED_BLOCKS];
    source->read_blocks(source, blocks, shares_wanted_blocks(monitor->fabric, blocks));
}

void monitor_warn(struct monitor *monitor, const char *text)
{
    struct sink unrecorded = fabric_sink(monitor->fabric);
    sink_put_note(&unrecorded, 0, (struct port_key){0}, true, text);
}

/* Another port may lead to the same subnet, until the first sweep proves that none does. */
static bool may_be_duplicate(const struct monitor *monitor)
{
    return monitor->plan.is_one_of_several && monitor->plan.port.name[0];
}

static void replace_claim(struct monitor *monitor, int claim)
{
    if (monitor->claim >= 0)
        close(monitor->claim);
    monitor->claim = claim;
}

/* --for counts from the start of the first interval, and only the time that has really passed. */
static void track_start(struct subnet_view *view)
{
    const struct fabric *fabric = view->fabric;
    if (view->began && view->source->play)
        view->began += fabric->clock_step;
    if (!view->began)
        view->began = subnet_time(view) - (fabric->sweeps > 1 ? fabric->sweep.delay : 0);
}

/* Writes the new events to the log, and has the subnet presented. */
static void publish(struct monitor *monitor, bool is_sweep)
{
    struct subnet_view *view = &monitor->view;
    struct text error;
    if (view->source->is_seeking) {
        /* What only leads up to the moment that is wanted is no news. */
        event_queue_clear(&monitor->log.queue);
        event_queue_clear(&view->unreported);
        event_queue_clear(&view->notices);
        if (view->period)
            period_begin_again(view->period);
        return;
    }
    if (is_sweep)
        track_start(view);
    if (!event_file_flush(&monitor->log, monitor->fabric, subnet_prefix(view).s, &error))
        monitor_warn(monitor, error.s);
    monitor->context->observer->on_change(monitor, is_sweep);
}

void monitor_publish(struct monitor *monitor)
{
    if (!monitor->is_paused)
        publish(monitor, false);
}

static void take_reading(struct monitor *monitor, const struct reading *reading)
{
    struct text message;
    if (monitor->history)
        history_recorder_before_reading(monitor->history, reading);
    pipeline_take(monitor->fabric, monitor->writer, reading, fabric_sink(monitor->fabric));
    if (monitor->history && history_recorder_after_reading(monitor->history, reading, &message))
        monitor_warn(monitor, message.s);
}

static void record_silences(struct monitor *monitor)
{
    struct reading reading =
        silences_reading(monitor->context->policy->silences, monitor->fabric->now);
    struct text message;
    if (monitor->writer && archive_writer_add(monitor->writer, &reading, &message))
        monitor_warn(monitor, message.s);
}

void monitor_apply_silences(struct monitor *monitor)
{
    record_silences(monitor);
    if (monitor->judgement)
        judgement_renew_silences(monitor->judgement);
    if (monitor->fabric->sweeps)
        fabric_apply_ignored(monitor->fabric);
}

/* The presenter has yet to be told of the reading, so it shows the new label with what follows. */
static void take_judgement(struct monitor *monitor, const struct reading *reading)
{
    judgement_take(monitor->judgement, monitor->fabric, reading);
    if (reading->kind != READING_SITE)
        return;
    const char *own = monitor->plan.label.length ? monitor->plan.label.s : NULL;
    monitor->view.view_state.label = own ? own : judgement_label(monitor->judgement);
}

static void end_sweep_of_judgement(struct monitor *monitor)
{
    struct text warning;
    if (!monitor->view.source->is_seeking && judgement_take_warning(monitor->judgement, &warning))
        monitor_warn(monitor, warning.s);
    /* The second sweep renews the findings. A screen and a period keep older ones. */
    if (monitor->fabric->sweeps > 1 && !monitor->context->on_screen && !monitor->view.period)
        judgement_free_former(monitor->judgement, monitor->fabric);
}

static bool open_reference(struct monitor *monitor, struct text *error);

static void accept_reading(void *context, const struct reading *reading)
{
    struct monitor *monitor = context;
    const struct monitor_observer *observer = monitor->context->observer;
    struct subnet_view *view = &monitor->view;
    /* Files say all that they have while their source is still being opened. */
    bool is_open = view->source, is_sweep = reading->kind == READING_SWEEP;
    if (monitor->is_paused)
        return;
    bool begins_run = reading->kind == READING_ORIGIN || reading->kind == READING_RESTART;
    /* A recorder has presented nothing of the state that it resumes. */
    if (is_open && begins_run && monitor->fabric->sweeps && !monitor->resumer) {
        event_queue_date(&monitor->log.queue, monitor->fabric);
        event_queue_date(&view->unreported, monitor->fabric);
    }
    if (is_sweep && !monitor->fabric->sweeps && monitor->plan.reference.length &&
        may_be_duplicate(monitor) && !monitor->reference && !monitor->reference_reader)
        open_reference(monitor, &monitor->error);
    if (monitor->judgement)
        take_judgement(monitor, reading);
    if (view->period)
        period_before_reading(view->period, reading);
    take_reading(monitor, reading);
    if (begins_run)
        record_silences(monitor);
    if (view->period)
        period_after_reading(view->period, reading);
    if (!is_open)
        return;
    if (is_sweep && monitor->judgement)
        end_sweep_of_judgement(monitor);
    if (is_sweep && view->source->suspect)
        point_out_suspects(monitor);
    if (is_sweep && view->source->read_blocks)
        ask_for_tables(monitor);
    /* The claim is renewed, since the folder may have been deleted and made again. */
    if (is_sweep && view->is_recorder)
        replace_claim(monitor, recorded_subnet_claim(monitor->plan.record_folder.s));
    if (reading->kind == READING_RUN_END) {
        view->run = reading->run;
        text_clean(view->run.command, sizeof view->run.command, reading->run.command);
    }
    observer->on_reading(monitor, reading);
    if (is_sweep || reading->kind == READING_PHASE || reading->kind == READING_NOTE)
        publish(monitor, is_sweep);
}

static struct source *open_source(struct monitor *monitor, struct text *error)
{
    const struct monitor_context *context = monitor->context;
    monitor->source_request = (struct source_request){.config = context->config,
                                                      .plan = &monitor->plan,
                                                      .fabric = monitor->fabric,
                                                      .polled_ports = &monitor->polled_ports,
                                                      .loop = context->display->loop,
                                                      .sink = monitor->view.sink,
                                                      .trace = context->trace,
                                                      .on_screen = context->on_screen,
                                                      .is_recorded = monitor->writer,
                                                      .keeps_history = monitor->history};
    if (monitor->resumer)
        monitor->source_request.sink = resumer_sink(monitor->resumer);
    if (monitor->check_memory)
        monitor->source_request.sink = check_memory_sink(monitor->check_memory);
    return source_open(&monitor->source_request, error);
}

static void end_reference(struct monitor *monitor)
{
    ev_io_stop(monitor->view.display->loop, &monitor->reference_ready);
    monitor->fabric->reference = monitor->reference =
        reference_end(monitor->reference_reader, &monitor->error);
    monitor->reference_reader = NULL;
}

static void on_reference_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct monitor *monitor = watcher->data;
    if (reference_continue(monitor->reference_reader))
        return;
    end_reference(monitor);
    monitor_publish(monitor);
}

static void record_site(struct monitor *monitor)
{
    if (!monitor->writer)
        return;
    byte_list block =
        judgement_pack(monitor->context->config, monitor->plan.label.s, monitor->reference);
    monitor->site_digest = digest_of(block.items, block.count);
    archive_writer_set_site(monitor->writer, block);
}

/* A live screen does not wait for the reference. Anything else gives a verdict or records it. */
static bool open_reference(struct monitor *monitor, struct text *error)
{
    const struct config *config = monitor->context->config;
    if (!monitor->context->on_screen || config->record.folder || config->record.file ||
        config->replay || config->follow || config->loads.count) {
        monitor->fabric->reference = monitor->reference =
            read_reference(monitor->plan.reference.s, monitor->context->policy, error);
        record_site(monitor);
        return monitor->reference;
    }
    if (!(monitor->reference_reader =
              reference_begin(monitor->plan.reference.s, monitor->context->policy, error)))
        return false;
    ev_io_init(&monitor->reference_ready, on_reference_ready,
               reference_descriptor(monitor->reference_reader), EV_READ);
    monitor->reference_ready.data = monitor;
    ev_io_start(monitor->view.display->loop, &monitor->reference_ready);
    return true;
}

static bool open_writer(struct monitor *monitor, struct text *error)
{
    const struct subnet_plan *plan = &monitor->plan;
    struct archive_writer_request request = monitor->context->config->record;
    request.file = plan->record.length ? plan->record.s : NULL;
    request.folder = plan->record_folder.length ? plan->record_folder.s : NULL;
    if (!request.file && !request.folder)
        return true;
    monitor->writer = archive_writer_open(&request, clock_wall(), error);
    record_site(monitor);
    return monitor->writer;
}

static void open_history(struct monitor *monitor)
{
    /* Incidents that rest on the reference are remembered and resumed only if it has been read. */
    if (monitor->plan.reference.length && !monitor->reference)
        open_reference(monitor, &(struct text){0});
    struct history_recorder_request request = {monitor->plan.record_folder.s, monitor->fabric,
                                               monitor->writer, monitor->view.display->loop};
    monitor->history = history_recorder_open(&request);
}

static void close_history(struct monitor *monitor)
{
    struct text message;
    /* The presenter has closed by now, so nothing else can tell of this. */
    if (history_recorder_close(monitor->history, &message) && !monitor->is_duplicate)
        fprintf(stderr, "ibfabtop: %s\n", message.s);
    monitor->history = NULL;
}

/* A recorder reads its folder as the last one judged it, whatever its own options are. */
static void open_judgement(struct monitor *monitor)
{
    const struct monitor_context *context = monitor->context;
    struct judgement_request request = {monitor->view.is_recorder ? NULL : context->config,
                                        context->policy, monitor->reference, monitor->site_digest};
    monitor->judgement = judgement_new(&request);
}

static void open_resumer(struct monitor *monitor)
{
    const struct probe_config *probe = &monitor->context->config->probe;
    struct resumer_request request = {
        .folder = monitor->plan.record_folder.s,
        .fabric = monitor->fabric,
        .judgement = monitor->judgement,
        .writer = monitor->writer,
        .sink = monitor->view.sink,
        .setup = {boot_id_read(), .health = probe->health, .checks_routes = probe->check_routes},
        .steady = clock_steady(),
        .wall = clock_wall()};
    monitor->resumer = resumer_open(&request);
}

static void open_check_memory(struct monitor *monitor)
{
    struct check_memory_request request = {monitor->context->config->state, monitor->fabric,
                                           monitor->view.sink, &monitor->view.view_state.last_check,
                                           moment_now};
    monitor->check_memory = check_memory_open(&request);
}

static void put_to_sinks(void *context, const struct event *event, const struct finding *finding)
{
    const struct monitor *monitor = context;
    FOR_EACH (sink, &monitor->sinks)
        sink->accept(sink->context, event, finding);
}

static void queue_notice(void *queue, const struct event *event, const struct finding *finding)
{
    if (event->kind == EVENT_NOTICE)
        event_queue_add(queue, event);
}

static void connect_sinks(struct monitor *monitor)
{
    enum report_format format = monitor->context->config->show.format;
    VECTOR_ADD(&monitor->sinks, event_file_sink(&monitor->log));
    VECTOR_ADD(&monitor->sinks, (struct event_sink){queue_notice, &monitor->view.notices});
    if (monitor->writer)
        VECTOR_ADD(&monitor->sinks, archive_writer_event_sink(monitor->writer));
    if (monitor->history)
        VECTOR_ADD(&monitor->sinks, history_recorder_event_sink(monitor->history));
    bool has_reports = !monitor->context->on_screen && !monitor->context->config->verify;
    if (has_reports && (format == FORMAT_TEXT || format == FORMAT_JSON))
        VECTOR_ADD(&monitor->sinks, event_queue_sink(&monitor->view.unreported));
    if (monitor->view.period)
        VECTOR_ADD(&monitor->sinks, period_event_sink(monitor->view.period));
    monitor->fabric->event_sink = (struct event_sink){put_to_sinks, monitor};
}

static bool open_parts(struct monitor *monitor, struct text *error)
{
    const struct config *config = monitor->context->config;
    bool in_batch = !monitor->context->on_screen && !config->show.command && !config->show.check;
    if (!event_file_open(&monitor->log, config->log, in_batch, error))
        return false;
    if (monitor->plan.reference.length && !may_be_duplicate(monitor) &&
        !open_reference(monitor, error))
        return false;
    if (!open_writer(monitor, error))
        return false;
    if (monitor->view.is_recorder)
        open_history(monitor);
    connect_sinks(monitor);
    if (monitor->view.is_recorder || config->replay || config->follow)
        open_judgement(monitor);
    if (monitor->view.is_recorder)
        open_resumer(monitor);
    if (config_remembers_checks(config))
        open_check_memory(monitor);
    monitor->view.source = open_source(monitor, error);
    return monitor->view.source;
}

static void init_view(struct monitor *monitor, size_t index)
{
    const struct monitor_context *context = monitor->context;
    struct subnet_view *view = &monitor->view;
    *view = (struct subnet_view){
        .display = context->display,
        .index = index,
        .fabric = monitor->fabric,
        .sink = {accept_reading, monitor},
        .view_state = {.fabric = monitor->fabric,
                       .label = monitor->plan.label.length ? monitor->plan.label.s : NULL,
                       .subnet = view,
                       .selection = context->config->selection},
        /* A late subnet may prove to be a duplicate, and reports must not change meanwhile. */
        .is_listed = !monitor->plan.is_late,
        .is_recorder = monitor->plan.record_folder.length > 0};
    const struct show_options *show = &context->config->show;
    /* A verdict is on all of a recording, whatever marks an operator set in it. */
    if (show->whole_run || show->summary || show->command || show->format == FORMAT_CABLES)
        view->period = period_new(monitor->fabric, !show->check);
    view->view_state.selection.hosts = (hostlist){0};
    FOR_EACH (name, context->policy->job_hosts)
        hostlist_add(&view->view_state.selection.hosts, *name);
}

struct monitor *monitor_open(const struct monitor_context *context, const struct subnet_plan *plan,
                             size_t index, struct text *error)
{
    struct monitor *monitor = NEW(struct monitor);
    monitor->context = context;
    monitor->plan = *plan;
    monitor->fabric = fabric_new(context->policy);
    monitor->claim = -1;
    init_view(monitor, index);
    if (!open_parts(monitor, error)) {
        monitor_close(monitor);
        return NULL;
    }
    /* Files have made their events by now. */
    event_file_flush(&monitor->log, monitor->fabric, "", &monitor->error);
    return monitor;
}

void monitor_log_notice(struct monitor *monitor, const char *text)
{
    monitor_warn(monitor, text);
    if (monitor->view.source)
        publish(monitor, false);
    else
        event_file_flush(&monitor->log, monitor->fabric, "", &(struct text){0});
}

void monitor_reopen(struct monitor *monitor)
{
    struct text error;
    if (!event_file_reopen(&monitor->log, &error))
        monitor_warn(monitor, error.s);
    if (monitor->writer)
        archive_writer_rotate(monitor->writer);
}

void monitor_stop(struct monitor *monitor)
{
    monitor->is_paused = true;
    if (monitor->reference_reader)
        end_reference(monitor);
    if (monitor->view.source)
        monitor->view.source->close(monitor->view.source);
    monitor->sinks.count = MIN(monitor->sinks.count, 1); /* Only the log stays open. */
    close_history(monitor);
    resumer_close(monitor->resumer);
    check_memory_close(monitor->check_memory);
    archive_writer_close(monitor->writer);
    if (may_be_duplicate(monitor))
        rmdir(monitor->plan.record_folder.s); /* this fails if anything was recorded */
    replace_claim(monitor, -1);
    monitor->view.source = NULL;
    monitor->resumer = NULL;
    monitor->check_memory = NULL;
    monitor->writer = NULL;
}

void monitor_close(struct monitor *monitor)
{
    view_state_release(&monitor->view.view_state);
    monitor_stop(monitor);
    period_free(monitor->view.period);
    fabric_free(monitor->fabric);
    fabric_free(monitor->reference);
    judgement_free(monitor->judgement);
    event_file_close(&monitor->log);
    event_queue_clear(&monitor->view.unreported);
    event_queue_clear(&monitor->view.notices);
    free(monitor->sinks.items);
    free(monitor->polled_ports.items);
    free(monitor);
}

void pipeline_take(struct fabric *fabric, struct archive_writer *writer,
                   const struct reading *reading, struct sink warnings)
{
    struct text message;
    /* It is recorded first, so that whatever a report has shown is on the disk. */
    if (writer && archive_writer_add(writer, reading, &message))
        sink_put_note(&warnings, 0, (struct port_key){0}, true, message.s);
    fabric_apply(fabric, reading);
    if (writer && archive_writer_follow_up(writer, reading, fabric, &message))
        sink_put_note(&warnings, 0, (struct port_key){0}, true, message.s);
}
