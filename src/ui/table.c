#include "ui/table.h"

#include <stdlib.h>
#include <string.h>

#include "core/model/planes.h"
#include "core/query/lookup.h"

enum { MARGIN = 1, ROOMY_WIDTH = 100, LONGEST_NAME = 40, PRINTED_WIDTH = 150 };

struct layout {
    const struct column *columns[MAX_COLUMNS];
    int widths[MAX_COLUMNS];
    size_t count;
    int gap;
};

void table_init(struct table *table, const struct view *view)
{
    *table = (struct table){.view = view, .order = view->order};
}

void table_release(struct table *table)
{
    free(table->rows.items);
    free(table->sorted.items);
    free(table->scratch);
}

void table_add(struct table *table, struct row row)
{
    VECTOR_ADD(&table->rows, row);
}

const struct row *table_row(const struct table *table, size_t index)
{
    return index < table->sorted.count ? table->sorted.items[index].item : NULL;
}

/* A port has the same index in a frozen copy, and when a replay is run again. */
uint64_t port_identity(const struct port *port)
{
    return port ? (port->index + (uint64_t)1) << 32 : 0;
}

static uint64_t table_identify(const struct table *table, const struct row *row)
{
    if (table->view->identify)
        return table->view->identify(row);
    return port_identity(row->port) + row->number;
}

static bool is_in_scope(const struct column *column, const struct view_state *view_state)
{
    return (!column->scopes || column->scopes & IN_SCOPE(view_state->scope)) &&
           (!column->applies || column->applies(view_state));
}

static const struct column *order_in_force(const struct table *table,
                                           const struct view_state *view_state)
{
    const struct view *view = table->view;
    if (table->order && is_in_scope(table->order, view_state))
        return table->order;
    return view->spare_order && !is_in_scope(view->order, view_state) ? view->spare_order
                                                                      : view->order;
}

static bool is_descending(const struct table *table, const struct column *order)
{
    return order->descending != table->reversed;
}

static void prefetch_row(const struct table *table, const struct view_state *view_state,
                         size_t index)
{
    const struct row *rows = table->rows.items;
    if (index + PORTS_AHEAD >= table->rows.count)
        return;
    const struct port *soon = rows[index + PORTS_AHEAD / 2].port;
    prefetch(rows[index + PORTS_AHEAD].port, sizeof(struct port));
    if (soon && table->order != table->view->order)
        prefetch(soon->peer, offsetof(struct port, outages));
    if (soon && view_state->scope != SCOPE_INTERVAL)
        prefetch(soon->activity, offsetof(struct activity, history));
}

/* The row stays on its line of the screen, and the others move round it. */
static void follow(struct table *table, const struct row *anchor)
{
    size_t line = table->cursor - MIN(table->top, table->cursor);
    table->cursor =
        table->anchored && table->sorted.count ? MIN(table->cursor, table->sorted.count - 1) : 0;
    for (size_t i = 0; anchor && i < table->sorted.count; i++) {
        if (table_row(table, i) == anchor) {
            table->top = i - MIN(i, line);
            table->cursor = i;
        }
    }
}

void table_build(struct table *table, const struct view_state *view_state)
{
    const struct column *order = order_in_force(table, view_state);
    const struct row *anchor = NULL;
    free(table->scratch);
    table->scratch = NULL;
    table->rows.count = table->sorted.count = 0;
    table->view->collect(view_state, table);

    /* Rows come in order of name and the sort is stable, so equal values never trade places. */
    FOR_EACH (row, &table->rows) {
        prefetch_row(table, view_state, row - table->rows.items);
        VECTOR_ADD(
            &table->sorted,
            (struct sort_item){
                order ? sort_key(order->value(view_state, row), is_descending(table, order)) : 0,
                row});
        if (table->anchored && !anchor && table_identify(table, row) == table->anchor)
            anchor = row;
    }
    sort_list_sort(&table->sorted);
    follow(table, anchor);
}

void table_move(struct table *table, long steps)
{
    if (!table->sorted.count)
        return;
    table->cursor = CLAMP((long)table->cursor + steps, 0, (long)table->sorted.count - 1);
    table->anchor = table_identify(table, table_row(table, table->cursor));
    table->anchored = true;
}

static int most_width(const struct column *column, const struct view_state *view_state)
{
    return MAX(column->width, column->most_width == NAME_WIDTH
                                  ? MIN(view_state->fabric->longest_label, LONGEST_NAME)
                                  : column->most_width);
}

