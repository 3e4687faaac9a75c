/* Where reports go: a stream that they follow one another down, or a file that each replaces. */
#pragma once

#include "ui/report/report.h"

struct output {
    struct session *session;
    FILE *stream; /* NULL where each report replaces the file */
    uint64_t reports, first_event;
    const struct port *link;
    bool narrowed;
};

/* Without -o, reports go to `standard`. These fail the session themselves, and return false. */
bool output_open(struct output *output, struct session *session, FILE *standard);
/* Once the first sweep has ended: narrows to what the command line names. */
bool output_narrow(struct output *output);
bool output_report(struct output *output, const struct run *run);
/* To standard error, whatever form the reports take. */
void output_pass_on_notices(struct output *output);
void output_close(struct output *output);
