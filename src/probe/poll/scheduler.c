#include "probe/poll/scheduler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A pass pauses while this many of its requests are open, so that few wait in memory. */
enum { MOST_PASS_REQUESTS = 1024 };
/* A check keeps many more switches busy, since each lost MAD stops one for a whole timeout. */
enum { MOST_CHECK_REQUESTS = 8192 };
/* On a fabric of more ports, passes go in steps, so that neither keys nor sweeps wait for them. */
enum { PORTS_A_STEP = 4096 };

/* One bit for each schedule. */
typedef uint32_t query_set;

#define QUERY_BIT(index) ((query_set)1 << (index))

struct job {
    struct topo_port *port;
    size_t index;           /* of its schedule */
    enum priority priority; /* urgent for a watched port, unless its query says otherwise */
    query_set followers;    /* to be asked once this has been answered */
    enum urgency pass;
    bool has_needed;
    uint8_t needed[MAX_PAYLOAD_SIZE];
};

static micros shorter(micros a, micros b)
{
    if (a == UNPOLLED)
        return b;
    return b == UNPOLLED ? a : MIN(a, b);
}

static size_t index_of(const struct scheduler *scheduler, const struct attribute_query *query)
{
    size_t index = 0;
    while (index < scheduler->schedule_count && scheduler->schedules[index].query != query)
        index++;
    return index;
}

static struct schedule *ensure_schedule(struct scheduler *scheduler,
                                        const struct attribute_query *query)
{
    size_t index = index_of(scheduler, query);
    assert(index < MAX_ATTRIBUTE_QUERIES);
    if (index == scheduler->schedule_count)
        scheduler->schedules[scheduler->schedule_count++] =
            (struct schedule){query, OF_NODE, ATTRIBUTE_COUNT};
    return &scheduler->schedules[index];
}

void scheduler_init(struct scheduler *scheduler, struct probe_context *probe)
{
    const struct attribute_spec *specs = probe->config.attributes;
    *scheduler = (struct scheduler){probe, specs ? specs : attribute_specs};
    for (enum attribute id = 0; id < ATTRIBUTE_COUNT; id++) {
        const struct attribute_spec *spec = &scheduler->specs[id];
        const struct attribute_query *query = attribute_query_of(id);
        assert(query || (spec->period == UNPOLLED && spec->watched_period == UNPOLLED));
        if (!query)
            continue;
        if (query->needs)
            ensure_schedule(scheduler, query->needs);
        struct schedule *schedule = ensure_schedule(scheduler, query);
        schedule->first = MIN(schedule->first, id);
        schedule->last = id;
        schedule->period = shorter(schedule->period, spec->period);
        schedule->watched_period = shorter(schedule->watched_period, spec->watched_period);
        if (spec->owner == OF_PORT)
            schedule->owner = OF_PORT;
    }
}

static bool is_watch(const struct job *job)
{
    return job->priority == PRIORITY_URGENT;
}

/* `reply` is NULL if the query failed. Only a real-valued attribute can show that, as NaN. */
static void emit(struct scheduler *scheduler, const struct job *job, const struct reply *reply)
{
    const struct schedule *schedule = &scheduler->schedules[job->index];
    struct reading reading = {READING_ATTRIBUTE, probe_now(scheduler->probe), topo_key(job->port)};
    for (enum attribute id = schedule->first; id <= schedule->last; id++) {
        const struct attribute_spec *spec = &scheduler->specs[id];
        micros period = is_watch(job) ? spec->watched_period : spec->period;
        if (attribute_query_of(id) != schedule->query || period == UNPOLLED)
            continue;
        reading.attribute = (struct attribute_value){id, .real = NAN};
        if (reply ? attribute_decode(id, reply, &reading.attribute) : spec->type == TYPE_REAL)
            probe_emit(scheduler->probe, &reading);
    }
}

static int *open_requests(struct scheduler *scheduler, const struct job *job)
{
    struct schedule *schedule = &scheduler->schedules[job->index];
    return is_watch(job) ? &schedule->watch_requests : &schedule->passes[job->pass].requests;
}

static void ask(struct scheduler *scheduler, const struct job *job);

static void ask_followers(struct scheduler *scheduler, const struct job *job,
                          const struct answer *answer)
{
    FOR_EACH_BIT (index, job->followers) {
        if (scheduler->schedules[index].query->needs != scheduler->schedules[job->index].query)
            continue;
        struct job follower = {job->port, index, job->priority, .pass = job->pass,
                               .has_needed = true};
        memcpy(follower.needed, answer->data, mad_classes[answer->query->mad_class].data_size);
        ask(scheduler, &follower);
    }
}

static void on_answer(void *context, void *subject, const struct answer *answer)
{
    struct scheduler *scheduler = context;
    struct job *job = subject;
    struct reply reply = {&scheduler->probe->transport->local, answer};
    reply.needed = job->has_needed ? job->needed : NULL;
    reply.port = job->port;
    const struct attribute_query *query = scheduler->schedules[job->index].query;
    if (--*open_requests(scheduler, job) == 0)
        scheduler->next_pass = 0;
    if (query->answered)
        query->answered(scheduler->probe, job->port, answer);
    /* After a failure, a module's last values are kept, since they say more than "unknown". */
    if (answer->outcome == ANSWERED)
        emit(scheduler, job, &reply);
    else if (!query->answered)
        emit(scheduler, job, NULL);
    if (answer->outcome == ANSWERED)
        ask_followers(scheduler, job, answer);
    free(job);
}

