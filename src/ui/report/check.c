/* A verdict in the manner of a Nagios plugin: one line, then the findings. */
#include "ui/report/check.h"
#include "core/findings/findings.h"
#include "core/findings/incidents.h"
#include "core/model/log_places.h"
#include "core/query/coverage.h"
#include "ui/report/acceptance_report.h"
#include "ui/report/job_report.h"
#include "ui/report/period_report.h"
#include "ui/report/report.h"
#include "ui/silence_text.h"
#include "ui/views/views.h"

/* A check waits so long for a node to answer, which covers the longest RespTimeValue. */
#define UNRESPONSIVE_TIMEOUT (4 * SECOND)
/* It waits so long for the counters of a port that has given none. */
#define COUNTERS_TIMEOUT (20 * SECOND)

/* How much of the selection was read. */
struct extent {
    size_t ports, unread;
    size_t unread_firmware; /* nodes, where a version is expected */
};

static bool is_silenced(const struct view_state *view_state, const struct port *port)
{
    return port_is_ignored(view_state->fabric, port, FINDING_NO_COUNTERS) ||
           port_is_ignored(view_state->fabric, port, FINDING_UNRESPONSIVE) ||
           (port->out_of_reach && view_state->shown.silenced);
}

static struct extent extent_of(const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    struct extent extent = {.unread_firmware =
                                coverage_unread_firmware(fabric, &view_state->selection)};

    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        if (!port_has_link(port) || !selection_has_link(&view_state->selection, port))
            continue;
        extent.ports++;
        /* Files hold what they hold; a live port that gave no interval was not looked at. */
        bool measured = port->activity && port->activity->counter_state.since_mark.span;
        extent.unread += !measured && source_traits(fabric)->has_sweeps &&
                         !port_hides_counters(port) && !is_silenced(view_state, port);
    }
    if (!view_state->selection.hosts.count)
        extent.ports = MAX(extent.ports, fabric->origin.ports_checked);
    return extent;
}

/* Missing keys are no fault of the fabric's, and leave the verdict open. */
static const struct finding *keys_needed(const struct view_state *view_state)
{
    FOR_EACH (finding, &view_state->fabric->findings) {
        bool hides_all = finding->related_port == finding->port;
        if (finding->kind == FINDING_KEYS_NEEDED && !finding->ended &&
            (hides_all || !finding->silenced))
            return finding;
    }
    return NULL;
}

static const char *why_no_link(const struct fabric *fabric)
{
    if (fabric->linked_ports.count)
        return " among those selected";
    return source_traits(fabric)->is_imported ? ": no port is shown to be up"
                                              : ": this host's port is down";
}

int check_status(const struct view_state *view_state, struct text *error)
{
    struct extent extent = extent_of(view_state);
    const size_t *incidents = view_state->shown.incidents;
    if (keys_needed(view_state) &&
        incidents[SEVERITY_ERROR] <=
            shown_count(&view_state->shown, KIND(KEYS_NEEDED), SEVERITY_ERROR)) {
        fail_with(error, "M_Keys are needed to see the fabric; give the subnet manager's with "
                         "--sm-cache");
        return EXIT_CANNOT_RUN;
    }
    if (incidents[SEVERITY_ERROR])
        return EXIT_CRITICAL;
    if (view_state->cut_short.length) {
        *error = view_state->cut_short;
        return EXIT_CANNOT_RUN;
    }
    /* The hosts need not be on every subnet. */
    bool may_lack_hosts = incidents[SEVERITY_WARNING] ||
                          (view_state_next(view_state) && view_state->fabric->linked_ports.count);
    bool needs_no_link = view_state->selection.hosts.count
                             ? may_lack_hosts
                             : view_state->fabric->origin.is_judgeable;
    if (!extent.ports && !needs_no_link) {
        fail_with(error, "there is no link to check%s", why_no_link(view_state->fabric));
        return EXIT_CANNOT_RUN;
    }
    bool is_partial = extent.unread || extent.unread_firmware ||
                      view_state->fabric->phase_text[0] || view_state->unmatched_hosts.length;
    return incidents[SEVERITY_WARNING] || is_partial ? EXIT_WARNING : 0;
}

