/* Where reports go: a stream that they follow one another down, or a file that each replaces. */
#pragma once

#include "ui/async_writer.h"
#include "ui/report/combined.h"
#include "ui/report/extremes.h"
#include "ui/report/incident_series.h"

struct output {
    struct display *display;
    const struct show_options *show;
    int descriptor; /* -1 where each report replaces the file, or it is yet to open */
    bool replaces;
    bool is_failing; /* the last report could not be written, and that has been told */
    struct async_writer reader, notices;
    uint64_t skipped; /* reports in a row, for a reader that fell behind */
    struct progress {
        uint64_t reports;
        bool narrowed;
        micros next_metrics;      /* when they are due, by the fabric's clock */
        struct extremes extremes; /* of the sweeps that no metrics have told of */
        struct incident_series incidents;
    } of[MAX_SUBNETS];
    struct combined combined;
    bool is_under_way; /* its file has a report already */
};

/* Without -o, reports go to `standard`. These fail the run themselves, and return false. */
bool output_open(struct output *output, struct display *display, int standard);
/* Narrows to what the command line names, once the first sweep has ended. */
bool output_narrow(struct output *output, struct subnet_view *subnet);
bool output_report(struct output *output, struct subnet_view *subnet,
                   const struct command_run *run);
/* No sweep follows the loss of an adapter, so a file of metrics would never tell of it. */
void output_report_loss(struct output *output, struct subnet_view *subnet);
/* Several subnets' metrics, or their verdicts in text, wait for each other. This writes them. */
bool output_write_combined(struct output *output);
/* Says so, once, if the reader is so far behind that this report is better left out. */
bool output_must_skip(struct output *output);
PRINTF_LIKE(2) void output_warn(struct output *output, const char *format, ...);
/* Notices go to standard error, whatever form the reports take. */
void output_pass_on_notices(struct output *output);
void output_close(struct output *output);
/* Opens the -o file again, since it may have been moved away. */
void output_reopen(struct output *output);
