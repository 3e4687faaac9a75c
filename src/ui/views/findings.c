/* The findings in whole sentences, for reports and panes. */
#include "ui/browser.h"
#include "ui/views/views.h"

#include "core/model/names.h"
#include "ui/views/outline.h"

#include <curses.h>
#include <stdlib.h>

enum { LABEL_WIDTH = 9, DEEPEST_INDENT = 8 };

static void collect(const struct viewing *viewing, struct table *table)
{
    outline_collect(viewing, table, false);
}

static void print_severity(const struct finding *finding, struct page *page)
{
    page_cell(page,
              finding->ended || finding->silenced ? TONE_DIM : severity_tone(finding->severity),
              LABEL_WIDTH, ALIGN_LEFT,
              finding->silenced ? "silenced"
              : finding->ended  ? "ended"
                                : severity_name(finding->severity));
}

void print_explanation(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                       struct page *page)
{
    struct explanation explanation = finding_explain(fabric, finding);
    int indent = page->width - page_room(page);
    page_wrap(page, finding->ended ? TONE_DIM : TONE_PLAIN, explanation.what.s);
    if (!with_advice)
        return;
    page_line(page);
    page_pad(page, indent);
    page_wrap(page, TONE_ACCENT, explanation.next.s);
}

void print_finding(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                   struct page *page)
{
    print_severity(finding, page);
    print_explanation(fabric, finding, with_advice, page);
}

static void print_victim(const struct row *row, struct page *page)
{
    const struct finding *finding = row->item;
    page_pad(page, LABEL_WIDTH - 1 + 2 * LESSER(row->depth, DEEPEST_INDENT));
    page_put(page, TONE_DIM, "%s ", page->unicode ? "└" : "`");
    page_put(page, finding->ended ? TONE_DIM : TONE_PLAIN, "%s -> %s", port_label(row->port).s,
             finding->peer ? port_label(finding->peer).s : "?");
    page_put(page, TONE_DIM, "  %s %s ticks a packet", finding->ended ? "waited" : "waits",
             text_quantity(finding->evidence.congested.ratio).s);
}

static void print_group(const struct fabric *fabric, const struct row *row, struct page *page)
{
    const struct finding *first = row->item;
    page_put(page, TONE_STRONG, "%u x %s", row->number, finding_types[first->kind].title);
    if (!(row->fold & IS_OPEN) && page_room(page) > 20) {
        struct text example = text_of(", such as: %s", finding_explain(fabric, first).what.s);
        page_cell(page, TONE_DIM, LESSER(page_room(page), page_text_width(page, example.s)),
                  ALIGN_LEFT, example.s);
    }
}

static void print_row(const struct viewing *viewing, const struct row *row, bool selected,
                      bool roomy, struct page *page)
{
    if (row->fold & IS_VICTIM) {
        print_victim(row, page);
        return;
    }
    print_severity(row->item, page);
    page_put(page, TONE_STRONG, "%*s%s", 2 * row->depth, "",
             !(row->fold & HAS_FOLD) || viewing->unfold_alarms ? ""
             : row->fold & IS_OPEN                             ? "[-] "
                                                               : "[+] ");
    if (row->fold & IS_GROUP)
        print_group(viewing->fabric, row, page);
    else
        print_explanation(viewing->fabric, row->item, selected || roomy, page);
}

static const char *when_empty(const struct viewing *viewing)
{
    return "Nothing to report.";
}

const struct view findings_view = {
    .collect = collect, .when_empty = when_empty, .print_row = print_row};
