#include "ui/screen/header.h"

#include "core/model/host.h"
#include "ui/format.h"
#include "ui/summary.h"
#include "ui/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROOMY = 120, TALL = 30, SPARK_WIDTH = 12 };

/* Left out if it would take any of the `reserved` columns. */
static void put_if_room(struct page *page, enum tone tone, const char *text, int reserved)
{
    if (page_text_width(page, text) + 2 <= page_room(page) - reserved)
        page_put(page, tone, "%s%s", page_column(page) ? "  " : "", text);
}

static void draw_title(const struct browser *browser, struct page *page)
{
    const struct viewing *viewing = browser->viewing;
    const struct fabric *fabric = viewing->fabric;
    struct page right = page_like(page, page->width);
    verdict_print_of_all(viewing, browser->session->first->unseen.length, &right);
    put_if_room(&right, TONE_DIM,
                (page->width >= ROOMY ? format_date : format_clock)(fabric, fabric->now).s,
                page->width / 4);
    int reserved = page_column(&right) + 2;
    right.width = page_column(&right);

    struct page left = page_like(page, page->width - reserved);
    page_put(&left, TONE_STRONG, "ibfabtop");
    put_if_room(&left, TONE_PLAIN, text_of("%.*s", page->width / 4, viewing_label(viewing)).s, 0);
    if (fabric->census.switches)
        put_if_room(&left, TONE_DIM, text_count(fabric->census.switches, "switch").s, 0);
    if (fabric->hosts.count)
        put_if_room(&left, TONE_DIM, text_count(fabric->hosts.count, "host").s, 0);
    put_if_room(&left, TONE_DIM, text_count(fabric->census.links, "link").s, 0);
    page_beside(page, &left, &right);
    page_release(&left);
    page_release(&right);
}

static void put_traffic(const struct viewing *viewing, struct page *page)
{
    const struct throughput *moved = &viewing->hosts.moved;
    bool as_rate = viewing->scope == SCOPE_INTERVAL && !isnan(moved->tx);
    if (isnan(moved->tx_bytes))
        return;
    if (viewing->selection.hosts.count)
        page_put(page, TONE_DIM, "%s ", text_count(viewing->hosts.hosts.count, "host").s);
    page_put(page, TONE_DIM, "TX ");
    page_put(page, TONE_PLAIN, "%s%s", viewing->hosts.unknown_links ? ">" : "",
             (as_rate ? format_bit_rate(moved->tx) : format_bytes(moved->tx_bytes)).s);
    if (!as_rate || viewing->fabric->origin.kind == ORIGIN_FILES)
        return;
    page_pad(page, GREATER(page_column(page) + 1, 14));
    for (int age = SPARK_WIDTH * (page->width >= ROOMY ? 2 : 1) - 1; age >= 0; age--)
        page_put(page, TONE_DIM, "%s",
                 thin_spark_glyph(viewing->vitals.traffic[age] / traffic_scale(&viewing->vitals),
                                  page->unicode));
}

static void draw_figures(const struct viewing *viewing, struct page *page)
{
    const struct fabric *fabric = viewing->fabric;
    double stall = viewing->vitals.worst_stall;
    page_line(page);
    if (viewing->scope != SCOPE_INTERVAL && fabric->has_counters) {
        page_put(page, TONE_INVERSE, "%s", viewing_scope_text(viewing).s);
        page_put(page, TONE_PLAIN, "  ");
    }
    put_traffic(viewing, page);
    if (!isnan(stall) && viewing->scope == SCOPE_INTERVAL)
        put_if_room(page, stall >= 0.005 ? TONE_PLAIN : TONE_DIM,
                    text_of("worst stall %s", format_percent(stall).s).s, 0);
    if (viewing->shown.silenced)
        put_if_room(page, TONE_PLAIN, text_of("%zu silenced", viewing->shown.silenced).s, 0);
    if (fabric->sm != SM_UNKNOWN)
        put_if_room(page, fabric->sm == SM_ABSENT ? TONE_BAD : TONE_DIM,
                    summary_manager_text(fabric).s, 0);
    if (fabric->sweep.delay)
        put_if_room(page, TONE_DIM, text_of("every %g s", to_seconds(fabric->sweep.delay)).s, 0);
    if (!page_column(page))
        page_set_height(page, page->lines.count - 1);
}

static void put_badge(struct page *page, enum tone tone, const char *text)
{
    page_put(page, tone, "%s", text);
    page_put(page, TONE_PLAIN, " ");
}

