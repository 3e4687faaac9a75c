/* Joins the subnets' incidents to the one --on-incident command of the run. */
#include "app/run/run.h"

#include "app/monitor/monitor_lifetime.h"
#include "app/monitor/monitor_readings.h"

/* Once the presenter has closed, nothing passes a notice on to standard error. */
static void log_notice(void *context, const char *message)
{
    struct run *run = context;
    monitor_log_notice(monitor_of(display_first(&run->display)), message);
    if (!run->presenter)
        fprintf(stderr, "ibfabtop: %s\n", message);
}

void incident_calls_start(struct run *run)
{
    const struct config *config = run->config;
    struct incident_command_request request = {config->on_incident,
                                               config->record.folder,
                                               &usual_incident_timing,
                                               run->loop,
                                               log_notice,
                                               run};
    if (config->on_incident)
        run->incident_command = incident_command_open(&request);
}

void incident_calls_update(struct monitor *monitor)
{
    struct run *run = run_of(monitor);
    struct subnet_view *view = &monitor->view;
    struct told_incidents **told = &run->told_incidents[view->index];
    if (!run->incident_command || !view->is_listed)
        return;
    if (!*told)
        *told = told_incidents_open(run->incident_command,
                                    view->is_recorder ? monitor->plan.record_folder.s : NULL);
    told_incidents_update(*told, monitor->fabric, view_state_label(&view->view_state));
}

void incident_calls_withdraw(struct monitor *monitor)
{
    struct told_incidents *told = run_of(monitor)->told_incidents[monitor->view.index];
    if (told)
        told_incidents_withdraw(told, view_state_label(&monitor->view.view_state));
}

void incident_calls_finish(struct run *run)
{
    if (!run->incident_command)
        return;
    /* The loop runs again for the last calls, and no source may go on with it. */
    FOR_EACH (monitor, &run->monitors) {
        monitor_stop(*monitor);
        told_incidents_close(run->told_incidents[(*monitor)->view.index]);
    }
    incident_command_close(run->incident_command);
}
