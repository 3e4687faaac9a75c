#include "core/shares/flows.h"

#include <math.h>
#include <stdlib.h>

/*
 * These are the odds of each kind of traffic, against that within a job. The fit still finds reads
 * from storage, since only they explain why a job takes more than it sends.
 */
#define WRITING_ODDS 0.1F
#define READING_ODDS 0.0002F
#define NO_JOB_ODDS 1.0F
/* A host's rate counts this little towards the kind of traffic that its balance speaks against. */
#define UNLIKELY_ODDS 0.02F
/* These are the odds that a port sends to its neighbour by name, if their rates are the same. */
#define NEIGHBOUR_ODDS 1.0F
/* They fall to a third when the rates differ by this share. */
#define NEIGHBOUR_MISMATCH 0.03F
/* Most programs send only to a port's first LID. */
#define LATER_LID_ODDS 0.25F

enum { USUAL_FLOWS = 32768, MOST_PARTNERS = 512, LEAST_PARTNERS = 8 };

struct members {
    const struct member *items;
    size_t count;
};

/* Any of these senders may send to any of these receivers. */
struct pairing {
    struct members senders, receivers;
    float odds;
    bool is_within; /* Both sides are the same hosts. */
};

typedef VECTOR(struct pairing) pairing_list;

/* Takes the members of this job off the front. */
static struct members take_job(struct members *rest, size_t job)
{
    struct members taken = {rest->items};
    for (; rest->count && rest->items->job == job; rest->count--, rest->items++)
        taken.count++;
    return taken;
}

static pairing_list list_pairings(const struct ends *ends)
{
    pairing_list pairings = {0};
    struct members senders = {ends->sending.items, ends->sending.count};
    struct members receivers = {ends->receiving.items, ends->receiving.count};
    for (size_t job = 0; job < ends->jobs.count; job++)
        VECTOR_ADD(&pairings,
                   (struct pairing){take_job(&senders, job), take_job(&receivers, job), 1, true});
    struct members writers = {ends->sending.items, ends->sending.count - senders.count};
    struct members readers = {ends->receiving.items, ends->receiving.count - receivers.count};
    VECTOR_ADD(&pairings, (struct pairing){writers, receivers, WRITING_ODDS});
    VECTOR_ADD(&pairings, (struct pairing){senders, readers, READING_ODDS});
    VECTOR_ADD(&pairings, (struct pairing){senders, receivers, NO_JOB_ODDS, true});
    return pairings;
}

static size_t count_flows(const pairing_list *pairings, size_t partners)
{
    size_t count = 0;
    FOR_EACH (pairing, pairings) {
        size_t senders = pairing->senders.count, receivers = pairing->receivers.count;
        count += MAX(senders, receivers) * MIN(MIN(senders, receivers), partners);
    }
    return count;
}

struct listing {
    const struct ends *ends;
    traffic_flow_list flows;
    size_t partners;
};

/*
 * A host in no job that takes more than it sends is likely storage that jobs write to. One that
 * sends as much is likely running something outside Slurm.
 */
static float likely_rate(const struct ends *ends, const struct member *from,
                         const struct member *to)
{
    const struct receiver *receiver = &ends->receivers.items[to->index];
    if (!ends->jobs.count || to->job < ends->jobs.count)
        return receiver->rate;
    float balanced = fminf(receiver->rate, receiver->own_sending);
    return UNLIKELY_ODDS * receiver->rate +
           (from->job == to->job ? balanced : receiver->rate - balanced);
}

static void add_guess(struct listing *listing, const struct member *from, const struct member *to,
                      float guess)
{
    const struct ends *ends = listing->ends;
    uint32_t owner = ends->jobs.count ? MIN(from->job, to->job) : from->index;
    VECTOR_ADD(&listing->flows,
               (struct traffic_flow){from->index, to->index, owner,
                                     ends->receivers.items[to->index].lid + to->lid_offset,
                                     to->lid_offset ? guess * LATER_LID_ODDS : guess});
}

