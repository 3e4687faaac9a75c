/* Joins one subnet to its session. */
#include "app/program.h"
#include "base/clock.h"
#include "core/findings/diagnose.h"

#include <stdio.h>
#include <stdlib.h>

static void report_saved(struct session *session)
{
    const struct fabric *fabric = session->fabric;
    size_t unresponsive = 0;
    FOR_EACH (finding, &fabric->findings)
        unresponsive += finding->kind == FINDING_UNRESPONSIVE;
    printf("%sSaved %s and %s.\n", session_prefix(session).s,
           text_count(fabric->nodes.count, "node").s, text_count(fabric->counts.links, "link").s);
    if (unresponsive)
        fprintf(stderr, "ibfabtop: %s did not answer, so the reference may lack what lies there\n",
                text_count(unresponsive, "direct path").s);
    if (!session_conclude(session))
        return;
    if (session->first->open_errors.length)
        session_fail(session, "not saved: %s", session->first->open_errors.s);
    session_finish(session, 0);
}

/* What --save-reference does in place of a presenter. */
static void save_when_ready(struct watch *watch)
{
    struct session *session = &watch->session;
    const struct fabric *fabric = session->fabric;
    bool whole = watch->program->config.replay || fabric->origin.kind == ORIGIN_FILES
                     ? fabric->phase == PHASE_ENDED
                     : fabric->sweeps > 0;
    if (fabric->phase == PHASE_LOST && !session->source->play)
        session_fail(session, "%s", fabric->phase_text);
    else if (whole &&
             !write_reference(watch->subnet.plan.save_reference.s, fabric, &session->first->error))
        session_finish(session, EXIT_CANNOT_RUN);
    else if (whole)
        report_saved(session);
}

void watch_present(struct watch *watch)
{
    struct session *session = &watch->session, *first = session->first;
    if (first->finished || session->is_done || jobs_are_awaited(watch))
        return;
    session->view_state.awaits_reference = watch->subnet.reference_reader;
    if (watch->subnet.error.length)
        session_fail(session, "%s", watch->subnet.error.s);
    else if (first->presenter)
        first->presenter->update(first->presenter, session);
    else if (watch->program->config.save_reference)
        save_when_ready(watch);
    FOR_EACH_SESSION (each, first)
        watch_of(each)->subnet.paused = first->finished || each->is_done;
}

static void tell(struct watch *watch, const char *text)
{
    struct sink unrecorded = fabric_sink(watch->subnet.fabric);
    sink_put_note(&unrecorded, 0, (struct port_key){0}, true, text);
}

static void reopen(struct session *first)
{
    FOR_EACH_SESSION (session, first) {
        struct watch *watch = watch_of(session);
        struct text error;
        if (!event_file_reopen(&watch->log, &error))
            tell(watch, error.s);
        if (watch->subnet.writer)
            archive_writer_rotate(watch->subnet.writer);
    }
}

static void before_restart(void *context)
{
    struct session *session = &((struct watch *)context)->session;
    struct presenter *presenter = session->first->presenter;
    if (presenter && presenter->before_restart)
        presenter->before_restart(presenter, session);
}

static void apply_ignored(struct program *program)
{
    FOR_EACH (watch, &program->watches)
        fabric_apply_ignored((*watch)->subnet.fabric);
}

static void follow_ignore_file(struct watch *watch)
{
    struct text error;
    enum silences_change change =
        silence_store_refresh(&watch->program->silences, clock_wall(), &error);
    if (change == SILENCES_CHANGED)
        apply_ignored(watch->program);
    else if (change == SILENCES_UNREADABLE)
        tell(watch, text_of("%s. The rules stay as they were.", error.s).s);
}

static bool silence(struct session *session, const struct finding *incident, const char *reason,
                    struct text *error)
{
    struct program *program = watch_of(session)->program;
    if (!(reason ? silence_store_append(&program->silences, incident, reason, clock_wall(), error)
                 : silence_store_toggle(&program->silences, incident, error)))
        return false;
    apply_ignored(program);
    return true;
}

