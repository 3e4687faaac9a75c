/* This view lists the links that have had trouble in the last week, the most urgent first. */
#include "core/history/wording.h"
#include "core/model/names.h"
#include "ui/history/sheet.h"
#include "ui/presenter.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <math.h>
#include <string.h>

/* A row's number is its place in the sheet, and its item is the sheet's entry. */
static const struct history_entry *entry_of(const struct row *row)
{
    return row->item;
}

/* A link that the fabric no longer has is known only by its names. */
static bool is_selected(const struct selection *selection, const struct history_entry *entry,
                        const struct port *port)
{
    if (port)
        return selection_has_link(selection, port);
    bool is_named = strcasestr(entry->labels[0], selection->matcher.text) ||
                    strcasestr(entry->labels[1], selection->matcher.text);
    return !selection->hosts.count &&
           (!selection->filter[0] || is_named != selection->matcher.is_negated);
}

static void collect(const struct view_state *view_state, struct table *table)
{
    const struct history_sheet *sheet = history_shown(view_state);
    for (uint32_t i = 0; sheet && i < sheet->entries.count; i++) {
        const struct history_entry *entry = &sheet->entries.items[i];
        const struct port *port = NULL;
        for (int end = 0; end < 2 && !port && !entry->is_retired; end++)
            port = fabric_port(view_state->fabric, entry->ends[end]);
        if (is_selected(&view_state->selection, entry, port))
            table_add(table, (struct row){port, entry, i});
    }
}

static uint64_t identify(const struct row *row)
{
    return key_digest(entry_of(row)->ends[0]) + key_digest(entry_of(row)->ends[1]);
}

static double urgency(const struct view_state *view_state, const struct row *row)
{
    return row->number;
}

static void print_action(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    static const enum style styles[LINK_ACTION_COUNT] = {STYLE_BAD, STYLE_WARNING, STYLE_DIM};
    cell->text = text_of("%s", link_action_name(entry_of(row)->action));
    cell->style = styles[entry_of(row)->action];
}

static void print_near(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    const struct history_entry *entry = entry_of(row);
    const struct port *port = fabric_port(view_state->fabric, entry->ends[0]);
    cell->text = port ? port_label(port) : text_of("%s", entry->labels[0]);
}

static void print_far(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    const struct history_entry *entry = entry_of(row);
    const struct port *port = fabric_port(view_state->fabric, entry->ends[1]);
    cell->text = port ? port_label(port) : text_of("%s", entry->labels[1]);
}

static void print_count(double count, struct cell *cell)
{
    cell->text = text_quantity(count);
    cell->style = count > 0 ? STYLE_PLAIN : STYLE_DIM;
}

static double drops(const struct view_state *view_state, const struct row *row)
{
    return (double)entry_of(row)->drops;
}

static void print_drops(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    print_count(drops(view_state, row), cell);
}

static double errors(const struct view_state *view_state, const struct row *row)
{
    return (double)entry_of(row)->errors;
}

static void print_errors(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    print_count(errors(view_state, row), cell);
}

static double bad_days(const struct view_state *view_state, const struct row *row)
{
    int count = 0;
    for (const char *symbol = entry_of(row)->marks; *symbol; symbol++)
        for (int mark = DAY_INCIDENT; mark <= DAY_DOWN; mark++)
            count += *symbol == day_mark_types[mark].symbol;
    return count;
}

static void print_marks(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    cell->text = text_of("%s", entry_of(row)->marks);
}

static double trend(const struct view_state *view_state, const struct row *row)
{
    return entry_of(row)->trend;
}

static void print_trend(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    static const enum style styles[] = {
        [TREND_QUIET] = STYLE_DIM, [TREND_STEADY] = STYLE_PLAIN, [TREND_WORSENING] = STYLE_WARNING};
    cell->text = text_of("%s", trend_name(entry_of(row)->trend));
    cell->style = styles[entry_of(row)->trend];
}

static double days_to_limit(const struct view_state *view_state, const struct row *row)
{
    return entry_of(row)->days_to_limit;
}

