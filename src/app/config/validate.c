/* Works out what the options imply, and refuses those that do not go together. */
#include "app/config/config.h"

#include "app/config/option_table.h"
#include "probe/local/sysfs.h"

#include <string.h>

enum { BUNDLED_INTERVALS = 10 };

#define SERVICE_METRICS_PERIOD (15 * SECOND)

/* The kernel allows an adapter a longer name than libibumad does. */
static bool check_adapters(const struct config *config, struct text *error)
{
    struct text why;
    size_t longest = ADAPTER_NAME_SIZE - 1;
    if (config->local)
        longest = DESCRIPTION_SIZE - 1;
    if (config->adapter && !option_check_names(config->adapter, ", ", longest, &why))
        return fail_with(error, "--Ca: %s", why.s);
    bool reads_files = config_reads_files(config) || config->compared[0];
    if (reads_files && (config->adapter || config->port != ANY_PORT))
        return fail_with(error, "-C and -P choose a live port, so they do not go with --replay, "
                                "--follow, --compare or --load");
    return true;
}

static bool check_runs(const struct config *config, struct text *error)
{
    const struct show_options *show = &config->show;
    if (config->local && (config->probe.allow_writes || config->probe.check_routes || show->route ||
                          config->reference || config->save_reference))
        return fail_with(error, "--local sees no more than this host, so it cannot write, read "
                                "routes or use a reference");
    if (config->local && config->port != ANY_PORT)
        return fail_with(error,
                         "--local reads every port of an adapter, so -P does not go with it");
    if (config->state && !config_remembers_checks(config) && !config->verify)
        return fail_with(
            error,
            "--state needs --verify, or --local with --check or --forget and no --record-dir");
    if (config->sysfs && strlen(config->sysfs) > LONGEST_SYSFS_ROOT)
        return fail_with(error, "--sysfs: the path is longer than the limit of %d bytes",
                         LONGEST_SYSFS_ROOT);
    if (config->compared[0] &&
        (show->check || show->command || config->record.file || config->record.folder ||
         config->save_reference || show->format > FORMAT_JSON))
        return fail_with(error, "--compare only prints its report, as text or json");
    if (config->bundle &&
        (config_reads_files(config) || config->local || config_names_several(config)))
        return fail_with(error, "--bundle needs one live subnet; of several, choose it with -C");
    if (config->trace &&
        (config_reads_files(config) || config->local || config->compared[0] || config->forget))
        return fail_with(error, "--trace needs a live fabric, since no other source sends MADs");
    if (show->summary && (!config->replay || show->check))
        return fail_with(error, "--summary needs --replay, and does not go with --check");
    if (config->forget && ((!config->record.folder && !config_remembers_checks(config)) ||
                           show->check || show->command || config->save_reference))
        return fail_with(error,
                         "--forget needs the recorder's folder, with --record-dir, or --local for "
                         "the state of this host's checks; it does nothing else");
    if (config->on_incident && (config->history || config->compared[0] || config->forget))
        return fail_with(error, "--on-incident tells of what a run sees, so it does not go with "
                                "--history, --compare or --forget");
    if (config->keep_going && !show->command)
        return fail_with(error, "--keep-going needs a command, after --");
    if (config->job && (config->selection.hosts.count || config->loads.count))
        return fail_with(error, "--job does not go with --hosts or --load");
    return true;
}

/* An option that --history would pass over is refused, so that nobody believes that it applied. */
static bool check_history(const struct config *config, struct text *error)
{
    const struct show_options *show = &config->show;
    if (!config->history && (config->since || show->format == FORMAT_HTML))
        return fail_with(error, "%s needs --history", config->since ? "--since" : "--format html");
    if (!config->history)
        return true;
    if (config->demo && !config_has_made_up_week(config))
        return fail_with(error, "--history takes no other source than its folder, or --demo=week");
    if ((config->demo && *config->history) || config_reads_files(config) || config->local ||
        config->compared[0] || config->adapter || config->port != ANY_PORT)
        return fail_with(error, "--history reads only its folder, so it takes no other source");
    if (show->gives_verdict || show->command || show->summary || config->save_reference ||
        config->record.file || config->record.folder || config->bundle || config->verify ||
        config->log || config->trace)
        return fail_with(error, "--history only prints its report");
    if (show->duration || show->count || config->at)
        return fail_with(error, "--history takes its period from --since, not --for, -n or --at");
    if (config->selection.filter[0] || config->job || show->link || show->route || show->top)
        return fail_with(error, "only --hosts narrows --history; it takes switches' names too");
    if (show->format == FORMAT_PROMETHEUS || show->format == FORMAT_CABLES)
        return fail_with(error, "--history gives its report as text, json, csv or html");
    return true;
}

