/* The broken parts that can have slowed the selected hosts. */
#pragma once

#include "core/query/selection.h"

/* The surest comes last. */
enum fault_place {
    FAULT_NONE,
    FAULT_HAS_ROOM, /* A trunk between the hosts is narrow or missing, which may not matter. */
    FAULT_BETWEEN,  /* A trunk between the hosts loses packets, but they may not use it. */
    FAULT_FURTHER,  /* The hosts wait for a broken part elsewhere. */
    FAULT_ON_HOSTS,
};

struct job_faults {
    const struct finding *worst; /* the most harmful in the surest place, or NULL */
    enum fault_place place;
    size_t count; /* of incidents in that place */
};

/* A fault that is silenced counts, since it slows a job no less. */
struct job_faults job_faults_find(const struct fabric *fabric, const struct selection *selection,
                                  bool counts_ended);
