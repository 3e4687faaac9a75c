/* The full trunks that one job crosses, and then its hosts' links. */
#include "core/model/names.h"
#include "core/model/planes.h"
#include "core/query/jobs.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

static void collect(const struct view_state *view_state, struct table *table)
{
    const struct fabric *fabric = view_state->fabric;
    for (size_t i = 0; i < shares_trunk_count(fabric); i++) {
        struct trunk_shares trunk = shares_trunk(fabric, i);
        if (shares_of_job(&trunk, view_state->opened_job.id))
            table_add(table, (struct row){trunk.port});
    }
    FOR_EACH (host, &fabric->hosts)
        if (host_has_job(host, view_state->opened_job.id))
            FOR_EACH_HOST_CABLE (link, host)
                table_add(table, (struct row){cable_worst(link)});
}

static void caption(const struct view_state *view_state, struct page *page)
{
    const struct job_name *job = &view_state->opened_job;
    page_rule(page, text_of("Full trunks and hosts of %s", job_text(job->id, job->user).s).s);
}

static struct text feeders_text(const struct view_state *view_state, const struct port *port)
{
    struct trunk_shares trunk = shares_of_port(view_state->fabric, port);
    return trunk.count ? shares_text(view_state->fabric, trunk.shares, trunk.count)
                       : (struct text){0};
}

static float quiet_seconds(const struct port *port)
{
    return port->node->host ? port->node->host->adapters->sending.quiet : 0;
}

/* Among sound hosts, the one that has been quiet longest comes first. */
static double trouble(const struct view_state *view_state, const struct row *row)
{
    return 100 * port_is_trunk(row->port) + link_error_summary(row->port).rank +
           (quiet_seconds(row->port) >= LEAST_PAUSE ? 1 - 1 / quiet_seconds(row->port) : 0);
}

static void print_note(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    struct error_summary fault = link_error_summary(row->port);
    bool has_alarm = row->port->alarms || (row->port->peer && row->port->peer->alarms);
    cell->text = text_of("%s", has_alarm || !port_is_trunk(row->port) ? fault.title : "");
    cell->style = fault.style;
    if (port_is_trunk(row->port)) {
        text_join(&cell->text, ", ", feeders_text(view_state, row->port).s);
        cell->style = has_alarm ? fault.style : STYLE_ACCENT;
    } else if (quiet_seconds(row->port) >= LEAST_PAUSE) {
        text_join(&cell->text, ", ", "quiet for ");
        text_add(&cell->text, "%s", format_age((micros)(quiet_seconds(row->port) * SECOND)).s);
    }
}

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    struct text feeders = feeders_text(view_state, row->port);
    if (!feeders.length)
        return feeders;
    return text_of("%s is %s full: %s. The shares are estimates.", port_label(row->port).s,
                   format_percent(row->port->latest.load).s, feeders.s);
}

static const struct column note_column = {
    "NOTE", 36, 70, ALIGN_LEFT, true, .value = trouble, .print = print_note};

const struct view job_links_view = {
    .title = "Job",
    .columns = {{&from_column},
                {&to_column, 1},
                {&tx_column},
                {&rx_column, 3},
                {&load_column, 2},
                {&note_column}},
    .order = &note_column,
    .collect = collect,
    .empty_text = "The job has ended.",
    .caption = caption,
    .describe = describe,
    .parent = &jobs_view,
};
