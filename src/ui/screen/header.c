#include "ui/screen/frame.h"

#include "ui/format.h"
#include "ui/summary.h"
#include "ui/verdict.h"
#include "ui/views/views.h"

#include <math.h>
#include <stdlib.h>

enum { ROOMY = 120, TALL = 30, SPARK_WIDTH = 12 };

/* Left out if it would take any of the `reserved` columns. */
static void put_if_room(struct page *page, enum style style, const char *text, int reserved)
{
    if (page_text_width(page, text) + 2 <= page_room(page) - reserved)
        page_put(page, style, "%s%s", page_column(page) ? "  " : "", text);
}

static void draw_title(const struct ui_state *ui, struct page *page)
{
    const struct view_state *view_state = ui->view_state;
    const struct fabric *fabric = view_state->fabric;
    struct page right = page_like(page, page->width);
    verdict_print_of_all(view_state, ui->subnet->display->open_errors.length, &right);
    put_if_room(&right, STYLE_DIM,
                (page->width >= ROOMY ? format_date : format_clock)(fabric, fabric->now).s,
                page->width / 4);
    int reserved = page_column(&right) + 2;
    right.width = page_column(&right);

    struct page left = page_like(page, page->width - reserved);
    page_put(&left, STYLE_STRONG, "ibfabtop");
    put_if_room(&left, STYLE_PLAIN,
                text_of("%.*s", page->width / 4, view_state_label(view_state)).s, 0);
    if (fabric->counts.switches)
        put_if_room(&left, STYLE_DIM, text_count(fabric->counts.chassis, "switch").s, 0);
    if (fabric->hosts.count)
        put_if_room(&left, STYLE_DIM, text_count(fabric->hosts.count, "host").s, 0);
    put_if_room(&left, STYLE_DIM, summary_links_text(fabric).s, 0);
    page_beside(page, &left, &right);
    page_release(&left);
    page_release(&right);
}

static void put_traffic(const struct view_state *view_state, struct page *page)
{
    const struct throughput *moved = &view_state->hosts.moved;
    bool as_rate = view_state->scope == SCOPE_INTERVAL && !isnan(moved->tx);
    if (isnan(moved->tx_bytes))
        return;
    if (view_state->selection.hosts.count)
        page_put(page, STYLE_DIM, "%s ", text_count(view_state->hosts.hosts.count, "host").s);
    page_put(page, STYLE_DIM, "TX ");
    page_put(page, STYLE_PLAIN, "%s%s", view_state->hosts.unknown_links ? ">" : "",
             (as_rate ? format_bit_rate(moved->tx) : format_bytes(moved->tx_bytes)).s);
    if (!as_rate || !source_traits(view_state->fabric)->has_sweeps)
        return;
    page_pad(page, MAX(page_column(page) + 1, 14));
    for (int age = SPARK_WIDTH * (page->width >= ROOMY ? 2 : 1) - 1; age >= 0; age--)
        page_put(
            page, STYLE_DIM, "%s",
            thin_spark_glyph(view_state->stats.traffic[age] / traffic_scale(&view_state->stats),
                             page->unicode));
}

static void put_silences(const struct view_state *view_state, struct page *page)
{
    size_t unmatched = 0;
    struct text text = {0};
    FOR_EACH (note, &view_state->subnet->display->rule_matches)
        unmatched += note->match == RULE_UNMATCHED;
    if (view_state->shown.silenced)
        text = text_of("%zu silenced", view_state->shown.silenced);
    if (unmatched)
        text_join(&text, ", ", text_of("%s unmatched", text_count(unmatched, "rule").s).s);
    if (text.length)
        put_if_room(page, unmatched ? STYLE_WARNING : STYLE_PLAIN,
                    text_of("%s (%c)", text.s, silences_view.key).s, 0);
}

