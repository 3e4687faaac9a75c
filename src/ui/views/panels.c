#include "ui/views/panels.h"

#include "core/base/sort_list.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "ui/format.h"
#include "ui/link/link_pane.h"
#include "ui/map/grid.h"

#include <math.h>
#include <stdlib.h>

enum { AXIS_WIDTH = 11, FIGURE_WIDTH = 11 };

/* A line that stays within one row says no more than the header's figure does. */
static bool traffic_varies(const struct summary_stats *stats, double row_height)
{
    double least = NAN, most = NAN;
    for (int age = 0; age < TRAFFIC_LENGTH; age++) {
        least = fmin(least, stats->traffic[age]);
        most = fmax(most, stats->traffic[age]);
    }
    return most > least && most - least >= row_height;
}

/* With two hosts back to back, all that matters is how their link came to its rate. */
static void draw_only_link(const struct view_state *view_state, struct page *page, int height)
{
    size_t end = page->lines.count + height;
    if (view_state->fabric->counts.links != 1 || !view_state->fabric->linked_ports.count)
        return;
    link_pane_print_rates(view_state, view_state->fabric->linked_ports.items[0], page);
    page_cut(page, end);
}

static void draw_traffic(const struct view_state *view_state, struct page *page, int height)
{
    const struct summary_stats *stats = &view_state->stats;
    double top = traffic_scale(stats);
    int rows = height - 1, room = page->width - AXIS_WIDTH - 1;
    if (!source_traits(view_state->fabric)->has_sweeps || !traffic_varies(stats, top / rows))
        return;
    page_rule(page, text_of("TX of all hosts, last %s",
                            format_age(view_state->fabric->sweep.delay * HISTORY_LENGTH).s)
                        .s);
    for (int row = rows - 1; row >= 0; row--) {
        const char *bottom = row ? "" : "0";
        page_line(page);
        page_cell(page, STYLE_DIM, AXIS_WIDTH - 1, ALIGN_RIGHT,
                  row == rows - 1 ? format_bit_rate(top).s : bottom);
        page_pad(page, AXIS_WIDTH);
        for (int column = room - 1; column >= 0; column--)
            page_put(page, STYLE_ACCENT, "%s",
                     line_glyph(stats->traffic[column * TRAFFIC_LENGTH / room] / top * rows - row,
                                row == rows - 1, page->unicode));
    }
}

static void list_links(const struct view_state *view_state, struct page *page, int count)
{
    const struct port *const *busiest = view_state->stats.busiest;
    sort_list order = {0};
    /* They are chosen by their average load, and listed by the load that is shown. */
    for (int i = 0; i < MIN(count, BUSIEST_LINKS) && busiest[i]; i++)
        VECTOR_ADD(&order, (struct sort_item){sort_key(busiest[i]->latest.load, true), busiest[i]});
    sort_list_sort(&order);
    page_rule(page, "busiest links");
    FOR_EACH (entry, &order) {
        const struct port *port = entry->item;
        int name_width = MIN((page->width - 10) / 2, view_state->fabric->longest_label);
        page_line(page);
        page_pad(page, 1);
        page_cell(page, STYLE_PLAIN, name_width, ALIGN_PORT, port_label(port).s);
        page_put(page, STYLE_DIM, " %s ", page->unicode ? "→" : ">");
        page_cell(page, STYLE_PLAIN, name_width, ALIGN_PORT,
                  port->peer ? port_label(port->peer).s : "?");
        page_cell(page, STYLE_PLAIN, 5, ALIGN_RIGHT, format_percent(port->latest.load).s);
    }
    free(order.items);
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
    /* It may draw nothing. */
    void (*draw)(const struct view_state *view_state, struct page *page, int height);
    int least, most; /* lines */
};

/* On a calm fabric the busiest parts come before the map. */
void panels_draw(const struct view_state *view_state, struct page *page, size_t height)
{
    static const struct panel only_link = {draw_only_link, 4, 14},
                              own_ports = {draw_own_ports, 2, 24}, hosts = {draw_hosts, 2, 10},
                              busiest = {draw_busiest, 4, 9}, traffic = {draw_traffic, 6, 7};
    bool is_calm = !view_state_incidents(view_state);
    const struct panel *order[] = {&own_ports, &only_link, is_calm ? &busiest : &hosts,
                                   is_calm ? &hosts : &busiest, &traffic};
    size_t end = page->lines.count + height;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        int room = (int)(end - page->lines.count),
            gap = page->lines.count && room > order[i]->least;
        size_t before = page->lines.count;
        if (room < order[i]->least)
            continue;
        page_set_height(page, before + gap);
        order[i]->draw(view_state, page, MIN(room - gap, order[i]->most));
        if (page->lines.count == before + gap)
            page_set_height(page, before);
    }
}
