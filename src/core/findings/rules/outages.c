/* Finds links that went down, once or again and again. */
#include "core/findings/rules/rules.h"
#include "core/ib/attributes.h"
#include "core/model/downtime.h"
#include "core/model/drops.h"

#include <stdlib.h>

static bool is_recent(const struct diagnosis *diagnosis, micros time)
{
    return time && diagnosis->fabric->now - time < OUTAGE_MEMORY;
}

/* Gives this end's reason, or the peer's if this end reports none. */
static int down_reason(const struct port *port)
{
    double code = port_attribute(port, DOWN_REASON);
    if (!(code > 0) && port->peer)
        code = port_attribute(port->peer, DOWN_REASON);
    return code > 0 && code <= UINT8_MAX ? (int)code : 0;
}

static struct text reason_text(const struct outage_evidence *outage)
{
    return outage->reason ? text_of(" (%s)", down_reason_text(outage->reason).s) : (struct text){0};
}

/* An adapter also shows Disabled when it has no cable. */
static bool is_disabled(const struct port *port)
{
    return port && node_is_switch(port->node) && port_physical_state(port) == PHYSICAL_DISABLED;
}

static void add_link_down(struct diagnosis *diagnosis, const struct port *port)
{
    const struct port *other = port_swapped_with(diagnosis->fabric, port);
    struct finding *finding = diagnosis_add(diagnosis, FINDING_LINK_DOWN, SEVERITY_WARNING, port);
    finding->since = port_outages(port)->last;
    finding->evidence.outage =
        (struct outage_evidence){.last = port_outages(port)->last,
                                 .count = port_outages(port)->since_mark,
                                 .is_up = port_has_link(port),
                                 .is_disabled = is_disabled(port),
                                 .peer_is_disabled = is_disabled(port->peer),
                                 .reason = down_reason(port),
                                 .unwatched_minutes = port_outages(port)->unwatched_minutes};
    if (other)
        finding->evidence.outage.swapped_with = port_key(other);
    if (port_has_link(port))
        finding->impact /= 4;
}

/* The device's reason is of the latest outage, which may be no drop. */
static void add_flap(struct diagnosis *diagnosis, const struct port *port, struct drops drops)
{
    struct finding *finding = diagnosis_add(diagnosis, FINDING_LINK_FLAP, SEVERITY_WARNING, port);
    finding->since = drops.first;
    finding->evidence.outage =
        (struct outage_evidence){drops.last, drops.count, port_has_link(port)};
    if (drops.last != port_outages(port)->last)
        return;
    finding->evidence.outage.reason = down_reason(port);
    finding->evidence.outage.unwatched_minutes = port_outages(port)->unwatched_minutes;
}

static void check_link(struct diagnosis *diagnosis, const struct port *port)
{
    struct drops drops = link_drops(diagnosis->fabric, port);
    /* A host that was moved to another port has left nothing to repair. */
    bool still_down = port_status(port) == PORT_DOWN && port->peer;
    if (link_is_flapping(diagnosis->fabric, port) ||
        (drops.count >= 2 && is_recent(diagnosis, drops.last)))
        add_flap(diagnosis, port, drops);
    else if (still_down || is_recent(diagnosis, port_outages(port)->last))
        add_link_down(diagnosis, port);
}

static bool has_only_swapped_cables(const struct fabric *fabric, const struct host *host)
{
    FOR_EACH_HOST_LINK (link, host)
        if (!port_has_link(link) || !port_swapped_with(fabric, link))
            return false;
    return true;
}

