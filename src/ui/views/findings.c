/* The findings in whole sentences, for reports and panes. */
#include "ui/views/views.h"

#include "core/model/names.h"
#include "ui/link/isolation.h"
#include "ui/report/period_report.h"
#include "ui/views/outline.h"

enum { LABEL_WIDTH = 9, DEEPEST_INDENT = 8 };

static void collect(const struct view_state *view_state, struct table *table)
{
    outline_collect(view_state, table, false);
}

static void print_severity(const struct finding *finding, struct page *page)
{
    if (finding->silenced || finding->ended)
        page_cell(page, STYLE_DIM, LABEL_WIDTH, ALIGN_LEFT,
                  finding->silenced ? "silenced" : "ended");
    else
        page_cell(page, severity_style(finding->severity), LABEL_WIDTH, ALIGN_LEFT,
                  severity_name(finding->severity));
}

struct text incident_text(const struct fabric *fabric, const struct finding *part)
{
    struct explanation whole = finding_explain(fabric, finding_primary(part));
    return text_of("%s (%s)", whole.where.s, whole.brief.s);
}

/* An incident has one next step. A part's own would repeat it, or could contradict it. */
struct text incident_advice(const struct fabric *fabric, const struct finding *finding)
{
    return finding_explain(fabric, finding_primary(finding)).next;
}

void print_explanation(const struct fabric *fabric, const struct finding *finding, bool with_advice,
                       struct page *page)
{
    struct text what = finding_explain(fabric, finding).what;
    int indent = page_column(page);
    page_wrap(page, finding->ended ? STYLE_DIM : STYLE_PLAIN, what.s);
    if (!with_advice)
        return;
    if (finding->part_of)
        page_paragraph(page, indent, STYLE_DIM,
                       text_of("Part of %s.", incident_text(fabric, finding).s).s);
    page_paragraph(page, indent, STYLE_ACCENT, incident_advice(fabric, finding).s);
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
    page_pad(page, LABEL_WIDTH - 1 + 2 * MIN(row->depth, DEEPEST_INDENT));
    page_put(page, STYLE_DIM, "%s ", page->unicode ? "└" : "`");
    page_put(page, finding->ended ? STYLE_DIM : STYLE_PLAIN, "%s -> %s", port_label(row->port).s,
             finding->peer ? port_label(finding->peer).s : "?");
    page_put(page, STYLE_DIM, "  %s %s ticks per packet", finding->ended ? "waited" : "waits",
             text_quantity(finding->evidence.congested.ratio).s);
}

static void print_group(const struct fabric *fabric, const struct row *row, struct page *page)
{
    const struct finding *first = row->item;
    page_put(page, STYLE_STRONG, "%u x %s", row->number, finding_types[first->kind].title);
    if (!(row->fold & IS_OPEN) && page_room(page) > 20) {
        struct text example = text_of(", such as: %s", finding_explain(fabric, first).what.s);
        page_cell(page, STYLE_DIM, MIN(page_room(page), page_text_width(page, example.s)),
                  ALIGN_LEFT, example.s);
    }
}

static void print_row(const struct view_state *view_state, const struct row *row, bool selected,
                      bool roomy, struct page *page)
{
    if (row->fold & IS_VICTIM) {
        print_victim(row, page);
        return;
    }
    print_severity(row->item, page);
    page_put(page, STYLE_STRONG, "%*s", 2 * row->depth, "");
    if (row->fold & HAS_FOLD && !view_state->unfold_alarms)
        page_put(page, STYLE_STRONG, "%s ", row->fold & IS_OPEN ? "[-]" : "[+]");
    if (row->fold & IS_GROUP) {
        print_group(view_state->fabric, row, page);
        return;
    }
    int indent = page_column(page);
    const struct finding *finding = row->item;
    print_explanation(view_state->fabric, finding, !finding->part_of, page);
    if (!isolation_is_repeated(finding))
        isolation_print(view_state->fabric, finding, indent, page);
    if (!view_state->period || row->depth)
        return;
    struct text episodes = period_episodes_text(view_state->period, row->item);
    if (!episodes.length)
        return;
    page_line(page);
    page_pad(page, indent);
    page_put(page, STYLE_DIM, "%s", episodes.s);
}

const struct view findings_view = {
    .collect = collect, .empty_text = "Nothing to report.", .print_row = print_row};
