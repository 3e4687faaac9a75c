#include "ui/history/sheet.h"

#include "core/history/wording.h"
#include "core/model/planes.h"

#include <math.h>

enum { LONGEST_HOST_LIST = 32 };

static struct history_entry entry_of(const struct assessment *assessment,
                                     const struct link_row *row, const struct history_query *query)
{
    struct history_entry entry = {.ends = {row->near->key, row->far->key},
                                  .is_retired =
                                      row->link->retired && row->link->retired <= query->until,
                                  .action = row->action,
                                  .trend = row->trend,
                                  .drops = row->drops,
                                  .errors = row->errors,
                                  .days_to_limit = row->forecast.series ? row->forecast.days : NAN,
                                  .record = link_record_text(row, query),
                                  .reason = text_of("%s", row->reason)};
    text_copy(entry.labels[0], sizeof entry.labels[0], row->near->label);
    text_copy(entry.labels[1], sizeof entry.labels[1], row->far->label);
    text_copy(entry.serial, sizeof entry.serial, row->serial);

    text_copy(entry.marks, sizeof entry.marks, day_marks_text(assessment, row, 1).s);
    return entry;
}

static void name_hosts(const struct assessment *assessment, enum host_action action,
                       const char *verb, struct text *sentence)
{
    hostlist names = {0};
    FOR_EACH (host, &assessment->hosts)
        if (host->action == action)
            hostlist_add(&names, host->name);
    hostlist_sort_unique(&names);
    if (names.count)
        text_join(sentence, "; ",
                  text_of("%s %s", verb, hostlist_text(&names, LONGEST_HOST_LIST).s).s);
    hostlist_release(&names);
}

struct history_sheet history_sheet_of(const struct assessment *assessment,
                                      const struct history_query *query)
{
    struct history_sheet sheet = {.until = query->until,
                                  .is_made_up = assessment->is_made_up,
                                  .headline = assessment_headline(assessment),
                                  .coverage = assessment_coverage(assessment)};
    name_hosts(assessment, HOST_DRAIN, "Drain", &sheet.hosts);
    name_hosts(assessment, HOST_RETURN, sheet.hosts.length ? "return" : "Return", &sheet.hosts);
    FOR_EACH (row, &assessment->links)
        VECTOR_ADD(&sheet.entries, entry_of(assessment, row, query));
    return sheet;
}

const struct history_entry *history_sheet_find(const struct history_sheet *sheet,
                                               struct port_key port)
{
    FOR_EACH (entry, &sheet->entries)
        if (!entry->is_retired &&
            (key_equal(entry->ends[0], port) || key_equal(entry->ends[1], port)))
            return entry;
    return NULL;
}

const struct history_sheet *history_shown(const struct view_state *view_state)
{
    const struct history_sheet *sheet = view_state->history;
    return sheet && sheet->until && sheet->until <= view_state->fabric->sweep.wall ? sheet : NULL;
}

const struct history_entry *history_shown_of(const struct view_state *view_state,
                                             const struct port *port)
{
    const struct history_sheet *sheet = history_shown(view_state);
    const struct history_entry *entry = sheet ? history_sheet_find(sheet, port_key(port)) : NULL;
    FOR_EACH_PLANE (plane, port)
        if (sheet && !entry)
            entry = history_sheet_find(sheet, port_key(plane));
    return entry;
}
