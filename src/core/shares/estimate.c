#include "core/shares/estimate.h"

#include "core/shares/routes.h"
#include "core/shares/scatter.h"

#include <math.h>
#include <stdlib.h>

/* The tables are used once they route all but this share of the guessed traffic. */
#define MOST_UNROUTED 0.05
/* Counters are not read at one instant, so even the true routes leave the sums off by this much. */
#define USUAL_MISFIT 0.02F
/* Routes that leave them off by more than this are not the ones that the traffic takes. */
#define WORST_MISFIT 0.15F
/* A fit has converged when the sums are off by less than this. */
#define CLOSE_FIT 0.002F
/* The second guess cuts a trunk's heaviest owner by this factor, and raises the next by it. */
#define BIAS 3.0F
/* A trunk has no shares unless the flows account for this much of its traffic. */
#define LEAST_EXPLAINED 0.5F

enum { MOST_ROUNDS = 40, MOST_CHECKING_ROUNDS = 15 };
/* These are the steps that each piece of work counts for. */
enum { STEPS_A_PORT = 100, STEPS_A_FLOW = 100, STEPS_A_TERM = 4 };

enum estimator_stage { ROUTING, FITTING, CHECKING, FINISHED };

struct estimator {
    enum estimator_stage stage;
    uint64_t steps;
    VECTOR(uint32_t) full;
    struct switch_groups groups;
    struct ends ends;
    traffic_flow_list flows;
    struct flow_routes routes;
    unsigned rounds;            /* of this fit */
    float *rates, *other_rates; /* by flow: from the first guess, and from the second */
};

struct estimator *estimator_new(const struct fabric *fabric, const uint32_t *full, size_t count)
{
    struct estimator *estimator = NEW(struct estimator);
    for (size_t i = 0; i < count; i++)
        VECTOR_ADD(&estimator->full, full[i]);
    estimator->groups = switch_groups_of(fabric);
    estimator->ends = ends_of(fabric);
    estimator->flows = flows_between(&estimator->ends, fabric->planes);
    estimator->routes = flow_routes_new(&estimator->ends, &estimator->groups);
    estimator->rates = allocate(estimator->flows.count, sizeof *estimator->rates);
    estimator->steps = fabric->linked_ports.count * STEPS_A_PORT;
    return estimator;
}

void estimator_free(struct estimator *estimator)
{
    if (!estimator)
        return;
    free(estimator->full.items);
    switch_groups_release(&estimator->groups);
    ends_release(&estimator->ends);
    free(estimator->flows.items);
    flow_routes_release(&estimator->routes);
    free(estimator->rates);
    free(estimator->other_rates);
    free(estimator);
}

static bool lacks_tables(const struct flow_routes *routes)
{
    return routes->unrouted > MOST_UNROUTED * routes->guessed;
}

static void begin_spreading(struct estimator *estimator)
{
    flow_routes_spread(&estimator->routes);
    estimator->stage = ROUTING;
}

static void begin_fit(struct estimator *estimator)
{
    estimator->stage = FITTING;
    estimator->rounds = 0;
    estimator->steps += estimator->routes.fit.terms.count * STEPS_A_TERM;
    fit_prepare(&estimator->routes.fit);
    for (size_t i = 0; i < estimator->flows.count; i++)
        estimator->rates[i] = estimator->flows.items[i].guess;
}

static void route_next_flow(struct estimator *estimator, const struct fabric *fabric)
{
    struct flow_routes *routes = &estimator->routes;
    estimator->steps += STEPS_A_FLOW;
    if (routes->routed < estimator->flows.count)
        flow_routes_add(routes, fabric, &estimator->flows.items[routes->routed]);
    else if (!routes->is_spread && (lacks_tables(routes) || bundles_look_adaptive(routes->groups)))
        begin_spreading(estimator);
    else
        begin_fit(estimator);
}

/* The sum that a full trunk's traffic is fitted to, or NO_INDEX. */
static uint32_t sum_of_port(const struct estimator *estimator, uint32_t port)
{
    uint32_t trunk = estimator->groups.trunk_of_port[port];
    if (trunk == NO_INDEX)
        return NO_INDEX;
    return estimator->routes.first_link +
           (estimator->routes.is_spread ? estimator->groups.trunks.items[trunk].bundle : trunk);
}

static struct fitted_flows fitted_with(const struct estimator *estimator, const float *rates)
{
    return (struct fitted_flows){&estimator->ends, &estimator->flows, &estimator->routes.fit,
                                 rates};
}

/* A flow that crosses several full trunks is changed at the first only. */
static void favour_second(struct estimator *estimator, struct tally *tally, uint32_t sum)
{
    struct fitted_flows fitted = fitted_with(estimator, estimator->rates);
    tally_sum(tally, &fitted, sum);
    if (tally->parts.count < 2)
        return;
    FOR_EACH_FLOW_OF (flow, fitted.fit, sum) {
        uint32_t owner = estimator->flows.items[*flow].owner;
        if (estimator->other_rates[*flow] != estimator->rates[*flow])
            continue;
        if (owner == tally->parts.items[0].owner)
            estimator->other_rates[*flow] /= BIAS;
        else if (owner == tally->parts.items[1].owner)
            estimator->other_rates[*flow] *= BIAS;
    }
}

