/* Joins the subnets and a presenter that shows them. */
#include "app/bundle.h"
#include "app/config/command_line.h"
#include "app/program.h"
#include "base/clock.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ending {
    int status;
    struct text error;
    bool gave_verdict, has_run_command;
};

static bool open_presenter(struct program *program)
{
    const struct config *config = &program->config;
    return config->save_reference ||
           (program->first->presenter = (program->on_screen     ? screen_open
                                         : config->show.command ? command_open
                                         : config->show.summary ? summary_open
                                                                : batch_open)(program->first));
}

static struct ending present(struct program *program)
{
    struct session *first = program->first;
    first->status = EXIT_CANNOT_RUN;
    if (open_presenter(program)) {
        jobs_start(program);
        rescan_start(program);
        FOR_EACH_SESSION (session, first)
            watch_present(watch_of(session));
        if (!first->finished)
            ev_run(program->loop, 0);
    }
    first->finished = true;
    if (first->presenter)
        first->presenter->close(first->presenter);
    if (program->config.bundle && !first->status &&
        !bundle_finish(&program->config, first->fabric, &first->error))
        first->status = EXIT_CANNOT_RUN;
    rescan_stop(program);
    jobs_stop(program);
    return (struct ending){first->status, first->error, first->gave_verdict,
                           first->has_run_command};
}

static struct ending watch(struct program *program)
{
    struct ending ending = {EXIT_CANNOT_RUN};
    plan_list plans = {0};
    if ((!program->config.bundle || bundle_make_folder(&program->config, &ending.error)) &&
        plans_make(&program->config, &plans, &ending.error) &&
        company_open(program, &plans, &ending.error))
        ending = present(program);
    company_close(program);
    free(plans.items);
    return ending;
}

static void warn(struct text *error, const char *consequence)
{
    text_clean(error->s, sizeof error->s, error->s);
    fprintf(stderr, "ibfabtop: %s. %s\n", error->s, consequence);
}

/* For --keep-going: with less and less, until the command has run. */
static struct ending make_do(struct program *program, struct ending ending)
{
    struct config *config = &program->config;
    if (!ending.has_run_command && (config->record.file || config->record.folder)) {
        warn(&ending.error, "Trying without a recording.");
        config->record = (struct archive_writer_request){0};
        ending = watch(program);
    }
    if (!ending.has_run_command && !config->local) {
        warn(&ending.error, "Trying this host's own counters.");
        hostlist_release(&config->selection.hosts);
        config->selection.hosts = (hostlist){0};
        config->demo = config->adapter = config->reference = config->job = NULL;
        config->show.link = config->show.route = NULL;
        config->local = true;
        ending = watch(program);
    }
    return ending;
}

/* It returns only if that fails. */
static struct ending exec_command(char **command, struct text *error)
{
    warn(error, "The command runs unwatched.");
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(*command, command);
    int errnum = errno;
    return (struct ending){errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE,
                           text_of("cannot run %s: %s", *command, strerror(errnum))};
}

static struct ending run(struct program *program)
{
    struct config *config = &program->config;
    struct ending ending = {EXIT_CANNOT_RUN};
    program->on_screen =
        !config->batch && !config->show.command && !config->save_reference && isatty(STDOUT_FILENO);
    program->silences.path = config->show.ignore_file;
    config->policy.silences = &program->silences.list;
    if (config_read_files(config, &ending.error) &&
        silence_store_refresh(&program->silences, clock_wall(), &ending.error) !=
            SILENCES_UNREADABLE) {
        if (config->compared[0]) {
            ending.status = compare_recordings(config, &ending.error);
            return ending;
        }
        program->loop = ev_default_loop(EVFLAG_AUTO | EVFLAG_NOSIGMASK);
        ending = watch(program);
        ending = config->keep_going ? make_do(program, ending) : ending;
        ev_loop_destroy(program->loop);
    }
    return config->keep_going && !ending.has_run_command
               ? exec_command(config->show.command, &ending.error)
               : ending;
}

int main(int argc, char **argv)
{
    struct program program = {0};
    struct ending ending = {0};
    struct text *error = &ending.error;
    setlocale(LC_CTYPE, ""); /* and only that: numbers keep their point in every country */
    /* A closed pipe or a file that may grow no more is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    config_init(&program.config);
    if (!command_line_parse(&program.config, argc, argv, error) ||
        !config_validate(&program.config, error))
        ending.status = EXIT_CANNOT_RUN;
    else if (program.config.help || program.config.help_all)
        command_line_print_help(stdout, program.config.help_all);
    else if (program.config.version)
        puts("ibfabtop " IBFABTOP_VERSION);
    else
        ending = run(&program);

    silence_store_release(&program.silences);
    config_release(&program.config);
    if (error->length) {
        text_clean(error->s, sizeof error->s, error->s);
        if (ending.status == EXIT_CANNOT_RUN && !ending.gave_verdict &&
            command_line_has_check(argv))
            printf("FABRIC UNKNOWN: %s\n", error->s);
        fprintf(stderr, "ibfabtop: %s\n", error->s);
    }
    return ending.status;
}
