#include "core/history/faults.h"

#include "core/history/cables.h"
#include "core/history/stretches.h"
#include "core/model/downtime.h"

#include <stdlib.h>

/* Errors that come closer together than this are one episode. */
#define EPISODE_GAP (10 * MINUTE)
/* An alarm that rests on a window of readings outlasts its cause by up to this. */
#define ALARM_LAG (15 * MINUTE)

/* These alarms are faults for as long as they last. Errors and drops have exact records. */
#define STANDING_FAULTS \
    (FAILING_CABLE_FINDINGS | KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED) | NODE_FAULTS)

struct finder {
    const struct link_records *link;
    micros now;
    fault_list faults;
    stretch_list excused;      /* round the outages that were no drops */
    stretch_list dropped;      /* round those that were */
    stretch_list error_alarms; /* when `physical_errors` stood on either end */
};

static bool has_open_episode(const struct link_records *link, finding_set kinds)
{
    FOR_EACH (episode, &link->episodes)
        if (episode->until == NEVER && kinds & FINDING_BIT(episode->kind))
            return !link->retired;
    return false;
}

static bool was_flapping(const struct link_records *link, const struct outage_record *outage)
{
    FOR_EACH (episode, &link->episodes)
        if (episode->kind == FINDING_LINK_FLAP && episode->since <= outage->since + OUTAGE_TRAIL &&
            episode->until >= outage->since)
            return true;
    return false;
}

/*
 * A driver that loads takes its link down once more. Where the counters are first read after that,
 * it is the second of the two outages that is on record as the reboot.
 */
static bool is_part_of_boot(const struct link_records *link, const struct outage_record *outage)
{
    const struct outage_record *first = link->outages.items,
                               *last = first + link->outages.count - 1;
    if (outage->cause != OUTAGE_DROP || outage->count != 1)
        return false;
    bool follows = outage > first && outage[-1].cause == OUTAGE_REBOOT &&
                   outage->until - outage[-1].until <= OUTAGE_TRAIL;
    bool precedes = outage < last && outage[1].cause == OUTAGE_REBOOT &&
                    outage[1].since - outage->until <= OUTAGE_LEAD;
    return (follows || precedes) && !was_flapping(link, outage);
}

static void add_outages(struct finder *finder)
{
    const struct link_records *link = finder->link;
    FOR_EACH (outage, &link->outages) {
        enum outage_cause cause = is_part_of_boot(link, outage) ? OUTAGE_REBOOT : outage->cause;
        bool is_drop = cause == OUTAGE_DROP;
        bool lasts = outage->until == NEVER && !link->retired;
        micros until = MAX(MIN(outage->until, finder->now), outage->since);
        stretches_add(is_drop ? &finder->dropped : &finder->excused, outage->since - OUTAGE_TRAIL,
                      until + OUTAGE_TRAIL);
        bool was_long = cause != OUTAGE_REBOOT && until - outage->since >= LONG_OUTAGE;
        if (!is_drop && !lasts && !was_long)
            continue;
        uint32_t drops = is_drop ? outage->count : 0;
        VECTOR_ADD(&finder->faults, (struct fault){outage->since, until, FINDING_LINK_DOWN,
                                                   EITHER_END, drops, MAX(drops, 1), lasts});
    }
    /* The alarm for one outage is no incident if that outage was a reboot. */
    struct fault *last =
        finder->faults.count ? &finder->faults.items[finder->faults.count - 1] : NULL;
    if (last && last->drops)
        last->lasts |= has_open_episode(link, KIND(LINK_FLAP)) ||
                       (has_open_episode(link, KIND(LINK_DOWN)) &&
                        finder->now - last->until < OUTAGE_MEMORY + OUTAGE_TRAIL);
}

/* The errors of a long gap in watching are a trickle if they would be one when spread over it. */
static bool is_burst(const struct finder *finder, const struct error_record *errors)
{
    if (stretches_contain(&finder->excused, errors->first, errors->last))
        return false;
    double hours = MAX((double)(errors->last - errors->first) / HOUR, 1);
    if ((double)errors->count > TRICKLE * hours)
        return true;
    /* For an hour after the errors of link training, any other one raises an alarm. */
    return stretches_touch(&finder->error_alarms, errors->first, errors->last) &&
           !stretches_touch(&finder->excused, errors->first - HOUR, errors->first);
}

/* A burst counts once for each alarm that it raised, and once if it came while nobody watched. */
static uint32_t count_episodes(const stretch_list *alarms, const struct fault *burst)
{
    if (!stretches_touch(alarms, burst->since, burst->until))
        return 1;
    uint32_t count = 0;
    for (size_t at = stretches_from(alarms->items, alarms->count, burst->since);
         at < alarms->count && alarms->items[at].since <= burst->until; at++)
        count += alarms->items[at].since >= burst->since - 2 * OUTAGE_TRAIL;
    return count;
}

