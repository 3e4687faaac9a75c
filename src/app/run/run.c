#include "app/run/run.h"

#include "app/history/history_metrics.h"
#include "app/modes/modes.h"
#include "app/monitor/monitor_lifetime.h"

#include <stdlib.h>
#include <unistd.h>

static void present(struct monitor *monitor)
{
    struct run *run = run_of(monitor);
    struct display *display = &run->display;
    if (display->outcome.is_final || monitor->view.is_done || jobs_are_awaited(monitor))
        return;
    incident_calls_update(monitor);
    monitor->view.view_state.awaits_reference = monitor->reference_reader;
    if (monitor->error.length)
        display_fail(display, "%s", monitor->error.s);
    else if (run->presenter)
        run->presenter->update(run->presenter, &monitor->view);
    FOR_EACH_SUBNET (subnet, display)
        monitor_of(subnet)->is_paused = display->outcome.is_final || subnet->is_done;
}

static void on_reading(struct monitor *monitor, const struct reading *reading)
{
    struct run *run = run_of(monitor);
    const struct source *source = monitor->view.source;
    monitors_observe(monitor, reading);
    if (reading->kind == READING_SWEEP || reading->kind == READING_PHASE)
        traces_flush(monitor);
    if (reading->kind != READING_SWEEP)
        return;
    silences_judge_rules(run);
    if (source->is_seeking && source->is_close && run->presenter && run->presenter->pass_close)
        run->presenter->pass_close(run->presenter, &monitor->view);
}

static void on_change(struct monitor *monitor, bool is_sweep)
{
    present(monitor);
    /* Jobs come after the report, or it would tell of jobs that a replay does not yet know. */
    if (is_sweep)
        jobs_emit(monitor);
}

static struct subnet_view *subnet_at(const struct display *display, size_t index)
{
    const struct run *run = display->owner;
    return index < run->monitors.count ? &run->monitors.items[index]->view : NULL;
}

static void add_subnets(struct display *display)
{
    monitors_add_other_ports(display->owner);
}

static const struct fabric *fabric_after(const void *context, const struct fabric *previous)
{
    const struct run *run = context;
    bool is_next = !previous;
    if (run->monitors.count < 2 || !display_has_several(&run->display))
        return NULL;
    FOR_EACH_SUBNET (subnet, &run->display) {
        if (is_next)
            return subnet->fabric;
        is_next = subnet->fabric == previous;
    }
    return NULL;
}

void run_init(struct run *run, const struct config *config, struct silence_store *silences,
              struct ev_loop *loop)
{
    static const struct monitor_observer observer = {on_reading, on_change};
    static const struct display_commands commands = {subnet_at, silences_add, silences_lift,
                                                     add_subnets};
    bool on_screen =
        !config->batch && !config->show.command && !config->save_reference && isatty(STDOUT_FILENO);
    *run = (struct run){.config = config,
                        .loop = loop,
                        .silences = silences,
                        .fabrics = {fabric_after, run},
                        .policy = config->policy,
                        .context = {config, &run->policy, &run->display, &observer, on_screen},
                        .display = {&commands, run, &config->show, loop, config->warning,
                                    .outcome = {EXIT_CANNOT_RUN}}};
    run->policy.silences = &silences->list;
    run->policy.job_hosts = &run->hosts;
    run->policy.job = config->job ? config->job_ids[0] : 0;
    run->policy.subnets = &run->fabrics;
    FOR_EACH (name, &config->selection.hosts)
        hostlist_add(&run->hosts, *name);
    monitors_init(run);
}

/* A service takes SIGHUP as a request to open its files again, and any other run as its end. */
static bool reopens_on_hangup(const struct run *run)
{
    return run->presenter->reopen && (run->config->log || run->config->record.folder);
}

static void on_stop_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct run *run = watcher->data;
    if (watcher->signum == SIGHUP && reopens_on_hangup(run)) {
        FOR_EACH_SUBNET (subnet, &run->display)
            monitor_reopen(monitor_of(subnet));
        run->presenter->reopen(run->presenter);
        return;
    }
    run->display.outcome.stop_signal = watcher->signum;
    run->presenter->stop(run->presenter);
}

static void catch_stop_signals(struct run *run)
{
    static const int numbers[COUNT_OF(run->stop_signals)] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        sigaction(numbers[i], NULL, &inherited);
        bool is_under_nohup = numbers[i] == SIGHUP && inherited.sa_handler == SIG_IGN;
        ev_signal_init(&run->stop_signals[i], on_stop_signal, numbers[i]);
        run->stop_signals[i].data = run;
        if (!is_under_nohup || reopens_on_hangup(run))
            ev_signal_start(run->loop, &run->stop_signals[i]);
    }
}

static struct presenter *open_presenter(struct run *run)
{
    if (run->config->save_reference)
        return save_reference_open(&run->display);
    if (run->config->verify)
        return verify_open(&run->display);
    if (run->context.on_screen)
        return screen_open(&run->display);
    if (run->config->show.command)
        return command_open(&run->display);
    if (run->config->show.summary)
        return summary_open(&run->display);
    return batch_open(&run->display);
}

static void present_until_final(struct run *run)
{
    if (run->presenter->stop)
        catch_stop_signals(run);
    incident_calls_start(run);
    jobs_start(run);
    rescan_start(run);
    struct history_metrics *history_metrics = history_metrics_open(&run->context);
    silences_start(run);
    FOR_EACH_SUBNET (subnet, &run->display)
        present(monitor_of(subnet));
    if (!run->display.outcome.is_final)
        ev_run(run->loop, 0);
    run->display.outcome.is_final = true;
    run->presenter->close(run->presenter);
    run->presenter = NULL;
    for (size_t i = 0; i < COUNT_OF(run->stop_signals); i++)
        ev_signal_stop(run->loop, &run->stop_signals[i]);
    history_metrics_close(history_metrics);
    silences_stop(run);
    rescan_stop(run);
    jobs_stop(run);
}

void run_execute(struct run *run)
{
    const struct config *config = run->config;
    struct run_outcome *outcome = &run->display.outcome;
    plan_list plans = {0};
    if ((!config->bundle || bundle_make_folder(config, &outcome->error)) &&
        plans_make(config, &plans, &outcome->error) && traces_open(run, &outcome->error) &&
        monitors_open(run, &plans))
        run->presenter = open_presenter(run);
    free(plans.items);
    if (!run->presenter)
        return;
    present_until_final(run);
    if (config->bundle && !outcome->status &&
        !bundle_finish(config, display_first(&run->display)->fabric, &outcome->error))
        outcome->status = EXIT_CANNOT_RUN;
}

void run_release(struct run *run)
{
    run->display.outcome.is_final = true;
    monitors_close(run);
    traces_close(run);
    hostlist_release(&run->hosts);
    free(run->display.rule_matches.items);
}
