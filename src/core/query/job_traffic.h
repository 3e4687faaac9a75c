/* What some hosts' links carried and how long they waited, added up one link at a time. */
#pragma once

#include "core/model/rates.h"

/* All zeros is empty. */
struct job_traffic {
    size_t links;
    size_t unread;   /* links that are up, and whose traffic neither end gave */
    size_t blind;    /* other links that are up, whose hosts did not tell how long they waited */
    size_t sending;  /* links that sent or waited enough to count in `stalls` */
    double tx, rx;   /* bytes a second */
    double tx_bytes; /* in all */
    double stalls;
    const struct port *fullest; /* the host's end of the link with the highest load either way */
    double fullest_load;
};

/* `link` is a host's port. */
void job_traffic_add(struct job_traffic *traffic, const struct fabric *fabric,
                     const struct port *link, enum scope scope);
/* Estimates the share of time that the links in use waited to send. It is NaN if none told. */
double job_traffic_stall(const struct job_traffic *traffic);
/* The result is in bytes a second, or NaN if no link was read. */
double job_traffic_sent(const struct job_traffic *traffic);
