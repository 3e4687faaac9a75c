/*
 * Which of a folder's recordings to open. A recorder of several subnets gives each an entry, and a
 * recorder of one writes to the folder itself. Over the months a folder may gather both, and
 * entries of subnets that nobody records any more.
 */
#pragma once

#include "app/config/config.h"
#include "base/path_name.h"

struct recorded_subnet {
    struct path_name path;
    bool is_entry; /* of one subnet, and not the folder's own files */
};

typedef VECTOR(struct recorded_subnet) recorded_subnet_list;

/*
 * This serves --replay and --follow. The list is never empty, begins with the one to show first,
 * and is the caller's to free. `at` gets what to give each of them for --at.
 */
recorded_subnet_list recorded_subnets_choose(const struct config *config, struct text *at);

/* Lists all that the folder holds, even if only as a history. The caller frees the list. */
recorded_subnet_list recorded_subnets_all(const char *folder);

/* Whether any subnet is being recorded to the folder, or to an entry in it. */
bool recorded_subnets_are_fresh(const char *folder);

/*
 * Shows followers that the folder is being recorded to, until the descriptor is closed. They can
 * then tell a subnet whose adapter is lost from a former one. It returns -1 on failure.
 */
int recorded_subnet_claim(const char *folder);