/* Returns the columns of the screen that are left over, which may be fewer than none. */
static int choose_columns(struct layout *layout, const struct table *table,
                          const struct view_state *view_state, int width, int drop_priority)
{
    int left = width - MARGIN + layout->gap;
    const struct column *order = order_in_force(table, view_state);
    layout->count = 0;
    for (const struct view_column *entry = table->view->columns; entry->column; entry++) {
        const struct column *column = entry->column;
        if (!is_in_scope(column, view_state) ||
            (entry->drop_priority > drop_priority && column != order))
            continue;
        layout->columns[layout->count] = column;
        /* Names matter more than a column that can be sacrificed. */
        layout->widths[layout->count] = column->most_width == NAME_WIDTH && drop_priority
                                            ? MIN(most_width(column, view_state), width / 4 - 1)
                                            : column->width;
        left -= layout->widths[layout->count++] + layout->gap;
    }
    return left;
}

static struct layout lay_out(const struct table *table, const struct view_state *view_state,
                             int width)
{
    struct layout layout = {.gap = width < ROOMY_WIDTH ? 1 : 2};
    int drop_priority = MAX_COLUMNS, left;
    width = width == UNBOUNDED_WIDTH ? PRINTED_WIDTH : width;
    while ((left = choose_columns(&layout, table, view_state, width, drop_priority)) < 0 &&
           drop_priority)
        drop_priority--;
    for (int before = 0; left > 0 && left != before;) {
        before = left;
        for (size_t i = 0; i < layout.count && left > 0; i++) {
            bool grows = layout.widths[i] < most_width(layout.columns[i], view_state);
            layout.widths[i] += grows;
            left -= grows;
        }
    }
    return layout;
}

void table_step_order(struct table *table, const struct view_state *view_state, int direction)
{
    struct layout layout = lay_out(table, view_state, table->width);
    size_t at = 0;
    if (!table->order || !layout.count)
        return;
    while (at < layout.count && layout.columns[at] != order_in_force(table, view_state))
        at++;
    table->order = layout.columns[(at + layout.count + direction) % layout.count];
    table->reversed = false;
}

void table_pick_order(struct table *table, const struct view_state *view_state, size_t place)
{
    struct layout layout = lay_out(table, view_state, table->width);
    if (!table->order || place >= layout.count)
        return;
    table->reversed =
        layout.columns[place] == order_in_force(table, view_state) && !table->reversed;
    table->order = layout.columns[place];
}

void table_go_to(struct table *table, uint64_t identity)
{
    table->anchored = true;
    table->anchor = identity;
}

void table_point_at(struct table *table, const struct port *port)
{
    table->rows.count = table->sorted.count = table->cursor = 0;
    if (!port)
        return;
    table_add(table, (struct row){port});
    VECTOR_ADD(&table->sorted, (struct sort_item){0, table->rows.items});
}

static void print_headings(const struct table *table, const struct view_state *view_state,
                           const struct layout *layout, struct page *page)
{
    const struct column *order = order_in_force(table, view_state);
    int end = MARGIN;
    if (table->view->caption)
        table->view->caption(view_state, page);
    if (!layout->count || !table->sorted.count)
        return;
    page_line(page);
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = layout->columns[i];
        const char *arrow = column != order               ? ""
                            : is_descending(table, order) ? (page->unicode ? "▼" : "v")
                                                          : (page->unicode ? "▲" : "^");
        /* The arrow stands in the gap after the title, so it moves nothing. */
        page_pad(page, column->align == ALIGN_RIGHT
                           ? end + layout->widths[i] - (int)strlen(column->title)
                           : end);
        int start = page_column(page);
        page_put(page, column == order ? STYLE_ACCENT : STYLE_DIM, "%s%s", column->title, arrow);
        page_click_area(page, start, AREA_COLUMN, i);
        end += layout->widths[i] + layout->gap;
    }
}

static void print_row(const struct table *table, const struct view_state *view_state,
                      const struct layout *layout, size_t index, bool selected, bool roomy,
                      struct page *page)
{
    const struct row *row = table_row(table, index);
    page_line(page)->selected = selected ? page->width : 0;
    page_put(page, STYLE_STRONG, "%s", selected ? ">" : " ");
    if (table->view->print_row)
        table->view->print_row(view_state, row, selected, roomy, page);
    for (size_t i = 0; i < layout->count; i++) {
        struct cell cell = {layout->widths[i], page->unicode, STYLE_PLAIN, text_of("%s", "")};
        bool runs_on = i + 1 == layout->count && page->width == UNBOUNDED_WIDTH &&
                       layout->columns[i]->align == ALIGN_LEFT;
        layout->columns[i]->print(view_state, row, &cell);
        page_put(page, STYLE_PLAIN, "%*s", i ? layout->gap : 0, "");
        page_cell(page, cell.style, runs_on ? page_text_width(page, cell.text.s) : cell.width,
                  layout->columns[i]->align, cell.text.s);
    }
    page_click_area(page, 0, AREA_ROW, index);
}

