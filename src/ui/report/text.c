/* The report for people: the screen's own tables and panes, printed. */
#include "ui/link/link_pane.h"
#include "ui/report/job_report.h"
#include "ui/report/period_report.h"
#include "ui/report/report.h"
#include "ui/silence_text.h"
#include "ui/summary.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

enum { DEFAULT_TOP = 20, RUN_TOP = 10, PERIOD_EVENTS = 30, PANE_WIDTH = 110 };

static void print_view(const struct report *report, const struct view *view,
                       const struct column *order, const char *title, size_t count,
                       struct page *page)
{
    struct table table;
    table_init(&table, view);
    table.order = order ? order : table.order;
    table_build(&table, report->view_state);
    page_line(page);
    if (title)
        page_rule(page, count < table.sorted.count
                            ? text_of("%s (%zu of %zu)", title, count, table.sorted.count).s
                            : title);
    table_print(&table, report->view_state, page, count);
    table_release(&table);
}

static void print_link(const struct report *report, struct page *page)
{
    struct page pane = page_like(page, PANE_WIDTH);
    page_line(&pane);
    link_pane_print_facts(report->view_state, report->link, &pane);
    link_pane_print_counters(report->view_state, report->link, &pane);
    page_append(page, &pane, 0, SIZE_MAX);
    page_release(&pane);
}

/* In a first report every finding has just begun, and stands above with its advice. */
static bool repeats_finding(const struct report *report, const struct event *event)
{
    return event->kind == EVENT_FINDING_BEGAN && report->is_first_of_subnet &&
           !report->view_state->period;
}

static const struct event *next_listed_event(const struct report *report, size_t *at)
{
    const struct event *event = report_next_event(report, at);
    while (event && (!event_is_listed(event) || repeats_finding(report, event)))
        event = report_next_event(report, at);
    return event;
}

/* A long period has more events than anybody reads, so its report gives the last of them. */
static void print_events(const struct report *report, struct page *page)
{
    const struct period *period = report->view_state->period;
    size_t at = 0, count = 0, left_out = 0;
    enum time_form form = TIME_ALONE;
    while (next_listed_event(report, &at))
        count++;
    if (!count)
        return;
    if (period) {
        form = period_time_form(period);
        left_out = count - MIN(count, MAX(report->top, PERIOD_EVENTS));
    }
    page_line(page);
    if (left_out)
        page_rule(page, text_of("Events (the last %zu of %zu)", count - left_out, count).s);
    else
        page_rule(page, "Events");
    at = 0;
    for (size_t i = 0; i < count; i++) {
        const struct event *event = next_listed_event(report, &at);
        if (i < left_out)
            continue;
        page_line(page);
        page_put(page, STYLE_PLAIN, " %s  %s", format_wall(event->wall, form).s,
                 event_sentence(event).s);
    }
}

static void print_run(const struct report *report, struct page *page)
{
    const struct throughput *moved = &report->view_state->hosts.moved;
    page_line(page);
    if (report->run->command[0])
        page_put(page, STYLE_PLAIN, "%.200s: exit status %d after %.1f s", report->run->command,
                 report->run->status, to_seconds(report->run->duration));
    else
        page_put(page, STYLE_PLAIN, "%s", period_title(report->view_state->period).s);
    if (report->run->command[0] && report->view_state->period->gaps)
        page_put(page, STYLE_PLAIN, "; %s", period_length_text(report->view_state->period).s);
    page_line(page);
    page_put(page, STYLE_PLAIN, "%s sent %s (%s) and received %s (%s)",
             text_count(report->view_state->hosts.hosts.count, "host").s,
             format_bytes(moved->tx_bytes).s, format_bit_rate(moved->tx).s,
             format_bytes(moved->rx_bytes).s, format_bit_rate(moved->rx).s);
}

static void print_tables(const struct report *report, struct page *page)
{
    const struct view_state *view_state = report->view_state;
    size_t top = report->top;

    if (!top)
        top = report->run ? RUN_TOP : DEFAULT_TOP;
    if (view_state->routes.count) {
        print_view(report, &route_view, NULL, NULL, SIZE_MAX, page);
        return;
    }
    if (view_state->selection.hosts.count)
        print_view(report, &hosts_view, &host_share_column, "Hosts with the least traffic", top,
                   page);
    if (report->run)
        print_view(report, &congestion_view, &sent_column, "Busiest ports", top, page);
    if (view_state->fabric->has_counters)
        print_view(report, &congestion_view, NULL, "Most congested ports", top, page);
    else
        print_view(report, &links_view, NULL, "Links", top, page);
}

void report_text(const struct report *report, FILE *out)
{
    struct page page = {.width = UNBOUNDED_WIDTH, .unicode = report->unicode};
    if (!report->is_first)
        page_line(&page);
    summary_print_fabric(report->view_state, &page);
    if (report->run)
        print_run(report, &page);
    else
        summary_print_activity(report->view_state, &page);
    summary_print_caveats(report->view_state, &page, true);
    unmatched_rules_print(report->view_state, &page);
    print_view(report, &findings_view, NULL, "Findings", SIZE_MAX, &page);
    if (report->view_state->period)
        period_print_links(report->view_state, &page);
    print_events(report, &page);
    if (report->link)
        print_link(report, &page);
    else
        print_tables(report, &page);
    job_report_print(report->view_state, report->top, &page);
    page_print(&page, out);
    page_release(&page);
}
