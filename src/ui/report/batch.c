/* The presenter that writes a report after each sweep, or one verdict. */
#include "ui/report/output.h"

#include <stdlib.h>
#include <unistd.h>

struct batch {
    struct presenter base;
    struct output output;
    struct stop_signals stop_signals;
    uint64_t intervals;
    micros swept;         /* the time of the last sweep that it saw */
    struct fabric *worst; /* of a recording's earlier runs, the one with the worst verdict */
    int worst_status;
};

static void report(struct batch *batch)
{
    struct session *session = batch->output.session;
    if (!output_must_skip(&batch->output) && !output_report(&batch->output, NULL))
        return;
    if (session_has_run_its_course(session, batch->output.reports))
        session_finish(session, 0);
}

static int status_now(struct session *session)
{
    viewing_refresh(&session->viewing);
    return check_status(&session->viewing, &(struct text){0}) % EXIT_CANNOT_RUN;
}

/* A restart forgets every finding, but the verdict is on the whole recording. */
static void keep_if_worst(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    struct session *session = batch->output.session;
    int status = session->show.whole_run && batch->intervals && session->fabric->sweeps > 1
                     ? status_now(session)
                     : 0;
    if (status <= batch->worst_status)
        return;
    fabric_free(batch->worst);
    batch->worst = fabric_snapshot(session->fabric);
    batch->worst_status = status;
}

static void give_verdict(struct batch *batch)
{
    struct session *session = batch->output.session;
    if (batch->worst && batch->worst_status > status_now(session))
        session->viewing.fabric = batch->worst;
    if (output_report(&batch->output, NULL))
        session_finish(session, check_status(&session->viewing, &session->problem));
    session->viewing.fabric = session->fabric;
}

static void check_interval(struct batch *batch)
{
    struct session *session = batch->output.session;
    batch->intervals++;
    if (session->show.whole_run ? session_has_run_its_course(session, batch->intervals)
                                : !check_is_premature(&session->viewing))
        give_verdict(batch);
}

/* What a long check has found so far is not lost, but it does not pass for the whole. */
static void cut_short(struct batch *batch, const char *why)
{
    struct session *session = batch->output.session;
    session->viewing.cut_short = text_of("%s", why);
    if (session->show.whole_run && batch->intervals)
        give_verdict(batch);
    else
        session_fail(session, "%s", why);
}

static void end(struct batch *batch)
{
    struct session *session = batch->output.session;
    const struct fabric *fabric = session->fabric;
    bool has_files =
        fabric->origin.kind == ORIGIN_FILES && fabric->sweeps && output_narrow(&batch->output);
    if (session->show.check && (has_files || batch->intervals))
        give_verdict(batch);
    else if (has_files)
        output_report(&batch->output, NULL);
    if (!batch->output.reports && !session->finished)
        session_fail(session, "%s",
                     fabric->phase_text[0] ? fabric->phase_text
                                           : "the recording holds no whole interval to report on");
    else if (fabric->phase_text[0])
        output_tell(&batch->output, "%s", fabric->phase_text);
    session_finish(session, 0);
}

static void update(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    struct session *session = batch->output.session;
    const struct fabric *fabric = session->fabric;
    bool swept = fabric->previous_sweep != batch->swept && fabric->sweeps > fabric->resumed;
    batch->swept = fabric->previous_sweep;
    output_pass_on_notices(&batch->output);

    if (fabric->phase == PHASE_STALLED ||
        (fabric->phase == PHASE_LOST && (!session->source->play || session->source->is_present)))
        cut_short(batch, fabric->phase_text);
    else if (fabric->phase == PHASE_ENDED)
        end(batch);
    else if (swept && fabric->origin.kind != ORIGIN_FILES && output_narrow(&batch->output) &&
             fabric->sweeps > 1 && (fabric->routing.checked || !session->show.awaits_routes))
        (session->show.check ? check_interval : report)(batch);
}

static void stop(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    if (batch->output.session->show.check)
        cut_short(batch, batch->intervals ? "interrupted before the end"
                                          : "interrupted before it could look");
}

static void reopen(struct presenter *base)
{
    output_reopen(&CONTAINER_OF(base, struct batch, base)->output);
}

static void close_batch(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    output_close(&batch->output);
    fabric_free(batch->worst);
    stop_signals_stop(&batch->stop_signals, batch->output.session);
    free(batch);
}

struct presenter *batch_open(struct session *session)
{
    struct batch *batch = NEW(struct batch);
    batch->base = (struct presenter){update, close_batch, stop, keep_if_worst, reopen};
    if (session->show.whole_run)
        session->viewing.past = PAST_COUNTED;
    if (!output_open(&batch->output, session, STDOUT_FILENO)) {
        free(batch);
        return NULL;
    }
    stop_signals_start(&batch->stop_signals, session);
    return &batch->base;
}
