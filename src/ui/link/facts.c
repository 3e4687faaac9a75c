#include "ui/link/link_pane.h"

#include "core/model/names.h"
#include "core/model/negotiation.h"
#include "core/model/planes.h"
#include "core/query/isolation.h"
#include "ui/link/isolation.h"
#include "ui/link/pane.h"
#include "ui/views/views.h"

#include <math.h>

static void describe_guid(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const char *type = node_type_name(port->node->info.type);
    cell->text = text_of("%s %s", text_guid(port->node->guid).s, type ? type : "");
}

static void describe_address(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const struct reachability *reachability = port_base(port)->reachability;
    cell->text = port_lid(port) ? text_of("%u", port_lid(port)) : text_of("none");
    if (reachability && reachability->has_path)
        text_add(&cell->text, ", %spath %s", reachability->reachable ? "" : "last ",
                 path_text(&reachability->path).s);
}

static void describe_state(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const char *state = port_state_name(port_state(port)),
               *physical = physical_state_name(port_physical_state(port));
    cell->text = text_of("%s", state ? state : port->out_of_reach ? "unreachable" : "?");
    if (physical)
        text_join(&cell->text, ", ", physical);
    if (mtu_bytes(port->info.mtu))
        text_add(&cell->text, ", MTU %d", mtu_bytes(port->info.mtu));
    cell->style = !state || port->info.state == STATE_ACTIVE ? STYLE_PLAIN : STYLE_WARNING;
}

static struct text round_trip_text(const struct port *port, enum attribute id, enum style *style)
{
    struct attribute_value seconds;
    if (!attributes_get(&port->attributes, id, &seconds))
        return text_of("-");
    if (seconds.real >= 0 && seconds.real < to_seconds(MINUTE))
        return text_duration(llround(seconds.real * SECOND));
    *style = STYLE_BAD;
    return text_of("no answer");
}

static void describe_answers(const struct pane *pane, const struct port *port, struct cell *cell)
{
    if (attributes_get(&port->attributes, ROUND_TRIP_BY_PATH, &(struct attribute_value){0}))
        cell->text =
            text_of("path %s, LID %s", round_trip_text(port, ROUND_TRIP_BY_PATH, &cell->style).s,
                    round_trip_text(port, ROUND_TRIP_BY_LID, &cell->style).s);
}

static void describe_sending(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct rates rates = view_state_rates(pane->view_state, port);
    if (!isnan(rates.tx))
        cell->text =
            text_of("%s, %s load", format_bit_rate(rates.tx).s, format_percent(rates.load).s);
    else if (!isnan(rates.tx_bytes))
        cell->text = format_bytes(rates.tx_bytes);
    else if (port->activity)
        cell->text = text_of("%s", format_why_unknown(pane->fabric, port, COUNTER_BIT(XMIT_DATA)));
}

static void describe_waiting(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct rates rates = view_state_rates(pane->view_state, port);
    if (!isnan(port_stall(port, &rates)))
        cell->text = format_stall(port, &rates);
    if (!isnan(rates.ratio))
        text_join(&cell->text, ", ", text_of("ratio %s", format_number(rates.ratio).s).s);
    else if (port->activity && !cell->text.length)
        cell->text =
            text_of("%s", format_why_unknown(pane->fabric, port,
                                             COUNTER_BIT(XMIT_WAIT) | COUNTER_BIT(XMIT_PACKETS)));
    cell->style = port->congestion ? STYLE_WARNING : STYLE_PLAIN;
}

static void describe_lane_waits(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct attribute_value lanes;
    if (attributes_get(&port->attributes, WAITS_BY_LANE, &lanes))
        cell->text = text_of("%s", lanes.text);
}

static void describe_peaks(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const struct peaks *peaks = port->activity ? &port->activity->peaks : NULL;
    if (peaks && !isnan(peaks->tx))
        cell->text =
            text_of("%s, ratio %s", format_bit_rate(peaks->tx).s, format_number(peaks->ratio).s);
}

enum stage { SUPPORTED, ENABLED, ACTIVE, STAGE_COUNT };

/* Whether this end's Enabled mask is what keeps the link below what the end supports. */
static bool enabled_is_the_limit(const struct pane *pane, const struct port *end,
                                 enum link_property property)
{
    enum shortfall shortfall = link_shortfall(pane->fabric, pane->ends[0], property);
    const struct lanes *lanes = &end->info.lanes[property];
    return (shortfall == SHORTFALL_HELD || shortfall == SHORTFALL_EXPECTED) && lanes->enabled &&
           lanes_best(lanes->enabled) <= link_active(pane->ends[0], property) &&
           lanes_best(lanes->enabled) < lanes_best(lanes->supported);
}

