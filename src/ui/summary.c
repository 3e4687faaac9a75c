#include "ui/summary.h"

#include "ui/format.h"

struct text summary_links_text(const struct fabric *fabric)
{
    if (fabric->planes)
        return text_count(fabric->counts.cables, "cable");
    return text_count(fabric->counts.links, "link");
}

static void put_counts(const struct fabric *fabric, struct page *page)
{
    const struct fabric_counts *counts = &fabric->counts;
    if (counts->switches)
        page_put(page, STYLE_PLAIN, "  %s", text_count(counts->chassis, "switch").s);
    if (counts->adapters)
        page_put(page, STYLE_PLAIN, "  %s", text_count(counts->adapters, "adapter").s);
    if (counts->aggregation_nodes)
        page_put(page, STYLE_PLAIN, " (%s)",
                 text_count(counts->aggregation_nodes, "aggregation node").s);
    if (counts->routers)
        page_put(page, STYLE_PLAIN, "  %s", text_count(counts->routers, "router").s);
    page_put(page, STYLE_PLAIN, "  %s", summary_links_text(fabric).s);
}

struct text summary_manager_text(const struct fabric *fabric)
{
    if (fabric->sm != SM_MASTER)
        return text_of("no SM");
    const struct node *node = fabric->master->node;
    return text_of("SM %s", node_is_switch(node) ? node->name : node_host_name(node).s);
}

void summary_print_fabric(const struct view_state *view_state, struct page *page)
{
    const struct fabric *fabric = view_state->fabric;
    page_line(page);
    page_put(page, STYLE_PLAIN, "ibfabtop  %s", view_state_label(view_state));
    put_counts(fabric, page);
    if (fabric->sm != SM_UNKNOWN)
        page_put(page, STYLE_PLAIN, "  %s", summary_manager_text(fabric).s);
    page_put(page, STYLE_PLAIN, "  %s", format_date(fabric, fabric->now).s);
}

static void put_throughput(const struct view_state *view_state, struct page *page)
{
    const struct host_summary *summary = &view_state->hosts;
    const struct throughput *moved = &summary->moved;
    bool as_rate = view_state->scope == SCOPE_INTERVAL && !isnan(moved->tx);
    if (isnan(moved->tx_bytes))
        return;
    page_put(page, STYLE_DIM, "  %s",
             view_state->selection.hosts.count ? text_count(summary->hosts.count, "host").s
                                               : "hosts");
    page_put(page, STYLE_PLAIN, " %sTX %s RX %s", summary->unknown_links ? "at least " : "",
             (as_rate ? format_bit_rate(moved->tx) : format_bytes(moved->tx_bytes)).s,
             (as_rate ? format_bit_rate(moved->rx) : format_bytes(moved->rx_bytes)).s);
}

void summary_print_activity(const struct view_state *view_state, struct page *page)
{
    const struct sweep *sweep = &view_state->fabric->sweep;
    page_line(page);
    page_put(page, view_state->scope == SCOPE_INTERVAL ? STYLE_PLAIN : STYLE_INVERSE, "%s",
             view_state_scope_text(view_state).s);
    put_throughput(view_state, page);
    if (!sweep->delay)
        return;
    page_put(page, STYLE_DIM, "  sweep");
    page_put(page, STYLE_PLAIN, " %s every %g s", text_duration(sweep->duration).s,
             to_seconds(sweep->delay));
    page_put(page, STYLE_DIM, ", %s, %s", text_count(sweep->mads, "MAD").s,
             text_count(sweep->timeouts, "timeout").s);
}

static void caveat(struct page *page, enum style style, const char *text)
{
    page_paragraph(page, 0, style, text);
}

static size_t count_stuck_wait_counters(const struct fabric *fabric)
{
    size_t stuck = 0;
    FOR_EACH (finding, &fabric->findings)
        stuck +=
            finding->kind == FINDING_SATURATED && finding->evidence.stuck & COUNTER_BIT(XMIT_WAIT);
    return stuck;
}

static void print_stragglers(const struct view_state *view_state, struct page *page)
{
    const struct host_traffic *slowest = NULL;
    FOR_EACH (host, &view_state->hosts.hosts)
        if (host->straggles && (!slowest || host->share < slowest->share))
            slowest = host;
    if (!slowest)
        return;
    struct text text = text_of("Straggler: %s moves %s of the median host's traffic",
                               host_name(slowest->host).s, format_percent(slowest->share).s);
    if (view_state->hosts.stragglers > 1)
        text_add(&text, "; %zu more lag too", view_state->hosts.stragglers - 1);
    text_add(&text, ".");
    caveat(page, STYLE_WARNING, text.s);
}

void summary_print_caveats(const struct view_state *view_state, struct page *page, bool with_ratios)
{
    const struct fabric *fabric = view_state->fabric;
    const struct sweep *sweep = &fabric->sweep;
    size_t stuck = with_ratios ? count_stuck_wait_counters(fabric) : 0;
    if (fabric->phase == PHASE_LOST)
        caveat(page, STYLE_BAD,
               text_of("Not live: %s. Showing the last data, and trying again.", fabric->phase_text)
                   .s);
    if (fabric->phase == PHASE_STALLED)
        caveat(page, STYLE_BAD,
               text_of("Not live: %s. Showing its last data.", fabric->phase_text).s);
    if (fabric->phase == PHASE_ENDED && fabric->phase_text[0])
        caveat(page, STYLE_WARNING, fabric->phase_text);
    if (shown_count(&view_state->shown, FINDING_BIT(FINDING_NO_SM), SEVERITY_ERROR) &&
        fabric->local && !port_lid(fabric->local))
        caveat(page, STYLE_BAD,
               "No subnet manager has assigned LIDs, so there are no counters: topology only.");
    if (!source_traits(fabric)->has_sweeps && !fabric->has_interval &&
        view_state->fabric->has_counters)
        caveat(page, STYLE_WARNING,
               "These are lifetime totals, which raise no congestion alarm; load two files for "
               "growth.");
    if (fabric->origin.has_planes && !fabric->planes)
        caveat(page, STYLE_DIM,
               "This is an XDR adapter, but no planes were recognised, so each link stands alone.");
    if (__builtin_popcount(fabric->planes) == 1)
        caveat(page, STYLE_WARNING,
               "Only one XDR plane can be seen, so the widths of whole cables are not judged.");
    if (view_state->unmonitored_ports.length)
        caveat(page, STYLE_DIM,
               text_of("Other subnets, through %s, are not shown: -C all, or S on the screen.",
                       view_state->unmonitored_ports.s)
                   .s);
    if (view_state->awaits_reference)
        caveat(page, STYLE_ACCENT,
               "Reading the reference. The fabric is not yet compared with it.");
    if (fabric->routing.total)
        caveat(page, STYLE_ACCENT,
               text_of("Reading the forwarding tables: %u of %u switches.", fabric->routing.read,
                       fabric->routing.total)
                   .s);
    if (sweep_overran(sweep))
        caveat(
            page, STYLE_WARNING,
            text_of("The sweep overran its %g s, and delayed the next.", to_seconds(sweep->delay))
                .s);
    if (view_state->unmatched_hosts.length)
        caveat(page, STYLE_WARNING,
               text_of("Not on the fabric: %s.", view_state->unmatched_hosts.s).s);
    if (view_state->selection.hosts.count)
        print_stragglers(view_state, page);
    if (stuck && source_traits(fabric)->has_sweeps)
        caveat(page, STYLE_DIM,
               text_of("PortXmitWait is stuck on %s; --allow-writes --clear-saturated resets it.",
                       text_count(stuck, "port").s)
                   .s);
}
