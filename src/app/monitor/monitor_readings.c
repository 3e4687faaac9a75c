#include "app/monitor/monitor_readings.h"

#include "app/monitor/monitor_reference.h"
#include "app/monitor/recorded_subnets.h"
#include "core/findings/diagnose.h"
#include "core/shares/shares.h"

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
bool monitor_may_be_duplicate(const struct monitor *monitor)
{
    return monitor->plan.is_one_of_several && monitor->plan.port.name[0];
}

void monitor_replace_claim(struct monitor *monitor, int claim)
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

void monitor_log_notice(struct monitor *monitor, const char *text)
{
    monitor_warn(monitor, text);
    if (monitor->view.source)
        publish(monitor, false);
    else
        event_file_flush(&monitor->log, monitor->fabric, "", &(struct text){0});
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

void monitor_accept_reading(void *context, const struct reading *reading)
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
        monitor_may_be_duplicate(monitor) && !monitor->reference && !monitor->reference_reader)
        monitor_open_reference(monitor, &monitor->error);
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
        monitor_replace_claim(monitor, recorded_subnet_claim(monitor->plan.record_folder.s));
    if (reading->kind == READING_RUN_END) {
        view->run = reading->run;
        text_clean(view->run.command, sizeof view->run.command, reading->run.command);
    }
    observer->on_reading(monitor, reading);
    if (is_sweep || reading->kind == READING_PHASE || reading->kind == READING_NOTE)
        publish(monitor, is_sweep);
}
