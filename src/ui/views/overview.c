/* The first screen: the incidents by harm, a line each, and panels in the room that they leave. */
#include "core/base/sort_list.h"
#include "core/findings/subjects.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "ui/format.h"
#include "ui/link/link_pane.h"
#include "ui/map/grid.h"
#include "ui/table.h"
#include "ui/ui_state.h"
#include "ui/verdict.h"
#include "ui/views/outline.h"
#include "ui/views/views.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What the Overview shows beneath its incidents: a map, the traffic, and the busiest parts. */

enum { AXIS_WIDTH = 11, FIGURE_WIDTH = 11 };

static bool has_traffic(const struct summary_stats *stats)
{
    for (int age = 0; age < TRAFFIC_LENGTH; age++)
        if (stats->traffic[age] > 0)
            return true;
    return false;
}

/* Two hosts back to back are their link, and how it came to its rate is the whole story. */
static void draw_only_link(const struct view_state *view_state, struct page *page, int height)
{
    size_t end = page->lines.count + height;
    if (view_state->fabric->counts.links != 1 || !view_state->fabric->linked_ports.count)
        return;
    link_pane_print_rates(view_state, view_state->fabric->linked_ports.items[0], page);
    page_set_height(page, MIN(page->lines.count, end));
}

static void draw_traffic(const struct view_state *view_state, struct page *page, int height)
{
    const struct summary_stats *stats = &view_state->stats;
    double top = traffic_scale(stats);
    int rows = height - 1, room = page->width - AXIS_WIDTH - 1;
    if (!source_traits(view_state->fabric)->has_sweeps || !has_traffic(stats))
        return;
    page_rule(page, text_of("what the hosts sent, over %s",
                            format_age(view_state->fabric->sweep.delay * HISTORY_LENGTH).s)
                        .s);
    for (int row = rows - 1; row >= 0; row--) {
        page_line(page);
        page_cell(page, STYLE_DIM, AXIS_WIDTH - 1, ALIGN_RIGHT,
                  row == rows - 1 ? format_bit_rate(top).s
                  : row           ? ""
                                  : "0");
        page_pad(page, AXIS_WIDTH);
        for (int column = room - 1; column >= 0; column--)
            page_put(page, STYLE_ACCENT, "%s",
                     line_glyph(stats->traffic[column * TRAFFIC_LENGTH / room] / top * rows - row,
                                row == rows - 1, page->unicode));
    }
}

static void list_links(const struct view_state *view_state, struct page *page, int count)
{
    page_rule(page, "busiest links");
    for (int i = 0; i < MIN(count, BUSIEST_LINKS) && view_state->stats.busiest[i]; i++) {
        const struct port *port = view_state->stats.busiest[i];
        int name_width = MIN((page->width - 10) / 2, view_state->fabric->longest_label);
        page_line(page);
        page_pad(page, 1);
        page_cell(page, STYLE_PLAIN, name_width, ALIGN_PORT, port_label(port).s);
        page_put(page, STYLE_DIM, " %s ", page->unicode ? "→" : ">");
        page_cell(page, STYLE_PLAIN, name_width, ALIGN_PORT,
                  port->peer ? port_label(port->peer).s : "?");
        page_cell(page, STYLE_PLAIN, 5, ALIGN_RIGHT, format_percent(port->latest.load).s);
    }
}

static void list_hosts(const struct view_state *view_state, struct page *page, int count)
{
    sort_list order = {0};
    FOR_EACH (host, &view_state->hosts.hosts)
        if (host->moved.tx + host->moved.rx > 0)
            VECTOR_ADD(&order,
                       (struct sort_item){sort_key(host->moved.tx + host->moved.rx, true), host});
    sort_list_sort(&order);
    page_rule(page, "busiest hosts: TX, RX");
    for (size_t i = 0; i < MIN(order.count, (size_t)count); i++) {
        const struct host_traffic *host = order.items[i].item;
        page_line(page);
        page_pad(page, 1);
        page_cell(page, STYLE_PLAIN,
                  MIN(page->width - 2 * FIGURE_WIDTH - 1, view_state->fabric->longest_label),
                  ALIGN_LEFT, host_name(host->host).s);
        page_cell(page, STYLE_PLAIN, FIGURE_WIDTH, ALIGN_RIGHT, format_bit_rate(host->moved.tx).s);
        page_cell(page, STYLE_PLAIN, FIGURE_WIDTH, ALIGN_RIGHT, format_bit_rate(host->moved.rx).s);
    }
    free(order.items);
}

