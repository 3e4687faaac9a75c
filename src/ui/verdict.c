#include "ui/verdict.h"

#include "core/query/absentees.h"

#include <stdlib.h>

/* Why "OK" cannot be said although there is no incident; NULL if it can. */
static const char *doubt(const struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    if (fabric->phase == PHASE_LOST || fabric->phase == PHASE_STALLED)
        return "not live";
    if (!fabric->sweeps || viewing->awaits_reference ||
        (fabric->sweeps < 2 && fabric->origin.kind != ORIGIN_FILES))
        return "looking";
    if (!viewing->vitals.ports)
        return "no link";
    if (fabric->origin.kind == ORIGIN_LOCAL && fabric->phase == PHASE_RUNNING &&
        fabric->phase_text[0])
        return "adapter missing";
    return viewing->vitals.unread            ? "some ports unread"
           : viewing->unmatched_hosts.length ? "hosts missing"
                                             : NULL;
}

static size_t incidents(const struct viewing *viewing)
{
    return viewing->shown.incidents[SEVERITY_ERROR] + viewing->shown.incidents[SEVERITY_WARNING];
}

bool verdict_is_sound(const struct viewing *viewing)
{
    return !incidents(viewing) && !doubt(viewing);
}

static void print(size_t errors, size_t warnings, const char *doubted, struct page *page)
{
    if (errors)
        page_put(page, TONE_BAD, "%zu ERROR%s%s", errors, errors > 1 ? "S" : "",
                 warnings ? "  " : "");
    if (warnings)
        page_put(page, TONE_WARNING, "%s", text_count(warnings, "warning").s);
    if (!errors && !warnings)
        page_put(page, doubted ? TONE_ACCENT : TONE_GOOD, "%s", doubted ? doubted : "OK");
}

void verdict_print(const struct viewing *viewing, struct page *page)
{
    print(viewing->shown.incidents[SEVERITY_ERROR], viewing->shown.incidents[SEVERITY_WARNING],
          doubt(viewing), page);
}

void verdict_print_of_all(const struct viewing *viewing, bool lacks_some, struct page *page)
{
    size_t errors = viewing->shown.incidents[SEVERITY_ERROR],
           warnings = viewing->shown.incidents[SEVERITY_WARNING];
    const char *doubted = lacks_some ? "a subnet unseen" : doubt(viewing);
    absentee_list absentees = {0};
    absentees_add(&absentees, &viewing->shown, viewing->fabric);
    FOR_EACH_OTHER_SUBNET (other, viewing) {
        absentees_add(&absentees, &other->shown, other->fabric);
        errors += other->shown.incidents[SEVERITY_ERROR];
        warnings += other->shown.incidents[SEVERITY_WARNING];
        doubted = doubted ? doubted : doubt(other);
    }
    print(errors, warnings - absentees_repeated(&absentees), doubted, page);
    free(absentees.items);
}

struct text verdict_grounds(const struct viewing *viewing)
{
    const struct fabric *fabric = viewing->fabric;
    const struct vitals *vitals = &viewing->vitals;
    const char *but = viewing->shown.silenced ? ", but for what is silenced" : "";
    if (vitals->unread && fabric->sweeps > 1)
        return text_of("No fault is known, but %zu of %s gave no counters.", vitals->unread,
                       text_count(vitals->ports, "port").s);
    if (!vitals->ports)
        return text_of("There is no link to look at.");
    if (doubt(viewing))
        return text_of("No fault is known so far.");
    if (!fabric->has_counters)
        return text_of("The topology shows no fault%s. It has no counters.", but);
    if (!fabric->has_interval)
        return text_of("One reading shows no fault%s. A second would show growth.", but);
    return text_of("All is well%s%s: %s read, and no fault among them.",
                   viewing->next ? " on this subnet" : "", but,
                   text_count(vitals->ports, "port").s);
}
