#include "ui/report/output.h"

#include "base/path_name.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BACKLOG = 8 << 20 };

static const char *name_of(const struct output *output)
{
    return output->show->output ? output->show->output : "the report";
}

static bool fail(struct output *output, int error)
{
    if (error == EPIPE) /* whoever was reading has seen enough */
        display_finish(output->display, output->show->check ? EXIT_CANNOT_RUN : 0);
    else
        display_fail(output->display, "cannot write %s: %s", name_of(output), strerror(error));
    return false;
}

/* A run that nobody attends says once that it cannot write, and tries again with each report. */
static bool note_outcome(struct output *output, int error)
{
    if (error && (error == EPIPE || !output->show->is_unattended))
        return fail(output, error);
    if (error && !output->is_failing)
        output_warn(output, "cannot write %s: %s. The monitor goes on, and will try again.",
                    name_of(output), strerror(error));
    if (!error && output->is_failing)
        output_warn(output, "%s is being written again.", name_of(output));
    output->is_failing = error;
    return true;
}

/* This finds out now, and not after the first sweep, whether it can be written. */
static bool can_replace(const char *path)
{
    struct path_name temporary;
    FILE *trial = draft_open(path, &temporary);
    int error = errno;
    if (trial) {
        fclose(trial);
        unlink(temporary.s);
    }
    errno = error;
    return trial;
}

static bool open_stream(struct output *output)
{
    if (output->descriptor < 0)
        output->descriptor =
            open(output->show->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output->descriptor >= 0)
        async_writer_open(&output->reader, output->display->loop, output->descriptor);
    return output->descriptor >= 0;
}

bool output_open(struct output *output, struct display *display, int standard)
{
    const char *path = display->show->output;
    struct stat status;
    *output = (struct output){
        .display = display, .show = display->show, .descriptor = path ? STDOUT_FILENO : standard};
    FOR_EACH_SUBNET (each, display)
        each->view_state.unfold_alarms = true;
    if (path && strcmp(path, "-") != 0) {
        output->descriptor = -1;
        output->replaces = display->show->format == FORMAT_PROMETHEUS &&
                           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
    }
    bool is_writable = output->replaces ? can_replace(path) : open_stream(output);
    /* A full disk may clear, but a wrong name will not mend itself. */
    if (!is_writable && !(display->show->is_unattended && (errno == ENOSPC || errno == EDQUOT)))
        return fail(output, errno);
    async_writer_open(&output->notices, display->loop, STDERR_FILENO);
    if (display->warning.length)
        output_warn(output, "%s", display->warning.s);
    if (display->open_errors.length)
        output_warn(output, "not watched: %s", display->open_errors.s);
    return true;
}

void output_reopen(struct output *output)
{
    if (output->descriptor <= STDERR_FILENO || !output->reader.is_file)
        return;
    int descriptor = open(output->show->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        output_warn(output, "cannot open %s again: %s", output->show->output, strerror(errno));
        return;
    }
    output->is_under_way = lseek(descriptor, 0, SEEK_END) > 0;
    dup3(descriptor, output->descriptor, O_CLOEXEC);
    close(descriptor);
}

void output_warn(struct output *output, const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    text_clean(text.s, sizeof text.s, text.s);
    if (async_writer_backlog(&output->notices) < MOST_BACKLOG)
        fprintf(output->notices.stream, "ibfabtop: %s\n", text.s);
    fflush(output->notices.stream);
}

bool output_must_skip(struct output *output)
{
    bool is_behind = async_writer_backlog(&output->reader) > MOST_BACKLOG;
    const struct source *source = display_first(output->display)->source;
    /* A recording can wait for its reader. */
    if (is_behind && source->play && !source->is_present) {
        if (!async_writer_drain(&output->reader) && !output->reader.error) {
            output->display->outcome.stop_signal = SIGTERM;
            display_finish(output->display, 0);
        }
        return output->display->outcome.is_final;
    }
    if (!is_behind && output->skipped)
        output_warn(output, "left out %s, since nothing was reading them",
                    text_count(output->skipped, "report").s);
    output->skipped = is_behind ? output->skipped + 1 : 0;
    return is_behind;
}

