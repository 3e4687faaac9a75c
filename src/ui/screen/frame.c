#include "ui/screen/frame.h"

#include "ui/link/charts.h"
#include "ui/link/link_pane.h"
#include "ui/screen/keys.h"
#include "ui/summary.h"
#include "ui/views/views.h"

#include <string.h>

enum { TWO_COLUMNS = 158, DETAIL_LINES = 2, LEAST_BODY = 4, LEAST_WIDTH = 30, LEAST_HEIGHT = 8 };

static void put_badge(struct page *page, enum tone tone, const char *text)
{
    page_put(page, tone, "%s", text);
    page_put(page, TONE_PLAIN, " ");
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
        put_badge(page, TONE_INVERSE, text_of(" %s ", source->position(source).s).s);
    if (viewing->selection.filter[0])
        put_badge(page, TONE_INVERSE, text_of(" filter: %s ", viewing->selection.filter).s);
    if (view->badge && view->badge(viewing))
        put_badge(page, TONE_INVERSE, text_of(" %s ", view->badge(viewing)).s);
    if (page_room(page) == page->width)
        page_set_height(page, page->lines.count - 1);
}

struct tab {
    const struct view *view;
    size_t alarms;
    enum severity worst;
    const char *title; /* NULL where there is room for its key alone */
};

static struct text tab_count(const struct tab *tab)
{
    return tab->alarms ? text_of("(%zu)", tab->alarms) : text_of("%s", "");
}

/* As far as the last tab that has a title; bare keys after that may run off the edge. */
static int tabs_width(const struct tab *tabs, size_t count)
{
    int width = 0, needed = 0;
    for (const struct tab *tab = tabs; tab < tabs + count; tab++) {
        width += 2 + (tab->title ? 1 + (int)strlen(tab->title) + (int)tab_count(tab).length : 0);
        needed = tab->title ? width - 1 : needed;
    }
    return needed;
}

static void shorten_tabs(struct tab *tabs, size_t count, const struct view *current, int width)
{
    for (size_t i = 0; i < count && tabs_width(tabs, count) > width; i++)
        if (tabs[i].view != current && tabs[i].view->short_title)
            tabs[i].title = tabs[i].view->short_title;
    for (size_t i = count; i-- > 0 && tabs_width(tabs, count) > width;)
        if (tabs[i].view != current)
            tabs[i].title = NULL;
}

static void draw_tabs(const struct browser *browser, struct page *page)
{
    const struct view *shown = browser->table->view,
                      *current = shown->parent ? shown->parent : shown;
    struct tab tabs[VIEW_COUNT] = {0};
    size_t count = 0;
    for (; all_views[count]->key; count++) {
        const struct view *view = all_views[count];
        struct tab_count marked = view_count(view, browser->viewing);
        tabs[count] = (struct tab){view, marked.rows, marked.worst, view->title};
    }
    shorten_tabs(tabs, count, current, page->width);

    bool roomy = tabs[count - 1].title && tabs_width(tabs, count) + (int)count <= page->width;
    page_line(page);
    for (const struct tab *tab = tabs; tab < tabs + count; tab++) {
        bool active = tab->view == current;
        page_put(page, active ? TONE_INVERSE : TONE_ACCENT, "%c", tab->view->key);
        if (tab->title) {
            page_put(page, active ? TONE_INVERSE : TONE_PLAIN, " %s", tab->title);
            page_put(page, active ? TONE_INVERSE : severity_tone(tab->worst), "%s",
                     tab_count(tab).s);
        }
        page_put(page, TONE_PLAIN, roomy ? "  " : " ");
    }
}

static const struct finding *gravest_finding(const struct fabric *fabric, const struct port *port,
                                             finding_set preferred)
{
    const struct finding *found = NULL;
    if (preferred & FINDING_BIT(FINDING_CONGESTED))
        preferred |= CAUSE_FINDINGS;
    FOR_EACH (finding, &fabric->findings) {
        bool shared = finding->port && finding->port == port->peer &&
                      (kind_is(finding->kind, ON_LINK) || finding->kind == FINDING_SLOW_RECEIVER);
        if (finding->port != port && !shared)
            continue;
        if (preferred & FINDING_BIT(finding->kind) && (!shared || kind_is(finding->kind, ON_LINK)))
            return finding;
        found = found ? found : finding;
    }
    return found;
}

/* Explains the cursor's row: by the kind of finding that the view is about, if the port has one. */
static void draw_detail(const struct browser *browser, struct page *page)
{
    const struct table *table = browser->table;
    const struct fabric *fabric = browser->viewing->fabric;
    const struct row *row = table_row(table, table->cursor);
    const struct finding *finding =
        row && row->port ? gravest_finding(fabric, row->port, table->view->counted) : NULL;
    size_t end = page->lines.count + 1 + DETAIL_LINES;
    page_rule(page, row ? text_of("%zu of %zu", table->cursor + 1, table->sorted.count).s : "");
    page_line(page);
    page_pad(page, 1);
    if (row && table->view->describe)
        page_wrap(page, TONE_PLAIN, table->view->describe(browser->viewing, row).s);
    else if (finding)
        print_finding(fabric, finding, page->width > 120, page);
    page_set_height(page, end);
}