static void draw_busiest(const struct view_state *view_state, struct page *page, int height)
{
    if (!view_state->stats.busiest[0])
        return;
    struct page left = page_like(page, page->width * 9 / 16),
                right = page_like(page, page->width - left.width - 1);
    list_links(view_state, &left, height - 1);
    list_hosts(view_state, &right, height - 1);
    page_beside(page, &left, &right);
    page_release(&left);
    page_release(&right);
}

static void draw_hosts(const struct view_state *view_state, struct page *page, int height)
{
    struct grid grid = grid_build(
        view_state,
        &(struct grid_request){.width = page->width, .height = height, .hosts_only = true});
    if (grid.lines.count <= (size_t)height && view_state->hosts.hosts.count > 2)
        grid_draw(&grid, page, NULL);
    grid_release(&grid);
}

static void draw_own_ports(const struct view_state *view_state, struct page *page, int height)
{
    const struct fabric *fabric = view_state->fabric;
    if (!source_traits(fabric)->sees_own_host || fabric->linked_ports.count >= (size_t)height)
        return;
    page_rule(page, "ports: TX, RX");
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        struct rates rates = view_state_rates(view_state, port);
        struct error_summary trouble = port_error_summary(port);
        page_line(page);
        page_pad(page, 1);
        page_cell(page, STYLE_PLAIN, MIN(page->width / 3, fabric->longest_label), ALIGN_PORT,
                  port_label(port).s);
        page_cell(page, STYLE_DIM, FIGURE_WIDTH, ALIGN_RIGHT, link_rate_text(port).s);
        page_cell(page, STYLE_PLAIN, FIGURE_WIDTH, ALIGN_RIGHT, format_bit_rate(rates.tx).s);
        page_cell(page, STYLE_PLAIN, FIGURE_WIDTH, ALIGN_RIGHT, format_bit_rate(rates.rx).s);
        page_put(page, trouble.style, "  %s", trouble.title);
    }
}

struct panel {
    void (*draw)(const struct view_state *view_state, struct page *page,
                 int height); /* or nothing */
    int least, most;
};

/* As many as fit in `height` lines. On a calm fabric the busiest parts come first. */
static void panels_draw(const struct view_state *view_state, struct page *page, size_t height,
                        bool is_calm)
{
    static const struct panel only_link = {draw_only_link, 4, 14},
                              own_ports = {draw_own_ports, 2, 24}, hosts = {draw_hosts, 2, 10},
                              traffic = {draw_traffic, 4, 6}, busiest = {draw_busiest, 4, 9};
    const struct panel *order[] = {&own_ports, &only_link, is_calm ? &traffic : &hosts,
                                   is_calm ? &busiest : &traffic, is_calm ? &hosts : &busiest};
    size_t end = page->lines.count + height;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        int room = (int)(end - page->lines.count),
            gap = room > order[i]->most || (room > order[i]->least && !is_calm && i);
        size_t before = page->lines.count;
        if (room < order[i]->least)
            continue;
        page_set_height(page, before + gap);
        order[i]->draw(view_state, page, MIN(room - gap, order[i]->most));
        if (page->lines.count == before + gap)
            page_set_height(page, before);
    }
}

enum { DEEPEST_INDENT = 3, DETAIL_LINES = 4, GROUNDS_LINES = 3, MOST_OF_ANOTHER = 3 };

static void collect(const struct view_state *view_state, struct table *table)
{
    outline_collect(view_state, table, true);
}

static const struct finding *finding_of(const struct row *row)
{
    return row->fold & IS_GROUP ? NULL : row->item;
}

static enum style style_of(const struct view_state *view_state, const struct row *row)
{
    const struct finding *finding = row->item;
    if (finding->ended || finding->silenced || row->fold & (IS_VICTIM | IS_NOTES))
        return STYLE_DIM;
    return severity_style(
        row->fold & IS_GROUP ? finding->severity
                             : shown_max_severity(&view_state->shown, view_state->fabric, finding));
}

static void print_mark(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->style = style_of(view_state, row);
    cell->text = text_of("%s", cell->style == STYLE_BAD       ? "!!"
                               : cell->style == STYLE_WARNING ? "!"
                                                              : "");
}

