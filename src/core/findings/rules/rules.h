/* What the rules share. Each file here finds a few related kinds of fault, and words them. */
#pragma once

#include "core/findings/findings.h"
#include "core/model/host.h"
#include "core/model/names.h"

#include <string.h>

/* These copy a value of any type without pointers into a finding's evidence, and out again. */
#define PUT_EVIDENCE(finding, ...)                                                           \
    do {                                                                                     \
        __typeof__(__VA_ARGS__) evidence_value = (__VA_ARGS__);                              \
        _Static_assert(sizeof evidence_value <= EVIDENCE_SIZE, "the evidence is too large"); \
        memcpy((finding)->evidence.bytes, &evidence_value, sizeof evidence_value);           \
    } while (0)
#define EVIDENCE(finding, type) \
    (*(type *)memcpy(&(type){0}, (finding)->evidence.bytes, sizeof(type)))

/* The result lasts until the next is added. */
static inline struct finding *diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind,
                                            enum severity severity, const struct port *port)
{
    finding_list *found = &diagnosis->found;
    assert(severity <= finding_types[kind].at_worst);
    VECTOR_ADD(found, (struct finding){
                          .kind = kind,
                          .severity = severity,
                          .port = port,
                          .peer = port ? port->peer : NULL,
                          .impact = severity == SEVERITY_INFO ? 0 : finding_types[kind].impact});
    return &found->items[found->count - 1];
}

/* It is 0 for a finding without a port, such as that of a host with no adapter at all. */
static inline uint64_t finding_host_key(const struct finding *finding)
{
    return finding->port ? node_host_key(finding->port->node) : 0;
}

/* The link as it was cabled when the finding was raised. */
static inline struct text finding_link(const struct finding *finding)
{
    return ends_label(finding->port, finding->peer);
}

/* A table describes a link by its far end, as in "trunk to spine04" or "to leaf02/5". */
static inline struct text finding_far_end(const struct finding *finding)
{
    const struct port *port = finding->port, *peer = finding->peer;
    if (!port || !peer)
        return (struct text){0};
    if (node_is_switch(port->node) && node_is_switch(peer->node))
        return text_of("trunk to %s", chassis_label(peer->node).s);
    bool names_peer = kind_is(finding->kind, ON_LINK) && node_is_host(peer->node);
    return text_of("to %s", port_label(names_peer ? port : peer).s);
}

/* Gives a port of the node that does not answer, or of its likely host; NULL if neither is known.
 */
static inline const struct port *unresponsive_port(const struct finding *finding)
{
    return finding->related_port ? finding->related_port : finding->peer;
}

/* An excerpt shows that a link is missing only by a port that is Down. */
static inline bool shows_loss_of_link(const struct fabric *fabric, const struct port *port)
{
    return !fabric->origin.is_excerpt || (port && port->info.state == STATE_DOWN);
}

/*
 * advice.c. The step is a sentence that begins in lower case. While an alarm holds, it follows
 * "Drain gpu019, then", if the port, or an end of the finding's link, is a named host's.
 */
void advise_drain(const struct finding *finding, const struct port *port, const char *step,
                  struct explanation *out);
void advise_link_repair(const struct finding *finding, const char *step, struct explanation *out);

#define RETRAIN_STEP \
    "reset the port to retrain it. If that does not help, reseat or replace the cable."
#define PCIE_STEP "reseat the adapter, and check the width and speed of its slot (lspci -vv)."

static inline bool is_ruled_out(const struct finding *finding, enum usual_cause cause)
{
    return finding->ruled_out.causes & cause;
}

/* old_totals.c. It visits the ports that have errors, after the rule that raises `discards`. */
void find_old_totals(struct diagnosis *diagnosis);
explainer explain_old_total;

/* suspect_switch.c. The port is the switch's, and its link is one of the bad ones. */
bool suspect_switch_has_link(const struct finding *suspect, const struct port *port);

/* odd_rate.c */
explainer explain_odd_rate;

/* own_down_ports.c. Such a link_down or port_disabled rests on the port's state, and no outage. */
bool finding_is_of_own_down_port(const struct finding *finding);
explainer explain_own_down_port;

/* firmware.c. The digest is the same for the findings of nodes that run one version. */
uint64_t firmware_digest(const struct finding *finding);

/* ipoib.c */
bool cannot_join_only_for_rate(const struct finding *finding);
/* Says that the link's rate keeps its host out of IPoIB, if such a finding is part of this one. */
explainer explain_lost_ipoib;
