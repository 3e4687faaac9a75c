#include "ui/screen/frame.h"

#include "core/model/names.h"
#include "core/query/isolation.h"
#include "ui/link/charts.h"
#include "ui/link/isolation.h"
#include "ui/link/link_pane.h"
#include "ui/screen/keys.h"
#include "ui/views/views.h"

#include <string.h>

enum {
    TWO_COLUMNS = 158,
    SIDE_WIDTH = 76,
    LEAST_PANE = 22, /* lines, for a pane beneath the rows */
    LEAST_DETAIL = 3,
    MAP_DETAIL = 4,
    LEAST_BODY = 4,
    LEAST_WIDTH = 30,
    LEAST_HEIGHT = 8
};

static struct text detail_title(const struct ui_state *ui, const struct port *port)
{
    const struct table *table = ui->table;
    const struct fabric *fabric = ui->view_state->fabric;
    struct text title = {0};
    if (table->sorted.count && !table->view->draw)
        return text_of("%zu of %zu", table->cursor + 1, table->sorted.count);
    if (port)
        title = port_place_text(port);
    if (port && port->peer)
        text_add(&title, " <-> %s", port_place_text(port->peer).s);
    const char *rack = port ? node_location(fabric, port->node) : NULL;
    const char *far_rack = port && port->peer ? node_location(fabric, port->peer->node) : NULL;
    if (rack && far_rack && strcmp(rack, far_rack) != 0)
        text_add(&title, ", racks %s and %s", rack, far_rack);
    else if (rack || far_rack)
        text_add(&title, ", rack %s", rack ? rack : far_rack);
    return title;
}

/* Explains the cursor's row. */
static void print_detail(const struct ui_state *ui, struct page *page)
{
    const struct table *table = ui->table;
    const struct row *row = table_row(table, table->cursor);
    const struct finding *finding = table_finding(table, ui->view_state);
    struct text described = row && table->view->describe
                                ? table->view->describe(ui->view_state, row)
                                : (struct text){0};

    page_rule(page, detail_title(ui, row ? row->port : NULL).s);
    page_line(page);
    page_pad(page, 1);
    if (described.length)
        page_wrap(page, STYLE_PLAIN, described.s);
    else if (finding)
        print_explanation(ui->view_state->fabric, finding, true, page);
    else if (row && row->port && row->port->number)
        page_wrap(page, STYLE_DIM, link_summary(ui->view_state, row->port).s);
}

static void draw_rows(struct ui_state *ui, struct page *page, size_t height)
{
    struct table *table = ui->table;
    size_t end = page->lines.count + height;
    if (table->view->draw)
        table->view->draw(table, ui->view_state, page, height);
    else
        table_draw(table, ui->view_state, page, height);
    page_set_height(page, MIN(page->lines.count, end));
}

/* Exactly `height` lines. */
static void draw_table(struct ui_state *ui, struct page *page, size_t height)
{
    size_t end = page->lines.count + height;
    draw_rows(ui, page, height);
    if (ui->table->view->draw_panels)
        ui->table->view->draw_panels(ui->view_state, page, end - page->lines.count);
    page_set_height(page, end);
}

/* The detail may take half of the height, or more if a bad trunk's commands then fit whole. */
static void compose_detail(const struct ui_state *ui, struct page *detail, size_t height)
{
    const struct finding *finding = table_finding(ui->table, ui->view_state);
    print_detail(ui, detail);
    size_t lines = detail->lines.count;
    if (finding)
        isolation_print(ui->view_state->fabric, finding, 1, detail);
    if (detail->lines.count > lines && detail->lines.count + LEAST_BODY <= height)
        return;
    page_set_height(detail, MAX(lines, LEAST_DETAIL));
    page_cut(detail, height / 2);
}

static void draw_detail_beneath(struct ui_state *ui, struct page *page, size_t height)
{
    struct page detail = page_like(page, page->width);
    if (ui->table->view->pick) {
        /* A map would be scaled anew if its height followed the cursor. */
        draw_table(ui, page, height - MAP_DETAIL);
        print_detail(ui, &detail);
        page_cut(&detail, MAP_DETAIL);
    } else {
        compose_detail(ui, &detail, height);
        draw_table(ui, page, height - detail.lines.count);
    }
    page_append(page, &detail, 0, SIZE_MAX);
    page_release(&detail);
}

static void draw_side_pane(const struct ui_state *ui, struct page *page, size_t height)
{
    const struct table *table = ui->table;
    const struct row *row = table_row(table, table->cursor);
    const struct finding *finding = table_finding(table, ui->view_state);
    const struct port *port = row && row->port && row->port->number ? row->port : NULL;
    if (!port || (table->view->describe && table->view->describe(ui->view_state, row).length) ||
        (finding && finding->port != port && finding->port != port->peer))
        print_detail(ui, page);
    if (port)
        link_pane_print_facts(ui->view_state, port, page);
    int room = (int)height - (int)page->lines.count;
    if (port && room >= STRIPS_HEIGHT)
        charts_print_fitting(ui->view_state->fabric, port, page, room);
    page_cut(page, height);
}

/* In a tall window, a view with panels has the whole width for its rows, and the pane is beneath.
 */
