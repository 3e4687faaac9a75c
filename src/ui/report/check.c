/* A verdict in the manner of a Nagios plugin: one line, then the findings. */
#include "core/findings/findings.h"
#include "core/findings/incidents.h"
#include "ui/report/report.h"
#include "ui/views/views.h"

/* By then a node that takes the longest time that any declares has been found and read. */
#define PATIENCE_FOR_SILENCE (4 * SECOND)
#define PATIENCE_FOR_COUNTERS (20 * SECOND)

struct verdict {
    size_t ports, unread;
};

static bool is_silenced(const struct viewing *viewing, const struct port *port)
{
    return port_is_ignored(viewing->fabric, port, FINDING_NO_COUNTERS) ||
           port_is_ignored(viewing->fabric, port, FINDING_UNRESPONSIVE) ||
           (port->out_of_reach && viewing->shown.silenced);
}

static struct verdict weigh(const struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    struct verdict verdict = {0};

    FOR_EACH_PORT_IN (port, &fabric->listed) {
        if (!port_has_link(port) || !selection_has_link(&viewing->selection, port))
            continue;
        verdict.ports++;
        /* Files hold what they hold; a live port that gave no interval was not looked at. */
        bool measured = port->activity && port->activity->meter.since_mark.span;
        verdict.unread +=
            !measured && fabric->origin.kind != ORIGIN_FILES && !is_silenced(viewing, port);
    }
    return verdict;
}

int check_status(const struct viewing *viewing, struct text *problem)
{
    struct verdict verdict = weigh(viewing);
    const size_t *incidents = viewing->shown.incidents;
    if (incidents[SEVERITY_ERROR])
        return SEVERITY_ERROR;
    if (viewing->cut_short.length) {
        *problem = viewing->cut_short;
        return EXIT_CANNOT_RUN;
    }
    /* The hosts need not be on every subnet. */
    bool may_lack_hosts =
        incidents[SEVERITY_WARNING] || (viewing->next && viewing->fabric->listed.count);
    if (!verdict.ports && !(viewing->selection.hosts.count && may_lack_hosts)) {
        fail_with(problem, "there is no link to check%s",
                  viewing->fabric->listed.count ? " among those selected"
                                                : ": this host's port is down");
        return EXIT_CANNOT_RUN;
    }
    return incidents[SEVERITY_WARNING] || verdict.unread || viewing->fabric->phase_text[0] ||
                   viewing->unmatched_hosts.length
               ? SEVERITY_WARNING
               : 0;
}

bool check_is_premature(struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    const finding_set of_silence = FINDING_BIT(FINDING_UNRESPONSIVE) |
                                   FINDING_BIT(FINDING_NO_COUNTERS) | FINDING_BIT(FINDING_NO_SM);
    micros waited = fabric->now - fabric->started;
    viewing_refresh(viewing);
    /* A host's other links may be there. */
    FOR_EACH_OTHER_SUBNET (other, viewing)
        if ((fabric->policy->expected_links || viewing->selection.hosts.count) &&
            !other->fabric->sweeps && other->fabric->phase != PHASE_LOST)
            return true;
    if (shown_count(&viewing->shown, of_silence, SEVERITY_ERROR) ||
        shown_count(&viewing->shown, of_silence, SEVERITY_WARNING) ||
        viewing->unmatched_hosts.length)
        return waited < PATIENCE_FOR_SILENCE;
    return weigh(viewing).unread && !viewing->shown.incidents[SEVERITY_ERROR] &&
           waited < PATIENCE_FOR_COUNTERS;
}

const char *check_word(int status)
{
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    return words[status];
}

void report_check(const struct report *report, FILE *out)
{
    const struct viewing *viewing = report->viewing;
    struct verdict verdict = weigh(viewing);
    struct page page = {.width = UNBOUNDED_WIDTH, .unicode = report->unicode};
    struct table table;
    struct text problem;

    page_put(&page, TONE_PLAIN, "%s %s: %s and %s on %s",
             report->is_one_of_several ? viewing_label(viewing) : "FABRIC",
             check_word(check_status(viewing, &problem)),
             text_count(viewing->shown.incidents[SEVERITY_ERROR], "error").s,
             text_count(viewing->shown.incidents[SEVERITY_WARNING], "warning").s,
             text_count(verdict.ports, "port").s);
    if (verdict.unread)
        page_put(&page, TONE_PLAIN, ", of which %zu could not be read", verdict.unread);
    if (viewing->past == PAST_COUNTED)
        page_put(&page, TONE_PLAIN, ", in %s",
                 text_duration(viewing->fabric->now -
                               GREATER(viewing->fabric->started,
                                       viewing->fabric->resumed ? viewing->fabric->marked : 0))
                     .s);
    if (viewing->shown.silenced)
        page_put(&page, TONE_PLAIN, "; %zu silenced", viewing->shown.silenced);
    if (viewing->cut_short.length || viewing->fabric->phase_text[0])
        page_put(&page, TONE_PLAIN, "; %s",
                 viewing->cut_short.length ? viewing->cut_short.s : viewing->fabric->phase_text);
    if (viewing->unmatched_hosts.length)
        page_put(&page, TONE_PLAIN, "; not on the fabric: %s", viewing->unmatched_hosts.s);
    if (viewing->label ||
        (!report->is_one_of_several && viewing->fabric->origin.kind != ORIGIN_FILES))
        page_put(&page, TONE_PLAIN, "; seen from %s", viewing->fabric->origin.label);
    if (viewing->label && !report->is_one_of_several)
        page_put(&page, TONE_PLAIN, " (%s)", viewing->label);
    if (viewing->elsewhere.length)
        page_put(&page, TONE_PLAIN, "; -C all would check the subnets of %s too",
                 viewing->elsewhere.s);
    table_init(&table, &findings_view);
    table_build(&table, viewing);
    if (table.sorted.count)
        table_print(&table, viewing, &page, SIZE_MAX);
    table_release(&table);
    page_print(&page, out);
    page_release(&page);
}
