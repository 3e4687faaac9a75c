#include "core/shares/ends.h"

#include "core/model/host.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A port that moves fewer bytes a second than this is idle. */
#define LEAST_RATE 1e6F
#define NO_JOB UINT64_MAX

enum { MOST_LIDS = 8, MOST_JOBS_A_HOST = ATTRIBUTE_TEXT_SIZE / 2 + 1 };

struct host_job_ids {
    uint64_t ids[MOST_JOBS_A_HOST]; /* just NO_JOB if it is in none */
    size_t count;
};

struct gathering {
    const struct fabric *fabric;
    struct ends ends;
    struct u64_map seen_jobs;
    struct u64_map senders; /* from a leaf and its jobs to the sender's index */
};

static void note_job(struct gathering *gathering, uint64_t id, const char *user,
                     const struct port *port)
{
    if (u64_map_get(&gathering->seen_jobs, id))
        return;
    struct known_job job = {id, port->index};
    text_copy(job.user, MIN(sizeof job.user, strcspn(user, " ") + 1), user);
    u64_map_put(&gathering->seen_jobs, id, gathering);
    VECTOR_ADD(&gathering->ends.jobs, job);
}

static struct host_job_ids read_jobs(struct gathering *gathering, const struct port *port)
{
    struct host_job_ids jobs = {{NO_JOB}};
    if (gathering->fabric->has_jobs && port->node->host) {
        struct text words = host_jobs(port->node->host);
        char *rest;
        for (char *word = strtok_r(words.s, " ", &rest); word && jobs.count < MOST_JOBS_A_HOST;
             word = strtok_r(NULL, " ", &rest)) {
            char *end;
            uint64_t id = strtoull(word, &end, 10);
            if (end == word || id == NO_JOB)
                continue;
            jobs.ids[jobs.count++] = id;
            note_job(gathering, id, end + (*end == ':'), port);
        }
    }
    jobs.count = MAX(jobs.count, 1);
    return jobs;
}

static uint32_t add_sender(struct gathering *gathering, const struct port *port,
                           const struct host_job_ids *jobs, float rate)
{
    struct ends *ends = &gathering->ends;
    uint32_t leaf = port->peer->node->index;
    uint64_t key = DIGEST(leaf, digest_of(jobs->ids, jobs->count * sizeof *jobs->ids));
    uint32_t *index = u64_map_get(&gathering->senders, key);
    if (!index) {
        u64_map_put(&gathering->senders, key, index = NEW(uint32_t));
        *index = ends->senders.count;
        VECTOR_ADD(&ends->senders, (struct sender){leaf});
        for (size_t i = 0; i < jobs->count; i++)
            VECTOR_ADD(&ends->sending, (struct member){jobs->ids[i], *index});
    }
    assert(ends->senders.items && *index < ends->senders.count);
    struct sender *sender = &ends->senders.items[*index];
    const struct node *first = port->node->host ? port->node->host->adapters : port->node;
    sender->rate += rate;
    VECTOR_ADD(&sender->ports, (struct sending_port){first->guid, rate});
    return *index;
}

static void add_port(struct gathering *gathering, const struct port *port)
{
    struct ends *ends = &gathering->ends;
    struct host_job_ids jobs = read_jobs(gathering, port);
    float sent = port_sending_rate(gathering->fabric, port);
    struct receiver receiver = {port->peer->node->index, NO_INDEX,
                                port_sending_rate(gathering->fabric, port->peer),
                                .lid = port_lid(port)};
    if (sent >= LEAST_RATE) {
        receiver.sender = add_sender(gathering, port, &jobs, sent);
        receiver.own_sending = sent;
    }
    if (!(receiver.rate >= LEAST_RATE))
        return;
    for (size_t i = 0; i < jobs.count; i++)
        for (unsigned offset = 0; offset < MIN(1U << (port->info.lmc & 7), MOST_LIDS); offset++)
            VECTOR_ADD(&ends->receiving,
                       (struct member){jobs.ids[i], ends->receivers.count, offset});
    VECTOR_ADD(&ends->receivers, receiver);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_jobs(const void *a, const void *b)
{
    return compare_numbers(((const struct known_job *)a)->id, ((const struct known_job *)b)->id);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->job != b->job)
        return compare_numbers(a->job, b->job);
    return compare_numbers((uint64_t)a->index << 8 | a->lid_offset,
                           (uint64_t)b->index << 8 | b->lid_offset);
}

const struct known_job *known_job_find(const known_job_list *jobs, uint64_t id)
{
    if (!jobs->count)
        return NULL;
    return bsearch(&(struct known_job){id}, jobs->items, jobs->count, sizeof *jobs->items,
                   compare_jobs);
}

static void index_members(member_list *members, const known_job_list *jobs)
{
    FOR_EACH (member, members) {
        const struct known_job *job = known_job_find(jobs, member->job);
        member->job = job ? (size_t)(job - jobs->items) : jobs->count;
    }
    if (members->count)
        qsort(members->items, members->count, sizeof *members->items, compare_members);
}

/* Routers and SHARP's engines end traffic too, and count as hosts in no job. */
struct ends ends_of(const struct fabric *fabric)
{
    struct gathering gathering = {fabric};
    struct ends *ends = &gathering.ends;
    FOR_EACH_LINK_END_IN (port, &fabric->linked_ports)
        if (!node_is_switch(port->node) && link_is_up(port) && node_is_switch(port->peer->node))
            add_port(&gathering, port);
    if (ends->jobs.count)
        qsort(ends->jobs.items, ends->jobs.count, sizeof *ends->jobs.items, compare_jobs);
    index_members(&ends->sending, &ends->jobs);
    index_members(&ends->receiving, &ends->jobs);
    u64_map_free(&gathering.seen_jobs);
    u64_map_free_with_values(&gathering.senders);
    return gathering.ends;
}

void ends_release(struct ends *ends)
{
    FOR_EACH (sender, &ends->senders)
        free(sender->ports.items);
    free(ends->jobs.items);
    free(ends->senders.items);
    free(ends->receivers.items);
    free(ends->sending.items);
    free(ends->receiving.items);
}