static void draw_with_pane(struct ui_state *ui, struct page *page, size_t height)
{
    const struct view *view = ui->table->view;
    struct page left = page_like(page, page->width - SIDE_WIDTH - 2),
                right = page_like(page, SIDE_WIDTH);
    if (view->draw_panels && height >= LEAST_PANE + LEAST_PANE / 2) {
        size_t end = page->lines.count + height;
        draw_rows(ui, page, height - LEAST_PANE - 1);
        page_line(page);
        height = end - page->lines.count;
        view->draw_panels(ui->view_state, &left, height);
    } else {
        draw_table(ui, &left, height);
    }
    draw_side_pane(ui, &right, height);
    page_beside(page, &left, &right);
    page_release(&left);
    page_release(&right);
}

/* What is under the cursor is explained beside the view if there is room, and else beneath it. */
static void draw_view(struct ui_state *ui, struct page *page, size_t height)
{
    const struct view *view = ui->table->view;
    bool has_detail = (ui->table->sorted.count || view->pick) && !view->print_row;
    if (has_detail && page->width >= TWO_COLUMNS && !view->needs_full_width)
        draw_with_pane(ui, page, height);
    else if (has_detail && height >= LEAST_BODY + MAP_DETAIL)
        draw_detail_beneath(ui, page, height);
    else
        draw_table(ui, page, height);
}

static void draw_progress(const struct fabric *fabric, struct page *page)
{
    page_line(page);
    page_line(page);
    if (fabric->phase == PHASE_DISCOVERING)
        page_put(page, STYLE_ACCENT, "  Discovering the fabric: %s and %s so far...",
                 text_count(fabric->nodes.count, "node").s,
                 text_count(fabric->counts.links, "link").s);
    else if (fabric->phase == PHASE_RUNNING)
        page_put(page, STYLE_ACCENT, "  Reading the counters of %s...",
                 text_count(fabric->counts.links, "link").s);
}

static void draw_scrolled(struct page *page, const struct page *content, size_t *scroll,
                          size_t height)
{
    size_t count = content->lines.count;
    *scroll = MIN(*scroll, count - MIN(count, height));
    page_append(page, content, *scroll, height);
}

static void compose_link(const struct ui_state *ui, const struct port *port, struct page *content,
                         size_t height)
{
    const struct view_state *view_state = ui->view_state;
    if (content->width < TWO_COLUMNS || !view_state->fabric->has_counters) {
        link_pane_print_facts(view_state, port, content);
        charts_print_fitting(view_state->fabric, port, content, 0);
        link_pane_print_counters(view_state, port, content);
        return;
    }
    struct page left = page_like(content, content->width / 2),
                right = page_like(content, content->width - left.width - 1);
    link_pane_print_facts(view_state, port, &left);
    charts_print_fitting(view_state->fabric, port, &left, (int)height - (int)left.lines.count);
    link_pane_print_counters(view_state, port, &right);
    page_beside(content, &left, &right);
    page_release(&left);
    page_release(&right);
}

/* Returns whether there is more below what fits. */
static bool draw_body(struct ui_state *ui, struct page *page, size_t height)
{
    const struct fabric *fabric = ui->view_state->fabric;
    const struct port *link = ui_link(ui);
    struct page content = page_like(page, page->width);
    size_t *scroll = ui->layer == LAYER_HELP ? &ui->help_scroll : &ui->scroll;

    if (ui->layer == LAYER_HELP) {
        help_draw(ui, &content);
    } else if (!fabric->sweeps) {
        draw_progress(fabric, &content);
    } else if (link && ui->layer == LAYER_CHARTS) {
        charts_print(fabric, link, &content, (int)height);
    } else if (link) {
        compose_link(ui, link, &content, height);
    } else {
        draw_view(ui, page, height);
        return false;
    }
    draw_scrolled(page, &content, scroll, height);
    bool more = *scroll + height < content.lines.count;
    page_release(&content);
    return more;
}

static void draw_footer(const struct ui_state *ui, struct page *page)
{
    const struct prompt *prompt = &ui->prompt;
    if (ui->message.length) {
        page_line(page);
        page_wrap(page, STYLE_WARNING, ui->message.s);
    }
    if (!prompt->label.length)
        return;
    page_line(page);
    page_wrap(page, STYLE_STRONG, prompt->label.s);
    if (prompt->one_key)
        return;
    if (page_room(page) < 20)
        page_line(page);
    const char *shown = prompt->input;
    while (page_text_width(page, shown) > page_room(page) - 2 && *shown)
        shown++;
    page_put(page, STYLE_PLAIN, " %s", shown);
    page_put(page, STYLE_INVERSE, " ");
}

void frame_draw(struct ui_state *ui, struct page *page)
{
    struct page footer = page_like(page, page->width);
    size_t height = ui->height;
    if (page->width < LEAST_WIDTH || height < LEAST_HEIGHT) {
        page_wrap(page, STYLE_WARNING, "The window is too small.");
        page_set_height(page, height);
        return;
    }
    ui_sync(ui);
    header_draw(ui, page);
    draw_footer(ui, &footer);
    page_set_height(&footer, MIN(footer.lines.count, height / 2));
    size_t body_end = height - footer.lines.count - !ui->prompt.label.length;
    page_set_height(page, MIN(page->lines.count, body_end - 2));
    bool more = draw_body(ui, page, body_end - page->lines.count);
    page_set_height(page, body_end);
    page_append(page, &footer, 0, height);
    if (!ui->prompt.label.length)
        keys_print_bar(ui, more, page);
    page_release(&footer);
}
