/* Turns fitted flows into the shares of each full trunk. */
#pragma once

#include "core/shares/fit.h"
#include "core/shares/flows.h"
#include "core/shares/share.h"

typedef VECTOR(struct share) share_list;

/* Flows, their rates by one fit, and the sums that they were fitted to. */
struct fitted_flows {
    const struct ends *ends;
    const traffic_flow_list *flows;
    const struct fit *fit;
    const float *rates;
};

struct owner_part {
    uint32_t owner;
    float part;
};

/* One tally serves for many sums in turn. */
struct tally {
    float *by_owner;                 /* in bytes a second */
    VECTOR(uint32_t) owners;         /* all that have some */
    float rate;                      /* of them all */
    VECTOR(struct owner_part) parts; /* the heaviest first, down to 1% */
};

struct tally tally_new(const struct ends *ends);
void tally_release(struct tally *tally);
void tally_sum(struct tally *tally, const struct fitted_flows *fitted, uint32_t sum);
/*
 * Adds the shares of `tally`. They are uncertain where `other`, from another guess, disagrees, or
 * where the sum's scatter (see scatter.h) is wide.
 */
void tally_add_shares(const struct tally *tally, const struct tally *other, float scatter,
                      const struct ends *ends, share_list *shares);
