/*
 * Nothing but the fabric itself says which of a host's ports lead to the same subnet. So all are
 * opened at once, and when two walks meet, the later port's is given up.
 */
#include "app/program.h"
#include "app/recorded_subnets.h"

#include <stdlib.h>
#include <unistd.h>

static void link_sessions(struct program *program)
{
    struct session *last = NULL;
    struct policy *policy = &program->config.policy;
    program->first = &program->watches.items[0]->session;
    policy->subnets.count = 0;
    FOR_EACH (watch, &program->watches) {
        struct session *session = &(*watch)->session;
        if ((*watch)->is_duplicate_subnet)
            continue;
        session->first = program->first;
        /* Until its first sweep it may prove to be a duplicate, and reports must not change. */
        if ((*watch)->subnet.plan.is_late && !(*watch)->has_swept)
            continue;
        session->next = NULL;
        session->view_state.next = last ? &program->first->view_state : NULL;
        if (last) {
            last->next = session;
            last->view_state.next = &session->view_state;
        }
        last = session;
        VECTOR_ADD(&policy->subnets, session->fabric);
    }
    if (!program->first->next)
        policy->subnets.count = 0;
}

static void replace_claim(struct watch *watch, int claim)
{
    if (watch->claim >= 0)
        close(watch->claim);
    watch->claim = claim;
}

/* A source cannot be closed from within one of its own readings. */
static void on_close_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    struct program *program = watcher->data;
    FOR_EACH (watch, &program->watches)
        if ((*watch)->is_duplicate_subnet) {
            subnet_stop(&(*watch)->subnet);
            replace_claim(*watch, -1);
        }
}

/* One that has been reported on stays, unless the walker's port was down until now. */
static void drop_duplicate_subnet(struct watch *walker, struct watch *other)
{
    struct watch *later = walker->session.index > other->session.index ? walker : other;
    struct program *program = later->program;
    struct presenter *presenter = program->first->presenter;
    /* A run that is ending may be waiting for this subnet alone. */
    if ((later->has_swept && !walker->has_swept) || other->session.is_done)
        return;
    if (presenter && presenter->remove)
        presenter->remove(presenter, &later->session);
    later->is_duplicate_subnet = later->subnet.paused = later->session.is_done = true;
    if (program->first->on_screen == &later->session)
        program->first->on_screen = program->first;
    link_sessions(program);
    ev_timer_start(program->loop, &program->close_timer);
}

/* An adapter may have a port on each of two subnets, but a switch or a port is on one. */
static bool is_also_in(const struct watch *other, const struct reading *reading)
{
    if (reading->kind == READING_PORT)
        return reading->port.guid && reading->port.guid == other->subnet.plan.port.guid;
    return reading->node.type == NODE_SWITCH &&
           fabric_node(other->subnet.fabric, reading->key.guid);
}

bool company_covers(const struct program *program, const struct adapter_port *own)
{
    FOR_EACH (watch, &program->watches) {
        if ((*watch)->subnet.plan.port.guid == own->guid)
            return true;
        FOR_EACH_PORT_IN (port, &(*watch)->subnet.fabric->ports)
            if (port->info.guid == own->guid && link_is_up(port))
                return true;
    }
    return false;
}

/* The caller frees it. */
static plan_list unwatched_ports(const struct program *program)
{
    adapter_port_list ports;
    plan_list plans = {0};
    adapter_list(&(struct adapter_port){.number = ANY_PORT, .sysfs = program->config.sysfs}, &ports,
                 &(struct text){0});
    FOR_EACH (port, &ports)
        if (port->has_link && plans.count + program->watches.count < MAX_SUBNETS &&
            !company_covers(program, port))
            VECTOR_ADD(&plans, (struct subnet_plan){*port, .is_added = true});
    free(ports.items);
    return plans;
}

static void add_subnets(struct session *first)
{
    struct program *program = watch_of(first)->program;
    plan_list plans = unwatched_ports(program);
    first->view_state.unmonitored_ports = (struct text){0};
    company_open(program, &plans, &(struct text){0});
    free(plans.items);
}