/* `odds` is the sender's share for each byte a second that the receiver takes. */
static void add_flow(struct listing *listing, const struct member *from, const struct member *to,
                     float odds)
{
    const struct ends *ends = listing->ends;
    const struct receiver *receiver = &ends->receivers.items[to->index];
    const struct sender *sender = &ends->senders.items[from->index];
    float sent = sender->rate;
    if (receiver->sender == from->index) {
        if (sender->ports.count == 1)
            return;
        sent = MAX(sent - receiver->own_sending, 1);
    }
    add_guess(listing, from, to, sent * (likely_rate(ends, from, to) * odds));
}

static float rate_of_receivers(const struct ends *ends, struct members receivers)
{
    float rate = 0;
    FOR_EACH (member, &receivers)
        rate += member->lid_offset ? 0 : ends->receivers.items[member->index].rate;
    return rate;
}

/* Neighbours on a leaf often talk to each other, so a sample never leaves them out. */
static void add_flows_within_leaves(struct listing *listing, struct members receivers, float odds)
{
    FOR_EACH (to, &receivers) {
        uint32_t sender = listing->ends->receivers.items[to->index].sender;
        if (sender != NO_INDEX)
            add_flow(listing, &(struct member){to->job, sender}, to, odds);
    }
}

static void add_flow_from_neighbour(struct listing *listing, const struct member *from,
                                    const struct member *to)
{
    const struct receiver *neighbour = &listing->ends->receivers.items[from->index];
    float sent = neighbour->own_sending, taken = listing->ends->receivers.items[to->index].rate;
    float mismatch = fabsf(sent - taken) / fmaxf(sent, taken) / NEIGHBOUR_MISMATCH;
    if (neighbour->sender != NO_INDEX && from->index != to->index)
        add_guess(listing, &(struct member){from->job, neighbour->sender}, to,
                  sent * NEIGHBOUR_ODDS * expf(-mismatch));
}

/* Ranks mostly follow the order of the hosts' names, and rings follow the ranks. */
static void add_flows_of_ring(struct listing *listing, struct members receivers)
{
    for (size_t i = 0; i < receivers.count; i++) {
        const struct member *one = &receivers.items[i],
                            *next = &receivers.items[(i + 1) % receivers.count];
        add_flow_from_neighbour(listing, one, next);
        add_flow_from_neighbour(listing, next, one);
    }
}

static void add_pairing(struct listing *listing, const struct pairing *pairing)
{
    const struct members *senders = &pairing->senders, *receivers = &pairing->receivers;
    size_t many = MAX(senders->count, receivers->count);
    size_t few = MIN(senders->count, receivers->count), partners = MIN(few, listing->partners);
    if (!few)
        return;
    float odds = pairing->odds / rate_of_receivers(listing->ends, *receivers);
    if (pairing->is_within)
        add_flows_within_leaves(listing, *receivers, odds);
    if (pairing->is_within && receivers->items->job < listing->ends->jobs.count)
        add_flows_of_ring(listing, *receivers);
    for (size_t i = 0; i < many; i++) {
        /* Routes follow the order of LIDs, so a regular start would miss whole trunks. */
        size_t start = partners < few ? DIGEST(i, few) >> 32 : 0;
        for (size_t turn = 0; turn < partners; turn++) {
            size_t partner = (start + turn * few / partners) % few;
            const struct member *from = &senders->items[senders->count == many ? i : partner];
            const struct member *to = &receivers->items[senders->count == many ? partner : i];
            if (!pairing->is_within ||
                listing->ends->receivers.items[to->index].sender != from->index)
                add_flow(listing, from, to, odds * (float)few / (float)partners);
        }
    }
}

traffic_flow_list flows_between(const struct ends *ends, unsigned planes)
{
    struct listing listing = {ends, .partners = MOST_PARTNERS};
    pairing_list pairings = list_pairings(ends);
    /* Only the partners in a port's own plane can be reached. */
    size_t least = (size_t)LEAST_PARTNERS * MAX(__builtin_popcount(planes), 1);
    while (listing.partners > least && count_flows(&pairings, listing.partners) > USUAL_FLOWS)
        listing.partners /= 2;
    FOR_EACH (pairing, &pairings)
        add_pairing(&listing, pairing);
    free(pairings.items);
    return listing.flows;
}
