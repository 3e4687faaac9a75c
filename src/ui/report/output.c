#include "ui/report/output.h"

#include "base/path_name.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BACKLOG = 8 << 20 };

static const char *name_of(const struct output *output)
{
    return output->session->show.output ? output->session->show.output : "the report";
}

static bool fail(struct output *output, int error)
{
    if (error == EPIPE) /* whoever was reading has seen enough */
        session_finish(output->session, output->session->show.check ? EXIT_CANNOT_RUN : 0);
    else
        session_fail(output->session, "cannot write %s: %s", name_of(output), strerror(error));
    return false;
}

/* A run that nobody attends says once that it cannot write, and tries again with each report. */
static bool note_outcome(struct output *output, int error)
{
    if (error && (error == EPIPE || !output->session->show.is_unattended))
        return fail(output, error);
    if (error && !output->is_failing)
        output_warn(output, "cannot write %s: %s. The monitor goes on, and will try again.",
                    name_of(output), strerror(error));
    if (!error && output->is_failing)
        output_warn(output, "%s is being written again.", name_of(output));
    output->is_failing = error;
    return true;
}

/* Its name does not end in .prom, so the collector never reads it half written. */
static FILE *open_beside(const char *path, struct path_name *temporary)
{
    *temporary = path_name_of("%s.XXXXXX", path);
    int descriptor = mkstemp(temporary->s);
    mode_t mask = umask(0);
    umask(mask);
    if (descriptor >= 0)
        fchmod(descriptor, 0666 & ~mask);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

/* Find out now, not after the first sweep, whether it can be written. */
static bool can_replace(const char *path)
{
    struct path_name temporary;
    FILE *trial = open_beside(path, &temporary);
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
    const struct session *session = output->session;
    if (output->descriptor < 0)
        output->descriptor =
            open(session->show.output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output->descriptor >= 0)
        async_writer_open(&output->reader, session->loop, output->descriptor);
    return output->descriptor >= 0;
}

bool output_open(struct output *output, struct session *session, int standard)
{
    const char *path = session->show.output;
    struct stat status;
    *output = (struct output){.session = session, .descriptor = path ? STDOUT_FILENO : standard};
    FOR_EACH_SESSION (each, session)
        each->view_state.unfold_alarms = true;
    if (path && strcmp(path, "-") != 0) {
        output->descriptor = -1;
        output->replaces = session->show.format == FORMAT_PROMETHEUS &&
                           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
    }
    bool is_writable = output->replaces ? can_replace(path) : open_stream(output);
    /* A full disk may clear, but a wrong name will not mend itself. */
    if (!is_writable && !(session->show.is_unattended && (errno == ENOSPC || errno == EDQUOT)))
        return fail(output, errno);
    async_writer_open(&output->notices, session->loop, STDERR_FILENO);
    if (session->warning.length)
        output_warn(output, "%s", session->warning.s);
    if (session->open_errors.length)
        output_warn(output, "not watched: %s", session->open_errors.s);
    return true;
}

void output_reopen(struct output *output)
{
    if (output->descriptor <= STDERR_FILENO || !output->reader.is_file)
        return;
    int descriptor =
        open(output->session->show.output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        output_warn(output, "cannot open %s again: %s", output->session->show.output,
                    strerror(errno));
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
    /* A recording can wait for its reader. */
    if (is_behind && output->session->source->play && !output->session->source->is_present) {
        if (!async_writer_drain(&output->reader) && !output->reader.error) {
            output->session->stop_signal = SIGTERM;
            session_finish(output->session, 0);
        }
        return output->session->finished;
    }
    if (!is_behind && output->skipped)
        output_warn(output, "left out %s, since nothing was reading them",
                    text_count(output->skipped, "report").s);
    output->skipped = is_behind ? output->skipped + 1 : 0;
    return is_behind;
}

void output_pass_on_notices(struct output *output)
{
    FOR_EACH_SESSION (session, output->session)
        for (const char *notice; (notice = session_next_notice(session));)
            output_warn(output, "%s%s", session_prefix(session).s, notice);
}

bool output_narrow(struct output *output, struct session *session)
{
    const struct port *link;
    struct text error;
    if (output->of[session->index].narrowed)
        return true;
    output->of[session->index].narrowed = true;
    if (!session_find_named(session, &link, &error)) {
        session_fail(session, "%s", error.s);
        return false;
    }
    if (link)
        session->view_state.selection.link = port_key(link);
    session_focus(session, link);
    view_state_refresh(&session->view_state);
    if (session->view_state.unmatched_hosts.length && session->show.format != FORMAT_TEXT)
        output_warn(output, "not on the fabric: %s", session->view_state.unmatched_hosts.s);
    return true;
}

static bool has_several(const struct output *output)
{
    return output->session->next || output->session->open_errors.length;
}

static bool is_joint(const struct output *output)
{
    const struct show_options *show = &output->session->show;
    return has_several(output) &&
           (show->format == FORMAT_PROMETHEUS || (show->check && show->format == FORMAT_TEXT));
}

static struct report report_of(struct output *output, struct session *session,
                               const struct command_run *run)
{
    const struct show_options *show = &session->show;
    struct progress *progress = &output->of[session->index];
    return (struct report){
        &session->view_state,
        show->top,
        !output->is_under_way,
        !strcmp(nl_langinfo(CODESET), "UTF-8"),
        fabric_port(session->view_state.fabric, session->view_state.selection.link),
        MAX(progress->first_event, session->events_passed + 1),
        run,
        show->lean_metrics,
        has_several(output),
        show->metrics_period ? &progress->extremes : NULL};
}

static void write_report(struct output *output, struct session *session,
                         const struct command_run *run, FILE *out)
{
    static void (*const writers[FORMAT_COUNT])(const struct report *, FILE *) = {
        report_text, report_json, report_csv, report_prometheus, report_cables};
    const struct show_options *show = &session->show;
    struct report report = report_of(output, session, run);
    (show->check && show->format == FORMAT_TEXT ? report_check : writers[show->format])(&report,
                                                                                        out);
}

/* With no session, it is the joint report. */
static bool write_out(struct output *output, struct session *session, const struct command_run *run,
                      FILE *out)
{
    if (session)
        write_report(output, session, run, out);
    else if (output->session->show.format == FORMAT_PROMETHEUS)
        joint_write_metrics(&output->joint, out);
    else
        joint_write_verdict(&output->joint, output->session, out);
    output->is_under_way = true;
    output->session->gave_verdict = output->session->show.check;
    return fflush(out) == 0 && !ferror(out);
}

/* These two return 0 or an errno. Half a report is taken out of a file again. */
static int append(struct output *output, struct session *session, const struct command_run *run)
{
    if (!output->reader.stream && !open_stream(output))
        return errno;
    off_t size = lseek(output->descriptor, 0, SEEK_CUR);
    bool was_under_way = output->is_under_way;
    write_out(output, session, run, output->reader.stream);
    int error = output->reader.error;
    if (!error || !output->session->show.is_unattended)
        return error;
    output->reader.error = 0;
    output->is_under_way = was_under_way;
    if (output->descriptor > STDERR_FILENO && ftruncate(output->descriptor, size) == 0)
        lseek(output->descriptor, size, SEEK_SET);
    return error;
}

static int replace(struct output *output, struct session *session, const struct command_run *run)
{
    struct path_name temporary;
    const char *path = output->session->show.output;
    FILE *out = open_beside(path, &temporary);
    if (!out)
        return errno;
    int error = write_out(output, session, run, out) ? 0 : errno;
    if ((fclose(out) != 0 && !error) || (!error && rename(temporary.s, path) != 0))
        error = errno;
    if (error)
        unlink(temporary.s);
    return error;
}

static bool deliver(struct output *output, struct session *session, const struct command_run *run)
{
    return note_outcome(output, (output->replaces ? replace : append)(output, session, run));
}

bool output_join(struct output *output)
{
    return !joint_has_news(&output->joint) || deliver(output, NULL, NULL);
}

static bool deliver_part(struct output *output, struct session *session,
                         const struct command_run *run)
{
    /* A subnet that lags a whole report behind is not waited for. */
    if (output->joint.parts[session->index].is_new && !output_join(output))
        return false;
    FILE *part = joint_renew(&output->joint, session);
    write_report(output, session, run, part);
    fclose(part);
    return session->show.check || !joint_is_whole(&output->joint, session) || output_join(output);
}

/* What a report that failed would have told is left for the next. */
static bool report_now(struct output *output, struct session *session,
                       const struct command_run *run)
{
    struct progress *progress = &output->of[session->index];
    bool goes_on = (is_joint(output) ? deliver_part : deliver)(output, session, run);
    if (!output->is_failing) {
        progress->first_event = session->fabric->events->count + 1;
        extremes_clear(&progress->extremes);
    }
    return goes_on;
}

bool output_report(struct output *output, struct session *session, const struct command_run *run)
{
    const struct fabric *fabric = session->fabric;
    struct progress *progress = &output->of[session->index];
    view_state_refresh(&session->view_state);
    progress->reports++;
    if (!session->show.metrics_period)
        return report_now(output, session, run);
    struct report report = report_of(output, session, run);
    extremes_add_findings(&progress->extremes, &session->view_state);
    extremes_add_gauges(&progress->extremes, &report);
    if (fabric->now + fabric->sweep.delay / 2 < progress->next_metrics)
        return true;
    progress->next_metrics = fabric->now + session->show.metrics_period;
    return report_now(output, session, run);
}

static void write_last_metrics(struct output *output)
{
    FOR_EACH_SESSION (session, output->session) {
        if (!output->of[session->index].extremes.sweeps)
            continue;
        view_state_refresh(&session->view_state);
        report_now(output, session, NULL);
    }
    if (output->session->show.metrics_period)
        output_join(output);
    for (size_t i = 0; i < MAX_SUBNETS; i++)
        extremes_clear(&output->of[i].extremes);
}

void output_close(struct output *output)
{
    struct session *session = output->session;
    bool is_stopped = session->stop_signal;
    write_last_metrics(output);
    if (output->reader.stream && !is_stopped && !async_writer_drain(&output->reader)) {
        is_stopped = !output->reader.error;
        if (output->reader.error && output->reader.error != EPIPE && !session->error.length) {
            session->finished = session->show.command != NULL; /* whose status it stays */
            fail(output, output->reader.error);
        }
    }
    if (!is_stopped)
        async_writer_drain(&output->notices);
    joint_release(&output->joint);
    async_writer_close(&output->reader);
    async_writer_close(&output->notices);
    if (output->descriptor > STDERR_FILENO)
        close(output->descriptor);
}