static void list_other_subnets(struct watch *watch)
{
    enum { MOST_NAMED = 3 };
    struct text *names = &watch->session.view_state.unmonitored_ports;
    plan_list plans = unwatched_ports(watch->program);
    for (size_t i = 0; i < MIN(plans.count, MOST_NAMED); i++)
        text_join(names, ", ", adapter_label(&plans.items[i].port).s);
    if (plans.count > MOST_NAMED)
        text_add(names, " and %zu more", plans.count - MOST_NAMED);
    watch->session.add_subnets = add_subnets;
    free(plans.items);
}

static void join_late(struct watch *watch)
{
    struct session *first = watch->program->first;
    struct sink unrecorded = fabric_sink(watch->subnet.fabric);
    link_sessions(watch->program);
    watch->session.began = first->began; /* --for counts from the program's start */
    if (first->presenter->add)
        first->presenter->add(first->presenter, &watch->session);
    sink_put_note(&unrecorded, 0, (struct port_key){0}, false,
                  "This subnet is watched from now on.");
}

static void note_sweep(struct watch *watch)
{
    const struct subnet *subnet = &watch->subnet;
    bool is_first = !watch->has_swept;
    watch->has_swept = true;
    watch->has_seen_subnet |= subnet->fabric->counts.links > 0;
    /* It is renewed, since the folder may have been deleted and made again. */
    if (subnet->plan.record_folder.length)
        replace_claim(watch, recorded_subnet_claim(subnet->plan.record_folder.s));
    if (is_first && subnet->plan.is_late)
        join_late(watch);
    if (is_first && subnet->plan.port.guid && !subnet->followed && !watch->session.index &&
        !config_names_several(&watch->program->config))
        list_other_subnets(watch);
}

void company_observe(struct watch *watch, const struct reading *reading)
{
    if (reading->kind == READING_SWEEP)
        note_sweep(watch);
    if (!watch->subnet.plan.port.guid || watch->subnet.followed || watch->has_seen_subnet ||
        (reading->kind != READING_NODE && reading->kind != READING_PORT))
        return;
    FOR_EACH (other, &watch->program->watches)
        if (*other != watch && !(*other)->is_duplicate_subnet && !watch->is_duplicate_subnet &&
            is_also_in(*other, reading))
            drop_duplicate_subnet(watch, *other);
}

static bool open_watch(struct program *program, const struct subnet_plan *plan, struct text *error)
{
    if (plan->downtime.length) {
        *error = plan->downtime;
    } else if (program->watches.count == MAX_SUBNETS) {
        *error = text_of("at most %d ports can be opened", MAX_SUBNETS);
    } else if (watch_open(program, plan, error)) {
        struct watch *watch = program->watches.items[program->watches.count - 1];
        watch->claim = -1;
        watch->session.is_recorder = plan->record_folder.length > 0;
        return true;
    }
    text_clean(error->s, sizeof error->s, error->s);
    return false;
}

bool company_add(struct program *program, const struct subnet_plan *plan, struct text *error)
{
    if (!open_watch(program, plan, error))
        return false;
    link_sessions(program);
    return true;
}

bool company_open(struct program *program, const plan_list *plans, struct text *error)
{
    struct text open_errors = {0}, first_cause = {0}, why = {0};
    if (!program->first) {
        ev_timer_init(&program->close_timer, on_close_timer, 0, 0);
        program->close_timer.data = program;
    }
    FOR_EACH (plan, plans) {
        if (open_watch(program, plan, &why))
            continue;
        first_cause = first_cause.length ? first_cause : why;
        text_join(&open_errors, "; ", why.s);
    }
    if (!program->watches.count)
        return fail_with(error, "%s", first_cause.s);
    link_sessions(program);
    program->first->open_errors = open_errors;
    /* A file that opened may have had something passed over. */
    if (!open_errors.length)
        program->first->error = why;
    return true;
}

void company_close(struct program *program)
{
    ev_timer_stop(program->loop, &program->close_timer);
    FOR_EACH (watch, &program->watches) {
        replace_claim(*watch, -1);
        watch_close(*watch);
    }
    free(program->watches.items);
    program->watches = (__typeof__(program->watches)){0};
    program->config.policy.subnets.count = 0;
    program->first = NULL;
}