/*
 * The second guess moves traffic on each full trunk from its heaviest owner to the next. The fit
 * undoes that wherever the counters tell them apart.
 */
static void begin_check(struct estimator *estimator)
{
    struct tally tally = tally_new(&estimator->ends);
    bool *is_seen = allocate(estimator->routes.fit.totals.count, sizeof *is_seen);
    estimator->other_rates =
        duplicate(estimator->rates, estimator->flows.count * sizeof *estimator->rates);
    FOR_EACH (port, &estimator->full) {
        uint32_t sum = sum_of_port(estimator, *port);
        if (sum == NO_INDEX || is_seen[sum])
            continue;
        is_seen[sum] = true;
        favour_second(estimator, &tally, sum);
    }
    free(is_seen);
    tally_release(&tally);
    estimator->stage = CHECKING;
    estimator->rounds = 0;
}

static float run_round(struct estimator *estimator, float *rates)
{
    estimator->rounds++;
    estimator->steps += fit_size(&estimator->routes.fit);
    return fit_round(&estimator->routes.fit, rates);
}

/* Adaptive routing loads parallel trunks evenly, so their unevenness is its own misfit. */
static bool fits_badly(const struct estimator *estimator, float misfit)
{
    return misfit > fminf(USUAL_MISFIT + bundles_unevenness(&estimator->groups), WORST_MISFIT);
}

static void improve_fit(struct estimator *estimator)
{
    float misfit = run_round(estimator, estimator->rates);
    if (misfit >= CLOSE_FIT && estimator->rounds < MOST_ROUNDS)
        return;
    if (!estimator->routes.is_spread && fits_badly(estimator, misfit))
        begin_spreading(estimator);
    else
        begin_check(estimator);
}

static void improve_check(struct estimator *estimator)
{
    float misfit = run_round(estimator, estimator->other_rates);
    if (misfit < CLOSE_FIT || estimator->rounds >= MOST_CHECKING_ROUNDS)
        estimator->stage = FINISHED;
}

bool estimator_run(struct estimator *estimator, const struct fabric *fabric, uint64_t limit)
{
    for (uint64_t start = estimator->steps; estimator->steps - start < limit;) {
        switch (estimator->stage) {
        case ROUTING:
            route_next_flow(estimator, fabric);
            break;
        case FITTING:
            improve_fit(estimator);
            break;
        case CHECKING:
            improve_check(estimator);
            break;
        case FINISHED:
            return true;
        }
    }
    return estimator->stage == FINISHED;
}

uint64_t estimator_steps(const struct estimator *estimator)
{
    return estimator->steps;
}

static void list_shares(struct estimator *estimator, struct estimate *estimate)
{
    struct fitted_flows first = fitted_with(estimator, estimator->rates);
    struct fitted_flows second = fitted_with(estimator, estimator->other_rates);
    struct tally tally = tally_new(&estimator->ends), other = tally_new(&estimator->ends);
    struct scatter scatter = scatter_new(&estimator->ends);
    /* The trunks of a bundle have the same shares. This is the first one's place, plus 1. */
    uint32_t *listed = allocate(first.fit->totals.count, sizeof *listed);
    FOR_EACH (port, &estimator->full) {
        uint32_t sum = sum_of_port(estimator, *port);
        if (sum == NO_INDEX)
            continue;
        struct estimated_trunk trunk = {.first = estimate->shares.count};
        if (listed[sum]) {
            trunk = estimate->trunks.items[listed[sum] - 1];
        } else {
            tally_sum(&tally, &first, sum);
            tally_sum(&other, &second, sum);
            if (!(tally.rate < LEAST_EXPLAINED * first.fit->totals.items[sum]))
                tally_add_shares(&tally, &other, scatter_of_sum(&scatter, &first, sum),
                                 &estimator->ends, &estimate->shares);
            trunk.count = estimate->shares.count - trunk.first;
            listed[sum] = estimate->trunks.count + 1;
        }
        trunk.port = *port;
        VECTOR_ADD(&estimate->trunks, trunk);
    }
    free(listed);
    scatter_release(&scatter);
    tally_release(&tally);
    tally_release(&other);
}

struct estimate estimator_conclude(struct estimator *estimator, const struct fabric *fabric,
                                   struct needed_tables *tables)
{
    assert(estimator->stage == FINISHED);
    struct estimate estimate = {.jobs = estimator->ends.jobs,
                                .is_rough = lacks_tables(&estimator->routes)};
    VECTOR_UNSHARE(&estimate.jobs);
    list_shares(estimator, &estimate);
    needed_tables_set(tables, fabric, &estimator->groups, estimator->routes.needed);
    return estimate;
}

void estimate_release(struct estimate *estimate)
{
    free(estimate->trunks.items);
    free(estimate->shares.items);
    free(estimate->jobs.items);
    *estimate = (struct estimate){0};
}
