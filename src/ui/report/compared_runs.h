/* What a comparison is made from. */
#pragma once

#include "core/period/period.h"
#include "core/query/differences.h"
#include "core/query/job_answer.h"
#include "core/query/shown.h"

struct compared_run {
    const char *name;
    const struct period *period;
    const struct fabric *fabric; /* the period's conclusion */
    struct selection *selection;

    /* `comparison_prepare` works these out. */
    struct shown own_incidents; /* that only this run had, among what is selected */
    struct job_answer answer;   /* if the selection is `of_job` */
};

struct comparison {
    struct compared_run runs[RUNS];
    size_t top;                                  /* 0 for the form's own default */
    difference_list differences[GROUPING_COUNT]; /* `comparison_prepare` works these out too. */
};
