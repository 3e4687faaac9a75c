/* Reads one port's counters, in the widest form that its agent has. */
#pragma once

#include "probe/poll/agents.h"

enum sample_outcome { SAMPLE_READ, SAMPLE_REFUSED, SAMPLE_UNANSWERED };

struct sample_result {
    enum sample_outcome outcome;
    micros began; /* when a request that failed was first sent */
    struct reading reading;
};

typedef void sample_handler(void *context, struct topo_port *port, struct sample_result *result);

/* `kind` is READING_COUNTERS, or READING_FOCUS_SAMPLE, which is urgent. The handler emits it. */
void sampler_read(struct probe_context *probe, struct topo_port *port, enum reading_kind kind,
                  sample_handler *done, void *context);