void output_pass_on_notices(struct output *output)
{
    FOR_EACH_SUBNET (subnet, output->display) {
        FOR_EACH (notice, &subnet->notices.events)
            output_warn(output, "%s%s", subnet_prefix(subnet).s, event_sentence(notice).s);
        event_queue_clear(&subnet->notices);
    }
}

bool output_narrow(struct output *output, struct subnet_view *subnet)
{
    const struct port *link;
    struct text error;
    if (output->of[subnet->index].narrowed)
        return true;
    output->of[subnet->index].narrowed = true;
    if (!subnet_find_named(subnet, &link, &error)) {
        display_fail(output->display, "%s", error.s);
        return false;
    }
    if (link)
        subnet->view_state.selection.link = port_key(link);
    subnet_focus(subnet, link);
    view_state_refresh(&subnet->view_state);
    if (subnet->view_state.unmatched_hosts.length && output->show->format != FORMAT_TEXT)
        output_warn(output, "not on the fabric: %s", subnet->view_state.unmatched_hosts.s);
    return true;
}

static bool has_several(const struct output *output)
{
    return display_has_several(output->display) || output->display->open_errors.length;
}

static bool is_combined(const struct output *output)
{
    const struct show_options *show = output->show;
    return has_several(output) &&
           (show->format == FORMAT_PROMETHEUS || (show->check && show->format == FORMAT_TEXT));
}

static struct report report_of(struct output *output, struct subnet_view *subnet,
                               const struct command_run *run)
{
    const struct show_options *show = output->show;
    struct progress *progress = &output->of[subnet->index];
    return (struct report){
        .view_state = &subnet->view_state,
        .top = show->top,
        .is_first = !output->is_under_way,
        .is_first_of_subnet = progress->reports == 1,
        .unicode = !strcmp(nl_langinfo(CODESET), "UTF-8"),
        .link = fabric_port(subnet->view_state.fabric, subnet->view_state.selection.link),
        .events = &subnet->unreported,
        .run = run,
        .lean_metrics = show->lean_metrics,
        .is_one_of_several = has_several(output),
        .extremes = show->metrics_period ? &progress->extremes : NULL,
        .is_check = show->check,
        .incidents = &progress->incidents};
}

static void write_report(struct output *output, struct subnet_view *subnet,
                         const struct command_run *run, FILE *out)
{
    static void (*const writers[FORMAT_COUNT])(const struct report *, FILE *) = {
        [FORMAT_TEXT] = report_text,     [FORMAT_JSON] = report_json,
        [FORMAT_CSV] = report_csv,       [FORMAT_PROMETHEUS] = report_prometheus,
        [FORMAT_CABLES] = report_cables,
    };
    const struct show_options *show = output->show;
    struct report report = report_of(output, subnet, run);
    if (show->check && show->format == FORMAT_TEXT)
        report_check(&report, out);
    else
        writers[show->format](&report, out);
}

/* With no subnet, this writes the combined report. */
static bool write_out(struct output *output, struct subnet_view *subnet,
                      const struct command_run *run, FILE *out)
{
    if (subnet)
        write_report(output, subnet, run, out);
    else if (output->show->format == FORMAT_PROMETHEUS)
        combined_write_metrics(&output->combined, out);
    else
        combined_write_verdict(&output->combined, output->display, out);
    if (output->display->history_metrics)
        fputs(output->display->history_metrics, out);
    output->is_under_way = true;
    output->display->outcome.gave_verdict = output->show->check;
    return fflush(out) == 0 && !ferror(out);
}

/* These two return 0 or an errno. Half a report is taken out of a file again. */
static int append(struct output *output, struct subnet_view *subnet, const struct command_run *run)
{
    if (!output->reader.stream && !open_stream(output))
        return errno;
    off_t size = lseek(output->descriptor, 0, SEEK_CUR);
    bool was_under_way = output->is_under_way;
    write_out(output, subnet, run, output->reader.stream);
    int error = output->reader.error;
    if (!error || !output->show->is_unattended)
        return error;
    output->reader.error = 0;
    output->is_under_way = was_under_way;
    if (output->descriptor > STDERR_FILENO && ftruncate(output->descriptor, size) == 0)
        lseek(output->descriptor, size, SEEK_SET);
    return error;
}

