/* The result of a burn-in: one row of CSV for each cable that had a fault at any time. */
#include "core/model/health.h"
#include "core/model/names.h"
#include "ui/report/report.h"

#include <stdlib.h>

#define CABLE_FAULTS                                                                     \
    (KIND(MISSING_LINK) | KIND(CHANGED_LINK) | KIND(WRONG_RAIL) | KIND(DEGRADED_WIDTH) | \
     KIND(DEGRADED_SPEED) | KIND(PHYSICAL_ERRORS) | KIND(LINK_DOWN) | KIND(LINK_FLAP) |  \
     FAILING_CABLE_FINDINGS)

struct row {
    const struct port *ends[2]; /* either may be NULL */
    struct text faults, expected, details;
};

static struct text expected_of(const struct fabric *fabric, const struct finding *finding)
{
    if (finding->reference_port)
        return text_of("%s, %s", link_label(finding->reference_port).s,
                       link_rate_text(finding->reference_port).s);
    if (finding->kind == FINDING_MISSING_LINK || finding->kind == FINDING_CHANGED_LINK) {
        const struct planned_cable *cable =
            &fabric->policy->cabling.items[finding->evidence.planned.cable];
        return text_of("%s <-> %s", planned_end_text(&cable->ends[0]).s,
                       planned_end_text(&cable->ends[1]).s);
    }
    if (finding->kind != FINDING_DEGRADED_WIDTH && finding->kind != FINDING_DEGRADED_SPEED)
        return (struct text){0};
    const struct negotiation *link = &finding->evidence.negotiation;
    const char *wanted = lanes_name(link->property, link->likely     ? link->likely
                                                    : link->expected ? link->expected
                                                                     : negotiation_aim(link));
    return text_of("%s", wanted ? wanted : "");
}

static void add_finding(const struct fabric *fabric, struct row *row, const struct finding *finding)
{
    struct text expected = expected_of(fabric, finding);
    text_join(&row->faults, " ", finding_types[finding->kind].name);
    if (expected.length)
        text_join(&row->expected, "; ", expected.s);
    text_join(&row->details, " ", finding_explain(fabric, finding).what.s);
}

static void print_cell(const char *text, FILE *out)
{
    csv_print_text(text ? text : "", out);
    fputc(',', out);
}

static void print_row(const struct fabric *fabric, const struct row *row, FILE *out)
{
    const struct port *now = row->ends[0] ? fabric_port(fabric, port_key(row->ends[0])) : NULL;
    struct text serial = {0};
    for (int i = 0; i < 2; i++) {
        const struct port *end = row->ends[i];
        print_cell(end ? port_label(end).s : NULL, out);
        print_cell(end ? port_panel_label(end).s : NULL, out);
        print_cell(end ? node_location(fabric, end->node) : NULL, out);
        if (end && !serial.length)
            serial = attributes_text(&end->attributes, CABLE_SERIAL);
    }
    print_cell(serial.s, out);
    print_cell(row->faults.s, out);
    print_cell(row->expected.s, out);
    print_cell(now && port_is_up(now)
                   ? text_of("%s, %s", link_label(now).s, link_rate_text(now).s).s
                   : "no link",
               out);
    csv_print_text(row->details.s, out);
    fputc('\n', out);
}

void report_cables(const struct report *report, FILE *out)
{
    const struct fabric *fabric = report->view_state->fabric;
    VECTOR(struct row *) rows = {0};
    struct u64_map by_port = {0};
    FOR_EACH (each, &report->view_state->shown.findings) {
        const struct finding *finding = *each;
        if (!(FINDING_BIT(finding->kind) & CABLE_FAULTS) || finding->severity == SEVERITY_INFO ||
            finding->silenced)
            continue;
        const struct port *near = finding_place(finding), *far = finding->peer ? finding->peer
                                                                 : finding->reference_port
                                                                     ? finding->reference_port->peer
                                                                     : NULL;
        struct row *row = near ? u64_map_get(&by_port, key_digest(port_key(near))) : NULL;
        if (!row)
            row = VECTOR_ADD(&rows, duplicate(&(struct row){{near, far}}, sizeof *row));
        if (near)
            u64_map_put(&by_port, key_digest(port_key(near)), row);
        if (far)
            u64_map_put(&by_port, key_digest(port_key(far)), row);
        add_finding(fabric, row, finding);
    }
    if (report->is_first)
        fputs(
            "from,from_label,from_rack,to,to_label,to_rack,serial,faults,expected,found,details\n",
            out);
    FOR_EACH (row, &rows) {
        print_row(fabric, *row, out);
        free(*row);
    }
    free(rows.items);
    u64_map_free(&by_port);
}
