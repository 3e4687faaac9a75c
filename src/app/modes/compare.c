/* Plays two recordings through, for the report that sets them side by side. */
#include "app/modes/modes.h"
#include "store/recording/archive_reader.h"
#include "ui/report/comparison.h"

#include <errno.h>
#include <string.h>

static bool play_through(const char *path, struct fabric *fabric, struct text *error)
{
    struct archive_reader archive;
    bool is_open = archive_reader_open(&archive, path, false, error);
    for (struct reading reading;
         is_open && archive_reader_next(&archive, &reading) && reading.kind != READING_RUN_END;)
        fabric_apply(fabric, &reading);
    fabric_apply(fabric, &(struct reading){.kind = READING_RUN_END});
    if (archive.warning.length)
        *error = archive.warning;
    archive_reader_close(&archive);
    return is_open &&
           (fabric->has_interval || fail_with(error, "%s holds no whole interval", path));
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
    struct selection selection = config->selection;
    struct comparison comparison = {
        {runs[0], runs[1]}, config->compared, &selection, config->show.top};
    bool ok = play_through(config->compared[0], runs[0], error) &&
              play_through(config->compared[1], runs[1], error) &&
              write_comparison(config, &comparison, error);
    selection.hosts = (hostlist){0}; /* they are the config's */
    selection_release(&selection);
    fabric_free(runs[0]);
    fabric_free(runs[1]);
    return ok;
}
