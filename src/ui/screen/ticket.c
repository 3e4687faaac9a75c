/* Writes a ticket: a fault as plain text, for the technician who is to repair it. */
#include "core/history/wording.h"
#include "core/model/health.h"
#include "core/model/names.h"
#include "ui/format.h"
#include "ui/history/sheet.h"
#include "ui/link/link_pane.h"
#include "ui/page.h"
#include "ui/screen/commands.h"
#include "ui/views/views.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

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
    if (finding->part_of)
        print_field(page, "Part of", incident_text(fabric, finding).s);
    print_field(page, "What to do", incident_advice(fabric, finding).s);
    for (uint32_t i = 1; i <= MIN(parts, MOST_PARTS); i++)
        if (finding[i].kind != FINDING_CONGESTED && !finding[i].repeats_plane)
            print_field(page, "Also", finding_explain(fabric, &finding[i]).what.s);
    if (parts > MOST_PARTS)
        print_field(page, "Also", text_of("%u more.", parts - MOST_PARTS).s);
    print_field(page, "Finding", finding_id(finding).s);
}

/* A link that is sound just now may be due for repair, and a note must not say to do nothing. */
static void print_fault(const struct view_state *view_state, const struct finding *finding,
                        const struct port *port, struct page *page)
{
    const struct history_entry *entry = port ? history_shown_of(view_state, port) : NULL;
    bool is_alarm = finding && finding->severity > SEVERITY_INFO;
    if (entry && entry->action != LINK_NONE && !is_alarm)
        print_field(page, "Fault",
                    text_of("%s: no alarm now, but its history says to %s it", entry->labels[0],
                            link_action_name(entry->action))
                        .s);
    else if (finding)
        print_incident(view_state->fabric, finding, page);
    if (entry && entry->record.length)
        print_field(page, "Record", entry->record.s);
    if (entry)
        print_field(page, "Last 7 days", entry->reason.s);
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

/* Either of `finding` and `port` may be NULL. */
static void ticket_print(const struct view_state *view_state, const struct finding *finding,
                         const struct port *port, FILE *out)
{
    const struct fabric *fabric = view_state->fabric;
    struct page page = {.width = TICKET_WIDTH};
    page_put(&page, STYLE_PLAIN, "InfiniBand fault, seen by ibfabtop on %s  %s",
             fabric->origin.label, format_date(fabric, fabric->now).s);
    page_line(&page);
    print_fault(view_state, finding, port, &page);
    if (port)
        print_end(fabric, port->peer ? "One end" : "Where", port, &page);
    if (port && port->peer)
        print_end(fabric, "The other end", port->peer, &page);
    if (port && port->number && fabric_port(fabric, port_key(port)) == port) {
        page_line(&page);
        link_pane_print_evidence(view_state, port, &page);
        link_pane_print_errors(view_state, port, &page);
    }
    page_print(&page, out);
    page_release(&page);
}

enum { LONGEST_STEM = 40, MOST_OF_ONE_NAME = 1000 };

/* Any host can choose its name, so only its letters and digits get into a file's. */
static struct text file_stem(const char *name)
{
    struct text stem = text_of("%.*s", LONGEST_STEM, name);
    for (char *letter = stem.s; *letter; letter++)
        if ((unsigned char)*letter > 127 || (!isalnum(*letter) && *letter != '_'))
            *letter = '-';
    return stem;
}

/* A ticket never replaces another file. */
static FILE *create_ticket(const char *name, struct text *path)
{
    FILE *file = NULL;
    errno = EEXIST;
    for (int number = 1; !file && errno == EEXIST && number <= MOST_OF_ONE_NAME; number++) {
        *path = text_of("ticket-%s%s.txt", file_stem(name).s,
                        number > 1 ? text_of(".%d", number).s : "");
        file = fopen(path->s, "wxe");
    }
    return file;
}

void write_ticket(struct ui_state *ui, int unused)
{
    const struct finding *finding = ui_finding(ui);
    const struct port *port =
        finding && finding_place(finding) ? finding_place(finding) : ui_subject(ui);
    struct text path;
    if (!finding && !port) {
        ui->message = text_of("Put the cursor on one incident or link first.");
        return;
    }
    FILE *file = create_ticket(finding ? finding_explain(ui->view_state->fabric, finding).where.s
                                       : port_label(port).s,
                               &path);
    if (file)
        ticket_print(ui->view_state, finding, port, file);
    ui->message = file && fclose(file) == 0
                      ? text_of("Wrote %s.", path.s)
                      : text_of("Cannot write %s: %s.", path.s, strerror(errno));
}
