/* Reads a recorder's history, judges it, and writes one report. It opens no adapter. */
#include "app/history/history_folder.h"
#include "app/history/made_up_week.h"
#include "app/modes/modes.h"
#include "app/modes/report_file.h"
#include "base/clock.h"
#include "base/date.h"
#include "core/history/wording.h"
#include "ui/history/history_report.h"
#include "ui/history/html.h"

#include <stdlib.h>
#include <string.h>

#define HISTORY_FILE "history.db"
#define DEFAULT_PERIOD (7 * DAY)

static void (*const writers[FORMAT_COUNT])(const struct assessment *, FILE *) = {
    [FORMAT_TEXT] = history_text,
    [FORMAT_JSON] = history_json,
    [FORMAT_CSV] = history_csv,
    [FORMAT_HTML] = history_html,
};

/* A slip of the shell's completion must not cost a year of history. */
static bool check_output(const char *path, struct text *error)
{
    char real[PATH_MAX];
    if (path && realpath(path, real) &&
        !strncmp(basename(real), HISTORY_FILE, strlen(HISTORY_FILE)))
        return fail_with(error, "%s would be both read and overwritten", path);
    return true;
}

static bool write_report(const struct show_options *show, const struct assessment *assessment,
                         struct text *error)
{
    FILE *out = report_file_open(show->output, error);
    if (!out)
        return false;
    writers[show->format](assessment, out);
    return report_file_close(out, show->output, error);
}

/* A misspelt name must not pass for a host with a clean record. */
static bool check_hosts(const subnet_histories *subnets, const hostlist *hosts, struct text *error)
{
    hostlist unknown = history_unknown_hosts(subnets->items, subnets->count, hosts);
    bool knows_any = unknown.count < hosts->count;
    if (unknown.count)
        fail_with(error, "the history knows nothing of %s", hostlist_text(&unknown, 200).s);
    hostlist_release(&unknown);
    return knows_any;
}

/* The text says it at its top, but a sheet or a script would not show that little was watched. */
static void warn_if_partial(const struct config *config, const struct assessment *assessment,
                            struct text *warning)
{
    bool says_so = config->show.format == FORMAT_TEXT || config->show.format == FORMAT_HTML;
    if ((assessment_is_partial(assessment) || assessment->is_made_up) && !says_so)
        text_join(warning, ". ", assessment_coverage(assessment).s);
}

static bool read_subnets(const struct config *config, const struct history_query *query,
                         subnet_histories *subnets, struct text *error)
{
    if (!config->demo)
        return history_folder_read(*config->history ? config->history : service_folder(),
                                   &config->policy, (struct stretch){query->since, query->until},
                                   subnets, error);
    VECTOR_ADD(subnets, (struct history_records){0});
    return made_up_week_read(&config->policy, query, subnets->items, error);
}

bool report_history(const struct config *config, struct text *error)
{
    const hostlist *hosts = &config->selection.hosts;
    struct history_query query = {
        .until = clock_wall(), .hosts = hosts->count ? hosts : NULL, .utc_offset = date_utc_offset};
    query.since = MAX(query.until - (config->since ? config->since : DEFAULT_PERIOD), 0);
    subnet_histories subnets = {0};
    bool ok = check_output(config->show.output, error) &&
              read_subnets(config, &query, &subnets, error) &&
              (!query.hosts || check_hosts(&subnets, hosts, error));
    if (ok) {
        struct assessment assessment;
        history_assess(&assessment, subnets.items, subnets.count, &query);
        if (config->warning.length)
            text_join(error, ". ", config->warning.s);
        warn_if_partial(config, &assessment, error);
        ok = write_report(&config->show, &assessment, error);
        assessment_release(&assessment);
    }
    subnet_histories_release(&subnets);
    return ok;
}
