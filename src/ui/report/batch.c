/* The presenter that writes a report after each sweep of each subnet, or one verdict. */
#include "core/query/coverage.h"
#include "ui/report/check.h"
#include "ui/report/output.h"

#include <stdlib.h>
#include <unistd.h>

/* A port's lanes and its module take about four MADs, of which 1,000 go out in a second. */
#define MODULES_TIMEOUT (5 * SECOND)
#define MODULES_TIMEOUT_A_PORT (10 * MILLISECOND)
enum { PORTS_A_SWITCH = 64 };

struct batch {
    struct presenter base;
    struct output output;
    int status; /* the worst of the subnets that are done */
    struct check_progress {
        uint64_t intervals;
        micros swept; /* the time of the last sweep that it saw */
        bool is_away; /* its source is lost or stalled, and that has been told */
    } of[MAX_SUBNETS];
};

/* The program ends with the last subnet. `error` may be empty. */
static void conclude(struct batch *batch, struct subnet_view *subnet, int status, const char *error)
{
    if (subnet->display->open_errors.length)
        status = plugin_worse(status, EXIT_CANNOT_RUN);
    batch->output.combined.status = batch->status = plugin_worse(batch->status, status);
    if (*error)
        text_join(&subnet->display->outcome.error, "; ",
                  text_of("%s%s", subnet_prefix(subnet).s, error).s);
    if (subnet_conclude(subnet) && output_write_combined(&batch->output))
        display_finish(subnet->display, batch->status);
}

static void report(struct batch *batch, struct subnet_view *subnet)
{
    if (!output_must_skip(&batch->output) && !output_report(&batch->output, subnet, NULL))
        return;
    if (subnet_has_reached_limit(subnet, batch->output.of[subnet->index].reports))
        conclude(batch, subnet, 0, "");
}

static void give_verdict(struct batch *batch, struct subnet_view *subnet)
{
    struct text error = {0};
    if (subnet->period)
        subnet_end_period(subnet, false);
    if (output_report(&batch->output, subnet, NULL)) {
        int status = check_status(&subnet->view_state, &error);
        if (!subnet->display->show->gives_verdict && status != EXIT_CANNOT_RUN)
            status = 0;
        conclude(batch, subnet, status, error.s);
    }
}

static bool awaits_modules(const struct subnet_view *subnet)
{
    const struct fabric *fabric = subnet->fabric;
    /* The lanes of a switch are found for all its ports at once, with or without a link. */
    size_t ports =
        MIN(fabric->ports.count, view_state_ports(&subnet->view_state)->count * PORTS_A_SWITCH);
    micros timeout = MODULES_TIMEOUT + (micros)ports * MODULES_TIMEOUT_A_PORT;
    return subnet->display->show->awaits_modules && fabric->now - fabric->started < timeout &&
           coverage_awaits_modules(fabric, &subnet->view_state.selection);
}

static void check_interval(struct batch *batch, struct subnet_view *subnet)
{
    uint64_t intervals = ++batch->of[subnet->index].intervals;
    bool is_due;

    if (subnet->display->show->whole_run)
        is_due = subnet_has_reached_limit(subnet, intervals);
    else
        is_due = !check_is_premature(&subnet->view_state) && !awaits_modules(subnet);
    if (is_due)
        give_verdict(batch, subnet);
}

/* What a long check has found so far is not lost, but it does not pass for the whole. */
static void cut_short(struct batch *batch, struct subnet_view *subnet, const char *why)
{
    subnet->view_state.cut_short = text_of("%s", why);
    if (subnet->display->show->check &&
        (display_has_several(subnet->display) ||
         (subnet->display->show->whole_run && batch->of[subnet->index].intervals)))
        give_verdict(batch, subnet);
    else
        conclude(batch, subnet, EXIT_CANNOT_RUN, why);
}

/* A run without an end waits for the subnet if it is a recorder, or still serves others. */
static void lose(struct batch *batch, struct subnet_view *subnet)
{
    const struct show_options *show = subnet->display->show;
    bool has_reason_to_wait =
        subnet->is_recorder || display_has_several(subnet->display) || subnet->index > 0;
    if (!has_reason_to_wait || show->check || show->count || show->duration) {
        cut_short(batch, subnet, subnet->fabric->phase_text);
    } else if (!batch->of[subnet->index].is_away) {
        output_warn(&batch->output, "%s%s", subnet_prefix(subnet).s, subnet->fabric->phase_text);
        output_report_loss(&batch->output, subnet);
    }
}

