/* A verdict in the manner of a Nagios plugin: one line, then the findings. */
#include "ui/report/report.h"
#include "ui/views/views.h"

struct verdict {
    size_t findings[SEVERITY_COUNT];
    size_t ports, unread;
};

static struct verdict weigh(const struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    struct verdict verdict = {0};
    for (int severity = 0; severity < SEVERITY_COUNT; severity++)
        verdict.findings[severity] = shown_count(&viewing->shown, ALL_FINDINGS, severity);
    FOR_EACH_PORT_IN (port, &fabric->listed) {
        if (!port_has_link(port) || !selection_has_link(&viewing->selection, port))
            continue;
        verdict.ports++;
        /* Files hold what they hold; a live port that gave no interval was not looked at. */
        bool measured =
            port->activity && !port_is_stale(fabric, port) && port->activity->meter.interval.span;
        verdict.unread += !measured && fabric->origin.kind != ORIGIN_FILES;
    }
    return verdict;
}

int check_status(const struct viewing *viewing, struct text *problem)
{
    struct verdict verdict = weigh(viewing);
    if (verdict.findings[SEVERITY_ERROR])
        return SEVERITY_ERROR;
    if (!verdict.ports) {
        fail_with(problem, "there is no link to check%s",
                  viewing->fabric->listed.count ? " among those selected"
                                                : ": this host's port is down");
        return EXIT_CANNOT_RUN;
    }
    return verdict.findings[SEVERITY_WARNING] || verdict.unread || viewing->unmatched_hosts.length
               ? SEVERITY_WARNING
               : 0;
}

void report_check(const struct report *report, FILE *out)
{
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    const struct viewing *viewing = report->viewing;
    struct verdict verdict = weigh(viewing);
    struct page page = {.width = UNBOUNDED_WIDTH, .unicode = report->unicode};
    struct table table;
    struct text problem;

    page_put(&page, TONE_PLAIN, "FABRIC %s: %s and %s on %s",
             words[check_status(viewing, &problem)],
             text_count(verdict.findings[SEVERITY_ERROR], "error").s,
             text_count(verdict.findings[SEVERITY_WARNING], "warning").s,
             text_count(verdict.ports, "port").s);
    if (verdict.unread)
        page_put(&page, TONE_PLAIN, ", of which %zu could not be read", verdict.unread);
    if (viewing->unmatched_hosts.length)
        page_put(&page, TONE_PLAIN, "; not on the fabric: %s", viewing->unmatched_hosts.s);
    table_init(&table, &findings_view);
    table_build(&table, viewing);
    if (table.sorted.count)
        table_print(&table, viewing, &page, SIZE_MAX);
    table_release(&table);
    page_print(&page, out);
    page_release(&page);
}
