#include "ui/link/pane.h"

#include "core/model/names.h"

enum { WIDEST_END = 44 };

int pane_end_width(const struct pane *pane, int label_width)
{
    return MIN((pane->page->width - 1 - label_width) / 2, WIDEST_END);
}

void pane_begin_row(const struct pane *pane, const char *label, int width)
{
    page_line(pane->page);
    page_pad(pane->page, 1);
    page_cell(pane->page, STYLE_DIM, width, ALIGN_LEFT, label);
}

void pane_put_end(const struct pane *pane, const struct cell *cell)
{
    page_cell(pane->page, cell->style, pane_end_width(pane, PANE_LABEL_WIDTH) - 1, ALIGN_PORT,
              cell->text.s);
    page_put(pane->page, STYLE_PLAIN, " ");
}

void pane_row(const struct pane *pane, const char *label, describer *describe)
{
    struct cell cells[2] = {0};
    for (int end = 0; end < 2 && pane->ends[end]; end++)
        describe(pane, pane->ends[end], &cells[end]);
    if (!cells[0].text.length && !cells[1].text.length)
        return;
    pane_begin_row(pane, label, PANE_LABEL_WIDTH);
    pane_put_end(pane, &cells[0]);
    pane_put_end(pane, &cells[1]);
}

static void describe_name(const struct pane *pane, const struct port *port, struct cell *cell)
{
    cell->text = text_of("%s/%u", node_label(port->node).s, port->number);
    cell->style = STYLE_STRONG;
}

static void describe_panel(const struct pane *pane, const struct port *port, struct cell *cell)
{
    cell->text = port_panel_label(port);
}

static void describe_rack(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const char *rack = node_location(pane->fabric, port->node);
    cell->text = text_of("%s", rack ? rack : "");
}

void pane_print_names(const struct pane *pane)
{
    pane_row(pane, "", describe_name);
    pane_row(pane, "front panel", describe_panel);
    pane_row(pane, "rack", describe_rack);
}