static void print_limit(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    double days = days_to_limit(view_state, row);
    if (!isnan(days))
        cell->text = days > 0 ? text_of("~%.0f d", fmax(days, 1)) : text_of("past");
}

static const struct column action_column = {
    "ACTION", 7, 0, ALIGN_LEFT, .value = urgency, .print = print_action};
static const struct column near_column = {
    "LINK", 10, NAME_WIDTH, ALIGN_PORT, .value = port_rank, .print = print_near};
static const struct column far_column = {
    "TO", 10, NAME_WIDTH, ALIGN_PORT, .value = peer_rank, .print = print_far};
static const struct column drops_column = {
    "DROPS", 5, 0, ALIGN_RIGHT, true, .value = drops, .print = print_drops};
static const struct column errors_column = {
    "ERRORS", 6, 0, ALIGN_RIGHT, true, .value = errors, .print = print_errors};
static const struct column marks_column = {
    "BY DAY", 8, SHEET_DAYS, ALIGN_RIGHT, true, .value = bad_days, .print = print_marks};
static const struct column trend_column = {
    "TREND", 9, 0, ALIGN_LEFT, true, .value = trend, .print = print_trend};
static const struct column limit_column = {
    "LIMIT", 6, 0, ALIGN_RIGHT, .value = days_to_limit, .print = print_limit};

static void print_legend(struct page *page)
{
    page_line(page);
    for (int mark = DAY_CLEAN; mark < DAY_MARK_COUNT; mark++) {
        page_put(page, STYLE_STRONG, " %c", day_mark_types[mark].symbol);
        page_put(page, STYLE_DIM, " %s ", day_mark_types[mark].name);
    }
}

static void print_caption(const struct view_state *view_state, struct page *page)
{
    const struct history_sheet *sheet = history_shown(view_state);
    if (!sheet || sheet->failure.length)
        return;
    page_paragraph(page, 1, STYLE_STRONG, sheet->headline.s);
    /* A host that is clean here may have a bad link in another subnet. */
    bool has_others = view_state->subnet && display_has_several(view_state->subnet->display);
    if (sheet->hosts.length)
        page_paragraph(page, 1, STYLE_PLAIN,
                       text_of("%s%s", sheet->hosts.s,
                               has_others ? " (by this subnet alone; --history judges all)" : "")
                           .s);
    page_paragraph(page, 1, STYLE_DIM, sheet->coverage.s);
    if (sheet->entries.count)
        print_legend(page);
}

static const char *when_empty(const struct view_state *view_state)
{
    const struct history_sheet *sheet = history_shown(view_state);
    if (!view_state->history)
        return "There is no history here: the service keeps one (systemctl enable --now "
               "ibfabtop), as does --record-dir DIR, and --demo=week shows a simulated one.";
    if (!sheet)
        return view_state->history->is_made_up ? "Simulating a week..." : "Reading the history...";
    if (sheet->failure.length)
        return sheet->failure.s;
    return "No link here had trouble while it was watched in the last 7 days.";
}

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    const struct history_entry *entry = entry_of(row);
    struct text text = entry->reason;
    if (entry->serial[0])
        text_join(&text, " ", text_of("The cable is %s.", entry->serial).s);
    return text;
}

static bool has_history(const struct view_state *view_state)
{
    return view_state->history;
}

static enum start_priority start_priority(const struct view_state *view_state)
{
    bool is_demo = view_state->history && view_state->history->is_made_up;
    return is_demo && !view_state->selection.hosts.count ? START_SELECTED : START_NONE;
}

const struct view history_view = {
    .title = "History",
    .help = "the last week: which links to repair, which will fail, which hosts to drain",
    .key = 'W',
    .columns = {{&action_column},
                {&near_column},
                {&far_column, 3},
                {&drops_column},
                {&errors_column},
                {&marks_column, 1},
                {&trend_column, 1},
                {&limit_column, 2}},
    .order = &action_column,
    .collect = collect,
    .when_empty = when_empty,
    .parent = &events_view,
    .earns_tab = has_history,
    .start_priority = start_priority,
    .identify = identify,
    .describe = describe,
    .caption = print_caption,
};
