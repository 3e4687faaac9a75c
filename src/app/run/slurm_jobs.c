/* Brings Slurm's jobs to the hosts of each fabric, as readings, so that recordings keep them. */
#include "app/run/run.h"
#include "core/model/host.h"
#include "probe/demo/scenarios.h"

#include <string.h>

static void narrow_to_job(struct run *run, const hostlist *hosts)
{
    FOR_EACH (name, hosts) {
        hostlist_add(&run->hosts, *name);
        FOR_EACH (monitor, &run->monitors)
            hostlist_add(&(*monitor)->view.view_state.selection.hosts, *name);
    }
}

static bool awaits_job(const struct run *run)
{
    return run->config->job && !run->hosts.count;
}

static void log_change(struct squeue *squeue, const char *message)
{
    struct run *run = CONTAINER_OF(squeue, struct run, jobs.squeue);
    sink_put_note(&display_first(&run->display)->sink, 0, (struct port_key){0}, false, message);
}

/* A failure leaves no job known, since old ones must not pass for the present. */
static void handle_answer(struct squeue *squeue, char *text, const char *reason)
{
    struct run *run = CONTAINER_OF(squeue, struct run, jobs.squeue);
    const char *job = run->config->job;
    bool had_left_out = run->jobs.table.left_out;
    job_table_parse(&run->jobs.table, text, job);
    if (run->jobs.table.left_out && !had_left_out)
        log_change(squeue, text_of("The jobs from squeue name too many hosts; left out: %s.",
                                   text_count(run->jobs.table.left_out, "job").s)
                               .s);
    run->jobs.answers++;
    if (awaits_job(run))
        narrow_to_job(run, &run->jobs.table.wanted_hosts);
    if (awaits_job(run))
        display_fail(&run->display, "--job %s: %s", job, text ? "no such job is running" : reason);
}

void jobs_start(struct run *run)
{
    const struct config *config = run->config;
    /* A check may run on every node, and would then crowd the controller. */
    bool is_wanted = config->job || !(config->local || config->show.check ||
                                      config->save_reference || config->verify);
    if (config->demo) {
        struct text jobs = text_of("%s", scenario_jobs(config->demo));
        handle_answer(&run->jobs.squeue, jobs.s, NULL);
    } else if (is_wanted && !display_first(&run->display)->source->play && !config->loads.count) {
        /* Other jobs matter only where trunks can be seen. */
        const char *only_job = config->local ? config->job : NULL;
        run->jobs.squeue = (struct squeue){run->loop, handle_answer, log_change, only_job};
        squeue_start(&run->jobs.squeue);
    }
}

/* Slurm may know a host without its domain. */
static const char *jobs_on(const struct job_table *table, const struct host *host)
{
    struct text name = host_name(host);
    const char *jobs = u64_map_get(&table->by_host, name_digest(name.s));
    name.s[strcspn(name.s, ".")] = '\0';
    jobs = jobs ? jobs : u64_map_get(&table->by_host, name_digest(name.s));
    return jobs ? jobs : "";
}

void jobs_emit(struct monitor *monitor)
{
    const struct run *run = run_of(monitor);
    const struct fabric *fabric = monitor->fabric;
    if (!run->jobs.answers || (monitor->jobs_emitted == run->jobs.answers &&
                               monitor->hosts_emitted == fabric->hosts.count))
        return;
    monitor->jobs_emitted = run->jobs.answers;
    monitor->hosts_emitted = fabric->hosts.count;
    FOR_EACH (host, &fabric->hosts) {
        const char *jobs = jobs_on(&run->jobs.table, host);
        FOR_EACH_ADAPTER (adapter, host) {
            const struct port *port = node_port_after(adapter, 0);
            if (!port || !strcmp(attributes_text(&adapter->attributes, JOBS).s, jobs))
                continue;
            struct reading reading = {READING_ATTRIBUTE, fabric->now, port_key(port),
                                      .attribute = {JOBS}};
            text_copy(reading.attribute.text, sizeof reading.attribute.text, jobs);
            sink_put(&monitor->view.sink, &reading);
        }
    }
}

bool jobs_are_awaited(struct monitor *monitor)
{
    struct run *run = run_of(monitor);
    const struct fabric *fabric = monitor->fabric;
    if (awaits_job(run) && monitor->view.source->play) {
        hostlist hosts = {0};
        job_add_hosts(fabric, run->config->job_ids[0], &hosts);
        narrow_to_job(run, &hosts);
        hostlist_release(&hosts);
    }
    if (awaits_job(run) &&
        (fabric->phase == PHASE_ENDED || (monitor->view.source->is_present && fabric->sweeps > 2)))
        display_fail(&run->display, "--job %s: the recording has no such job", run->config->job);
    return awaits_job(run);
}

void jobs_stop(struct run *run)
{
    squeue_stop(&run->jobs.squeue);
    job_table_release(&run->jobs.table);
}
