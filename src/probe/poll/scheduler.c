#include "probe/poll/scheduler.h"

#include "probe/poll/agents.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A lap pauses while this many of its requests are open, so that few wait in memory. */
enum { MOST_LAP_REQUESTS = 1024 };
/* On a fabric of more ports, laps go on in steps, so that neither keys nor sweeps wait for them. */
enum { PORTS_A_STEP = 4096 };

/* One bit for each timetable. */
typedef uint32_t query_set;

#define QUERY_BIT(index) ((query_set)1 << (index))

struct job {
    struct map_port *port;
    size_t index;           /* of its timetable */
    enum priority priority; /* urgent for a watched port, unless its query says otherwise */
    query_set followers;    /* to be asked once this has been answered */
    enum urgency lap;
    bool has_needed;
    uint8_t needed[MAX_PAYLOAD_SIZE];
};

static micros shorter(micros a, micros b)
{
    return a == UNPOLLED ? b : b == UNPOLLED ? a : LESSER(a, b);
}

static size_t index_of(const struct scheduler *scheduler, const struct attribute_query *query)
{
    size_t index = 0;
    while (index < scheduler->timetable_count && scheduler->timetables[index].query != query)
        index++;
    return index;
}

static struct timetable *ensure_timetable(struct scheduler *scheduler,
                                          const struct attribute_query *query)
{
    size_t index = index_of(scheduler, query);
    assert(index < MAX_ATTRIBUTE_QUERIES);
    if (index == scheduler->timetable_count)
        scheduler->timetables[scheduler->timetable_count++] = (struct timetable){query, OF_NODE};
    return &scheduler->timetables[index];
}

void scheduler_init(struct scheduler *scheduler, struct probe *probe)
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
            ensure_timetable(scheduler, query->needs);
        struct timetable *timetable = ensure_timetable(scheduler, query);
        timetable->period = shorter(timetable->period, spec->period);
        timetable->watched_period = shorter(timetable->watched_period, spec->watched_period);
        if (spec->owner == OF_PORT)
            timetable->owner = OF_PORT;
    }
}

static bool is_watch(const struct job *job)
{
    return job->priority == PRIORITY_URGENT;
}

/* `reply` is NULL if the query was asked in vain, which only a real can say. */
static void emit(struct scheduler *scheduler, const struct job *job, const struct reply *reply)
{
    for (enum attribute id = 0; id < ATTRIBUTE_COUNT; id++) {
        const struct attribute_spec *spec = &scheduler->specs[id];
        if (attribute_query_of(id) != scheduler->timetables[job->index].query ||
            (is_watch(job) ? spec->watched_period : spec->period) == UNPOLLED)
            continue;
        struct reading reading = {READING_ATTRIBUTE, 0, map_key(job->port)};
        reading.attribute = (struct attribute_value){id, .real = NAN};
        if (reply ? attribute_decode(id, reply, &reading.attribute) : spec->type == TYPE_REAL)
            probe_emit(scheduler->probe, &reading);
    }
}

static int *open_requests(struct scheduler *scheduler, const struct job *job)
{
    struct timetable *timetable = &scheduler->timetables[job->index];
    return is_watch(job) ? &timetable->watch_requests : &timetable->laps[job->lap].requests;
}

static void ask(struct scheduler *scheduler, const struct job *job);

