/* The presenter that writes a report after each sweep, or one verdict. */
#include "ui/report/output.h"

#include <stdlib.h>

struct batch {
    struct presenter base;
    struct output output;
    struct stop_signals stop_signals;
    uint64_t sweeps;
};

static void report(struct batch *batch)
{
    struct session *session = batch->output.session;
    if (!output_report(&batch->output, NULL))
        return;
    if (session->show.check)
        session_finish(session, check_status(&session->viewing, &session->problem));
    else if (batch->output.reports == session->show.count)
        session_finish(session, 0);
}

static void end(struct batch *batch)
{
    struct session *session = batch->output.session;
    const struct fabric *fabric = session->fabric;
    if (fabric->origin.kind == ORIGIN_FILES && fabric->sweeps && output_narrow(&batch->output))
        report(batch);
    if (!batch->output.reports && !session->finished)
        session_fail(session, "%s",
                     fabric->phase_text[0] ? fabric->phase_text
                                           : "the recording holds no whole interval to report on");
    else if (fabric->phase_text[0])
        fprintf(stderr, "ibfabtop: %s\n", fabric->phase_text);
    session_finish(session, 0);
}

static void update(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    struct session *session = batch->output.session;
    const struct fabric *fabric = session->fabric;
    bool swept = fabric->sweeps != batch->sweeps;
    batch->sweeps = fabric->sweeps;
    output_pass_on_notices(&batch->output);

    if (fabric->phase == PHASE_LOST && !session->source->play)
        session_fail(session, "%s", fabric->phase_text);
    else if (fabric->phase == PHASE_ENDED)
        end(batch);
    else if (swept && fabric->origin.kind != ORIGIN_FILES && output_narrow(&batch->output) &&
             fabric->sweeps > 1)
        report(batch);
}

static void close_batch(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    stop_signals_stop(&batch->stop_signals, batch->output.session);
    output_close(&batch->output);
    free(batch);
}

struct presenter *batch_open(struct session *session)
{
    struct batch *batch = NEW(struct batch);
    batch->base = (struct presenter){update, close_batch};
    if (!output_open(&batch->output, session, stdout)) {
        free(batch);
        return NULL;
    }
    stop_signals_start(&batch->stop_signals, session);
    return &batch->base;
}