static bool check_combination(const struct config *config, struct text *error)
{
    const struct show_options *show = &config->show;
    bool from_files = config_reads_files(config);
    const struct archive_writer_request *record = &config->record;
    if (!!config->demo + !!config->replay + !!config->follow + !!config->loads.count +
            config->local + !!config->compared[0] >
        1)
        return fail_with(
            error, "give only one of --demo, --local, --replay, --follow, --compare and --load");
    if (!!show->command + show->check + !!config->save_reference > 1)
        return fail_with(error, "give only one of --check, --save-reference and a command");
    if (from_files && (show->command || config->probe.allow_writes))
        return fail_with(error, "%s needs a live fabric, not --replay, --follow or --load",
                         show->command ? "a command" : "--allow-writes");
    if (from_files && config->probe.check_routes)
        return fail_with(error, "--check-routes needs a live fabric; a recording that was made "
                                "with it has its findings already");
    if (show->command && show->duration)
        return fail_with(error, "a command runs until it ends, so --for does not go with it");
    if (config->at && !config->replay && !config->follow)
        return fail_with(error, "--at needs a recording: give --replay or --follow");
    if ((record->limits.age || record->limits.bytes) && !record->folder)
        return fail_with(error, "--keep limits a folder, so it needs --record-dir");
    if (record->folder && (record->file || config->loads.count))
        return fail_with(error, "--record-dir does not go with %s",
                         record->file ? "--record" : "--load");
    if ((config->replay || config->follow) && (record->file || record->folder))
        return fail_with(error, "a replay cannot be recorded; copy the file instead");
    if (config->probe.clear_saturated && !config->probe.allow_writes)
        return fail_with(error, "--clear-saturated clears counters that other tools may read, so "
                                "it needs --allow-writes too");
    return true;
}

static bool check_silence(const struct config *config, struct text *error)
{
    const struct show_options *show = &config->show;
    const char *option = config->silence ? "--silence" : "--unsilence";
    if (!config->silence && (config->reason || show->duration == NEVER))
        return fail_with(error, "%s needs --silence", config->reason ? "--reason" : "--for never");
    if (!config->silence && !config->unsilence)
        return true;
    if (config->unsilence && (config->silence || show->duration))
        return fail_with(error, "--unsilence does not go with --silence or --for");
    if (show->gives_verdict || show->command || show->count || show->output || config->replay ||
        config->loads.count || config->compared[0] || config->history || config->verify ||
        config->forget || config->bundle || config->save_reference || config->record.file ||
        config->record.folder)
        return fail_with(error, "%s only changes the ignore file, and does nothing else", option);
    return show->ignore_file || fail_with(error,
                                          "%s needs an ignore file: give --ignore FILE, or put "
                                          "'ignore = /etc/ibfabtop.ignore' into /etc/ibfabtop.conf",
                                          option);
}

/* A bundle is a short recording, with the forwarding tables and a report. */
static bool prepare_bundle(struct config *config, struct text *error)
{
    if (config->record.file || config->record.folder || config->show.output ||
        config->show.format != FORMAT_TEXT)
        return fail_with(error, "--bundle writes its own recording and report, so it does not go "
                                "with --record, --record-dir, -o or --format");
    config->bundled_recording = path_name_of("%s/" BUNDLED_RECORDING, config->bundle);
    config->bundled_report = path_name_of("%s/findings.txt", config->bundle);
    config->bundled_trace = path_name_of("%s/trace.txt", config->bundle);
    config->record.file = config->bundled_recording.s;
    config->show.output = config->bundled_report.s;
    config->probe.check_routes = true;
    if (!config->show.count && !config->show.duration)
        config->show.count = BUNDLED_INTERVALS;
    return true;
}

/* With --verify, --record-dir only names the folder that another process records to. */
static bool prepare_verify(struct config *config, struct text *error)
{
    const struct show_options *show = &config->show;
    if (config_reads_files(config) || config->local || config->compared[0] || config->history)
        return fail_with(error, "--verify reads both ends of a link, so it needs a live fabric");
    if (show->gives_verdict || show->command || show->count || show->link || show->route ||
        config->save_reference || config->bundle || config->forget)
        return fail_with(error, "--verify gives its own verdict, so it does not go with --check, "
                                "-n, --link, --route, --save-reference, --bundle, --forget or a "
                                "command");
    if (show->format != FORMAT_TEXT && show->format != FORMAT_JSON)
        return fail_with(error, "--verify gives its result as text or json");
    if (config->record.file)
        return fail_with(error, "--verify reads only one link, so it does not go with --record");
    config->verify_folder = config->record.folder;
    config->record = (struct archive_writer_request){0};
    config->batch = true;
    return true;
}