static int replace(struct output *output, struct subnet_view *subnet, const struct command_run *run)
{
    struct path_name temporary;
    const char *path = output->show->output;
    FILE *out = draft_open(path, &temporary);
    if (!out)
        return errno;
    int error = write_out(output, subnet, run, out) ? 0 : errno;
    if (fclose(out) != 0 && !error)
        error = errno;
    if (!draft_finish(&temporary, path, !error) && !error)
        error = errno;
    return error;
}

static bool deliver(struct output *output, struct subnet_view *subnet,
                    const struct command_run *run)
{
    int error = output->replaces ? replace(output, subnet, run) : append(output, subnet, run);
    return note_outcome(output, error);
}

bool output_write_combined(struct output *output)
{
    return !combined_has_news(&output->combined) || deliver(output, NULL, NULL);
}

static bool deliver_part(struct output *output, struct subnet_view *subnet,
                         const struct command_run *run)
{
    /* A subnet that lags a whole report behind is not waited for. */
    if (output->combined.parts[subnet->index].is_new && !output_write_combined(output))
        return false;
    struct report report = report_of(output, subnet, run);
    combined_add(&output->combined, subnet, &report);
    return output->show->check || !combined_is_whole(&output->combined, output->display) ||
           output_write_combined(output);
}

/* What a report that failed would have told is left for the next. */
static bool report_now(struct output *output, struct subnet_view *subnet,
                       const struct command_run *run)
{
    struct progress *progress = &output->of[subnet->index];
    event_queue_date(&subnet->unreported, subnet->fabric);
    bool goes_on =
        is_combined(output) ? deliver_part(output, subnet, run) : deliver(output, subnet, run);
    if (!output->is_failing) {
        event_queue_clear(&subnet->unreported);
        extremes_clear(&progress->extremes);
        incident_series_mark_written(&progress->incidents);
    }
    return goes_on;
}

bool output_report(struct output *output, struct subnet_view *subnet, const struct command_run *run)
{
    const struct fabric *fabric = subnet->fabric;
    struct progress *progress = &output->of[subnet->index];
    view_state_refresh(&subnet->view_state);
    progress->reports++;
    if (output->show->format == FORMAT_PROMETHEUS)
        incident_series_update(&progress->incidents, &subnet->view_state);
    if (!output->show->metrics_period)
        return report_now(output, subnet, run);
    struct report report = report_of(output, subnet, run);
    extremes_add_findings(&progress->extremes, &subnet->view_state);
    extremes_add_gauges(&progress->extremes, &report);
    if (fabric->now + fabric->sweep.delay / 2 < progress->next_metrics)
        return true;
    progress->next_metrics = fabric->now + output->show->metrics_period;
    return report_now(output, subnet, run);
}

void output_report_loss(struct output *output, struct subnet_view *subnet)
{
    struct progress *progress = &output->of[subnet->index];
    if (!output->replaces || !progress->reports)
        return;
    progress->next_metrics = 0;
    if (output_report(output, subnet, NULL))
        output_write_combined(output);
}

static void write_last_metrics(struct output *output)
{
    FOR_EACH_SUBNET (subnet, output->display) {
        if (!output->of[subnet->index].extremes.sweeps)
            continue;
        view_state_refresh(&subnet->view_state);
        report_now(output, subnet, NULL);
    }
    if (output->show->metrics_period)
        output_write_combined(output);
    for (size_t i = 0; i < MAX_SUBNETS; i++) {
        extremes_clear(&output->of[i].extremes);
        incident_series_release(&output->of[i].incidents);
    }
}

void output_close(struct output *output)
{
    struct run_outcome *outcome = &output->display->outcome;
    bool is_stopped = outcome->stop_signal;
    write_last_metrics(output);
    if (output->reader.stream && !is_stopped && !async_writer_drain(&output->reader)) {
        is_stopped = !output->reader.error;
        if (output->reader.error && output->reader.error != EPIPE && !outcome->error.length) {
            /* A command's exit status stands, but any other gives way to this failure. */
            outcome->is_final = output->show->command != NULL;
            fail(output, output->reader.error);
        }
    }
    if (!is_stopped)
        async_writer_drain(&output->notices);
    combined_release(&output->combined);
    async_writer_close(&output->reader);
    async_writer_close(&output->notices);
    if (output->descriptor > STDERR_FILENO)
        close(output->descriptor);
}