static void check_host(struct diagnosis *diagnosis, const struct host *host)
{
    struct loss_evidence loss = {host_downtime(diagnosis->fabric, host),
                                 node_host_key(host->adapters)};
    bool has_news = false;
    if (!loss.downtime.since || has_only_swapped_cables(diagnosis->fabric, host))
        return;
    FOR_EACH_HOST_CABLE (link, host) {
        loss.links++;
        loss.links_down += !port_has_link(link);
        has_news |= is_recent(diagnosis, port_outages(link)->last);
    }
    if (loss.downtime.until && !has_news &&
        !downtime_covers(diagnosis->fabric, &loss.downtime, diagnosis->fabric->now))
        return;
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_HOST_DOWN, SEVERITY_WARNING, host_link_after(host, NULL));
    finding->since = loss.downtime.since;
    finding->evidence.loss = loss;
}

static bool was_ever_down(const struct fabric *fabric, const struct port *port)
{
    return port_outages(port)->last;
}

static void find_outages(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    bool *went_down = allocate(fabric->hosts.count, sizeof *went_down);
    FOR_EACH_PORT_IN (port, diagnosis->ports) {
        if (!port_outages(port)->last || !port->is_primary_end)
            continue;
        if (link_host(port))
            went_down[link_host(port)->index] = true;
        check_link(diagnosis, port);
    }
    FOR_EACH (host, &fabric->hosts)
        if (went_down[host->index])
            check_host(diagnosis, host);
    free(went_down);
    if (fabric->local && !fabric->local->was_up && fabric->local->info.state == STATE_DOWN)
        diagnosis_add(diagnosis, FINDING_LINK_DOWN, SEVERITY_WARNING, fabric->local);
}

static struct measure measure_outage(const struct finding *finding)
{
    if (finding->kind == FINDING_LINK_FLAP && finding->severity > SEVERITY_INFO)
        return (struct measure){(float)finding->evidence.outage.count, "outages"};
    if (finding->kind == FINDING_HOST_DOWN)
        return (struct measure){(float)finding->evidence.loss.links_down, "links down"};
    return (struct measure){0};
}

const struct rule outage_rule = {.find = find_outages,
                                 .trigger = {was_ever_down, ASK_AT_EVERY_SWEEP},
                                 .measure = measure_outage};

static struct text when(const struct fabric *fabric, micros time)
{
    if (!source_traits(fabric)->has_clock)
        return text_of("between the readings");
    return text_of("%s ago", text_duration(MAX(fabric->now - time, SECOND)).s);
}

static struct text when_down(const struct fabric *fabric, const struct outage_evidence *outage)
{
    if (!outage->unwatched_minutes)
        return when(fabric, outage->last);
    if (outage->unwatched_minutes == UINT16_MAX)
        return text_of("at an unknown time");
    micros longest = fabric->now - outage->last + outage->unwatched_minutes * MINUTE;
    return text_of("within the past %s", text_duration(longest).s);
}

static void advise_link_down(const struct finding *finding, struct explanation *out)
{
    const struct outage_evidence *outage = &finding->evidence.outage;
    if (outage->is_up)
        text_add(&out->next,
                 "Unless %s explains it, watch the link, and reseat its cable if it drops again.",
                 is_ruled_out(finding, USUAL_CAUSE_REBOOT) ? "work on the cable"
                                                           : "a reboot or work on the cable");
    else if (outage->is_disabled || outage->peer_is_disabled)
        text_add(&out->next,
                 "%s is disabled. Enable it with ibportstate when the link is to be used again.",
                 port_label(outage->is_disabled ? finding->port : finding->peer).s);
    else if (is_ruled_out(finding, USUAL_CAUSE_POWER_LOSS))
        advise_link_repair(finding, "reseat the cable at both ends, or replace it.", out);
    else
        advise_link_repair(finding, "check the power at both ends, and the cable.", out);
}

