/* Joins a subnet and a presenter that shows it. */
#include "core/findings/diagnose.h"
#include "event_file.h"
#include "ignore_watch.h"
#include "probe/files/reference.h"
#include "setup.h"
#include "subnet.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct program {
    struct options options;
    struct subnet subnet;
    struct session session;
    struct ignore_watch ignore;
    struct event_file log;
};

static void report_saved(struct program *program)
{
    const struct fabric *fabric = program->session.fabric;
    size_t silent = 0;
    FOR_EACH (finding, &fabric->findings)
        silent += finding->kind == FINDING_UNRESPONSIVE;
    printf("Saved %s and %s.\n", text_count(fabric->nodes.count, "node").s,
           text_count(fabric->census.links, "link").s);
    if (silent)
        fprintf(stderr, "ibfabtop: %s did not answer, so the reference may lack what lies there\n",
                text_count(silent, "direct path").s);
    session_finish(&program->session, 0);
}

/* What --save-reference does in place of a presenter. */
static void save_when_ready(struct program *program)
{
    struct session *session = &program->session;
    const struct fabric *fabric = session->fabric;
    bool whole = program->options.replay || fabric->origin.kind == ORIGIN_FILES
                     ? fabric->phase == PHASE_ENDED
                     : fabric->sweeps > 0;
    if (fabric->phase == PHASE_LOST && !session->source->play)
        session_fail(session, "%s", fabric->phase_text);
    else if (whole && !write_reference(program->options.save_reference, fabric, &session->problem))
        session_finish(session, EXIT_CANNOT_RUN);
    else if (whole)
        report_saved(program);
}

static void present(struct program *program)
{
    if (program->session.finished || !program->session.source)
        return;
    program->session.viewing.awaits_reference = program->subnet.reference_reader;
    if (program->subnet.problem.length)
        session_fail(&program->session, "%s", program->subnet.problem.s);
    else if (program->session.presenter)
        program->session.presenter->update(program->session.presenter);
    else if (program->options.save_reference)
        save_when_ready(program);
    program->subnet.paused = program->session.finished;
}

static void tell(struct program *program, const char *text)
{
    struct sink unrecorded = fabric_sink(program->subnet.fabric);
    sink_put_note(&unrecorded, 0, (struct port_key){0}, true, text);
}

static void reopen(struct session *session)
{
    struct program *program = CONTAINER_OF(session, struct program, session);
    struct text problem;
    if (!event_file_reopen(&program->log, &problem))
        tell(program, problem.s);
    if (program->subnet.keeper)
        keeper_rotate(program->subnet.keeper);
}

static void before_restart(void *context)
{
    struct presenter *presenter = ((struct program *)context)->session.presenter;
    if (presenter && presenter->before_restart)
        presenter->before_restart(presenter);
}

static void follow_ignore_file(struct program *program)
{
    struct text problem;
    enum ignore_news news = ignore_watch_check(&program->ignore, &problem);
    if (news == IGNORE_CHANGED)
        fabric_apply_ignored(program->subnet.fabric);
    else if (news == IGNORE_UNREADABLE)
        tell(program, text_of("%s. The rules stay as they were.", problem.s).s);
}

static bool silence(struct session *session, const struct finding *incident, const char *reason,
                    struct text *problem)
{
    struct program *program = CONTAINER_OF(session, struct program, session);
    if (!(reason ? ignore_in_file(&program->ignore, incident, reason, problem)
                 : ignore_for_this_run(&program->ignore, incident, problem)))
        return false;
    fabric_apply_ignored(program->subnet.fabric);
    return true;
}

static void observe(void *context, const struct reading *reading)
{
    struct program *program = context;
    struct session *session = &program->session;
    if (reading->kind != READING_SWEEP && reading->kind != READING_PHASE &&
        reading->kind != READING_NOTE)
        return;
    struct text problem;
    const struct fabric *fabric = program->subnet.fabric;
    if (reading->kind == READING_SWEEP)
        follow_ignore_file(program);
    if (session->source && session->source->is_seeking) {
        /* What only leads up to the moment that is wanted is no news. */
        session->events_told = session->events_passed = program->log.written =
            fabric->events->count;
        return;
    }
    if (reading->kind == READING_SWEEP && !session->began && session->source)
        session->began = session_time(session) - (fabric->sweeps > 1 ? fabric->sweep.delay : 0);
    if (!event_file_catch_up(&program->log, fabric, &problem))
        tell(program, problem.s);
    present(program);
}