/* A recorder, or a writer of metrics that has no end, is left alone for months. */
static bool validate_service(struct config *config, struct text *error)
{
    struct show_options *show = &config->show;
    bool is_live = !config_reads_files(config);
    bool reports_each_sweep = !show->check && !show->command && !config->save_reference;
    bool writes_metrics = reports_each_sweep && show->format == FORMAT_PROMETHEUS;
    if (show->metrics_period && !(is_live && writes_metrics))
        return fail_with(error, "--metrics-every needs --format prometheus and a live fabric, "
                                "and does not go with --check or a command");
    if (writes_metrics && show->output && config->record.folder && !show->metrics_period)
        show->metrics_period = SERVICE_METRICS_PERIOD;
    bool has_no_end = !config->replay && !config->loads.count && !show->count && !show->duration;
    show->is_unattended = (reports_each_sweep && config->record.folder) ||
                          (writes_metrics && show->output && has_no_end);
    config->record.root = config->record.folder;
    return true;
}

/* A burn-in must not miss a dim lane. Only a single check is too short to read every module. */
static void prepare_modules(struct config *config)
{
    struct show_options *show = &config->show;
    bool is_live = !config_reads_files(config) && !config->local;
    bool is_burn_in = (show->gives_verdict && show->whole_run) || show->format == FORMAT_CABLES;
    if (is_live && is_burn_in && config->probe.health == HEALTH_LINKS &&
        !config_is_given(config, "health"))
        config->probe.health = HEALTH_CABLES;
    show->lacks_health = is_live && config->probe.health == HEALTH_OFF;
    show->awaits_modules = is_live && config->probe.health == HEALTH_CABLES;
}

static bool parse_job_id(const char *text, uint64_t *id)
{
    return *text != '0' && !text[strspn(text, "0123456789")] && parse_unsigned(text, id);
}

/* The report on a recorded job is of its whole run, unless some option asks for its sweeps. */
static bool prepare_job(struct config *config, struct text *error)
{
    struct show_options *show = &config->show;
    const char *comma = strchr(config->job, ',');
    struct text first = text_of("%.*s", (int)strcspn(config->job, ","), config->job);
    if (comma && !config->compared[0])
        return fail_with(error, "--job takes two jobs only with --compare, one for each run");
    if (!parse_job_id(first.s, &config->job_ids[0]) ||
        !parse_job_id(comma ? comma + 1 : first.s, &config->job_ids[1]))
        return fail_with(error, "--job %.100s: give the job's number, as in $SLURM_JOB_ID",
                         config->job);
    bool wants_sweeps = config_is_given(config, "batch") || show->count || show->duration ||
                        config->at || show->gives_verdict || show->link || show->route ||
                        show->format > FORMAT_JSON || config->save_reference;
    config->selection.of_job = true;
    show->summary |= config->replay && !wants_sweeps;
    return true;
}

bool config_validate(struct config *config, struct text *error)
{
    if (!check_silence(config, error))
        return false;
    if (config->job && !prepare_job(config, error))
        return false;
    if (config->verify && !prepare_verify(config, error))
        return false;
    if (!check_adapters(config, error) || (config->bundle && !prepare_bundle(config, error)))
        return false;
    config->show.check =
        config->show.gives_verdict || config->bundle ||
        (config->show.format == FORMAT_CABLES && !config->show.command && !config->show.summary);
    config->show.whole_run =
        config->show.check && (config->show.count > 1 || config->show.duration || config->replay);
    config->probe.checks_bit_errors = config->show.check;
    config->show.awaits_routes = config->probe.check_routes;
    prepare_modules(config);
    config->selection.own_faults_only =
        config->show.gives_verdict && (config->selection.hosts.count || config->job);
    config->batch |= config->show.check || config->show.summary || config->show.output;
    if (config->record.folder && !config->record.limits.age && !config->record.limits.bytes)
        config->record.limits.age = 7 * DAY;
    return check_history(config, error) && check_combination(config, error) &&
           check_runs(config, error) && validate_service(config, error);
}