static void draw_progress(const struct fabric *fabric, struct page *page)
{
    page_line(page);
    page_line(page);
    if (fabric->phase == PHASE_DISCOVERING)
        page_put(page, TONE_ACCENT, "  Discovering the fabric: %s and %s so far...",
                 text_count(fabric->nodes.count, "node").s,
                 text_count(fabric->census.links, "link").s);
    else if (fabric->phase == PHASE_RUNNING)
        page_put(page, TONE_ACCENT, "  Reading the counters of %s...",
                 text_count(fabric->census.links, "link").s);
}

static void draw_scrolled(struct page *page, const struct page *content, size_t *scroll,
                          size_t height)
{
    size_t count = content->lines.count;
    *scroll = LESSER(*scroll, count - LESSER(count, height));
    page_append(page, content, *scroll, height);
}

static void compose_link(const struct browser *browser, const struct port *port,
                         struct page *content, size_t height)
{
    const struct viewing *viewing = browser->viewing;
    if (content->width < TWO_COLUMNS || !viewing->fabric->has_counters) {
        link_pane_print_facts(viewing, port, content);
        if (viewing->fabric->has_counters)
            charts_print_strips(viewing->fabric, port, content);
        link_pane_print_counters(viewing, port, content);
        return;
    }
    struct page left = page_like(content, content->width / 2),
                right = page_like(content, content->width - left.width - 1);
    link_pane_print_facts(viewing, port, &left);
    page_line(&left);
    charts_print(viewing->fabric, port, &left, (int)height - (int)left.lines.count);
    link_pane_print_counters(viewing, port, &right);
    page_beside(content, &left, &right);
    page_release(&left);
    page_release(&right);
}

/* Returns whether there is more below what fits. */
static bool draw_body(struct browser *browser, struct page *page, size_t height)
{
    const struct fabric *fabric = browser->viewing->fabric;
    const struct port *link = browser_link(browser);
    struct page content = page_like(page, page->width);
    size_t *scroll = browser->layer == LAYER_HELP ? &browser->help_scroll : &browser->scroll;

    if (browser->layer == LAYER_HELP) {
        keys_print_help(browser, &content);
    } else if (!fabric->sweeps) {
        draw_progress(fabric, &content);
    } else if (link && browser->layer == LAYER_CHARTS) {
        charts_print(fabric, link, &content, (int)height);
    } else if (link) {
        compose_link(browser, link, &content, height);
    } else {
        bool explained = !browser->table->view->print_row && height > LEAST_BODY + DETAIL_LINES + 1;
        table_draw(browser->table, browser->viewing, page,
                   explained ? height - DETAIL_LINES - 1 : height);
        if (explained)
            draw_detail(browser, page);
        return false;
    }
    draw_scrolled(page, &content, scroll, height);
    bool more = *scroll + height < content.lines.count;
    page_release(&content);
    return more;
}

static void draw_footer(const struct browser *browser, struct page *page)
{
    const struct prompt *prompt = &browser->prompt;
    if (browser->message.length) {
        page_line(page);
        page_wrap(page, TONE_WARNING, browser->message.s);
    }
    if (!prompt->label.length)
        return;
    page_line(page);
    page_wrap(page, TONE_STRONG, prompt->label.s);
    if (prompt->one_key)
        return;
    if (page_room(page) < 20)
        page_line(page);
    const char *shown = prompt->input;
    while (page_text_width(page, shown) > page_room(page) - 2 && *shown)
        shown++;
    page_put(page, TONE_PLAIN, " %s", shown);
    page_put(page, TONE_INVERSE, " ");
}

void frame_draw(struct browser *browser, struct page *page)
{
    struct page footer = page_like(page, page->width);
    size_t height = browser->height;
    if (page->width < LEAST_WIDTH || height < LEAST_HEIGHT) {
        page_wrap(page, TONE_WARNING, "The window is too small.");
        page_set_height(page, height);
        return;
    }
    browser_sync(browser);
    summary_print_fabric(browser->viewing, page);
    /* A link's pane needs the room more. */
    if (browser->layer == LAYER_TABLE || height > 30)
        summary_print_activity(browser->viewing, page);
    draw_modes(browser, page);
    summary_print_caveats(browser->viewing, page,
                          browser->table->view->shows_ratios && browser->layer == LAYER_TABLE);
    if (browser->layer == LAYER_TABLE)
        draw_tabs(browser, page);

    draw_footer(browser, &footer);
    page_set_height(&footer, LESSER(footer.lines.count, height / 2));
    size_t body_end = height - footer.lines.count - !browser->prompt.label.length;
    page_set_height(page, LESSER(page->lines.count, body_end - 2));
    bool more = draw_body(browser, page, body_end - page->lines.count);
    page_set_height(page, body_end);
    page_append(page, &footer, 0, height);
    if (!browser->prompt.label.length)
        keys_print_bar(browser, more, page);
    page_release(&footer);
}