static struct cell mask_cell(const struct pane *pane, const struct port *end,
                             enum link_property property, enum stage stage)
{
    const struct lanes *lanes = &end->info.lanes[property];
    unsigned masks[STAGE_COUNT] = {lanes->supported, lanes->enabled,
                                   port_is_up(end) ? lanes->active : 0};
    struct cell cell = {.style = STYLE_DIM, .text = text_of("?")};
    bool is_cables_width = pane->ends[0]->plane && property == WIDTH;
    if (masks[stage])
        cell = (struct cell){.text = lanes_list(property, masks[stage])};
    if (stage == ACTIVE && !is_cables_width &&
        link_shortfall(pane->fabric, pane->ends[0], property) > SHORTFALL_HELD) {
        text_add(&cell.text, "  <- too low");
        cell.style = STYLE_BAD;
    } else if (stage == ENABLED && enabled_is_the_limit(pane, end, property)) {
        text_add(&cell.text, "  <- limit");
        cell.style = STYLE_WARNING;
    }
    return cell;
}

static void print_masks(const struct pane *pane, enum link_property property)
{
    static const char *const names[STAGE_COUNT] = {"supported", "enabled", "active"};
    for (enum stage stage = SUPPORTED; stage < STAGE_COUNT; stage++) {
        const char *heading = stage == SUPPORTED ? link_property_name(property) : "";
        pane_begin_row(pane, text_of("%-6s%s", heading, names[stage]).s, PANE_LABEL_WIDTH);
        for (int end = 0; end < 2 && pane->ends[end]; end++) {
            struct cell cell = mask_cell(pane, pane->ends[end], property, stage);
            pane_put_end(pane, &cell);
        }
    }
}

static void print_negotiation(const struct pane *pane, enum link_property property)
{
    struct negotiation link = link_negotiation(pane->fabric, pane->ends[0], property);
    struct text why = link_limit_text(pane->fabric, pane->ends[0], property);
    print_masks(pane, property);
    if (pane->ends[0]->plane && property == WIDTH)
        return; /* The lines on its planes tell of a cable's width. */
    if (link.shortfall == SHORTFALL_EXPECTED)
        text_join(&why, "; ", text_of("%s is expected", negotiation_expected_text(&link).s).s);
    if (!why.length)
        return;
    text_add(&why, ".");
    /* What OpenSM does to Enabled matters only to somebody who has to change it. */
    if (enabled_is_the_limit(pane, pane->ends[0], property) ||
        (pane->ends[1] && enabled_is_the_limit(pane, pane->ends[1], property)))
        text_join(&why, " ", sm_overwrite_text(&pane->fabric->policy->sm, property).s);
    enum style style = link.shortfall ? STYLE_WARNING : STYLE_DIM;
    page_paragraph(pane->page, 7, link.shortfall > SHORTFALL_HELD ? STYLE_BAD : style, why.s);
}

static bool is_at_an_end(const struct pane *pane, const struct port *port)
{
    for (int end = 0; end < 2 && pane->ends[end]; end++)
        if (port == pane->ends[end] || port == port_base(pane->ends[end]))
            return true;
    return false;
}

static bool has_pma_timeout(const struct pane *pane)
{
    return port_has_pma_timeout(port_base(pane->ends[0])) ||
           (pane->ends[1] && port_has_pma_timeout(port_base(pane->ends[1])));
}

/* The masks explain a note on width or speed, and a root speaks for its own congestion. */
static bool belongs_on_top(const struct pane *pane, const struct finding *finding)
{
    if (finding->kind == FINDING_REROUTING)
        return has_pma_timeout(pane) || is_at_an_end(pane, finding->related_port);
    if (!finding->port)
        return finding->severity > SEVERITY_INFO && !finding->reference_port &&
               finding->kind != FINDING_UNRESPONSIVE;
    bool is_on_rate = FINDING_BIT(finding->kind) & (KIND(DEGRADED_WIDTH) | KIND(DEGRADED_SPEED));
    bool explained =
        (is_on_rate && finding->severity == SEVERITY_INFO) || finding->cause == finding->port;
    return !explained && is_at_an_end(pane, finding->port);
}

static void print_findings(const struct pane *pane)
{
    bool join_told = false;
    const struct finding *advised = NULL; /* the last incident whose advice was given */
    FOR_EACH (finding, &pane->fabric->findings) {
        if (!belongs_on_top(pane, finding) || !view_state_shows_finding(pane->view_state, finding))
            continue;
        /* Both ends of a link run at one rate, so both fail to join alike. */
        if (finding->kind == FINDING_CANNOT_JOIN && join_told)
            continue;
        join_told |= finding->kind == FINDING_CANNOT_JOIN;
        page_line(pane->page);
        page_pad(pane->page, 1);
        bool with_advice = finding->severity > SEVERITY_INFO && finding_primary(finding) != advised;
        print_finding(pane->fabric, finding, with_advice, pane->page);
        if (with_advice)
            advised = finding_primary(finding);
    }
}