/* The recording from end to end, with a mark where an incident began, and a cursor. */
static void put_timeline(const struct viewing *viewing, struct page *page)
{
    const struct timeline *timeline = viewing->timeline;
    micros now = viewing->fabric->sweep.wall, last = GREATER(timeline->last, now),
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
    page_put(page, TONE_DIM, "%s ", from.s);
    for (int cell = 0; cell < cells; cell++)
        page_put(page,
                 cell == cursor ? TONE_INVERSE
                 : marked[cell] ? TONE_WARNING
                                : TONE_DIM,
                 "%s",
                 marked[cell]     ? "!"
                 : cell == cursor ? "|"
                 : page->unicode  ? "─"
                                  : "-");
    page_put(page, TONE_DIM, " %s", to.s);
    free(marked);
}

/* Whatever makes the screen show something other than the whole live fabric. */
static void draw_modes(const struct browser *browser, struct page *page)
{
    const struct viewing *viewing = browser->viewing;
    const struct view *view = browser->table->view;
    struct source *source = browser->session->source;
    page_line(page);
    if (source->act)
        put_badge(page, TONE_BAD, "WRITES ALLOWED");
    if (browser->frozen)
        put_badge(page, TONE_INVERSE, " FROZEN: Space resumes ");
    if (source->position)
        put_badge(page, TONE_INVERSE,
                  text_of(" %s ", source->position(source, browser_recalled(browser)).s).s);
    if (viewing->selection.filter[0])
        put_badge(page, TONE_INVERSE, text_of(" filter: %s ", viewing->selection.filter).s);
    if (view->badge && view->badge(viewing))
        put_badge(page, TONE_INVERSE, text_of(" %s ", view->badge(viewing)).s);
    if (viewing->timeline)
        put_timeline(viewing, page);
    if (page_room(page) == page->width)
        page_set_height(page, page->lines.count - 1);
}

enum tab_style { SPACIOUS, COUNTED, MARKED, BARE };

static void draw_tabs_so(const struct browser *browser, const struct tab_count *counts,
                         enum tab_style style, struct page *page)
{
    const struct view *shown = browser->table->view,
                      *current = shown->parent ? shown->parent : shown;
    page_line(page);
    FOR_EACH (table, &browser->tables) {
        const struct view *view = table->view;
        struct tab_count count = counts[table - browser->tables.items];
        if (view->parent)
            continue;
        page_put(page, TONE_PLAIN, "%s", !page_column(page) ? "" : style == SPACIOUS ? "  " : " ");
        int start = page_column(page);
        page_put(page, view == current ? TONE_INVERSE : TONE_DIM, "%c", view->key);
        if (style != BARE || view == current)
            page_put(page, view == current ? TONE_INVERSE : TONE_PLAIN, " %s", view->title);
        if (count.rows)
            page_put(page, view == current ? TONE_INVERSE : severity_tone(count.worst), "%s",
                     style <= COUNTED ? text_of("(%zu)", count.rows).s
                     : count.worst    ? "!"
                                      : "");
        page_spot(page, start, SPOT_KEY, (size_t)view->key);
    }
}

/* A tab keeps its name. Where room is short, its count gives way to a mark. */
static void draw_tabs(const struct browser *browser, struct page *page)
{
    struct tab_count *counts = allocate(browser->tables.count, sizeof *counts);
    struct page trial = page_like(page, UNBOUNDED_WIDTH);
    FOR_EACH (table, &browser->tables)
        if (table->view->counted && !table->view->parent)
            counts[table - browser->tables.items] = view_count(table->view, browser->viewing);
    for (int style = SPACIOUS; style <= BARE && (!style || page_column(&trial) > page->width);
         style++)
        draw_tabs_so(browser, counts, style, &trial);
    page_append(page, &trial, trial.lines.count - 1, 1);
    page_release(&trial);
    free(counts);
}

/* Each with its own verdict. The one that the views show stands out. */
static void draw_subnets(const struct browser *browser, struct page *page)
{
    page_line(page);
    FOR_EACH_SESSION (session, browser->session) {
        page_put(page, session == browser->session ? TONE_INVERSE : TONE_PLAIN, "%s",
                 viewing_label(&session->viewing));
        page_put(page, TONE_PLAIN, " ");
        verdict_print(&session->viewing, page);
        page_put(page, TONE_PLAIN, "   ");
    }
    page_put(page, TONE_DIM, "S: next subnet");
}

void header_draw(const struct browser *browser, struct page *page)
{
    bool on_table = browser->layer == LAYER_TABLE;
    draw_title(browser, page);
    if (browser->viewing->next)
        draw_subnets(browser, page);
    if (browser->session->first->unseen.length) {
        page_line(page);
        page_wrap(page, TONE_BAD, text_of("Not watched: %s.", browser->session->first->unseen.s).s);
    }
    /* A link's pane needs the room more. */
    if (on_table || browser->height > TALL)
        draw_figures(browser->viewing, page);
    draw_modes(browser, page);
    summary_print_caveats(browser->viewing, page, browser->table->view->shows_ratios && on_table);
    if (on_table)
        draw_tabs(browser, page);
}
