#include "core/period/contention.h"

#include "core/findings/findings.h"

#include <stdlib.h>

/* A host list has no job to ask the estimate about. It crosses a trunk with this part of it. */
#define LEAST_CROSSING 0.05
/* Many small senders together hold up own traffic when they have this part of a trunk. */
#define LEAST_CROWD 0.3
/* A host that waits for less of its time than this is not held up. */
#define LEAST_STALL 0.05

enum { MOST_FEEDERS = 24 };

static bool is_own_node(const struct fabric *fabric, const struct node *node)
{
    const hostlist *hosts = fabric->policy->job_hosts;
    return node && hosts && hostlist_find_node(hosts, node) >= 0;
}

static bool is_own_share(const struct fabric *fabric, const struct share *share)
{
    /* Hosts are named in place of jobs while squeue fails, too. */
    if (share->kind == SHARE_OF_HOST)
        return is_own_node(fabric, fabric_node(fabric, share->id));
    if (fabric->policy->job)
        return share->kind == SHARE_OF_JOB && share->id == fabric->policy->job;
    const struct port *port =
        share->kind == SHARE_OF_JOB ? shares_job_port(fabric, share->id) : NULL;
    return port && is_own_node(fabric, port->node);
}

static struct trunk_sender sender_of(const struct fabric *fabric, const struct share *share)
{
    struct trunk_sender sender = {share->id, share->kind, is_own_share(fabric, share)};
    if (share->kind == SHARE_OF_JOB)
        text_copy(sender.user, sizeof sender.user, shares_job_user(fabric, share->id));
    return sender;
}

static uint64_t link_digest(const struct port *port)
{
    return DIGEST(port->node->guid, port->number);
}

const struct full_link *contention_link(const struct contention *contention,
                                        const struct port *port)
{
    return u64_map_get(&contention->links_by_key, link_digest(port));
}

static struct full_link *add_full_time(struct contention *contention, const struct port *port,
                                       micros span)
{
    struct full_link *link = u64_map_get(&contention->links_by_key, link_digest(port));
    if (!link) {
        link = NEW(struct full_link);
        link->key = port_key(port);
        u64_map_put(&contention->links_by_key, link_digest(port), link);
        VECTOR_ADD(&contention->links, link);
    }
    if (link->sweep != contention->sweeps) {
        link->sweep = contention->sweeps;
        link->full += span;
    }
    return link;
}

/* A long period sees any number of jobs, so the lightest feeder makes room. */
static struct feeder *feeder_of(struct full_link *link, const struct trunk_sender *sender)
{
    struct feeder *lightest = link->feeders.items;
    FOR_EACH (feeder, &link->feeders) {
        if (sender_equal(&feeder->sender, sender))
            return feeder;
        if (feeder->part_seconds < lightest->part_seconds)
            lightest = feeder;
    }
    if (link->feeders.count < MOST_FEEDERS) {
        VECTOR_ADD(&link->feeders, (struct feeder){*sender});
        return &link->feeders.items[link->feeders.count - 1];
    }
    *lightest = (struct feeder){*sender};
    return lightest;
}

static void add_rival(struct contention *contention, const struct trunk_sender *sender, double part,
                      micros span)
{
    uint64_t digest = DIGEST(sender->kind, sender->id);
    struct rival *rival = u64_map_get(&contention->rivals_by_sender, digest);
    if (!rival) {
        rival = duplicate(&(struct rival){*sender}, sizeof *rival);
        u64_map_put(&contention->rivals_by_sender, digest, rival);
        VECTOR_ADD(&contention->rivals, rival);
    }
    rival->part_seconds += part * to_seconds(span);
    if (rival->sweep != contention->sweeps)
        rival->interfered += span;
    rival->sweep = contention->sweeps;
}

/* The result is 0 if own traffic does not cross the trunk. */
static double own_part(const struct fabric *fabric, const struct trunk_shares *trunk)
{
    const struct share *own = shares_of_job(trunk, fabric->policy->job);
    if (own)
        return own->part;
    double part = 0;
    for (size_t i = 0; i < trunk->count; i++)
        part += is_own_share(fabric, &trunk->shares[i]) ? trunk->shares[i].part : 0;
    return part >= LEAST_CROSSING ? part : 0;
}

enum crossing { NOT_CROSSED, CROSSED_ALONE, CROSSED_WITH_OTHERS };

