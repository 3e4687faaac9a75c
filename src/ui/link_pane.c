#include "ui/link_pane.h"

#include "core/model/names.h"
#include "core/model/negotiation.h"
#include "ui/views/views.h"

#include <inttypes.h>
#include <math.h>

enum { LABEL_WIDTH = 17, COUNTER_LABEL_WIDTH = 30, WIDEST_END = 44, RATE_WIDTH = 8 };

struct pane {
    const struct viewing *viewing;
    const struct fabric *fabric;
    const struct port *ends[2]; /* the second may be NULL */
    struct page *page;
};

typedef void describer(const struct pane *pane, const struct port *port, struct cell *cell);

static int end_width(const struct pane *pane, int label_width)
{
    return LESSER((pane->page->width - 1 - label_width) / 2, WIDEST_END);
}

static void begin_row(const struct pane *pane, const char *label, int width)
{
    page_line(pane->page);
    page_pad(pane->page, 1);
    page_cell(pane->page, TONE_DIM, width, ALIGN_LEFT, label);
}

static void put_end(const struct pane *pane, const struct cell *cell)
{
    page_cell(pane->page, cell->tone, end_width(pane, LABEL_WIDTH) - 1, ALIGN_PORT, cell->text.s);
    page_put(pane->page, TONE_PLAIN, " ");
}

/* A row that would say nothing of either end is left out. */
static void print_row(const struct pane *pane, const char *label, describer *describe)
{
    struct cell cells[2] = {0};
    for (int end = 0; end < 2 && pane->ends[end]; end++)
        describe(pane, pane->ends[end], &cells[end]);
    if (!cells[0].text.length && !cells[1].text.length)
        return;
    begin_row(pane, label, LABEL_WIDTH);
    put_end(pane, &cells[0]);
    put_end(pane, &cells[1]);
}

static void describe_name(const struct pane *pane, const struct port *port, struct cell *cell)
{
    cell->text = text_of("%s/%u", node_label(port->node).s, port->number);
    cell->tone = TONE_STRONG;
}

static void describe_guid(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const char *type = node_type_name(port->node->info.type);
    cell->text = text_of("%s %s", text_guid(port->node->guid).s, type ? type : "");
}

static void describe_address(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const struct access *access = port_home(port)->access;
    cell->text = port_lid(port) ? text_of("%u", port_lid(port)) : text_of("none");
    if (access && access->has_path)
        text_add(&cell->text, ", %s%s", access->reachable ? "" : "was ",
                 path_text(&access->path).s);
}

static void describe_state(const struct pane *pane, const struct port *port, struct cell *cell)
{
    const char *state = port_state_name(port_state(port)),
               *physical = physical_state_name(port_physical_state(port));
    cell->text = text_of("%s", state ? state : port->out_of_reach ? "cannot be reached" : "?");
    if (physical)
        text_join(&cell->text, ", ", physical);
    if (mtu_bytes(port->info.mtu))
        text_add(&cell->text, ", MTU %d", mtu_bytes(port->info.mtu));
    cell->tone = !state || port->info.state == STATE_ACTIVE ? TONE_PLAIN : TONE_WARNING;
}

static struct text round_trip_text(const struct port *port, enum attribute id, enum tone *tone)
{
    struct attribute_value seconds;
    if (!attributes_get(&port->attributes, id, &seconds))
        return text_of("-");
    if (seconds.real >= 0 && seconds.real < to_seconds(MINUTE))
        return text_duration(llround(seconds.real * SECOND));
    *tone = TONE_BAD;
    return text_of("silent");
}

static void describe_answers(const struct pane *pane, const struct port *port, struct cell *cell)
{
    if (attributes_get(&port->attributes, ROUND_TRIP_BY_PATH, &(struct attribute_value){0}))
        cell->text =
            text_of("path %s, LID %s", round_trip_text(port, ROUND_TRIP_BY_PATH, &cell->tone).s,
                    round_trip_text(port, ROUND_TRIP_BY_LID, &cell->tone).s);
}

