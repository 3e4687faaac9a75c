#include "core/shares/tally.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_PART 0.01F
/* The counters do not settle a trunk's shares if another guess moves one of them by this much. */
#define UNSETTLED 0.2F
/* On such a trunk, the shares that move by this much are the uncertain ones. */
#define UNCERTAIN 0.05F
/* No share is certain if the scatter, times the part that the heaviest leaves, is above this. */
#define WIDEST_SCATTER 0.17F
/* A host's share is uncertain if its leaf's rates would allow a range as wide as this. */
#define WIDEST_RANGE 0.3F

enum { MOST_HOSTS = 32, MOST_LINKS_A_HOST = 4 };

struct tally tally_new(const struct ends *ends)
{
    return (struct tally){allocate(owner_count(ends), sizeof(float))};
}

void tally_release(struct tally *tally)
{
    free(tally->by_owner);
    free(tally->owners.items);
    free(tally->parts.items);
}

static int compare_parts(const void *left, const void *right)
{
    const struct owner_part *a = left, *b = right;
    if (a->part != b->part)
        return a->part > b->part ? -1 : 1;
    return (a->owner > b->owner) - (a->owner < b->owner);
}

static float part_of(const struct tally *tally, uint32_t owner)
{
    return tally->rate > 0 ? tally->by_owner[owner] / tally->rate : 0;
}

void tally_sum(struct tally *tally, const struct fitted_flows *fitted, uint32_t sum)
{
    FOR_EACH (owner, &tally->owners)
        tally->by_owner[*owner] = 0;
    tally->owners.count = tally->parts.count = 0;
    tally->rate = 0;
    FOR_EACH_FLOW_OF (flow, fitted->fit, sum) {
        uint32_t owner = fitted->flows->items[*flow].owner;
        if (!tally->by_owner[owner])
            VECTOR_ADD(&tally->owners, owner);
        tally->by_owner[owner] += fitted->rates[*flow];
        tally->rate += fitted->rates[*flow];
    }
    FOR_EACH (owner, &tally->owners)
        if (part_of(tally, *owner) >= LEAST_PART)
            VECTOR_ADD(&tally->parts, (struct owner_part){*owner, part_of(tally, *owner)});
    if (tally->parts.count)
        qsort(tally->parts.items, tally->parts.count, sizeof *tally->parts.items, compare_parts);
}

static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    if (a->part != b->part)
        return a->part > b->part ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void merge_host(share_list *hosts, const struct share *share)
{
    FOR_EACH (host, hosts) {
        if (host->id != share->id)
            continue;
        host->part = fminf(host->part + share->part, 1);
        host->is_uncertain |= share->is_uncertain;
        return;
    }
    VECTOR_ADD(hosts, *share);
}

/* The counters tell how much a leaf's hosts put on the trunk together, but not who of them did. */
static void add_hosts(share_list *hosts, const struct sender *sender, struct share whole,
                      float trunk_rate)
{
    float together = whole.part * trunk_rate;
    FOR_EACH (port, &sender->ports) {
        float most = fminf(port->rate, together);
        float least = fmaxf(together - (sender->rate - port->rate), 0);
        struct share share = {port->host, whole.part * port->rate / sender->rate, SHARE_OF_HOST,
                              whole.is_uncertain || most - least > WIDEST_RANGE * trunk_rate};
        if (share.part >= LEAST_PART / MOST_LINKS_A_HOST)
            merge_host(hosts, &share);
    }
}

static bool is_unsettled(const struct tally *tally, const struct tally *other)
{
    FOR_EACH (entry, &tally->parts)
        if (fabsf(entry->part - part_of(other, entry->owner)) >= UNSETTLED)
            return true;
    return false;
}

/*
 * The load is a few flows' worth, many could have sent those, and none stands out. Between just two
 * owners, the second guess is the better judge.
 */
static bool is_left_to_chance(const struct tally *tally, float scatter)
{
    return tally->parts.count > 2 && scatter * (1 - tally->parts.items[0].part) > WIDEST_SCATTER;
}

void tally_add_shares(const struct tally *tally, const struct tally *other, float scatter,
                      const struct ends *ends, share_list *shares)
{
    share_list hosts = {0};
    bool has_doubt = is_unsettled(tally, other), is_chance = is_left_to_chance(tally, scatter);
    FOR_EACH (entry, &tally->parts) {
        float moved = fabsf(entry->part - part_of(other, entry->owner));
        struct share share = {0, entry->part, SHARE_OF_NO_JOB,
                              is_chance || (has_doubt && moved >= UNCERTAIN)};
        if (!ends->jobs.count) {
            add_hosts(&hosts, &ends->senders.items[entry->owner], share, tally->rate);
            continue;
        }
        if (entry->owner < ends->jobs.count) {
            share.id = ends->jobs.items[entry->owner].id;
            share.kind = SHARE_OF_JOB;
        }
        VECTOR_ADD(shares, share);
    }
    if (hosts.count)
        qsort(hosts.items, hosts.count, sizeof *hosts.items, compare_shares);
    for (size_t i = 0; i < MIN(hosts.count, MOST_HOSTS) && hosts.items[i].part >= LEAST_PART; i++)
        VECTOR_ADD(shares, hosts.items[i]);
    free(hosts.items);
}