static void end(struct batch *batch, struct subnet_view *subnet)
{
    const struct fabric *fabric = subnet->fabric;
    bool has_files = source_traits(fabric)->is_imported && fabric->sweeps &&
                     output_narrow(&batch->output, subnet);
    if (subnet->display->show->check && (has_files || batch->of[subnet->index].intervals))
        give_verdict(batch, subnet);
    else if (has_files)
        output_report(&batch->output, subnet, NULL);
    bool has_reported = batch->output.of[subnet->index].reports;
    if (has_reported && fabric->phase_text[0])
        output_warn(&batch->output, "%s", fabric->phase_text);
    if (subnet->is_done || subnet->display->outcome.is_final)
        return;
    if (has_reported)
        conclude(batch, subnet, 0, "");
    else if (fabric->phase_text[0])
        conclude(batch, subnet, EXIT_CANNOT_RUN, fabric->phase_text);
    else
        conclude(batch, subnet, EXIT_CANNOT_RUN,
                 "the recording holds no whole interval to report on");
}

/* The first sweep gives only the baseline. */
static void take_sweep(struct batch *batch, struct subnet_view *subnet)
{
    const struct show_options *show = subnet->display->show;
    const struct fabric *fabric = subnet->fabric;

    if (!output_narrow(&batch->output, subnet) || fabric->sweeps < 2 ||
        (show->awaits_routes && !fabric->routing.checked))
        return;
    if (show->check)
        check_interval(batch, subnet);
    else
        report(batch, subnet);
}

static void update(struct presenter *base, struct subnet_view *subnet)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    struct check_progress *progress = &batch->of[subnet->index];
    const struct fabric *fabric = subnet->fabric;
    bool swept = fabric->previous_sweep != progress->swept && fabric->sweeps > fabric->resumed;
    bool is_away =
        fabric->phase == PHASE_STALLED ||
        (fabric->phase == PHASE_LOST && (!subnet->source->play || subnet->source->is_present));
    progress->swept = fabric->previous_sweep;
    output_pass_on_notices(&batch->output);

    if (is_away)
        lose(batch, subnet);
    else if (fabric->phase == PHASE_ENDED)
        end(batch, subnet);
    else if (swept && source_traits(fabric)->has_sweeps)
        take_sweep(batch, subnet);
    progress->is_away = is_away;
}

static void stop(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    FOR_EACH_SUBNET (subnet, batch->output.display)
        if (subnet->display->show->check && !subnet->is_done)
            cut_short(batch, subnet,
                      batch->of[subnet->index].intervals ? "interrupted before the end"
                                                         : "interrupted before the second sweep");
    display_finish(batch->output.display, 0);
}

static void reopen(struct presenter *base)
{
    output_reopen(&CONTAINER_OF(base, struct batch, base)->output);
}

static void add_subnet(struct presenter *base, struct subnet_view *subnet)
{
    subnet->view_state.unfold_alarms = true;
    if (subnet->display->show->whole_run)
        subnet->view_state.ended_mode = ENDED_COUNTED;
}

/* Its last metrics would otherwise be repeated for ever. */
static void remove_subnet(struct presenter *base, struct subnet_view *subnet)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    combined_remove(&batch->output.combined, subnet->index);
}

static void close_batch(struct presenter *base)
{
    struct batch *batch = CONTAINER_OF(base, struct batch, base);
    output_close(&batch->output);
    free(batch);
}

struct presenter *batch_open(struct display *display)
{
    struct batch *batch = NEW(struct batch);
    batch->base = (struct presenter){update,           close_batch,       stop,

                                     .reopen = reopen, .add = add_subnet, .remove = remove_subnet};
    FOR_EACH_SUBNET (each, display)
        add_subnet(&batch->base, each);
    if (!output_open(&batch->output, display, STDOUT_FILENO)) {
        free(batch);
        return NULL;
    }
    return &batch->base;
}
