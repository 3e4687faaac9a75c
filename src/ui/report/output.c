#include "ui/report/output.h"

#include <errno.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(struct output *output, int error)
{
    const char *path = output->session->show.output;
    if (error == EPIPE) /* whoever was reading has seen enough */
        session_finish(output->session, output->session->show.check ? EXIT_CANNOT_RUN : 0);
    else
        session_fail(output->session, "cannot write %s: %s", path ? path : "the report",
                     strerror(error));
    return false;
}

/* Its name does not end in .prom, so the collector never reads it half written. */
static FILE *open_beside(const char *path, char **temporary)
{
    *temporary = allocate(strlen(path) + sizeof ".XXXXXX", 1);
    stpcpy(stpcpy(*temporary, path), ".XXXXXX");
    int descriptor = mkstemp(*temporary);
    mode_t mask = umask(0);
    umask(mask);
    if (descriptor >= 0)
        fchmod(descriptor, 0666 & ~mask);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

bool output_open(struct output *output, struct session *session, FILE *standard)
{
    const char *path = session->show.output;
    struct stat status;
    *output = (struct output){.session = session, .stream = standard};
    session->viewing.unfold_alarms = session->viewing.hide_ended = true;
    if (!path)
        return true;
    if (!strcmp(path, "-")) {
        output->stream = stdout;
        return true;
    }
    if (session->show.format != FORMAT_PROMETHEUS ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        output->stream = fopen(path, "we");
        return output->stream || fail(output, errno);
    }

    /* Find out now, not after the first sweep, whether it can be written. */
    char *temporary;
    FILE *trial = open_beside(path, &temporary);
    bool ok = trial || fail(output, errno);
    output->stream = NULL;
    if (trial) {
        fclose(trial);
        unlink(temporary);
    }
    free(temporary);
    return ok;
}

void output_close(struct output *output)
{
    if (output->stream && output->stream != stdout && output->stream != stderr)
        fclose(output->stream);
}

void output_pass_on_notices(struct output *output)
{
    for (const char *notice; (notice = session_next_notice(output->session));)
        fprintf(stderr, "ibfabtop: %s\n", notice);
}

bool output_narrow(struct output *output)
{
    struct session *session = output->session;
    struct text problem;
    if (output->narrowed)
        return true;
    output->narrowed = true;
    if (!session_find_named(session, &output->link, &problem)) {
        session_fail(session, "%s", problem.s);
        return false;
    }
    if (output->link)
        session->viewing.selection.link = port_key(output->link);
    session_focus(session, output->link);
    viewing_refresh(&session->viewing);
    if (session->viewing.unmatched_hosts.length && session->show.format != FORMAT_TEXT)
        fprintf(stderr, "ibfabtop: not on the fabric: %s\n", session->viewing.unmatched_hosts.s);
    return true;
}

static bool write_report(struct output *output, const struct run *run, FILE *out)
{
    static void (*const writers[FORMAT_COUNT])(const struct report *, FILE *) = {
        report_text, report_json, report_csv, report_prometheus};
    struct session *session = output->session;
    const struct show_options *show = &session->show;
    struct report report = {&session->viewing,
                            show->top,
                            output->reports == 0,
                            !strcmp(nl_langinfo(CODESET), "UTF-8"),
                            output->link,
                            output->first_event,
                            run};
    viewing_refresh(&session->viewing);
    (show->check && show->format == FORMAT_TEXT ? report_check : writers[show->format])(&report,
                                                                                        out);
    output->reports++;
    output->first_event = session->fabric->events->count + 1;
    return fflush(out) == 0 && !ferror(out);
}

bool output_report(struct output *output, const struct run *run)
{
    if (output->stream)
        return write_report(output, run, output->stream) || fail(output, errno);

    char *temporary;
    FILE *out = open_beside(output->session->show.output, &temporary);
    bool written = out && write_report(output, run, out);
    int error = errno;
    if (out &&
        (fclose(out) != 0 || (written && rename(temporary, output->session->show.output) != 0))) {
        error = errno;
        written = false;
    }
    if (out && !written)
        unlink(temporary);
    free(temporary);
    return written || fail(output, error);
}
