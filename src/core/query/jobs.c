#include "core/query/jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These are in seconds. A job that has sent for less than this has only read its input. */
#define LEAST_BUSY 10
/* squeue is asked once a minute, so for that long a job that has ended seems to hold its hosts. */
#define LEAST_STOP 90

struct entry {
    struct job_summary job;
    VECTOR(const struct host *) senders; /* the hosts that are its alone, and have sent */
};

struct survey {
    const struct fabric *fabric;
    VECTOR(struct entry *) entries;
    struct u64_map by_id;
};

static struct entry *ensure_entry(struct survey *survey, const struct job_name *name)
{
    struct entry *entry = u64_map_get(&survey->by_id, name->id);
    if (entry)
        return entry;
    entry = duplicate(&(struct entry){.job = {*name}}, sizeof *entry);
    u64_map_put(&survey->by_id, name->id, entry);
    VECTOR_ADD(&survey->entries, entry);
    return entry;
}

static void add_host(struct survey *survey, const struct host *host, enum scope scope)
{
    struct text jobs = host_jobs(host);
    struct job_name name;
    for (const char *rest = jobs.s; (rest = jobs_next(rest, &name));) {
        struct entry *entry = ensure_entry(survey, &name);
        entry->job.hosts++;
        FOR_EACH_HOST_LINK (link, host)
            job_traffic_add(&entry->job.traffic, survey->fabric, link, scope);
        if (!strchr(jobs.s, ' ') && host->adapters->sending.busy > 0)
            VECTOR_ADD(&entry->senders, host);
    }
}

/* The most harmful findings come first. */
static void add_faults(const struct survey *survey)
{
    FOR_EACH (finding, &survey->fabric->findings) {
        if (!finding_is_incident(finding) || finding->ended)
            continue;
        struct text jobs = finding_jobs(survey->fabric, finding);
        struct job_name name;
        for (const char *rest = jobs.s; (rest = jobs_next(rest, &name));) {
            struct entry *entry = u64_map_get(&survey->by_id, name.id);
            if (entry && !entry->job.faults++)
                entry->job.worst_fault = finding;
        }
    }
}

static void add_neighbour(struct job_summary *job, const struct share *share)
{
    size_t at = 0;
    while (at < job->neighbour_count &&
           (job->neighbours[at].id != share->id || job->neighbours[at].kind != share->kind))
        at++;
    if (at == MOST_NEIGHBOURS) {
        job->has_more_neighbours = true;
        if (share->part <= job->neighbours[--at].part)
            return;
    } else if (at == job->neighbour_count) {
        job->neighbour_count++;
    } else if (share->part <= job->neighbours[at].part) {
        return;
    }
    for (; at && job->neighbours[at - 1].part < share->part; at--)
        job->neighbours[at] = job->neighbours[at - 1];
    job->neighbours[at] = *share;
}

static bool crosses(const struct trunk_shares *trunk, const struct share *share)
{
    return share->kind != SHARE_OF_JOB || shares_of_job(trunk, share->id);
}

static void add_trunk(const struct survey *survey, const struct trunk_shares *trunk)
{
    const struct share *end = trunk->shares + trunk->count;
    for (const struct share *own = trunk->shares; own < end; own++) {
        struct entry *entry =
            own->kind == SHARE_OF_JOB ? u64_map_get(&survey->by_id, own->id) : NULL;
        bool is_shared = false, is_in_doubt = own->is_uncertain;
        if (!entry || !crosses(trunk, own))
            continue;
        for (const struct share *other = trunk->shares; other < end; other++) {
            bool matters = other->kind == SHARE_OF_JOB ? crosses(trunk, other) : other->part >= 0.1;
            if (other == own || !matters)
                continue;
            add_neighbour(&entry->job, other);
            is_shared = true;
            is_in_doubt |= other->is_uncertain;
        }
        entry->job.full_trunks++;
        entry->job.shared_trunks += is_shared;
        entry->job.doubted_trunks += is_shared && is_in_doubt;
    }
}

/*
 * Hosts are read at different moments of a sweep, so a lead of one sweep proves nothing. Nor does
 * that of a host which seldom sent anyway.
 */
