#include "app/options.h"

#include "probe/local/sysfs.h"

#include <stdlib.h>
#include <string.h>

enum { BUNDLED_INTERVALS = 10 };

#define SERVICE_METRICS_PERIOD (15 * SECOND)

static bool check_runs(const struct options *options, struct text *error)
{
    const struct show_options *show = &options->show;
    if (options->local && (options->probe.allow_writes || options->probe.check_routes ||
                           show->route || options->reference || options->save_reference))
        return fail_with(error, "--local sees no more than this host, so it cannot write, read "
                                "routes or use a reference");
    if (options->local && options->port != ANY_PORT)
        return fail_with(error,
                         "--local reads every port of an adapter, so -P does not go with it");
    if (options->sysfs && strlen(options->sysfs) > LONGEST_SYSFS_ROOT)
        return fail_with(error, "--sysfs: the path is longer than the limit of %d bytes",
                         LONGEST_SYSFS_ROOT);
    if (options->compared[0] &&
        (show->check || show->command || options->job || options->record.file ||
         options->record.folder || options->save_reference || show->format > FORMAT_JSON))
        return fail_with(error, "--compare only prints its report, as text or json");
    if (options->bundle && (options->replay || options->follow || options->loads.count ||
                            options->local || options_name_several(options)))
        return fail_with(error, "--bundle needs one live subnet");
    if (show->summary && (!options->replay || show->check))
        return fail_with(error, "--summary needs --replay, and does not go with --check");
    if (options->keep_going && !show->command)
        return fail_with(error, "--keep-going needs a command, after --");
    if (options->job && (options->selection.hosts.count || options->loads.count))
        return fail_with(error, "--job does not go with --hosts or --load");
    return true;
}

static bool check_combination(const struct options *options, struct text *error)
{
    const struct show_options *show = &options->show;
    bool from_files = options->replay || options->follow || options->loads.count;
    const struct archive_writer_request *record = &options->record;
    if (!!options->demo + !!options->replay + !!options->follow + !!options->loads.count +
            options->local + !!options->compared[0] >
        1)
        return fail_with(
            error, "give only one of --demo, --local, --replay, --follow, --compare and --load");
    if (!!show->command + show->check + !!options->save_reference > 1)
        return fail_with(error, "give only one of --check, --save-reference and a command");
    if (from_files && (show->command || options->probe.allow_writes))
        return fail_with(error, "%s needs a live fabric, not --replay, --follow or --load",
                         show->command ? "a command" : "--allow-writes");
    if (from_files && options->probe.check_routes)
        return fail_with(error, "--check-routes needs a live fabric; a recording that was made "
                                "with it has its findings already");
    if (show->command && show->duration)
        return fail_with(error, "a command runs until it ends, so --for does not go with it");
    if (options->at && !options->replay && !options->follow)
        return fail_with(error, "--at needs a recording: give --replay or --follow");
    if ((record->limits.age || record->limits.bytes) && !record->folder)
        return fail_with(error, "--keep limits a folder, so it needs --record-dir");
    if (record->folder && (record->file || options->loads.count))
        return fail_with(error, "--record-dir does not go with %s",
                         record->file ? "--record" : "--load");
    if ((options->replay || options->follow) && (record->file || record->folder))
        return fail_with(error, "a replay cannot be recorded; copy the file instead");
    if (options->probe.clear_saturated && !options->probe.allow_writes)
        return fail_with(error, "--clear-saturated clears counters that other tools may read, so "
                                "it needs --allow-writes too");
    return true;
}

/* A short recording, with the forwarding tables and a report. */
static bool prepare_bundle(struct options *options, struct text *error)
{
    if (options->record.file || options->record.folder || options->show.output ||
        options->show.format != FORMAT_TEXT)
        return fail_with(error, "--bundle writes its own recording and report, so it does not go "
                                "with --record, --record-dir, -o or --format");
    options->in_bundle[0] = path_name_of("%s/" BUNDLED_RECORDING, options->bundle);
    options->in_bundle[1] = path_name_of("%s/findings.txt", options->bundle);
    options->record.file = options->in_bundle[0].s;
    options->show.output = options->in_bundle[1].s;
    options->probe.check_routes = true;
    if (!options->show.count && !options->show.duration)
        options->show.count = BUNDLED_INTERVALS;
    return true;
}

/* A recorder, or a writer of metrics that has no end, is left alone for months. */
static bool validate_service(struct options *options, struct text *error)
{
    struct show_options *show = &options->show;
    bool is_live = !options->replay && !options->follow && !options->loads.count;
    bool reports_each_sweep = !show->check && !show->command && !options->save_reference;
    bool writes_metrics = reports_each_sweep && show->format == FORMAT_PROMETHEUS;
    if (show->metrics_period && !(is_live && writes_metrics))
        return fail_with(error, "--metrics-every needs --format prometheus and a live fabric, "
                                "and does not go with --check or a command");
    if (writes_metrics && show->output && options->record.folder && !show->metrics_period)
        show->metrics_period = SERVICE_METRICS_PERIOD;
    bool has_no_end = !options->replay && !options->loads.count && !show->count && !show->duration;
    show->is_unattended = (reports_each_sweep && options->record.folder) ||
                          (writes_metrics && show->output && has_no_end);
    options->record.root = options->record.folder;
    return true;
}

bool options_validate(struct options *options, struct text *error)
{
    if (options->bundle && !prepare_bundle(options, error))
        return false;
    options->show.check =
        options->show.gives_verdict || options->bundle ||
        (options->show.format == FORMAT_CABLES && !options->show.command && !options->show.summary);
    options->show.whole_run = options->show.check && (options->show.count > 1 ||
                                                      options->show.duration || options->replay);
    options->show.awaits_routes = options->probe.check_routes;
    options->policy.keep_ended_findings = options->show.command || options->show.whole_run ||
                                          options->show.summary || options->compared[0];
    options->policy.job_hosts = &options->selection.hosts;
    options->selection.own_faults_only =
        options->show.gives_verdict && (options->selection.hosts.count || options->job);
    options->batch |= options->show.check || options->show.summary || options->show.output;
    if (options->record.folder && !options->record.limits.age && !options->record.limits.bytes)
        options->record.limits.age = 7 * DAY;
    return check_combination(options, error) && check_runs(options, error) &&
           validate_service(options, error);
}

bool options_name_several(const struct options *options)
{
    return options->adapter && !options->local && !options->demo && !options->loads.count &&
           (!strcmp(options->adapter, "all") || strchr(options->adapter, ','));
}

void options_release(struct options *options)
{
    free(options->loads.items);
    u64_map_free_with_values(&options->vendor_keys);
    policy_release(&options->policy);
    selection_release(&options->selection);
}
