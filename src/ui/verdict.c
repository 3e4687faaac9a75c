#include "ui/verdict.h"

#include "core/findings/rules/access.h"
#include "core/query/down_hosts.h"
#include "ui/presenter.h"

#include <stdlib.h>

/* Why "OK" cannot be said although there is no incident; NULL if it can. */
static const char *unknown_reason(const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    if (fabric->phase == PHASE_LOST || fabric->phase == PHASE_STALLED)
        return "not live";
    if (!fabric->sweeps || view_state->awaits_reference ||
        (fabric->sweeps < 2 && source_traits(fabric)->has_sweeps))
        return "reading";
    if (!view_state->stats.ports && !fabric->origin.is_judgeable)
        return "no link";
    if (fabric->local && port_needs_key(fabric->local))
        return "keys needed";
    if (view_state->stats.unread)
        return "some ports unread";
    return view_state->unmatched_hosts.length ? "hosts missing" : NULL;
}

bool verdict_is_sound(const struct view_state *view_state)
{
    return !view_state_incidents(view_state) && !unknown_reason(view_state);
}

static void print(size_t errors, size_t warnings, const char *doubt, struct page *page)
{
    if (errors)
        page_put(page, STYLE_BAD, "%zu ERROR%s%s", errors, errors > 1 ? "S" : "",
                 warnings ? "  " : "");
    if (warnings)
        page_put(page, STYLE_WARNING, "%s", text_count(warnings, "warning").s);
    if (!errors && !warnings)
        page_put(page, doubt ? STYLE_ACCENT : STYLE_GOOD, "%s", doubt ? doubt : "OK");
}

void verdict_print(const struct view_state *view_state, struct page *page)
{
    print(view_state->shown.incidents[SEVERITY_ERROR],
          view_state->shown.incidents[SEVERITY_WARNING], unknown_reason(view_state), page);
}

void verdict_print_of_all(const struct view_state *view_state, bool lacks_some, struct page *page)
{
    size_t errors = view_state->shown.incidents[SEVERITY_ERROR],
           warnings = view_state->shown.incidents[SEVERITY_WARNING];
    const char *doubt = lacks_some ? "subnet missing" : unknown_reason(view_state);
    down_host_list down_hosts = {0};
    down_hosts_add(&down_hosts, &view_state->shown, view_state->fabric);
    FOR_EACH_OTHER_SUBNET (other, view_state) {
        down_hosts_add(&down_hosts, &other->shown, other->fabric);
        errors += other->shown.incidents[SEVERITY_ERROR];
        warnings += other->shown.incidents[SEVERITY_WARNING];
        doubt = doubt ? doubt : unknown_reason(other);
    }
    print(errors, warnings - down_hosts_repeated(&down_hosts), doubt, page);
    free(down_hosts.items);
}

struct text verdict_grounds(const struct view_state *view_state)
{
    const struct fabric *fabric = view_state->fabric;
    const struct summary_stats *stats = &view_state->stats;
    const char *but = view_state->shown.silenced ? ", apart from what is silenced" : "";
    if (stats->unread && fabric->sweeps > 1)
        return text_of("No fault is known, but %zu of %s gave no counters.", stats->unread,
                       text_count(stats->ports, "port").s);
    if (!stats->ports && fabric->origin.is_judgeable)
        return text_of("The output lists no fault%s.", but);
    if (!stats->ports)
        return text_of("No link was found.");
    if (unknown_reason(view_state))
        return text_of("No fault is known so far.");
    if (!fabric->has_counters && source_traits(fabric)->sees_own_host)
        return text_of("States and rates show no fault%s. The counters are hidden.", but);
    if (!fabric->has_counters && fabric->linked_ports.count &&
        port_is_own(fabric, fabric->linked_ports.items[0]))
        return text_of("The ports show no fault%s. There are no counters.", but);
    if (!fabric->has_counters)
        return text_of("The topology shows no fault%s. It has no counters.", but);
    if (!fabric->has_interval)
        return text_of("One reading shows no fault%s. A second would show growth.", but);
    if (view_state->sharing.length)
        return text_of("Nothing is broken%s, but %s.", but, view_state->sharing.s);
    return text_of("All is well%s%s: %s read, and no fault among them.",
                   view_state_next(view_state) ? " on this subnet" : "", but,
                   text_count(stats->ports, "port").s);
}