static void ask_followers(struct scheduler *scheduler, const struct job *job,
                          const struct answer *answer)
{
    for (size_t index = 0; index < scheduler->timetable_count; index++) {
        if (!(job->followers & QUERY_BIT(index)) ||
            scheduler->timetables[index].query->needs != scheduler->timetables[job->index].query)
            continue;
        struct job follower = {job->port, index, job->priority, .lap = job->lap,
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
    const struct attribute_query *query = scheduler->timetables[job->index].query;
    --*open_requests(scheduler, job);
    if (query->answered)
        query->answered(scheduler->probe, job->port, answer);
    /* What a module last said is worth more than "unknown". */
    if (answer->outcome == ANSWERED || !query->answered)
        emit(scheduler, job, answer->outcome == ANSWERED ? &reply : NULL);
    if (answer->outcome == ANSWERED)
        ask_followers(scheduler, job, answer);
    free(job);
}

static void ask(struct scheduler *scheduler, const struct job *job)
{
    const struct timetable *timetable = &scheduler->timetables[job->index];
    struct endpoint *endpoint = job->port->endpoint;
    struct query query = timetable->query->query;
    uint8_t payload[MAX_PAYLOAD_SIZE] = {0};
    if (timetable->query->run) {
        timetable->query->run(scheduler->probe, job->port);
        return;
    }
    if (timetable->query->is_local) {
        emit(scheduler, job, &(struct reply){&scheduler->probe->transport->local});
        return;
    }
    if (query.mad_class == SMP_BY_PATH && !is_reachable(endpoint)) {
        emit(scheduler, job, NULL);
        return;
    }
    query.payload = payload;
    query.priority = job->priority;
    if (is_watch(job) && timetable->watched_period != ONCE)
        query.tries = 1; /* the next reading is the retry */
    if (timetable->query->complete)
        timetable->query->complete(scheduler->probe, &query, job->port, payload);
    assert(!query.is_set);
    ++*open_requests(scheduler, job);
    probe_ask(scheduler->probe, endpoint, &query, on_answer, scheduler,
              duplicate(job, sizeof *job));
}

/* Asks the queries, which all apply to the port, and those that they need. */
static void read_port(struct scheduler *scheduler, struct map_port *port, query_set queries,
                      enum priority priority, enum urgency lap)
{
    query_set followers = 0;
    for (size_t index = 0; index < scheduler->timetable_count; index++) {
        const struct attribute_query *needs = scheduler->timetables[index].query->needs;
        if (queries & QUERY_BIT(index) && needs && needs->applies(scheduler->probe, port)) {
            followers |= QUERY_BIT(index);
            queries |= QUERY_BIT(index_of(scheduler, needs));
        }
    }
    for (size_t index = 0; index < scheduler->timetable_count; index++)
        if (queries & ~followers & QUERY_BIT(index))
            ask(scheduler, &(struct job){port, index, priority, followers, lap});
}

/* Whether to ask the port now. If so, and the period is ONCE, it is never asked again. */
static bool claim(struct scheduler *scheduler, size_t index, const struct map_port *port,
                  micros period)
{
    const struct timetable *timetable = &scheduler->timetables[index];
    const struct probe *probe = scheduler->probe;
    if ((timetable->query->is_local && port != probe->map.local->home) ||
        !timetable->query->applies(probe, port))
        return false;
    if (period != ONCE)
        return true;
    uint32_t *asked =
        &polled(timetable->owner == OF_NODE ? port->endpoint->home : port)->asked_once;
    bool is_first = !(*asked & QUERY_BIT(index));
    *asked |= QUERY_BIT(index);
    return is_first;
}

/* Keeps the beat, unless a whole period has been missed. */
static micros next_due(micros due, micros period, micros now)
{
    if (period == ONCE || period == BY_SWEEP)
        return NEVER;
    return (now - due < period ? due : now) + period;
}

static void visit_node(struct scheduler *scheduler, size_t index, enum urgency lap,
                       struct map_node *node)
{
    const struct timetable *timetable = &scheduler->timetables[index];
    const struct attribute_query *query = timetable->query;
    /* What is read once costs little, and the first verdict rests on it. */
    enum priority priority = timetable->period == ONCE ? PRIORITY_NORMAL : PRIORITY_BACKGROUND;
    for (struct map_port *port = node->ports; port <= node->ports + node->info.port_count; port++) {
        if (!(port->number || query->is_local) || !port->was_up ||
            (query->urgency && query->urgency(scheduler->probe, port) != lap) ||
            !probe_reads_counters_of(scheduler->probe, port) ||
            !claim(scheduler, index, port, timetable->period))
            continue;
        read_port(scheduler, port, QUERY_BIT(index), priority, lap);
        if (timetable->owner == OF_NODE && map_is_switch(node))
            break;
    }
}

/* A lap does not begin while the last one's requests still wait, or they would pile up. */
static micros lap_begins(const struct timetable *timetable, enum urgency which)
{
    const struct lap *lap = &timetable->laps[which];
    bool is_used =
        timetable->period != UNPOLLED && (which == URGENCY_DUE || timetable->query->answered);
    return is_used && lap->node == 0 && !lap->requests ? lap->due : NEVER;
}

static void advance_lap(struct scheduler *scheduler, size_t index, enum urgency which, micros now,
                        bool is_sweeping)
{
    struct timetable *timetable = &scheduler->timetables[index];
    struct lap *lap = &timetable->laps[which];
    const struct map *map = &scheduler->probe->map;
    bool is_between_laps = lap->node == 0;
    if (is_between_laps && now < lap_begins(timetable, which))
        return;
    /* What it would ask in the background could not be sent yet. */
    if (!is_between_laps && is_sweeping && timetable->period != ONCE)
        return;
    if (is_between_laps)
        lap->due = next_due(lap->due, timetable->period, now);
    if (timetable->query->is_local) {
        visit_node(scheduler, index, which, map->local->home->node);
        return;
    }
    for (int ports = 0; lap->node < map->nodes.count && lap->requests < MOST_LAP_REQUESTS;) {
        if (ports >= PORTS_A_STEP) {
            scheduler->has_more = true;
            return;
        }
        ports += map->nodes.items[lap->node]->info.port_count;
        visit_node(scheduler, index, which, map->nodes.items[lap->node++]);
    }
    if (lap->node == map->nodes.count)
        lap->node = 0;
}

static void wake_laps(struct scheduler *scheduler, micros period)
{
    for (size_t index = 0; index < scheduler->timetable_count; index++)
        for (int lap = 0; scheduler->timetables[index].period == period && lap < URGENCY_NONE;
             lap++)
            scheduler->timetables[index].laps[lap].due = 0;
}

static void read_watched(struct scheduler *scheduler, struct watched_port *watched, micros now)
{
    struct map_port *port = map_find(&scheduler->probe->map, watched->key);
    query_set due = 0;
    for (size_t index = 0; port && index < scheduler->timetable_count; index++) {
        const struct timetable *timetable = &scheduler->timetables[index];
        micros period = timetable->watched_period;
        if (period == UNPOLLED || now < watched->due[index] ||
            timetable->watch_requests >= MAX_WATCHED_PORTS ||
            !claim(scheduler, index, port, period))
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
    /* A small fabric's first health data then comes in the same pause as its survey. */
    if (scheduler->probe->has_news_for_laps &&
        scheduler->probe->map.nodes.count < MOST_LAP_REQUESTS)
        wake_laps(scheduler, BY_SWEEP);
    scheduler->probe->has_news_for_laps = false;
    for (size_t index = 0; index < scheduler->timetable_count; index++)
        for (int lap = URGENCY_NONE; lap-- > 0;)
            advance_lap(scheduler, index, lap, now, is_sweeping);
}

/*
 * A lap that is under way goes on when replies come or a sweep ends. So does a watched port whose
 * query was due at the last step and could not be asked.
 */
micros scheduler_next_deadline(const struct scheduler *scheduler)
{
    micros next = NEVER;
    for (size_t index = 0; index < scheduler->timetable_count; index++) {
        for (int lap = 0; lap < URGENCY_NONE; lap++)
            next = LESSER(next, lap_begins(&scheduler->timetables[index], lap));
        for (size_t i = 0; i < scheduler->watched_count; i++)
            if (scheduler->watched[i].due[index] > scheduler->stepped)
                next = LESSER(next, scheduler->watched[i].due[index]);
    }
    return next;
}

void scheduler_note_sweep(struct scheduler *scheduler)
{
    wake_laps(scheduler, ONCE);
    if (scheduler->probe->config.health != HEALTH_OFF)
        wake_laps(scheduler, BY_SWEEP);
}

void scheduler_watch(struct scheduler *scheduler, const struct port_key *ports, size_t count)
{
    scheduler->watched_count = LESSER(count, MAX_WATCHED_PORTS);
    for (size_t i = 0; i < scheduler->watched_count; i++)
        if (!key_equal(scheduler->watched[i].key, ports[i]))
            scheduler->watched[i] = (struct watched_port){.key = ports[i]};
}
