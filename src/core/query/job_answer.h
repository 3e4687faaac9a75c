/* The answer to "why is my job slow?", for the selected hosts. */
#pragma once

#include "core/period/contention.h"
#include "core/query/job_traffic.h"
#include "core/query/selection.h"

/* The more there is to do about it, the later it comes. */
enum job_cause {
    CAUSE_NOT_FABRIC,
    CAUSE_UNKNOWN,
    CAUSE_OWN_TRAFFIC,
    CAUSE_OTHER_JOB,
    CAUSE_BROKEN
};

struct job_question {
    const struct fabric *fabric;
    const struct selection *selection; /* refreshed for that fabric, and `of_job` */
    const struct contention *contention;
    enum scope scope;
    micros length; /* of the run, gaps and all; 0 if the question is about one interval */
};

struct job_answer {
    enum job_cause cause;
    const struct finding *fault;       /* with CAUSE_BROKEN */
    const struct trunk_sender *sender; /* with CAUSE_OTHER_JOB; it is the contention's */
    double share_of_run;               /* in which the cause held; NaN if that was not measured */
    struct job_traffic traffic;
    struct text clause; /* the whole answer, which begins in lower case and has no full stop */
};

struct job_answer job_answer_find(const struct job_question *question);
struct text job_answer_sentence(const struct job_answer *answer);
/* As scripts see it. */
const char *job_cause_name(enum job_cause cause);