static bool start(struct program *program)
{
    struct options *options = &program->options;
    struct session *session = &program->session;
    bool on_screen = !options->batch && !options->show.command && !options->save_reference &&
                     isatty(STDOUT_FILENO);
    program->ignore = (struct ignore_watch){options->show.ignore_file, &options->policy};
    if (!setup_read_files(options, &session->problem) ||
        ignore_watch_check(&program->ignore, &session->problem) == IGNORE_UNREADABLE)
        return false;
    if (!event_file_open(&program->log, options->log,
                         !on_screen && !options->show.command && !options->show.check,
                         &session->problem))
        return false;
    session->warning = options->warning;
    session->reopen = !on_screen && (options->log || options->record.folder) ? reopen : NULL;

    session->loop = ev_default_loop(EVFLAG_AUTO | EVFLAG_NOSIGMASK);
    session->viewing.selection = options->selection;
    session->viewing.selection.hosts = (hostlist){0};
    FOR_EACH (name, &options->selection.hosts)
        hostlist_add(&session->viewing.selection.hosts, *name);
    session->show = options->show;
    session->silence = silence;

    if (!subnet_open(&program->subnet, options, session->loop, !on_screen,
                     (struct sink){observe, program}, &session->problem))
        return false;
    session->viewing.fabric = session->fabric = program->subnet.fabric;
    session->source = program->subnet.source;
    session->sink = subnet_sink(&program->subnet);
    program->subnet.before_restart = before_restart;
    if (program->subnet.followed)
        text_join(&session->warning, " ",
                  text_of("The adapter cannot be opened, so this follows the recording in %s.",
                          program->subnet.followed)
                      .s);
    if (options->save_reference)
        return true;
    program->session.presenter = (on_screen               ? screen_open
                                  : options->show.command ? command_open
                                                          : batch_open)(session);
    return program->session.presenter != NULL;
}

static int run(struct program *program)
{
    struct session *session = &program->session;
    if (!start(program))
        return EXIT_CANNOT_RUN;
    present(program);
    if (!session->finished)
        ev_run(session->loop, 0);
    return session->status;
}

static void release(struct program *program)
{
    struct session *session = &program->session;
    session->finished = true;
    if (program->session.presenter)
        program->session.presenter->close(program->session.presenter);
    viewing_release(&session->viewing);
    subnet_close(&program->subnet);
    event_file_close(&program->log);
    options_release(&program->options);
    if (session->loop)
        ev_loop_destroy(session->loop);
}

/* The options may not have been read as far as that. */
static bool asks_for_check(char **argv)
{
    while (*argv && strcmp(*argv, "--") != 0 && strcmp(*argv, "--check") != 0)
        argv++;
    return *argv && !strcmp(*argv, "--check");
}

int main(int argc, char **argv)
{
    struct program program = {0};
    struct text *problem = &program.session.problem;
    int status = 0;
    setlocale(LC_CTYPE, ""); /* and only that: numbers keep their point in every country */
    /* A closed pipe or a file that may grow no more is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    if (!options_parse(&program.options, argc, argv, problem))
        status = EXIT_CANNOT_RUN;
    else if (program.options.help || program.options.help_all)
        options_print_help(stdout, program.options.help_all);
    else if (program.options.version)
        puts("ibfabtop " IBFABTOP_VERSION);
    else
        status = run(&program);

    release(&program);
    if (problem->length) {
        text_clean(problem->s, sizeof problem->s, problem->s);
        if (status == EXIT_CANNOT_RUN && !program.session.gave_verdict && asks_for_check(argv))
            printf("FABRIC UNKNOWN: %s\n", problem->s);
        fprintf(stderr, "ibfabtop: %s\n", problem->s);
    }
    return status;
}
