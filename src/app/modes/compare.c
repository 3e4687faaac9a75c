/* Plays two recordings through, for the report that sets them side by side. */
#include "app/modes/modes.h"
#include "app/modes/report_file.h"
#include "app/monitor/judgement.h"
#include "store/recording/archive_reader.h"
#include "store/recording/job_search.h"
#include "ui/report/comparison.h"

#include <string.h>

/* Each run has a policy of its own, since the two may be different jobs on different hosts. */
struct played_run {
    const char *path;
    struct policy policy;
    struct selection selection;
    struct judgement *judgement;
    struct fabric *fabric;
    struct period *period;
};

static void run_open(struct played_run *run, const struct config *config,
                     const silence_list *silences, int which)
{
    *run = (struct played_run){config->compared[which], config->policy, config->selection};
    run->selection.hosts = (hostlist){0};
    FOR_EACH (name, &config->selection.hosts)
        hostlist_add(&run->selection.hosts, *name);
    run->selection.of_job = config->job || config->selection.hosts.count;
    run->policy.silences = silences;
    run->policy.job_hosts = &run->selection.hosts;
    run->policy.job = config->job_ids[which];
    run->judgement = judgement_new(&(struct judgement_request){config, &run->policy});
    run->fabric = fabric_new(&run->policy);
    run->period = period_new(run->fabric, true);
    run->period->sums_contention = true;
    run->fabric->event_sink = period_event_sink(run->period);
}

static void run_close(struct played_run *run)
{
    selection_release(&run->selection);
    period_free(run->period);
    fabric_free(run->fabric);
    judgement_free(run->judgement);
}

static void play(struct played_run *run, struct archive_reader *archive, struct job_span span)
{
    if (span.first)
        archive_reader_seek(archive, span.first);
    for (struct reading reading;
         archive_reader_next(archive, &reading) && reading.kind != READING_RUN_END;) {
        bool is_sweep = reading.kind == READING_SWEEP;
        judgement_take(run->judgement, run->fabric, &reading);
        period_before_reading(run->period, &reading);
        fabric_apply(run->fabric, &reading);
        period_after_reading(run->period, &reading);
        if (is_sweep && archive_reader_has_reached(archive, span.first))
            span.first = 0;
        if (is_sweep && span.first) {
            period_begin_again(run->period);
        } else if (is_sweep) {
            if (run->policy.job && !run->selection.hosts.count)
                job_add_hosts(run->fabric, run->policy.job, &run->selection.hosts);
            if (span.last && archive_reader_has_reached(archive, span.last))
                return;
        }
    }
}

static bool play_through(struct played_run *run, struct text *warnings, struct text *error)
{
    struct archive_reader archive;
    struct job_span span = {0};
    if (run->policy.job && !recording_find_job(run->path, run->policy.job, &span, error))
        return false;
    bool is_open = archive_reader_open(&archive, run->path, false, error);
    if (is_open)
        play(run, &archive, span);
    struct text warning;
    if (judgement_take_warning(run->judgement, &warning))
        text_join(warnings, ". ", warning.s);
    if (archive.warning.length)
        text_join(warnings, ". ", archive.warning.s);
    archive_reader_close(&archive);
    if (is_open && run->policy.job && !run->selection.hosts.count)
        return fail_with(error, "--job: %s has no %s", run->path, job_text(run->policy.job, "").s);
    return is_open && (period_conclude(run->period, true)->has_interval ||
                       fail_with(error, "%s holds no whole interval", run->path));
}

static bool write_comparison(const struct config *config, struct played_run runs[RUNS],
                             struct text *error)
{
    const char *path = config->show.output;
    struct comparison comparison = {.top = config->show.top};
    for (int i = 0; i < RUNS; i++)
        comparison.runs[i] = (struct compared_run){runs[i].path, runs[i].period,
                                                   runs[i].period->conclusion, &runs[i].selection};
    comparison_prepare(&comparison);
    FILE *out = report_file_open(path, error);
    if (out && config->show.format == FORMAT_JSON)
        comparison_json(&comparison, out);
    else if (out)
        comparison_text(&comparison, out);
    bool is_written = out && report_file_close(out, path, error);
    comparison_release(&comparison);
    return is_written;
}

bool compare_recordings(const struct config *config, const silence_list *silences,
                        struct text *error)
{
    struct played_run runs[RUNS];
    for (int i = 0; i < RUNS; i++)
        run_open(&runs[i], config, silences, i);
    struct text warnings = {0};
    bool ok = play_through(&runs[0], &warnings, error) && play_through(&runs[1], &warnings, error);
    if (!ok && config->job && !strchr(config->job, ',') && strstr(error->s, "no such job"))
        text_add(error, ". If each run has its own ID, give both, as in --job 100,101");
    ok = ok && write_comparison(config, runs, error);
    if (warnings.length)
        text_join(error, ". ", warnings.s);
    for (int i = 0; i < RUNS; i++)
        run_close(&runs[i]);
    return ok;
}
