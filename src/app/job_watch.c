/* Brings Slurm's jobs to the hosts of each fabric, as readings, so that recordings keep them. */
#include "app/program.h"
#include "core/model/jobs.h"
#include "probe/demo/scenarios.h"

#include <string.h>

static void narrow_to_job(struct program *program, const hostlist *hosts)
{
    FOR_EACH (name, hosts) {
        hostlist_add(&program->config.selection.hosts, *name);
        FOR_EACH (watch, &program->watches)
            hostlist_add(&(*watch)->session.view_state.selection.hosts, *name);
    }
}

static bool awaits_job(const struct program *program)
{
    return program->config.job && !program->config.selection.hosts.count;
}

static void log_change(struct squeue *squeue, const char *message)
{
    struct program *program = CONTAINER_OF(squeue, struct program, squeue);
    sink_put_note(&program->first->sink, 0, (struct port_key){0}, false, message);
}

/* A failure leaves no job known, since old ones must not pass for the present. */
static void handle_answer(struct squeue *squeue, char *text, const char *reason)
{
    struct program *program = CONTAINER_OF(squeue, struct program, squeue);
    const char *job = program->config.job;
    bool had_left_out = program->jobs.left_out;
    job_table_parse(&program->jobs, text, job);
    if (program->jobs.left_out && !had_left_out)
        log_change(squeue, text_of("The jobs from squeue name too many hosts; left out: %s.",
                                   text_count(program->jobs.left_out, "job").s)
                               .s);
    program->answers++;
    if (awaits_job(program))
        narrow_to_job(program, &program->jobs.wanted_hosts);
    if (awaits_job(program))
        session_fail(program->first, "--job %s: %s", job, text ? "no such job is running" : reason);
}

void jobs_start(struct program *program)
{
    const struct config *config = &program->config;
    /* A check may run on every node, and would then crowd the controller. */
    bool is_wanted =
        config->job || !(config->local || config->show.check || config->save_reference);
    if (config->demo) {
        struct text jobs = text_of("%s", scenario_jobs(config->demo));
        handle_answer(&program->squeue, jobs.s, NULL);
    } else if (is_wanted && !program->first->source->play && !config->loads.count) {
        program->squeue = (struct squeue){program->loop, handle_answer, log_change};
        squeue_start(&program->squeue);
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

void jobs_emit(struct watch *watch)
{
    const struct program *program = watch->program;
    const struct fabric *fabric = watch->subnet.fabric;
    if (!program->answers ||
        (watch->jobs_emitted == program->answers && watch->hosts_emitted == fabric->hosts.count))
        return;
    watch->jobs_emitted = program->answers;
    watch->hosts_emitted = fabric->hosts.count;
    FOR_EACH (host, &fabric->hosts) {
        const char *jobs = jobs_on(&program->jobs, host);
        FOR_EACH_ADAPTER (adapter, host) {
            const struct port *port = node_port_after(adapter, 0);
            if (!port || !strcmp(attributes_text(&adapter->attributes, JOBS).s, jobs))
                continue;
            struct reading reading = {READING_ATTRIBUTE, fabric->now, port_key(port),
                                      .attribute = {JOBS}};
            text_copy(reading.attribute.text, sizeof reading.attribute.text, jobs);
            sink_put(&watch->session.sink, &reading);
        }
    }
}

bool jobs_are_awaited(struct watch *watch)
{
    struct program *program = watch->program;
    const struct fabric *fabric = watch->subnet.fabric;
    if (awaits_job(program) && watch->session.source->play) {
        hostlist hosts = {0};
        job_add_hosts(fabric, program->config.job, &hosts);
        narrow_to_job(program, &hosts);
        hostlist_release(&hosts);
    }
    if (awaits_job(program) &&
        (fabric->phase == PHASE_ENDED || (watch->session.source->is_present && fabric->sweeps > 2)))
        session_fail(&watch->session, "--job %s: the recording has no such job",
                     program->config.job);
    return awaits_job(program);
}

void jobs_stop(struct program *program)
{
    squeue_stop(&program->squeue);
    job_table_release(&program->jobs);
    program->squeue = (struct squeue){0};
    program->answers = 0;
}
