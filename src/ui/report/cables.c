/* The result of a burn-in: one row of CSV for each cable that had a fault at any time. */
#include "core/model/health.h"
#include "core/model/host.h"
#include "core/model/names.h"
#include "core/model/planes.h"
#include "ui/format.h"
#include "ui/report/csv_cell.h"
#include "ui/report/report.h"

#include <inttypes.h>
#include <stdlib.h>

#define CABLE_FAULTS                                                                         \
    (KIND(MISSING_LINK) | KIND(CHANGED_LINK) | KIND(PLAN_MISMATCH) | KIND(WRONG_RAIL) |      \
     KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED) | KIND(PHYSICAL_ERRORS) | KIND(LINK_DOWN) | \
     KIND(LINK_FLAP) | FAILING_CABLE_FINDINGS)

struct row {
    const struct port *ends[2];           /* either may be NULL */
    const struct planned_end *planned[2]; /* They stand for the ends that no port does. */
    const struct period_link *link;       /* may be NULL */
    bool is_open;                         /* Some fault of it holds at the end. */
    finding_set kinds;
    const struct period_link *planes[MAX_PLANES]; /* the figures of each, if it has planes */
    struct text faults, expected, details;
};

static struct text expected_of(const struct fabric *fabric, const struct finding *finding)
{
    if (finding->reference_port)
        return text_of("%s, %s", cable_label(finding->reference_port).s,
                       link_rate_text(finding->reference_port).s);
    if (finding->kind == FINDING_MISSING_LINK || finding->kind == FINDING_CHANGED_LINK) {
        const struct planned_cable *cable = finding->evidence.planned.cable;
        return text_of("%s <-> %s", planned_end_text(&cable->ends[0]).s,
                       planned_end_text(&cable->ends[1]).s);
    }
    if (finding->kind != FINDING_DEGRADED_WIDTH && finding->kind != FINDING_DEGRADED_SPEED)
        return (struct text){0};
    const struct negotiation *link = &finding->evidence.negotiation;
    if (link->expected_gbps > 0)
        return negotiation_expected_text(link);
    if (link->missing_planes && !link->expected)
        return text_of("%dX", link->lanes + __builtin_popcount(link->missing_planes));
    const char *wanted = lanes_name(link->property, link->likely     ? link->likely
                                                    : link->expected ? link->expected
                                                                     : negotiation_aim(link));
    return text_of("%s", wanted ? wanted : "");
}

static void add_finding(const struct fabric *fabric, struct row *row, const struct finding *finding)
{
    struct text expected = expected_of(fabric, finding);
    row->is_open |= !finding->ended;
    if (finding->repeats_plane)
        return;
    bool is_known = row->kinds & FINDING_BIT(finding->kind);
    row->kinds |= FINDING_BIT(finding->kind);
    if (!is_known)
        text_join(&row->faults, " ", finding_types[finding->kind].name);
    /* Each end may expect something else, but the planes of a cable do not. */
    if (expected.length && !(is_known && finding_plane(finding)))
        text_join(&row->expected, "; ", expected.s);
    text_join(&row->details, " ", finding_explain(fabric, finding).what.s);
}

static void print_cell(const char *text, FILE *out)
{
    csv_print_text(text ? text : "", out);
    fputc(',', out);
}

/* The reference's own port has no label or serial, so the fabric's is taken where it has one. */
static void print_end(const struct fabric *fabric, const struct port *port, FILE *out)
{
    const struct port *own = fabric_port(fabric, port_key(port));
    print_cell(port_label(own && (own->plane || !port->plane) ? own : port).s, out);
    if (own)
        port = own;
    print_cell(port_panel_label(port).s, out);
    print_cell(node_location(fabric, port->node), out);
}

static void print_planned_end(const struct fabric *fabric, const struct u64_map *nodes_by_name,
                              const struct planned_end *end, FILE *out)
{
    struct node unseen = {0};
    const struct node *node = u64_map_get(nodes_by_name, name_digest(end->name));
    if (!node) {
        text_copy(unseen.name, sizeof unseen.name, end->name);
        node = &unseen;
    }
    print_cell(planned_end_text(end).s, out);
    print_cell(end->label, out);
    print_cell(node_location(fabric, node), out);
}

/* The planes of a cable mostly drop together, so only their errors add up. */
static struct period_link figures_of(const struct row *row)
{
    struct period_link sum = *row->link;
    for (int i = 0; i < MAX_PLANES; i++) {
        const struct period_link *plane = row->planes[i];
        if (!plane || plane == row->link)
            continue;
        sum.episodes = MAX(sum.episodes, plane->episodes);
        sum.drops = MAX(sum.drops, plane->drops);
        sum.errors += plane->errors;
        sum.first = MIN(sum.first, plane->first);
        sum.last = MAX(sum.last, plane->last);
    }
    return sum;
}

