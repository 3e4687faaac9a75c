/*
 * Compares links of which a file gives the rate and nothing else, as ibnetdiscover -p does. With no
 * models to go by, hosts are alike if their names differ only in digits.
 */
#pragma once

#include "core/model/negotiation.h"

/* The keys that it adds are digests, and the caller frees their values. */
void odd_links_count(const struct fabric *fabric, struct u64_map *tallies);
/* Gives the link SHORTFALL_LIKELY if it is slower than similar ones. */
void odd_links_check(const struct u64_map *tallies, const struct port *port,
                     struct negotiation *link);