static const struct finding *reason_to_isolate(const struct pane *pane)
{
    if (!port_is_trunk(pane->ends[0]))
        return NULL;
    FOR_EACH (finding, &pane->fabric->findings)
        if (finding_calls_for_isolation(finding) &&
            (share_a_cable_end(finding->port, pane->ends[0]) ||
             share_a_cable_end(finding->port, pane->ends[1])))
            return finding;
    return NULL;
}

/* The rest of the pane is of one plane, so each of them gets a line first. */
static void print_planes(const struct pane *pane)
{
    const struct port *shown = pane->ends[0];
    unsigned never_up = shown->cable_planes;
    FOR_EACH_PLANE (plane, shown) {
        struct rates rates = view_state_rates(pane->view_state, plane);
        struct error_summary trouble = port_error_summary(plane);
        if (!trouble.rank && plane->peer)
            trouble = port_error_summary(plane->peer);
        if (plane->alarms == KIND(DEGRADED_WIDTH))
            trouble.title = ""; /* That is the cable's alarm, and not this plane's. */
        never_up &= ~PLANE_BIT(plane->plane);
        page_line(pane->page);
        page_put(pane->page, plane == shown ? STYLE_STRONG : STYLE_DIM, " plane %u", plane->plane);
        if (port_is_up(plane))
            page_put(pane->page, STYLE_PLAIN, "  %s", rate_text(link_rate(plane)).s);
        if (port_is_up(plane) && !isnan(rates.tx + rates.rx))
            page_put(pane->page, STYLE_PLAIN, ", TX %s, RX %s", format_bit_rate(rates.tx).s,
                     format_bit_rate(rates.rx).s);
        page_put(pane->page, trouble.style, "  %s", trouble.title);
    }
    if (never_up) {
        page_line(pane->page);
        page_put(pane->page, STYLE_BAD, " %s  no link", planes_text(never_up).s);
    }
    page_rule(pane->page, text_of("Plane %u", shown->plane).s);
}

static void print_facts(const struct view_state *view_state, const struct port *port,
                        bool with_findings, struct page *page)
{
    const struct pane pane = {view_state, view_state->fabric, {port, port->peer}, page};
    struct text title = cable_label(port);
    /* This is the nominal rate, which ibstat and the findings give too. */
    if (!isnan(cable_capacity(port)))
        text_add(&title, ", %s, %g Gb/s", link_rate_text(port).s, cable_gbps(port));
    page_rule(page, title.s);
    if (with_findings)
        print_findings(&pane);
    const struct finding *reason = reason_to_isolate(&pane);
    if (reason)
        isolation_print(pane.fabric, reason, 1, page);
    if (with_findings)
        pane_print_record(&pane);
    if (port->plane)
        print_planes(&pane);
    pane_print_names(&pane);
    if (pane_has_failing_cable(&pane)) {
        pane_print_health(&pane);
        page_rule(page, "Ports");
    }
    pane_row(&pane, "GUID", describe_guid);
    pane_row(&pane, "LID", describe_address);
    pane_row(&pane, "state", describe_state);
    print_negotiation(&pane, WIDTH);
    print_negotiation(&pane, SPEED);
    pane_row(&pane, "reply time by", describe_answers);
    pane_row(&pane, "TX", describe_sending);
    pane_row(&pane, "stalled", describe_waiting);
    pane_row(&pane, "XmitWait by VL", describe_lane_waits);
    pane_row(&pane, "peak TX", describe_peaks);
    if (!pane_has_failing_cable(&pane) && pane_has_health(&pane)) {
        page_rule(page, "Signal and cable");
        pane_print_health(&pane);
    }
}

void link_pane_print_facts(const struct view_state *view_state, const struct port *port,
                           struct page *page)
{
    print_facts(view_state, port, true, page);
}

void link_pane_print_evidence(const struct view_state *view_state, const struct port *port,
                              struct page *page)
{
    print_facts(view_state, port, false, page);
}

struct text link_summary(const struct view_state *view_state, const struct port *port)
{
    struct rates rates = view_state_cable_rates(view_state, port);
    if (!cable_first_up(port))
        return text_of("%s %s.", cable_label(port).s,
                       port_has_link(port) ? "is unreachable" : "is down");
    struct text text = text_of("%s runs at %s", cable_label(port).s, link_rate_text(port).s);
    if (!isnan(rates.tx) && !isnan(rates.rx))
        text_add(&text, ", sends %s and receives %s", format_bit_rate(rates.tx).s,
                 format_bit_rate(rates.rx).s);
    return text_of("%s.", text.s);
}

void link_pane_print_rates(const struct view_state *view_state, const struct port *port,
                           struct page *page)
{
    const struct pane pane = {view_state, view_state->fabric, {port, port->peer}, page};
    pane_print_names(&pane);
    print_negotiation(&pane, WIDTH);
    print_negotiation(&pane, SPEED);
}
