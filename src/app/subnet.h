/* One subnet: the adapter that it is seen through, its source of readings, and what they build. */
#pragma once

#include "app/subnet_plan.h"
#include "probe/reference/reference.h"

#include <ev.h>

struct subnet {
    const struct config *config;
    struct subnet_plan plan; /* once its port has been opened, no other ever is */
    bool is_unpaced;
    struct source *source;
    struct archive_writer *writer;
    const char *followed; /* the service's folder, if that stands in for the adapter */
    struct fabric *fabric, *reference;
    struct reference_reader
        *reference_reader; /* while the screen is up and it is still being read */
    ev_io reference_ready;
    struct ev_loop *loop;
    struct text error;             /* that has stopped it after it was opened */
    const hostlist *checked_hosts; /* if set, no other counters are read */
    struct sink observer;          /* sees each reading once the fabric has taken it in */
    void (*before_restart)(
        void *context); /* with the same context: the fabric is about to be cleared */
    bool paused;        /* readings are dropped: nobody will look at them */
};

/*
 * The options must outlive the subnet, which is to be closed even if this fails. An `unpaced`
 * replay does not wait between sweeps.
 */
bool subnet_open(struct subnet *subnet, const struct config *config, const struct subnet_plan *plan,
                 struct ev_loop *loop, bool unpaced, struct sink observer, struct text *error);
/* Ends its source and its recording. The fabric stays. */
void subnet_stop(struct subnet *subnet);
void subnet_close(struct subnet *subnet);

/* Where its source's readings go, and the operator's own. */
struct sink subnet_sink(struct subnet *subnet);
