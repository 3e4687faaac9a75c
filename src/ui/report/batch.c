/* The presenter that writes a report after each sweep of each subnet, or one verdict. */
#include "ui/report/output.h"

#include <stdlib.h>
#include <unistd.h>

struct batch {
    struct presenter base;
    struct output output;
    struct stop_signals stop_signals;
    int status; /* the worst of the subnets that are done */
    struct course {
        uint64_t intervals;
        micros swept;         /* the time of the last sweep that it saw */
        struct fabric *worst; /* of a recording's earlier runs, the one with the worst verdict */
        int worst_status;
        bool is_away; /* its source is, and that has been told */
    } of[MAX_SUBNETS];
};

/* An error that is known weighs more than a subnet that is not. */
static int worse(int a, int b)
{
    return a == SEVERITY_ERROR || b == SEVERITY_ERROR ? SEVERITY_ERROR : MAX(a, b);
}

/* The program ends with the last subnet. `error` may be empty. */
static void conclude(struct batch *batch, struct session *session, int status, const char *error)
{
    if (session->first->open_errors.length)
        status = worse(status, EXIT_CANNOT_RUN);
    batch->output.joint.status = batch->status = worse(batch->status, status);
    if (*error)
        text_join(&session->first->error, "; ",
                  text_of("%s%s", session_prefix(session).s, error).s);
    if (session_conclude(session) && output_join(&batch->output))
        session_finish(session, batch->status);
}

static void report(struct batch *batch, struct session *session)
{
    if (!output_must_skip(&batch->output) && !output_report(&batch->output, session, NULL))
        return;
    if (session_has_run_its_course(session, batch->output.of[session->index].reports))
        conclude(batch, session, 0, "");
}

static int status_now(struct session *session)
{
    view_state_refresh(&session->view_state);
    return check_status(&session->view_state, &(struct text){0}) % EXIT_CANNOT_RUN;
}

/* A restart forgets every finding, but the verdict is on the whole recording. */
static void keep_if_worst(struct presenter *base, struct session *session)
{
    struct course *course = &CONTAINER_OF(base, struct batch, base)->of[session->index];
    int status = session->show.whole_run && course->intervals && session->fabric->sweeps > 1
                     ? status_now(session)
                     : 0;
    if (status <= course->worst_status)
        return;
    fabric_free(course->worst);
    course->worst = fabric_snapshot(session->fabric);
    course->worst_status = status;
}

static void give_verdict(struct batch *batch, struct session *session)
{
    const struct course *course = &batch->of[session->index];
    struct text error = {0};
    if (course->worst && course->worst_status > status_now(session))
        session->view_state.fabric = course->worst;
    if (output_report(&batch->output, session, NULL)) {
        int status = check_status(&session->view_state, &error);
        conclude(batch, session,
                 session->show.gives_verdict || status == EXIT_CANNOT_RUN ? status : 0, error.s);
    }
    session->view_state.fabric = session->fabric;
}

static void check_interval(struct batch *batch, struct session *session)
{
    uint64_t intervals = ++batch->of[session->index].intervals;
    if (session->show.whole_run ? session_has_run_its_course(session, intervals)
                                : !check_is_premature(&session->view_state))
        give_verdict(batch, session);
}

/* What a long check has found so far is not lost, but it does not pass for the whole. */
static void cut_short(struct batch *batch, struct session *session, const char *why)
{
    session->view_state.cut_short = text_of("%s", why);
    if (session->show.check &&
        (session->first->next || (session->show.whole_run && batch->of[session->index].intervals)))
        give_verdict(batch, session);
    else
        conclude(batch, session, EXIT_CANNOT_RUN, why);
}

/* A run without an end waits for the subnet if it is a recorder, or still serves others. */
static void lose(struct batch *batch, struct session *session)
{
    const struct show_options *show = &session->show;
    bool has_reason_to_wait =
        session->is_recorder || session->first->next || session != session->first;
    if (!has_reason_to_wait || show->check || show->count || show->duration)
        cut_short(batch, session, session->fabric->phase_text);
    else if (!batch->of[session->index].is_away)
        output_warn(&batch->output, "%s%s", session_prefix(session).s, session->fabric->phase_text);
}

static void end(struct batch *batch, struct session *session)
{
    const struct fabric *fabric = session->fabric;
    bool has_files = fabric->origin.kind == ORIGIN_FILES && fabric->sweeps &&
                     output_narrow(&batch->output, session);
    if (session->show.check && (has_files || batch->of[session->index].intervals))
        give_verdict(batch, session);
    else if (has_files)
        output_report(&batch->output, session, NULL);
    bool has_reported = batch->output.of[session->index].reports;
    if (has_reported && fabric->phase_text[0])
        output_warn(&batch->output, "%s", fabric->phase_text);
    if (session->is_done || session->first->finished)
        return;
    conclude(batch, session, has_reported ? 0 : EXIT_CANNOT_RUN,
             has_reported            ? ""
             : fabric->phase_text[0] ? fabric->phase_text
                                     : "the recording holds no whole interval to report on");
}

static void update(struct presenter *base, struct session *session)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    struct course *course = &batch->of[session->index];
    const struct fabric *fabric = session->fabric;
    bool swept = fabric->previous_sweep != course->swept && fabric->sweeps > fabric->resumed;
    bool is_away =
        fabric->phase == PHASE_STALLED ||
        (fabric->phase == PHASE_LOST && (!session->source->play || session->source->is_present));
    course->swept = fabric->previous_sweep;
    output_pass_on_notices(&batch->output);

    if (is_away)
        lose(batch, session);
    else if (fabric->phase == PHASE_ENDED)
        end(batch, session);
    else if (swept && fabric->origin.kind != ORIGIN_FILES &&
             output_narrow(&batch->output, session) && fabric->sweeps > 1 &&
             (fabric->routing.checked || !session->show.awaits_routes))
        (session->show.check ? check_interval : report)(batch, session);
    course->is_away = is_away;
}

static void stop(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    FOR_EACH_SESSION (session, batch->output.session)
        if (session->show.check && !session->is_done)
            cut_short(batch, session,
                      batch->of[session->index].intervals ? "interrupted before the end"
                                                          : "interrupted before it could look");
}

static void reopen(struct presenter *base)
{
    output_reopen(&CONTAINER_OF(base, struct batch, base)->output);
}

static void add_subnet(struct presenter *base, struct session *session)
{
    session->view_state.unfold_alarms = true;
    if (session->show.whole_run)
        session->view_state.ended_mode = ENDED_COUNTED;
}

/* Its last metrics would otherwise be repeated for ever. */
static void remove_subnet(struct presenter *base, struct session *session)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    struct joint_part *part = &batch->output.joint.parts[session->index];
    free(part->text);
    free(part->down_hosts.items);
    *part = (struct joint_part){0};
}

static void close_batch(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    output_close(&batch->output);
    for (size_t i = 0; i < MAX_SUBNETS; i++)
        fabric_free(batch->of[i].worst);
    stop_signals_stop(&batch->stop_signals, batch->output.session);
    free(batch);
}

struct presenter *batch_open(struct session *session)
{
    struct batch *batch = NEW(struct batch);
    batch->base = (struct presenter){update,
                                     close_batch,
                                     stop,
                                     keep_if_worst,
                                     .reopen = reopen,
                                     .add = add_subnet,
                                     .remove = remove_subnet};
    FOR_EACH_SESSION (each, session)
        add_subnet(&batch->base, each);
    if (!output_open(&batch->output, session, STDOUT_FILENO)) {
        free(batch);
        return NULL;
    }
    stop_signals_start(&batch->stop_signals, session);
    return &batch->base;
}
