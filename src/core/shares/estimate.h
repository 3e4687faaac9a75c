/* Works out the shares of one interval. A large fabric's take several slices of work. */
#pragma once

#include "core/shares/needed_tables.h"
#include "core/shares/tally.h"

struct estimated_trunk {
    uint32_t port;         /* by index, in rising order */
    uint32_t first, count; /* in `shares` */
};

/* A finished estimate holds no pointer into the fabric. */
struct estimate {
    VECTOR(struct estimated_trunk)
    trunks;
    share_list shares;
    known_job_list jobs;
    bool is_rough;
};

void estimate_release(struct estimate *estimate);

struct estimator;

/* It takes the rates at once. `full` has the trunks' ports by index, in rising order. */
struct estimator *estimator_new(const struct fabric *fabric, const uint32_t *full, size_t count);
void estimator_free(struct estimator *estimator);
/* Works until about `limit` steps are spent, and returns whether it has finished. */
bool estimator_run(struct estimator *estimator, const struct fabric *fabric, uint64_t limit);
/* The steps so far. One step takes about as long as rescaling a flow once. */
uint64_t estimator_steps(const struct estimator *estimator);
/* Hands over the result of a finished estimator, and says which tables it needs. */
struct estimate estimator_conclude(struct estimator *estimator, const struct fabric *fabric,
                                   struct needed_tables *tables);
