/* One report made of several subnets': their metrics, or their verdicts. */
#pragma once

#include "core/query/down_hosts.h"
#include "ui/presenter.h"

#include <stdio.h>

struct joint {
    struct joint_part {
        char *text; /* its latest report; NULL before the first */
        size_t size;
        bool is_new;
        size_t errors, warnings;
        down_host_list down_hosts;
    } parts[MAX_SUBNETS];
    int status; /* of the verdict on all */
};

/* The stream takes the subnet's new report. The caller closes it. */
FILE *joint_renew(struct joint *joint, const struct session *session);
/* Whether every subnet that is still watched has a report that has not been written. */
bool joint_is_whole(const struct joint *joint, const struct session *any);
bool joint_has_news(const struct joint *joint);
void joint_write_metrics(struct joint *joint, FILE *out);
void joint_write_verdict(struct joint *joint, const struct session *first, FILE *out);
void joint_release(struct joint *joint);
