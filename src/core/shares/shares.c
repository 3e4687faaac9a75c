/* Keeps the latest estimate, and decides when the next is worked out. */
#include "core/shares/shares.h"

#include "core/model/rates.h"
#include "core/shares/estimate.h"

#include <stdlib.h>

/* A job crosses a trunk from this share on, and holds others up there from the second. */
#define CROSSING_PART 0.05F
#define INTERFERING_PART 0.1F
#define NEARLY_FULL_LOAD 0.8
/* Key frames carry the tables until no trunk has been full for this long. */
#define TABLES_KEPT (5 * MINUTE)
/* Sweeps as far apart as this would leave an estimate out of date before its last slice. */
#define LONG_DELAY (30 * SECOND)

/* These are in the estimator's steps: the most after one sweep, and the mean over many. */
enum { SLICE = 16000000, MEAN_STEPS = 3000000, MEAN_STEPS_A_PORT = 50 };

struct shares {
    VECTOR(uint32_t) full; /* the ports of this sweep's full trunks, by index, in rising order */
    micros last_full;
    struct estimate latest;
    struct needed_tables tables;
    bool awaits_tables;          /* The latest estimate lacked some that were being read. */
    struct estimator *estimator; /* NULL between estimates */
    uint64_t began_sweep, due_sweep;
    micros due; /* The next estimate begins at this time or at that sweep, whichever is first. */
};

static bool is_loaded_trunk(const struct fabric *fabric, const struct port *port, double load)
{
    return (port->latest.load >= load || port->congestion == CONGESTION_FULL) &&
           port_is_trunk(port) && port->activity && !port_is_stale(fabric, port);
}

bool shares_are_wanted(const struct fabric *fabric, const struct port *port)
{
    return is_loaded_trunk(fabric, port, FULL_TRUNK_LOAD);
}

