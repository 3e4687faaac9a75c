/* At boot, adapters appear and ports come up one by one, and may do so after we have started. */
#include "app/program.h"

#include <stdlib.h>
#include <string.h>

enum { SWEEPS_A_TURN = 5, MOST_SKIPPED = 40 };

static bool has_adapter(const struct program *program, const char *name)
{
    FOR_EACH (watch, &program->watches)
        if (!strcmp((*watch)->subnet.plan.port.name, name))
            return true;
    return false;
}

static bool has_recording(const struct program *program, const char *path)
{
    FOR_EACH (watch, &program->watches)
        if (!strcmp((*watch)->subnet.plan.recording.s, path))
            return true;
    return false;
}

static bool has_label(const struct program *program, const char *label)
{
    FOR_EACH (watch, &program->watches)
        if (!strcmp((*watch)->subnet.plan.label.s, label))
            return true;
    return false;
}

static bool is_new(const struct program *program, const struct subnet_plan *plan)
{
    if (plan->recording.length)
        return !has_recording(program, plan->recording.s);
    if (plan->port.has_link)
        return !company_covers(program, &plan->port);
    /* An adapter that -C names is watched even while it is down. */
    return strcmp(program->config.adapter, "all") != 0 && !has_adapter(program, plan->port.name) &&
           !(plan->port.guid && company_covers(program, &plan->port));
}

/* A list of labels is given out in turn, so a late subnet's may be taken. */
static void make_label_unique(const struct program *program, struct subnet_plan *plan)
{
    if (plan->label.length && has_label(program, plan->label.s))
        text_add(&plan->label, ":%zu", program->watches.count + 1);
}

static void open_new_subnets(struct program *program, plan_list *plans)
{
    struct session *first = program->first;
    struct text open_errors = {0}, why;
    FOR_EACH (plan, plans) {
        if (!is_new(program, plan))
            continue;
        plan->is_late = true;
        make_label_unique(program, plan);
        if (company_add(program, plan, &why))
            continue;
        text_join(&open_errors, "; ", why.s);
        /* An adapter's MAD devices come a moment after its ports. */
        if (!plan->downtime.length)
            program->rescan.port_states = 0;
    }
    bool is_news = open_errors.length && !strstr(first->open_errors.s, open_errors.s);
    first->open_errors = open_errors;
    if (is_news)
        sink_put_note(&first->sink, 0, (struct port_key){0}, true,
                      text_of("Not watched: %s.", open_errors.s).s);
}

/* A port can go and come back between two turns, so the digest is not trusted for ever. */
static bool ports_may_have_changed(struct rescan *rescan)
{
    uint64_t states = adapter_states_digest();
    if (states && states == rescan->port_states && ++rescan->skipped < MOST_SKIPPED)
        return false;
    rescan->port_states = states;
    rescan->skipped = 0;
    return true;
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct program *program = watcher->data;
    plan_list plans = {0};
    FOR_EACH_SESSION (session, program->first)
        if (session->is_done || program->first->finished)
            return;
    if (!program->config.follow && !ports_may_have_changed(&program->rescan))
        return;
    if (plans_make(&program->config, &plans, &(struct text){0}))
        open_new_subnets(program, &plans);
    free(plans.items);
}

void rescan_start(struct program *program)
{
    micros period = CLAMP(SWEEPS_A_TURN * program->config.probe.delay, SECOND, MINUTE);
    program->rescan = (struct rescan){0};
    ev_timer_init(&program->rescan.due, on_due, to_seconds(period), to_seconds(period));
    program->rescan.due.data = program;
    if (plans_may_grow(&program->config))
        ev_timer_start(program->loop, &program->rescan.due);
}

void rescan_stop(struct program *program)
{
    ev_timer_stop(program->loop, &program->rescan.due);
}
