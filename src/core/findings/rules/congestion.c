/*
 * Busy is not broken: every healthy collective makes ports wait. So only a slow host, a degraded
 * link that holds others up, and a deadlock raise an alarm. The rest is information.
 */
#include "core/findings/rules/backpressure.h"
#include "core/findings/rules/rules.h"
#include "core/model/host.h"
#include "core/model/planes.h"

#include <stdlib.h>

/* A sound host's bus may be a little slower than its link. A host that takes less is slow. */
#define SLOW_BELOW 0.85
/* A slow host is not called sound again until it takes this much. */
#define SOUND_FROM 0.9
/* A host that keeps its port waiting for less of the time than this is not judged. */
#define LEAST_STALL 0.01
#define IDLE_LOAD 0.1
/* A slow host that falls idle is still slow; this spans the pauses of most jobs. */
#define SLOW_HOST_MEMORY (20 * SECOND)
/* Where the tick is not known, a congested port is its host's doing unless it is this full. */
#define FULL_LOAD 0.9
/* A full port is named when it keeps this much waiting, where 1 is one port all the time. */
#define LEAST_IMPACT 0.15F
/* A port is given a cause if that accounts for about half of its waiting. */
#define LEAST_SHARE 0.52F
/* A third is enough if no other cause has half as much, since the rest is then spread thinly. */
#define LEAST_LEADING_SHARE 0.35F
/* A finding of the last sweep needs only this share of each limit, so that it does not flicker. */
#define KEEPING 0.7F
/* A trunk's traffic is mostly one sender's from this share on. */
#define MOST_TRAFFIC 0.55F

struct root {
    bool is_root, is_broken;
    uint32_t victims, hosts;
    const struct host *last_host;
    enum finding_kind kind;
};

/* The share of its link that the host takes while data waits for it; NaN with an unknown tick. */
static double intake(const struct rates *rates)
{
    return rates->load / (rates->load + rates->stall);
}

static bool shows_slow_host(const struct diagnosis *diagnosis, const struct port *port,
                            const struct rates *rates)
{
    /* Load and stall are shares of the link's rate, so they need one rate for the whole time. */
    if (!rates_congested(rates, diagnosis->fabric->policy) ||
        !link_was_steady(diagnosis->fabric, port, diagnosis->scope))
        return false;
    /* Only a file or a lifetime total has no load to give. Otherwise it is not known just now. */
    if (isnan(rates->load) && diagnosis->scope != SCOPE_LIFETIME &&
        source_traits(diagnosis->fabric)->has_sweeps)
        return false;
    if (isnan(intake(rates)))
        return !(rates->load >= FULL_LOAD);
    return rates->stall >= LEAST_STALL &&
           intake(rates) < (port->congestion == CONGESTION_SLOW_HOST ? SOUND_FROM : SLOW_BELOW);
}

static bool is_degraded(const struct fabric *fabric, const struct port *port)
{
    return link_shortfall(fabric, port, WIDTH) > SHORTFALL_HELD ||
           link_shortfall(fabric, port, SPEED) > SHORTFALL_HELD;
}

static void check_root(const struct diagnosis *diagnosis, const struct port *port,
                       const struct pressure *pressure, struct root *root)
{
    struct rates rates = port_rates(diagnosis->fabric, port, diagnosis->scope);
    if (pressure->is_congested && port_faces_host(port) && shows_slow_host(diagnosis, port, &rates))
        *root = (struct root){true, true, .kind = FINDING_SLOW_RECEIVER};
    else if (pressure->impact >= LEAST_IMPACT * (port->congestion == CONGESTION_FULL ? KEEPING : 1))
        *root = (struct root){true, is_degraded(diagnosis->fabric, port),
                              .kind = FINDING_OVERSUBSCRIBED};
}

static bool stands_out(const struct cause_share cause_shares[KEPT_ROOTS], float strictness)
{
    return cause_shares[0].share >= LEAST_SHARE * strictness ||
           cause_shares[0].share >=
               MAX(LEAST_LEADING_SHARE, 2 * cause_shares[1].share) * strictness;
}

static const struct port *cause_of(const struct fabric *fabric, const struct port *port,
                                   const struct pressure *pressure, const struct root *roots,
                                   const struct u64_map *former_causes)
{
    const struct cause_share *cause_shares = pressure->cause_shares;
    const struct port *likeliest = fabric->ports.items[cause_shares->port];
    bool was_so = u64_map_get(former_causes, port->index) == likeliest;
    if (stands_out(cause_shares, was_so ? KEEPING : 1) && roots[cause_shares->port].is_root)
        return likeliest;
    return roots[port->index].is_root && !cause_shares->share &&
                   pressure->unknown_reason == UNKNOWN_CAUSE_NONE
               ? port
               : NULL;
}

