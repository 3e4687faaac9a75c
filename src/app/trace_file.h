/* A file with a line for each request. Its size is bounded, and nothing waits for its reader. */
#pragma once

#include "core/base/u64_map.h"
#include "probe/mad/mad_trace.h"
#include "ui/async_writer.h"

#define LONGEST_TRACE ((uint64_t)256 << 20)

struct trace_request {
    const char *path; /* borrowed */
    uint64_t most_bytes;
    unsigned most_of_a_kind; /* lines; 0 for all */
};

/* All zeros is a trace that is not open. */
struct trace_file {
    struct trace_request request;
    struct async_writer writer;
    micros start;
    uint64_t bytes;
    uint64_t dropped; /* lines since the last that was written */
    struct u64_map lines_by_kind;
    bool is_full, has_dropped;
    bool told_of_end, told_of_drops;
};

/* The trace must stay put. */
bool trace_file_open(struct trace_file *trace, struct ev_loop *loop,
                     const struct trace_request *request, struct text *error);
void trace_file_add(struct trace_file *trace, const struct traced_try *traced);
/* These return false, once for each cause, if lines are missing from the trace. */
bool trace_file_flush(struct trace_file *trace, struct text *warning);
bool trace_file_close(struct trace_file *trace, struct text *warning);