static const char *empty_text(const struct view *view, const struct view_state *view_state)
{
    return view->when_empty ? view->when_empty(view_state) : view->empty_text;
}

static void print_emptiness(const struct table *table, const struct view_state *view_state,
                            struct page *page)
{
    const char *filter = view_state->selection.filter;
    page_line(page);
    page_paragraph(page, 2, STYLE_DIM,
                   filter[0] ? text_of("Nothing here matches the filter '%s'.", filter).s
                             : empty_text(table->view, view_state));
}

/* The lines that rows `first` to `last` take, counted no further than just past `limit`. */
static size_t measure(const struct table *table, const struct view_state *view_state,
                      const struct layout *layout, const struct page *model, size_t first,
                      size_t last, bool roomy, size_t limit)
{
    if (!table->view->print_row || last - first >= limit)
        return last - first + 1;
    struct page trial = page_like(model, model->width);
    for (size_t i = first; i <= last && trial.lines.count <= limit; i++)
        print_row(table, view_state, layout, i, i == table->cursor, roomy, &trial);
    size_t lines = trial.lines.count;
    page_release(&trial);
    return lines;
}

void table_draw(struct table *table, const struct view_state *view_state, struct page *page,
                size_t height)
{
    struct layout layout = lay_out(table, view_state, page->width);
    size_t end = page->lines.count + height, count = table->sorted.count;
    table->width = page->width;
    print_headings(table, view_state, &layout, page);
    if (!count)
        print_emptiness(table, view_state, page);
    if (count && page->lines.count < end) {
        size_t room = end - page->lines.count;
        bool roomy = measure(table, view_state, &layout, page, 0, count - 1, true, room) <= room;
        table->top =
            roomy ? 0
                  : CLAMP(table->top, table->cursor - MIN(table->cursor, room - 1), table->cursor);
        if (!table->view->print_row)
            table->top = MIN(table->top, count - MIN(count, room));
        while (table->top < table->cursor && measure(table, view_state, &layout, page, table->top,
                                                     table->cursor, roomy, room) > room)
            table->top++;
        for (size_t i = table->top; i < count && page->lines.count < end; i++)
            print_row(table, view_state, &layout, i, i == table->cursor, roomy, page);
    }
    page_set_height(page, end);
}

void table_print(const struct table *table, const struct view_state *view_state, struct page *page,
                 size_t count)
{
    struct layout layout = lay_out(table, view_state, page->width);
    print_headings(table, view_state, &layout, page);
    for (size_t i = 0; i < MIN(count, table->sorted.count); i++)
        print_row(table, view_state, &layout, i, false, true, page);
    if (!table->sorted.count) {
        page_line(page);
        page_put(page, STYLE_DIM, " %s",
                 view_state->selection.filter[0] ? "Nothing matches the filter."
                                                 : empty_text(table->view, view_state));
    }
}

const struct view *view_tab(const struct view *view, const struct view_state *view_state)
{
    bool has_own = !view->parent || (view->earns_tab && view->earns_tab(view_state));
    return has_own ? view : view->parent;
}

struct tab_count view_count(const struct view *view, const struct view_state *view_state)
{
    struct tab_count count = {0};
    struct u64_map links = {0};
    FOR_EACH (each, &view_state->shown.findings) {
        const struct finding *finding = *each;
        if (!(view->counted & FINDING_BIT(finding->kind)) || finding->ended || finding->silenced)
            continue;
        size_t rows = view->rows_marked ? view->rows_marked(finding)
                                        : finding->port && finding->port->was_up &&
                                              finding->severity > SEVERITY_INFO;
        /* By default a row is a cable, however many findings it has. */
        if (rows && !view->rows_marked) {
            const struct port *leader = finding->port->is_primary_end || !finding->port->peer
                                            ? finding->port
                                            : finding->port->peer;
            leader = cable_first(leader);
            rows = !u64_map_get(&links, leader->index);
            u64_map_put(&links, leader->index, &links);
        }
        count.rows += rows;
        if (rows)
            count.worst = MAX(count.worst,
                              shown_max_severity(&view_state->shown, view_state->fabric, finding));
    }
    u64_map_free(&links);
    return count;
}

const struct finding *table_finding(const struct table *table, const struct view_state *view_state)
{
    const struct row *row = table_row(table, table->cursor);
    if (!row)
        return NULL;
    if (table->view->finding_of)
        return table->view->finding_of(row);
    const struct port *port = table->view->subject_of ? table->view->subject_of(row) : row->port;
    return port ? port_finding(view_state->fabric, port, table->view->counted) : NULL;
}