static void ask(struct scheduler *scheduler, const struct job *job)
{
    const struct schedule *schedule = &scheduler->schedules[job->index];
    struct endpoint *endpoint = job->port->endpoint;
    struct query query = schedule->query->query;
    uint8_t payload[MAX_PAYLOAD_SIZE] = {0};
    if (schedule->query->run) {
        schedule->query->run(scheduler->probe, job->port);
        return;
    }
    if (schedule->query->is_local) {
        emit(scheduler, job, &(struct reply){&scheduler->probe->transport->local});
        return;
    }
    if (query.mad_class == SMP_BY_PATH && !is_reachable(endpoint)) {
        emit(scheduler, job, NULL);
        return;
    }
    query.payload = payload;
    query.priority = job->priority;
    if (is_watch(job) && schedule->watched_period != ONCE)
        query.tries = 1; /* the next reading is the retry */
    if (schedule->query->complete)
        schedule->query->complete(scheduler->probe, &query, job->port, payload);
    assert(!query.is_set);
    ++*open_requests(scheduler, job);
    probe_ask(scheduler->probe, endpoint, &query, on_answer, scheduler,
              duplicate(job, sizeof *job));
}

/* Asks the queries, which all apply to the port, and those that they need. */
static void read_port(struct scheduler *scheduler, struct topo_port *port, query_set queries,
                      enum priority priority, enum urgency pass)
{
    query_set followers = 0;
    FOR_EACH_BIT (index, queries) {
        const struct attribute_query *needs = scheduler->schedules[index].query->needs;
        if (needs && needs->applies(scheduler->probe, port)) {
            followers |= QUERY_BIT(index);
            queries |= QUERY_BIT(index_of(scheduler, needs));
        }
    }
    FOR_EACH_BIT (index, queries & ~followers)
        ask(scheduler, &(struct job){port, index, priority, followers, pass});
}

/* Returns whether to ask the port now. With a period of ONCE, it returns true only once. */
static bool claim(struct scheduler *scheduler, size_t index, const struct topo_port *port,
                  micros period)
{
    const struct schedule *schedule = &scheduler->schedules[index];
    const struct probe_context *probe = scheduler->probe;
    uint32_t *asked =
        &polled(schedule->owner == OF_NODE ? port->endpoint->base_port : port)->asked_once;
    if ((period == ONCE && *asked & QUERY_BIT(index)) ||
        (schedule->query->is_local && port != probe->topology.local->base_port) ||
        !schedule->query->applies(probe, port))
        return false;
    if (period == ONCE)
        *asked |= QUERY_BIT(index);
    return true;
}

/* The next time stays on the period's grid, unless a whole period has been missed. */
static micros next_due(micros due, micros period, micros now)
{
    if (period == ONCE || period == BY_SWEEP)
        return NEVER;
    micros start = now - due < period ? due : now;
    return start + period;
}

static void visit_node(struct scheduler *scheduler, size_t index, enum urgency pass,
                       struct topo_node *node)
{
    const struct schedule *schedule = &scheduler->schedules[index];
    const struct attribute_query *query = schedule->query;
    /* What is read once costs little, and the first verdict rests on it. */
    enum priority priority = schedule->period == ONCE ? PRIORITY_NORMAL : PRIORITY_BACKGROUND;
    const struct probe_context *probe = scheduler->probe;
    struct topo_port *last = node->ports + node->info.port_count;
    for (struct topo_port *port = node->ports + (query->is_local ? 0 : 1); port <= last; port++) {
        if (!port->was_up || (query->urgency && query->urgency(probe, port) != pass) ||
            !probe_reads_counters_of(probe, port))
            continue;
        bool is_claimed = claim(scheduler, index, port, schedule->period);
        if (is_claimed)
            read_port(scheduler, port, QUERY_BIT(index), priority, pass);
        /* Any port that is up speaks for its whole switch. */
        if (schedule->owner == OF_NODE && topo_is_switch(node) && (is_claimed || topo_is_up(port)))
            break;
    }
}

/* A pass does not begin while the last one's requests still wait, or they would pile up. */
static micros pass_begins(const struct schedule *schedule, enum urgency which)
{
    const struct pass *pass = &schedule->passes[which];
    bool is_used =
        schedule->period != UNPOLLED && (which == URGENCY_DUE || schedule->query->answered);
    return is_used && pass->node == 0 && !pass->requests ? pass->due : NEVER;
}

