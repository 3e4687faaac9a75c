/* Plays two recordings through, for the report that sets them side by side. */
#include "app/modes/modes.h"
#include "app/monitor/judgement.h"
#include "store/recording/archive_reader.h"
#include "ui/report/comparison.h"

#include <errno.h>
#include <string.h>

static bool play_through(const char *path, struct fabric *fabric, struct period *period,
                         struct judgement *judgement, struct text *error)
{
    struct archive_reader archive;
    bool is_open = archive_reader_open(&archive, path, false, error);
    fabric->event_sink = period_event_sink(period);
    for (struct reading reading;
         is_open && archive_reader_next(&archive, &reading) && reading.kind != READING_RUN_END;) {
        judgement_take(judgement, fabric, &reading);
        period_before_reading(period, &reading);
        fabric_apply(fabric, &reading);
        period_after_reading(period, &reading);
    }
    struct text warning;
    if (judgement_take_warning(judgement, &warning))
        *error = warning;
    if (archive.warning.length)
        *error = archive.warning;
    archive_reader_close(&archive);
    return is_open && (period_conclude(period, true)->has_interval ||
                       fail_with(error, "%s holds no whole interval", path));
}

static bool write_comparison(const struct config *config, const struct comparison *comparison,
                             struct text *error)
{
    const char *path = config->show.output;
    FILE *out = path && strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
    if (out)
        (config->show.format == FORMAT_JSON ? comparison_json : comparison_text)(comparison, out);
    return (out && (out == stdout ? fflush(out) : fclose(out)) == 0) || errno == EPIPE ||
           fail_with(error, "cannot write %s: %s", path ? path : "the report", strerror(errno));
}

bool compare_recordings(const struct config *config, const silence_list *silences,
                        struct text *error)
{
    struct policy policy = config->policy;
    policy.silences = silences;
    policy.job_hosts = &config->selection.hosts;
    struct fabric *runs[] = {fabric_new(&policy), fabric_new(&policy)};
    struct judgement_request request = {config, &policy};
    struct judgement *judgements[] = {judgement_new(&request), judgement_new(&request)};
    struct selection selection = config->selection;
    struct period *periods[] = {period_new(runs[0], true), period_new(runs[1], true)};
    bool ok = play_through(config->compared[0], runs[0], periods[0], judgements[0], error) &&
              play_through(config->compared[1], runs[1], periods[1], judgements[1], error);
    if (ok) {
        struct comparison comparison = {{periods[0]->conclusion, periods[1]->conclusion},
                                        {periods[0], periods[1]},
                                        config->compared,
                                        &selection,
                                        config->show.top};
        ok = write_comparison(config, &comparison, error);
    }
    selection.hosts = (hostlist){0}; /* they are the config's */
    selection_release(&selection);
    for (int run = 0; run < RUNS; run++) {
        period_free(periods[run]);
        fabric_free(runs[run]);
        judgement_free(judgements[run]);
    }
    return ok;
}
