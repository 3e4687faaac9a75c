/* A file may not say what a link's ends support, so the link is compared with similar ones. */
#pragma once

#include "core/model/negotiation.h"

/* How many links run at each width and speed, by their models. The caller frees it, with its
 * values. */
struct u64_map similar_links_count(const struct fabric *fabric);
/* Gives the link SHORTFALL_LIKELY, if it deserves that. */
void suspect_link(const struct fabric *fabric, const struct u64_map *similar_links,
                  const struct port *port, struct negotiation *link);
