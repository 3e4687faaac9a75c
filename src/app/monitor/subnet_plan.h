/* Which subnets to open, and the files of each. */
#pragma once

#include "app/config/config.h"
#include "base/path_name.h"
#include "store/recording/job_search.h"

/* Texts and paths are empty where there is nothing. */
struct subnet_plan {
    struct adapter_port port;
    struct text demo, label;
    struct text at;      /* where to begin in the recording, as for --at */
    struct text absence; /* why it cannot be opened yet */
    struct path_name recording, record, record_folder, reference, save_reference;
    bool is_one_of_several;
    bool is_late;        /* it was not there at the start */
    struct job_span job; /* the part of its recording that --job ran in */
};

typedef VECTOR(struct subnet_plan) plan_list;

/*
 * With several subnets, each option that names a recording or a reference names a folder, which has
 * an entry for each. The caller frees the list.
 */
bool plans_make(const struct config *config, plan_list *plans, struct text *error);
/* Whether the run goes on, and its options may lead to more subnets than they did at the start. */
bool plans_may_grow(const struct config *config);