void explain_link_down(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    const struct port *port = finding->port;
    const struct outage_evidence *outage = &finding->evidence.outage;
    if (finding_is_of_own_down_port(finding)) {
        explain_own_down_port(fabric, finding, out);
        return;
    }
    if (!outage->last) {
        text_add(&out->what,
                 "This host's own port, %s, is down, so nothing of the fabric can be seen.",
                 port_label(port).s);
        text_add(&out->next, "Check its cable, or choose another port with -C and -P.");
        return;
    }
    bool is_repeated = outage->is_of_period && outage->count > 1;
    text_add(&out->what, "%s went down ", finding_link(finding).s);
    if (is_repeated)
        text_add(&out->what, "%u times, the last ", outage->count);
    text_add(&out->what, "%s%s, and is %s.", when_down(fabric, outage).s, reason_text(outage).s,
             outage->is_up ? "up again" : "still down");
    out->brief = text_of("%s", outage->is_up ? "link went down, and is back" : "link down");
    out->impact = finding_far_end(finding);
    const struct port *other = fabric_port(fabric, outage->swapped_with);
    if (other) {
        text_add(&out->what, " Its cable has changed places with that of %s.", port_label(other).s);
        out->brief = text_of("cables swapped");
        text_add(&out->next, "If that was not intended, exchange the plugs in %s and %s.",
                 port_label(port).s, port_label(other).s);
        return;
    }
    advise_link_down(finding, out);
}

void explain_link_flap(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    const struct outage_evidence *outage = &finding->evidence.outage;
    if (finding->severity == SEVERITY_INFO) {
        explain_old_total(fabric, finding, out);
        return;
    }
    text_add(&out->what, "%s keeps going down: %s, the last %s%s.", finding_link(finding).s,
             text_count(outage->count, "time").s, when_down(fabric, outage).s,
             reason_text(outage).s);
    if (!outage->is_up)
        text_add(&out->what, " It is down now.");
    out->brief = text_of("link flaps: down %s", text_count(outage->count, "time").s);
    out->impact = finding_far_end(finding);
    if (finding->same_kind_count) {
        text_add(&out->what, " The host's other links flap too.");
        out->impact = text_of("all %u of its links", finding->same_kind_count + 1);
        advise_link_repair(finding,
                           "check the host's power, driver and kernel log before its cables.", out);
        return;
    }
    struct text step = text_of("replace the cable%s. Each flap makes the subnet manager reroute.",
                               cable_serial_text(finding->port).s);
    advise_link_repair(finding, step.s, out);
}

void explain_host_down(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    const struct loss_evidence *loss = &finding->evidence.loss;
    out->where = node_host_name(finding->port->node);
    text_add(&out->what, "%s lost all its %u links %s", out->where.s, loss->links,
             when(fabric, loss->downtime.since).s);
    if (loss->links_down == loss->links) {
        text_add(&out->what, ", so it is off or is restarting.");
        out->brief = text_of("down: all %u links", loss->links);
    } else {
        struct text back = loss->links_down ? text_of("%u of %u links",
                                                      loss->links - loss->links_down, loss->links)
                                            : text_of("all %u links", loss->links);
        text_add(&out->what, ", and is back with %s.", back.s);
        out->brief = text_of("was down, back with %s", back.s);
    }
    if (loss->links_down == loss->links)
        advise_drain(finding, finding->port,
                     "check its power and its console, unless it was shut down on purpose.", out);
    else
        text_add(&out->next,
                 "If nobody restarted it, look in its kernel log and its BMC's log for the cause.");
    text_add(&out->next, " Ruled out: a bad cable (all its links dropped together).");
}

static bool is_looped(const struct fabric *fabric, const struct port *port)
{
    return port->looped;
}

static void find_loopbacks(struct diagnosis *diagnosis)
{
    FOR_EACH_PORT_IN (port, diagnosis->ports)
        if (port->looped)
            diagnosis_add(diagnosis, FINDING_LOOPBACK, SEVERITY_INFO, port);
}

const struct rule loopback_rule = {.find = find_loopbacks,
                                   .trigger = {is_looped, ASK_ON_NEW_LAYOUT}};

void explain_loopback(const struct fabric *fabric, const struct finding *finding,
                      struct explanation *out)
{
    text_add(&out->what, "%s leads back to itself, as it does with a loopback plug.",
             port_label(finding->port).s);
    text_add(&out->next, "Take the plug out when the test is done.");
}
