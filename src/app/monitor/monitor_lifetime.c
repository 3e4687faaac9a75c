#include "app/monitor/monitor_lifetime.h"

#include "app/monitor/monitor_readings.h"
#include "app/monitor/monitor_reference.h"
#include "base/boot_id.h"
#include "base/clock.h"

#include <stdlib.h>
#include <unistd.h>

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

static void on_reference_ready(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct monitor *monitor = watcher->data;
    if (reference_continue(monitor->reference_reader))
        return;
    monitor_end_reference(monitor);
    monitor_publish(monitor);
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
    monitor_record_site(monitor);
    return monitor->writer;
}

static void open_history(struct monitor *monitor)
{
    /* Incidents that rest on the reference are remembered and resumed only if it has been read. */
    if (monitor->plan.reference.length && !monitor->reference)
        monitor_open_reference(monitor, &(struct text){0});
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
    if (monitor->plan.reference.length && !monitor_may_be_duplicate(monitor) &&
        !monitor_open_reference(monitor, error))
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
        .sink = {monitor_accept_reading, monitor},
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
    ev_init(&monitor->reference_ready, on_reference_ready);
    monitor->reference_ready.data = monitor;
    init_view(monitor, index);
    if (!open_parts(monitor, error)) {
        monitor_close(monitor);
        return NULL;
    }
    /* Files have made their events by now. */
    event_file_flush(&monitor->log, monitor->fabric, "", &monitor->error);
    return monitor;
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
        monitor_end_reference(monitor);
    if (monitor->view.source)
        monitor->view.source->close(monitor->view.source);
    monitor->sinks.count = MIN(monitor->sinks.count, 1); /* Only the log stays open. */
    close_history(monitor);
    resumer_close(monitor->resumer);
    check_memory_close(monitor->check_memory);
    archive_writer_close(monitor->writer);
    if (monitor_may_be_duplicate(monitor))
        rmdir(monitor->plan.record_folder.s); /* this fails if anything was recorded */
    monitor_replace_claim(monitor, -1);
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
