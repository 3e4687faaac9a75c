#include "app/launch.h"

#include "app/forget.h"
#include "app/forget_checks.h"
#include "app/modes/modes.h"
#include "app/run/run.h"
#include "base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct run_outcome run_once(const struct config *config, struct silence_store *silences)
{
    struct run run;
    run_init(&run, config, silences, EV_DEFAULT);
    run_execute(&run);
    struct run_outcome outcome = run.display.outcome;
    run_release(&run);
    return outcome;
}

static void warn(struct text *error, const char *consequence)
{
    text_clean(error->s, sizeof error->s, error->s);
    fprintf(stderr, "ibfabtop: %s. %s\n", error->s, consequence);
}

/* --keep-going asks for less and less, until the command has run. */
static struct run_outcome run_with_fallbacks(const struct config *config,
                                             struct silence_store *silences)
{
    struct config variant = *config;
    struct run_outcome outcome = run_once(&variant, silences);
    if (!config->keep_going)
        return outcome;
    if (!outcome.has_run_command && (config->record.file || config->record.folder)) {
        warn(&outcome.error, "Trying without a recording.");
        variant = config_without_recording(config);
        outcome = run_once(&variant, silences);
    }
    if (!outcome.has_run_command && !config->local) {
        warn(&outcome.error, "Trying this host's own counters.");
        variant = config_for_local_ports(config);
        outcome = run_once(&variant, silences);
    }
    return outcome;
}

/*
 * The first silence makes the file, so a site may name it before then, and a service or a screen
 * waits for it. For a single report, a name that was typed and leads nowhere is a mistake.
 */
static bool may_lack_ignore_file(const struct config *config)
{
    bool is_screen = !config->batch && !config->show.command && isatty(STDOUT_FILENO);
    return !config_is_given(config, "ignore") || config->show.is_unattended || is_screen;
}

static bool runs_without_monitor(const struct config *config)
{
    return config->forget || config->history || config->compared[0];
}

static bool run_without_monitor(const struct config *config, const silence_list *silences,
                                struct text *error)
{
    if (config->forget && config->record.folder)
        return forget_in_folder(config, error);
    if (config->forget)
        return forget_checked_adapters(config, error);
    if (config->history)
        return report_history(config, error);
    return compare_recordings(config, silences, error);
}

struct run_outcome launch(const struct config *config)
{
    /* The silences outlast a run, since a pipe can be read only once. */
    struct silence_store silences = {config->show.ignore_file, may_lack_ignore_file(config),
                                     config->replay || config->follow || config->compared[0]};
    struct run_outcome outcome = {EXIT_CANNOT_RUN};
    if (config->silence || config->unsilence) {
        if (change_silences(config, &outcome.error))
            outcome.status = 0;
        return outcome;
    }
    bool is_ready =
        silence_store_refresh(&silences, clock_wall(), &outcome.error) != SILENCES_UNREADABLE;
    if (is_ready && runs_without_monitor(config)) {
        if (run_without_monitor(config, &silences.list, &outcome.error))
            outcome.status = 0;
    } else if (is_ready) {
        struct ev_loop *loop = ev_default_loop(EVFLAG_AUTO | EVFLAG_NOSIGMASK);
        outcome = run_with_fallbacks(config, &silences);
        ev_loop_destroy(loop);
    }
    silence_store_release(&silences);
    return outcome;
}

struct run_outcome launch_unwatched(char **command, struct text *cause)
{
    warn(cause, "The command runs unwatched.");
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(*command, command);
    int errnum = errno;
    return (struct run_outcome){errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE,
                                text_of("cannot run %s: %s", *command, strerror(errnum))};
}
