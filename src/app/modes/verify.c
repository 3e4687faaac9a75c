/* The presenter for --verify: it watches one link until that has passed or failed. */
#include "app/forget_checks.h"
#include "app/modes/modes.h"
#include "app/modes/report_file.h"
#include "app/monitor/monitor.h"
#include "app/note_pass.h"
#include "core/query/lookup.h"
#include "ui/report/plugin.h"
#include "ui/report/verification_report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PLAIN_PROGRESS_LINES = 10, USUAL_COLUMNS = 80 };

struct verify {
    struct presenter base;
    struct display *display;
    const struct config *config;
    struct subnet_view *subnet; /* NULL until the link has been found */
    struct verification verification;
    uint64_t sweeps; /* that the verification has seen */
    FILE *out, *progress;
    bool is_on_terminal, has_opened;
    int progress_width; /* of the line that stands on the terminal */
    micros next_line;   /* of plain progress */
};

static struct verification_report report_of(const struct verify *verify)
{
    return (struct verification_report){&verify->verification, verify->subnet->fabric};
}

static void erase_progress(struct verify *verify)
{
    if (verify->progress_width)
        fprintf(verify->progress, "\r%*s\r", verify->progress_width, "");
    verify->progress_width = 0;
}

/* A line that wraps could not be written over. */
static int columns_of(FILE *terminal)
{
    struct winsize size = {0};
    ioctl(fileno(terminal), TIOCGWINSZ, &size);
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

static void show_progress(struct verify *verify)
{
    struct verification_report report = report_of(verify);
    struct verification_progress progress =
        verification_progress(report.verification, report.fabric);
    struct text line = verification_progress_text(&report);
    micros period = MAX((progress.watched + progress.left) / PLAIN_PROGRESS_LINES, MINUTE);
    erase_progress(verify);
    if (verify->verification.began && !verify->has_opened) {
        fprintf(verify->progress, "%s\n", verification_opening_text(&report).s);
        verify->has_opened = true;
        verify->next_line = report.fabric->now + period;
    }
    if (verify->is_on_terminal) {
        verify->progress_width = MIN((int)line.length, columns_of(verify->progress) - 1);
        fprintf(verify->progress, "%.*s", verify->progress_width, line.s);
    } else if (report.fabric->now >= verify->next_line) {
        fprintf(verify->progress, "%s\n", line.s);
        verify->next_line = report.fabric->now + period;
    }
    fflush(verify->progress);
}

static void note_in_history(const struct verify *verify, struct verification_report *report)
{
    const char *folder = verify->config->verify_folder;
    const struct fabric *fabric = report->fabric;
    struct text error;
    if (!folder && verify->config->demo)
        return;
    if (!folder)
        folder = service_folder();
    report->is_noted =
        note_pass(folder, fabric, fabric_port(fabric, verify->verification.port),
                  verification_progress(report->verification, fabric).watched, &error);
    if (report->is_noted)
        report->note = text_of("The recorder of %s notes this in the link's history at its next "
                               "sweep, or when it next starts.",
                               folder);
    else
        report->note = text_of("This is not noted in the link's history: %s. --record-dir names "
                               "the recorder's folder.",
                               error.s);
}

static void note_everywhere(const struct verify *verify, struct verification_report *report)
{
    const struct config *config = verify->config;
    struct text of_checks = {0};
    note_in_history(verify, report);
    if (!config->demo || config->state)
        of_checks =
            forget_checked_link(config, fabric_port(report->fabric, verify->verification.port));
    if (of_checks.length)
        text_join(&report->note, " ", of_checks.s);
    text_clean(report->note.s, sizeof report->note.s, report->note.s);
}

static void conclude(struct verify *verify)
{
    static const int statuses[] = {[VERIFICATION_PASSED] = 0,
                                   [VERIFICATION_FAILED] = EXIT_CRITICAL,
                                   [VERIFICATION_UNKNOWN] = EXIT_CANNOT_RUN};
    struct verification_report report = report_of(verify);
    erase_progress(verify);
    fflush(verify->progress);
    if (verify->verification.result == VERIFICATION_PASSED)
        note_everywhere(verify, &report);
    if (verify->config->show.format == FORMAT_JSON) {
        verification_print_json(&report, verify->out);
        if (report.note.length && !report.is_noted)
            fprintf(stderr, "ibfabtop: %s\n", report.note.s);
    } else {
        verification_print(&report, verify->out);
    }
    if (fflush(verify->out) != 0 && errno != EPIPE)
        display_fail(verify->display, "cannot write the result: %s", strerror(errno));
    display_finish(verify->display, statuses[verify->verification.result]);
}

/* Only the cable's own ports are polled. A suspect's bit errors and module are read closely. */
static void poll_cable(struct subnet_view *subnet, const struct port *port)
{
    struct monitor *monitor = monitor_of(subnet);
    monitor->polled_ports.count = 0;
    FOR_EACH_PLANE (plane, port) {
        VECTOR_ADD(&monitor->polled_ports, port_key(plane));
        if (plane->peer)
            VECTOR_ADD(&monitor->polled_ports, port_key(plane->peer));
    }
    FOR_EACH (key, &monitor->polled_ports)
        subnet->source->suspect(subnet->source, *key);
}

static bool have_all_swept(const struct display *display)
{
    FOR_EACH_SUBNET (subnet, display)
        if (!subnet->fabric->sweeps && subnet->fabric->phase != PHASE_LOST)
            return false;
    return true;
}

/* Sets the subnet, or else the error. */
static void find_link(struct verify *verify, struct text *error)
{
    const char *name = verify->config->verify;
    struct subnet_view *home = NULL;
    FOR_EACH_SUBNET (subnet, verify->display) {
        if (!fabric_count_ports(subnet->fabric, name))
            continue;
        if (home) {
            fail_with(error, "'%s' fits ports in %s and in %s; choose with -C", name,
                      view_state_label(&home->view_state), view_state_label(&subnet->view_state));
            return;
        }
        home = subnet;
    }
    if (!home) {
        fabric_find_port(display_first(verify->display)->fabric, name, error);
        text_add(error, ". If the link is down, name its near end");
        return;
    }
    const struct port *port = fabric_find_port(home->fabric, name, error);
    if (!port)
        return;
    verify->subnet = home;
    verification_begin(&verify->verification, home->fabric, port, verify->config->show.duration);
    FOR_EACH_SUBNET (subnet, verify->display)
        subnet->is_done = subnet != home;
}

static void advance(struct verify *verify)
{
    const struct fabric *fabric = verify->subnet->fabric;
    struct verification *verification = &verify->verification;
    if (fabric->phase == PHASE_LOST)
        verification_end(verification, VERIFICATION_UNKNOWN, "The fabric cannot be reached: %s.",
                         fabric->phase_text);
    else if (fabric->sweeps != verify->sweeps)
        verification_update(verification, fabric);
    verify->sweeps = fabric->sweeps;
    if (verification->result != VERIFICATION_RUNS) {
        conclude(verify);
        return;
    }
    poll_cable(verify->subnet, fabric_port(fabric, verification->port));
    show_progress(verify);
}

static void update(struct presenter *presenter, struct subnet_view *subnet)
{
    struct verify *verify = CONTAINER_OF(presenter, struct verify, base);
    struct text error = {0};
    if (!verify->subnet && !have_all_swept(verify->display))
        return;
    if (!verify->subnet)
        find_link(verify, &error);
    if (verify->subnet)
        advance(verify);
    else if (subnet->fabric->phase == PHASE_LOST)
        display_fail(verify->display, "%s", subnet->fabric->phase_text);
    else
        display_fail(verify->display, "--verify: %s", error.s);
}

static void stop(struct presenter *presenter)
{
    struct verify *verify = CONTAINER_OF(presenter, struct verify, base);
    if (verify->display->outcome.is_final)
        return;
    if (!verify->subnet) {
        display_fail(verify->display, "--verify was interrupted before it had found the link");
        return;
    }
    verification_end(&verify->verification, VERIFICATION_UNKNOWN, "It was interrupted.");
    verify->progress_width += verify->is_on_terminal ? (int)strlen("^C") : 0;
    conclude(verify);
}

static void close_presenter(struct presenter *presenter)
{
    struct verify *verify = CONTAINER_OF(presenter, struct verify, base);
    if (verify->out != stdout)
        fclose(verify->out);
    free(verify);
}

/* What could not be written at the end is refused now, before the operator has waited for it. */
static FILE *open_output(const struct config *config, struct text *error)
{
    const char *folder = config->verify_folder;
    if (folder && access(folder, R_OK | W_OK) != 0) {
        fail_with(error, "--verify: cannot write to %s: %s", folder, strerror(errno));
        return NULL;
    }
    return report_file_open(config->show.output, error);
}

struct presenter *verify_open(struct display *display)
{
    const struct config *config = monitor_of(display_first(display))->context->config;
    FILE *out = open_output(config, &display->outcome.error);
    if (!out)
        return NULL;
    struct verify *verify = NEW(struct verify);
    *verify = (struct verify){{update, close_presenter, stop}, display, config, .out = out};
    verify->progress = out == stdout && config->show.format == FORMAT_JSON ? stderr : stdout;
    verify->is_on_terminal = isatty(fileno(verify->progress));
    if (display->warning.length)
        fprintf(stderr, "ibfabtop: %s\n", display->warning.s);
    return &verify->base;
}
