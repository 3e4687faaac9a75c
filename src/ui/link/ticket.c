#include "ui/link/ticket.h"

#include "core/model/health.h"
#include "core/model/names.h"
#include "ui/format.h"
#include "ui/link/link_pane.h"

enum { TICKET_WIDTH = 100, LABEL_WIDTH = 16, MOST_PARTS = 40 };

static void print_field(struct page *page, const char *label, const char *value)
{
    page_line(page);
    page_cell(page, STYLE_PLAIN, LABEL_WIDTH, ALIGN_LEFT, label);
    page_wrap(page, STYLE_PLAIN, *value ? value : "not known");
}

static void print_incident(const struct fabric *fabric, const struct finding *finding,
                           struct page *page)
{
    struct explanation explanation = finding_explain(fabric, finding);
    uint32_t parts = finding->part_of ? 0 : finding->parts;
    print_field(page, "Fault",
                text_of("%s: %s (%s)", explanation.where.s, explanation.brief.s,
                        severity_name(finding->severity))
                    .s);
    print_field(page, "Seen since", format_date(fabric, finding->since).s);
    print_field(page, "Evidence", explanation.what.s);
    print_field(page, "What to do", explanation.next.s);
    for (uint32_t i = 1; i <= MIN(parts, MOST_PARTS); i++)
        if (finding[i].kind != FINDING_CONGESTED)
            print_field(page, "Also", finding_explain(fabric, &finding[i]).what.s);
    if (parts > MOST_PARTS)
        print_field(page, "Also", text_of("%u more.", parts - MOST_PARTS).s);
    print_field(page, "Finding", finding_id(finding).s);
}

static void print_end(const struct fabric *fabric, const char *label, const struct port *port,
                      struct page *page)
{
    const char *rack = node_location(fabric, port->node);
    page_line(page);
    print_field(page, label,
                port->number ? text_of("%s, port %u", node_label(port->node).s, port->number).s
                             : node_label(port->node).s);
    print_field(page, "  GUID", text_guid(port->node->guid).s);
    print_field(page, "  Rack", rack ? rack : "");
    if (!port->number)
        return;
    if (node_is_switch(port->node))
        print_field(page, "  Front panel", port_panel_label(port).s);
    print_field(page, "  Cable serial", attributes_text(&port->attributes, CABLE_SERIAL).s);
}

void ticket_print(const struct view_state *view_state, const struct finding *finding,
                  const struct port *port, FILE *out)
{
    const struct fabric *fabric = view_state->fabric;
    struct page page = {.width = TICKET_WIDTH};
    page_put(&page, STYLE_PLAIN, "InfiniBand fault, seen by ibfabtop on %s  %s",
             fabric->origin.label, format_date(fabric, fabric->now).s);
    page_line(&page);
    if (finding)
        print_incident(fabric, finding, &page);
    if (port)
        print_end(fabric, port->peer ? "One end" : "Where", port, &page);
    if (port && port->peer)
        print_end(fabric, "The other end", port->peer, &page);
    if (port && port->number && fabric_port(fabric, port_key(port)) == port) {
        page_line(&page);
        link_pane_print_facts(view_state, port, &page);
        link_pane_print_counters(view_state, port, &page);
    }
    page_print(&page, out);
    page_release(&page);
}