static void draw_summary(const struct view_state *view_state, struct page *page)
{
    const struct fabric *fabric = view_state->fabric;
    double stall = view_state->stats.worst_stall;
    page_line(page);
    if (view_state->scope != SCOPE_INTERVAL && fabric->has_counters) {
        page_put(page, STYLE_INVERSE, "%s", view_state_scope_text(view_state).s);
        page_put(page, STYLE_PLAIN, "  ");
    }
    put_traffic(view_state, page);
    if (!isnan(stall) && view_state->scope == SCOPE_INTERVAL)
        put_if_room(page, stall >= LEAST_SHOWN_STALL ? STYLE_PLAIN : STYLE_DIM,
                    text_of("worst switch stall %s", format_percent(stall).s).s, 0);
    put_silences(view_state, page);
    if (fabric->sm != SM_UNKNOWN)
        put_if_room(page, fabric->sm == SM_ABSENT ? STYLE_BAD : STYLE_DIM,
                    summary_manager_text(fabric).s, 0);
    if (fabric->sweep.delay)
        put_if_room(page, STYLE_DIM, text_of("every %g s", to_seconds(fabric->sweep.delay)).s, 0);
    if (!page_column(page))
        page_set_height(page, page->lines.count - 1);
}

static void put_badge(struct page *page, enum style style, const char *text)
{
    page_put(page, style, "%s", text);
    page_put(page, STYLE_PLAIN, " ");
}

/* The recording from end to end, with a mark where an incident began, and a cursor. */
static void put_timeline(const struct view_state *view_state, struct page *page)
{
    const struct timeline *timeline = view_state->timeline;
    micros now = view_state->fabric->sweep.wall, last = MAX(timeline->last, now),
           span = last - timeline->first;
    enum time_form form = span > DAY / 2 ? WITH_WEEKDAY : TIME_ALONE;
    struct text from = format_wall(timeline->first, form), to = format_wall(last, form);
    int cells = page_room(page) - (int)(from.length + to.length) - 2;
    if (!timeline->first || span <= 0 || cells < SPARK_WIDTH)
        return;
    bool *marked = allocate(cells, sizeof *marked);
    double cells_a_micro = (cells - 1) / (double)span;
    FOR_EACH (event, &timeline->events)
        marked[lround((double)CLAMP(event->time - timeline->first, 0, span) * cells_a_micro)] |=
            event->kind == EVENT_FINDING_BEGAN;
    long cursor = lround((double)CLAMP(now - timeline->first, 0, span) * cells_a_micro);
    page_put(page, STYLE_DIM, "%s ", from.s);
    for (int cell = 0; cell < cells; cell++) {
        if (cell == cursor)
            page_put(page, STYLE_INVERSE, "%s", marked[cell] ? "!" : "|");
        else if (marked[cell])
            page_put(page, STYLE_WARNING, "!");
        else
            page_put(page, STYLE_DIM, "%s", page->unicode ? "─" : "-");
    }
    page_put(page, STYLE_DIM, " %s", to.s);
    free(marked);
}

/* Whatever makes the screen show something other than the whole live fabric. */
static void draw_modes(const struct ui_state *ui, struct page *page)
{
    const struct view_state *view_state = ui->view_state;
    const struct view *view = ui->table->view;
    struct source *source = ui->subnet->source;
    page_line(page);
    if (source->act)
        put_badge(page, STYLE_BAD, "WRITES ALLOWED");
    if (ui->frozen)
        put_badge(page, STYLE_INVERSE, " FROZEN: Space resumes ");
    if (source->position)
        put_badge(page, STYLE_INVERSE,
                  text_of(" %s ", source->position(source, ui_cached_snapshot(ui)).s).s);
    if (view_state->selection.filter[0])
        put_badge(page, STYLE_INVERSE, text_of(" filter: %s ", view_state->selection.filter).s);
    if (view->badge && view->badge(view_state))
        put_badge(page, STYLE_INVERSE, text_of(" %s ", view->badge(view_state)).s);
    if (view_state->timeline)
        put_timeline(view_state, page);
    if (page_room(page) == page->width)
        page_set_height(page, page->lines.count - 1);
}

/* Where room is short, a tab loses its count and then the blank after its key, before its name. */
enum tab_style { SPACIOUS, COUNTED, ABBREVIATED, MARKED, TIGHT, CLIPPED, BARE };
enum { CLIPPED_TITLE = 4 };