static int compare_indexes(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void list_full_trunks(struct fabric *fabric, const port_list *candidates)
{
    if (fabric->shares)
        fabric->shares->full.count = 0;
    FOR_EACH_PORT_IN (port, candidates) {
        if (!shares_are_wanted(fabric, port))
            continue;
        if (!fabric->shares)
            fabric->shares = NEW(struct shares);
        VECTOR_ADD(&fabric->shares->full, port->index);
    }
    if (shares_trunk_count(fabric))
        qsort(fabric->shares->full.items, fabric->shares->full.count, sizeof(uint32_t),
              compare_indexes);
}

static bool is_due(const struct shares *shares, const struct fabric *fabric)
{
    return fabric->sweeps >= shares->due_sweep || fabric->now >= shares->due ||
           (shares->awaits_tables && needed_tables_are_read(&shares->tables));
}

/* A trunk that is nearly full is included, since it may fill before the next estimate. */
static struct estimator *begin_estimate(const struct fabric *fabric)
{
    VECTOR(uint32_t) trunks = {0};
    FOR_EACH_PORT_IN (port, &fabric->ports)
        if (is_loaded_trunk(fabric, port, NEARLY_FULL_LOAD))
            VECTOR_ADD(&trunks, port->index);
    struct estimator *estimator = estimator_new(fabric, trunks.items, trunks.count);
    free(trunks.items);
    return estimator;
}

static void drop_estimator(struct shares *shares)
{
    estimator_free(shares->estimator);
    shares->estimator = NULL;
}

static void conclude(struct shares *shares, const struct fabric *fabric)
{
    uint64_t rest = estimator_steps(shares->estimator) /
                    (MEAN_STEPS + MEAN_STEPS_A_PORT * fabric->linked_ports.count);
    estimate_release(&shares->latest);
    shares->latest = estimator_conclude(shares->estimator, fabric, &shares->tables);
    shares->awaits_tables = shares->latest.is_rough && !needed_tables_are_read(&shares->tables);
    shares->due_sweep = shares->began_sweep + rest;
    shares->due = fabric->now + (micros)rest * SECOND;
    drop_estimator(shares);
}

void shares_end_sweep(struct fabric *fabric, const port_list *candidates)
{
    list_full_trunks(fabric, candidates);
    struct shares *shares = fabric->shares;
    if (!shares)
        return;
    if (shares->full.count) {
        shares->last_full = fabric->now;
        needed_tables_age(&shares->tables, fabric->now);
    }
    if (!shares->estimator && is_due(shares, fabric)) {
        if (!shares->full.count) {
            shares->latest.trunks.count = 0;
            return;
        }
        shares->estimator = begin_estimate(fabric);
        shares->began_sweep = fabric->sweeps;
    }
    bool is_sliced = source_traits(fabric)->has_sweeps && fabric->sweep.delay < LONG_DELAY;
    if (shares->estimator &&
        estimator_run(shares->estimator, fabric, is_sliced ? SLICE : UINT64_MAX))
        conclude(shares, fabric);
}

size_t shares_trunk_count(const struct fabric *fabric)
{
    return fabric->shares ? fabric->shares->full.count : 0;
}

struct trunk_shares shares_trunk(const struct fabric *fabric, size_t index)
{
    assert(index < shares_trunk_count(fabric));
    return shares_of_port(fabric, fabric->ports.items[fabric->shares->full.items[index]]);
}

struct trunk_shares shares_of_port(const struct fabric *fabric, const struct port *port)
{
    const struct estimate *latest = fabric->shares ? &fabric->shares->latest : NULL;
    if (!latest || !latest->trunks.count)
        return (struct trunk_shares){port};
    const struct estimated_trunk *trunk = bsearch(
        &port->index, latest->trunks.items, latest->trunks.count, sizeof *trunk, compare_indexes);
    if (!trunk || !trunk->count)
        return (struct trunk_shares){port};
    return (struct trunk_shares){port, latest->shares.items + trunk->first, trunk->count,
                                 latest->is_rough};
}

const struct share *shares_of_job(const struct trunk_shares *trunk, uint64_t job)
{
    for (size_t i = 0; i < trunk->count; i++) {
        const struct share *share = &trunk->shares[i];
        if (share->kind == SHARE_OF_JOB && share->id == job && share->part >= CROSSING_PART)
            return share;
    }
    return NULL;
}

bool share_interferes(const struct share *share, uint64_t job)
{
    return share->kind == SHARE_OF_JOB && share->id != job && share->part >= INTERFERING_PART;
}

static const struct known_job *find_job(const struct fabric *fabric, uint64_t job)
{
    return fabric->shares ? known_job_find(&fabric->shares->latest.jobs, job) : NULL;
}

const char *shares_job_user(const struct fabric *fabric, uint64_t job)
{
    const struct known_job *known = find_job(fabric, job);
    return known ? known->user : "";
}

const struct port *shares_job_port(const struct fabric *fabric, uint64_t job)
{
    const struct known_job *known = find_job(fabric, job);
    return known ? fabric->ports.items[known->port] : NULL;
}

void shares_note_block(struct fabric *fabric, const struct node *node, unsigned block)
{
    if (fabric->shares)
        needed_tables_note_read(&fabric->shares->tables, node, block);
}

size_t shares_wanted_blocks(const struct fabric *fabric,
                            struct table_block blocks[MAX_WANTED_BLOCKS])
{
    /* A check of the routes reads every table anyway. */
    if (!shares_trunk_count(fabric) || fabric->routing.total)
        return 0;
    return needed_tables_list(&fabric->shares->tables, fabric, blocks);
}

bool shares_use_tables(const struct fabric *fabric)
{
    return fabric->shares && fabric->now - fabric->shares->last_full < TABLES_KEPT;
}

struct shares *shares_copy(const struct shares *shares)
{
    struct shares *copy = duplicate(shares, sizeof *shares);
    if (!copy)
        return NULL;
    copy->estimator = NULL;
    VECTOR_UNSHARE(&copy->full);
    VECTOR_UNSHARE(&copy->latest.trunks);
    VECTOR_UNSHARE(&copy->latest.shares);
    VECTOR_UNSHARE(&copy->latest.jobs);
    VECTOR_UNSHARE(&copy->tables.switches);
    return copy;
}

void shares_free(struct shares *shares)
{
    if (!shares)
        return;
    free(shares->full.items);
    estimate_release(&shares->latest);
    free(shares->tables.switches.items);
    drop_estimator(shares);
    free(shares);
}