/* A fault that was there at the first look is at least that old. */
static void print_age(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    const struct fabric *fabric = view_state->fabric;
    const struct finding *finding = row->item;
    micros age = MAX(fabric->now - finding->since, SECOND);
    cell->style = STYLE_DIM;
    if (row->fold & IS_NOTES || finding->severity == SEVERITY_INFO)
        return;
    if (finding->silenced || finding->ended)
        cell->text = text_of("%s", finding->ended ? "ended" : "silenced");
    else if (source_traits(fabric)->has_clock)
        cell->text = text_of(
            "%s%s", finding->since <= fabric->started + fabric->sweep.delay * 3 / 2 ? ">" : "",
            format_age(age).s);
}

/* The findings of a group may share a host or a link, and may be of switches as well as hosts. */
static struct text group_where(const struct view_state *view_state, const struct row *group)
{
    if (group->fold & IS_NOTES)
        return text_count(group->number, "note");
    struct subjects subjects = {0};
    const struct finding *finding = group->item;
    for (uint32_t seen = 0; seen < group->number; finding += 1 + finding->parts) {
        if (!view_state_shows_finding(view_state, finding))
            continue;
        subjects_add(&subjects, finding);
        seen++;
    }
    struct text where = subjects_text(&subjects);
    subjects_release(&subjects);
    return where;
}

static void print_where(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    const struct finding *finding = row->item;
    const char *fold = !(row->fold & HAS_FOLD) ? " "
                       : row->fold & IS_OPEN   ? (cell->unicode ? "▾" : "-")
                                               : (cell->unicode ? "▸" : "+");
    struct text where = !(row->fold & IS_GROUP) ? finding_explain(view_state->fabric, finding).where
                                                : group_where(view_state, row);
    cell->text = text_of("%*s%s%s", MIN(row->depth, DEEPEST_INDENT), "", fold, where.s);
    cell->style = style_of(view_state, row) == STYLE_DIM ? STYLE_DIM
                  : row->depth                           ? STYLE_PLAIN
                                                         : STYLE_STRONG;
}

/* As mere information, these kinds tell of what is on record or is too slight to matter. */
static const char *title_of(const struct finding *finding)
{
    static const char *const notes[FINDING_KIND_COUNT] = {
        [FINDING_PHYSICAL_ERRORS] = "old or rare errors",
        [FINDING_LINK_FLAP] = "old link-downs",
        [FINDING_DISCARDS] = "old discards",
    };
    if (finding->severity == SEVERITY_INFO && notes[finding->kind])
        return notes[finding->kind];
    if (finding->severity == SEVERITY_WARNING && finding->kind == FINDING_PHYSICAL_ERRORS)
        return "a few errors each";
    return finding_types[finding->kind].title;
}

static struct text kinds_of_notes(const struct view_state *view_state)
{
    struct text kinds = {0};
    finding_set named = 0;
    FOR_EACH (each, &view_state->shown.findings) {
        const struct finding *note = *each;
        if (note->severity > SEVERITY_INFO || note->part_of || named & FINDING_BIT(note->kind))
            continue;
        named |= FINDING_BIT(note->kind);
        text_join(&kinds, ", ", title_of(note));
    }
    return kinds;
}

/* Those of a group are told of in their own words, if these are the same for all. */
static struct text group_brief(const struct view_state *view_state, const struct row *row)
{
    enum { MOST_COMPARED = 50 };
    const struct finding *first = row->item, *finding = first;
    struct text brief = finding_explain(view_state->fabric, first).brief;
    for (uint32_t seen = 0; seen < row->number; finding += 1 + finding->parts) {
        if (!view_state_shows_finding(view_state, finding))
            continue;
        if (seen++ == MOST_COMPARED ||
            strcmp(finding_explain(view_state->fabric, finding).brief.s, brief.s) != 0)
            return text_of("%s", title_of(first));
    }
    return text_of("each: %s", brief.s);
}

static void print_what(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = row->fold & IS_NOTES   ? kinds_of_notes(view_state)
                 : row->fold & IS_GROUP ? group_brief(view_state, row)
                                        : finding_explain(view_state->fabric, row->item).brief;
    cell->style = style_of(view_state, row);
}

