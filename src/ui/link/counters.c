/* Both ends' counters, and the details that they keep of them. */
#include "ui/link/link_pane.h"

#include "core/model/names.h"
#include "ui/format.h"
#include "ui/link/pane.h"

#include <inttypes.h>
#include <math.h>

enum { COUNTER_LABEL_WIDTH = 30, RATE_WIDTH = 8 };

static void put_pair(const struct pane *pane, enum style style, const char *total, const char *rate)
{
    page_cell(pane->page, style, pane_end_width(pane, COUNTER_LABEL_WIDTH) - RATE_WIDTH,
              ALIGN_RIGHT, total);
    page_cell(pane->page, style, RATE_WIDTH, ALIGN_RIGHT, rate);
}

/* Exact where there is room. */
static struct text total_text(const struct pane *pane, uint64_t total, bool stuck)
{
    struct text exact = text_of("%" PRIu64 "%s", total, stuck ? "+" : "");
    return (int)exact.length < pane_end_width(pane, COUNTER_LABEL_WIDTH) - RATE_WIDTH
               ? exact
               : text_of("%s%s", text_quantity((double)total).s, stuck ? "+" : "");
}

static void put_counter(const struct pane *pane, const struct port *port, enum counter counter)
{
    const struct counter_state *counter_state =
        port && port->activity ? &port->activity->counter_state : NULL;
    counter_set bit = COUNTER_BIT(counter);
    if (!counter_state || !(counter_state_present(counter_state) & bit)) {
        put_pair(pane, STYLE_DIM, counter_state ? "n/a" : "?", "");
        return;
    }
    struct counter_deltas spare;
    const struct counter_deltas *deltas =
        port_deltas(pane->fabric, port,
                    pane->view_state->scope == SCOPE_MARK ? SCOPE_MARK : SCOPE_INTERVAL, &spare);
    bool as_rate = pane->view_state->scope != SCOPE_MARK && deltas->span;
    double change = as_rate ? delta_rate(deltas, counter) : delta_count(deltas, counter);
    struct text rate = isnan(change) ? text_of("%s", format_why_unknown(pane->fabric, port, bit))
                                     : text_of(as_rate ? "%s/s" : "+%s", format_number(change).s);
    enum style style = counter_state->nonzero & bit ? STYLE_PLAIN : STYLE_DIM;
    if (bit & ERROR_COUNTERS && change > 0)
        style = STYLE_BAD;
    else if (counter_state->saturated & bit)
        style = STYLE_WARNING;
    put_pair(pane, style,
             total_text(pane, counter_state_total(counter_state, counter),
                        counter_state->saturated & bit)
                 .s,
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
        put_pair(pane, STYLE_DIM, "n/a", "");
    else if (spec->type == TYPE_TEXT)
        page_cell(pane->page, STYLE_PLAIN, pane_end_width(pane, COUNTER_LABEL_WIDTH), ALIGN_RIGHT,
                  value.text);
    else if (spec->type == TYPE_REAL)
        put_pair(pane, STYLE_PLAIN, isnan(value.real) ? "?" : text_of("%.4g", value.real).s,
                 spec->unit);
    else
        put_pair(pane, value.whole ? STYLE_PLAIN : STYLE_DIM,
                 total_text(pane, value.whole, false).s, spec->unit);
}

static void print_attributes(const struct pane *pane)
{
    bool titled = false;
    for (enum attribute id = 0; id < HEALTH; id++) {
        struct attribute_value value;
        bool shown_above =
            id == ROUND_TRIP_BY_PATH || id == ROUND_TRIP_BY_LID || id == WAITS_BY_LANE;
        if (shown_above || (!read_attribute(pane->ends[0], id, &value) &&
                            !read_attribute(pane->ends[1], id, &value)))
            continue;
        if (!titled)
            page_rule(pane->page, "Details");
        titled = true;
        pane_begin_row(pane, attribute_specs[id].name, COUNTER_LABEL_WIDTH);
        put_attribute(pane, pane->ends[0], id);
        put_attribute(pane, pane->ends[1], id);
    }
}

static void print_counters(const struct pane *pane, const char *title, counter_set counters)
{
    page_rule(pane->page,
              text_of("%s: total, and %s", title,
                      pane->view_state->scope == SCOPE_MARK ? "growth since the mark"
                                                            : "rate in the last interval")
                  .s);
    pane_begin_row(pane, "", COUNTER_LABEL_WIDTH);
    for (int end = 0; end < 2 && pane->ends[end]; end++)
        page_cell(pane->page, STYLE_STRONG, pane_end_width(pane, COUNTER_LABEL_WIDTH), ALIGN_RIGHT,
                  text_of(" %s", port_label(pane->ends[end]).s).s);
    for (int step = 0; step < COUNTER_COUNT; step++) {
        enum counter counter = (XMIT_DATA + step) % COUNTER_COUNT; /* traffic first */
        bool is_data = counter == XMIT_DATA || counter == RCV_DATA;
        if (!(counters & COUNTER_BIT(counter)))
            continue;
        pane_begin_row(
            pane, text_of("%s%s", counter_types[counter].name, is_data ? " (4-byte words)" : "").s,
            COUNTER_LABEL_WIDTH);
        put_counter(pane, pane->ends[0], counter);
        put_counter(pane, pane->ends[1], counter);
    }
}

void link_pane_print_counters(const struct view_state *view_state, const struct port *port,
                              struct page *page)
{
    const struct pane pane = {view_state, view_state->fabric, {port, port->peer}, page};
    if (!port->activity && !(port->peer && port->peer->activity))
        return;
    print_counters(&pane, "Counters", ~(counter_set)0);
    print_attributes(&pane);
}

void link_pane_print_errors(const struct view_state *view_state, const struct port *port,
                            struct page *page)
{
    const struct pane pane = {view_state, view_state->fabric, {port, port->peer}, page};
    counter_set errors = 0;
    for (int end = 0; end < 2 && pane.ends[end]; end++)
        if (pane.ends[end]->activity)
            errors |= pane.ends[end]->activity->counter_state.nonzero & ERROR_COUNTERS;
    if (errors)
        print_counters(&pane, "Error counters that are not zero", errors);
}