static enum unknown_reason unknown_reason_of(const struct pressure *pressure)
{
    if (pressure->in_cycle)
        return UNKNOWN_CAUSE_CYCLE;
    return stands_out(pressure->cause_shares, 1) || pressure->unknown_reason == UNKNOWN_CAUSE_NONE
               ? UNKNOWN_CAUSE_SLIGHT
               : pressure->unknown_reason;
}

/* Ports come in order of name, so those of one host follow each other. */
static void count_victim(struct root *root, const struct port *port)
{
    root->victims++;
    root->hosts += port->node->host && port->node->host != root->last_host;
    root->last_host = port->node->host ? port->node->host : root->last_host;
}

static void add_congested(struct diagnosis *diagnosis, const struct port *port,
                          const struct pressure *pressure, const struct port *cause, bool is_broken)
{
    const struct fabric *fabric = diagnosis->fabric;
    bool alarms = is_broken || pressure->in_cycle || fabric->policy->threshold_alarms;
    struct finding *finding = diagnosis_add(diagnosis, FINDING_CONGESTED,
                                            alarms ? SEVERITY_WARNING : SEVERITY_INFO, port);
    finding->cause = cause;
    finding->cause_peer = cause ? cause->peer : NULL;
    finding->next = pressure->next;
    finding->impact = cause || !alarms ? 0 : pressure->stall; /* a root counts its victims' */
    finding->evidence.congested.ratio = port_rates(fabric, port, diagnosis->scope).ratio;
    finding->evidence.congested.unknown_reason =
        cause ? UNKNOWN_CAUSE_NONE : unknown_reason_of(pressure);
}

static struct pcie limiting_pcie(const struct port *facing)
{
    struct pcie pcie = facing->peer ? node_pcie(facing->peer->node) : (struct pcie){0};
    return pcie_gbps(&pcie) < cable_capacity(facing) * 8 / 1e9 ? pcie : (struct pcie){0};
}

static void add_root(struct diagnosis *diagnosis, const struct port *port,
                     const struct pressure *pressure, const struct root *root)
{
    struct rates rates = port_rates(diagnosis->fabric, port, diagnosis->scope);
    bool is_slow = root->kind == FINDING_SLOW_RECEIVER;
    struct finding *finding = diagnosis_add(
        diagnosis, root->kind, root->is_broken ? SEVERITY_WARNING : SEVERITY_INFO, port);
    float lost = is_slow ? (float)(rates.stall * link_capacity(port)) : pressure->blocked;
    if (isnan(rates.load))
        lost = NAN;
    struct trunk_shares trunk = shares_of_port(diagnosis->fabric, port);
    finding->impact = pressure->impact;
    finding->evidence.root =
        (struct root_evidence){(float)rates.load,
                               (float)rates.stall,
                               lost,
                               root->victims,
                               root->hosts,
                               port_faces_host(port),
                               !is_slow && root->is_broken,
                               trunk.is_rough,
                               link_rate(port),
                               is_slow ? limiting_pcie(port) : (struct pcie){0},
                               diagnosis->fabric->now};
    for (size_t i = 0; i < MIN(trunk.count, KEPT_SHARES); i++)
        finding->evidence.root.shares[i] = trunk.shares[i];
}

static void report(struct diagnosis *diagnosis, const struct pressure *pressures,
                   const struct u64_map *former_causes)
{
    const struct fabric *fabric = diagnosis->fabric;
    struct root *roots = allocate(fabric->ports.count, sizeof *roots);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (pressures[port->index].impact > 0)
            check_root(diagnosis, port, &pressures[port->index], &roots[port->index]);
    FOR_EACH_PORT_IN (port, &fabric->linked_ports) {
        const struct pressure *pressure = &pressures[port->index];
        if (!pressure->is_congested)
            continue;
        const struct port *cause = cause_of(fabric, port, pressure, roots, former_causes);
        if (cause && cause != port)
            count_victim(&roots[cause->index], port);
        add_congested(diagnosis, port, pressure, cause, cause && roots[cause->index].is_broken);
    }
    FOR_EACH_PORT_IN (port, &fabric->linked_ports)
        if (roots[port->index].is_root)
            add_root(diagnosis, port, &pressures[port->index], &roots[port->index]);
    free(roots);
}

/*
 * A slow host keeps its finding while too little is sent to it to show whether it has recovered.
 * If it has shown itself slow in this sweep, that finding comes first and this one is dropped.
 */