static void print_figures(const struct period *period, const struct row *row, FILE *out)
{
    if (!row->link) {
        fputs(",,,,,", out);
        return;
    }
    const struct period_link figures = figures_of(row), *link = &figures;
    fprintf(out, "%u,%" PRIu64 ",%" PRIu64 ",", link->episodes, link->drops, link->errors);
    print_cell(format_wall(period_wall(period, link->first), WITH_DATE).s, out);
    print_cell(format_wall(period_wall(period, link->last), WITH_DATE).s, out);
}

static void print_row(const struct view_state *view_state, const struct u64_map *nodes_by_name,
                      const struct row *row, FILE *out)
{
    const struct fabric *fabric = view_state->fabric;
    const struct port *now = row->ends[0] ? fabric_port(fabric, port_key(row->ends[0])) : NULL;
    struct text serial = {0};
    for (int i = 0; i < 2; i++) {
        const struct port *end = row->ends[i];
        if (end)
            print_end(fabric, end, out);
        else if (row->planned[i])
            print_planned_end(fabric, nodes_by_name, row->planned[i], out);
        else
            fputs(",,,", out);
        if (end && !serial.length)
            serial = attributes_text(&end->attributes, CABLE_SERIAL);
    }
    if (!serial.length && row->link)
        serial = text_of("%s", row->link->cable.serial);
    print_cell(serial.s, out);
    print_cell(row->faults.s, out);
    print_cell(row->expected.s, out);
    if (now && cable_first_up(now))
        print_cell(text_of("%s, %s", cable_label(cable_first_up(now)).s, link_rate_text(now).s).s,
                   out);
    else
        print_cell(row->kinds == KIND(PLAN_MISMATCH) ? "" : "no link", out);
    print_cell(row->details.s, out);
    print_figures(view_state->period, row, out);
    fputs(row->is_open ? "open\n" : "ended\n", out);
}

/* Only the plan or the reference knows the ends of a missing cable. */
static struct row row_of(const struct fabric *fabric, const struct finding *finding)
{
    struct row row = {{finding_place(finding), finding->peer}};
    const struct port *reference_port = finding->reference_port;
    /* A port that has never been up has a plane only in the reference. */
    if (finding_plane(finding) && !row.ends[0]->plane && reference_port)
        row.ends[0] = reference_port;
    bool is_missing = finding->kind == FINDING_MISSING_LINK;
    if (reference_port && (is_missing || !row.ends[1])) {
        row.ends[1] = reference_port->peer;
    } else if (is_missing) {
        const struct planned_cable *cable = finding->evidence.planned.cable;
        row.ends[1] = NULL;
        row.planned[0] = &cable->ends[!finding->evidence.planned.far_end];
        row.planned[1] = &cable->ends[finding->evidence.planned.far_end];
    }
    return row;
}

static struct u64_map index_nodes(const struct fabric *fabric)
{
    struct u64_map nodes_by_name = {0};
    FOR_EACH (node, &fabric->nodes) {
        u64_map_put(&nodes_by_name, name_digest((*node)->name), *node);
        if ((*node)->host)
            u64_map_put(&nodes_by_name, name_digest(node_host_name(*node).s), *node);
    }
    return nodes_by_name;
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
        struct row own = row_of(fabric, finding);
        const struct port *near = own.ends[0], *far = own.ends[1];
        struct row *row = near ? u64_map_get(&by_port, cable_end_digest(near)) : NULL;
        if (!row)
            row = VECTOR_ADD(&rows, duplicate(&own, sizeof own));
        if (!row->planned[1])
            row->planned[1] = own.planned[1];
        if (!row->link && report->view_state->period)
            row->link = period_link_at(report->view_state->period, finding);
        if (finding_plane(finding) && report->view_state->period)
            row->planes[finding_plane(finding) - 1] =
                period_link_at(report->view_state->period, finding);
        if (near)
            u64_map_put(&by_port, cable_end_digest(near), row);
        if (far)
            u64_map_put(&by_port, cable_end_digest(far), row);
        add_finding(fabric, row, finding);
    }
    if (report->is_first)
        fputs("from,from_label,from_rack,to,to_label,to_rack,serial,faults,expected,found,details,"
              "episodes,drops,errors,first,last,status\n",
              out);
    struct u64_map nodes_by_name = index_nodes(fabric);
    FOR_EACH (row, &rows) {
        print_row(report->view_state, &nodes_by_name, *row, out);
        free(*row);
    }
    free(rows.items);
    u64_map_free(&nodes_by_name);
    u64_map_free(&by_port);
}