static void put_tab(const struct view *view, struct tab_count count, enum tab_style style,
                    bool is_current, struct page *page)
{
    const char *title = style >= ABBREVIATED && view->short_title ? view->short_title : view->title;
    int start = page_column(page);
    if (is_current) {
        page_put(page, STYLE_INVERSE, "%c %s", view->key, title);
    } else {
        page_put(page, style == TIGHT || style == CLIPPED ? STYLE_ACCENT : STYLE_DIM, "%c%s",
                 view->key, style >= TIGHT ? "" : " ");
        if (style != BARE)
            page_put(page, STYLE_PLAIN, "%.*s", style == CLIPPED ? CLIPPED_TITLE : page->width,
                     title);
    }
    enum style count_style = is_current ? STYLE_INVERSE : severity_style(count.worst);
    if (count.rows && style < MARKED)
        page_put(page, count_style, "(%zu)", count.rows);
    else if (count.rows && count.worst)
        page_put(page, count_style, "!");
    page_click_area(page, start, AREA_KEY, (size_t)view->key);
}

static void draw_tabs_in_style(const struct ui_state *ui, const struct tab_count *counts,
                               enum tab_style style, struct page *page)
{
    const struct view *current = view_tab(ui->table->view, ui->view_state);
    page_line(page);
    FOR_EACH (table, &ui->tables) {
        if (view_tab(table->view, ui->view_state) != table->view)
            continue;
        if (page_column(page))
            page_put(page, STYLE_PLAIN, "%s", style == SPACIOUS ? "  " : " ");
        put_tab(table->view, counts[table - ui->tables.items], style, table->view == current, page);
    }
}

static void draw_tabs(const struct ui_state *ui, struct page *page)
{
    struct tab_count *counts = allocate(ui->tables.count, sizeof *counts);
    struct page trial = page_like(page, UNBOUNDED_WIDTH);
    FOR_EACH (table, &ui->tables)
        if (table->view->counted && !table->view->parent)
            counts[table - ui->tables.items] = view_count(table->view, ui->view_state);
    for (int style = SPACIOUS; style <= BARE && (!style || page_column(&trial) > page->width);
         style++)
        draw_tabs_in_style(ui, counts, style, &trial);
    page_append(page, &trial, trial.lines.count - 1, 1);
    page_release(&trial);
    free(counts);
}

/* Each subnet has its own verdict. The one that the views show stands out. */
static void draw_subnets(const struct ui_state *ui, struct page *page)
{
    page_line(page);
    FOR_EACH_SUBNET (subnet, ui->subnet->display) {
        page_put(page, subnet == ui->subnet ? STYLE_INVERSE : STYLE_PLAIN, "%s",
                 view_state_label(&subnet->view_state));
        page_put(page, STYLE_PLAIN, " ");
        verdict_print(&subnet->view_state, page);
        page_put(page, STYLE_PLAIN, "   ");
    }
    page_put(page, STYLE_DIM, "S: next subnet");
}

/* With --job this is the answer that the operator came for, so every view has it. */
static void draw_sharing(const struct view_state *view_state, struct page *page)
{
    if (!view_state->fabric->policy->job || !view_state->sharing.length)
        return;
    page_line(page);
    page_wrap(page, STYLE_ACCENT, text_of("J%s.", view_state->sharing.s + 1).s);
}

void header_draw(const struct ui_state *ui, struct page *page)
{
    bool on_table = ui->layer == LAYER_TABLE;
    draw_title(ui, page);
    if (view_state_next(ui->view_state))
        draw_subnets(ui, page);
    if (ui->subnet->display->open_errors.length) {
        page_line(page);
        page_wrap(page, STYLE_BAD,
                  text_of("Not watched: %s.", ui->subnet->display->open_errors.s).s);
    }
    /* A link's pane needs the room more. */
    if (on_table || ui->height > TALL)
        draw_summary(ui->view_state, page);
    draw_modes(ui, page);
    summary_print_caveats(ui->view_state, page, ui->table->view->shows_ratios && on_table);
    if (!on_table)
        return;
    draw_sharing(ui->view_state, page);
    draw_tabs(ui, page);
}