static void add_bursts(struct finder *finder)
{
    const struct link_records *link = finder->link;
    micros replaced = cable_replaced(link);
    size_t first = finder->faults.count;
    FOR_EACH (episode, &link->episodes)
        if (episode->kind == FINDING_PHYSICAL_ERRORS)
            stretches_add(&finder->error_alarms, episode->since - OUTAGE_TRAIL, episode->until);
    struct fault *burst = NULL;
    FOR_EACH (errors, &link->errors) {
        if (!is_burst(finder, errors))
            continue;
        if (burst && errors->first - burst->until < EPISODE_GAP &&
            (burst->since > replaced) == (errors->first > replaced)) {
            burst->until = MAX(burst->until, errors->last);
            continue;
        }
        VECTOR_ADD(&finder->faults, (struct fault){errors->first, errors->last,
                                                   FINDING_PHYSICAL_ERRORS, errors->end});
        burst = &finder->faults.items[finder->faults.count - 1];
    }
    for (size_t i = first; i < finder->faults.count; i++)
        finder->faults.items[i].times =
            count_episodes(&finder->error_alarms, &finder->faults.items[i]);
    if (burst && has_open_episode(link, KIND(PHYSICAL_ERRORS)))
        burst->lasts = stretches_contain(&finder->error_alarms, burst->until, NEVER);
}

/* A host stops answering as it shuts down, and the planes of a cable come up one by one. */
static bool is_part_of_outage(const stretch_list *outages, micros since, micros until)
{
    size_t at = stretches_from(outages->items, outages->count, since);
    return at < outages->count && outages->items[at].since <= MIN(until, since + ALARM_LAG) &&
           until <= outages->items[at].until + ALARM_LAG;
}

static void add_standing_faults(struct finder *finder)
{
    FOR_EACH (episode, &finder->link->episodes) {
        if (!(STANDING_FAULTS & FINDING_BIT(episode->kind)))
            continue;
        bool lasts = episode->until == NEVER && !finder->link->retired;
        micros until = MAX(MIN(episode->until, finder->now), episode->since);
        bool may_cause_drop = FAILING_CABLE_FINDINGS & FINDING_BIT(episode->kind);
        bool is_excused =
            is_part_of_outage(&finder->excused, episode->since, until) ||
            (!may_cause_drop && is_part_of_outage(&finder->dropped, episode->since, until));
        if (lasts || !is_excused)
            VECTOR_ADD(&finder->faults, (struct fault){episode->since, until, episode->kind,
                                                       episode->end, .times = 1, .lasts = lasts});
    }
}

static int by_beginning(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    if (a->since != b->since)
        return a->since < b->since ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

/* One bad moment raises several alarms, and often drops the link too. It counts once. */
static void count_once(struct finder *finder)
{
    micros busy_until = 0;
    FOR_EACH (fault, &finder->faults) {
        bool goes_with_another = fault->since <= busy_until ||
                                 stretches_touch(&finder->dropped, fault->since, fault->until);
        if (fault->kind != FINDING_LINK_DOWN && goes_with_another && fault->times)
            fault->times--;
        busy_until = MAX(busy_until, fault->until + OUTAGE_TRAIL);
    }
}

fault_list link_faults(const struct link_records *link, micros now)
{
    struct finder finder = {link, link->retired ? MIN(link->retired, now) : now};
    add_outages(&finder);
    add_bursts(&finder);
    add_standing_faults(&finder);
    if (finder.faults.count)
        qsort(finder.faults.items, finder.faults.count, sizeof(struct fault), by_beginning);
    count_once(&finder);
    free(finder.excused.items);
    free(finder.dropped.items);
    free(finder.error_alarms.items);
    return finder.faults;
}

bool fault_is_after(const struct fault *fault, micros plugged)
{
    if (!plugged || fault->since > plugged)
        return true;
    if (STANDING_FAULTS & FINDING_BIT(fault->kind))
        return fault->lasts || fault->until - plugged > ALARM_LAG;
    return fault->kind == FINDING_LINK_DOWN && fault->lasts && fault->until - plugged > ALARM_LAG;
}

bool has_link_fault_before(const fault_list *faults, micros time)
{
    FOR_EACH (fault, faults)
        if (fault->since < time && !(FINDING_BIT(fault->kind) & NODE_FAULTS))
            return true;
    return false;
}

/* The table of findings has the gravest first, but a link that is down is worse than any. */
static bool is_graver(const struct fault *a, const struct fault *b)
{
    if (!b || a->kind == FINDING_LINK_DOWN)
        return true;
    return b->kind != FINDING_LINK_DOWN && a->kind < b->kind;
}

struct fault_sum faults_sum(const fault_list *faults, micros since, struct stretch tenure)
{
    struct fault_sum sum = {0};
    FOR_EACH (fault, faults) {
        if ((fault->until < since && !fault->lasts) || fault->since > tenure.until ||
            !fault_is_after(fault, tenure.since))
            continue;
        sum.drops += fault->since >= since ? fault->drops : 0;
        sum.times += fault->since >= since ? fault->times : MIN(fault->times, 1);
        sum.kinds |= FINDING_BIT(fault->kind);
        if (!sum.last || fault->until >= sum.last->until)
            sum.last = fault;
        if (fault->lasts && is_graver(fault, sum.lasting))
            sum.lasting = fault;
    }
    sum.times = MAX(sum.times, sum.last != NULL);
    return sum;
}
