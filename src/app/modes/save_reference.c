/* The presenter for --save-reference: it writes each subnet's topology once that is whole. */
#include "app/modes/modes.h"
#include "app/monitor/monitor.h"
#include "core/findings/rules/access.h"

#include <stdio.h>
#include <stdlib.h>

static void report_saved(struct subnet_view *subnet)
{
    const struct fabric *fabric = subnet->fabric;
    struct display *display = subnet->display;
    size_t unresponsive = 0;
    FOR_EACH (finding, &fabric->findings)
        unresponsive += finding->kind == FINDING_UNRESPONSIVE;
    printf("%sSaved %s and %s.\n", subnet_prefix(subnet).s,
           text_count(fabric->nodes.count, "node").s, text_count(fabric->counts.links, "link").s);
    if (unresponsive)
        fprintf(stderr, "ibfabtop: %s did not answer, so the reference may lack the nodes there\n",
                text_count(unresponsive, "direct path").s);
    if (!subnet_conclude(subnet))
        return;
    if (display->open_errors.length)
        display_fail(display, "not saved: %s", display->open_errors.s);
    display_finish(display, 0);
}

static void update(struct presenter *presenter, struct subnet_view *subnet)
{
    const struct monitor *monitor = monitor_of(subnet);
    const struct fabric *fabric = subnet->fabric;
    struct display *display = subnet->display;
    bool has_end = monitor->context->config->replay || !source_traits(fabric)->has_sweeps;
    bool is_whole = has_end ? fabric->phase == PHASE_ENDED : fabric->sweeps > 0;
    if (fabric->phase == PHASE_LOST && !subnet->source->play)
        display_fail(display, "%s", fabric->phase_text);
    else if (!is_whole)
        return;
    else if (lacks_keys(fabric))
        display_fail(display, "not saved: M_Keys are needed to see the whole fabric; give the "
                              "subnet manager's with --sm-cache");
    else if (write_reference(monitor->plan.save_reference.s, fabric, &display->outcome.error))
        report_saved(subnet);
    else
        display_finish(display, EXIT_CANNOT_RUN);
}

static void close_presenter(struct presenter *presenter)
{
    free(presenter);
}

struct presenter *save_reference_open(struct display *display)
{
    return duplicate(&(struct presenter){update, close_presenter}, sizeof(struct presenter));
}
