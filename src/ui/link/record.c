#include "core/history/wording.h"
#include "ui/history/sheet.h"
#include "ui/link/pane.h"

void pane_print_record(const struct pane *pane)
{
    const struct history_entry *entry = history_shown_of(pane->view_state, pane->ends[0]);
    if (!entry)
        return;
    pane_begin_row(pane, "record", PANE_LABEL_WIDTH);
    page_put(pane->page, STYLE_PLAIN, "%s  ", entry->marks);
    page_wrap(pane->page, STYLE_STRONG, entry->record.s);
    if (entry->action == LINK_NONE)
        return;
    pane_begin_row(pane, link_action_name(entry->action), PANE_LABEL_WIDTH);
    page_wrap(pane->page, STYLE_PLAIN, entry->reason.s);
}