static void describe_sending(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct figures figures = viewing_figures(pane->viewing, port);
    if (!isnan(figures.tx))
        cell->text =
            text_of("%s, %s load", format_bit_rate(figures.tx).s, format_percent(figures.load).s);
    else if (!isnan(figures.tx_bytes))
        cell->text = format_bytes(figures.tx_bytes);
    else if (port->activity)
        cell->text = text_of("%s", format_absence(pane->fabric, port, COUNTER_BIT(XMIT_DATA)));
}

static void describe_waiting(const struct pane *pane, const struct port *port, struct cell *cell)
{
    struct figures figures = viewing_figures(pane->viewing, port);
    if (!isnan(figures.ratio))
        cell->text = format_number(figures.ratio);
    else if (port->activity)
        cell->text =
            text_of("%s", format_absence(pane->fabric, port,
                                         COUNTER_BIT(XMIT_WAIT) | COUNTER_BIT(XMIT_PACKETS)));
    if (figures.stall >= 0.005)
        text_add(&cell->text, ", stalled about %s", format_percent(figures.stall).s);
    cell->tone = port->congestion ? TONE_WARNING : TONE_PLAIN;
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

static void print_masks(const struct pane *pane, enum aspect aspect)
{
    static const char *const stages[] = {"supported", "enabled", "active"};
    enum shortfall shortfall = link_shortfall(pane->fabric, pane->ends[0], aspect);
    for (int stage = 0; stage < 3; stage++) {
        begin_row(pane, text_of("%-6s%s", stage ? "" : aspect_name(aspect), stages[stage]).s,
                  LABEL_WIDTH);
        for (int end = 0; end < 2 && pane->ends[end]; end++) {
            const struct lanes *lanes = &pane->ends[end]->info.lanes[aspect];
            unsigned mask = stage == 0                    ? lanes->supported
                            : stage == 1                  ? lanes->enabled
                            : port_is_up(pane->ends[end]) ? lanes->active
                                                          : 0;
            bool limits = stage == 1 &&
                          (shortfall == SHORTFALL_HELD || shortfall == SHORTFALL_EXPECTED) &&
                          mask && lanes_best(mask) <= link_active(pane->ends[0], aspect) &&
                          lanes_best(mask) < lanes_best(lanes->supported);
            bool falls_short = stage == 2 && shortfall > SHORTFALL_HELD;
            put_end(pane,
                    &(struct cell){.tone = falls_short ? TONE_BAD
                                           : limits    ? TONE_WARNING
                                           : mask      ? TONE_PLAIN
                                                       : TONE_DIM,
                                   .text = text_of("%s%s", mask ? lanes_list(aspect, mask).s : "?",
                                                   falls_short ? "  <- too low"
                                                   : limits    ? "  <- limit"
                                                               : "")});
        }
    }
}

static void print_negotiation(const struct pane *pane, enum aspect aspect)
{
    const struct policy *policy = pane->fabric->policy;
    enum shortfall shortfall = link_shortfall(pane->fabric, pane->ends[0], aspect);
    struct text why = link_limit_text(pane->fabric, pane->ends[0], aspect);
    print_masks(pane, aspect);
    if (shortfall == SHORTFALL_EXPECTED)
        text_join(&why, "; ",
                  text_of("%s is expected", lanes_name(aspect, policy->expected[aspect])).s);
    if (!why.length)
        return;
    text_add(&why, "%s",
             shortfall == SHORTFALL_TRAINED
                 ? ": suspect the cable, or a change that awaits retraining."
                 : ".");
    if (shortfall != SHORTFALL_NONE)
        text_join(&why, " ", sm_overwrite_text(&policy->sm, aspect).s);
    page_line(pane->page);
    page_pad(pane->page, 7);
    page_wrap(pane->page,
              shortfall > SHORTFALL_HELD ? TONE_BAD
              : shortfall                ? TONE_WARNING
                                         : TONE_DIM,
              why.s);
}

static bool is_at_an_end(const struct pane *pane, const struct port *port)
{
    for (int end = 0; end < 2 && pane->ends[end]; end++)
        if (port == pane->ends[end] || port == port_home(pane->ends[end]))
            return true;
    return false;
}

/* Width and speed are explained beside their masks, and a cause speaks for its own congestion. */
static bool belongs_on_top(const struct pane *pane, const struct finding *finding)
{
    if (!finding->port)
        return !finding->former && finding->kind != FINDING_UNRESPONSIVE;
    bool explained = finding->kind == FINDING_DEGRADED_WIDTH ||
                     finding->kind == FINDING_DEGRADED_SPEED || finding->cause == finding->port;
    return !explained && is_at_an_end(pane, finding->port);
}

static void print_findings(const struct pane *pane)
{
    bool first = true, join_told = false;
    FOR_EACH (finding, &pane->fabric->findings) {
        if (!belongs_on_top(pane, finding) || !viewing_shows_finding(pane->viewing, finding))
            continue;
        /* Both ends of a link run at one rate, so both fail to join alike. */
        if (finding->kind == FINDING_CANNOT_JOIN && join_told)
            continue;
        join_told |= finding->kind == FINDING_CANNOT_JOIN;
        page_line(pane->page);
        page_pad(pane->page, 1);
        print_finding(pane->fabric, finding, first && finding->severity != SEVERITY_INFO,
                      pane->page);
        first = false;
    }
}

void link_pane_print_facts(const struct viewing *viewing, const struct port *port,
                           struct page *page)
{
    const struct pane pane = {viewing, viewing->fabric, {port, port->peer}, page};
    struct text title = link_label(port);
    if (!isnan(link_capacity(port)))
        text_add(&title, ", %s, %.0f Gb/s of data", link_rate_text(port).s,
                 link_capacity(port) * 8 / 1e9);
    page_rule(page, title.s);
    print_findings(&pane);
    print_row(&pane, "", describe_name);
    print_row(&pane, "GUID", describe_guid);
    print_row(&pane, "LID, direct path", describe_address);
    print_row(&pane, "state", describe_state);
    print_negotiation(&pane, WIDTH);
    print_negotiation(&pane, SPEED);
    print_row(&pane, "answers by", describe_answers);
    print_row(&pane, "sends", describe_sending);
    print_row(&pane, "congestion ratio", describe_waiting);
    print_row(&pane, "waits by lane", describe_lane_waits);
    print_row(&pane, "peaks", describe_peaks);
}

static void put_pair(const struct pane *pane, enum tone tone, const char *total, const char *rate)
{
    page_cell(pane->page, tone, end_width(pane, COUNTER_LABEL_WIDTH) - RATE_WIDTH, ALIGN_RIGHT,
              total);
    page_cell(pane->page, tone, RATE_WIDTH, ALIGN_RIGHT, rate);
}

/* Exact where there is room. */
static struct text total_text(const struct pane *pane, uint64_t total, bool stuck)
{
    struct text exact = text_of("%" PRIu64 "%s", total, stuck ? "+" : "");
    return (int)exact.length < end_width(pane, COUNTER_LABEL_WIDTH) - RATE_WIDTH
               ? exact
               : text_of("%s%s", text_quantity((double)total).s, stuck ? "+" : "");
}

static void put_counter(const struct pane *pane, const struct port *port, enum counter counter)
{
    const struct meter *meter = port && port->activity ? &port->activity->meter : NULL;
    counter_set bit = COUNTER_BIT(counter);
    if (!meter || !(meter_present(meter) & bit)) {
        put_pair(pane, TONE_DIM, meter ? "n/a" : "?", "");
        return;
    }
    struct tally spare;
    const struct tally *tally =
        port_tally(pane->fabric, port,
                   pane->viewing->scope == SCOPE_MARK ? SCOPE_MARK : SCOPE_INTERVAL, &spare);
    bool as_rate = pane->viewing->scope != SCOPE_MARK && tally->span;
    double change = as_rate ? tally_rate(tally, counter) : tally_count(tally, counter);
    struct text rate = isnan(change) ? text_of("%s", format_absence(pane->fabric, port, bit))
                                     : text_of(as_rate ? "%s/s" : "+%s", format_number(change).s);
    enum tone tone = bit & ERROR_COUNTERS && change > 0 ? TONE_BAD
                     : meter->saturated & bit           ? TONE_WARNING
                     : meter->nonzero & bit             ? TONE_PLAIN
                                                        : TONE_DIM;
    put_pair(pane, tone, total_text(pane, meter_total(meter, counter), meter->saturated & bit).s,
             rate.s);
}

static bool read_attribute(const struct port *port, enum attribute id,
                           struct attribute_value *value)
{
    return port && attributes_get(port_attributes(port, id), id, value);
}

static void put_attribute(const struct pane *pane, const struct port *port, enum attribute id)
{
    const struct attribute_spec *spec = &attribute_specs[id];
    struct attribute_value value;
    if (!read_attribute(port, id, &value))
        put_pair(pane, TONE_DIM, "n/a", "");
    else if (spec->type == TYPE_TEXT)
        page_cell(pane->page, TONE_PLAIN, end_width(pane, COUNTER_LABEL_WIDTH), ALIGN_RIGHT,
                  value.text);
    else if (spec->type == TYPE_REAL)
        put_pair(pane, TONE_PLAIN, isnan(value.real) ? "?" : text_of("%.4g", value.real).s,
                 spec->unit);
    else
        put_pair(pane, value.whole ? TONE_PLAIN : TONE_DIM, total_text(pane, value.whole, false).s,
                 spec->unit);
}

static void print_attributes(const struct pane *pane)
{
    bool titled = false;
    for (enum attribute id = 0; id < ATTRIBUTE_COUNT; id++) {
        struct attribute_value value;
        bool shown_above =
            id == ROUND_TRIP_BY_PATH || id == ROUND_TRIP_BY_LID || id == WAITS_BY_LANE;
        if (shown_above || (!read_attribute(pane->ends[0], id, &value) &&
                            !read_attribute(pane->ends[1], id, &value)))
            continue;
        if (!titled)
            page_rule(pane->page, "Details");
        titled = true;
        begin_row(pane, attribute_specs[id].name, COUNTER_LABEL_WIDTH);
        put_attribute(pane, pane->ends[0], id);
        put_attribute(pane, pane->ends[1], id);
    }
}

void link_pane_print_counters(const struct viewing *viewing, const struct port *port,
                              struct page *page)
{
    const struct pane pane = {viewing, viewing->fabric, {port, port->peer}, page};
    if (!port->activity && !(port->peer && port->peer->activity))
        return;
    page_rule(page, viewing->scope == SCOPE_MARK
                        ? "Counters: total, and growth since the mark"
                        : "Counters: total, and rate in the last interval");
    begin_row(&pane, "", COUNTER_LABEL_WIDTH);
    for (int end = 0; end < 2 && pane.ends[end]; end++)
        page_cell(page, TONE_STRONG, end_width(&pane, COUNTER_LABEL_WIDTH), ALIGN_RIGHT,
                  text_of(" %s", port_label(pane.ends[end]).s).s);
    for (int step = 0; step < COUNTER_COUNT; step++) {
        enum counter counter = (XMIT_DATA + step) % COUNTER_COUNT; /* traffic first */
        begin_row(&pane, counter_types[counter].name, COUNTER_LABEL_WIDTH);
        put_counter(&pane, pane.ends[0], counter);
        put_counter(&pane, pane.ends[1], counter);
    }
    print_attributes(&pane);
}