static void print_impact(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    if (!(row->fold & IS_GROUP))
        cell->text = finding_explain(view_state->fabric, row->item).impact;
    /* The jobs come last, and are left to the detail where they would be cut short. */
    const char *jobs = strstr(cell->text.s, ", job");
    if (jobs && cell->text.length > (size_t)cell->width)
        cell->text = text_of("%.*s", (int)(jobs - cell->text.s), cell->text.s);
    cell->style = style_of(view_state, row) == STYLE_DIM ? STYLE_DIM : STYLE_PLAIN;
}

// clang-format off
static const struct column
    mark_column  = {"",       2,  0,  ALIGN_LEFT,  .print = print_mark},
    age_column   = {"FOR",    8,  0,  ALIGN_RIGHT, .print = print_age},
    where_column = {" WHERE", 17, 26, ALIGN_PORT,  .print = print_where},
    what_column  = {"WHAT",   27, 44, ALIGN_LEFT,  .print = print_what},
    impact_column  = {"HARM",   17, 32, ALIGN_LEFT,  .print = print_impact};
// clang-format on

/* The worst incidents of each other subnet, so that one screen has them all. */
static void draw_other_subnets(const struct view_state *view_state, struct page *page, size_t end)
{
    FOR_EACH_OTHER_SUBNET (other, view_state) {
        size_t told = 0;
        FOR_EACH (each, &other->shown.findings) {
            if (!finding_is_incident(*each) || (*each)->ended || told++ >= MOST_OF_ANOTHER ||
                page->lines.count >= end)
                continue;
            struct explanation explanation = finding_explain(other->fabric, *each);
            page_line(page);
            page_put(page, STYLE_DIM, " on %s: ", view_state_label(other));
            page_put(page, severity_style((*each)->severity), "%s  %s", explanation.where.s,
                     explanation.brief.s);
        }
    }
}

static void draw(struct table *table, struct view_state *view_state, struct page *page,
                 size_t height)
{
    const size_t *incidents = view_state->shown.incidents;
    bool is_calm = !incidents[SEVERITY_ERROR] && !incidents[SEVERITY_WARNING];
    size_t end = page->lines.count + height;
    if (is_calm && height > GROUNDS_LINES + 1) {
        page_line(page);
        page_line(page);
        page_put(page, verdict_is_sound(view_state) ? STYLE_GOOD : STYLE_ACCENT, "  %s",
                 verdict_grounds(view_state).s);
        page_line(page);
    }
    if (table->sorted.count)
        table_draw(table, view_state, page, MIN(table->sorted.count + 1, end - page->lines.count));
    draw_other_subnets(view_state, page, end);
    panels_draw(view_state, page, end - page->lines.count, is_calm);
}

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    if (!(row->fold & IS_GROUP))
        return (struct text){0};
    return text_of("%s Enter %s them. The first: %s",
                   row->fold & IS_NOTES ? "These raise no alarm." : "These are alike.",
                   row->fold & IS_OPEN ? "folds" : "lists",
                   finding_explain(view_state->fabric, row->item).what.s);
}

static void toggle_fold(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    if (row)
        outline_toggle(ui->view_state, row);
    ui->table_stale = true;
}

/* An incident that takes in a whole host opens all its adapters. */
static void open_row(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    const struct finding *finding = row ? finding_of(row) : NULL;
    const struct port *link = !finding                ? NULL
                              : finding->related_port ? finding->related_port
                                                      : finding->port;
    bool of_a_host = link && link_host(link) &&
                     (finding->kind == FINDING_HOST_DOWN || finding->kind == FINDING_UNEVEN_LINKS ||
                      (finding->kind == FINDING_UNRESPONSIVE && finding->same_kind_count));
    if (of_a_host)
        open_host(ui, link_host(link));
    else
        (row && !finding ? toggle_fold : open_port)(ui, 0);
}

static const struct binding bindings[] = {
    // clang-format off
    {{KEY_RIGHT, KEY_LEFT}, toggle_fold, 0, TABLES,
     "Left Right", "in the Overview: close or open an incident's parts"},
    {ENTER_KEYS, open_row, 0, TABLES},
    {{0}},
    // clang-format on
};

const struct view overview_view = {
    .title = "Overview",
    .help = "the incidents by harm, and what to do about each",
    .key = '0',
    .columns =
        {{&mark_column}, {&age_column}, {&where_column}, {&what_column}, {&impact_column, 1}},
    .collect = collect,
    .empty_text = "",
    .draw = draw,
    .identify = outline_identify,
    .finding_of = finding_of,
    .describe = describe,
    .detail_lines = DETAIL_LINES,
    .bindings = bindings,
};