static enum crossing add_trunk(struct contention *contention, const struct fabric *fabric,
                               const struct trunk_shares *trunk, micros span)
{
    struct full_link *link = add_full_time(contention, trunk->port, span);
    double own = own_part(fabric, trunk);
    double doubted_part = 0;
    bool is_shared = false;
    link->estimated += trunk->count ? span : 0;
    link->rough += trunk->count && trunk->is_rough ? span : 0;
    for (size_t i = 0; i < MIN(trunk->count, MOST_FEEDERS); i++) {
        const struct share *share = &trunk->shares[i];
        struct trunk_sender sender = sender_of(fabric, share);
        struct feeder *feeder = feeder_of(link, &sender);
        feeder->part_seconds += share->part * to_seconds(span);
        feeder->uncertain += share->is_uncertain ? span : 0;
        doubted_part += sender.is_own && share->is_uncertain ? share->part : 0;
        bool leads_crowd = !is_shared && 1 - own >= LEAST_CROWD;
        if (own > 0 && !sender.is_own &&
            (leads_crowd || share_interferes(share, fabric->policy->job))) {
            is_shared = true;
            feeder->interfered += span;
            feeder->interfering_part_seconds += share->part * to_seconds(span);
            add_rival(contention, &sender, share->part, span);
        }
    }
    if (!(own > 0))
        return NOT_CROSSED;
    link->doubted += 2 * doubted_part > own ? span : 0;
    *(is_shared ? &link->shared : &link->alone) += span;
    return is_shared ? CROSSED_WITH_OTHERS : CROSSED_ALONE;
}

/* What fills a host's link is taken for the traffic of that host's job. */
static void add_host_as_feeder(struct full_link *link, const struct fabric *fabric,
                               const struct host *host, micros span)
{
    struct text jobs = host_jobs(host);
    struct trunk_sender sender = {.is_own = is_own_node(fabric, host->adapters),
                                  .kind = SHARE_OF_JOB};
    struct job_name job;
    if (jobs_next(jobs.s, &job)) {
        sender.id = job.id;
        text_copy(sender.user, sizeof sender.user, job.user);
    } else if (sender.is_own) {
        sender = (struct trunk_sender){host->adapters->guid, SHARE_OF_HOST, true};
    } else {
        return;
    }
    link->estimated += span;
    feeder_of(link, &sender)->part_seconds += to_seconds(span);
}

/* Waiting spreads backwards, so a full link also holds up traffic that does not cross it. */
static void add_waiting(struct contention *contention, const struct fabric *fabric, micros span)
{
    FOR_EACH (finding, &fabric->findings) {
        const struct port *cause = finding->cause;
        if (finding->kind != FINDING_CONGESTED || finding->ended || !cause ||
            cause->congestion != CONGESTION_FULL || finding->port->smoothed.stall < LEAST_STALL ||
            !is_own_node(fabric, finding->port->node))
            continue;
        struct full_link *link = add_full_time(contention, cause, span);
        if (link->waited_sweep == contention->sweeps)
            continue;
        link->waited_sweep = contention->sweeps;
        link->waited_for += span;
        if (link_host(cause))
            add_host_as_feeder(link, fabric, link_host(cause), span);
    }
}

void contention_add(struct contention *contention, const struct fabric *fabric, micros span)
{
    enum crossing worst = NOT_CROSSED;
    if (span <= 0)
        return;
    contention->sweeps++;
    contention->watched += span;
    for (size_t i = 0; i < shares_trunk_count(fabric); i++) {
        struct trunk_shares trunk = shares_trunk(fabric, i);
        enum crossing crossing = add_trunk(contention, fabric, &trunk, span);
        worst = MAX(worst, crossing);
    }
    contention->shared += worst == CROSSED_WITH_OTHERS ? span : 0;
    contention->alone += worst == CROSSED_ALONE ? span : 0;
    add_waiting(contention, fabric, span);
}

void contention_release(struct contention *contention)
{
    FOR_EACH (link, &contention->links)
        free((*link)->feeders.items);
    u64_map_free_with_values(&contention->links_by_key);
    u64_map_free_with_values(&contention->rivals_by_sender);
    free(contention->links.items);
    free(contention->rivals.items);
    *contention = (struct contention){0};
}

double feeder_part(const struct full_link *link, const struct feeder *feeder)
{
    if (2 * feeder->uncertain > link->estimated)
        return NAN;
    return feeder->part_seconds / to_seconds(link->estimated);
}

const struct feeder *heaviest_feeder(const struct full_link *link)
{
    const struct feeder *heaviest = NULL;
    FOR_EACH (feeder, &link->feeders)
        if (!heaviest || feeder->part_seconds > heaviest->part_seconds)
            heaviest = feeder;
    return heaviest;
}

struct text sender_text(const struct fabric *fabric, const struct trunk_sender *sender,
                        bool with_user)
{
    if (sender->kind == SHARE_OF_JOB)
        return job_text(sender->id, with_user ? sender->user : "");
    return share_owner_text(fabric, &(struct share){.id = sender->id, .kind = sender->kind});
}