static void keep_if_untried(struct diagnosis *diagnosis, const struct finding *before)
{
    const struct fabric *fabric = diagnosis->fabric;
    const struct root_evidence *root = &before->evidence.root;
    struct rates rates = port_rates(fabric, before->port, diagnosis->scope);
    if (!source_traits(fabric)->has_clock || !port_is_up(before->port) ||
        before->port->answers_since >= root->seen || fabric->now - root->seen > SLOW_HOST_MEMORY ||
        rates.load >= IDLE_LOAD)
        return;
    struct finding *finding =
        diagnosis_add(diagnosis, FINDING_SLOW_RECEIVER, SEVERITY_WARNING, before->port);
    finding->impact = before->impact;
    finding->evidence = before->evidence;
}

static bool is_congested(const struct fabric *fabric, const struct port *port)
{
    return rates_congested(&port->latest, fabric->policy);
}

static void find_congestion(struct diagnosis *diagnosis)
{
    const struct fabric *fabric = diagnosis->fabric;
    /* The trigger looks at the last interval only, which says nothing of a whole run. */
    bool may_be_congested = diagnosis->ports->count || diagnosis->scope != SCOPE_INTERVAL;
    struct pressure *pressures =
        may_be_congested ? trace_backpressure(fabric, diagnosis->scope) : NULL;
    struct u64_map former_causes = {0};
    FOR_EACH (before, &fabric->findings)
        if (before->cause && !before->ended)
            u64_map_put(&former_causes, before->port->index,
                        fabric->ports.items[before->cause->index]);
    if (pressures)
        report(diagnosis, pressures, &former_causes);
    FOR_EACH (before, &fabric->findings)
        if (before->kind == FINDING_SLOW_RECEIVER && !before->ended)
            keep_if_untried(diagnosis, before);
    u64_map_free(&former_causes);
    free(pressures);
}

static struct measure measure_congestion(const struct finding *finding)
{
    if (finding_is_cause(finding))
        return (struct measure){(float)finding->evidence.root.victims, "ports held up"};
    return (struct measure){(float)finding->evidence.congested.ratio, "ticks per packet"};
}

const struct rule congestion_rule = {.find = find_congestion,
                                     .trigger = {is_congested, ASK_AT_EVERY_SWEEP},
                                     .measure = measure_congestion};

static struct text direction(const struct port *port, const struct port *peer)
{
    return peer ? text_of("%s -> %s", port_label(port).s, port_label(peer).s) : port_label(port);
}

void explain_congested(const struct fabric *fabric, const struct finding *finding,
                       struct explanation *out)
{
    static const struct {
        const char *why, *next;
    } unknown_reasons[] = {
        [UNKNOWN_CAUSE_NO_SIGN] = {"cause unknown, since no port downstream waits or is full",
                                   "Look at the ports of the switch that it sends to."},
        [UNKNOWN_CAUSE_UNREADABLE] = {"cause unknown, since ports downstream cannot be read",
                                      "Look at the ports of the switch that it sends to."},
        [UNKNOWN_CAUSE_SEVERAL] = {"several ports downstream are busy, and none stands out",
                                   "No action is needed if a heavy collective is running."},
        [UNKNOWN_CAUSE_SLIGHT] = {"that is too little to trace to a cause",
                                  "No action is needed: healthy links wait as much under load."},
        [UNKNOWN_CAUSE_CYCLE] =
            {"it sends nothing, and waits for a cycle of ports that send nothing either",
             "This looks like a credit loop: run ibfabtop --check-routes, and check "
             "the routing engine."},
    };
    const struct port *cause = finding->cause,
                      *culprit = finding->cause_peer && !node_is_switch(finding->cause_peer->node)
                                     ? finding->cause_peer
                                     : cause;
    enum unknown_reason unknown_reason = finding->evidence.congested.unknown_reason;
    text_add(&out->what, "%s waits %s ticks per packet", direction(finding->port, finding->peer).s,
             text_quantity(finding->evidence.congested.ratio).s);
    out->brief =
        text_of("%s", unknown_reason == UNKNOWN_CAUSE_CYCLE ? "deadlock: waits, sends nothing"
                                                            : "congested");
    if (!cause && unknown_reason == UNKNOWN_CAUSE_SEVERAL && fabric->policy->job) {
        text_add(&out->what, "; several ports downstream are busy.");
        text_add(&out->next, "See whether the job shares a full trunk with another.");
    } else if (!cause) {
        text_add(&out->what, "; %s.", unknown_reasons[unknown_reason].why);
        text_add(&out->next, "%s", unknown_reasons[unknown_reason].next);
    } else if (cause == finding->port) {
        text_add(&out->what, ", and the congestion starts here.");
        text_add(&out->next, "See this port's other finding.");
    } else {
        text_add(&out->what, ", held up by %s.", direction(cause, finding->cause_peer).s);
        text_add(&out->next, "This port is only a victim. Look at %s.", port_label(culprit).s);
    }
}

