/* At boot, adapters appear and ports come up one by one, and may do so after we have started. */
#include "app/run/run.h"

#include <stdlib.h>
#include <string.h>

enum { SWEEPS_PER_RESCAN = 5, MOST_SKIPPED = 40 };

static bool has_adapter(const struct run *run, const char *name)
{
    FOR_EACH (monitor, &run->monitors)
        if (!strcmp((*monitor)->plan.port.name, name))
            return true;
    return false;
}

static bool has_recording(const struct run *run, const char *path)
{
    FOR_EACH (monitor, &run->monitors)
        if (!strcmp((*monitor)->plan.recording.s, path))
            return true;
    return false;
}

static bool has_label(const struct run *run, const char *label)
{
    FOR_EACH (monitor, &run->monitors)
        if (!strcmp((*monitor)->plan.label.s, label))
            return true;
    return false;
}

static bool is_new(const struct run *run, const struct subnet_plan *plan)
{
    if (plan->recording.length)
        return !has_recording(run, plan->recording.s);
    if (plan->port.has_link)
        return !monitors_cover(run, &plan->port);
    /* An adapter that -C names is watched even while it is down. */
    return strcmp(run->config->adapter, "all") != 0 && !has_adapter(run, plan->port.name) &&
           !(plan->port.guid && monitors_cover(run, &plan->port));
}

/* A list of labels is given out in turn, so a late subnet's may be taken. */
static void make_label_unique(const struct run *run, struct subnet_plan *plan)
{
    if (plan->label.length && has_label(run, plan->label.s))
        text_add(&plan->label, ":%zu", run->monitors.count + 1);
}

static void open_new_subnets(struct run *run, plan_list *plans)
{
    struct display *display = &run->display;
    struct text open_errors = {0}, why;
    FOR_EACH (plan, plans) {
        if (!is_new(run, plan))
            continue;
        plan->is_late = true;
        make_label_unique(run, plan);
        if (monitors_add(run, plan, &why))
            continue;
        text_join(&open_errors, "; ", why.s);
        /* An adapter's MAD devices come a moment after its ports. */
        if (!plan->absence.length)
            run->rescan.port_states = 0;
    }
    bool is_news = open_errors.length && !strstr(display->open_errors.s, open_errors.s);
    display->open_errors = open_errors;
    if (is_news)
        sink_put_note(&display_first(display)->sink, 0, (struct port_key){0}, true,
                      text_of("Not watched: %s.", open_errors.s).s);
}

/* A port can go and come back between two rescans, so the digest is not trusted for ever. */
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
    struct run *run = watcher->data;
    plan_list plans = {0};
    FOR_EACH_SUBNET (subnet, &run->display)
        if (subnet->is_done || run->display.outcome.is_final)
            return;
    if (!run->config->follow && !ports_may_have_changed(&run->rescan))
        return;
    if (plans_make(run->config, &plans, &(struct text){0}))
        open_new_subnets(run, &plans);
    free(plans.items);
}

void rescan_start(struct run *run)
{
    micros period = CLAMP(SWEEPS_PER_RESCAN * run->config->probe.delay, SECOND, MINUTE);
    run->rescan = (struct rescan){0};
    ev_timer_init(&run->rescan.due, on_due, to_seconds(period), to_seconds(period));
    run->rescan.due.data = run;
    if (plans_may_grow(run->config))
        ev_timer_start(run->loop, &run->rescan.due);
}

void rescan_stop(struct run *run)
{
    ev_timer_stop(run->loop, &run->rescan.due);
}
