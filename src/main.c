/* Joins a source of readings, the fabric that they build, and a presenter that shows it. */
#include "probe/files/reference.h"
#include "probe/record/recorder.h"
#include "setup.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

struct program {
    struct options options;
    struct session session;
    struct recorder *recorder;
    struct presenter *presenter;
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
    bool whole = session->source->play || fabric->origin.kind == ORIGIN_FILES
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
    if (program->presenter)
        program->presenter->update(program->presenter);
    else if (program->options.save_reference)
        save_when_ready(program);
}

static void accept_reading(void *context, const struct reading *reading)
{
    struct program *program = context;
    struct fabric *fabric = program->session.fabric;
    struct text trouble;
    if (program->session.finished)
        return;
    /* Recorded first, so that whatever a report has shown is on the disk. */
    if (program->recorder && !recorder_add(program->recorder, reading, &trouble)) {
        struct sink direct = fabric_sink(fabric);
        sink_put_note(&direct, reading->time, (struct port_key){0}, true, trouble.s);
    }
    fabric_apply(fabric, reading);
    if (reading->kind == READING_SWEEP || reading->kind == READING_PHASE ||
        reading->kind == READING_NOTE)
        present(program);
}

static bool start(struct program *program)
{
    struct options *options = &program->options;
    struct session *session = &program->session;
    bool on_screen = !options->batch && !options->wishes.command && !options->save_reference &&
                     isatty(STDOUT_FILENO);
    if (!setup_read_files(options, &session->problem))
        return false;

    session->loop = ev_default_loop(EVFLAG_AUTO | EVFLAG_NOSIGMASK);
    session->viewing.fabric = session->fabric = fabric_new(&options->policy);
    session->viewing.selection = options->selection;
    session->wishes = options->wishes;
    options->selection = (struct selection){0};
    if (options->record && !(program->recorder = recorder_open(options->record, options->overwrite,
                                                               &session->problem)))
        return false;
    session->source = setup_open_source(options, session->loop, !on_screen,
                                        (struct sink){accept_reading, program}, &session->problem);
    if (!session->source)
        return false;
    if (options->save_reference)
        return true;
    program->presenter = (on_screen                 ? screen_open
                          : options->wishes.command ? command_open
                                                    : batch_open)(session);
    return program->presenter != NULL;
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
    if (program->presenter)
        program->presenter->close(program->presenter);
    if (session->source)
        session->source->close(session->source);
    recorder_close(program->recorder);
    viewing_release(&session->viewing);
    fabric_free(session->fabric);
    options_release(&program->options);
    if (session->loop)
        ev_loop_destroy(session->loop);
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
    else if (program.options.help)
        options_print_help(stdout);
    else if (program.options.version)
        puts("ibfabtop " IBFABTOP_VERSION);
    else
        status = run(&program);

    release(&program);
    if (problem->length) {
        text_clean(problem->s, sizeof problem->s, problem->s);
        fprintf(stderr, "ibfabtop: %s\n", problem->s);
    }
    return status;
}
