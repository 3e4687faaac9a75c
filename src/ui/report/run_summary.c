/* The presenter that reports once on a recording: on the command that it wrapped, or on it all. */
#include "ui/report/output.h"

#include <stdlib.h>
#include <unistd.h>

struct summary {
    struct presenter base;
    struct output output;
};

static void update(struct presenter *base, struct subnet_view *subnet)
{
    struct output *output = &CONTAINER_OF(base, struct summary, base)->output;
    const struct fabric *fabric = subnet->fabric;
    if (fabric->phase != PHASE_ENDED || !output_narrow(output, subnet))
        return;
    struct command_run run = subnet->run;
    subnet_end_run(subnet, &run);
    if (!subnet->view_state.fabric->has_interval) {
        display_fail(subnet->display, "the recording holds no whole interval to report on");
        return;
    }
    if (fabric->phase_text[0])
        output_warn(output, "%s", fabric->phase_text);
    if (output_report(output, subnet, &run) && subnet_conclude(subnet) &&
        output_write_combined(output))
        display_finish(subnet->display, 0);
}

static void close_summary(struct presenter *base)
{
    struct summary *summary = CONTAINER_OF(base, struct summary, base);
    output_close(&summary->output);
    free(summary);
}

struct presenter *summary_open(struct display *display)
{
    struct summary *summary = NEW(struct summary);
    summary->base = (struct presenter){update, close_summary};
    if (output_open(&summary->output, display, STDOUT_FILENO))
        return &summary->base;
    free(summary);
    return NULL;
}