static void observe(void *context, const struct reading *reading)
{
    struct watch *watch = context;
    struct session *session = &watch->session;
    const struct fabric *fabric = watch->subnet.fabric;
    struct text error;
    if (!session->first)
        return; /* files say all they have while they are being opened */
    company_observe(watch, reading);
    if (reading->kind == READING_RUN_END) {
        session->run = reading->run;
        text_clean(session->run.command, sizeof session->run.command, reading->run.command);
    }
    if (reading->kind != READING_SWEEP && reading->kind != READING_PHASE &&
        reading->kind != READING_NOTE)
        return;
    if (reading->kind == READING_SWEEP)
        follow_ignore_file(watch);
    if (session->source->is_seeking) {
        /* What only leads up to the moment that is wanted is no news. */
        session->events_reported = session->events_passed = watch->log.written =
            fabric->events->count;
        struct presenter *presenter = session->first->presenter;
        if (reading->kind == READING_SWEEP && session->source->is_close && presenter &&
            presenter->pass_close)
            presenter->pass_close(presenter, session);
        return;
    }
    if (reading->kind == READING_SWEEP && session->began && session->source->play)
        session->began += fabric->clock_step; /* --for counts time that has really passed */
    if (reading->kind == READING_SWEEP && !session->began)
        session->began = session_time(session) - (fabric->sweeps > 1 ? fabric->sweep.delay : 0);
    if (!event_file_catch_up(&watch->log, fabric, session_prefix(session).s, &error))
        tell(watch, error.s);
    watch_present(watch);
    /* Only now, or a report would tell of jobs that a replay does not yet know. */
    if (reading->kind == READING_SWEEP)
        jobs_emit(watch);
}

static void fill_session(struct watch *watch)
{
    const struct program *program = watch->program;
    const struct config *config = &program->config;
    struct subnet *subnet = &watch->subnet;
    struct session *session = &watch->session;
    *session = (struct session){
        .index = program->watches.count,
        .loop = program->loop,
        .fabric = subnet->fabric,
        .source = subnet->source,
        .sink = subnet_sink(subnet),
        .view_state = {subnet->fabric, subnet->plan.label.length ? subnet->plan.label.s : NULL,
                       .selection = config->selection},
        .silence = silence,
        .show = config->show,
        .reopen = !program->on_screen && (config->log || config->record.folder) ? reopen : NULL,
        .warning = config->warning};
    session->view_state.selection.hosts = (hostlist){0};
    FOR_EACH (name, &config->selection.hosts)
        hostlist_add(&session->view_state.selection.hosts, *name);
    if (subnet->followed)
        text_join(&session->warning, " ",
                  text_of("The adapter cannot be opened, so this follows the recording in %s.",
                          subnet->followed)
                      .s);
}

bool watch_open(struct program *program, const struct subnet_plan *plan, struct text *error)
{
    const struct config *config = &program->config;
    struct watch *watch = NEW(struct watch);
    watch->program = program;
    if (!event_file_open(&watch->log, config->log,
                         !program->on_screen && !config->show.command && !config->show.check,
                         error) ||
        !subnet_open(&watch->subnet, config, plan, program->loop, !program->on_screen,
                     (struct sink){observe, watch}, error)) {
        watch_close(watch);
        return false;
    }
    watch->subnet.before_restart = before_restart;
    fill_session(watch);
    event_file_catch_up(&watch->log, watch->subnet.fabric, "", &watch->subnet.error); /* of files */
    VECTOR_ADD(&program->watches, watch);
    return true;
}

void watch_close(struct watch *watch)
{
    view_state_release(&watch->session.view_state);
    subnet_close(&watch->subnet);
    event_file_close(&watch->log);
    free(watch);
}
