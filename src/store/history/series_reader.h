/* Reads light, temperature and error ratios, for the few links on which they can tell anything. */
#pragma once

#include "store/history/database.h"

/* `links` leads from a link's number to its `link_records`, which already has its faults. */
void series_read(struct database *database, const struct u64_map *links, struct stretch period);