/* The forwarding tables are read only once a trunk is seen to be full. */
static bool awaits_tables(const struct fabric *fabric)
{
    for (size_t i = 0; fabric->policy->job && i < shares_trunk_count(fabric); i++) {
        struct trunk_shares trunk = shares_trunk(fabric, i);
        if (trunk.is_rough && shares_of_job(&trunk, fabric->policy->job))
            return true;
    }
    return false;
}

bool check_is_premature(struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    const finding_set of_unresponsive = KIND(UNRESPONSIVE) | KIND(NO_COUNTERS) | KIND(NO_SM) |
                                        KIND(KEYS_NEEDED) | KIND(LIMITED_MEMBER);
    micros waited = fabric->now - fabric->started;
    view_state_refresh(view_state);
    /* A host's other links may be there. */
    FOR_EACH_OTHER_SUBNET (other, view_state)
        if ((fabric->policy->expected_links || view_state->selection.hosts.count) &&
            !other->fabric->sweeps && other->fabric->phase != PHASE_LOST)
            return true;
    if (shown_count(&view_state->shown, of_unresponsive, SEVERITY_ERROR) ||
        shown_count(&view_state->shown, of_unresponsive, SEVERITY_WARNING) ||
        view_state->unmatched_hosts.length || awaits_tables(fabric))
        return waited < UNRESPONSIVE_TIMEOUT;
    return extent_of(view_state).unread && !view_state->shown.incidents[SEVERITY_ERROR] &&
           waited < COUNTERS_TIMEOUT;
}

/* The verdict counts what has ended too, so it says how much of that is over. */
static struct text ended_text(const struct view_state *view_state)
{
    size_t ended = 0, holding = 0;
    FOR_EACH (finding, &view_state->shown.findings) {
        if (finding_is_incident(*finding) && (*finding)->ended)
            ended++;
        else if (finding_is_incident(*finding))
            holding++;
    }
    if (!ended)
        return (struct text){0};
    if (!holding)
        return text_of("; all ended");
    return text_of("; %zu ended, %zu still open", ended, holding);
}

static struct text coverage_text(const struct view_state *view_state)
{
    struct coverage coverage = coverage_of(view_state->fabric, &view_state->selection);
    if (!coverage_applies(view_state->fabric) || !coverage.links)
        return (struct text){0};
    struct text text =
        text_of("; bit errors read on %s of %s link", text_grouped(coverage.bit_errors_read).s,
                text_grouped(coverage.links).s);
    if (coverage.links > 1)
        text_add(&text, "s");
    return text;
}

static struct text log_period_text(const struct fabric *fabric)
{
    struct log_tally period = fabric_log_period(fabric);
    struct text times = log_times_text(&period);
    return times.length ? text_of("; SM's log %s", times.s) : times;
}

static struct text last_check_text(const struct last_check *last)
{
    struct text text = {0};
    if (last->age)
        text = text_of("; since the last check, %s ago", text_duration(last->age).s);
    else if (last->is_sought)
        text = text_of("; no earlier check to compare with");
    if (last->cannot_save)
        text_add(&text, "; its counters cannot be saved for the next check");
    return text;
}

/* An incident may be named after a host that was not asked about, and then its part is meant. */
static const struct finding *selected_part(const struct view_state *view_state,
                                           const struct finding *whole)
{
    const struct finding *worst = NULL;
    if (selection_has_finding(&view_state->selection, whole))
        return whole;
    for (const struct finding *part = whole + 1; part <= whole + whole->parts; part++)
        if (shown_has(&view_state->shown, view_state->fabric, part) && !part->silenced &&
            (!worst || part->severity > worst->severity))
            worst = part;
    return worst ? worst : whole;
}

/* The list has the most harmful first, and those that have ended after those that hold. */
static const struct finding *worst_incident(const struct view_state *view_state)
{
    const struct shown *shown = &view_state->shown;
    enum severity worst = shown->incidents[SEVERITY_ERROR] ? SEVERITY_ERROR : SEVERITY_WARNING;
    FOR_EACH (finding, &shown->findings)
        if (finding_is_incident(*finding) &&
            shown_max_severity(shown, view_state->fabric, *finding) == worst)
            return selected_part(view_state, *finding);
    return NULL;
}

