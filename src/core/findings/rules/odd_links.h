/*
 * Compares links of which a file gives the rate and nothing else, as ibnetdiscover -p does. With no
 * models to go by, hosts are alike if their names differ only in digits.
 */
#pragma once

#include "core/model/negotiation.h"

enum { LANE_BITS = 16 };

/* Counts some links by the width and the speed that they run at. */
struct rate_tally {
    size_t links[LINK_PROPERTY_COUNT], at[LINK_PROPERTY_COUNT][LANE_BITS];
};

/* Counts the link in the tally under that key, which it adds if there is none. */
void rate_tally_add(struct u64_map *tallies, uint64_t key, const struct port *port);

/* The keys that it adds are digests, and the caller frees their values. */
void odd_links_count(const struct fabric *fabric, struct u64_map *tallies);
/* Gives the link SHORTFALL_LIKELY if it is slower than similar ones. */
void odd_links_check(const struct u64_map *tallies, const struct port *port,
                     struct negotiation *link);