static void find_first_to_stop(const struct fabric *fabric, struct entry *entry, float most_busy)
{
    const struct host *first = NULL;
    float longest = 0, second = -1;
    FOR_EACH (host, &entry->senders) {
        const struct sending *sending = &(*host)->adapters->sending;
        if (sending->busy < most_busy / 2)
            continue;
        if (first)
            second = fmaxf(second, fminf(longest, sending->quiet));
        if (!first || sending->quiet > longest) {
            first = *host;
            longest = sending->quiet;
        }
    }
    double pace = to_seconds(MAX(fabric->sweep.delay, fabric->sweep.duration));
    if (second < 0 || longest - second <= 1.5 * pace)
        return;
    entry->job.first_to_stop = first;
    entry->job.lead = longest - second;
}

/* A job on one host uses the fabric only for its files, and so is quiet for most of its run. */
static void judge_state(const struct fabric *fabric, struct entry *entry)
{
    struct job_summary *job = &entry->job;
    float most_busy = 0, quiet = INFINITY, usual_pause = INFINITY;
    FOR_EACH (host, &entry->senders) {
        const struct sending *sending = &(*host)->adapters->sending;
        most_busy = fmaxf(most_busy, sending->busy);
        quiet = fminf(quiet, sending->quiet);
    }
    if (entry->senders.count < 2 || most_busy < LEAST_BUSY || job->traffic.unread)
        return;
    FOR_EACH (host, &entry->senders)
        if ((*host)->adapters->sending.busy >= most_busy / 2)
            usual_pause = fminf(usual_pause, (*host)->adapters->sending.longest_pause);
    job->quiet = quiet;
    job->state = JOB_SENDING;
    if (quiet < LEAST_PAUSE)
        return;
    job->state = quiet >= fmaxf(LEAST_STOP, 2 * usual_pause) ? JOB_STOPPED : JOB_PAUSED;
    find_first_to_stop(fabric, entry, most_busy);
}

job_summary_list jobs_summarise(const struct fabric *fabric, enum scope scope)
{
    struct survey survey = {fabric};
    job_summary_list jobs = {0};
    if (!fabric->has_jobs)
        return jobs;
    FOR_EACH (host, &fabric->hosts)
        add_host(&survey, host, scope);
    add_faults(&survey);
    for (size_t i = 0; i < shares_trunk_count(fabric); i++) {
        struct trunk_shares trunk = shares_trunk(fabric, i);
        add_trunk(&survey, &trunk);
    }
    FOR_EACH (entry, &survey.entries) {
        judge_state(fabric, *entry);
        VECTOR_ADD(&jobs, (*entry)->job);
        free((*entry)->senders.items);
    }
    u64_map_free_with_values(&survey.by_id);
    free(survey.entries.items);
    return jobs;
}

const char *job_sharing_verb(const struct job_summary *job)
{
    return job->doubted_trunks ? "may share" : "shares";
}

struct text job_neighbours_text(const struct job_summary *job)
{
    struct text ids = {0};
    size_t jobs = 0;
    bool has_others = job->has_more_neighbours;
    for (const struct share *share = job->neighbours;
         share < job->neighbours + job->neighbour_count; share++) {
        has_others |= share->kind != SHARE_OF_JOB;
        jobs += share->kind == SHARE_OF_JOB;
        if (share->kind == SHARE_OF_JOB)
            text_join(&ids, ", ", text_of("%" PRIu64, share->id).s);
    }
    if (!jobs)
        return text_of("%s", has_others ? "hosts in no job" : "");
    return text_of("job%s %s%s", jobs > 1 ? "s" : "", ids.s, has_others ? " and others" : "");
}

struct text jobs_sharing_text(const struct fabric *fabric)
{
    const struct job_summary *chosen = NULL;
    struct text text = {0};
    if (!shares_trunk_count(fabric))
        return text;
    job_summary_list jobs = jobs_summarise(fabric, SCOPE_INTERVAL);
    FOR_EACH (job, &jobs) {
        bool is_meant = !fabric->policy->job || job->name.id == fabric->policy->job;
        if (is_meant && job->shared_trunks &&
            (!chosen || job_traffic_stall(&job->traffic) > job_traffic_stall(&chosen->traffic)))
            chosen = job;
    }
    if (chosen)
        text = text_of("%s %s %s with %s", job_text(chosen->name.id, "").s,
                       job_sharing_verb(chosen), text_count(chosen->shared_trunks, "full trunk").s,
                       job_neighbours_text(chosen).s);
    free(jobs.items);
    return text;
}
