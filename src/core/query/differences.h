/* What differs between two runs, each counted from its mark. */
#pragma once

#include "core/query/selection.h"

enum { RUNS = 2 };

/* A rail is the adapters of one name on all the hosts. */
enum grouping { BY_HOST, BY_RAIL, BY_LINK, GROUPING_COUNT };

struct difference {
    char name[2 * NAME_SIZE];
    double moved[RUNS]; /* bytes a second, both ways; NaN if it is not in that run, or not known */
    double ratio[RUNS]; /* the highest congestion ratio at either end of any of its links */
    double stall[RUNS]; /* likewise, the highest share of time spent waiting, by estimate */
};

typedef VECTOR(struct difference) difference_list;

/* The largest change in traffic first. Each selection is of its run. The caller frees the list. */
difference_list differences_find(const struct fabric *const runs[RUNS],
                                 const struct selection *const selections[RUNS],
                                 enum grouping grouping);
/* An incident of one run, and no alarm in the other. */
bool finding_is_only_in(const struct finding *finding, const struct fabric *other);