static void advance_pass(struct scheduler *scheduler, size_t index, enum urgency which, micros now,
                         bool is_sweeping)
{
    struct schedule *schedule = &scheduler->schedules[index];
    struct pass *pass = &schedule->passes[which];
    const struct topology *topology = &scheduler->probe->topology;
    bool is_between_passes = pass->node == 0;
    if (is_between_passes && now < pass_begins(schedule, which))
        return;
    /* The pass's background requests could not be sent during a sweep. */
    if (!is_between_passes && is_sweeping && schedule->period != ONCE)
        return;
    if (is_between_passes)
        pass->due = next_due(pass->due, schedule->period, now);
    if (schedule->query->is_local) {
        visit_node(scheduler, index, which, topology->local->base_port->node);
        return;
    }
    int most_requests = MOST_PASS_REQUESTS;
    if (scheduler->probe->is_in_bit_error_pass)
        most_requests = MOST_CHECK_REQUESTS;
    for (int ports = 0; pass->node < topology->nodes.count && pass->requests < most_requests;) {
        if (schedule->query->is_full && schedule->query->is_full(scheduler->probe))
            return;
        if (ports >= PORTS_A_STEP) {
            scheduler->has_more = true;
            return;
        }
        ports += topology->nodes.items[pass->node]->info.port_count;
        visit_node(scheduler, index, which, topology->nodes.items[pass->node++]);
    }
    if (pass->node == topology->nodes.count)
        pass->node = 0;
}

/* This runs at every turn of the loop, and so mostly looks only at the passes under way. */
static void advance_passes(struct scheduler *scheduler, micros now, bool is_sweeping)
{
    query_set queries = scheduler->under_way;
    if (now >= scheduler->next_pass) {
        queries = (query_set)(((uint64_t)1 << scheduler->schedule_count) - 1);
        scheduler->next_pass = NEVER;
    }
    scheduler->under_way = 0;
    FOR_EACH_BIT (index, queries) {
        const struct schedule *schedule = &scheduler->schedules[index];
        for (int pass = URGENCY_NONE; pass-- > 0;) {
            advance_pass(scheduler, index, pass, now, is_sweeping);
            scheduler->next_pass = MIN(scheduler->next_pass, pass_begins(schedule, pass));
            scheduler->under_way |= schedule->passes[pass].node ? QUERY_BIT(index) : 0;
        }
    }
}

static void wake_passes(struct scheduler *scheduler, micros period)
{
    scheduler->next_pass = 0;
    for (size_t index = 0; index < scheduler->schedule_count; index++)
        for (int pass = 0; scheduler->schedules[index].period == period && pass < URGENCY_NONE;
             pass++)
            scheduler->schedules[index].passes[pass].due = 0;
}

static void read_watched(struct scheduler *scheduler, struct watched_port *watched, micros now)
{
    struct topo_port *port = topology_find(&scheduler->probe->topology, watched->key);
    query_set due = 0;
    for (size_t index = 0; port && index < scheduler->schedule_count; index++) {
        const struct schedule *schedule = &scheduler->schedules[index];
        micros period = schedule->watched_period;
        if (period == UNPOLLED || now < watched->due[index] ||
            schedule->watch_requests >= MAX_WATCHED_PORTS || !claim(scheduler, index, port, period))
            continue;
        watched->due[index] = next_due(watched->due[index], period, now);
        due |= QUERY_BIT(index);
    }
    if (due)
        read_port(scheduler, port, due, PRIORITY_URGENT, URGENCY_DUE);
}

void scheduler_step(struct scheduler *scheduler, micros now, bool is_sweeping)
{
    scheduler->has_more = false;
    scheduler->stepped = now;
    for (size_t i = 0; i < scheduler->watched_count; i++)
        read_watched(scheduler, &scheduler->watched[i], now);
    /* A small fabric's first health data then comes in the same pause as its capabilities. */
    if (scheduler->probe->has_changes_for_passes &&
        scheduler->probe->topology.nodes.count < MOST_PASS_REQUESTS)
        wake_passes(scheduler, BY_SWEEP);
    scheduler->probe->has_changes_for_passes = false;
    advance_passes(scheduler, now, is_sweeping);
}

/*
 * A pass that is under way goes on when replies come or a sweep ends. So does a watched port whose
 * query was due at the last step and could not be asked.
 */
micros scheduler_next_deadline(const struct scheduler *scheduler)
{
    micros next = scheduler->next_pass;
    for (size_t i = 0; i < scheduler->watched_count; i++)
        for (size_t index = 0; index < scheduler->schedule_count; index++)
            if (scheduler->watched[i].due[index] > scheduler->stepped)
                next = MIN(next, scheduler->watched[i].due[index]);
    return next;
}

void scheduler_note_sweep(struct scheduler *scheduler)
{
    wake_passes(scheduler, ONCE);
    if (scheduler->probe->config.health != HEALTH_OFF)
        wake_passes(scheduler, BY_SWEEP);
}

void scheduler_watch(struct scheduler *scheduler, const struct port_key *ports, size_t count)
{
    scheduler->watched_count = MIN(count, MAX_WATCHED_PORTS);
    for (size_t i = 0; i < scheduler->watched_count; i++)
        if (!key_equal(scheduler->watched[i].key, ports[i]))
            scheduler->watched[i] = (struct watched_port){.key = ports[i]};
}
