/*
 * Nothing but the fabric itself says which of a host's ports lead to the same subnet. So all are
 * opened at once, and when two walks meet, the later port's is given up.
 */
#include "app/run/run.h"

#include "app/monitor/monitor_lifetime.h"

#include <stdlib.h>

/* A source cannot be closed from within one of its own readings, so a timer does it. */
static void on_stop_duplicates(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct run *run = watcher->data;
    FOR_EACH (monitor, &run->monitors)
        if ((*monitor)->is_duplicate)
            monitor_stop(*monitor);
}

static void drop_duplicate(struct monitor *walker, struct monitor *other)
{
    struct run *run = run_of(walker);
    struct monitor *later = walker->view.index > other->view.index ? walker : other;
    /* A subnet that has been reported on stays, unless the walker's port was down until now. */
    if (later->has_swept && !walker->has_swept)
        return;
    /* A run that is ending may be waiting for this subnet alone. */
    if (other->view.is_done)
        return;
    if (run->presenter && run->presenter->remove)
        run->presenter->remove(run->presenter, &later->view);
    incident_calls_withdraw(later);
    later->is_duplicate = later->is_paused = later->view.is_done = true;
    later->view.is_listed = false;
    if (run->display.on_screen == &later->view)
        run->display.on_screen = display_first(&run->display);
    ev_timer_start(run->loop, &run->stop_duplicates);
}

/* An adapter may have a port on each of two subnets, but a switch or a port is on one. */
static bool is_also_in(const struct monitor *other, const struct reading *reading)
{
    if (reading->kind == READING_PORT)
        return reading->port.guid && reading->port.guid == other->plan.port.guid;
    return reading->node.type == NODE_SWITCH && fabric_node(other->fabric, reading->key.guid);
}

bool monitors_cover(const struct run *run, const struct adapter_port *own)
{
    FOR_EACH (monitor, &run->monitors) {
        if ((*monitor)->plan.port.guid == own->guid)
            return true;
        FOR_EACH_PORT_IN (port, &(*monitor)->fabric->ports)
            if (port->info.guid == own->guid && link_is_up(port))
                return true;
    }
    return false;
}

/* The caller frees the list. */
static plan_list other_ports(const struct run *run)
{
    adapter_port_list ports;
    plan_list plans = {0};
    adapter_list(&(struct adapter_port){.number = ANY_PORT, .sysfs = run->config->sysfs}, &ports,
                 &(struct text){0});
    FOR_EACH (port, &ports)
        if (port->has_link && plans.count + run->monitors.count < MAX_SUBNETS &&
            !monitors_cover(run, port))
            VECTOR_ADD(&plans, (struct subnet_plan){*port});
    free(ports.items);
    return plans;
}

void monitors_add_other_ports(struct run *run)
{
    plan_list plans = other_ports(run);
    display_first(&run->display)->view_state.unmonitored_ports = (struct text){0};
    monitors_open(run, &plans);
    free(plans.items);
}

static void name_other_ports(struct run *run)
{
    enum { MOST_NAMED = 3 };
    struct text *names = &display_first(&run->display)->view_state.unmonitored_ports;
    plan_list plans = other_ports(run);
    for (size_t i = 0; i < MIN(plans.count, MOST_NAMED); i++)
        text_join(names, ", ", adapter_label(&plans.items[i].port).s);
    if (plans.count > MOST_NAMED)
        text_add(names, " and %zu more", plans.count - MOST_NAMED);
    free(plans.items);
}

static void list_late_subnet(struct monitor *monitor)
{
    struct run *run = run_of(monitor);
    struct sink unrecorded = fabric_sink(monitor->fabric);
    monitor->view.is_listed = true;
    /* --for counts from the program's start. */
    monitor->view.began = display_first(&run->display)->began;
    if (run->presenter->add)
        run->presenter->add(run->presenter, &monitor->view);
    sink_put_note(&unrecorded, 0, (struct port_key){0}, false,
                  "This subnet is watched from now on.");
}

static void note_sweep(struct monitor *monitor)
{
    struct run *run = run_of(monitor);
    bool is_first = !monitor->has_swept;
    monitor->has_swept = true;
    monitor->has_seen_subnet |= monitor->fabric->counts.links > 0;
    if (is_first && monitor->plan.is_late)
        list_late_subnet(monitor);
    if (is_first && monitor->plan.port.guid && monitor->view.index == 0 &&
        !config_names_several(run->config))
        name_other_ports(run);
}

void monitors_observe(struct monitor *monitor, const struct reading *reading)
{
    if (reading->kind == READING_SWEEP)
        note_sweep(monitor);
    if (!monitor->plan.port.guid || monitor->has_seen_subnet ||
        (reading->kind != READING_NODE && reading->kind != READING_PORT))
        return;
    FOR_EACH (other, &run_of(monitor)->monitors)
        if (*other != monitor && !(*other)->is_duplicate && !monitor->is_duplicate &&
            is_also_in(*other, reading))
            drop_duplicate(monitor, *other);
}

bool monitors_add(struct run *run, const struct subnet_plan *plan, struct text *error)
{
    struct monitor *monitor = NULL;
    if (plan->absence.length)
        *error = plan->absence;
    else if (run->monitors.count == MAX_SUBNETS)
        *error = text_of("at most %d ports can be opened", MAX_SUBNETS);
    else
        monitor = monitor_open(&run->context, plan, run->monitors.count, error);
    if (!monitor) {
        text_clean(error->s, sizeof error->s, error->s);
        return false;
    }
    if (run->context.on_screen)
        run->histories[run->monitors.count] = screen_history_open(monitor);
    VECTOR_ADD(&run->monitors, monitor);
    if (!run->display.on_screen)
        run->display.on_screen = &monitor->view;
    return true;
}

bool monitors_open(struct run *run, const plan_list *plans)
{
    struct display *display = &run->display;
    struct text open_errors = {0}, first_cause = {0}, why = {0};
    FOR_EACH (plan, plans) {
        if (monitors_add(run, plan, &why))
            continue;
        if (!first_cause.length)
            first_cause = why;
        text_join(&open_errors, "; ", why.s);
    }
    if (!run->monitors.count)
        return fail_with(&display->outcome.error, "%s", first_cause.s);
    display->open_errors = open_errors;
    /* A file that opened may have left a warning about what it skipped. */
    if (!open_errors.length)
        display->outcome.error = why;
    return true;
}

void monitors_init(struct run *run)
{
    ev_timer_init(&run->stop_duplicates, on_stop_duplicates, 0, 0);
    run->stop_duplicates.data = run;
}

void monitors_close(struct run *run)
{
    ev_timer_stop(run->loop, &run->stop_duplicates);
    run->policy.subnets = NULL;
    for (size_t i = 0; i < run->monitors.count; i++)
        screen_history_close(run->histories[i]);
    incident_calls_finish(run);
    FOR_EACH (monitor, &run->monitors)
        monitor_close(*monitor);
    free(run->monitors.items);
}