static void add_impact(const struct finding *finding, struct explanation *out)
{
    const struct root_evidence *root = &finding->evidence.root;
    if (root->victims) {
        out->impact = text_of("stalls %s", text_count(root->victims, "port").s);
        text_add(&out->what, " It holds up %s", text_count(root->victims, "port").s);
        if (root->hosts)
            text_add(&out->what, " and %s", text_count(root->hosts, "host").s);
    }
    double gbps = root->lost * 8 / 1e9;
    bool tells_loss = gbps >= 1 && finding->kind == FINDING_SLOW_RECEIVER;
    if (tells_loss)
        text_add(&out->what,
                 root->victims ? ", and costs about %.0f Gb/s" : " It costs about %.0f Gb/s", gbps);
    if (root->victims || tells_loss)
        text_add(&out->what, ".");
    if (!root->victims && tells_loss)
        out->impact = text_of("loses about %.0f Gb/s", gbps);
    /* A full link loses nothing. The figure is of several other links, and may exceed its rate. */
    if (gbps >= 1 && !tells_loss)
        text_add(&out->what, " About %.0f Gb/s more is waiting upstream.", gbps);
}

static const char *slow_host_step(const struct finding *finding)
{
    const struct pcie *pcie = &finding->evidence.root.pcie;
    if (pcie_is_degraded(pcie))
        return PCIE_STEP;
    if (pcie->width)
        return "move the adapter to a faster slot, or accept that PCIe is its limit.";
    if (is_ruled_out(finding, USUAL_CAUSE_PCIE))
        return "check its CPU governor, its memory and the receiving process.";
    return "check its PCIe link (lspci -vv), its CPU governor and its memory.";
}

void explain_slow_receiver(const struct fabric *fabric, const struct finding *finding,
                           struct explanation *out)
{
    const struct root_evidence *root = &finding->evidence.root;
    float taken = isnan(root->stall) ? root->load : root->load / (root->load + root->stall);
    out->where = finding->peer ? port_label(finding->peer)
                               : text_of("behind %s", port_label(finding->port).s);
    out->brief = text_of("slow receiver");
    if (finding->peer)
        text_add(&out->what, "%s is a slow receiver: it keeps %s waiting", out->where.s,
                 port_label(finding->port).s);
    else
        text_add(&out->what, "%s leads to a slow receiver, which keeps it waiting",
                 port_label(finding->port).s);
    if (!isnan(taken)) {
        text_add(&out->what, " and takes %.0f%% of its link rate", taken * 100);
        text_add(&out->brief, ", takes %.0f%%", taken * 100);
    }
    if (root->pcie.width) {
        text_add(&out->what, ", since its PCIe link runs at %s", pcie_text(&root->pcie).s);
        out->brief = text_of("slow host, PCIe %s", pcie_text(&root->pcie).s);
    }
    text_add(&out->what, ".");
    add_impact(finding, out);
    advise_drain(finding, finding->peer, slow_host_step(finding), out);
}

/* A line of a table has room for one name. */
static struct text full_trunk_brief(const struct fabric *fabric, const struct share *heaviest)
{
    if (heaviest->kind == SHARE_NONE || heaviest->is_uncertain || heaviest->part < MOST_TRAFFIC)
        return text_of("full trunk");
    return text_of("full trunk, mostly %s", share_owner_text(fabric, heaviest).s);
}

void explain_oversubscribed(const struct fabric *fabric, const struct finding *finding,
                            struct explanation *out)
{
    const struct root_evidence *root = &finding->evidence.root;
    text_add(&out->what, "%s is oversubscribed", direction(finding->port, finding->peer).s);
    if (root->load >= FULL_LOAD)
        text_add(&out->what, ": it is %.0f%% full", root->load * 100);
    else if (!isnan(root->load))
        text_add(&out->what, " in bursts: it is %.0f%% full on average", root->load * 100);
    if (root->degraded)
        text_add(&out->what, ", and it is degraded, at %s", rate_text(root->rate).s);
    text_add(&out->what, ".");
    add_impact(finding, out);
    text_add(&out->what, "%s", shares_sentence(fabric, root->shares, root->has_rough_shares).s);
    if (root->faces_host && finding->peer)
        out->where = port_label(finding->peer);
    if (root->degraded) {
        out->brief = text_of("full at %s", rate_text(root->rate).s);
        advise_link_repair(finding,
                           "reseat the cable and reset the port: the link is below its rate.", out);
    } else if (root->faces_host) {
        out->brief = text_of("incast: its link is full");
        text_add(&out->next, "This is load, not a fault: many hosts send to this one. Spread that "
                             "work, or give the host more bandwidth.");
    } else {
        out->brief = full_trunk_brief(fabric, root->shares);
        text_add(&out->next, "This is load, not a fault: too many routes share this link. Look at "
                             "the routing and the jobs' placement.");
    }
}
