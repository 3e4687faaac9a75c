/*
 * Nothing but the fabric itself says which of a host's ports lead to the same subnet. So all are
 * opened at once, and when two walks meet, the later port's is given up.
 */
#include "program.h"

#include <stdlib.h>

static void link_sessions(struct program *program)
{
    struct session *last = NULL;
    struct policy *policy = &program->options.policy;
    program->first = &program->watches.items[0]->session;
    policy->subnets.count = 0;
    FOR_EACH (watch, &program->watches) {
        struct session *session = &(*watch)->session;
        if ((*watch)->is_second_way)
            continue;
        session->first = program->first;
        session->next = NULL;
        session->viewing.next = last ? &program->first->viewing : NULL;
        if (last) {
            last->next = session;
            last->viewing.next = &session->viewing;
        }
        last = session;
        VECTOR_ADD(&policy->subnets, session->fabric);
    }
    if (!program->first->next)
        policy->subnets.count = 0;
}

/* A source cannot be closed from within one of its own readings. */
static void on_tidying(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct program *program = watcher->data;
    FOR_EACH (watch, &program->watches)
        if ((*watch)->is_second_way)
            subnet_stop(&(*watch)->subnet);
}

/* One that has been reported on stays. */
static void give_up_the_later(struct watch *a, struct watch *b)
{
    struct watch *later = a->session.index > b->session.index ? a : b;
    struct program *program = later->program;
    if (later->subnet.fabric->sweeps)
        return;
    later->is_second_way = later->subnet.paused = later->session.is_done = true;
    if (program->first->on_screen == &later->session)
        program->first->on_screen = program->first;
    link_sessions(program);
    ev_timer_start(program->loop, &program->tidying);
}

/* An adapter may have a port on each of two subnets, but a switch or a port is on one. */
static bool is_also_in(const struct watch *other, const struct reading *reading)
{
    if (reading->kind == READING_PORT)
        return reading->port.guid && reading->port.guid == other->subnet.plan.port.guid;
    return reading->node.type == NODE_SWITCH &&
           fabric_node(other->subnet.fabric, reading->key.guid);
}

static bool is_watched(const struct program *program, const struct adapter_port *own)
{
    FOR_EACH (watch, &program->watches) {
        if ((*watch)->subnet.plan.port.guid == own->guid)
            return true;
        FOR_EACH_PORT_IN (port, &(*watch)->subnet.fabric->ports)
            if (port->info.guid == own->guid)
                return true;
    }
    return false;
}

/* The caller frees it. */
static plan_list unwatched_ports(const struct program *program)
{
    adapter_port_list ports;
    plan_list plans = {0};
    adapter_list(&(struct adapter_port){.number = ANY_PORT, .sysfs = program->options.sysfs},
                 &ports, &(struct text){0});
    FOR_EACH (port, &ports)
        if (port->has_link && plans.count + program->watches.count < MAX_SUBNETS &&
            !is_watched(program, port))
            VECTOR_ADD(&plans, (struct subnet_plan){*port, .is_added = true});
    free(ports.items);
    return plans;
}

static void add_subnets(struct session *first)
{
    struct program *program = watch_of(first)->program;
    plan_list plans = unwatched_ports(program);
    first->viewing.elsewhere = (struct text){0};
    company_open(program, &plans, &(struct text){0});
    free(plans.items);
}

static void look_around(struct watch *watch)
{
    enum { MOST_NAMED = 3 };
    struct text *names = &watch->session.viewing.elsewhere;
    plan_list plans = unwatched_ports(watch->program);
    for (size_t i = 0; i < LESSER(plans.count, MOST_NAMED); i++)
        text_join(names, ", ", adapter_label(&plans.items[i].port).s);
    if (plans.count > MOST_NAMED)
        text_add(names, " and %zu more", plans.count - MOST_NAMED);
    watch->session.add_subnets = add_subnets;
    free(plans.items);
}

void company_observe(struct watch *watch, const struct reading *reading)
{
    const struct options *options = &watch->program->options;
    if (!watch->subnet.plan.port.guid || watch->subnet.followed || watch->has_looked_around)
        return;
    watch->has_looked_around = reading->kind == READING_SWEEP;
    if (watch->has_looked_around && !watch->session.index && !options_name_several(options))
        look_around(watch);
    if (reading->kind != READING_NODE && reading->kind != READING_PORT)
        return;
    FOR_EACH (other, &watch->program->watches)
        if (*other != watch && !(*other)->is_second_way && !watch->is_second_way &&
            is_also_in(*other, reading))
            give_up_the_later(watch, *other);
}

bool company_open(struct program *program, const plan_list *plans, struct text *problem)
{
    struct text unseen = {0}, first_cause = {0}, why = {0};
    if (!program->first) {
        ev_timer_init(&program->tidying, on_tidying, 0, 0);
        program->tidying.data = program;
    }
    FOR_EACH (plan, plans) {
        if (watch_open(program, plan, &why))
            continue;
        text_clean(why.s, sizeof why.s, why.s);
        first_cause = first_cause.length ? first_cause : why;
        text_join(&unseen, "; ", why.s);
    }
    if (!program->watches.count)
        return fail_with(problem, "%s", first_cause.s);
    link_sessions(program);
    program->first->unseen = unseen;
    /* A file that opened may have had something passed over. */
    if (!unseen.length)
        program->first->problem = why;
    return true;
}

void company_close(struct program *program)
{
    ev_timer_stop(program->loop, &program->tidying);
    FOR_EACH (watch, &program->watches)
        watch_close(*watch);
    free(program->watches.items);
    program->watches = (__typeof__(program->watches)){0};
    program->options.policy.subnets.count = 0;
    program->first = NULL;
}