struct check_summary check_summary_of(const struct view_state *view_state)
{
    struct extent extent = extent_of(view_state);
    const struct shown *shown = &view_state->shown;
    struct check_summary summary = {shown->incidents[SEVERITY_ERROR],
                                    shown->incidents[SEVERITY_WARNING], extent.ports, extent.unread,
                                    shown->silenced};
    const struct finding *worst = worst_incident(view_state);
    if (worst) {
        struct explanation explanation = finding_explain(view_state->fabric, worst);
        summary.worst = text_of("%s: %s%s", explanation.where.s, explanation.brief.s,
                                worst->ended ? " (ended)" : "");
    }
    return summary;
}

static void print_first_line(const struct report *report, const struct check_summary *summary,
                             struct page *page)
{
    const struct view_state *view_state = report->view_state;
    struct text error;

    page_put(page, STYLE_PLAIN, "%s %s: %s and %s on %s",
             report->is_one_of_several ? view_state_label(view_state) : "FABRIC",
             plugin_word(check_status(view_state, &error)), text_count(summary->errors, "error").s,
             text_count(summary->warnings, "warning").s, text_count(summary->ports, "port").s);
    if (summary->unread)
        page_put(page, STYLE_PLAIN, ", of which %zu could not be read", summary->unread);
    if (view_state->period)
        page_put(page, STYLE_PLAIN, ", in %s%s", period_length_text(view_state->period).s,
                 ended_text(view_state).s);
    if (summary->worst.length)
        page_put(page, STYLE_PLAIN, "; worst: %s", summary->worst.s);
    page_put(page, STYLE_PLAIN, "%s", last_check_text(&view_state->last_check).s);
    size_t unread_firmware = coverage_unread_firmware(view_state->fabric, &view_state->selection);
    if (unread_firmware)
        page_put(page, STYLE_PLAIN, "; firmware not read on %s",
                 text_count(unread_firmware, "node").s);
    if (view_state->shown.silenced)
        page_put(page, STYLE_PLAIN, "; %zu silenced", view_state->shown.silenced);
    if (view_state->cut_short.length || view_state->fabric->phase_text[0])
        page_put(page, STYLE_PLAIN, "; %s",
                 view_state->cut_short.length ? view_state->cut_short.s
                                              : view_state->fabric->phase_text);
    if (view_state->unmatched_hosts.length)
        page_put(page, STYLE_PLAIN, "; not on the fabric: %s", view_state->unmatched_hosts.s);
    page_put(page, STYLE_PLAIN, "%s", coverage_text(view_state).s);
    page_put(page, STYLE_PLAIN, "%s", log_period_text(view_state->fabric).s);
    if (view_state->label ||
        (!report->is_one_of_several && !source_traits(view_state->fabric)->is_imported))
        page_put(page, STYLE_PLAIN, "; seen from %s", view_state->fabric->origin.label);
    if (view_state->label && !report->is_one_of_several)
        page_put(page, STYLE_PLAIN, " (%s)", view_state->label);
    if (view_state->unmonitored_ports.length)
        page_put(page, STYLE_PLAIN, "; -C all would check the subnets of %s too",
                 view_state->unmonitored_ports.s);
}

void report_check(const struct report *report, FILE *out)
{
    const struct view_state *view_state = report->view_state;
    struct check_summary summary = check_summary_of(view_state);
    struct page page = {.width = UNBOUNDED_WIDTH, .unicode = report->unicode};
    struct table table;

    print_first_line(report, &summary, &page);

    table_init(&table, &findings_view);
    table_build(&table, view_state);
    if (table.sorted.count)
        table_print(&table, view_state, &page, SIZE_MAX);
    table_release(&table);
    unmatched_rules_print(view_state, &page);
    if (view_state->period)
        period_print_links(view_state, &page);
    /* A job's report answers one question, and accepts no hardware. */
    if (!view_state->fabric->policy->job)
        acceptance_print(view_state, &page);
    job_report_print(view_state, report->top, &page);
    plugin_print(&page, report->is_one_of_several ? NULL : &summary, out);
    page_release(&page);
}
