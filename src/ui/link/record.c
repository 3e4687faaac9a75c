#include "core/history/wording.h"
#include "ui/history/sheet.h"
#include "ui/link/pane.h"

void pane_print_record(const struct pane *pane)
{
    const struct history_entry *entry = history_shown_of(pane->view_state, pane->ends[0]);
    if (!entry)
        return;
    pane_begin_row(pane, "last 7 days", PANE_LABEL_WIDTH);
    page_put(pane->page, STYLE_PLAIN, "%s  %s, %s, %s", entry->marks,
             text_count(entry->drops, "drop").s, text_count(entry->errors, "error").s,
             trend_name(entry->trend));
    if (entry->action != LINK_NONE)
        page_put(pane->page, entry->action == LINK_REPAIR ? STYLE_BAD : STYLE_WARNING, ": %s",
                 link_action_name(entry->action));
    if (!entry->record.length)
        return;
    pane_begin_row(pane, "record", PANE_LABEL_WIDTH);
    page_wrap(pane->page, STYLE_STRONG, entry->record.s);
}
